//! The fills of bars. Each has a colour and a texture, so that it can be told apart without either.

use strum::VariantArray;

use crate::analysis::Activity;
use crate::analysis::install::WaitCause;
use crate::formats::installer::TaskStatus;
use crate::present::chart::{self, Tone};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Paint {
    pub name: &'static str,
    tone: Tone,
    texture: Texture,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Texture {
    Solid,
    Rising,
    Falling,
    Crossed,
    Dotted,
    Upright,
    Level,
    Zigzag,
}

impl Paint {
    pub const REJECTED: Self = Self::new("webhook rejected", Tone::Failing, Texture::Rising);
    pub const FAILED_OPEN: Self = Self::new("webhook failed open", Tone::Download, Texture::Solid);
    pub const DENIED: Self = Self::new("webhook denied", Tone::Download, Texture::Dotted);
    pub const BASELINE: Self = Self::new("baseline", Tone::Idle, Texture::Solid);
    /// A time that is not divided into waits.
    pub const PHASE: Self = Self::new("this run", Tone::Work, Texture::Solid);
    pub const USUAL: Self = Self::new("usual", Tone::Work, Texture::Solid);
    pub const SLOWED: Self = Self::new("since it got slower", Tone::Download, Texture::Solid);
    pub const OUTLIER: Self = Self::new("outlier", Tone::Blocked, Texture::Rising);
    pub const STUCK: Self = Self::new("stuck", Tone::Failing, Texture::Crossed);
    pub const UNREADY: Self = Self::new("unready", Tone::Blocked, Texture::Dotted);
    pub const LOWER_BOUND: Self = Self::new("lower bound", Tone::Work, Texture::Upright);
    pub const NOT_COMPARABLE: Self = Self::new("not comparable", Tone::Idle, Texture::Falling);

    const fn new(name: &'static str, tone: Tone, texture: Texture) -> Self {
        Self {
            name,
            tone,
            texture,
        }
    }

    pub fn of(activity: Activity) -> Self {
        let texture = match activity {
            Activity::Wait(cause) => Texture::of(cause),
            Activity::Task(TaskStatus::Failed) => Texture::Falling,
            Activity::Task(_) | Activity::Evidence | Activity::Quiet | Activity::Stall => {
                Texture::Solid
            }
        };
        let mark = chart::mark(activity);
        Self::new(mark.name, mark.tone, texture)
    }

    pub fn of_wait(cause: WaitCause) -> Self {
        Self::of(Activity::Wait(cause))
    }

    /// In the order of a legend.
    pub fn all() -> Vec<Self> {
        let waits = WaitCause::VARIANTS.iter().copied().map(Self::of_wait);
        let activities = [
            Activity::Evidence,
            Activity::Quiet,
            Activity::Task(TaskStatus::Failed),
            Activity::Stall,
        ];
        let others = [
            Self::REJECTED,
            Self::FAILED_OPEN,
            Self::DENIED,
            Self::PHASE,
            Self::USUAL,
            Self::SLOWED,
            Self::OUTLIER,
            Self::STUCK,
            Self::UNREADY,
            Self::LOWER_BOUND,
            Self::NOT_COMPARABLE,
        ];
        [Self::BASELINE]
            .into_iter()
            .chain(waits)
            .chain(activities.map(Self::of))
            .chain(others)
            .collect()
    }

    /// Those of `used`, each once.
    pub fn legend(used: impl Iterator<Item = Self>) -> Vec<Self> {
        let names: foldhash::HashSet<&str> = used.map(|paint| paint.name).collect();
        let mut paints = Self::all();
        paints.retain(|paint| names.contains(paint.name));
        paints
    }

    /// Of its SVG pattern.
    pub fn id(self) -> String {
        self.name.replace(' ', "-")
    }

    /// A class in the style sheet.
    pub fn colour(self) -> &'static str {
        match self.tone {
            Tone::Work => "work",
            Tone::Starting => "starting",
            Tone::Download => "download",
            Tone::Idle => "idle",
            Tone::Blocked => "blocked",
            Tone::Failing => "failing",
        }
    }

    /// An SVG path, on a tile of 8 by 8.
    pub fn texture(self) -> &'static str {
        match self.texture {
            Texture::Solid => "",
            Texture::Rising => "M-2 2l4-4M0 8l8-8M6 10l4-4",
            Texture::Falling => "M-2 6l4 4M0 0l8 8M6-2l4 4",
            Texture::Crossed => "M0 0l8 8M0 8l8-8",
            Texture::Dotted => "M1.7 2h.6M5.7 6h.6",
            Texture::Upright => "M4 0v8",
            Texture::Level => "M0 2h8M0 6h8",
            Texture::Zigzag => "M0 2l4 4 4-4",
        }
    }
}

impl Texture {
    fn of(cause: WaitCause) -> Self {
        match cause {
            WaitCause::Running | WaitCause::Installer | WaitCause::Reconcile | WaitCause::Poll => {
                Self::Solid
            }
            WaitCause::Readiness => Self::Rising,
            WaitCause::Admission => Self::Falling,
            WaitCause::Crash => Self::Crossed,
            WaitCause::Sandbox | WaitCause::Config | WaitCause::Unknown => Self::Dotted,
            WaitCause::Scheduling | WaitCause::Node => Self::Upright,
            WaitCause::Storage | WaitCause::Init => Self::Level,
            WaitCause::ImagePull | WaitCause::ImageError => Self::Zigzag,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_waits_look_alike() {
        let paints: Vec<Paint> = WaitCause::VARIANTS
            .iter()
            .copied()
            .map(Paint::of_wait)
            .collect();
        for (index, paint) in paints.iter().enumerate() {
            let is_alike =
                |other: &Paint| (other.tone, other.texture) == (paint.tone, paint.texture);
            assert!(!paints[..index].iter().any(is_alike), "{}", paint.name);
        }
    }
}

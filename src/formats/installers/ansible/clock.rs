//! The line that `profile_tasks` and `profile_roles` print as each task starts.

use chrono::DateTime;

use crate::base::time::Time;
use crate::formats::envelope;
use crate::formats::installer::LineTime;

/// Whether the text is the lengths that follow the time: `(0:00:00.017)       0:00:00.017 ****`.
pub fn is_lengths(text: &str) -> bool {
    let Some((last_task, total)) = text.strip_prefix('(').and_then(|rest| rest.split_once(')'))
    else {
        return false;
    };
    let is_length = |text: &str| {
        text.contains(':')
            && text
                .bytes()
                .all(|byte| byte.is_ascii_digit() || b":.".contains(&byte))
    };
    is_length(last_task) && is_length(total.trim_matches([' ', '*']))
}

/// The time in `Friday 27 February 2026  01:24:17 +0000 (0:00:00.017)  0:00:00.017 ****`. It is `Some(None)` for such
/// a line whose date is in a language or a format that is not known.
#[expect(
    clippy::option_option,
    reason = "the line marks a task's start even if its time cannot be read"
)]
pub fn profile_time(line: &str) -> Option<Option<LineTime>> {
    if !line.ends_with(|last: char| last == '*' || last.is_ascii_digit()) {
        return None;
    }
    let (stamp, lengths) = line.split_at(line.rfind('(')?);
    if !is_lengths(lengths) {
        return None;
    }
    let in_words = stamp.split_once(' ').and_then(|(_weekday, date)| {
        DateTime::parse_from_str(date.trim_end(), "%d %B %Y %H:%M:%S %z").ok()
    });
    Some(match in_words {
        Some(time) => Some(LineTime::Exact(Time(time.timestamp_micros()))),
        None => envelope::unwrap(stamp).time,
    })
}

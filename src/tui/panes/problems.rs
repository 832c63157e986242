//! Warnings and errors by shape, with the known noise folded into one row.

use ratatui::text::{Line, Span};

use super::{List, clock_width, members};
use crate::analysis::{Group, ProblemGroup};
use crate::model::{RecordId, Texts};
use crate::parse::Class;
use crate::text::{count, number};
use crate::tui::detail::{self, Detail};
use crate::tui::scene::{Scene, Spot};
use crate::tui::table::{Table, column};
use crate::tui::theme;

pub struct Problems;

/// Nothing for the row that stands for the noise.
fn problem(scene: &Scene, row: usize) -> Option<(usize, &ProblemGroup)> {
    let [unexplained, noise] = &scene.problems;
    let index = *unexplained.get(row).or_else(|| noise.get(row.checked_sub(unexplained.len() + 1)?))?;
    Some((index, &scene.snapshot().events.problems.list[index]))
}

fn table(scene: &Scene, width: usize) -> Table<5> {
    let clock = clock_width(scene.snapshot());
    Table::new(
        [
            column("count", 7).right(),
            column("", 1),
            column("first", clock),
            column("last", clock).from(70),
            column("message", 10).grow(1),
        ],
        width,
    )
}

impl List for Problems {
    fn title(&self, _: &Scene) -> String {
        "Problems".to_owned()
    }

    fn count(&self, scene: &Scene) -> (usize, usize) {
        (scene.view.problems.len(), scene.snapshot().events.problems.list.len())
    }

    fn len(&self, scene: &Scene) -> usize {
        let [unexplained, noise] = scene.problems.each_ref().map(Vec::len);
        unexplained + usize::from(noise > 0) + if scene.options.show_noise { noise } else { 0 }
    }

    fn empty(&self, _: &Scene) -> String {
        "This log has no warning or error, apart from any about webhooks.".to_owned()
    }

    fn header(&self, scene: &Scene, width: usize) -> Option<Line<'static>> {
        (self.len(scene) > 0).then(|| table(scene, width).header())
    }

    fn row(&self, scene: &Scene, _: &mut Texts, row: usize, width: usize) -> Vec<Line<'static>> {
        let (snapshot, [unexplained, noise]) = (scene.snapshot(), &scene.problems);
        let Some((_, group)) = problem(scene, row) else {
            let lines: usize = noise.iter().map(|&index| snapshot.events.problems.list[index].run.count).sum();
            let (sign, key) = if scene.options.show_noise { ('▾', "folds") } else { ('▹', "unfolds") };
            let words =
                format!("{:>7}  {sign}  known noise in {}; o {key} it", number(lines), count(noise.len(), "group"));
            return vec![Line::styled(words, theme::GREEN)];
        };
        let whose = group.program(&snapshot.rules).map(|program| format!("[{program}] ")).unwrap_or_default();
        let style = match group.class {
            Class::Crash => theme::RED,
            _ if row > unexplained.len() || !whose.is_empty() => theme::DIM,
            _ => theme::PLAIN,
        };
        vec![table(scene, width).row([
            Span::raw(number(group.run.count)),
            theme::level(group.level),
            Span::styled(snapshot.clock(group.run.first), theme::DIM),
            Span::styled(snapshot.clock(group.run.last), theme::DIM),
            Span::styled(whose + &group.example, style),
        ])]
    }

    fn spot(&self, scene: &Scene, row: usize) -> Option<Spot> {
        let (own, variant) = problem(scene, row).map_or_else(|| (problem(scene, row + 1), 1), |own| (Some(own), 0));
        own.map(|(_, group)| Spot { time: group.run.first, id: group.run.first_id, variant })
    }

    fn follows_time(&self, _: &Scene) -> bool {
        false
    }

    fn records(&self, scene: &Scene, row: usize) -> Vec<RecordId> {
        let (snapshot, mut indexes) =
            (scene.snapshot(), problem(scene, row).map_or(scene.problems[1].clone(), |(index, _)| vec![index]));
        indexes.sort_unstable();
        let belongs =
            |group| matches!(group, Group::Problem(index) if indexes.binary_search(&(index as usize)).is_ok());
        members(snapshot, self.spot(scene, row).unwrap_or_default().time, snapshot.end, belongs)
    }

    fn detail(&self, scene: &Scene, row: usize, width: usize) -> Detail {
        problem(scene, row)
            .map_or_else(|| detail::noise(scene, width), |(_, group)| detail::problem(scene, group, width))
    }
}

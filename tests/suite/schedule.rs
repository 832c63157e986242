//! The schedule of random graphs, against a plain simulator that knows nothing of points or links.

use bringup::analysis::graph::{Basis, Blocks, Edge, Graph, Node, NodeId, NodeKind, Roots};
use bringup::analysis::schedule::{Schedule, Stretch};
use bringup::base::time::{Duration, Period, Time};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::rig::random::config;

/// A piece of work. It waits only for earlier ones, which are chosen by index.
#[derive(Clone, Debug)]
struct Work {
    /// What it is declared to begin after.
    follows: Option<Index>,
    /// How long after that, or after the run's start, it begins.
    delay: i64,
    /// Each wait's own length, and what it cannot end before.
    waits: Vec<(i64, Option<Index>)>,
}

fn works() -> impl Strategy<Value = Vec<Work>> {
    let blocker = || proptest::option::weighted(0.4, any::<Index>());
    let work = (blocker(), 0..25_i64, vec((1..20_i64, blocker()), 1..4));
    vec(
        work.prop_map(|(follows, delay, waits)| Work {
            follows,
            delay,
            waits,
        }),
        1..14,
    )
}

fn earlier(choice: Option<&Index>, work: usize) -> Option<usize> {
    choice.filter(|_| work > 0).map(|choice| choice.index(work))
}

/// For each work: its start, and then the end of each of its waits.
type Times = Vec<Vec<i64>>;

fn end(times: &Times, work: usize) -> i64 {
    *times[work].last().unwrap()
}

fn length(times: &Times) -> i64 {
    (0..times.len()).map(|work| end(times, work)).max().unwrap()
}

fn as_it_was(works: &[Work]) -> Times {
    let mut times = Times::new();
    for (index, work) in works.iter().enumerate() {
        let after =
            |choice: Option<&Index>| earlier(choice, index).map_or(0, |other| end(&times, other));
        let mut own = vec![after(work.follows.as_ref()) + work.delay];
        for (length, blocker) in &work.waits {
            own.push(after(blocker.as_ref()).max(*own.last().unwrap()) + length);
        }
        times.push(own);
    }
    times
}

/// The run with some waits changed by what `change` gives for their work and their number. What has no declared start
/// waits for all that had finished before it began.
fn simulated(works: &[Work], change: impl Fn(usize, usize) -> i64) -> Times {
    let was = as_it_was(works);
    let mut times = was.clone();
    // Nothing waits for itself, so this many rounds settle every time.
    for _ in 0..works.len() * 4 {
        for (index, work) in works.iter().enumerate() {
            let awaited: Vec<usize> = match earlier(work.follows.as_ref(), index) {
                Some(other) => vec![other],
                None => (0..works.len())
                    .filter(|&other| end(&was, other) <= was[index][0])
                    .collect(),
            };
            let unblocked = |times: &Times| {
                awaited
                    .iter()
                    .map(|&other| end(times, other))
                    .max()
                    .unwrap_or(0)
            };
            times[index][0] = unblocked(&times) + was[index][0] - unblocked(&was);
            for (wait, (length, blocker)) in work.waits.iter().enumerate() {
                let blocked =
                    earlier(blocker.as_ref(), index).map_or(0, |other| end(&times, other));
                times[index][wait + 1] =
                    blocked.max(times[index][wait]) + length + change(index, wait);
            }
        }
    }
    times
}

fn at(seconds: i64) -> Time {
    Time(0) + Duration::secs(seconds)
}

fn node(period: Period, turns: Vec<Time>) -> Node {
    Node {
        kind: NodeKind::Work,
        period: Some(period),
        turns,
        has_ended: true,
        is_unready: false,
        parent: None,
    }
}

fn edge(waiter: usize, blocker: usize, blocks: Blocks) -> Edge {
    Edge {
        waiter: NodeId(waiter),
        blocker: NodeId(blocker),
        blocks,
        basis: Basis::Declared,
        explains: true,
    }
}

fn schedule_of(works: &[Work]) -> Schedule {
    let times = as_it_was(works);
    let mut graph = Graph::default();
    for (index, (work, own)) in works.iter().zip(&times).enumerate() {
        let turns = own[1..own.len() - 1].iter().copied().map(at).collect();
        graph.add(node(Period::new(at(own[0]), at(end(&times, index))), turns));
        let follows = earlier(work.follows.as_ref(), index);
        graph
            .edges
            .extend(follows.map(|other| edge(index, other, Blocks::Start)));
        for (wait, (_, blocker)) in work.waits.iter().enumerate() {
            let blocker = earlier(blocker.as_ref(), index);
            graph
                .edges
                .extend(blocker.map(|other| edge(index, other, Blocks::Turn(at(own[wait + 1])))));
        }
    }
    Schedule::new(&graph, Period::new(at(0), at(length(&times))))
}

/// The work and the number of the wait that a stretch is.
fn wait_of(times: &Times, stretch: Stretch) -> Option<(usize, usize)> {
    let NodeId(work) = stretch.owner?;
    Some((
        work,
        times[work][1..]
            .iter()
            .position(|&end| at(end) == stretch.period.end)?,
    ))
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn a_replay_agrees_with_the_simulator_and_gains_no_more_than_it_removes(works in works(), seed: u64) {
        let times = as_it_was(&works);
        let schedule = schedule_of(&works);
        let is_removed = |work: usize, wait: usize| seed.rotate_left((work * 3 + wait) as u32).is_multiple_of(4);
        let saving = |stretch: Stretch| match wait_of(&times, stretch) {
            Some((work, wait)) if is_removed(work, wait) => stretch.period.length(),
            _ => Duration::ZERO,
        };
        let savings: Vec<Duration> = schedule.stretches().map(saving).collect();
        let gain = schedule.gain(&schedule.replay(|point| savings[point]));

        let shorter = simulated(&works, |work, wait| if is_removed(work, wait) { -works[work].waits[wait].0 } else { 0 });
        prop_assert_eq!(gain.as_secs(), length(&times) - length(&shorter));
        prop_assert!(gain <= savings.into_iter().sum());
    }

    #[test]
    fn the_path_tiles_the_run_with_waits_that_delay_it_and_knows_their_gains(works in works()) {
        let times = as_it_was(&works);
        let schedule = schedule_of(&works);
        let stretches: Vec<Stretch> = schedule.stretches().collect();
        let path = schedule.path(schedule.observed(), schedule.run_end(), Time::MIN);
        let mut cursor = at(0);
        for (leg, gain) in path.iter().zip(schedule.gains(&path)) {
            let stretch = stretches[leg.point];
            prop_assert_eq!(stretch.period.start, cursor);
            cursor = stretch.period.end;
            if let Some(own) = wait_of(&times, stretch) {
                let changed_by = |seconds| length(&simulated(&works, |work, wait| if (work, wait) == own { seconds } else { 0 }));
                prop_assert_eq!(changed_by(1), length(&times) + 1);
                prop_assert_eq!(gain.as_secs(), length(&times) - changed_by(-stretch.period.length().as_secs()));
            }
        }
        prop_assert_eq!(cursor, at(length(&times)));
    }

    #[test]
    fn slack_is_the_most_that_a_node_can_be_late(works in works(), choice: Index) {
        let whole = length(&as_it_was(&works));
        let late = choice.index(works.len());
        let slack = schedule_of(&works).slack(NodeId(late)).unwrap().as_secs();
        let last_wait = (late, works[late].waits.len() - 1);
        let late_by = |seconds| length(&simulated(&works, |work, wait| if (work, wait) == last_wait { seconds } else { 0 }));
        prop_assert_eq!((late_by(slack), late_by(slack + 1)), (whole, whole + 1));
    }

    #[test]
    fn any_graph_has_a_path_and_roots_whatever_its_cycles(
        periods in vec((0..4_i64, 0..3_i64, proptest::option::of(any::<Index>())), 1..10),
        pairs in vec((any::<Index>(), any::<Index>(), any::<bool>()), 0..25),
    ) {
        let mut graph = Graph::default();
        for (start, length, parent) in &periods {
            graph.add(Node {
                is_unready: true,
                parent: parent.map(|parent| (NodeId(parent.index(periods.len())), Basis::Declared)),
                ..node(Period::new(at(*start), at(start + length)), Vec::new())
            });
        }
        for (waiter, blocker, blocks_start) in pairs {
            let blocks = if blocks_start { Blocks::Start } else { Blocks::End };
            graph.edges.push(edge(waiter.index(periods.len()), blocker.index(periods.len()), blocks));
        }
        let schedule = Schedule::new(&graph, Period::new(at(0), at(6)));
        let stretches: Vec<Stretch> = schedule.stretches().collect();
        let path = schedule.path(schedule.observed(), schedule.run_end(), Time::MIN);
        let tiled: Duration = path.iter().map(|leg| stretches[leg.point].period.length()).sum();
        prop_assert_eq!(tiled, Duration::secs(6));

        let roots = Roots::find(&graph, |id| id);
        for id in graph.ids() {
            let root = roots.root_of(id);
            let waits = graph.edges.iter().any(|edge| edge.waiter == root);
            prop_assert_eq!(roots.root_of(root), root);
            prop_assert_eq!(waits, !roots.cycle_of(root).is_empty());
            prop_assert_eq!(roots.chain(root).last().copied(), Some(root));
        }
    }
}

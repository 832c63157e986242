//! What each stretch of the critical path cost the run, for all of them in one sweep.
//!
//! Without one stretch, the run is as long as the longest way round it. Every way round a point has a link from a point
//! before it in the schedule's order to one after it, so the gain is the least slack of those links.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Leg, Schedule};
use crate::base::time::Duration;

impl Schedule {
    /// For each leg of the observed path to the run's end: how much sooner the run ends if that leg alone takes no time.
    pub fn gains(&self, path: &[Leg]) -> Vec<Duration> {
        let mut place = vec![0; self.order.len()];
        for (index, &point) in self.order.iter().enumerate() {
            place[point] = index;
        }
        let mut links = Vec::new();
        for (point, slack) in self.slack.iter().enumerate() {
            let Some(slack) = *slack else { continue };
            for link in &self.network.points[point].links {
                links.push((
                    place[link.from],
                    place[point],
                    slack + self.lead(link.from, point),
                ));
            }
        }
        links.sort_unstable();

        let mut links = links.into_iter().peekable();
        let mut begun = BinaryHeap::new();
        let mut gains = Vec::with_capacity(path.len());
        for leg in path {
            let here = place[leg.point];
            while let Some((_, to, slack)) = links.next_if(|&(from, ..)| from < here) {
                begun.push((Reverse(slack), to));
            }
            while begun.peek().is_some_and(|&(_, to)| to <= here) {
                begun.pop();
            }
            let length = self.lengths[leg.point];
            gains.push(
                begun
                    .peek()
                    .map_or(length, |&(Reverse(slack), _)| slack.min(length)),
            );
        }
        gains
    }
}

//! Puts each point after those that it is linked to. Points of about the same second can form a cycle, which is broken
//! here.

use foldhash::HashMap;

use super::network::{Network, PointId, RUN_START};
use crate::analysis::graph::Basis;

pub fn sort_and_break_cycles(network: &mut Network) -> Vec<PointId> {
    let count = network.points.len();
    let mut followers = vec![Vec::new(); count];
    let mut unmet = vec![0_usize; count];
    for (id, point) in network.points.iter().enumerate() {
        unmet[id] = point.links.len();
        for link in &point.links {
            followers[link.from].push(id);
        }
    }

    let mut order = Vec::with_capacity(count);
    let mut is_placed = vec![false; count];
    let mut free = vec![RUN_START];
    let mut first_unplaced = 0;
    loop {
        while let Some(point) = free.pop() {
            is_placed[point] = true;
            order.push(point);
            for &follower in &followers[point] {
                unmet[follower] -= 1;
                if unmet[follower] == 0 {
                    free.push(follower);
                }
            }
        }
        let Some(stuck) = (first_unplaced..count).find(|&point| !is_placed[point]) else {
            return order;
        };
        first_unplaced = stuck;
        let Some((point, from)) = link_to_drop(network, stuck, &is_placed) else {
            free.push(stuck);
            continue;
        };
        let links = &mut network.points[point].links;
        links.retain(|link| link.from != from);
        followers[from].retain(|&follower| follower != point);
        unmet[point] = links.iter().filter(|link| !is_placed[link.from]).count();
        if unmet[point] == 0 {
            free.push(point);
        }
    }
}

/// Walks back from a point that cannot be placed until it has gone round a cycle, and gives the link of that cycle
/// that is missed least: one to a point that still has its own node's last, and else an inferred one.
fn link_to_drop(
    network: &Network,
    stuck: PointId,
    is_placed: &[bool],
) -> Option<(PointId, PointId)> {
    let mut walked = Vec::new();
    let mut places = HashMap::default();
    let mut point = stuck;
    while !places.contains_key(&point) {
        let link = network.points[point]
            .links
            .iter()
            .find(|link| !is_placed[link.from])?;
        places.insert(point, walked.len());
        walked.push((point, link));
        point = link.from;
    }
    let cycle = walked[places[&point]..].iter();
    let weakest = cycle.max_by_key(|(point, link)| {
        let leads_on = network.points[*point]
            .links
            .iter()
            .any(|other| other.basis.is_none());
        (
            link.basis.is_some(),
            leads_on,
            link.basis == Some(Basis::Inferred),
        )
    });
    weakest.map(|(point, link)| (*point, link.from))
}

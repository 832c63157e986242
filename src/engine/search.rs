//! The filtering thread. A new filter cancels the one under way; new data only extends it.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, unbounded};

use crate::analysis::Snapshot;
use crate::query::{Arrangement, Filter, Selector, View};

/// How often a long search shows what it has found.
const PARTIAL_RESULTS: Duration = Duration::from_millis(60);

enum Order {
    Snapshot(Arc<Snapshot>),
    Filter(Arc<Filter>),
    Arrange(Arrangement),
}

/// The thread ends when the last clone of this is dropped.
#[derive(Clone)]
pub struct Search {
    /// Never long: the thread takes all that is waiting after every slice, and keeps only the newest of each kind.
    orders: Sender<Order>,
}

impl Search {
    pub fn start(filter: Arc<Filter>, publish: impl FnMut(View) + Send + 'static) -> Self {
        let (orders, receiver) = unbounded();
        thread::spawn(move || run(filter, &receiver, publish));
        Self { orders }
    }

    pub fn set_snapshot(&self, snapshot: Arc<Snapshot>) {
        drop(self.orders.send(Order::Snapshot(snapshot)));
    }

    pub fn set_filter(&self, filter: Arc<Filter>) {
        drop(self.orders.send(Order::Filter(filter)));
    }

    pub fn arrange(&self, arrangement: Arrangement) {
        drop(self.orders.send(Order::Arrange(arrangement)));
    }
}

fn run(mut filter: Arc<Filter>, orders: &Receiver<Order>, mut publish: impl FnMut(View)) {
    let (mut snapshot, mut selector) = (None::<Arc<Snapshot>>, None::<Selector>);
    let (mut arrangement, mut idle, mut shown) = (Arrangement::default(), true, Instant::now());
    loop {
        let mut first = None;
        if idle {
            let Ok(order) = orders.recv() else { return };
            (first, shown) = (Some(order), Instant::now());
        }
        let mut newer = None;
        for order in first.into_iter().chain(orders.try_iter()) {
            match order {
                Order::Snapshot(new) => newer = Some(new),
                Order::Filter(new) => (filter, selector) = (new, None),
                Order::Arrange(new) => arrangement = new,
            }
        }
        if let Some(newer) = newer {
            if let Some(selector) = &mut selector {
                selector.update(newer.clone());
            }
            snapshot = Some(newer);
        }
        let Some(snapshot) = &snapshot else { continue };
        let selector = selector.get_or_insert_with(|| Selector::new(snapshot.clone(), filter.clone()));
        idle = selector.step();
        if idle || shown.elapsed() >= PARTIAL_RESULTS {
            let view = selector.view();
            publish(View { arranged: view.arrange(arrangement), ..view });
            shown = Instant::now();
        }
    }
}

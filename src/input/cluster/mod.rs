//! Lists and watches a live cluster, and reads its pods' logs. It sends nothing but GET requests.
//!
//! All of it runs on one thread, with the program's only async runtime. What it hears leaves as [`News`], in which
//! objects and log lines are still bytes. It never gives up: each request is tried again, with back-off.

mod backoff;
mod connection;
mod failure;
mod kubeconfig;
mod logs;
mod plugin;
mod profile;
mod proxy;
mod resource;
mod response;
mod transport;
mod watch;

use std::rc::Rc;
use std::{io, thread};

use crossbeam_channel::Sender;
use foldhash::HashMap;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::{JoinHandle, LocalSet, spawn_local};

pub use self::connection::CUSTOM_LISTS;
use self::connection::Link;
pub use self::failure::Failure;
pub use self::kubeconfig::Access;
pub use self::logs::{Attempt, Container, is_name};
pub use self::resource::{Detail, Resource};
use crate::base::time::{Duration, Period, Time};

/// What the cluster has told, in the order in which it did.
pub enum News {
    /// No request can be made yet.
    NoClient(Failure),
    /// A cluster has answered for the first time. With its context, unless it is the one that we run in.
    Connected(Option<String>),
    /// How far the server's clock is ahead of ours. Told once for each server.
    ClockOffset(Duration),
    /// The answer to [`Request::Probe`].
    Probed(Result<(), Failure>),
    /// Of the resource that was asked for with this number.
    Resource(usize, ResourceNews),
    Log(Container, LogNews),
}

pub enum ResourceNews {
    /// Every object that exists will now come as [`Change::Listed`].
    ListBegan,
    ListEnded,
    /// With the object's JSON, and the time at which it arrived.
    Changed(Change, Vec<u8>, Time),
    /// The watch is open.
    Watching,
    /// The watch has ended. No change before this time was missed, and none will be unless a list follows.
    Interrupted(Time),
    Failed(Failure),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Listed,
    Updated,
    Deleted,
}

pub enum LogNews {
    /// A followed log is being served.
    Opened,
    /// The next line of a followed log, with the runtime's timestamp before it.
    Line(Vec<u8>),
    /// A followed log could not be taken up where it had broken off.
    Gap(Period),
    /// A followed log was refused.
    Failed(Failure),
    /// The answer to [`Request::LogEnd`].
    End(Result<Vec<u8>, Failure>),
}

pub enum Request {
    /// Make one paged list of a resource and then watch it, in place of whatever was asked for with the same number.
    Watch(usize, Resource),
    /// The same, with only one attempt at the list and no watch.
    List(usize, Resource),
    /// Stop what was asked for with this number.
    Forget(usize),
    /// Find out whether the server is alive, by asking for one object of this resource.
    Probe(Resource),
    /// Follow a log from its start, and through its container's restarts.
    FollowLog(Container),
    LogEnd(Container, Attempt),
    /// Cut short every back-off, because what failed may now succeed.
    RetryNow,
}

/// Watching goes on until this is dropped.
pub struct Watcher {
    requests: UnboundedSender<Request>,
}

impl Watcher {
    /// A full `news` channel holds the watches back.
    pub fn start(access: Access, news: Sender<News>) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let (requests, received) = unbounded_channel();
        thread::Builder::new()
            .name("cluster".to_owned())
            .spawn(move || {
                LocalSet::new().block_on(&runtime, serve(access, news, received));
                // A name lookup may hang, and is not worth waiting for.
                runtime.shutdown_background();
            })?;
        Ok(Self { requests })
    }

    pub fn request(&self, request: Request) {
        // The thread ends only when this sender is dropped.
        let _ = self.requests.send(request);
    }
}

async fn serve(access: Access, news: Sender<News>, mut requests: UnboundedReceiver<Request>) {
    let link = Rc::new(Link::new(news));
    spawn_local(connection::maintain(link.clone(), access));
    let mut tasks = HashMap::<usize, JoinHandle<()>>::default();
    while let Some(request) = requests.recv().await {
        if let Request::Watch(number, _) | Request::List(number, _) | Request::Forget(number) =
            &request
            && let Some(task) = tasks.remove(number)
        {
            task.abort();
        }
        match request {
            Request::Watch(number, resource) => {
                tasks.insert(
                    number,
                    spawn_local(watch::run(link.clone(), number, resource)),
                );
            }
            Request::List(number, resource) => {
                tasks.insert(
                    number,
                    spawn_local(watch::list_once(link.clone(), number, resource)),
                );
            }
            Request::Forget(_) => {}
            Request::Probe(resource) => {
                spawn_local(watch::probe(link.clone(), resource));
            }
            Request::FollowLog(container) => {
                spawn_local(logs::follow(link.clone(), container));
            }
            Request::LogEnd(container, attempt) => {
                spawn_local(logs::fetch_end(link.clone(), container, attempt));
            }
            Request::RetryNow => link.retry_now(),
        }
    }
}

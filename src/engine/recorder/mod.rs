//! Turns what a live cluster and an installer do into a recording.
//!
//! One thread writes every file. It hears from the cluster's watcher and from whoever runs the command, and no
//! failure of its own reaches either. The explorer reads the folder as it would any other.

mod append_file;
mod claim;
mod command;
mod custom_kinds;
mod definition;
mod folder;
mod health;
mod helper;
mod objects;
mod plan;
mod pods;
mod pulse;
mod relay;
mod remarks;
mod scratch;
mod session;
mod transcript;
mod witness;

use std::io;
use std::thread::{self, JoinHandle};

pub use claim::FolderError;
pub use command::Harness;
use crossbeam_channel::{Sender, bounded};
pub use folder::Folder;
pub use helper::Helper;
pub use relay::write_waiting;
pub use scratch::ScratchFolder;

use self::plan::Plan;
use self::session::{Message, Session};
use crate::formats::resources::Kinds;
use crate::input::Notice;
use crate::input::cluster::{Access, Request, Watcher};

/// How many messages may wait for the writer before their senders do. One may be a CRD with a megabyte of schema.
const QUEUE: usize = 32;

/// What to record.
pub struct Target {
    pub access: Access,
    /// Nothing for all.
    pub namespace: Option<String>,
    /// They say which custom resources matter, and which of their fields are kept.
    pub kinds: Kinds,
}

/// Recording goes on until this is finished or dropped.
pub struct Recorder {
    messages: Sender<Message>,
    thread: Option<JoinHandle<()>>,
}

impl Recorder {
    /// `on_notice` is called on another thread with each notice that goes into the recording.
    pub fn start(
        folder: Folder,
        target: Target,
        on_notice: impl Fn(&Notice) + Send + 'static,
    ) -> io::Result<Self> {
        let plan = Plan::new(target.namespace.as_deref());
        let (news_sender, news) = bounded(QUEUE);
        let watcher = Watcher::start(target.access, news_sender)?;
        for (index, resource) in plan.resources().into_iter().enumerate() {
            watcher.request(Request::Watch(index, resource));
        }
        let (messages, received) = bounded(QUEUE);
        let session = Session::new(
            folder,
            plan,
            target.kinds,
            target.namespace,
            watcher,
            Box::new(on_notice),
        );
        let thread = thread::Builder::new()
            .name("recorder".to_owned())
            .spawn(move || session.run(&news, &received))?;
        Ok(Self {
            messages,
            thread: Some(thread),
        })
    }

    /// Stops after a moment for what is still on its way: the first lists, the last changes, a failed pod's log.
    pub fn finish(mut self) {
        self.end(Message::Finish);
    }

    fn end(&mut self, message: Message) {
        if let Some(thread) = self.thread.take() {
            // Both fail only if the thread has panicked, and that has been reported.
            let _ = self.messages.send(message);
            let _ = thread.join();
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.end(Message::Stop);
    }
}

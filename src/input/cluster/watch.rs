//! Lists one resource, watches it from there, and lists it again only when the server has forgotten that place.

use std::rc::Rc;

use http::StatusCode;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::timeout;

use super::backoff::Backoff;
use super::connection::{Connection, Link};
use super::failure::Failure;
use super::resource::{Detail, Resource};
use super::response::{Body, Break, Status};
use super::{Change, News, ResourceNews};
use crate::base::time::{Duration, Time};

/// A server accepts a watch before it knows whether it can serve it. One that has lasted this long was being served.
const PROVEN: Duration = Duration::secs(1);
const PROBE_PATIENCE: std::time::Duration = std::time::Duration::from_secs(4);

#[derive(Deserialize)]
struct Page<'a> {
    metadata: Place,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

#[derive(Deserialize)]
struct WatchEvent<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

#[derive(Deserialize)]
struct Versioned {
    metadata: Place,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Place {
    resource_version: String,
    r#continue: Option<String>,
}

/// Where a watch can be taken up.
struct Position {
    cluster_id: u64,
    version: String,
}

/// How a watch that was open came to its end.
enum Stop {
    Closed,
    Silent,
    Failed(Failure),
}

struct Watch {
    link: Rc<Link>,
    index: usize,
    resource: Resource,
    position: Option<Position>,
    /// No change before this time has been missed.
    complete_until: Time,
    backoff: Backoff,
}

pub async fn probe(link: Rc<Link>, resource: Resource) {
    let one_object = Resource {
        detail: Detail::Metadata,
        page_size: 1,
        ..resource
    };
    let connection = link.connection().await;
    let answer = link.get(&connection, one_object.list_request(None));
    let result = match timeout(PROBE_PATIENCE, answer).await {
        Ok(Ok(_)) => Ok(()),
        // A server that turns a request away is alive.
        Ok(Err(failure)) if failure.status().is_some() && !failure.is_server_error() => Ok(()),
        Ok(Err(failure)) => Err(failure),
        Err(_) => Err(connection.unreachable(Break::Silence.to_string())),
    };
    link.tell(News::Probed(result));
}

pub async fn list_once(link: Rc<Link>, index: usize, resource: Resource) {
    let connection = link.connection().await;
    let mut watch = Watch::new(link, index, resource);
    if let Err(failure) = watch.list(&connection).await {
        watch.tell(ResourceNews::Failed(failure));
    }
}

pub async fn run(link: Rc<Link>, index: usize, resource: Resource) {
    let mut watch = Watch::new(link.clone(), index, resource);
    loop {
        let connection = link.connection().await;
        let result = link
            .while_current(&connection, watch.list_and_watch(&connection))
            .await;
        if watch.complete_until > Time::MIN {
            watch.tell(ResourceNews::Interrupted(watch.complete_until));
        }
        let failure = result.and_then(Result::err);
        let pause = watch.backoff.next(failure.as_ref());
        match failure {
            Some(failure) if has_lost_place(&failure) => watch.position = None,
            Some(failure) => watch.tell(ResourceNews::Failed(failure)),
            None => {}
        }
        link.back_off(pause).await;
    }
}

/// The version has expired, or lies in the future of a cluster that was restored from a backup.
fn has_lost_place(failure: &Failure) -> bool {
    matches!(failure, Failure::Refused { status, message, .. }
        if *status == StatusCode::GONE || message.contains("Too large resource version"))
}

impl Watch {
    fn new(link: Rc<Link>, index: usize, resource: Resource) -> Self {
        Self {
            link,
            index,
            resource,
            position: None,
            complete_until: Time::MIN,
            backoff: Backoff::default(),
        }
    }

    fn tell(&self, news: ResourceNews) {
        self.link.tell(News::Resource(self.index, news));
    }

    async fn list_and_watch(&mut self, connection: &Connection) -> Result<(), Failure> {
        let version = match &self.position {
            Some(position) if position.cluster_id == connection.cluster_id => {
                position.version.clone()
            }
            _ => self.list(connection).await?,
        };
        let body = self
            .link
            .get(connection, self.resource.watch_request(&version))
            .await?;
        self.tell(ResourceNews::Watching);
        let opened = Time::now();
        let stop = self.read_events(connection, body).await;
        let was_served = Time::now() - opened >= PROVEN;
        if was_served {
            self.backoff.reset();
        }
        let known_alive = match stop {
            Stop::Failed(failure) => return Err(failure),
            // A quiet watch was as alive as the others to the same server.
            Stop::Closed => opened.max(self.link.last_heard.get()),
            Stop::Silent => opened,
        };
        if was_served {
            self.complete_until = self.complete_until.max(known_alive);
        }
        Ok(())
    }

    /// Gives the list's resource version.
    async fn list(&mut self, connection: &Connection) -> Result<String, Failure> {
        self.position = None;
        let link = self.link.clone();
        let _turn = if self.resource.is_custom {
            link.custom_lists.acquire().await.ok()
        } else {
            None
        };
        let began = Time::now();
        let mut continue_token = None;
        loop {
            let is_first = continue_token.is_none();
            let body = self
                .link
                .get(connection, self.resource.list_request(continue_token))
                .await?;
            let text = body
                .whole()
                .await
                .map_err(|cause| connection.unreachable(cause.to_string()))?;
            let page: Page =
                serde_json::from_slice(&text).map_err(|_| not_kubernetes(connection))?;
            if is_first {
                self.tell(ResourceNews::ListBegan);
            }
            let seen = Time::now();
            for item in page.items.unwrap_or_default() {
                self.tell(ResourceNews::Changed(
                    Change::Listed,
                    item.get().into(),
                    seen,
                ));
            }
            continue_token = page.metadata.r#continue.filter(|token| !token.is_empty());
            if continue_token.is_none() {
                self.tell(ResourceNews::ListEnded);
                self.advance(connection, page.metadata.resource_version.clone(), began);
                return Ok(page.metadata.resource_version);
            }
        }
    }

    async fn read_events(&mut self, connection: &Connection, mut body: Body) -> Stop {
        loop {
            let line = match body.line().await {
                Ok(Some(line)) => line,
                Ok(None) | Err(Break::Closed(_)) => return Stop::Closed,
                Err(Break::Silence) => return Stop::Silent,
                Err(cause @ Break::TooLarge) => {
                    self.position = None;
                    return Stop::Failed(connection.unreachable(cause.to_string()));
                }
            };
            if let Err(failure) = self.read_event(connection, line) {
                // The same event would come again from the same place.
                if failure.status() != Some(StatusCode::TOO_MANY_REQUESTS) {
                    self.position = None;
                }
                return Stop::Failed(failure);
            }
        }
    }

    fn read_event(&mut self, connection: &Connection, line: &[u8]) -> Result<(), Failure> {
        let malformed = |_| not_kubernetes(connection);
        let event: WatchEvent = serde_json::from_slice(line).map_err(malformed)?;
        let object = event.object.get();
        let change = match event.r#type {
            "ERROR" => {
                return Err(serde_json::from_str::<Status>(object)
                    .map_err(malformed)?
                    .into_failure());
            }
            "ADDED" | "MODIFIED" => Some(Change::Updated),
            "DELETED" => Some(Change::Deleted),
            _ => None,
        };
        let versioned: Versioned = serde_json::from_str(object).map_err(malformed)?;
        let seen = Time::now();
        if let Some(change) = change {
            self.tell(ResourceNews::Changed(change, object.into(), seen));
        }
        self.link.last_heard.set(seen);
        self.advance(connection, versioned.metadata.resource_version, seen);
        Ok(())
    }

    fn advance(&mut self, connection: &Connection, version: String, complete_until: Time) {
        self.position = Some(Position {
            cluster_id: connection.cluster_id,
            version,
        });
        self.complete_until = complete_until;
    }
}

fn not_kubernetes(connection: &Connection) -> Failure {
    connection.unreachable("its answer is not that of an API server".to_owned())
}

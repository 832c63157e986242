//! Containers' logs: followed through restarts with no line twice, or only their end.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use bstr::ByteSlice;
use http::StatusCode;
use k8s_openapi::jiff::Timestamp;
use kube::api::LogParams;
use kube::core::Request;

use super::backoff::Backoff;
use super::connection::{Connection, Link};
use super::failure::Failure;
use super::response::{Body, Break, HttpRequest};
use super::{LogNews, News};
use crate::base::time::{Period, Time};

/// More than is kept, so that a private key that reaches into the kept lines is seen from its start, and masked.
const END_LINES: i64 = 120;
const END_BYTES: i64 = 4 << 20;
const END_TRIES: usize = 3;
const END_PAUSE: Duration = Duration::from_millis(500);
/// A followed log that stays open this long was being served.
const PROVEN: Duration = Duration::from_secs(1);

/// Each of its names is safe in a URL and in a path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Container {
    namespace: Arc<str>,
    pod: Arc<str>,
    name: Arc<str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attempt {
    Current,
    Previous,
}

/// Whether it could be the name of a namespace, a pod or a container.
pub fn is_name(name: &str) -> bool {
    let is_allowed =
        |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-.".contains(&byte);
    name.starts_with(|first: char| first.is_ascii_alphanumeric()) && name.bytes().all(is_allowed)
}

impl Container {
    /// Nothing if a name is none that Kubernetes allows.
    pub fn new(namespace: &str, pod: &str, name: &str) -> Option<Self> {
        [namespace, pod, name]
            .into_iter()
            .all(is_name)
            .then(|| Self {
                namespace: namespace.into(),
                pod: pod.into(),
                name: name.into(),
            })
    }

    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    pub fn pod(&self) -> &str {
        &self.pod
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    fn log_request(&self, attempt: Attempt, params: &LogParams) -> HttpRequest {
        let params = LogParams {
            container: Some(self.name.to_string()),
            previous: attempt == Attempt::Previous,
            timestamps: true,
            ..params.clone()
        };
        Request::new(format!("/api/v1/namespaces/{}/pods", self.namespace)).logs(&self.pod, &params)
    }
}

/// A line without one is the kubelet's complaint, such as that the log is gone, and not the container's text.
fn timestamp(line: &[u8]) -> Option<Timestamp> {
    line.split_once_str(" ")?.0.to_str().ok()?.parse().ok()
}

pub async fn fetch_end(link: Rc<Link>, container: Container, attempt: Attempt) {
    let _turn = link.log_fetches.acquire().await;
    let is_final = |failure: &Failure| {
        failure.is_forbidden() || failure.status() == Some(StatusCode::NOT_FOUND)
    };
    let mut end = end_of_failed(&link, &container, attempt).await;
    for _ in 1..END_TRIES {
        if end.as_ref().err().is_none_or(is_final) {
            break;
        }
        tokio::time::sleep(END_PAUSE).await;
        end = end_of_failed(&link, &container, attempt).await;
    }
    link.tell(News::Log(container, LogNews::End(end)));
}

async fn end_of_failed(
    link: &Link,
    container: &Container,
    attempt: Attempt,
) -> Result<Vec<u8>, Failure> {
    let connection = link.connection().await;
    let params = LogParams {
        tail_lines: Some(END_LINES),
        limit_bytes: Some(END_BYTES),
        ..LogParams::default()
    };
    let body = link
        .get(&connection, container.log_request(attempt, &params))
        .await?;
    let text = body
        .whole()
        .await
        .map_err(|cause| connection.unreachable(cause.to_string()))?;
    let own_lines = text
        .lines_with_terminator()
        .filter(|line| timestamp(line).is_some());
    let end: Vec<u8> = own_lines.flatten().copied().collect();
    if end.is_empty() && !text.trim().is_empty() {
        return Err(Failure::refused(
            StatusCode::NOT_FOUND,
            &text.to_str_lossy(),
            None,
        ));
    }
    Ok(end)
}

/// The latest time in the lines that were handed on, and how many of them had it.
#[derive(Clone, Copy)]
struct Position {
    time: Timestamp,
    lines: usize,
}

/// The part of a response that repeats what was handed on before. A log can be asked for only from a whole second.
struct Overlap {
    until: Position,
    /// It has reached the last line that was handed on, so nothing lies between the two responses.
    is_seamless: bool,
}

struct Follower {
    link: Rc<Link>,
    container: Container,
    position: Option<Position>,
    overlap: Option<Overlap>,
    backoff: Backoff,
}

pub async fn follow(link: Rc<Link>, container: Container) {
    let mut follower = Follower {
        link: link.clone(),
        container,
        position: None,
        overlap: None,
        backoff: Backoff::default(),
    };
    loop {
        let connection = link.connection().await;
        let result = link
            .while_current(&connection, follower.take_up(&connection))
            .await;
        let failure = result.and_then(Result::err);
        let pause = follower.backoff.next(failure.as_ref());
        if let Some(failure) = failure.filter(|failure| follower.is_about_log(failure)) {
            follower.tell(LogNews::Failed(failure));
        }
        link.back_off(pause).await;
    }
}

impl Follower {
    fn tell(&self, news: LogNews) {
        self.link.tell(News::Log(self.container.clone(), news));
    }

    /// The watches tell of a server that is down. A log that was read and is gone belongs to a pod that has ended.
    fn is_about_log(&self, failure: &Failure) -> bool {
        match failure.status() {
            None | Some(StatusCode::UNAUTHORIZED) => false,
            Some(StatusCode::BAD_REQUEST | StatusCode::NOT_FOUND) => self.position.is_none(),
            Some(_) => true,
        }
    }

    /// A server cannot serve its own last words, so those are read from the previous attempt once it is back.
    async fn take_up(&mut self, connection: &Connection) -> Result<(), Failure> {
        self.overlap = self.position.map(|until| Overlap {
            until,
            is_seamless: false,
        });
        match self.open(connection, Attempt::Previous).await {
            Ok(body) => self
                .read(body)
                .await
                .map_err(|cause| connection.unreachable(cause.to_string()))?,
            // The container has not been restarted, or that log is gone.
            Err(failure)
                if failure.status() == Some(StatusCode::BAD_REQUEST)
                    || failure.is_server_error() => {}
            Err(failure) => return Err(failure),
        }
        // A container that is waiting to be restarted gives one log for both attempts.
        let is_seamless = self
            .overlap
            .as_ref()
            .is_none_or(|overlap| overlap.is_seamless);
        self.overlap = self.position.map(|until| Overlap { until, is_seamless });
        let body = self.open(connection, Attempt::Current).await?;
        self.tell(LogNews::Opened);
        let opened = tokio::time::Instant::now();
        // However it ends, it is taken up again.
        let _ = self.read(body).await;
        if opened.elapsed() >= PROVEN {
            self.backoff.reset();
        }
        Ok(())
    }

    async fn open(&self, connection: &Connection, attempt: Attempt) -> Result<Body, Failure> {
        let whole_second =
            |position: Position| Timestamp::from_second(position.time.as_second()).ok();
        let params = LogParams {
            follow: attempt == Attempt::Current,
            since_time: self.position.and_then(whole_second),
            ..LogParams::default()
        };
        self.link
            .get(connection, self.container.log_request(attempt, &params))
            .await
    }

    async fn read(&mut self, mut body: Body) -> Result<(), Break> {
        while let Some(line) = body.line().await? {
            let Some(time) = timestamp(line) else {
                continue;
            };
            if self
                .overlap
                .as_mut()
                .is_some_and(|overlap| overlap.covers(time))
            {
                continue;
            }
            if let Some(overlap) = self.overlap.take().filter(|overlap| !overlap.is_seamless) {
                let [start, end] =
                    [overlap.until.time, time].map(|time| Time(time.as_microsecond()));
                self.tell(LogNews::Gap(Period::new(start, end)));
            }
            match &mut self.position {
                Some(position) if time == position.time => position.lines += 1,
                // Standard output and standard error are stamped apart, so a line may be a little out of order.
                Some(position) if time < position.time => {}
                position => *position = Some(Position { time, lines: 1 }),
            }
            self.tell(LogNews::Line(line.to_vec()));
        }
        Ok(())
    }
}

impl Overlap {
    /// Whether the next line, which has this time, was handed on before.
    fn covers(&mut self, time: Timestamp) -> bool {
        if time == self.until.time && self.until.lines > 0 {
            self.until.lines -= 1;
            self.is_seamless = true;
            return true;
        }
        time < self.until.time
    }
}

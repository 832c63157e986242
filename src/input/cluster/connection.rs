//! The client that all watches share. It is replaced when the kubeconfig changes or its credentials run out.

use std::cell::Cell;
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use chrono::DateTime;
use crossbeam_channel::Sender;
use http::{HeaderMap, StatusCode};
use kube::Client;
use tokio::sync::{Notify, Semaphore, watch};
use tokio::time::{Instant, timeout};

use super::News;
use super::failure::Failure;
use super::kubeconfig::Access;
use super::plugin;
use super::profile::Profile;
use super::response::{self, Body, HttpRequest};
use crate::base::text;
use crate::base::time::{self, Time};

/// How often the kubeconfig is read.
const RELOAD: Duration = Duration::from_millis(500);
/// The least time between two attempts to make a client of one configuration, each of which may run a plugin.
const RENEWAL: Duration = Duration::from_secs(5);
/// A node that reboots fails all its containers at once, and its kubelet should not be asked for all their logs at once.
const LOG_FETCHES: usize = 4;
/// How many custom resources are listed at a time.
pub const CUSTOM_LISTS: usize = 8;
/// A plugin's credential is renewed this long before it expires.
const EXPIRY_MARGIN: time::Duration = time::Duration::secs(10);
/// A plugin that takes longer than this is worth a word.
const PLUGIN_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Connection {
    client: Client,
    server: Rc<str>,
    context: Option<String>,
    /// When its credential expires, if that is known.
    expiry: Option<Time>,
    /// A resource version means something only to the cluster that gave it.
    pub cluster_id: u64,
}

impl Connection {
    pub fn unreachable(&self, cause: String) -> Failure {
        Failure::Unreachable {
            server: self.server.to_string(),
            cause,
        }
    }
}

/// What the tasks of a watcher share.
pub struct Link {
    connection: watch::Sender<Option<Connection>>,
    news: Sender<News>,
    retry: Notify,
    pub log_fetches: Semaphore,
    pub custom_lists: Semaphore,
    /// The cluster that answered last.
    answered: Cell<Option<u64>>,
    /// When any watch last had a sign of life from the server.
    pub last_heard: Cell<Time>,
    is_unauthorized: Cell<bool>,
}

impl Link {
    pub fn new(news: Sender<News>) -> Self {
        Self {
            connection: watch::Sender::new(None),
            news,
            retry: Notify::new(),
            log_fetches: Semaphore::new(LOG_FETCHES),
            custom_lists: Semaphore::new(CUSTOM_LISTS),
            answered: Cell::new(None),
            last_heard: Cell::new(Time::MIN),
            is_unauthorized: Cell::new(false),
        }
    }

    pub fn tell(&self, news: News) {
        // If nobody listens, the watcher is about to be dropped.
        let _ = self.news.send(news);
    }

    /// Waits for the first, if there is none yet.
    pub async fn connection(&self) -> Connection {
        let mut changes = self.connection.subscribe();
        loop {
            if let Some(connection) = changes.borrow_and_update().clone() {
                return connection;
            }
            let _ = changes.changed().await;
        }
    }

    /// Does `work`, unless the kubeconfig comes to name another cluster first.
    pub async fn while_current<T>(
        &self,
        connection: &Connection,
        work: impl Future<Output = T>,
    ) -> Option<T> {
        let mut changes = self.connection.subscribe();
        let is_other = |current: &Option<Connection>| {
            current
                .as_ref()
                .is_some_and(|current| current.cluster_id != connection.cluster_id)
        };
        tokio::select! {
            result = work => Some(result),
            _ = changes.wait_for(is_other) => None,
        }
    }

    pub async fn back_off(&self, pause: Duration) {
        let _ = timeout(pause, self.retry.notified()).await;
    }

    pub fn retry_now(&self) {
        self.retry.notify_waiters();
    }

    /// The body of a successful response.
    pub async fn get(
        &self,
        connection: &Connection,
        request: HttpRequest,
    ) -> Result<Body, Failure> {
        let response = response::send(&connection.client, request)
            .await
            .map_err(|cause| connection.unreachable(cause))?;
        if self.answered.replace(Some(connection.cluster_id)) != Some(connection.cluster_id) {
            self.tell(News::Connected(connection.context.clone()));
            self.compare_clocks(response.headers());
        }
        if response.status() == StatusCode::UNAUTHORIZED {
            self.is_unauthorized.set(true);
        }
        response::body_of(response).await
    }

    fn compare_clocks(&self, headers: &HeaderMap) {
        let date = headers
            .get(http::header::DATE)
            .and_then(|date| date.to_str().ok());
        if let Some(date) = date.and_then(|date| DateTime::parse_from_rfc2822(date).ok()) {
            // The header drops the fraction of its second.
            let middle = Time(date.timestamp_micros()) + time::Duration::millis(500);
            self.tell(News::ClockOffset(middle - Time::now()));
        }
    }

    fn needs_new_credentials(&self) -> bool {
        let has_expired = |connection: &Connection| {
            connection
                .expiry
                .is_some_and(|expiry| expiry - EXPIRY_MARGIN <= Time::now())
        };
        self.is_unauthorized.get() || self.connection.borrow().as_ref().is_some_and(has_expired)
    }
}

/// The last attempt to make a client.
struct Made {
    context: Option<String>,
    cluster_id: u64,
    fingerprint: u64,
    at: Instant,
    has_failed: bool,
}

/// Keeps the link's client in step with the kubeconfig. While that is missing or half written, the last client stays.
pub async fn maintain(link: Rc<Link>, access: Access) {
    let mut context_in_use: Option<String> = None;
    let mut last: Option<Made> = None;
    loop {
        if let Some(last) = last
            .as_ref()
            .filter(|last| link.answered.get() == Some(last.cluster_id))
        {
            context_in_use.clone_from(&last.context);
        }
        match access.load(context_in_use.as_deref()) {
            Ok(profile) => {
                let fingerprint = profile.fingerprint();
                let is_new = last
                    .as_ref()
                    .is_none_or(|last| last.fingerprint != fingerprint);
                let is_due = last.as_ref().is_some_and(|last| {
                    let is_spent = last.has_failed || link.needs_new_credentials();
                    is_spent && last.at.elapsed() >= RENEWAL
                });
                if is_new || is_due {
                    let context = profile.context.clone();
                    let cluster_id = profile.cluster_id();
                    let result = match (profile.has_oidc_token(), &context) {
                        // The next reading of the kubeconfig finds the new token.
                        (Some(has_token), Some(context)) if !has_token || !is_new => {
                            plugin::refresh_oidc(access.kubeconfig.as_deref(), context).await
                        }
                        _ => replace_client(&link, profile).await,
                    };
                    let has_failed = result.is_err();
                    if let Err(failure) = result {
                        link.tell(News::NoClient(failure));
                    }
                    last = Some(Made {
                        context,
                        cluster_id,
                        fingerprint,
                        at: Instant::now(),
                        has_failed,
                    });
                }
            }
            Err(failure) if link.connection.borrow().is_none() => {
                link.tell(News::NoClient(failure));
            }
            Err(_) => {}
        }
        link.back_off(RELOAD).await;
    }
}

async fn replace_client(link: &Link, profile: Profile) -> Result<(), Failure> {
    let cluster_id = profile.cluster_id();
    let context = profile.context.clone();
    let url = profile.server().to_string();
    let has_plugin = profile.has_plugin();

    let mut making = pin!(profile.into_client());
    let (client, expiry) = if let Ok(made) = timeout(PLUGIN_PATIENCE, &mut making).await {
        made?
    } else {
        if has_plugin && link.connection.borrow().is_none() {
            let cause = "the credential plugin is slow to answer".to_owned();
            link.tell(News::NoClient(Failure::Kubeconfig(cause)));
        }
        making.await?
    };
    link.is_unauthorized.set(false);
    link.connection.send_replace(Some(Connection {
        client,
        server: text::clean_line(url.trim_end_matches('/').as_bytes()).into(),
        context,
        expiry,
        cluster_id,
    }));
    link.retry_now();
    Ok(())
}

//! What to watch, and the two requests that do it.

use kube::api::{ListParams, WatchParams};
use kube::core::Request;

use super::response::HttpRequest;

#[derive(Clone)]
pub struct Resource {
    /// Such as `/apis/apps/v1/namespaces/shop/deployments`.
    pub path: String,
    pub label_selector: Option<String>,
    pub detail: Detail,
    /// How many objects one page of a list holds.
    pub page_size: u32,
    /// There may be a thousand such resources, so only a few are listed at a time.
    pub is_custom: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Whole,
    /// The server sends nothing but each object's metadata.
    Metadata,
}

impl Resource {
    pub(super) fn list_request(&self, continue_token: Option<String>) -> HttpRequest {
        let params = ListParams {
            label_selector: self.label_selector.clone(),
            limit: Some(self.page_size),
            continue_token,
            ..ListParams::default()
        };
        let request = Request::new(&self.path);
        match self.detail {
            Detail::Whole => request.list(&params),
            Detail::Metadata => request.list_metadata(&params),
        }
    }

    /// It asks for bookmarks, and for an end after about five minutes.
    pub(super) fn watch_request(&self, version: &str) -> HttpRequest {
        let params = WatchParams {
            label_selector: self.label_selector.clone(),
            ..WatchParams::default()
        };
        let request = Request::new(&self.path);
        match self.detail {
            Detail::Whole => request.watch(&params, version),
            Detail::Metadata => request.watch_metadata(&params, version),
        }
    }
}

//! Why a request failed. No text in here quotes a kubeconfig or a plugin's output, since those hold credentials.

use std::error::Error;
use std::time::Duration;

use http::StatusCode;
use kube::client::AuthError;

use crate::base::text;

/// A server's message is cut at this many columns. A proxy may answer with a whole page.
const MESSAGE_WIDTH: usize = 200;

/// Each text is cleaned and masked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// There is no kubeconfig, or none that can be used.
    Kubeconfig(String),
    Unreachable {
        server: String,
        cause: String,
    },
    Refused {
        status: StatusCode,
        message: String,
        retry_after: Option<Duration>,
    },
}

impl Failure {
    pub(super) fn refused(
        status: StatusCode,
        message: &str,
        retry_after: Option<Duration>,
    ) -> Self {
        let message = text::clean_line(message.trim().as_bytes());
        Self::Refused {
            status,
            message: text::ellipsize(&message, MESSAGE_WIDTH).into_owned(),
            retry_after,
        }
    }

    pub fn status(&self) -> Option<StatusCode> {
        match self {
            Self::Refused { status, .. } => Some(*status),
            Self::Kubeconfig(_) | Self::Unreachable { .. } => None,
        }
    }

    pub fn is_server_error(&self) -> bool {
        self.status().is_some_and(|status| status.is_server_error())
    }

    pub fn is_unauthorized(&self) -> bool {
        self.status() == Some(StatusCode::UNAUTHORIZED)
    }

    pub fn is_forbidden(&self) -> bool {
        self.status() == Some(StatusCode::FORBIDDEN)
    }
}

/// The innermost cause, which is the one that a user can act on.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    let chain = || std::iter::successors(Some(error), |&error| error.source());
    let cause = match chain().find_map(<dyn Error>::downcast_ref) {
        // kube runs the command of the `gcp` provider, and its message quotes all that the command printed.
        Some(AuthError::AuthExecRun { .. }) => "the auth provider's command failed".to_owned(),
        _ => chain().last().unwrap_or(error).to_string(),
    };
    text::ellipsize(&text::clean_line(cause.as_bytes()), MESSAGE_WIDTH).into_owned()
}

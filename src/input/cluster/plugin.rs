//! Runs the programs that a kubeconfig gets its credentials from, so that none can hang for ever or outlive us.
//!
//! Nothing that such a program prints is ever quoted, since it may hold a credential in any shape.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use kube::config::ExecConfig;
use serde::Deserialize;
use serde_json::json;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::failure::Failure;
use crate::base::text::clean_path;
use crate::base::time::Time;

/// Long enough for a login in a browser.
const TIME_LIMIT: Duration = Duration::from_mins(2);
/// Kills its process group at the end of its input, which comes when we close it or die. No handler of ours could cover
/// `kill -9`.
const GUARD: &str = "read -r _; kill -s KILL 0";

#[derive(Deserialize)]
struct ExecCredential {
    status: Credential,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Credential {
    pub token: Option<String>,
    /// This and the key are in PEM.
    pub client_certificate_data: Option<String>,
    pub client_key_data: Option<String>,
    expiration_timestamp: Option<String>,
}

impl Credential {
    pub fn expiry(&self) -> Option<Time> {
        Time::from_rfc3339(self.expiration_timestamp.as_ref()?)
    }
}

pub async fn credential(plugin: &ExecConfig) -> Result<Credential, Failure> {
    let program = plugin.command.as_deref().unwrap_or_default();
    let request = json!({
        "apiVersion": plugin.api_version,
        "kind": "ExecCredential",
        // The terminal belongs to the explorer, or to the installer.
        "spec": {"interactive": false, "cluster": plugin.cluster},
    });
    let variables = plugin.env.iter().flatten();
    let mut command = Command::new(program);
    command
        .args(plugin.args.iter().flatten())
        .envs(variables.filter_map(|pair| Some((pair.get("name")?, pair.get("value")?))))
        .env("KUBERNETES_EXEC_INFO", request.to_string());

    let name = clean_path(Path::new(program));
    let failure = |what: &str| Failure::Kubeconfig(format!("the credential plugin {name} {what}"));
    let printed = output(command).await.map_err(|what| failure(&what))?;
    let answer: ExecCredential =
        serde_saphyr::from_slice(&printed).map_err(|_| failure("gave no credential"))?;
    Ok(answer.status)
}

/// Has kubectl refresh the token of the `oidc` provider, which it saves in the kubeconfig.
///
/// An issuer may accept each refresh token only once. If we used it up without saving the next, the installer would be
/// locked out of the cluster.
pub async fn refresh_oidc(kubeconfig: Option<&Path>, context: &str) -> Result<(), Failure> {
    let mut kubectl = Command::new("kubectl");
    if let Some(path) = kubeconfig {
        kubectl.arg("--kubeconfig").arg(path);
    }
    kubectl.args(["--context", context, "get", "--raw", "/version"]);
    match output(kubectl).await {
        Ok(_) => Ok(()),
        Err(what) => Err(Failure::Kubeconfig(format!(
            "the oidc provider needs a new token, and kubectl, which fetches one, {what}"
        ))),
    }
}

/// The error continues a sentence about the program.
async fn output(command: Command) -> Result<Vec<u8>, String> {
    match timeout(TIME_LIMIT, run_guarded(command)).await {
        Ok(Ok(output)) if output.status.success() => Ok(output.stdout),
        Ok(Ok(output)) => Err(format!(
            "failed ({}); `kubectl version` will show why",
            output.status
        )),
        Ok(Err(error)) => Err(format!("could not be run: {error}")),
        Err(_) => Err(format!("gave no answer in {} s", TIME_LIMIT.as_secs())),
    }
}

/// If the future is dropped, the program is killed with all that it has started.
async fn run_guarded(mut command: Command) -> io::Result<Output> {
    let guard = Command::new("/bin/sh")
        .args(["-c", GUARD])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()?;
    let mut guard = Guard(guard);
    let program = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .process_group(guard.0.id() as i32)
        .spawn()?;
    let output = spawn_blocking(|| program.wait_with_output()).await??;
    // An agent that the program has left running is meant to stay.
    guard.0.kill()?;
    Ok(output)
}

struct Guard(Child);

impl Drop for Guard {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.0.wait();
    }
}

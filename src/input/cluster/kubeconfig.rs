//! Finds the kubeconfig and its context, where kubectl would.

use std::env;
use std::path::{Path, PathBuf};

use kube::config::{Kubeconfig, KubeconfigError};

use super::failure::{Failure, root_cause};
use super::profile::{Profile, given};
use crate::base::text::{self, clean_path};

/// What the user said about the cluster. Whatever is left out comes from the environment.
#[derive(Clone, Debug, Default)]
pub struct Access {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
}

impl Access {
    /// `context_in_use` outranks the current context for as long as the kubeconfig has it. Otherwise a
    /// `kubectl config use-context` in another terminal would mix two clusters in one recording.
    pub(super) fn load(&self, context_in_use: Option<&str>) -> Result<Profile, Failure> {
        let named = self.named_paths();
        // A kubeconfig that was named but is not there yet is for a cluster to come, not for the one that we run in.
        let may_be_in_cluster = named.is_empty()
            && self.context.is_none()
            && env::var_os("KUBERNETES_SERVICE_HOST").is_some();
        let paths = if named.is_empty() {
            Vec::from_iter(env::home_dir().map(|home| home.join(".kube/config")))
        } else {
            named
        };
        match merged(&paths)? {
            Some(kubeconfig) => self.choose_context(&kubeconfig, context_in_use),
            None if may_be_in_cluster => Profile::in_cluster(),
            None => {
                let names: Vec<String> = paths.iter().map(|path| clean_path(path)).collect();
                Err(Failure::Kubeconfig(format!(
                    "there is none at {}",
                    text::list(&names, 3)
                )))
            }
        }
    }

    fn named_paths(&self) -> Vec<PathBuf> {
        if let Some(path) = &self.kubeconfig {
            return vec![path.clone()];
        }
        let listed = env::var_os("KUBECONFIG").unwrap_or_default();
        env::split_paths(&listed)
            .filter(|path| !path.as_os_str().is_empty())
            .collect()
    }

    fn choose_context(
        &self,
        kubeconfig: &Kubeconfig,
        context_in_use: Option<&str>,
    ) -> Result<Profile, Failure> {
        let context_named = |name: &str| {
            let named = kubeconfig.contexts.iter().find(|named| named.name == name);
            named?.context.as_ref()
        };
        let lacks = |what: &str, name: &str| {
            let name = text::clean_line(name.as_bytes());
            Failure::Kubeconfig(format!("it has no {what} named {name}"))
        };
        let name = self
            .context
            .as_deref()
            .filter(|name| !name.is_empty())
            .or(context_in_use.filter(|name| context_named(name).is_some()))
            .or(kubeconfig.current_context.as_deref())
            .ok_or_else(|| Failure::Kubeconfig("it has no current context".to_owned()))?;
        let context = context_named(name).ok_or_else(|| lacks("context", name))?;
        let cluster = kubeconfig
            .clusters
            .iter()
            .find(|named| named.name == context.cluster)
            .and_then(|named| named.cluster.as_ref())
            .ok_or_else(|| lacks("cluster", &context.cluster))?;
        let user = kubeconfig
            .auth_infos
            .iter()
            .find(|named| Some(&named.name) == context.user.as_ref())
            .and_then(|named| named.auth_info.clone());
        Profile::new(name, cluster, user.unwrap_or_default())
    }
}

/// Those of the files that exist, as one. Nothing if none does.
fn merged(paths: &[PathBuf]) -> Result<Option<Kubeconfig>, Failure> {
    let mut merged: Option<Kubeconfig> = None;
    for path in paths
        .iter()
        .filter(|path| path.try_exists().unwrap_or(true))
    {
        let both = merged.unwrap_or_default().merge(read(path)?);
        merged = Some(both.map_err(|error| Failure::Kubeconfig(root_cause(&error)))?);
    }
    Ok(merged)
}

fn read(path: &Path) -> Result<Kubeconfig, Failure> {
    let kubeconfig = Kubeconfig::read_from(path).map_err(|error| {
        let cause = match error {
            // The parser's message quotes the file.
            KubeconfigError::Parse(_) => "not a valid kubeconfig".to_owned(),
            error => root_cause(&error),
        };
        Failure::Kubeconfig(format!("{}: {cause}", clean_path(path)))
    })?;
    Ok(Kubeconfig {
        current_context: given(kubeconfig.current_context),
        kind: given(kubeconfig.kind),
        api_version: given(kubeconfig.api_version),
        ..kubeconfig
    })
}

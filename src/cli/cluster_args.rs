//! The options that choose a cluster, under kubectl's names.

use std::path::PathBuf;

use clap::Args;

use crate::engine::Settings;
use crate::engine::recorder::Target;
use crate::input::cluster::{Access, is_name};

#[derive(Args)]
pub struct ClusterArgs {
    /// The kubeconfig, in place of $KUBECONFIG or ~/.kube/config; it need not exist yet
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context, in place of its current one
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// Watch the workloads of this namespace only, in place of all
    #[arg(short, long, value_name = "NAME", value_parser = namespace)]
    namespace: Option<String>,
}

impl ClusterArgs {
    pub fn target(&self, settings: &Settings) -> Target {
        Target {
            access: Access {
                kubeconfig: self.kubeconfig.clone(),
                context: self.context.clone(),
            },
            namespace: self.namespace.clone(),
            kinds: settings.rules.kinds.clone(),
        }
    }
}

fn namespace(text: &str) -> Result<String, &'static str> {
    is_name(text)
        .then(|| text.to_owned())
        .ok_or("expected one namespace's name, such as kube-system")
}

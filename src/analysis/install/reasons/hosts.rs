//! The Services that a workload's errors name, by their hosts or their addresses.

use std::net::Ipv4Addr;
use std::sync::LazyLock;

use bstr::ByteSlice;
use foldhash::HashMap;
use regex::bytes::Regex;

use crate::analysis::install::wait::WaitCause;
use crate::analysis::install::workload::Workload;
use crate::base::text::literal_regex;
use crate::formats::objects::object::Kind;
use crate::formats::objects::scalar::Text;
use crate::formats::pod_log::tail::errors;
use crate::model::Cluster;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ServiceName {
    pub namespace: Text,
    pub name: Text,
}

/// A word counts as a host only where it stands as one: before a port, in a URL, after a word such as `lookup`, or with
/// the cluster's domain. Each alternative has one group.
static HOST: LazyLock<Regex> = LazyLock::new(|| {
    let host = r"([a-z0-9][a-z0-9.-]*)";
    let before = r#"://(?:[^/\s@]*@)?|(?:lookup|server on|server at|[Hh]ost(?: ?name)?|upstream|for service|Exception:|ENOTFOUND|EAI_AGAIN|connect(?:ing|ion)? to|[Ww]aiting for)[ =:]+\\?["']?"#;
    literal_regex(&format!(
        r"(?-u)(?:{before}){host}|\b{host}(?::[0-9]{{2,5}}\b|\.svc\b)"
    ))
});

pub struct Hosts<'a> {
    /// The namespace and name of each Service, by its cluster IP.
    by_address: HashMap<&'a str, (&'a Text, &'a Text)>,
}

impl<'a> Hosts<'a> {
    pub fn new(cluster: &'a Cluster) -> Self {
        let services = cluster.objects(Kind::Service).filter_map(|seen| {
            let metadata = &seen.object.metadata;
            let address = seen.object.spec.cluster_ip.as_deref()?;
            Some((address, (&metadata.namespace, &metadata.name)))
        });
        Self {
            by_address: services.collect(),
        }
    }

    pub fn named_by(&self, workload: &Workload) -> Vec<ServiceName> {
        let Some(trouble) = &workload.trouble else {
            return Vec::new();
        };
        let log = workload
            .log_of(trouble)
            .map_or(&[][..], |log| &log.tail.lines);
        let mut lines: Vec<&str> = errors(log).collect();
        // An init container that waits for a server says so without calling it an error.
        if trouble.cause == WaitCause::Init {
            lines.extend(log.last().map(|line| &**line));
        }
        if matches!(
            trouble.cause,
            WaitCause::Crash | WaitCause::Admission | WaitCause::Reconcile
        ) {
            lines.push(&trouble.message);
        }
        let found = lines
            .into_iter()
            .flat_map(|line| HOST.captures_iter(line.as_bytes()));
        let hosts =
            found.filter_map(|groups| groups.get(1).or(groups.get(2))?.as_bytes().to_str().ok());
        let mut services: Vec<ServiceName> = hosts
            .filter_map(|host| self.service(host, &workload.namespace))
            .collect();
        services.sort();
        services.dedup();
        services
    }

    /// A host is `NAME`, `NAME.NAMESPACE` or `[POD.]NAME.NAMESPACE.svc…`.
    fn service(&self, host: &str, own_namespace: &Text) -> Option<ServiceName> {
        let host = host.trim_end_matches('.');
        if host.parse::<Ipv4Addr>().is_ok() {
            let &(namespace, name) = self.by_address.get(host)?;
            return Some(ServiceName {
                namespace: namespace.clone(),
                name: name.clone(),
            });
        }
        let labels: Vec<&str> = host
            .split('.')
            .take_while(|&label| label != "svc")
            .collect();
        let (name, namespace) = match labels[..] {
            [name] => (name, &**own_namespace),
            [name, namespace] => (name, namespace),
            [_, name, namespace] if host.contains(".svc") => (name, namespace),
            _ => return None,
        };
        name.starts_with(|first: char| first.is_ascii_lowercase())
            .then(|| ServiceName {
                namespace: Text::new(namespace),
                name: Text::new(name),
            })
    }
}

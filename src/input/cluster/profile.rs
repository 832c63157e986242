//! One cluster and one user of a kubeconfig, read as kubectl reads them, with the files that they name.
//!
//! kube's loader is not used. It takes an empty string for a value, and fails on much that `NO_PROXY` may hold.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Uri;
use http::header::{HeaderValue, USER_AGENT};
use kube::config::{AuthInfo, Cluster, ExecAuthCluster, ExecConfig};
use kube::{Client, Config};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use secrecy::{ExposeSecret, SecretString};

use super::failure::{Failure, root_cause};
use super::transport::{self, Identity};
use super::{plugin, proxy};
use crate::base::text::clean_path;
use crate::base::time::Time;

const AGENT: &str = concat!("bringup/", env!("CARGO_PKG_VERSION"));

pub struct Profile {
    /// Without the three things below.
    config: Config,
    identity: Option<Identity>,
    proxy: Option<String>,
    plugin: Option<ExecConfig>,
    /// Nothing for the in-cluster configuration.
    pub context: Option<String>,
}

impl Profile {
    pub fn new(context: &str, cluster: &Cluster, mut user: AuthInfo) -> Result<Self, Failure> {
        let authority = content(
            "certificate-authority",
            cluster.certificate_authority_data.as_deref(),
            cluster.certificate_authority.as_deref(),
        )?;
        let is_unverified = cluster.insecure_skip_tls_verify.unwrap_or_default();
        let mut server = given(cluster.server.clone())
            .ok_or_else(|| Failure::Kubeconfig("its cluster has no server".to_owned()))?;
        if !server.contains("://") {
            if authority.is_some() || is_unverified {
                server.insert_str(0, "https://");
            } else {
                // No credential goes out in the clear on a guess.
                user = AuthInfo::default();
                server.insert_str(0, "http://");
            }
        }

        let mut config = Config::new(server_url(&server)?);
        config.accept_invalid_certs = is_unverified;
        config.tls_server_name = given(cluster.tls_server_name.clone());
        config.root_cert = authority.as_deref().map(certificates).transpose()?;
        let identity = take_identity(&mut user)?;
        config.auth_info = settled(user)?;

        let user = &mut config.auth_info;
        let has_credential = identity.is_some() || user.token.is_some() || user.username.is_some();
        let mut plugin = user.exec.take();
        if has_credential {
            plugin = None;
        }
        if let Some(plugin) = plugin.as_mut().filter(|plugin| plugin.provide_cluster_info) {
            let without_authority = Cluster {
                certificate_authority: None,
                certificate_authority_data: None,
                ..cluster.clone()
            };
            let info = ExecAuthCluster::try_from(&without_authority).unwrap_or_default();
            plugin.cluster = Some(ExecAuthCluster {
                certificate_authority_data: authority,
                ..info
            });
        }
        Ok(Self {
            proxy: given(cluster.proxy_url.clone())
                .or_else(|| proxy::from_environment(&config.cluster_url)),
            config,
            identity,
            plugin,
            context: Some(context.to_owned()),
        })
    }

    /// The service account of the pod that we run in.
    pub fn in_cluster() -> Result<Self, Failure> {
        let config =
            Config::incluster().map_err(|error| Failure::Kubeconfig(root_cause(&error)))?;
        Ok(Self {
            config,
            identity: None,
            proxy: None,
            plugin: None,
            context: None,
        })
    }

    pub fn server(&self) -> &Uri {
        &self.config.cluster_url
    }

    /// Whether the user is of the `oidc` provider, and if so whether it has a token.
    pub fn has_oidc_token(&self) -> Option<bool> {
        let provider = self.config.auth_info.auth_provider.as_ref()?;
        let token = provider.config.get("id-token");
        (provider.name == "oidc").then(|| token.is_some_and(|token| !token.is_empty()))
    }

    pub fn has_plugin(&self) -> bool {
        self.plugin.is_some()
    }

    /// Differs between clusters, even if one has taken over the other's address.
    pub fn cluster_id(&self) -> u64 {
        hash(&(&self.config.cluster_url, &self.config.root_cert))
    }

    /// Differs whenever a client made from it would, but for what a plugin answers.
    pub fn fingerprint(&self) -> u64 {
        let config = &self.config;
        let mut user = serde_json::json!([config.auth_info, self.plugin]);
        // Some of its parts are hash maps, whose order differs each time that they are read.
        user.sort_all_objects();
        let transport = (
            &self.proxy,
            &config.tls_server_name,
            config.accept_invalid_certs,
        );
        hash(&(
            self.cluster_id(),
            user.to_string(),
            &self.identity,
            transport,
        ))
    }

    /// Also gives the time at which a plugin's credential expires.
    pub async fn into_client(mut self) -> Result<(Client, Option<Time>), Failure> {
        let mut expiry = None;
        if let Some(plugin) = &self.plugin {
            let credential = plugin::credential(plugin).await?;
            expiry = credential.expiry();
            self.config.auth_info.token = given(credential.token).map(SecretString::from);
            let pair = given(credential.client_certificate_data).zip(credential.client_key_data);
            self.identity = pair.map(|(certificate, key)| Identity {
                certificate: certificate.into(),
                key: key.into(),
            });
        }
        // kube panics on a token that no header can hold.
        let token = self.config.auth_info.token.as_ref();
        if token.is_some_and(|token| HeaderValue::from_str(token.expose_secret()).is_err()) {
            let cause = "its token has a line break or another control character";
            return Err(Failure::Kubeconfig(cause.to_owned()));
        }
        let agent = (USER_AGENT, HeaderValue::from_static(AGENT));
        self.config.headers.push(agent);
        // It reads the system's certificates, which must not hold up the watches that are open.
        let make =
            move || transport::client(&self.config, self.identity.as_ref(), self.proxy.as_deref());
        let client = tokio::task::spawn_blocking(make)
            .await
            .map_err(|error| Failure::Kubeconfig(root_cause(&error)))?
            .map_err(|error| Failure::Kubeconfig(root_cause(&*error)))?;
        Ok((client, expiry))
    }
}

fn hash(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// An empty string is no value.
pub fn given(value: Option<String>) -> Option<String> {
    value.filter(|value| !value.is_empty())
}

/// kube has joined each path to the kubeconfig's folder, so one that was empty now ends in a slash.
fn given_path(path: Option<&str>) -> Option<&Path> {
    path.filter(|path| !path.is_empty() && !path.ends_with('/'))
        .map(Path::new)
}

fn server_url(server: &str) -> Result<Uri, Failure> {
    let is_web = |url: &Uri| matches!(url.scheme_str(), Some("http" | "https"));
    let url = server.parse().ok().filter(is_web);
    url.ok_or_else(|| Failure::Kubeconfig("its server is no http or https URL".to_owned()))
}

fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    fs::read(path).map_err(|error| Failure::Kubeconfig(format!("{}: {error}", clean_path(path))))
}

/// A value that is given as `KEY-data` in base64, which may be wrapped, or else as a file.
fn content(key: &str, data: Option<&str>, path: Option<&str>) -> Result<Option<Vec<u8>>, Failure> {
    let encoded: String = data.unwrap_or_default().split_whitespace().collect();
    if encoded.is_empty() {
        return given_path(path).map(read).transpose();
    }
    match BASE64_STANDARD.decode(encoded) {
        Ok(decoded) => Ok(Some(decoded)),
        Err(_) => Err(Failure::Kubeconfig(format!("its {key}-data is not base64"))),
    }
}

fn certificates(pem: &[u8]) -> Result<Vec<Vec<u8>>, Failure> {
    let found: Vec<Vec<u8>> = CertificateDer::pem_slice_iter(pem)
        .flatten()
        .map(|certificate| certificate.to_vec())
        .collect();
    if found.is_empty() {
        let cause = "its certificate-authority holds no certificate";
        return Err(Failure::Kubeconfig(cause.to_owned()));
    }
    Ok(found)
}

fn take_identity(user: &mut AuthInfo) -> Result<Option<Identity>, Failure> {
    let certificate = content(
        "client-certificate",
        user.client_certificate_data.take().as_deref(),
        user.client_certificate.take().as_deref(),
    )?;
    let key_data = user.client_key_data.take();
    let key = content(
        "client-key",
        key_data.as_ref().map(ExposeSecret::expose_secret),
        user.client_key.take().as_deref(),
    )?;
    match (certificate, key) {
        (Some(certificate), Some(key)) => Ok(Some(Identity { certificate, key })),
        (Some(_), None) => Err(Failure::Kubeconfig(
            "its user has a client certificate and no key".to_owned(),
        )),
        (None, _) => Ok(None),
    }
}

/// Without empty values, and with the token of the token file, which outranks `token` while it can be read.
fn settled(user: AuthInfo) -> Result<AuthInfo, Failure> {
    let inline = user.token.filter(|token| !token.expose_secret().is_empty());
    let token = match given_path(user.token_file.as_deref()).map(read) {
        Some(Ok(text)) if !text.trim_ascii().is_empty() => Some(
            String::from_utf8_lossy(text.trim_ascii())
                .into_owned()
                .into(),
        ),
        Some(Err(failure)) if inline.is_none() => return Err(failure),
        _ => inline,
    };
    Ok(AuthInfo {
        token,
        token_file: None,
        username: given(user.username),
        impersonate: given(user.impersonate),
        impersonate_uid: given(user.impersonate_uid),
        ..user
    })
}

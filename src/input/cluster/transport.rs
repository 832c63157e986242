//! Makes a client. kube's own refuses two things that kubectl takes: a client certificate of version 1, which
//! `openssl x509 -req` makes, and a password for a SOCKS proxy.

use std::sync::Arc;
use std::time::Duration;

use http::Uri;
use hyper_rustls::{
    FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder, MaybeHttpsStream,
};
use hyper_timeout::TimeoutConnector;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::{TokioExecutor, TokioIo};
use kube::client::{Body, ConfigExt};
use kube::{Client, Config};
use rustls::ClientConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use tokio::net::TcpStream;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceBuilder, ServiceExt};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Opens a stream to the server, directly or through a proxy.
type Route = BoxCloneSyncService<Uri, MaybeHttpsStream<TokioIo<TcpStream>>, BoxError>;

/// A client's certificate and its key, in PEM.
#[derive(Hash)]
pub struct Identity {
    pub certificate: Vec<u8>,
    pub key: Vec<u8>,
}

pub fn client(
    config: &Config,
    identity: Option<&Identity>,
    proxy: Option<&str>,
) -> Result<Client, BoxError> {
    let mut tls = config.rustls_client_config()?;
    let route = route(&config.cluster_url, proxy, &tls)?;
    if let Some(identity) = identity {
        let key = certified_key(identity, &tls)
            .ok_or("its client certificate or key is not in a form that bringup can use")?;
        tls.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(key));
    }
    let mut https = HttpsConnectorBuilder::new()
        .with_tls_config(tls)
        .https_or_http();
    if let Some(name) = &config.tls_server_name {
        let name = name.clone().try_into()?;
        https = https.with_server_name_resolver(FixedServerNameResolver::new(name));
    }
    let mut connector = TimeoutConnector::new(https.enable_http1().wrap_connector(route));
    connector.set_connect_timeout(Some(CONNECT_TIMEOUT));
    let http = hyper_util::client::legacy::Client::builder(TokioExecutor::new());
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(http.build::<_, Body>(connector));
    Ok(Client::new(service, config.default_namespace.clone()))
}

/// The certificate is not parsed. Judging it is the server's job.
fn certified_key(identity: &Identity, tls: &ClientConfig) -> Option<CertifiedKey> {
    let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&identity.certificate).collect();
    let chain = chain.ok().filter(|chain| !chain.is_empty())?;
    let key = PrivateKeyDer::from_pem_slice(&identity.key).ok()?;
    let key = tls.crypto_provider().key_provider.load_private_key(key);
    Some(CertifiedKey::new(chain, key.ok()?))
}

fn route(server: &Uri, proxy: Option<&str>, tls: &ClientConfig) -> Result<Route, BoxError> {
    const UNUSABLE: &str = "its proxy is no URL of the scheme http, https, socks5 or socks5h";
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    let Some(proxy) = proxy else {
        return Ok(Route::new(
            tcp.map_response(MaybeHttpsStream::Http)
                .map_err(BoxError::from),
        ));
    };
    let proxy = Matcher::builder()
        .all(proxy)
        .build_lossy()
        .intercept(server);
    let proxy = proxy.ok_or(UNUSABLE)?;
    match proxy.uri().scheme_str() {
        Some("http" | "https") => {
            let to_proxy = HttpsConnector::from((tcp, tls.clone()));
            let mut tunnel = Tunnel::new(proxy.uri().clone(), to_proxy);
            if let Some(authorization) = proxy.basic_auth() {
                tunnel = tunnel.with_auth(authorization.clone());
            }
            Ok(Route::new(tunnel.map_err(BoxError::from)))
        }
        Some("socks5" | "socks5h") => {
            let mut socks = SocksV5::new(proxy.uri().clone(), tcp);
            if let Some((user, password)) = proxy.raw_auth() {
                socks = socks.with_auth(user.to_owned(), password.to_owned());
            }
            Ok(Route::new(
                socks
                    .map_response(MaybeHttpsStream::Http)
                    .map_err(BoxError::from),
            ))
        }
        _ => Err(UNUSABLE.into()),
    }
}

//! Chooses the proxy for a server by the rules of Go, and so of kubectl.

use std::env;
use std::net::IpAddr;

use http::Uri;
use ipnet::IpNet;

/// The URL of the proxy that the environment names for `server`.
pub fn from_environment(server: &Uri) -> Option<String> {
    let name = if server.scheme_str() == Some("http") {
        "HTTP_PROXY"
    } else {
        "HTTPS_PROXY"
    };
    let proxy = variable(name)?;
    let exceptions = variable("NO_PROXY").unwrap_or_default();
    (!goes_direct(server, &exceptions)).then_some(proxy)
}

fn variable(name: &str) -> Option<String> {
    [name, &name.to_ascii_lowercase()]
        .into_iter()
        .find_map(|name| env::var(name).ok().filter(|value| !value.is_empty()))
}

fn goes_direct(server: &Uri, no_proxy: &str) -> bool {
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']);
    let host = host.to_ascii_lowercase();
    if host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()) {
        return true;
    }
    let default_port = if server.scheme_str() == Some("http") {
        80
    } else {
        443
    };
    let port = server.port_u16().unwrap_or(default_port);
    let no_proxy = no_proxy.to_ascii_lowercase();
    no_proxy
        .split(',')
        .any(|entry| covers(entry.trim(), &host, port))
}

/// An entry that makes no sense covers nothing.
fn covers(entry: &str, host: &str, port: u16) -> bool {
    if entry == "*" {
        return true;
    }
    let address = host.parse::<IpAddr>().ok();
    if let Ok(network) = entry.parse::<IpNet>() {
        return address.is_some_and(|address| network.contains(&address));
    }
    let name = match entry.rsplit_once(':') {
        // The colons of a bare IPv6 address are before no port.
        _ if entry.parse::<IpAddr>().is_ok() => entry,
        Some((name, only_port)) if only_port.parse() == Ok(port) => name.trim_matches(['[', ']']),
        Some(_) => return false,
        None => entry,
    };
    if address.is_some() {
        return name.parse().ok() == address;
    }
    let name = name.strip_prefix('*').unwrap_or(name);
    match host.strip_suffix(name) {
        Some(subdomain) if !name.is_empty() => {
            subdomain.is_empty() || subdomain.ends_with('.') || name.starts_with('.')
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exceptions_are_read_as_go_reads_them() {
        for (server, no_proxy, is_direct) in [
            ("https://127.0.0.1:6443", "", true),
            (
                "https://api.shop.test",
                "169.254/16,<local>,127.0.0.1,",
                false,
            ),
            ("https://api.shop.test", "<local>, Shop.test", true),
            ("https://api.shop.test", "*.shop.test", true),
            ("https://shop.test", ".shop.test", false),
            ("https://workshop.test", "shop.test", false),
            ("https://shop.test", "shop.test:443", true),
            ("https://shop.test:6443", "shop.test:443", false),
            ("https://192.0.2.7:6443", "192.0.2.0/24", true),
            ("https://192.0.2.7:6443", "2.7", false),
            ("https://[2001:db8::1]:6443", "2001:db8::1", true),
            ("https://[2001:db8::1]:6443", "[2001:db8::1]:6443", true),
            ("https://shop.test", "*", true),
        ] {
            let result = goes_direct(&server.parse().unwrap(), no_proxy);
            assert_eq!(result, is_direct, "{server} with {no_proxy}");
        }
    }
}

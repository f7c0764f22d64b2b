//! Resolves host names.
//!
//! In a static glibc program `getaddrinfo` can crash while it loads the system's name service
//! modules, so `getent` is asked instead where there is one.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::process::Command;

use maestro_core::process::{self, Limits};
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::NextTimeout;

const MAX_ADDRESSES: usize = 8;

#[derive(Debug)]
pub(crate) struct SafeResolver;

/// Returns the addresses of a host that needs no lookup: an IP address, or `localhost`.
fn literal_addresses(uri: &Uri) -> Option<Vec<IpAddr>> {
    let host = uri
        .host()?
        .trim_matches(['[', ']'])
        .trim_end_matches('.')
        .to_ascii_lowercase();
    if host == "localhost" || host.ends_with(".localhost") {
        return Some(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]);
    }
    Some(vec![host.parse().ok()?])
}

pub(crate) fn is_loopback(uri: &Uri) -> bool {
    let Some(addresses) = literal_addresses(uri) else {
        return false;
    };
    addresses
        .iter()
        .all(|address| address.is_loopback() || address.is_unspecified())
}

/// Returns `None` if there is no `getent` to ask.
fn ask_getent(host: &str, timeout: NextTimeout) -> Option<Vec<IpAddr>> {
    let mut getent = Command::new("/usr/bin/getent");
    getent.args(["ahosts", "--", host]);
    let limits = Limits {
        timeout: timeout.not_zero().map(|after| *after),
        output: 1 << 16,
    };
    let output = process::run(&mut getent, &[], limits).ok()?;

    let listing = String::from_utf8_lossy(&output.stdout);
    let first_fields = listing
        .lines()
        .filter_map(|line| line.split_whitespace().next());
    let mut addresses: Vec<IpAddr> = first_fields
        .filter_map(|field| field.parse().ok())
        .collect();
    addresses.dedup();
    Some(addresses)
}

impl Resolver for SafeResolver {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let Some(addresses) = literal_addresses(uri).or_else(|| ask_getent(uri.host()?, timeout))
        else {
            return DefaultResolver::default().resolve(uri, config, timeout);
        };
        if addresses.is_empty() {
            return Err(ureq::Error::HostNotFound);
        }

        let default_port = if uri.scheme_str() == Some("https") {
            443
        } else {
            80
        };
        let port = uri.port_u16().unwrap_or(default_port);
        let mut resolved = self.empty();
        for address in addresses.into_iter().take(MAX_ADDRESSES) {
            resolved.push(SocketAddr::new(address, port));
        }
        Ok(resolved)
    }
}

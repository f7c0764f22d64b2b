//! Host names. In a static glibc program `getaddrinfo` can crash while it loads the system's name
//! service modules, so `getent` is asked instead where there is one.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::process::Command;

use maestro_core::process::{self, Limits};
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::NextTimeout;

#[derive(Debug)]
pub(crate) struct SafeResolver;

/// The addresses of a host that needs no lookup.
fn evident(uri: &Uri) -> Option<Vec<IpAddr>> {
    let host = uri
        .host()?
        .trim_matches(['[', ']'])
        .trim_end_matches('.')
        .to_ascii_lowercase();
    if host == "localhost" || host.ends_with(".localhost") {
        return Some(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]);
    }
    host.parse().ok().map(|address| vec![address])
}

pub(crate) fn is_loopback(uri: &Uri) -> bool {
    evident(uri).is_some_and(|addresses| {
        addresses
            .iter()
            .all(|address| address.is_loopback() || address.is_unspecified())
    })
}

fn look_up(host: &str, timeout: NextTimeout) -> Option<Vec<IpAddr>> {
    let limits = Limits {
        timeout: timeout.not_zero().map(|after| *after),
        output: 1 << 16,
    };
    let output = process::run(
        Command::new("/usr/bin/getent").args(["ahosts", "--", host]),
        &[],
        limits,
    )
    .ok()?;
    let mut addresses: Vec<IpAddr> = String::from_utf8_lossy(&output.stdout)
        .lines()
        .filter_map(|line| line.split_whitespace().next()?.parse().ok())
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
        let Some(addresses) = evident(uri).or_else(|| look_up(uri.host()?, timeout)) else {
            return DefaultResolver::default().resolve(uri, config, timeout);
        };
        let port = uri
            .port_u16()
            .unwrap_or(if uri.scheme_str() == Some("https") {
                443
            } else {
                80
            });
        let mut resolved = self.empty();
        addresses
            .into_iter()
            .take(8)
            .for_each(|address| resolved.push(SocketAddr::new(address, port)));
        if resolved.is_empty() {
            Err(ureq::Error::HostNotFound)
        } else {
            Ok(resolved)
        }
    }
}

//! Decides which IP addresses a URL that a user supplied may lead to.

use std::net::{IpAddr, SocketAddr};
use std::sync::LazyLock;

use ipnet::IpNet;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

use super::FetchError;

/// IANA's special-purpose networks, and the IPv6 networks that embed an IPv4 address.
static NON_PUBLIC_NETWORKS: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    let networks = [
        "0.0.0.0/8",
        "10.0.0.0/8",
        "100.64.0.0/10",
        "127.0.0.0/8",
        "169.254.0.0/16",
        "172.16.0.0/12",
        "192.0.0.0/24",
        "192.0.2.0/24",
        "192.88.99.0/24",
        "192.168.0.0/16",
        "198.18.0.0/15",
        "198.51.100.0/24",
        "203.0.113.0/24",
        "224.0.0.0/3",
        "::/3",
        "4000::/2",
        "8000::/1",
        "2001::/23",
        "2001:db8::/32",
        "2002::/16",
        "3fff::/20",
    ];
    networks.into_iter().flat_map(str::parse).collect()
});

/// Which IP addresses a URL that a user supplied may lead to.
#[derive(Clone, Debug)]
pub enum OutboundPolicy {
    /// No requests are made.
    Off,
    /// Requests may go to public IP addresses, and also to the networks listed here.
    Public { extra_networks: Vec<IpNet> },
}

impl OutboundPolicy {
    /// Whether a request may go to this IP address.
    pub fn allows(&self, ip: IpAddr) -> bool {
        let Self::Public { extra_networks } = self else {
            return false;
        };
        // An IPv4 address that is written as IPv6 is checked as IPv4.
        let ip = ip.to_canonical();
        let is_in = |networks: &[IpNet]| networks.iter().any(|network| network.contains(&ip));
        is_in(extra_networks) || !is_in(&NON_PUBLIC_NETWORKS)
    }

    /// Whether a request may go to this URL, as far as that can be told without DNS. A host name is
    /// checked later, by the IP addresses that it resolves to.
    pub(super) fn allows_url(&self, url: &Url) -> bool {
        if !matches!(url.scheme(), "http" | "https") {
            return false;
        }
        match url.host() {
            Some(Host::Ipv4(ip)) => self.allows(ip.into()),
            Some(Host::Ipv6(ip)) => self.allows(ip.into()),
            _ => !matches!(self, Self::Off),
        }
    }
}

/// The policy is also the HTTP client's DNS resolver. A connection thus goes to the very IP
/// addresses that were checked, and a host name cannot be rebound in between.
impl Resolve for OutboundPolicy {
    fn resolve(&self, name: Name) -> Resolving {
        let policy = self.clone();
        Box::pin(async move {
            // The HTTP client replaces port 0 with the URL's port.
            let addresses: Vec<SocketAddr> =
                tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            if !addresses.iter().all(|address| policy.allows(address.ip())) {
                return Err(FetchError::NotAllowed.into());
            }
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_and_allowed_addresses_pass() {
        let policy = OutboundPolicy::Public {
            extra_networks: vec!["10.1.0.0/16".parse().unwrap()],
        };
        let passes = |host: &str| policy.allows_url(&format!("http://{host}/").parse().unwrap());
        for host in [
            "8.0.0.1",
            "172.32.0.1",
            "10.1.2.3",
            "[2600::1]",
            "[::ffff:10.1.2.3]",
        ] {
            assert!(passes(host), "{host}");
        }
        let non_public_hosts = [
            "0.0.0.0",
            "127.0.0.1",
            "0x7f.1",
            "2130706433",
            "10.2.0.1",
            "172.31.0.1",
            "192.168.0.1",
            "169.254.0.1",
            "100.64.0.1",
            "255.255.255.255",
            "[::]",
            "[::1]",
            "[::ffff:127.0.0.1]",
            "[::10.2.0.1]",
            "[64:ff9b::10.2.0.1]",
            "[2002:7f00:1::]",
            "[fd00::1]",
            "[fe80::1]",
        ];
        for host in non_public_hosts {
            assert!(!passes(host), "{host}");
        }
        assert!(!OutboundPolicy::Off.allows_url(&"https://example.com".parse().unwrap()));
        assert!(!policy.allows_url(&"ftp://example.com".parse().unwrap()));
    }
}

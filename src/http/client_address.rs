//! Finds the IP address of the client behind a request, which may have come through proxies.

use std::net::{IpAddr, SocketAddr};

use axum::http::{HeaderMap, HeaderName};
use ipnet::{IpNet, Ipv6Net};

static FORWARDED_FOR: HeaderName = HeaderName::from_static("x-forwarded-for");

/// The length of the network prefix that one IPv6 subscriber usually gets.
const IPV6_SUBSCRIBER_PREFIX: u8 = 64;

/// The IP address of the client. It is never logged, and the database stores only the IP addresses
/// from which users sign in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ClientAddress(pub IpAddr);

/// The IP address at the other end of the connection, which may be that of a proxy.
#[derive(Clone, Copy)]
pub(crate) struct PeerAddress(pub IpAddr);

impl ClientAddress {
    /// Finds the client's IP address. Starting at the connection's peer, it walks `X-Forwarded-For`
    /// backwards, and believes each entry only if a trusted proxy added it.
    pub fn from_request(peer: IpAddr, headers: &HeaderMap, trusted_proxies: &[IpNet]) -> Self {
        let mut hops_from_last = headers
            .get_all(&FORWARDED_FOR)
            .into_iter()
            .rev()
            .flat_map(|line| line.as_bytes().rsplit(|byte| *byte == b','));
        let mut client = peer.to_canonical();
        while is_trusted_proxy(client, trusted_proxies) {
            let Some(hop) = hops_from_last.next().and_then(parse_hop) else {
                // There are no more entries, or the next one is not an IP address.
                break;
            };
            client = hop.to_canonical();
        }
        Self(client)
    }

    /// Returns the IP address that stands for this client, as in rate limits. For IPv6 that is its
    /// /64 network, since one subscriber can pick any IP address in it.
    pub fn subscriber(self) -> IpAddr {
        match self.0 {
            IpAddr::V4(_) => self.0,
            IpAddr::V6(address) => {
                let network = Ipv6Net::new_assert(address, IPV6_SUBSCRIBER_PREFIX);
                network.network().into()
            }
        }
    }
}

/// Whether an IP address belongs to one of the trusted proxies.
pub fn is_trusted_proxy(address: IpAddr, trusted_proxies: &[IpNet]) -> bool {
    trusted_proxies
        .iter()
        .any(|network| network.contains(&address.to_canonical()))
}

/// Parses one entry of `X-Forwarded-For`: an IP address, to which some proxies add the port.
fn parse_hop(bytes: &[u8]) -> Option<IpAddr> {
    let text = str::from_utf8(bytes).ok()?.trim();
    if let Ok(address) = text.parse() {
        return Some(address);
    }
    let with_port: SocketAddr = text.parse().ok()?;
    Some(with_port.ip())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_trusted_proxies_added_is_believed() {
        let trusted = [
            "127.0.0.0/8".parse().unwrap(),
            "192.0.2.10/32".parse().unwrap(),
        ];
        for (peer, lines, expected) in [
            ("127.0.0.1", &["203.0.113.7, 192.0.2.10"][..], "203.0.113.7"),
            (
                "127.0.0.1",
                &["198.51.100.1, 203.0.113.7", "192.0.2.10"],
                "203.0.113.7",
            ),
            ("::ffff:127.0.0.1", &["[2001:db8::1]:443"], "2001:db8::1"),
            ("127.0.0.1", &["203.0.113.7, unknown"], "127.0.0.1"),
            ("127.0.0.1", &[], "127.0.0.1"),
            ("198.51.100.1", &["203.0.113.7"], "198.51.100.1"),
        ] {
            let mut headers = HeaderMap::new();
            for line in lines {
                headers.append("x-forwarded-for", line.parse().unwrap());
            }
            let ClientAddress(client) =
                ClientAddress::from_request(peer.parse().unwrap(), &headers, &trusted);
            assert_eq!(client.to_string(), expected);
        }
    }
}

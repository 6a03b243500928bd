//! Who is asking, when proxies may stand between.

use std::net::{IpAddr, SocketAddr};

use axum::http::{HeaderMap, HeaderName};
use ipnet::{IpNet, Ipv6Net};

static FORWARDED_FOR: HeaderName = HeaderName::from_static("x-forwarded-for");

/// Never logged. The database holds only those from which users sign in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ClientAddress(pub IpAddr);

/// The IP address at the other end of the connection, which may be that of a proxy.
#[derive(Clone, Copy)]
pub(crate) struct PeerAddress(pub IpAddr);

impl ClientAddress {
    /// Walks `X-Forwarded-For` from its end, believing each entry only if a trusted proxy added it.
    pub fn of(peer: IpAddr, headers: &HeaderMap, trusted: &[IpNet]) -> Self {
        let lines = headers.get_all(&FORWARDED_FOR).into_iter().rev();
        let mut hops = lines
            .flat_map(|line| line.as_bytes().rsplit(|byte| *byte == b','))
            .map(parse_hop);
        let mut client = peer.to_canonical();
        while is_trusted(client, trusted)
            && let Some(hop) = hops.next().flatten()
        {
            client = hop.to_canonical();
        }
        Self(client)
    }

    /// One IPv6 subscriber has a whole /64 to pick addresses from.
    pub fn subscriber(self) -> IpAddr {
        match self.0 {
            IpAddr::V4(_) => self.0,
            IpAddr::V6(address) => Ipv6Net::new_assert(address, 64).network().into(),
        }
    }
}

pub fn is_trusted(address: IpAddr, trusted: &[IpNet]) -> bool {
    trusted
        .iter()
        .any(|proxies| proxies.contains(&address.to_canonical()))
}

/// Some proxies add the port.
fn parse_hop(bytes: &[u8]) -> Option<IpAddr> {
    let text = str::from_utf8(bytes).ok()?.trim();
    text.parse()
        .ok()
        .or_else(|| text.parse::<SocketAddr>().ok().map(|address| address.ip()))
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
            assert_eq!(
                ClientAddress::of(peer.parse().unwrap(), &headers, &trusted)
                    .0
                    .to_string(),
                expected
            );
        }
    }
}

//! The base URL under which visitors reach Duan, and the URLs that are built from it.
//!
//! Duan may be served under a sub-path, such as the `/s` of `https://example.com/s`. A *route* is a
//! path without that sub-path.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::{Host, Url};

const ESCAPED_IN_SLUGS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'/');

/// An http or https base URL, with an optional sub-path and no query, fragment or credentials.
#[derive(Clone, Debug, PartialEq)]
pub struct PublicUrl {
    url: Url,
}

impl FromStr for PublicUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url = Url::parse(text)
            .ok()
            .filter(is_http)
            .ok_or("expected an address such as https://example.com or https://example.com/s")?;
        if url.query().is_some() || url.fragment().is_some() || url.authority().contains('@') {
            return Err("it cannot hold a query, a fragment or credentials");
        }
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/-_.~".contains(&byte);
        if !url.path().bytes().all(is_plain) || url.path().contains("//") {
            return Err("its path may hold only ASCII letters, digits, - _ . ~ and single slashes");
        }
        Ok(Self { url })
    }
}

/// Writes the URL without a final slash.
impl fmt::Display for PublicUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.url.as_str().trim_end_matches('/'))
    }
}

impl PublicUrl {
    /// Returns the scheme, host and port, as they appear in an `Origin` header.
    pub fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    /// Returns the base URL of links on the domain `host`, where `None` is the default domain.
    ///
    /// Only the default domain has a sub-path.
    pub fn for_host(&self, host: Option<&str>) -> Self {
        let mut url = self.url.clone();
        if let Some(host) = host {
            let outcome = url.set_host(Some(host));
            if outcome.is_ok() {
                url.set_path("/");
            }
        }
        Self { url }
    }

    /// Returns the host in ASCII, without a port.
    pub fn host(&self) -> &str {
        host_without_final_dot(&self.url).unwrap_or_default()
    }

    pub fn is_https(&self) -> bool {
        self.url.scheme() == "https"
    }

    /// Returns the sub-path, such as `/s`, or an empty string if there is none.
    pub fn sub_path(&self) -> &str {
        self.url.path().trim_end_matches('/')
    }

    /// Turns a route, such as `/-/links`, into the path that a page links to.
    pub fn path(&self, route: &str) -> String {
        format!("{}{route}", self.sub_path())
    }

    /// Turns a request's path into a route. Returns `None` for a path outside the sub-path.
    pub fn route<'a>(&self, path: &'a str) -> Option<&'a str> {
        match path.strip_prefix(self.sub_path())? {
            "" => Some("/"),
            route if route.starts_with('/') => Some(route),
            _ => None,
        }
    }

    /// Returns the route of `url`, if `url` points beneath this base URL.
    ///
    /// One may be http and the other https, because proxies upgrade the scheme.
    pub fn route_of<'a>(&self, url: &'a Url) -> Option<&'a str> {
        let is_same_host = host_without_final_dot(url) == host_without_final_dot(&self.url)
            || (is_local(url) && is_local(&self.url));
        if !is_http(url) || !is_same_host || url.port() != self.url.port() {
            return None;
        }
        self.route(url.path())
    }

    /// Returns the short URL of `slug` in ASCII, so that no program that carries it can damage it.
    pub fn short_url(&self, slug: &str) -> String {
        format!("{self}/{}", utf8_percent_encode(slug, ESCAPED_IN_SLUGS))
    }

    /// Returns the prefix that people are shown before a slug, such as `example.com/s/`.
    pub fn display_prefix(&self) -> String {
        let ascii_host = self.url.host_str().unwrap_or_default();
        let (host, _validity) = idna::domain_to_unicode(ascii_host);
        let port = match self.url.port() {
            Some(port) => format!(":{port}"),
            None => String::new(),
        };
        format!("{host}{port}{}/", self.sub_path())
    }

    /// Whether the host means "this machine", so that no other device can open the URL.
    pub fn is_local(&self) -> bool {
        is_local(&self.url)
    }
}

fn is_http(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

fn host_without_final_dot(url: &Url) -> Option<&str> {
    url.host_str().map(|host| host.trim_end_matches('.'))
}

/// Whether the host of `url` is `localhost`, a loopback address or the unspecified address.
fn is_local(url: &Url) -> bool {
    let ip_address = match url.host() {
        Some(Host::Ipv4(ipv4)) => IpAddr::from(ipv4),
        Some(Host::Ipv6(ipv6)) => IpAddr::from(ipv6),
        Some(Host::Domain(name)) => return name == "localhost" || name.ends_with(".localhost"),
        None => return false,
    };
    ip_address.is_loopback() || ip_address.is_unspecified()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sub_path_is_held_once_and_matched_by_whole_segments() {
        let public: PublicUrl = "https://example.com/s/".parse().unwrap();
        assert_eq!(
            public.short_url("春/a"),
            "https://example.com/s/%E6%98%A5/a"
        );
        assert_eq!(public.path("/-/links"), "/s/-/links");
        let routes = ["/s", "/s/a", "/sa", "/a"].map(|path| public.route(path));
        assert_eq!(routes, [Some("/"), Some("/a"), None, None]);
    }

    #[test]
    fn urls_that_cannot_be_a_base_are_refused() {
        for text in [
            "example.com",
            "ftp://a.example",
            "https://a.example/?x",
            "https://u@a.example",
            "http://a//b",
        ] {
            assert!(text.parse::<PublicUrl>().is_err(), "{text}");
        }
    }

    #[test]
    fn only_this_machines_own_names_are_local() {
        let is_local = |text: &str| text.parse::<PublicUrl>().unwrap().is_local();
        for text in [
            "http://localhost",
            "http://127.0.0.1:80",
            "http://[::1]",
            "http://0.0.0.0",
        ] {
            assert!(is_local(text), "{text}");
        }
        for text in ["http://192.168.1.5:8080", "https://example.com"] {
            assert!(!is_local(text), "{text}");
        }
    }
}

//! The address under which the world reaches Duan, and every address built from it.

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

#[derive(Clone, Debug, PartialEq)]
pub struct PublicUrl {
    url: Url,
}

impl FromStr for PublicUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url = (Url::parse(text).ok())
            .filter(|url| matches!(url.scheme(), "http" | "https"))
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

/// Without a final slash.
impl fmt::Display for PublicUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.url.as_str().trim_end_matches('/'))
    }
}

impl PublicUrl {
    pub fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    /// The base of links on another domain, which has no sub-path. `None` is the default domain.
    pub fn on(&self, host: Option<&str>) -> Self {
        let mut url = self.url.clone();
        if host.is_some() && url.set_host(host).is_ok() {
            url.set_path("/");
        }
        Self { url }
    }

    /// In ASCII, and without a port.
    pub fn host(&self) -> &str {
        self.url
            .host_str()
            .unwrap_or_default()
            .trim_end_matches('.')
    }

    pub fn is_https(&self) -> bool {
        self.url.scheme() == "https"
    }

    /// Empty, or such as `/s`.
    pub fn sub_path(&self) -> &str {
        self.url.path().trim_end_matches('/')
    }

    /// One of our routes, such as `/-/links`, as a page links to it.
    pub fn path(&self, route: &str) -> String {
        format!("{}{route}", self.sub_path())
    }

    /// The route that a request's path asks for. `None` outside the sub-path.
    pub fn route<'a>(&self, path: &'a str) -> Option<&'a str> {
        match path.strip_prefix(self.sub_path())? {
            "" => Some("/"),
            route => route.starts_with('/').then_some(route),
        }
    }

    /// The route that `url` asks for, if it leads here. The scheme may differ: proxies upgrade it.
    pub fn route_of<'a>(&self, url: &'a Url) -> Option<&'a str> {
        let name = |url: &Url| {
            url.host_str()
                .map(|host| host.trim_end_matches('.').to_owned())
        };
        let same_host = name(url) == name(&self.url) || (is_local(url) && is_local(&self.url));
        let is_web = matches!(url.scheme(), "http" | "https");
        (is_web && same_host && url.port() == self.url.port()).then(|| self.route(url.path()))?
    }

    /// The short link as ASCII, which survives any program that carries it.
    pub fn short_url(&self, slug: &str) -> String {
        format!("{self}/{}", utf8_percent_encode(slug, ESCAPED_IN_SLUGS))
    }

    /// What people see before a slug, such as `example.com/s/`.
    pub fn label(&self) -> String {
        let host = idna::domain_to_unicode(self.url.host_str().unwrap_or_default()).0;
        let port = self
            .url
            .port()
            .map(|port| format!(":{port}"))
            .unwrap_or_default();
        format!("{host}{port}{}/", self.sub_path())
    }

    /// Whether the address means "this machine", so that no phone can reach it.
    pub fn is_local(&self) -> bool {
        is_local(&self.url)
    }
}

fn is_local(url: &Url) -> bool {
    let address = match url.host() {
        Some(Host::Ipv4(address)) => IpAddr::from(address),
        Some(Host::Ipv6(address)) => IpAddr::from(address),
        Some(Host::Domain(name)) => return name == "localhost" || name.ends_with(".localhost"),
        None => return false,
    };
    address.is_loopback() || address.is_unspecified()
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
    fn addresses_that_cannot_be_a_base_are_refused() {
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
        assert!(
            [
                "http://localhost",
                "http://127.0.0.1:80",
                "http://[::1]",
                "http://0.0.0.0"
            ]
            .into_iter()
            .all(is_local)
        );
        assert!(
            !["http://192.168.1.5:8080", "https://example.com"]
                .into_iter()
                .any(is_local)
        );
    }
}

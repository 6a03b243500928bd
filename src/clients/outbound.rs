//! Requests to other hosts. For an address that a user gives, they reach only what the operator allows.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Duration;

use axum::http::{Request, Response, StatusCode, header};
use ipnet::IpNet;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

const TIME_LIMIT: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 5;
const MAX_SERVICE_BYTES: usize = 1 << 20;

/// Says what it is, so that sites give it their card, and so that a Duan counts it as a bot.
const USER_AGENT: &str = "Mozilla/5.0 (compatible; DuanBot/1.0; link preview)";

/// IANA's special-purpose networks, and those that carry an IPv4 address inside.
static NOT_PUBLIC: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    let networks = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
        192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3 \
        ::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 2002::/16 3fff::/20";
    networks.split_whitespace().flat_map(str::parse).collect()
});

#[derive(Clone, Debug)]
pub enum OutboundPolicy {
    Off,
    Public { and_networks: Vec<IpNet> },
}

impl OutboundPolicy {
    pub fn allows(&self, address: IpAddr) -> bool {
        let Self::Public { and_networks } = self else {
            return false;
        };
        let is_in = |networks: &[IpNet]| {
            networks
                .iter()
                .any(|network| network.contains(&address.to_canonical()))
        };
        is_in(and_networks) || !is_in(&NOT_PUBLIC)
    }

    /// A name is checked later, by the addresses that it resolves to.
    fn allows_url(&self, url: &Url) -> bool {
        matches!(url.scheme(), "http" | "https")
            && match url.host() {
                Some(Host::Ipv4(address)) => self.allows(address.into()),
                Some(Host::Ipv6(address)) => self.allows(address.into()),
                _ => !matches!(self, Self::Off),
            }
    }
}

/// The connection goes to the very addresses that were checked, so a name cannot change in between.
impl Resolve for OutboundPolicy {
    fn resolve(&self, name: Name) -> Resolving {
        let policy = self.clone();
        Box::pin(async move {
            let addresses: Vec<SocketAddr> =
                tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            if !addresses.iter().all(|address| policy.allows(address.ip())) {
                return Err(FetchError::NotAllowed.into());
            }
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error("--outbound does not allow this address")]
    NotAllowed,
    #[error("it is of another type")]
    WrongType,
    #[error("{0}")]
    Request(reqwest::Error),
}

/// Without the address, which may hold a secret and would end up in the log.
impl From<reqwest::Error> for FetchError {
    fn from(error: reqwest::Error) -> Self {
        let mut causes =
            std::iter::successors(std::error::Error::source(&error), |cause| cause.source());
        if causes.any(|cause| cause.is::<Self>()) {
            Self::NotAllowed
        } else {
            Self::Request(error.without_url())
        }
    }
}

impl FetchError {
    /// For the user who gave the address.
    pub fn summary(&self) -> String {
        match self {
            Self::Request(error) if error.is_timeout() => "no answer in time".to_owned(),
            Self::Request(error) if error.is_connect() => "no connection".to_owned(),
            Self::Request(_) => "no valid answer".to_owned(),
            other => other.to_string(),
        }
    }
}

pub struct Fetched {
    /// After redirects.
    pub url: Url,
    pub content_type: String,
    pub body: Vec<u8>,
}

pub struct Client {
    policy: OutboundPolicy,
    /// Made on first use: it reads the system's certificates, which many servers never need.
    http: OnceLock<reqwest::Client>,
    /// The same, but it follows no redirect.
    direct: OnceLock<reqwest::Client>,
}

pub(crate) fn prepare_tls() {
    // Fails only if a provider is there already.
    #[allow(
        deprecated,
        reason = "sqlx uses ring already, and the other provider is a long C build"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// For a service that the operator configured, which may have any address. It follows no redirect.
pub(crate) async fn ask_service(
    request: Request<Vec<u8>>,
) -> Result<Response<Vec<u8>>, FetchError> {
    prepare_tls();
    let http = reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .timeout(TIME_LIMIT);
    let mut reply = http
        .user_agent("Duan")
        .build()?
        .execute(request.try_into()?)
        .await?;
    let mut response = Response::new(read_up_to(&mut reply, MAX_SERVICE_BYTES).await?);
    (*response.status_mut(), *response.headers_mut()) = (reply.status(), reply.headers().clone());
    Ok(response)
}

async fn read_up_to(
    reply: &mut reqwest::Response,
    max_bytes: usize,
) -> Result<Vec<u8>, FetchError> {
    let mut body = Vec::new();
    while body.len() < max_bytes
        && let Some(chunk) = reply.chunk().await?
    {
        body.extend(chunk);
    }
    body.truncate(max_bytes);
    Ok(body)
}

impl Client {
    pub fn new(policy: OutboundPolicy) -> Self {
        Self {
            policy,
            http: OnceLock::new(),
            direct: OnceLock::new(),
        }
    }

    /// Up to `max_bytes` from the start of a reply whose media type holds `kind`, such as `html`.
    pub async fn get(
        &self,
        url: &str,
        kind: &str,
        max_bytes: usize,
    ) -> Result<Fetched, FetchError> {
        let mut reply = self
            .http(true)?
            .get(self.allowed(url)?)
            .send()
            .await?
            .error_for_status()?;
        let content_type = reply
            .headers()
            .get(header::CONTENT_TYPE)
            .and_then(|value| value.to_str().ok());
        let content_type = content_type.unwrap_or(kind).to_ascii_lowercase();
        if !content_type.contains(kind) {
            return Err(FetchError::WrongType);
        }
        let body = read_up_to(&mut reply, max_bytes).await?;
        Ok(Fetched {
            url: reply.url().clone(),
            content_type,
            body,
        })
    }

    /// The status that a visitor would end at. No body is read.
    pub async fn probe(&self, url: &str) -> Result<StatusCode, FetchError> {
        let (http, url) = (self.http(true)?, self.allowed(url)?);
        match http.head(url.clone()).send().await {
            Ok(reply) if reply.status().is_success() => Ok(reply.status()),
            // Many servers mishandle HEAD.
            _ => Ok(http.get(url).send().await?.status()),
        }
    }

    pub async fn post(
        &self,
        url: &str,
        headers: &[(&str, &str)],
        body: String,
    ) -> Result<StatusCode, FetchError> {
        let request = self
            .http(false)?
            .post(self.allowed(url)?)
            .header(header::USER_AGENT, "Duan")
            .body(body);
        Ok(headers
            .iter()
            .fold(request, |request, (name, value)| {
                request.header(*name, *value)
            })
            .send()
            .await?
            .status())
    }

    pub fn allowed(&self, url: &str) -> Result<Url, FetchError> {
        Url::parse(url)
            .ok()
            .filter(|url| self.policy.allows_url(url))
            .ok_or(FetchError::NotAllowed)
    }

    fn http(&self, follows_redirects: bool) -> reqwest::Result<&reqwest::Client> {
        let cell = if follows_redirects {
            &self.http
        } else {
            &self.direct
        };
        if let Some(http) = cell.get() {
            return Ok(http);
        }
        prepare_tls();
        let policy = self.policy.clone();
        let redirects = reqwest::redirect::Policy::custom(move |hop| {
            if !follows_redirects {
                hop.stop()
            } else if hop.previous().len() <= MAX_REDIRECTS && policy.allows_url(hop.url()) {
                hop.follow()
            } else {
                hop.error(FetchError::NotAllowed)
            }
        });
        // A proxy would resolve names out of our sight.
        let builder = reqwest::Client::builder()
            .no_proxy()
            .dns_resolver(Arc::new(self.policy.clone()))
            .redirect(redirects);
        let http = builder
            .timeout(TIME_LIMIT)
            .user_agent(USER_AGENT)
            .referer(false)
            .pool_max_idle_per_host(0)
            .build()?;
        Ok(cell.get_or_init(|| http))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_and_allowed_addresses_pass() {
        let policy = OutboundPolicy::Public {
            and_networks: vec!["10.1.0.0/16".parse().unwrap()],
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
        let inner = "0.0.0.0 127.0.0.1 0x7f.1 2130706433 10.2.0.1 172.31.0.1 192.168.0.1 169.254.0.1 100.64.0.1 \
            255.255.255.255 [::] [::1] [::ffff:127.0.0.1] [::10.2.0.1] [64:ff9b::10.2.0.1] [2002:7f00:1::] [fd00::1] [fe80::1]";
        for host in inner.split_whitespace() {
            assert!(!passes(host), "{host}");
        }
        assert!(!OutboundPolicy::Off.allows_url(&"https://example.com".parse().unwrap()));
        assert!(!policy.allows_url(&"ftp://example.com".parse().unwrap()));
    }
}

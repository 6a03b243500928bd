//! Makes HTTP requests to other hosts.
//!
//! Requests to a URL that a user supplied go through [`Client`], which guards against server-side
//! request forgery: it reaches only the IP addresses that the operator's [`OutboundPolicy`] allows.

mod policy;
mod services;

pub use policy::OutboundPolicy;
pub(crate) use services::{ServiceClient, send_to_service};

use std::error::Error as _;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::http::{HeaderMap, StatusCode, header};
use reqwest::redirect;
use rustls::crypto::CryptoProvider;
use url::Url;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// Standard Webhooks gives a receiver between 15 and 30 seconds.
const POST_TIMEOUT: Duration = Duration::from_secs(20);
/// A page waits for the check of a domain.
const DOMAIN_CHECK_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_REDIRECTS: usize = 5;

/// The user agent for fetching pages. It declares a link preview bot, so that sites serve their
/// preview card, and so that another Duan counts the request as a bot's.
const PREVIEW_USER_AGENT: &str = "Mozilla/5.0 (compatible; DuanBot/1.0; link preview)";
/// The user agent for webhooks and for services that the operator configured.
const PLAIN_USER_AGENT: &str = "Duan";

/// Why a request to another host failed.
#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error("--outbound does not allow this address")]
    NotAllowed,
    #[error("it is of another type")]
    WrongType,
    #[error("it redirects in a loop")]
    RedirectLoop,
    #[error(transparent)]
    Request(reqwest::Error),
}

impl From<reqwest::Error> for FetchError {
    fn from(error: reqwest::Error) -> Self {
        // When the resolver or the redirect policy refuses a host, reqwest wraps that refusal.
        let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
        if causes.any(|cause| cause.is::<Self>()) {
            Self::NotAllowed
        } else {
            // The URL is removed, because it may hold a secret and would end up in the log.
            Self::Request(error.without_url())
        }
    }
}

impl FetchError {
    /// Describes the failure in a few words, for the user who supplied the URL. The words are
    /// stored, and the dashboard finds their translation by them, so they must not change.
    pub fn summary(&self) -> String {
        match self {
            Self::Request(error) if error.is_timeout() => "no answer in time".to_owned(),
            Self::Request(error) if error.is_connect() => "no connection".to_owned(),
            Self::Request(_) => "no valid answer".to_owned(),
            other => other.to_string(),
        }
    }
}

/// A document that [`Client::get`] has downloaded.
pub struct FetchedDocument {
    /// The final URL, after all redirects.
    pub url: Url,
    /// The `Content-Type` header, in lower case.
    pub content_type: String,
    pub body: Vec<u8>,
}

/// What a receiver has answered to [`Client::post`].
pub struct PostReply {
    pub status: StatusCode,
    /// The `Retry-After` header, which holds a number of seconds or a date.
    pub retry_after: Option<String>,
}

/// The HTTP client for URLs that users supply.
///
/// Its two inner clients are built on first use, because building one reads the system's
/// certificates, which many servers never need.
pub struct Client {
    policy: OutboundPolicy,
    following_redirects: OnceLock<reqwest::Client>,
    stopping_at_redirects: OnceLock<reqwest::Client>,
}

/// What a request does when its response is a redirect.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OnRedirect {
    Follow,
    Stop,
}

impl Client {
    /// Creates a client that reaches only what `policy` allows.
    pub fn new(policy: OutboundPolicy) -> Self {
        Self {
            policy,
            following_redirects: OnceLock::new(),
            stopping_at_redirects: OnceLock::new(),
        }
    }

    /// Downloads the first `max_bytes` of a document. Its content type must contain
    /// `expected_type`, such as `html`. A response without a content type is accepted.
    pub async fn get(
        &self,
        url: &str,
        expected_type: &str,
        max_bytes: usize,
    ) -> Result<FetchedDocument, FetchError> {
        let http = self.http_client(OnRedirect::Follow)?;
        let url = self.parse_allowed_url(url)?;
        let mut response = http.get(url).send().await?.error_for_status()?;
        let content_type = response
            .headers()
            .get(header::CONTENT_TYPE)
            .and_then(|value| value.to_str().ok())
            .unwrap_or(expected_type)
            .to_ascii_lowercase();
        if !content_type.contains(expected_type) {
            return Err(FetchError::WrongType);
        }
        let body = read_body_up_to(&mut response, max_bytes).await?;
        Ok(FetchedDocument {
            url: response.url().clone(),
            content_type,
            body,
        })
    }

    /// Returns the status that a visitor would get after all redirects. No body is read.
    pub async fn probe(&self, url: &str) -> Result<StatusCode, FetchError> {
        let http = self.http_client(OnRedirect::Follow)?;
        let url = self.parse_allowed_url(url)?;
        if let Ok(response) = http.head(url.clone()).send().await
            && response.status().is_success()
        {
            return Ok(response.status());
        }
        // Many servers mishandle HEAD, so a failure is checked again with GET.
        match http.get(url.clone()).send().await {
            Ok(response) => Ok(response.status()),
            Err(error) if error.is_redirect() && self.redirects_in_a_loop(url).await? => {
                Err(FetchError::RedirectLoop)
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Follows redirects one by one, and returns whether they come back to an earlier URL. A chain
    /// that sets a cookie does not count, since a browser sends the cookie and may then get through.
    async fn redirects_in_a_loop(&self, mut url: Url) -> Result<bool, FetchError> {
        let http = self.http_client(OnRedirect::Stop)?;
        let mut visited = Vec::new();
        while visited.len() <= MAX_REDIRECTS {
            let response = http.get(url.clone()).send().await?;
            let headers = response.headers();
            if !response.status().is_redirection() || headers.contains_key(header::SET_COOKIE) {
                return Ok(false);
            }
            let location = headers
                .get(header::LOCATION)
                .and_then(|value| value.to_str().ok());
            let Some(next) = location.and_then(|location| url.join(location).ok()) else {
                return Ok(false);
            };
            visited.push(url);
            if visited.contains(&next) {
                return Ok(true);
            }
            url = self.parse_allowed_url(next.as_str())?;
        }
        Ok(false)
    }

    /// Posts `body` with the headers, given as names and values, without following a redirect.
    pub async fn post(
        &self,
        url: &str,
        headers: &[(&str, &str)],
        body: String,
    ) -> Result<PostReply, FetchError> {
        let mut request = self
            .http_client(OnRedirect::Stop)?
            .post(self.parse_allowed_url(url)?)
            .header(header::USER_AGENT, PLAIN_USER_AGENT)
            .timeout(POST_TIMEOUT)
            .body(body);
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let response = request.send().await?;
        let retry_after = response.headers().get(header::RETRY_AFTER);
        Ok(PostReply {
            status: response.status(),
            retry_after: retry_after
                .and_then(|value| value.to_str().ok())
                .map(str::to_owned),
        })
    }

    /// Requests `url` from the given IP addresses of its host, and returns the response's headers.
    /// It sends nothing secret, so it may be told to accept any certificate.
    pub async fn headers_at(
        &self,
        url: &str,
        addresses: &[IpAddr],
        accepts_any_certificate: bool,
    ) -> Result<HeaderMap, FetchError> {
        let url = self.parse_allowed_url(url)?;
        if !addresses.iter().all(|address| self.policy.allows(*address)) {
            return Err(FetchError::NotAllowed);
        }
        // The HTTP client replaces port 0 with the URL's port.
        let sockets: Vec<SocketAddr> = addresses.iter().map(|ip| SocketAddr::new(*ip, 0)).collect();
        let http = plain_client_builder()
            .resolve_to_addrs(url.host_str().unwrap_or_default(), &sockets)
            .tls_danger_accept_invalid_certs(accepts_any_certificate)
            .timeout(DOMAIN_CHECK_TIMEOUT)
            .build()?;
        Ok(http.get(url).send().await?.headers().clone())
    }

    /// Parses a URL, and fails if it is invalid or the policy forbids it. Host names are not
    /// resolved here, so a request to the URL may still be refused.
    pub fn parse_allowed_url(&self, url: &str) -> Result<Url, FetchError> {
        Url::parse(url)
            .ok()
            .filter(|url| self.policy.allows_url(url))
            .ok_or(FetchError::NotAllowed)
    }

    /// Returns one of the two inner clients, and builds it if this is its first use.
    fn http_client(&self, on_redirect: OnRedirect) -> reqwest::Result<&reqwest::Client> {
        let cell = match on_redirect {
            OnRedirect::Follow => &self.following_redirects,
            OnRedirect::Stop => &self.stopping_at_redirects,
        };
        if let Some(http) = cell.get() {
            return Ok(http);
        }
        let http = self.build_http_client(on_redirect)?;
        Ok(cell.get_or_init(|| http))
    }

    fn build_http_client(&self, on_redirect: OnRedirect) -> reqwest::Result<reqwest::Client> {
        install_tls_provider();
        let policy = self.policy.clone();
        let redirect_policy = redirect::Policy::custom(move |attempt| {
            if on_redirect == OnRedirect::Stop {
                attempt.stop()
            } else if attempt.previous().len() <= MAX_REDIRECTS && policy.allows_url(attempt.url())
            {
                attempt.follow()
            } else {
                attempt.error(FetchError::NotAllowed)
            }
        });
        reqwest::Client::builder()
            // A proxy would resolve host names itself, where the policy cannot check the result.
            .no_proxy()
            .dns_resolver(Arc::new(self.policy.clone()))
            .redirect(redirect_policy)
            .timeout(REQUEST_TIMEOUT)
            .user_agent(PREVIEW_USER_AGENT)
            .referer(false)
            .pool_max_idle_per_host(0)
            .build()
    }
}

/// Returns the cryptography for TLS.
pub(crate) fn tls_provider() -> CryptoProvider {
    #[allow(
        deprecated,
        reason = "sqlx uses ring already, and the other provider is a long C build"
    )]
    rustls::crypto::ring::default_provider()
}

/// Makes [`tls_provider`] the process's default. It can be called any number of times.
pub(crate) fn install_tls_provider() {
    // Installing fails only if a provider is installed already.
    let _ = tls_provider().install_default();
}

/// Starts a client that follows no redirect, and uses no proxy.
fn plain_client_builder() -> reqwest::ClientBuilder {
    install_tls_provider();
    reqwest::Client::builder()
        .no_proxy()
        .redirect(redirect::Policy::none())
        .timeout(REQUEST_TIMEOUT)
        .user_agent(PLAIN_USER_AGENT)
}

/// Reads the first `max_bytes` of a response's body. A longer body is cut off without an error.
async fn read_body_up_to(
    response: &mut reqwest::Response,
    max_bytes: usize,
) -> Result<Vec<u8>, FetchError> {
    let mut body = Vec::new();
    while body.len() < max_bytes {
        let Some(chunk) = response.chunk().await? else {
            break;
        };
        body.extend(chunk);
    }
    body.truncate(max_bytes);
    Ok(body)
}

//! Answering one request for a short link.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};

use super::decision::{Decision, decide};
use super::{Notice, NoticePages, RequestedSlug, SlugEntry, Target};
use crate::clicks::{Click, Journal};
use crate::front::{ClientAddress, is_trusted};
use crate::{Config, Duan, Error, Result, store};

/// A visitor is told to try again rather than kept waiting for a database that hangs.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(3);
const NO_STORE: HeaderValue = HeaderValue::from_static("no-store");

pub struct Redirector {
    pub duan: Arc<Duan>,
    pub journal: Arc<Journal>,
    pub notices: NoticePages,
}

impl Redirector {
    pub async fn visit(&self, route: &str, request: &Parts, peer: IpAddr) -> Response {
        if !matches!(request.method, Method::GET | Method::HEAD) {
            let headers = [(header::ALLOW, "GET, HEAD"), (header::CACHE_CONTROL, "no-store")];
            return (StatusCode::METHOD_NOT_ALLOWED, headers).into_response();
        }
        let Some(requested) = RequestedSlug::from_route(route) else {
            return self.notices.reply(Notice::NotFound, &request.headers);
        };
        let entry = match self.look_up(&requested).await {
            Ok(entry) => entry,
            Err(error) => {
                tracing::debug!(%error, "could not look up a slug");
                return self.notices.reply(Notice::Unavailable, &request.headers);
            }
        };
        let now = self.duan.now();
        match decide(entry, is_prefetch(&request.headers), now) {
            // Only after the lookup has failed: custom slugs have no check character.
            Decision::Show(Notice::NotFound)
                if self.duan.codes().looks_mistyped(requested.without_noise()) =>
            {
                self.notices.reply(Notice::Mistyped, &request.headers)
            }
            Decision::Show(notice) => self.notices.reply(notice, &request.headers),
            // Not the customary 503, which a load balancer would hold against this node.
            Decision::DeclinePrefetch => {
                (StatusCode::TOO_EARLY, [(header::CACHE_CONTROL, NO_STORE)]).into_response()
            }
            Decision::Redirect { target, cache_seconds } => {
                let Config { trusted_proxies, country_header, .. } = &self.duan.config;
                let ClientAddress(visitor) = ClientAddress::of(peer, &request.headers, trusted_proxies);
                let country_header = country_header.as_ref().filter(|_| is_trusted(peer, trusted_proxies));
                let country = country_header
                    .and_then(|name| request.headers.get(name))
                    .map_or(&[][..], HeaderValue::as_bytes);
                self.journal.append(&Click::of_request(target.link, now, visitor, country, request));
                redirect(target, cache_seconds)
            }
        }
    }

    async fn look_up(&self, requested: &RequestedSlug) -> Result<Option<SlugEntry>> {
        if let Some(entry) = self.duan.cache.get(requested) {
            return Ok(Some(entry));
        }
        let read =
            async { Ok(store::slugs::with_key(&mut self.duan.store.read().await?, requested.key()).await?) };
        // Boxed, so that a hit does not carry the state of a database call.
        let load = Box::pin(tokio::time::timeout(LOOKUP_TIMEOUT, self.duan.cache.load(requested, read)));
        load.await.map_err(Error::internal)?
    }
}

fn is_prefetch(headers: &HeaderMap) -> bool {
    (["sec-purpose", "purpose", "x-purpose", "x-moz"].into_iter().filter_map(|name| headers.get(name)))
        .any(|value| value.as_bytes().starts_with(b"prefetch"))
}

fn redirect(target: Target, cache_seconds: Option<i64>) -> Response {
    let cache_control =
        cache_seconds.and_then(|seconds| format!("private, max-age={seconds}").try_into().ok());
    let headers =
        [(header::LOCATION, target.location), (header::CACHE_CONTROL, cache_control.unwrap_or(NO_STORE))];
    (StatusCode::from_u16(target.status.code()).unwrap_or(StatusCode::FOUND), headers).into_response()
}

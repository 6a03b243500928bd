//! The entry point for a request to a short link: finds the link and gathers the facts that the
//! decision needs. This is the hot path, so rare branches are boxed to keep its future small.

use std::net::IpAddr;
use std::sync::Arc;

use axum::Extension;
use axum::body::Body;
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};

use super::client::{self, ClientKind};
use super::decision::{self, Decision, RequestFacts};
use super::gate::GateToken;
use super::pages::{VisitorPage, has_editor_cookie};
use super::resolve::{ResolvedRoute, resolve};
use super::respond::redirect_to_https;
use super::respond::{peek_page, redirect};
use super::{Notice, VisitorPages};
use crate::Error;
use crate::clicks::{Journal, JournalRecord};
use crate::http::client_address::{ClientAddress, is_trusted_proxy};
use crate::http::transport::Transport;
use crate::model::links::Slug;
use crate::model::links::options::Visitor;
use crate::model::links::{LinkId, RequestedSlug, Target};
use crate::model::site::Domain;
use crate::{Duan, Result};

/// Handles the requests to short links.
pub struct Redirector {
    pub duan: Arc<Duan>,
    /// The file on disk to which a click is appended before its redirect is sent.
    pub journal: Arc<Journal>,
    pub pages: VisitorPages,
}

/// A request together with the link that it was resolved to.
pub(super) struct Visit<'a> {
    pub request: &'a Parts,
    pub domain: &'a Domain,
    pub slug: &'a str,
    pub target: &'a Target,
    /// The part of the path after the slug, for a link that forwards paths.
    pub extra_path: &'a str,
    /// Whether the slug was followed by `+`, which shows the destination instead of redirecting.
    pub is_peek: bool,
    pub action: VisitorAction,
    /// The token of the password or confirmation form that was posted, if it had one.
    pub token: Option<&'a GateToken>,
    /// The record that goes into the journal if the visit is counted.
    pub click: JournalRecord<'a>,
}

/// What the visitor has done.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum VisitorAction {
    /// The visitor opened the link with `GET` or `HEAD`.
    Opened,
    /// The visitor posted the link's password or confirmation form.
    PostedForm,
    /// The link has reached its click cap, and the visitor posted a form again that has just spent
    /// one of those clicks.
    RepeatedForm,
    /// The visitor sent a request whose method and body are meant for the destination.
    SentData,
}

impl Redirector {
    /// Responds to a request for a short link. `route` is the request's path without the site's
    /// sub-path, and `peer` is the IP address of the connection. Any error becomes a page.
    pub async fn visit(
        &self,
        domain: &Domain,
        route: &str,
        request: &Parts,
        body: Body,
        peer: IpAddr,
    ) -> Response {
        self.try_visit(domain, route, request, body, peer)
            .await
            .unwrap_or_else(|error| self.error_page(&error, request))
    }

    /// Logs why a visit could not be answered, and asks the visitor to try again later.
    fn error_page(&self, error: &Error, request: &Parts) -> Response {
        let mut response = self.pages.notice(Notice::Unavailable, &request.headers);
        if let Error::Internal { .. } = error {
            tracing::error!(%error, "a visit failed");
            *response.status_mut() = StatusCode::INTERNAL_SERVER_ERROR;
        } else {
            // An outage is logged once where it is noticed, and not for each of its many visits.
            tracing::debug!(%error, "could not answer a visit");
        }
        response
    }

    async fn try_visit(
        &self,
        domain: &Domain,
        route: &str,
        request: &Parts,
        body: Body,
        peer: IpAddr,
    ) -> Result<Response> {
        let Some(ResolvedRoute {
            entry,
            extra_path,
            is_peek,
        }) = resolve(&self.duan, domain.id, route).await?
        else {
            return Ok(self.respond_not_found(domain, route, request));
        };
        let Some(target) = &entry.target else {
            return Ok(self.pages.notice(Notice::Deleted, &request.headers));
        };
        let visit = Visit {
            request,
            domain,
            slug: &entry.slug,
            target,
            extra_path,
            is_peek,
            action: VisitorAction::Opened,
            token: None,
            click: self.journal_record(target.link, request, peer),
        };
        match request.method {
            Method::GET | Method::HEAD if is_peek => {
                Ok(self.pages.response(&peek_page(&visit), &request.headers))
            }
            Method::GET | Method::HEAD => self.respond(&visit, self.decide(&visit)).await,
            _ if target.has_gate() && Transport::of(request) == Transport::PlainBesideTls => {
                redirect_to_https(&visit)
            }
            _ => Box::pin(self.handle_other_method(visit, body)).await,
        }
    }

    /// Counts a visit to an unknown slug. A signed-in user is offered to create it. Anyone else is
    /// redirected to the domain's not-found URL if it has one, and otherwise gets a 404 page.
    fn respond_not_found(&self, domain: &Domain, route: &str, request: &Parts) -> Response {
        let requested = RequestedSlug::new(domain.id, route);
        if let Some(slug) = &requested {
            self.duan.visits.unknown_slugs.count(domain.id, slug);
        }
        if has_editor_cookie(&request.headers)
            && let Some(slug) = &requested
            && Slug::custom(slug.without_trailing_noise()).is_ok()
        {
            let page = VisitorPage::Vacancy {
                host: domain.host.clone(),
                slug: slug.without_trailing_noise().to_owned(),
            };
            return self.pages.response(&page, &request.headers);
        }
        if let Some(url) = &domain.settings.not_found_url
            && self.duan.site().may_redirect(domain, url)
            && let Ok(location) = HeaderValue::try_from(url)
        {
            let response = redirect(StatusCode::FOUND.as_u16(), location, None);
            // The extension tells the metrics that no link was found.
            return (Extension(StatusCode::NOT_FOUND), response).into_response();
        }
        // Generated codes can have a check character that reveals typos. Custom slugs have none, so
        // it is only checked after the lookup has failed.
        let is_typo = requested.is_some_and(|slug| {
            self.duan
                .codes()
                .looks_mistyped(slug.without_trailing_noise())
        });
        let notice = if is_typo {
            Notice::Mistyped
        } else {
            Notice::NotFound
        };
        self.pages.notice(notice, &request.headers)
    }

    /// Builds the record of the click. The headers that name the visitor's IP address and country
    /// are believed only if `peer` is a trusted proxy.
    pub(super) fn journal_record<'a>(
        &self,
        link: LinkId,
        request: &'a Parts,
        peer: IpAddr,
    ) -> JournalRecord<'a> {
        let config = &self.duan.config;
        let ClientAddress(visitor_ip) =
            ClientAddress::from_request(peer, &request.headers, &config.trusted_proxies);
        let country_header = match &config.country_header {
            Some(name) if is_trusted_proxy(peer, &config.trusted_proxies) => {
                request.headers.get(name)
            }
            _ => None,
        };
        let country = country_header
            .map(HeaderValue::as_bytes)
            .unwrap_or_default();
        JournalRecord::from_request(link, self.duan.now(), visitor_ip, country, request)
    }

    /// Gathers the facts about the request and decides how to respond to it.
    pub(super) fn decide<'a>(&self, visit: &Visit<'a>) -> Decision<'a> {
        let click = &visit.click;
        let mut facts = RequestFacts {
            is_prefetch: client::is_prefetch(&visit.request.headers, click),
            has_passed_gate: visit.action != VisitorAction::Opened,
            is_repeat: visit.action == VisitorAction::RepeatedForm,
            extra_path: visit.extra_path,
            ..RequestFacts::default()
        };

        // A link without options needs neither a parsed user agent nor a country.
        let Some(options) = &visit.target.options else {
            facts.client = if client::is_office(click.user_agent) {
                ClientKind::Office
            } else {
                ClientKind::Person
            };
            return decision::decide(visit.target, &facts, click.time);
        };

        let client = client::identify(click);
        let locate = || {
            self.duan
                .clicks
                .geoip
                .locate(click.ip_address, click.country)
        };
        let place = (!options.rules.is_empty()).then(locate).flatten();
        let split_bucket = match visit.token {
            Some(token) => token.split_bucket,
            None if options.split.is_empty() => 0,
            None => client::split_bucket(click),
        };
        facts.client = client.kind;
        facts.visitor = Visitor {
            country: place.as_ref().map_or("", |place| &place.country),
            languages: str::from_utf8(click.languages).unwrap_or_default(),
            query: visit.request.uri.query().unwrap_or_default(),
            time: click.time,
            split_bucket,
            ..client.visitor
        };
        decision::decide(visit.target, &facts, click.time)
    }
}

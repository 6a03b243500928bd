//! Answering one request for a short link.

use std::net::IpAddr;
use std::sync::Arc;

use axum::Extension;
use axum::body::Body;
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};

use super::client::{self, Client};
use super::decision::{Ask, Decision, closed, decide};
use super::gate::GateToken;
use super::resolve::{Found, resolve};
use super::{Notice, VisitorPage, VisitorPages};
use crate::clicks::{Journal, JournalRecord};
use crate::http::client_address::{ClientAddress, is_trusted};
use crate::model::links::options::Visitor;
use crate::model::links::{LinkId, Options, RequestedSlug, Status, Target};
use crate::model::site::Domain;
use crate::{Config, Duan, Error, Result};

const NO_STORE: HeaderValue = HeaderValue::from_static("no-store");

pub struct Redirector {
    pub duan: Arc<Duan>,
    pub journal: Arc<Journal>,
    pub pages: VisitorPages,
}

/// A request that has found its link.
pub(super) struct Visit<'a> {
    pub request: &'a Parts,
    pub domain: &'a Domain,
    pub slug: &'a str,
    pub target: &'a Target,
    pub rest: &'a str,
    /// It asks where the link leads, and not to be led there.
    pub is_peek: bool,
    pub approach: Approach,
    /// The token of the form that was posted, if it had one.
    pub token: Option<&'a GateToken>,
    pub click: JournalRecord<'a>,
}

/// What the visitor has done.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Approach {
    Opened,
    PostedForm,
    /// Posted a form again that has just spent a use of a link which is now used up.
    RepeatedForm,
    /// Sent a request whose method and body are meant for the destination.
    SentData,
}

impl Redirector {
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
            .unwrap_or_else(|error| {
                tracing::debug!(%error, "could not answer a visit");
                self.pages.notice(Notice::Unavailable, &request.headers)
            })
    }

    async fn try_visit(
        &self,
        domain: &Domain,
        route: &str,
        request: &Parts,
        body: Body,
        peer: IpAddr,
    ) -> Result<Response> {
        let Some(Found {
            entry,
            rest,
            is_peek,
        }) = resolve(&self.duan, domain.id, route).await?
        else {
            return Ok(self.not_found(domain, route, request));
        };
        let Some(target) = &entry.target else {
            return Ok(self.pages.notice(Notice::Deleted, &request.headers));
        };
        let visit = Visit {
            request,
            domain,
            slug: &entry.slug,
            target,
            rest,
            is_peek,
            approach: Approach::Opened,
            token: None,
            click: self.click(target.link, request, peer),
        };
        match request.method {
            Method::GET | Method::HEAD if is_peek => {
                Ok(self.pages.reply(&peek(&visit), &request.headers))
            }
            Method::GET | Method::HEAD => self.answer(&visit, self.decide(&visit)).await,
            _ => Box::pin(self.answer_other_method(visit, body)).await,
        }
    }

    fn not_found(&self, domain: &Domain, route: &str, request: &Parts) -> Response {
        let requested = RequestedSlug::new(domain.id, route);
        requested
            .iter()
            .for_each(|slug| self.duan.visits.unknown_slugs.count(domain.id, slug));
        if let Some(Ok(location)) = domain
            .settings
            .not_found_url
            .as_ref()
            .map(HeaderValue::try_from)
        {
            // The extension tells the metrics that no link was found.
            return (
                Extension(StatusCode::NOT_FOUND),
                redirect(StatusCode::FOUND.as_u16(), location, None),
            )
                .into_response();
        }
        // Only now that the lookup has failed: custom slugs have no check character.
        let is_typo =
            requested.is_some_and(|slug| self.duan.codes().looks_mistyped(slug.without_noise()));
        self.pages.notice(
            if is_typo {
                Notice::Mistyped
            } else {
                Notice::NotFound
            },
            &request.headers,
        )
    }

    fn click<'a>(&self, link: LinkId, request: &'a Parts, peer: IpAddr) -> JournalRecord<'a> {
        let Config {
            trusted_proxies,
            country_header,
            ..
        } = &self.duan.config;
        let ClientAddress(visitor) = ClientAddress::of(peer, &request.headers, trusted_proxies);
        let country_header = country_header
            .as_ref()
            .filter(|_| is_trusted(peer, trusted_proxies));
        let country = country_header
            .and_then(|name| request.headers.get(name))
            .map_or(&[][..], HeaderValue::as_bytes);
        JournalRecord::of_request(link, self.duan.now(), visitor, country, request)
    }

    pub(super) fn decide<'a>(&self, visit: &Visit<'a>) -> Decision<'a> {
        let Visit {
            request,
            target,
            rest,
            click,
            ..
        } = visit;
        let ask = Ask {
            is_prefetch: client::is_speculative(&request.headers, click),
            has_passed_gate: visit.approach != Approach::Opened,
            is_repeat: visit.approach == Approach::RepeatedForm,
            rest,
            ..Ask::default()
        };
        if target.options.is_none() {
            let client = if client::is_office(click.user_agent) {
                Client::Office
            } else {
                Client::Person
            };
            return decide(target, &Ask { client, ..ask }, click.time);
        }
        let (client, from_agent) = client::identify(click);
        let country = self
            .duan
            .clicks
            .geoip
            .country(click.address, click.country)
            .unwrap_or_default();
        let visitor = Visitor {
            country: &country,
            languages: str::from_utf8(click.languages).unwrap_or_default(),
            query: request.uri.query().unwrap_or_default(),
            time: click.time,
            lot: visit
                .token
                .map_or_else(|| client::split_bucket(click), |token| token.split_bucket),
            ..from_agent
        };
        decide(
            target,
            &Ask {
                client,
                visitor,
                ..ask
            },
            click.time,
        )
    }

    pub(super) async fn answer(
        &self,
        visit: &Visit<'_>,
        decision: Decision<'_>,
    ) -> Result<Response> {
        let Decision::Redirect {
            location,
            cache_seconds,
            chosen,
        } = decision
        else {
            return Box::pin(self.answer_without_click(visit, decision)).await;
        };
        let label = chosen.map(JournalRecord::label).unwrap_or_default();
        let click = JournalRecord {
            destination: label.as_bytes(),
            ..visit.click.clone()
        };
        if !self.admit(visit, &click).await? {
            let used_up = closed(Status::UsedUp, visit.target.options.as_deref())
                .ok_or_else(Error::not_found)?;
            return Box::pin(self.answer_without_click(visit, used_up)).await;
        }
        let status = match visit.approach {
            Approach::Opened | Approach::SentData => visit.target.status.code(),
            // A 307 or 308 would send the password on to the destination.
            Approach::PostedForm | Approach::RepeatedForm => StatusCode::SEE_OTHER.as_u16(),
        };
        Ok(redirect(status, location, cache_seconds))
    }

    /// Counts the click, unless it is a repeat. Returns false if the link's cap has no use left for it.
    async fn admit(&self, visit: &Visit<'_>, click: &JournalRecord<'_>) -> Result<bool> {
        if visit.approach == Approach::RepeatedForm {
            return Ok(true);
        }
        let pass = visit.token.map(|token| token.pass(click));
        if visit.target.has_cap() {
            return Box::pin(self.admit_within_cap(click, pass)).await;
        }
        match pass {
            Some(pass) => Box::pin(self.count_once(click, pass)).await?,
            None => self.journal.append(click).await,
        }
        Ok(true)
    }

    async fn answer_without_click(
        &self,
        visit: &Visit<'_>,
        decision: Decision<'_>,
    ) -> Result<Response> {
        let headers = &visit.request.headers;
        let page = match decision {
            Decision::Redirect { .. } => {
                return Err(Error::internal("a redirect has to be counted"));
            }
            Decision::FallBack(location) => {
                let is_opened = visit.approach == Approach::Opened;
                let status = if is_opened {
                    StatusCode::FOUND
                } else {
                    StatusCode::SEE_OTHER
                };
                return Ok(redirect(status.as_u16(), location, None));
            }
            // Not the customary 503, which a load balancer would hold against this node.
            Decision::DeclinePrefetch => {
                return Ok(
                    (StatusCode::TOO_EARLY, [(header::CACHE_CONTROL, NO_STORE)]).into_response()
                );
            }
            Decision::Show(notice) => return Ok(self.pages.notice(notice, headers)),
            Decision::Gate => VisitorPage::Gate(visit.gate_form(None)?),
            Decision::HandOver(location) => VisitorPage::HandOver {
                destination: String::from_utf8_lossy(location.as_bytes()).into_owned(),
            },
            Decision::Card { card, onward } => VisitorPage::Card {
                card: card.published(&self.duan.config.public_url),
                base: visit.domain.url.clone(),
                slug: visit.slug.to_owned(),
                onward: onward.map(str::to_owned),
                form: onward
                    .is_none()
                    .then(|| visit.gate_form(None))
                    .transpose()?,
            },
        };
        // A bot has got what it came for. A person counts once they are through, also one who starts in Office.
        if matches!(
            client::identify(&visit.click).0,
            Client::Previewer | Client::Program
        ) {
            self.journal.append(&visit.click).await;
        }
        Ok(self.pages.reply(&page, headers))
    }
}

fn peek(
    Visit {
        request,
        domain,
        target,
        slug,
        click,
        ..
    }: &Visit,
) -> VisitorPage {
    let options = target.options.as_deref();
    match closed(target.status_at(click.time), None) {
        Some(Decision::Show(notice)) => VisitorPage::Notice(notice),
        _ if options.is_some_and(Options::is_secretive) => VisitorPage::Notice(Notice::Withheld),
        _ => {
            let destinations = options
                .unwrap_or(&Options::default())
                .reachable(target.location.to_str().unwrap_or_default(), click.time);
            VisitorPage::Peek {
                base: domain.url.clone(),
                slug: (*slug).to_owned(),
                query: request.uri.query().unwrap_or_default().to_owned(),
                destinations,
            }
        }
    }
}

pub(super) fn redirect(status: u16, location: HeaderValue, cache_seconds: Option<i64>) -> Response {
    let cache_control =
        cache_seconds.and_then(|seconds| format!("private, max-age={seconds}").try_into().ok());
    let headers = [
        (header::LOCATION, location),
        (header::CACHE_CONTROL, cache_control.unwrap_or(NO_STORE)),
    ];
    (
        StatusCode::from_u16(status).unwrap_or(StatusCode::FOUND),
        headers,
    )
        .into_response()
}

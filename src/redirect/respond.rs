//! Carries out the decision about a visit: counts the click and builds the HTTP response.
//! This is the hot path, so rare branches are boxed to keep its future small.

use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};

use super::admission::Admission;
use super::client::{self, ClientKind};
use super::decision::{Decision, decide_if_inactive};
use super::departure::Departure;
use super::visit::{Visit, VisitorAction};
use super::{Notice, Redirector, VisitorPage};
use crate::http::transport::Transport;
use crate::model::links::options::Card;
use crate::model::links::{Options, Status};
use crate::{Error, Result};

const NO_STORE: HeaderValue = HeaderValue::from_static("no-store");

impl Redirector {
    /// Builds the response for a decision. A redirect to the destination is returned only after
    /// its click has been counted, and only if the link's click cap allows it.
    pub(super) async fn respond(
        &self,
        visit: &Visit<'_>,
        decision: Decision<'_>,
    ) -> Result<Response> {
        let Decision::Redirect(redirection) = decision else {
            return Box::pin(self.respond_otherwise(visit, decision)).await;
        };
        let departure = Departure::new(&redirection);
        let click = departure.complete(&visit.click);
        let tracked_location = self.tracked_location(&redirection, &click, visit.token)?;
        if self.admit(visit, &click).await? == Admission::UsedUp {
            let used_up = decide_if_inactive(Status::UsedUp, visit.target.options.as_deref())
                .ok_or_else(Error::not_found)?;
            return Box::pin(self.respond_otherwise(visit, used_up)).await;
        }
        let status = match visit.action {
            VisitorAction::Opened | VisitorAction::SentData => visit.target.status.code(),
            // A 307 or 308 would make the browser post the password to the destination.
            VisitorAction::PostedForm | VisitorAction::RepeatedForm => {
                StatusCode::SEE_OTHER.as_u16()
            }
        };
        let location = tracked_location.unwrap_or(redirection.location);
        Ok(redirect(status, location, redirection.cache_seconds))
    }

    /// Builds the response for any decision other than a redirect to the destination.
    async fn respond_otherwise(
        &self,
        visit: &Visit<'_>,
        decision: Decision<'_>,
    ) -> Result<Response> {
        let headers = &visit.request.headers;
        let has_form = matches!(
            decision,
            Decision::Gate
                | Decision::Card {
                    destination: None,
                    ..
                }
        );
        if has_form && Transport::of(visit.request) == Transport::PlainBesideTls {
            return redirect_to_https(visit);
        }
        let page = match decision {
            Decision::Redirect(_) => {
                return Err(Error::internal("a redirect has to be counted"));
            }
            Decision::Fallback(location) => return Ok(redirect_to_fallback(visit, location)),
            Decision::DeclinePrefetch => return Ok(decline_prefetch()),
            Decision::Notice(notice) => return Ok(self.pages.notice(notice, headers)),
            Decision::Gate => VisitorPage::Gate(visit.gate_form(None)?),
            Decision::HandOver(location) => VisitorPage::HandOver {
                destination: String::from_utf8_lossy(location.as_bytes()).into_owned(),
            },
            Decision::Card { card, destination } => self.card_page(visit, card, destination)?,
        };
        // A bot goes no further than this page, so its visit is counted here. A person, including
        // one who clicked in Office, is counted when they are redirected.
        let client_kind = client::identify(&visit.click).kind;
        if matches!(client_kind, ClientKind::PreviewBot | ClientKind::OtherBot) {
            self.journal.append(&visit.click).await;
        }
        Ok(self.pages.response(&page, headers))
    }

    /// Builds the page with a link's preview card. If the destination is secret, the page has the
    /// password or confirmation form in place of a link to it.
    fn card_page(
        &self,
        visit: &Visit,
        card: &Card,
        destination: Option<&str>,
    ) -> Result<VisitorPage> {
        let form = match destination {
            Some(_) => None,
            None => Some(visit.gate_form(None)?),
        };
        Ok(VisitorPage::Card {
            card: card.with_absolute_image_url(&self.duan.config.public_url),
            base: visit.domain.url.clone(),
            slug: visit.slug.to_owned(),
            destination: destination.map(str::to_owned),
            form,
        })
    }
}

/// Builds the page for `/slug+`, which shows where the link leads. An inactive link, or one whose
/// destination is secret, gets a notice instead.
pub(super) fn peek_page(visit: &Visit) -> VisitorPage {
    let target = visit.target;
    let now = visit.click.time;
    // The options are left out, so that an expired link gives its notice and not its fallback URL.
    if let Some(Decision::Notice(notice)) = decide_if_inactive(target.status_at(now), None) {
        return VisitorPage::Notice(notice);
    }
    let options = target.options.as_deref();
    if options.is_some_and(Options::hides_destination) {
        return VisitorPage::Notice(Notice::Withheld);
    }
    let main_destination = target.location.to_str().unwrap_or_default();
    let destinations = options
        .unwrap_or(&Options::default())
        .reachable_urls(main_destination, now);
    VisitorPage::Peek {
        base: visit.domain.url.clone(),
        slug: visit.slug.to_owned(),
        query: visit.request.uri.query().unwrap_or_default().to_owned(),
        destinations,
    }
}

/// Builds a redirect that the browser may cache for `cache_seconds`, or not at all for `None`.
pub(super) fn redirect(status: u16, location: HeaderValue, cache_seconds: Option<i64>) -> Response {
    redirect_reusing(HeaderMap::new(), status, location, cache_seconds)
}

/// Builds a [`redirect`] in the memory of `headers`, whose contents are discarded.
pub(super) fn redirect_reusing(
    mut headers: HeaderMap,
    status: u16,
    location: HeaderValue,
    cache_seconds: Option<i64>,
) -> Response {
    let cache_control = match cache_seconds {
        Some(seconds) => {
            HeaderValue::try_from(format!("private, max-age={seconds}")).unwrap_or(NO_STORE)
        }
        None => NO_STORE,
    };
    headers.clear();
    headers.insert(header::LOCATION, location);
    headers.insert(header::CACHE_CONTROL, cache_control);

    let mut response = Response::default();
    *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::FOUND);
    *response.headers_mut() = headers;
    response
}

/// Sends the visitor to the same link over HTTPS, so that no password is typed into a plain page.
pub(super) fn redirect_to_https(visit: &Visit) -> Result<Response> {
    let path_and_query = visit
        .request
        .uri
        .path_and_query()
        .map_or("", |value| value.as_str());
    let url = format!("{}{path_and_query}", visit.domain.url.origin());
    let location = HeaderValue::try_from(url).map_err(Error::internal)?;
    Ok(redirect(StatusCode::FOUND.as_u16(), location, None))
}

fn redirect_to_fallback(visit: &Visit, location: HeaderValue) -> Response {
    let status = if visit.action == VisitorAction::Opened {
        StatusCode::FOUND
    } else {
        StatusCode::SEE_OTHER
    };
    redirect(status.as_u16(), location, None)
}

/// Refuses a prefetch with 425. The customary 503 would make a load balancer take this node for
/// unhealthy.
fn decline_prefetch() -> Response {
    (StatusCode::TOO_EARLY, [(header::CACHE_CONTROL, NO_STORE)]).into_response()
}

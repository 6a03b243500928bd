//! The shortcut for the most common visit: a `GET` or `HEAD` of a cached link that has no form
//! and no click cap.
//!
//! It comes to the same decision as [`Redirector::visit`], but has nothing to wait for on the way.
//! So it needs no large future, and is done with the request before the click is written.

use std::net::IpAddr;

use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, Method};
use axum::response::Response;

use super::Redirector;
use super::decision::Decision;
use super::departure::Departure;
use super::respond::redirect_reusing;
use super::visit::{Visit, VisitorAction};
use crate::model::links::{RedirectStatus, RequestedSlug};
use crate::model::site::Domain;

/// A redirect that may be sent once its click has been appended to the journal.
pub(crate) struct UncountedRedirect<Append> {
    /// The future that appends the click.
    pub append_click: Append,
    pub redirect: Redirect,
}

/// What a redirect's response is made of.
pub(crate) struct Redirect {
    status: RedirectStatus,
    location: HeaderValue,
    cache_seconds: Option<i64>,
}

impl Redirect {
    /// Builds the response in the memory of the request's headers. Hyper reads the connection's
    /// next request into the response's map, so one map serves a connection for all its life.
    pub fn into_response(self, request_headers: HeaderMap) -> Response {
        let status = self.status.code();
        redirect_reusing(request_headers, status, self.location, self.cache_seconds)
    }
}

impl Redirector {
    /// Decides on a visit if the shortcut applies to it and the outcome is a redirect. Otherwise it
    /// returns `None` and has counted nothing, and the caller goes on with [`Self::visit`].
    pub(crate) fn try_shortcut<'a>(
        &'a self,
        domain: &Domain,
        route: &str,
        request: &Parts,
        peer: IpAddr,
    ) -> Option<UncountedRedirect<impl Future<Output = ()> + Send + use<'a>>> {
        if !matches!(request.method, Method::GET | Method::HEAD) {
            return None;
        }
        let requested = RequestedSlug::new(domain.id, route)?;
        let entry = self.duan.cache.slugs.get(&requested)?;
        let target = entry.target.as_ref()?;
        if target.has_gate() || target.has_cap() {
            return None;
        }
        let visit = Visit {
            request,
            domain,
            slug: &entry.slug,
            target,
            extra_path: "",
            is_peek: false,
            action: VisitorAction::Opened,
            token: None,
            click: self.journal_record(target.link, request, peer),
        };
        let Decision::Redirect(redirection) = self.decide(&visit) else {
            return None;
        };
        let departure = Departure::new(&redirection);
        let click = departure.complete(&visit.click);
        let tracked_location = self.tracked_location(&redirection, &click, None).ok()?;
        self.duan.metrics.count_cache_lookup(true);
        Some(UncountedRedirect {
            append_click: self.journal.append(&click),
            redirect: Redirect {
                status: target.status,
                location: tracked_location.unwrap_or(redirection.location),
                cache_seconds: redirection.cache_seconds,
            },
        })
    }
}

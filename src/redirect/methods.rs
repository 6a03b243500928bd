//! Handles requests to a short link with a method other than `GET` and `HEAD`.
//!
//! Such a request either posts the link's gate (its password or confirmation form), or carries
//! data that a 307 or 308 redirect passes on to the destination.

use axum::body::Body;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};

use super::Redirector;
use super::decision::{Decision, Redirection};
use super::gate::PostedForm;
use super::respond::redirect;
use super::visit::{Visit, VisitorAction};
use crate::{Error, Result};

impl Redirector {
    /// Handles a posted gate form, or redirects the request with its method and body if the link
    /// allows that. Any other post from a browser is turned into a `GET`, and the rest get 405.
    pub(super) async fn handle_other_method(
        &self,
        mut visit: Visit<'_>,
        body: Body,
    ) -> Result<Response> {
        let target = visit.target;
        let is_post = visit.request.method == Method::POST;
        if is_post {
            let form = PostedForm::read(body).await;
            // The time is read again, so that a slowly sent form cannot outlast the link's expiry.
            visit.click.time = self.duan.now();
            let has_token = form.token.is_some();
            // A link with a click cap shows the form to bots even if it has no gate.
            let is_gate_form = target.has_gate() || (target.has_cap() && has_token);
            if is_gate_form && !visit.is_peek {
                return self.handle_gate_form(visit, &form).await;
            }
            // The link lost its gate while the form was open. A 307 would make the browser post
            // the password to the destination.
            if has_token || comes_from_visitor_page(&visit) {
                return redirect_to_same_url_with_get(&visit);
            }
        }
        let redirect_preserves_method = matches!(target.status.code(), 307 | 308);
        if redirect_preserves_method && !visit.is_peek && !target.has_gate() {
            self.redirect_with_method(visit).await
        } else if is_post && visit.request.headers.contains_key(header::ORIGIN) {
            redirect_to_same_url_with_get(&visit)
        } else {
            Ok(method_not_allowed())
        }
    }

    /// Responds with the link's 307 or 308. A request that only probes, such as `OPTIONS`, is not
    /// counted as a click, and so must not learn where a link with a click cap leads.
    async fn redirect_with_method(&self, mut visit: Visit<'_>) -> Result<Response> {
        let is_probe = !matches!(
            visit.request.method,
            Method::POST | Method::PUT | Method::PATCH | Method::DELETE
        );
        if is_probe && visit.target.has_cap() {
            return Ok(method_not_allowed());
        }
        visit.action = VisitorAction::SentData;
        match self.decide(&visit) {
            Decision::Redirect(Redirection { location, .. }) if is_probe => {
                Ok(redirect(visit.target.status.code(), location, None))
            }
            decision => self.respond(&visit, decision).await,
        }
    }
}

/// Whether the `Origin` header shows that one of Duan's own pages sent the request. If Duan runs
/// under a sub-path, it shares its origin with another site's forms, so the header proves nothing.
fn comes_from_visitor_page(visit: &Visit) -> bool {
    let base_url = &visit.domain.url;
    let origin = visit.request.headers.get(header::ORIGIN);
    base_url.sub_path().is_empty()
        && origin.is_some_and(|origin| origin.as_bytes() == base_url.origin().as_bytes())
}

/// Responds with a 303 that makes the browser request the same URL again, without the body.
fn redirect_to_same_url_with_get(visit: &Visit) -> Result<Response> {
    let uri = &visit.request.uri;
    let path_and_query = uri.path_and_query().map_or("", |value| value.as_str());
    // After two leading slashes, a browser would read the slug as a host name.
    let location = format!("/{}", path_and_query.trim_start_matches('/'));
    let location = HeaderValue::try_from(location).map_err(Error::internal)?;
    Ok(redirect(StatusCode::SEE_OTHER.as_u16(), location, None))
}

fn method_not_allowed() -> Response {
    let headers = [
        (header::ALLOW, "GET, HEAD"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (StatusCode::METHOD_NOT_ALLOWED, headers).into_response()
}

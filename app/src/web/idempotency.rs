//! Makes form posts idempotent: a repeat, such as a double click or a reload, gets the response
//! that the first request got, and its handler does not run.
//!
//! The first request claims a record in the database, and stores its redirect there as an
//! [`StoredResponse`]. This takes two layers of middleware. The inner one, [`deduplicate_posts`],
//! knows who is posting, and decides whether the handler runs. The outer one, [`record_responses`],
//! lies outside the session layer, where a response has all of its cookies.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::Extension;
use axum::body::Body;
use axum::extract::MatchedPath;
use axum::extract::{FromRequest, Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use duan_core::accounts::sessions;
use duan_core::forms::{self, StoredResponse, Submission};
use duan_core::http::client_address::ClientAddress;
use duan_core::{Duan, Error};
use sha2::{Digest, Sha256};
use tower_sessions::cookie::Cookie;
use tracing::Instrument;

use super::page_query::PageQuery;
use super::pending_form::{self, PendingForm};
use super::{Fields, PageResult, Viewer, cookies, routes};

/// How often recording a response is retried. With [`RETRY_INTERVAL`], the retries span the ten
/// minutes after which a claim expires by itself.
const MAX_RETRIES: usize = 300;
const RETRY_INTERVAL: Duration = Duration::from_secs(2);

/// The idempotency state of a post that carries a token. Both layers, and the import's handler,
/// reach it through the request's extensions.
#[derive(Clone)]
pub struct IdempotentPost {
    duan: Arc<Duan>,
    /// The URL to which the form was posted, which includes the token.
    url: String,
    query: PageQuery,
    /// The value of the session cookie, which is empty if the browser sent none.
    session_cookie: String,
    /// The submission that this request has claimed. It is set only if the request is the first.
    claimed: Arc<OnceLock<Submission>>,
}

impl IdempotentPost {
    /// Claims the form for this request. If the request is a repeat, this returns the response to
    /// send. With `None`, the request is the first, and the caller goes on to process it.
    ///
    /// `content` is what the form holds, or a hash of that.
    pub async fn claim(&self, content: &[u8]) -> Result<Option<Response>, Error> {
        let submission = self.submission(content);
        match forms::claim(&self.duan, &submission).await? {
            Some(recorded) => Ok(Some(placeholder_response(recorded))),
            None => {
                self.claimed.get_or_init(|| submission);
                Ok(None)
            }
        }
    }

    /// Returns the response to send if the request is a repeat. Unlike [`Self::claim`], this writes
    /// nothing.
    async fn find_earlier_response(&self, content: &[u8]) -> Result<Option<Response>, Error> {
        let recorded =
            forms::wait_for_stored_response(&self.duan, &self.submission(content)).await?;
        Ok(recorded.map(placeholder_response))
    }

    /// Claims the form for a client who is not signed in. The form is processed even if the client
    /// is over its limit of claims or the database fails, because signing in must not depend on
    /// the claim.
    async fn claim_anonymously(
        &self,
        content: &[u8],
        client: ClientAddress,
    ) -> Result<Option<Response>, Error> {
        let is_within_limit = forms::may_claim_anonymously(&self.duan, client).await;
        if !is_within_limit {
            return self.find_earlier_response(content).await;
        }
        match self.claim(content).await {
            Err(error) if duan_core::store::is_database_error(&error) => {
                tracing::warn!(%error, "could not record a form");
                Ok(None)
            }
            outcome => outcome,
        }
    }

    /// Builds what identifies this post. Two posts are the same if their URL, content and session
    /// cookie are.
    fn submission(&self, content: &[u8]) -> Submission {
        let hash = Sha256::new()
            .chain_update(Sha256::digest(&self.url))
            .chain_update(content);
        Submission {
            content_hash: hash.finalize().to_vec(),
            session_cookie: self.session_cookie.clone(),
            page: self.query.form_page_id().unwrap_or_default(),
            previous_page: self.query.previous_page_id.clone(),
        }
    }

    /// Ends this request's claim, if it has one. An accepted form has a `redirect`, which is
    /// recorded. Otherwise the claim is released, so that the form can be sent again.
    async fn finish(&self, redirect: Option<&StoredResponse>) -> Result<(), Error> {
        let Some(submission) = self.claimed.get() else {
            return Ok(());
        };
        match redirect {
            Some(redirect) => {
                let new_cookie = find_new_session_cookie(redirect);
                forms::store_response(&self.duan, submission, redirect, new_cookie.as_deref()).await
            }
            None => forms::release(&self.duan, submission).await,
        }
    }

    /// Retries [`Self::finish`], because every repeat of the form has to wait until that succeeds.
    async fn retry_finishing(self, redirect: Option<StoredResponse>) {
        for _ in 0..MAX_RETRIES {
            tokio::time::sleep(RETRY_INTERVAL).await;
            let outcome = self.finish(redirect.as_ref()).await;
            if outcome.is_ok() {
                break;
            }
        }
    }
}

/// The outer middleware. It records the response to a first post, and replays it for a repeat.
pub async fn record_responses(
    State(duan): State<Arc<Duan>>,
    mut request: Request,
    next: Next,
) -> Response {
    let query = PageQuery::from_uri(request.uri());
    if request.method() != Method::POST || query.token.is_none() {
        return next.run(request).await;
    }
    let once = IdempotentPost {
        duan,
        url: request.uri().to_string(),
        query,
        session_cookie: cookies::find_value(request.headers(), sessions::COOKIE_NAME)
            .unwrap_or_default(),
        claimed: Arc::default(),
    };
    request.extensions_mut().insert(once.clone());

    // A second click makes the browser abort the first request. That request must still run to its
    // end, so it gets a task of its own.
    let task = tokio::spawn(run_and_record(once, request, next).in_current_span());
    let Ok(mut response) = task.await else {
        return StatusCode::INTERNAL_SERVER_ERROR.into_response();
    };
    match response.extensions_mut().remove::<StoredResponse>() {
        Some(recorded) => replay(recorded),
        None => response,
    }
}

/// Runs the inner layers and the handler, and then ends the request's claim.
async fn run_and_record(once: IdempotentPost, request: Request, next: Next) -> Response {
    let response = next.run(request).await;
    let redirect = capture_redirect(&response);
    // The handler's work is done even if recording fails, so the user still gets its response.
    if let Err(error) = once.finish(redirect.as_ref()).await {
        tracing::warn!(%error, "could not record the answer to a form");
        tokio::spawn(once.retry_finishing(redirect));
    }
    response
}

/// The inner middleware. It lets the handler run only for the first of equal posts, and only if the
/// form's author is still signed in.
pub async fn deduplicate_posts(
    viewer: Viewer,
    Extension(client): Extension<ClientAddress>,
    request: Request,
    next: Next,
) -> PageResult {
    let Some(once) = request.extensions().get::<IdempotentPost>().cloned() else {
        return Ok(next.run(request).await);
    };
    let path = request.uri().path().to_owned();
    if routes::REPEATABLE_FORMS.contains(&path.as_str()) {
        return Ok(next.run(request).await);
    }
    let route = request.extensions().get::<MatchedPath>();
    let is_public = route.is_some_and(|route| routes::PUBLIC_FORMS.contains(&route.as_str()));
    if !is_public && !viewer.is_form_author() {
        return ask_author_to_sign_in(&viewer, &once, request).await;
    }
    // An import's file goes straight to disk, so its handler claims the form after reading it all.
    if path == routes::IMPORT {
        return Ok(next.run(request).await);
    }
    claim_and_run(&viewer, &once, client, request, next).await
}

/// Reads the form and claims it. If the request is the first, this runs the handler, which finds
/// the form's [`Fields`] in the request's extensions.
async fn claim_and_run(
    viewer: &Viewer,
    once: &IdempotentPost,
    client: ClientAddress,
    request: Request,
    next: Next,
) -> PageResult {
    let (mut parts, body) = request.into_parts();
    let fields = Fields::from_request(Request::from_parts(parts.clone(), body), &()).await?;
    let content = form_content(&fields)?;
    let earlier_response = match viewer.user {
        Some(_) => once.claim(&content).await,
        None => once.claim_anonymously(&content, client).await,
    };
    match earlier_response {
        Ok(Some(response)) => Ok(response),
        Ok(None) => {
            parts.extensions.insert(fields);
            Ok(next.run(Request::from_parts(parts, Body::empty())).await)
        }
        // The form cannot be claimed, as on a full disk, so the user is offered to send it again.
        Err(error) => match PendingForm::new(&parts.uri, &fields) {
            Some(pending) => crate::pages::offer_retry(viewer, pending, error).await,
            None => Err(error.into()),
        },
    }
}

/// Responds to a form whose author is no longer signed in with the sign-in page, which carries
/// along what they typed.
async fn ask_author_to_sign_in(
    viewer: &Viewer,
    once: &IdempotentPost,
    request: Request,
) -> PageResult {
    let uri = request.uri().clone();
    if uri.path() == routes::IMPORT {
        return crate::pages::ask_to_sign_in(viewer, None).await;
    }
    let fields = pending_form::read_text_fields(request).await?;
    // This may be a repeat of a request that itself ended the session, as turning on two-factor
    // sign-in does.
    if let Some(response) = once.find_earlier_response(&form_content(&fields)?).await? {
        return Ok(response);
    }
    // A form with nothing typed, such as a Delete button, is not carried along. Away from its page,
    // nothing would tell the user what it does.
    let pending =
        PendingForm::new(&uri, &fields).filter(|form| form.typed_texts().next().is_some());
    crate::pages::ask_to_sign_in(viewer, pending.as_ref()).await
}

/// Returns the bytes by which a repeat is recognised: the fields, and a hash of any uploaded file.
/// The raw body would not do, because its multipart boundary is new each time.
fn form_content(fields: &Fields) -> Result<Vec<u8>, Error> {
    let mut content = serde_json::to_vec(fields.pairs()).map_err(Error::internal)?;
    content.extend(Sha256::digest(fields.upload()));
    Ok(content)
}

/// Wraps a recorded response in an empty one, which [`record_responses`] unwraps again.
/// The recorded response thus gets past the session layer, which would add to its cookies.
fn placeholder_response(recorded: StoredResponse) -> Response {
    Extension(recorded).into_response()
}

/// Copies the status, location and cookies of a redirect. Returns `None` for any other response.
fn capture_redirect(response: &Response) -> Option<StoredResponse> {
    let to_text = |value: &HeaderValue| value.to_str().ok().map(str::to_owned);
    let headers = response.headers();
    Some(StoredResponse {
        status: response.status().as_u16(),
        location: to_text(headers.get(header::LOCATION)?)?,
        cookies: headers
            .get_all(header::SET_COOKIE)
            .iter()
            .filter_map(to_text)
            .collect(),
    })
}

/// Returns the value of the session cookie that the redirect sets, if it sets one.
fn find_new_session_cookie(redirect: &StoredResponse) -> Option<String> {
    redirect
        .cookies
        .iter()
        .filter_map(|line| Cookie::parse(line.as_str()).ok())
        .find(|cookie| cookie.name() == sessions::COOKIE_NAME && !cookie.value().is_empty())
        .map(|cookie| cookie.value().to_owned())
}

/// Rebuilds the redirect that the first request got.
fn replay(recorded: StoredResponse) -> Response {
    let mut response = Response::builder()
        .status(recorded.status)
        .header(header::LOCATION, recorded.location);
    for cookie in recorded.cookies {
        response = response.header(header::SET_COOKIE, cookie);
    }
    response
        .body(Body::empty())
        .unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

//! Makes the dashboard's forms idempotent: a form that is submitted twice acts only once.
//!
//! The first request claims a row in the database, acts, and stores its response in the row. A
//! repeat, on any node, waits for that response and gets it too. Two requests are the same
//! submission if their URL, fields and session cookie are the same.

mod sealing;

use std::time::Duration;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

use self::sealing::ResponseKey;
use crate::http::client_address::ClientAddress;
use crate::model::secret;
use crate::store::site::form_answers::{self, PostState};
use crate::{Duan, Error, Result, message};

/// How long a response is stored. After that, submitting the same form again is a new action. The
/// time covers a reload after a proxy or the browser has given up waiting.
const RESPONSE_LIFETIME: SignedDuration = SignedDuration::from_mins(10);
/// A claim that never gets its response, as after a crash, blocks repeats for this long.
const CLAIM_LIFETIME: SignedDuration = SignedDuration::from_mins(10);
/// How long a repeat waits for the response to the first request.
const WAIT_TIMEOUT: Duration = Duration::from_secs(45);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The stored response to a form that was accepted, which is always a redirect.
#[derive(Clone, Serialize, Deserialize)]
pub struct StoredResponse {
    pub status: u16,
    pub location: String,
    /// The values of the response's `Set-Cookie` headers.
    pub cookies: Vec<String>,
}

/// What identifies one submission of a form.
pub struct Submission {
    /// The hash of the form's fields and of its URL, which holds the page's random token.
    pub content_hash: Vec<u8>,
    /// The value of the session cookie, which is empty if the browser sent none.
    pub session_cookie: String,
    /// The id of the page that the form was on.
    pub page: String,
    /// The id of the page whose form redirected to that page, if any.
    pub previous_page: Option<String>,
}

impl Submission {
    fn response_key(&self) -> ResponseKey {
        ResponseKey::derive(&self.content_hash, &self.session_cookie)
    }
}

/// Generates the random token that all forms on one page carry.
pub fn new_token() -> Result<String> {
    secret::random_token()
}

/// Counts a claim by a client that is not signed in, and returns whether its rate limit allows it.
/// This limits the database writes that such a client can cause by posting forms.
pub async fn may_claim_anonymously(duan: &Duan, client: ClientAddress) -> bool {
    let throttle = &duan.limits.throttles.anonymous_form_claims;
    let outcome = throttle.take(client.subscriber(), duan.now()).await;
    outcome.is_ok()
}

/// Claims the submission, or returns the response to the first request if this is a repeat.
/// After `None`, the caller acts on the form, and must then call [`store_response`] or [`release`].
pub async fn claim(duan: &Duan, submission: &Submission) -> Result<Option<StoredResponse>> {
    // The loop runs again if the earlier request gives up its claim without storing a response.
    loop {
        let is_first = try_claim(duan, submission).await?;
        if is_first {
            return Ok(None);
        }
        if let Some(response) = wait_for_stored_response(duan, submission).await? {
            return Ok(Some(response));
        }
    }
}

/// Inserts the submission's row. Returns false if an earlier request has inserted it already.
async fn try_claim(duan: &Duan, submission: &Submission) -> Result<bool> {
    let mut db = duan.store.write().await?;
    form_answers::delete_expired(&mut db, duan.now()).await?;
    // The user has seen the responses to the previous page's forms. If they go back to that page
    // and submit one of them again, they want it to act again.
    if let Some(page) = &submission.previous_page {
        form_answers::delete_answered_of_page(&mut db, page).await?;
    }
    let id = submission.response_key().row_id();
    let expires_at = duan.now() + CLAIM_LIFETIME;
    let is_first = form_answers::insert(&mut db, &id, &submission.page, expires_at).await?;
    db.commit().await?;
    Ok(is_first)
}

/// Returns the response to an earlier request with the same submission, and waits for it if that
/// request is still running. Returns `None` if there was no such request, or if it was refused.
pub async fn wait_for_stored_response(
    duan: &Duan,
    submission: &Submission,
) -> Result<Option<StoredResponse>> {
    let key = submission.response_key();
    let deadline = Instant::now() + WAIT_TIMEOUT;
    while Instant::now() < deadline {
        let stored =
            form_answers::find(&mut duan.store.read().await?, &key.row_id(), duan.now()).await?;
        match stored {
            None => return Ok(None),
            Some(PostState::Pending) => sleep(POLL_INTERVAL).await,
            Some(PostState::Answered(encrypted)) => {
                let json = key.decrypt(&encrypted)?;
                let response = serde_json::from_slice(&json)
                    .map_err(|error| Error::with_context("reading a form's response", error))?;
                return Ok(Some(response));
            }
        }
    }
    Err(Error::conflict(message!("form-still-running")))
}

/// Stores the response to a claimed submission. If the response sets a new session cookie, a
/// repeat may arrive with either the old or the new one, so it is stored for both.
pub async fn store_response(
    duan: &Duan,
    submission: &Submission,
    response: &StoredResponse,
    new_session_cookie: Option<&str>,
) -> Result<()> {
    let json = serde_json::to_vec(response)
        .map_err(|error| Error::with_context("storing a form's response", error))?;
    let expires_at = duan.now() + RESPONSE_LIFETIME;
    let mut keys = vec![submission.response_key()];
    if let Some(cookie) = new_session_cookie {
        keys.push(ResponseKey::derive(&submission.content_hash, cookie));
    }

    let mut db = duan.store.write().await?;
    for key in keys {
        let id = key.row_id();
        form_answers::insert(&mut db, &id, &submission.page, expires_at).await?;
        let encrypted = key.encrypt(json.clone())?;
        form_answers::set_response(&mut db, &id, &encrypted, expires_at).await?;
    }
    db.commit().await?;
    Ok(())
}

/// Gives up the claim on a form that was not accepted, so that it can be submitted again.
pub async fn release(duan: &Duan, submission: &Submission) -> Result<()> {
    let mut db = duan.store.write().await?;
    form_answers::delete(&mut db, &submission.response_key().row_id()).await?;
    db.commit().await?;
    Ok(())
}

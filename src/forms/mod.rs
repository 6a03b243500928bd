//! Recording the answers to the dashboard's forms, so that a form that is sent twice acts once.
//!
//! The first request claims a row, and fills it with its answer. A repeat, on any node, waits for
//! that answer. Two requests are the same if their address, fields and login cookie are.

mod sealing;

use std::time::Duration;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

use self::sealing::AnswerKey;
use crate::http::client_address::ClientAddress;
use crate::model::secret;
use crate::store::site::form_answers::{self, Stored};
use crate::{Duan, Error, Result, message};

/// After this long, sending the same form again is a new action. It covers a reload after a proxy
/// or the browser has given up waiting.
const ANSWER_LIFETIME: SignedDuration = SignedDuration::from_mins(10);
/// A claim that is never answered, as after a crash, keeps repeats out for this long.
const CLAIM_LIFETIME: SignedDuration = SignedDuration::from_mins(10);
const LONGEST_WAIT: Duration = Duration::from_secs(45);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The redirect with which a form was accepted.
#[derive(Clone, Serialize, Deserialize)]
pub struct Answer {
    pub status: u16,
    pub location: String,
    /// The values of its `Set-Cookie` headers.
    pub cookies: Vec<String>,
}

/// One posting of a form.
pub struct Submission {
    /// Covers the address, which holds the page's random token, and the fields.
    pub content_hash: Vec<u8>,
    /// Empty if the browser sent none.
    pub login_cookie: String,
    /// The id of the page that the form was on.
    pub page: String,
    /// The id of the page whose form led to that one, if any.
    pub previous_page: Option<String>,
}

impl Submission {
    fn key(&self) -> AnswerKey {
        AnswerKey::derive(&self.content_hash, &self.login_cookie)
    }
}

/// The token that the forms of one page carry.
pub fn new_token() -> Result<String> {
    secret::random_token()
}

/// Limits the writes that someone who is not signed in can cause by posting forms.
pub async fn may_claim_for_stranger(duan: &Duan, client: ClientAddress) -> bool {
    duan.limits
        .throttles
        .recorded_forms
        .take(client.subscriber(), duan.now())
        .await
        .is_ok()
}

/// Returns the first answer if this is a repeat. Otherwise the caller acts, and must then call
/// [`record`] or [`release`].
pub async fn claim(duan: &Duan, submission: &Submission) -> Result<Option<Answer>> {
    while !try_claim(duan, submission).await? {
        if let Some(answer) = first_answer(duan, submission).await? {
            return Ok(Some(answer));
        }
    }
    Ok(None)
}

async fn try_claim(duan: &Duan, submission: &Submission) -> Result<bool> {
    let mut db = duan.store.write().await?;
    form_answers::delete_expired(&mut db, duan.now()).await?;
    // Those answers have been seen. Whoever goes back from here and sends that form again means it.
    if let Some(page) = &submission.previous_page {
        form_answers::delete_answered_of_page(&mut db, page).await?;
    }
    let id = submission.key().id();
    let is_first =
        form_answers::insert(&mut db, &id, &submission.page, duan.now() + CLAIM_LIFETIME).await?;
    db.commit().await?;
    Ok(is_first)
}

/// Waits while an earlier request is running. `None` if there was none, or it was refused.
pub async fn first_answer(duan: &Duan, submission: &Submission) -> Result<Option<Answer>> {
    let key = submission.key();
    let deadline = Instant::now() + LONGEST_WAIT;
    while Instant::now() < deadline {
        let stored =
            form_answers::find(&mut duan.store.read().await?, &key.id(), duan.now()).await?;
        match stored {
            None => return Ok(None),
            Some(Stored::Pending) => sleep(POLL_INTERVAL).await,
            Some(Stored::Answered(sealed)) => {
                return serde_json::from_slice(&key.open(&sealed)?)
                    .map(Some)
                    .map_err(Error::internal);
            }
        }
    }
    Err(Error::conflict(message!("form-still-running")))
}

/// If the answer sets a new login cookie, a repeat may come with either the old or the new one.
pub async fn record(
    duan: &Duan,
    submission: &Submission,
    answer: &Answer,
    new_login_cookie: Option<&str>,
) -> Result<()> {
    let text = serde_json::to_vec(answer).map_err(Error::internal)?;
    let expires_at = duan.now() + ANSWER_LIFETIME;
    let mut keys = vec![submission.key()];
    keys.extend(new_login_cookie.map(|cookie| AnswerKey::derive(&submission.content_hash, cookie)));

    let mut db = duan.store.write().await?;
    for key in keys {
        form_answers::insert(&mut db, &key.id(), &submission.page, expires_at).await?;
        form_answers::set_answer(&mut db, &key.id(), &key.seal(text.clone())?, expires_at).await?;
    }
    Ok(db.commit().await?)
}

/// Lets a form that was not accepted act again.
pub async fn release(duan: &Duan, submission: &Submission) -> Result<()> {
    let mut db = duan.store.write().await?;
    form_answers::delete(&mut db, &submission.key().id()).await?;
    Ok(db.commit().await?)
}

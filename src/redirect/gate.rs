//! Builds and checks a link's *gate*: the form that a visitor must post before being redirected.
//!
//! A link has a gate if it needs a password or a confirmation. A link with a click cap shows the
//! same form to bots, so that they do not use up its clicks.

use std::borrow::Cow;

use axum::body::Body;
use axum::http::header;
use axum::response::Response;
use sha2::{Digest, Sha256};
use url::form_urlencoded;

use super::client::split_bucket;
use super::decision::Decision;
use super::visit::{Visit, VisitorAction};
use super::{GateForm, Redirector, VisitorPage};
use crate::clicks::JournalRecord;
use crate::http::body;
use crate::http::client_address::ClientAddress;
use crate::i18n::Language;
use crate::model::links::Status;
use crate::model::secret;
use crate::store::Purpose;
use crate::store::links::gate_passes::{self, GatePass};
use crate::{Error, Result, accounts, message};

/// The length of a [`secret::random_token`].
const RANDOM_PART_LENGTH: usize = 40;

/// Identifies one rendering of the form, so that a second post of it is recognised as a repeat.
/// The token grants no access by itself.
pub(super) struct GateToken {
    random: String,
    /// The visitor's bucket in an A/B split. The form carries it, so that a repeated post reaches
    /// the same destination even from another IP address.
    pub split_bucket: u32,
}

impl GateToken {
    fn new(click: &JournalRecord) -> Result<Self> {
        Ok(Self {
            random: secret::random_token()?,
            split_bucket: split_bucket(click),
        })
    }

    /// Reads what [`Self::encode`] wrote.
    fn parse(text: &str) -> Option<Self> {
        let (random, bucket_hex) = text.split_at_checked(RANDOM_PART_LENGTH)?;
        Some(Self {
            random: random.to_owned(),
            split_bucket: u32::from_str_radix(bucket_hex, 16).ok()?,
        })
    }

    /// Returns the value of the form's hidden field: the random part, then the bucket in hex.
    fn encode(&self) -> String {
        format!("{}{:08x}", self.random, self.split_bucket)
    }

    /// Returns a number for the click that is the same for each repeat of its post.
    pub fn click_number(&self, click: &JournalRecord) -> i64 {
        let hash = self.to_pass(click).form_hash;
        i64::from_le_bytes(hash.first_chunk().copied().unwrap_or_default()) ^ click.link.0
    }

    /// Builds the record by which repeats of this post are recognised. Its hash covers the bucket
    /// and the user agent, so a post for another destination of a split, or from another browser,
    /// is not taken for a repeat.
    pub fn to_pass(&self, click: &JournalRecord) -> GatePass {
        let hash = Sha256::new()
            .chain_update(self.encode())
            .chain_update(click.user_agent)
            .finalize();
        GatePass {
            link: click.link,
            form_hash: hash.into(),
            time: click.time,
        }
    }
}

/// The fields that a visitor has posted.
pub(super) struct PostedForm {
    pub token: Option<GateToken>,
    password: String,
    /// The referrer of the request that showed the form.
    referrer: String,
}

impl PostedForm {
    /// Reads the form from a request's body. If the body is anything else, the fields are empty.
    pub async fn read(body: Body) -> Self {
        let bytes = body::read_body(body, body::PUBLIC_FORM_BYTES)
            .await
            .unwrap_or_default();
        Self {
            token: GateToken::parse(&field_value(&bytes, GateForm::TOKEN_FIELD)),
            password: field_value(&bytes, "password").into_owned(),
            referrer: field_value(&bytes, "referrer").into_owned(),
        }
    }
}

/// Returns the first value of a field in a URL-encoded form, or an empty text if there is none.
fn field_value<'a>(form: &'a [u8], name: &str) -> Cow<'a, str> {
    form_urlencoded::parse(form)
        .find(|(key, _)| key == name)
        .map(|(_, value)| value)
        .unwrap_or_default()
}

impl Visit<'_> {
    /// Builds the form to show. A form that is shown again keeps its token, in case an earlier
    /// post of it was accepted.
    pub(super) fn gate_form(&self, error: Option<String>) -> Result<GateForm> {
        let token = match self.token {
            Some(token) => token.encode(),
            None => GateToken::new(&self.click)?.encode(),
        };
        Ok(GateForm {
            asks_password: self.password_hash().is_some(),
            token,
            referrer: String::from_utf8_lossy(self.click.referrer).into_owned(),
            error,
        })
    }

    fn password_hash(&self) -> Option<&str> {
        self.target.options.as_ref()?.password_hash.as_deref()
    }
}

impl Redirector {
    /// Responds to a posted form. The password is checked only if the link would redirect.
    pub(super) async fn handle_gate_form(
        &self,
        visit: Visit<'_>,
        form: &PostedForm,
    ) -> Result<Response> {
        let mut visit = Visit {
            action: VisitorAction::PostedForm,
            token: form.token.as_ref(),
            click: JournalRecord {
                referrer: form.referrer.as_bytes(),
                ..visit.click
            },
            ..visit
        };
        if self.is_repeat_on_used_up_link(&visit).await? {
            visit.action = VisitorAction::RepeatedForm;
        }
        let decision = self.decide(&visit);
        if matches!(decision, Decision::Redirect(_))
            && let Err(error) = self.check_password(&visit, &form.password).await
        {
            return self.show_form_with_error(&visit, &error);
        }
        self.respond(&visit, decision).await
    }

    /// Whether the link has reached its click cap, and this form has just spent one of the clicks.
    /// While a link has clicks left, a repeat is detected in the transaction that would spend one.
    async fn is_repeat_on_used_up_link(&self, visit: &Visit<'_>) -> Result<bool> {
        if visit.target.status_at(visit.click.time) != Status::UsedUp {
            return Ok(false);
        }
        let Some(token) = visit.token else {
            return Ok(false);
        };
        let mut db = self.duan.store.read_for(Purpose::CappedVisit).await?;
        Ok(gate_passes::is_repeat(&mut db, &token.to_pass(&visit.click)).await?)
    }

    /// Fails if the link has another password, or if there have been too many wrong guesses.
    async fn check_password(&self, visit: &Visit<'_>, password: &str) -> Result<()> {
        let Some(hash) = visit.password_hash() else {
            return Ok(());
        };
        let link = visit.target.link;
        let client = ClientAddress(visit.click.ip_address);
        let is_correct =
            accounts::check_link_password(&self.duan, link, hash, password, client).await?;
        if !is_correct {
            return Err(Error::invalid("password", message!("link-password-wrong")));
        }
        Ok(())
    }

    /// Shows the form again, with the error's message and HTTP status.
    fn show_form_with_error(&self, visit: &Visit, error: &Error) -> Result<Response> {
        let headers = &visit.request.headers;
        let error_text = error.log_and_describe(Language::preferred(headers));
        let form = visit.gate_form(Some(error_text))?;
        let mut response = self.pages.response(&VisitorPage::Gate(form), headers);
        *response.status_mut() = error.status();
        if let Some(seconds) = error.retry_after_seconds() {
            response
                .headers_mut()
                .append(header::RETRY_AFTER, seconds.into());
        }
        Ok(response)
    }
}

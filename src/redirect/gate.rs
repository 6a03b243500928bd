//! The form that stands before a link with a password or a confirm button, and before bots at a cap.

use axum::body::Body;
use axum::http::header;
use axum::response::Response;
use sha2::{Digest, Sha256};
use url::form_urlencoded;

use super::client::split_bucket;
use super::decision::Decision;
use super::visit::{Approach, Visit};
use super::{GateForm, Redirector, VisitorPage};
use crate::clicks::JournalRecord;
use crate::http::body;
use crate::http::client_address::ClientAddress;
use crate::i18n::Language;
use crate::model::links::Status;
use crate::model::secret;
use crate::store::links::gate_passes::GatePass;
use crate::{Error, Result, accounts, message, store};

/// The length of [`secret::random_token`].
const RANDOM_DIGITS: usize = 40;

/// Tells one showing of a form from all others. It opens nothing by itself.
pub(super) struct GateToken {
    random: String,
    /// Travels with the form, so that a repeat reaches the same side of a split even from another address.
    pub split_bucket: u32,
}

impl GateToken {
    fn new(click: &JournalRecord) -> Result<Self> {
        Ok(Self {
            random: secret::random_token()?,
            split_bucket: split_bucket(click),
        })
    }

    fn parse(text: &str) -> Option<Self> {
        let (random, bucket) = text.split_at_checked(RANDOM_DIGITS)?;
        Some(Self {
            random: random.to_owned(),
            split_bucket: u32::from_str_radix(bucket, 16).ok()?,
        })
    }

    fn text(&self) -> String {
        format!("{}{:08x}", self.random, self.split_bucket)
    }

    /// The hash covers all that could lead a second post to another side, or come from another browser.
    pub fn pass(&self, click: &JournalRecord) -> GatePass {
        let hash = Sha256::new()
            .chain_update(self.text())
            .chain_update(click.user_agent)
            .finalize();
        GatePass {
            link: click.link,
            form_hash: hash.into(),
            time: click.time,
        }
    }
}

/// The fields of the form. They are empty if a post held anything else.
#[derive(Default)]
pub(super) struct PostedForm {
    pub token: Option<GateToken>,
    password: String,
    referrer: String,
}

impl PostedForm {
    pub async fn read(body: Body) -> Self {
        let bytes = body::read_body(body, body::PUBLIC_FORM_BYTES)
            .await
            .unwrap_or_default();
        let field = |name: &str| {
            form_urlencoded::parse(&bytes)
                .find(|(key, _)| key == name)
                .unwrap_or_default()
                .1
        };
        Self {
            token: GateToken::parse(&field(GateForm::TOKEN_FIELD)),
            password: field("password").into_owned(),
            referrer: field("referrer").into_owned(),
        }
    }
}

impl Visit<'_> {
    /// A form that is shown again keeps its token, in case an earlier post of it has got through.
    pub(super) fn gate_form(&self, error: Option<String>) -> Result<GateForm> {
        let token = match self.token {
            Some(token) => token.text(),
            None => GateToken::new(&self.click)?.text(),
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
    pub(super) async fn pass_gate(&self, visit: Visit<'_>, form: &PostedForm) -> Result<Response> {
        let mut visit = Visit {
            approach: Approach::PostedForm,
            token: form.token.as_ref(),
            click: JournalRecord {
                referrer: form.referrer.as_bytes(),
                ..visit.click
            },
            ..visit
        };
        if self.repeats_a_last_use(&visit).await? {
            visit.approach = Approach::RepeatedForm;
        }
        let decision = self.decide(&visit);
        if matches!(decision, Decision::Redirect { .. })
            && let Err(error) = self.check_password(&visit, &form.password).await
        {
            return self.refuse(&visit, &error);
        }
        self.answer(&visit, decision).await
    }

    /// Whether the link is used up, but this form was among those that spent its uses. While a link is open,
    /// a repeat is found in the transaction that would spend.
    async fn repeats_a_last_use(&self, visit: &Visit<'_>) -> Result<bool> {
        let is_used_up = visit.target.status_at(visit.click.time) == Status::UsedUp;
        let Some(token) = visit.token.filter(|_| is_used_up) else {
            return Ok(false);
        };
        let mut db = self
            .duan
            .store
            .read_for(store::Purpose::CappedVisit)
            .await?;
        Ok(store::links::gate_passes::is_repeat(&mut db, &token.pass(&visit.click)).await?)
    }

    async fn check_password(&self, visit: &Visit<'_>, password: &str) -> Result<()> {
        let Some(hash) = visit.password_hash() else {
            return Ok(());
        };
        let client = ClientAddress(visit.click.address);
        if accounts::check_link_password(&self.duan, visit.target.link, hash, password, client)
            .await?
        {
            Ok(())
        } else {
            Err(Error::invalid("password", message!("link-password-wrong")))
        }
    }

    fn refuse(&self, visit: &Visit, error: &Error) -> Result<Response> {
        let headers = &visit.request.headers;
        let form = visit.gate_form(Some(error.report(Language::preferred(headers))))?;
        let mut page = self.pages.reply(&VisitorPage::Gate(form), headers);
        *page.status_mut() = error.status_and_code().0;
        page.headers_mut().extend(
            error
                .retry_after_seconds()
                .map(|seconds| (header::RETRY_AFTER, seconds.into())),
        );
        Ok(page)
    }
}

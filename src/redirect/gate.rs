//! The form that stands before a link with a password or a confirm button.

use axum::body::Body;
use axum::http::header;
use axum::response::Response;
use url::form_urlencoded;

use super::decision::Decision;
use super::visit::Visit;
use super::{Redirector, VisitorPage};
use crate::clicks::Click;
use crate::client_address::ClientAddress;
use crate::links::Options;
use crate::text::Language;
use crate::{Error, Result, accounts, api, message};

impl Visit<'_> {
    pub(super) fn gate(&self, error: Option<String>) -> VisitorPage {
        let asks_password =
            self.target.options.as_ref().is_some_and(|options| options.password_hash.is_some());
        VisitorPage::Gate {
            asks_password,
            referrer: String::from_utf8_lossy(self.click.referrer).into_owned(),
            error,
        }
    }
}

impl Redirector {
    pub(super) async fn pass_gate(
        &self,
        visit: Visit<'_>,
        options: &Options,
        body: Body,
    ) -> Result<Response> {
        let form = api::read_body(body, api::PUBLIC_FORM_BYTES).await.unwrap_or_default();
        let field =
            |name: &str| form_urlencoded::parse(&form).find(|(key, _)| key == name).unwrap_or_default().1;
        let referrer = field("referrer");
        // The time is taken again: a form that is sent slowly must not outlast the expiry.
        let visit = Visit {
            click: Click { referrer: referrer.as_bytes(), time: self.duan.now(), ..visit.click },
            ..visit
        };
        let decision = self.decide(&visit, true);
        if let (Decision::Redirect { .. }, Some(hash)) = (&decision, &options.password_hash) {
            let client = ClientAddress(visit.click.address);
            match accounts::check_link_password(
                &self.duan,
                visit.target.link,
                hash,
                &field("password"),
                client,
            )
            .await
            {
                Ok(true) => {}
                Ok(false) => {
                    return Ok(
                        self.refuse(&visit, &Error::invalid("password", message!("link-password-wrong")))
                    );
                }
                Err(error) => return Ok(self.refuse(&visit, &error)),
            }
        }
        self.answer(&visit, decision).await
    }

    fn refuse(&self, visit: &Visit, error: &Error) -> Response {
        let headers = &visit.request.headers;
        let mut page =
            self.pages.reply(&visit.gate(Some(error.report(Language::preferred(headers)))), headers);
        *page.status_mut() = error.status_and_code().0;
        page.headers_mut()
            .extend(error.retry_after_seconds().map(|seconds| (header::RETRY_AFTER, seconds.into())));
        page
    }
}

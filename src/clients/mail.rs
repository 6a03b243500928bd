//! Sending mail through the operator's SMTP server.

use std::fmt;
use std::time::Duration;

use lettre::message::Mailbox;
use lettre::message::header::ContentType;
use lettre::{Address, AsyncSmtpTransport, AsyncTransport, Tokio1Executor};

use super::outbound;
use crate::i18n::{Language, Message, refusals};
use crate::{Error, Result};

const TIME_LIMIT: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Mailer {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    sender: Mailbox,
}

/// Without the server's password.
impl fmt::Debug for Mailer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Mailer({})", self.sender)
    }
}

impl Mailer {
    pub fn parse_sender(text: &str) -> Result<Mailbox, &'static str> {
        text.parse().map_err(
            |_| "expected an address such as links@example.com or Duan <links@example.com>",
        )
    }

    /// The error never quotes the URL, which may hold a password.
    pub fn new(url: &str, sender: Mailbox) -> Result<Self, &'static str> {
        outbound::prepare_tls();
        let transport = AsyncSmtpTransport::<Tokio1Executor>::from_url(url)
            .map_err(|_| "expected smtps://USER:PASSWORD@HOST, smtp://USER:PASSWORD@HOST?tls=required or smtp://HOST:PORT")?;
        Ok(Self {
            transport: transport.build(),
            sender,
        })
    }

    /// False if it could not be handed over. The log then has the cause.
    pub(crate) async fn send(
        &self,
        to: &str,
        language: Language,
        subject: Message,
        body: Message,
    ) -> bool {
        let sending = async {
            let mail = lettre::Message::builder()
                .from(self.sender.clone())
                .to(to.parse::<Address>().map_err(Error::internal)?.into())
                .subject(refusals().format(language, &subject))
                .message_id(Some(format!(
                    "<{}@{}>",
                    crate::model::secret::random_token()?,
                    self.sender.email.domain()
                )))
                .header(ContentType::TEXT_PLAIN)
                .body(refusals().format(language, &body))
                .map_err(Error::internal)?;
            self.transport.send(mail).await.map_err(Error::internal)
        };
        let outcome = tokio::time::timeout(TIME_LIMIT, sending)
            .await
            .map_err(Error::internal)
            .flatten();
        outcome
            .inspect_err(|error| tracing::warn!(%error, "could not send a mail"))
            .is_ok()
    }
}

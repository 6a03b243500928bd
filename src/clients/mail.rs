//! Sends mail through the operator's SMTP server.

use std::fmt;
use std::time::Duration;

use lettre::message::header::{HeaderName, HeaderValue};
use lettre::message::{Mailbox, SinglePart};
use lettre::transport::smtp::AsyncSmtpTransportBuilder;
use lettre::transport::smtp::extension::ClientId;
use lettre::{Address, AsyncSmtpTransport, AsyncTransport, Tokio1Executor};
use url::{Host, Url};

use super::outbound;
use crate::i18n::{Language, Message, refusals};
use crate::model::secret;
use crate::{Error, Result};

const SEND_TIMEOUT: Duration = Duration::from_secs(15);
const INVALID_SENDER: &str =
    "expected an address such as links@example.com or Duan <links@example.com>";
const INVALID_URL: &str = "expected smtps://USER:PASSWORD@HOST, \
    smtp://USER:PASSWORD@HOST?tls=required or smtp://HOST:PORT";

/// An SMTP client, with the sender address that its mails have.
#[derive(Clone)]
pub struct Mailer {
    transport: AsyncSmtpTransportBuilder,
    /// Whether the path of the server's URL says by which name to greet it.
    has_own_greeting: bool,
    sender: Mailbox,
}

/// Prints only the sender, so that the SMTP password cannot end up in a log.
impl fmt::Debug for Mailer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Mailer({})", self.sender)
    }
}

impl Mailer {
    /// Parses the sender's email address, which may come with a display name.
    pub fn parse_sender(text: &str) -> Result<Mailbox, &'static str> {
        text.parse().map_err(|_| INVALID_SENDER)
    }

    /// Creates a client for the SMTP server at `url`, without connecting to it. The error never
    /// quotes the URL, which may hold a password.
    pub fn new(url: &str, sender: Mailbox) -> Result<Self, &'static str> {
        outbound::install_tls_provider();
        let builder =
            AsyncSmtpTransport::<Tokio1Executor>::from_url(url).map_err(|_| INVALID_URL)?;
        Ok(Self {
            transport: builder,
            has_own_greeting: Url::parse(url).is_ok_and(|url| url.path().len() > 1),
            sender,
        })
    }

    /// Makes the client greet the server as `host`. Many servers refuse the default, `[127.0.0.1]`.
    pub(crate) fn greeting_as(mut self, host: &str) -> Self {
        let name = match Host::parse(host) {
            Ok(Host::Ipv4(address)) => ClientId::Ipv4(address),
            Ok(Host::Ipv6(address)) => ClientId::Ipv6(address),
            _ => ClientId::Domain(host.to_owned()),
        };
        if !self.has_own_greeting {
            self.transport = self.transport.hello_name(name);
        }
        self
    }

    /// Connects and signs in to the SMTP server, without sending a mail.
    pub(crate) async fn test_connection(&self) -> Result<()> {
        let is_working = tokio::time::timeout(SEND_TIMEOUT, self.connect().test_connection())
            .await
            .map_err(Error::internal)?
            .map_err(Error::internal)?;
        if is_working {
            Ok(())
        } else {
            Err(Error::internal("it closed the connection"))
        }
    }

    /// Builds a transport, which makes a connection for each mail.
    fn connect(&self) -> AsyncSmtpTransport<Tokio1Executor> {
        self.transport.clone().build()
    }

    /// Sends a plain text mail in `language`. Returns whether the SMTP server accepted it, and logs
    /// the cause if it did not.
    pub(crate) async fn send(
        &self,
        to: &str,
        language: Language,
        subject: Message,
        body: Message,
    ) -> bool {
        self.deliver(self.build_mail(to, language, &subject, &body))
            .await
    }

    /// Works like [`Self::send`], for a mail that a post to `stop_url` unsubscribes from (RFC 8058).
    pub(crate) async fn send_to_subscriber(
        &self,
        to: &str,
        language: Language,
        subject: Message,
        body: Message,
        stop_url: &str,
    ) -> bool {
        let mut mail = self.build_mail(to, language, &subject, &body);
        if let Ok(mail) = &mut mail {
            for (name, value) in [
                ("List-Unsubscribe", format!("<{stop_url}>")),
                (
                    "List-Unsubscribe-Post",
                    "List-Unsubscribe=One-Click".to_owned(),
                ),
            ] {
                let name = HeaderName::new_from_ascii_str(name);
                mail.headers_mut().insert_raw(HeaderValue::new(name, value));
            }
        }
        self.deliver(mail).await
    }

    async fn deliver(&self, mail: Result<lettre::Message>) -> bool {
        let sending = async { self.connect().send(mail?).await.map_err(Error::internal) };
        let outcome = tokio::time::timeout(SEND_TIMEOUT, sending)
            .await
            .map_err(Error::internal)
            .flatten();
        if let Err(error) = &outcome {
            tracing::warn!(%error, "could not send a mail");
        }
        outcome.is_ok()
    }

    fn build_mail(
        &self,
        to: &str,
        language: Language,
        subject: &Message,
        body: &Message,
    ) -> Result<lettre::Message> {
        let recipient: Address = to.parse().map_err(Error::internal)?;
        let sender_domain = self.sender.email.domain();
        let message_id = format!("<{}@{sender_domain}>", secret::random_token()?);
        let translations = refusals();
        lettre::Message::builder()
            .from(self.sender.clone())
            .to(recipient.into())
            .subject(translations.format(language, subject))
            .message_id(Some(message_id))
            .singlepart(SinglePart::plain(translations.format(language, body)))
            .map_err(Error::internal)
    }
}

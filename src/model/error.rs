//! The error type of every operation, with its HTTP status and its message for the user.

use std::error::Error as StdError;
use std::fmt;
use std::io;
use std::sync::Arc;

use axum::http::StatusCode;

use crate::i18n::{Language, Message, refusals};
use crate::message;

/// How long a client is told to wait when the server is too busy for its request.
const BUSY_RETRY_SECONDS: i64 = 2;

/// A result whose error is [`Error`] unless another is named.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An underlying error. It is shared, because one failed batch fails several requests.
pub type Cause = Arc<dyn StdError + Send + Sync>;

/// Why an operation failed.
#[derive(Clone, Debug)]
pub enum Error {
    /// The request is invalid or not allowed, and nothing was changed. This is usually a 4xx.
    Refused(Refusal),
    /// The database cannot be reached or cannot take the change. This is a 503: a retry may work.
    Unavailable {
        /// Why the database cannot be written to, if that is known.
        obstacle: Option<WriteFailure>,
        cause: Cause,
    },
    /// There is a bug, damaged data, or a failure of the machine. This is a 500.
    Internal {
        /// What was being done or read, where the cause does not say.
        context: Option<String>,
        cause: Cause,
    },
}

/// Why a database that is reachable cannot be written to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WriteFailure {
    #[error("its disk is full or failing")]
    DiskFull,
    #[error("it is locked")]
    Locked,
    #[error("it is read-only")]
    ReadOnly,
}

/// Why a request was rejected.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub kind: RefusalKind,
    /// The name of the offending input, as the API and forms call it.
    pub field: Option<String>,
    /// The explanation for the user, which is translated when it is shown.
    pub message: Message,
}

/// The category of a refusal, which decides its HTTP status and its `code` in the API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusalKind {
    /// The request is malformed.
    Unreadable,
    Unauthenticated,
    Forbidden,
    NotFound,
    MethodNotAllowed,
    SlugTaken,
    Conflict,
    /// A precondition failed: the resource has changed since the client read it.
    Stale,
    OverQuota,
    TooLarge,
    InvalidField,
    UnknownField,
    RateLimited {
        retry_after_seconds: i64,
    },
    /// The server has no capacity for the request at the moment.
    Overloaded,
}

impl Error {
    /// Creates a refusal that is about the request as a whole.
    pub fn refused(kind: RefusalKind, message: Message) -> Self {
        Self::Refused(Refusal {
            kind,
            field: None,
            message,
        })
    }

    /// Creates a refusal that is about the input named `field`.
    pub fn at_field(kind: RefusalKind, field: &str, message: Message) -> Self {
        Self::Refused(Refusal {
            kind,
            field: Some(field.to_owned()),
            message,
        })
    }

    /// Creates a validation error for the input named `field`.
    pub fn invalid(field: &str, message: Message) -> Self {
        Self::at_field(RefusalKind::InvalidField, field, message)
    }

    /// Creates the refusal for an input that is none of the `choices`, which commas separate.
    pub fn not_a_choice(field: &str, choices: &str) -> Self {
        Self::invalid(field, message!("not-a-choice", choices = choices))
    }

    /// Creates the refusal for a resource that does not exist.
    pub fn not_found() -> Self {
        Self::refused(RefusalKind::NotFound, message!("not-found"))
    }

    /// Creates the refusal for an operation that the user has no permission for.
    pub fn forbidden(message: Message) -> Self {
        Self::refused(RefusalKind::Forbidden, message)
    }

    /// Creates the refusal for a change that the resource's current state does not allow.
    pub fn conflict(message: Message) -> Self {
        Self::refused(RefusalKind::Conflict, message)
    }

    /// Creates the 429 for work that is turned away because too much of its kind is waiting.
    pub(crate) fn busy() -> Self {
        Self::refused(
            RefusalKind::RateLimited {
                retry_after_seconds: BUSY_RETRY_SECONDS,
            },
            message!("server-busy"),
        )
    }

    /// Creates the 503 for a heavy query that the report queue has no room or time for.
    pub(crate) fn overloaded() -> Self {
        Self::refused(RefusalKind::Overloaded, message!("server-busy"))
    }

    /// Creates the 429 for a client that has hit a rate limit, and may retry after `seconds`.
    pub(crate) fn rate_limited(seconds: i64) -> Self {
        Self::refused(
            RefusalKind::RateLimited {
                retry_after_seconds: seconds,
            },
            message!("rate-limited", seconds = seconds),
        )
    }

    /// Wraps an error or a message as a failure of the server.
    pub fn internal(cause: impl Into<Box<dyn StdError + Send + Sync>>) -> Self {
        Self::Internal {
            context: None,
            cause: cause.into().into(),
        }
    }

    /// Wraps an error like [`Self::internal`], and says what was being done when it occurred.
    pub fn with_context(
        context: impl fmt::Display,
        cause: impl Into<Box<dyn StdError + Send + Sync>>,
    ) -> Self {
        Self::Internal {
            context: Some(context.to_string()),
            cause: cause.into().into(),
        }
    }

    /// For a wait on the database that was given up. `waiting_for` names what did not come.
    pub(crate) fn timed_out(waiting_for: &str) -> Self {
        let cause = io::Error::new(
            io::ErrorKind::TimedOut,
            format!("timed out waiting for {waiting_for}"),
        );
        Self::Unavailable {
            obstacle: None,
            cause: Arc::new(cause),
        }
    }

    /// Whether the request is to blame, and not the server.
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::Refused(_))
    }

    /// Returns the HTTP status of a response that reports this error.
    pub fn status(&self) -> StatusCode {
        match self {
            Self::Unavailable { .. } => StatusCode::SERVICE_UNAVAILABLE,
            Self::Internal { .. } => StatusCode::INTERNAL_SERVER_ERROR,
            Self::Refused(refusal) => match refusal.kind {
                RefusalKind::Unreadable => StatusCode::BAD_REQUEST,
                RefusalKind::Unauthenticated => StatusCode::UNAUTHORIZED,
                RefusalKind::Forbidden => StatusCode::FORBIDDEN,
                RefusalKind::NotFound => StatusCode::NOT_FOUND,
                RefusalKind::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
                RefusalKind::SlugTaken => StatusCode::CONFLICT,
                RefusalKind::Conflict => StatusCode::CONFLICT,
                RefusalKind::Stale => StatusCode::PRECONDITION_FAILED,
                RefusalKind::OverQuota => StatusCode::FORBIDDEN,
                RefusalKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
                RefusalKind::InvalidField => StatusCode::UNPROCESSABLE_ENTITY,
                RefusalKind::UnknownField => StatusCode::UNPROCESSABLE_ENTITY,
                RefusalKind::RateLimited { .. } => StatusCode::TOO_MANY_REQUESTS,
                RefusalKind::Overloaded => StatusCode::SERVICE_UNAVAILABLE,
            },
        }
    }

    /// Returns the stable `code` by which API clients tell errors apart.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Unavailable { .. } => "unavailable",
            Self::Internal { .. } => "internal",
            Self::Refused(refusal) => match refusal.kind {
                RefusalKind::Unreadable => "unreadable",
                RefusalKind::Unauthenticated => "unauthenticated",
                RefusalKind::Forbidden => "forbidden",
                RefusalKind::NotFound => "not_found",
                RefusalKind::MethodNotAllowed => "method_not_allowed",
                RefusalKind::SlugTaken => "slug_taken",
                RefusalKind::Conflict => "conflict",
                RefusalKind::Stale => "precondition_failed",
                RefusalKind::OverQuota => "over_quota",
                RefusalKind::TooLarge => "too_large",
                RefusalKind::InvalidField => "invalid_field",
                RefusalKind::UnknownField => "unknown_field",
                RefusalKind::RateLimited { .. } => "rate_limited",
                RefusalKind::Overloaded => "unavailable",
            },
        }
    }

    /// Makes a refusal point at the input named `field`. Other errors are unchanged.
    pub fn with_field(self, field: &str) -> Self {
        match self {
            Self::Refused(refusal) => Self::at_field(refusal.kind, field, refusal.message),
            other => other,
        }
    }

    /// Makes a refusal point at no input, for a page that lacks the one that it named.
    pub fn without_field(self) -> Self {
        match self {
            Self::Refused(refusal) => Self::refused(refusal.kind, refusal.message),
            other => other,
        }
    }

    /// Returns the name of the offending input, if this is a refusal that has one.
    pub fn field(&self) -> Option<&str> {
        match self {
            Self::Refused(refusal) => refusal.field.as_deref(),
            _ => None,
        }
    }

    /// Returns the value for a `Retry-After` header, if the client should wait and try again.
    pub fn retry_after_seconds(&self) -> Option<i64> {
        let Self::Refused(refusal) = self else {
            return None;
        };
        match refusal.kind {
            RefusalKind::RateLimited {
                retry_after_seconds,
            } => Some(retry_after_seconds),
            RefusalKind::Overloaded => Some(BUSY_RETRY_SECONDS),
            _ => None,
        }
    }

    /// Returns the message for the user in `language`, and logs the error if it is the server's.
    ///
    /// The cause of a server error goes only to the log, never to the user.
    pub fn log_and_describe(&self, language: Language) -> String {
        let message = match self {
            Self::Refused(refusal) => return refusals().format(language, &refusal.message),
            Self::Unavailable { obstacle, .. } => match obstacle {
                Some(WriteFailure::DiskFull) => message!("database-disk-full"),
                Some(WriteFailure::Locked) => message!("database-locked"),
                Some(WriteFailure::ReadOnly) => message!("database-read-only"),
                None => message!("database-unavailable"),
            },
            Self::Internal { .. } => message!("internal-fault"),
        };
        tracing::error!(error = %self, "a request failed");
        refusals().format(language, &message)
    }
}

impl fmt::Display for Error {
    /// Writes the error in English with all of its causes, so that one log field is enough.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Self::Refused(refusal) => refusals().format(Language::ENGLISH, &refusal.message),
            Self::Unavailable { obstacle, cause } => match obstacle {
                Some(obstacle) => format!("database: {obstacle}: {}", format_with_sources(cause)),
                None => format!("database: {}", format_with_sources(cause)),
            },
            Self::Internal { context, cause } => match context {
                Some(context) => format!("{context}: {}", format_with_sources(cause)),
                None => format_with_sources(cause),
            },
        };
        formatter.write_str(&text)
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        match self {
            Self::Refused(_) => None,
            Self::Unavailable { cause, .. } | Self::Internal { cause, .. } => Some(&**cause),
        }
    }
}

/// Joins an error's text with that of its sources. Many errors quote their source, so a text that
/// is already there is not repeated.
pub fn format_with_sources(error: &dyn StdError) -> String {
    let mut text = error.to_string();
    let mut next = error.source();
    while let Some(source) = next {
        let source_text = source.to_string();
        if !text.contains(&source_text) {
            text = format!("{text}: {source_text}");
        }
        next = source.source();
    }
    text
}

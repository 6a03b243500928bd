//! Everything that can go wrong in an operation, and what the user is told about it.

use std::error::Error as StdError;
use std::fmt;
use std::sync::Arc;

use axum::http::StatusCode;

use crate::i18n::{Language, Message, refusals};
use crate::message;

const BUSY_RETRY_SECONDS: i64 = 2;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An underlying error. It is shared, because one failed batch fails several requests.
pub type Cause = Arc<dyn StdError + Send + Sync>;

#[derive(Clone, Debug)]
pub enum Error {
    /// The request is wrong or not allowed, and nothing was changed. A 4xx.
    Refused(Refusal),
    /// The database cannot be reached or cannot take the change. Trying again may work. A 503.
    Unavailable {
        obstacle: Option<Obstacle>,
        cause: Cause,
    },
    /// A bug, damaged data, or a failure of the machine. A 500.
    Internal {
        /// What was being done or read, where the cause does not say.
        context: Option<String>,
        cause: Cause,
    },
}

/// Why a database that answers cannot be written to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("its disk is full or failing")]
    DiskFull,
    #[error("it is locked")]
    Locked,
    #[error("it is read-only")]
    ReadOnly,
}

impl fmt::Display for Error {
    /// Includes the causes, so that one field of a log line tells the whole story.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Self::Refused(refusal) => refusals().format(Language::ENGLISH, &refusal.message),
            Self::Unavailable { obstacle, cause } => match obstacle {
                Some(obstacle) => format!("database: {obstacle}: {}", describe(cause)),
                None => format!("database: {}", describe(cause)),
            },
            Self::Internal { context, cause } => match context {
                Some(context) => format!("{context}: {}", describe(cause)),
                None => describe(cause),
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
pub fn describe(error: &dyn StdError) -> String {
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

#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub kind: RefusalKind,
    /// The input at fault, by its name in the API and in forms.
    pub field: Option<String>,
    pub message: Message,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusalKind {
    Unreadable,
    Unauthenticated,
    Forbidden,
    NotFound,
    MethodNotAllowed,
    SlugTaken,
    Conflict,
    /// What was to be changed is no longer as the caller saw it.
    Stale,
    OverQuota,
    TooLarge,
    InvalidField,
    UnknownField,
    RateLimited {
        retry_after_seconds: i64,
    },
    Overloaded,
}

impl Error {
    pub fn refused(kind: RefusalKind, message: Message) -> Self {
        Self::Refused(Refusal {
            kind,
            field: None,
            message,
        })
    }

    pub fn at_field(kind: RefusalKind, field: &str, message: Message) -> Self {
        Self::Refused(Refusal {
            kind,
            field: Some(field.to_owned()),
            message,
        })
    }

    pub fn invalid(field: &str, message: Message) -> Self {
        Self::at_field(RefusalKind::InvalidField, field, message)
    }

    pub fn not_found() -> Self {
        Self::refused(RefusalKind::NotFound, message!("not-found"))
    }

    pub fn forbidden(message: Message) -> Self {
        Self::refused(RefusalKind::Forbidden, message)
    }

    /// For a change that the present state of things does not allow.
    pub fn conflict(message: Message) -> Self {
        Self::refused(RefusalKind::Conflict, message)
    }

    /// Wraps an error, or a sentence, that is not the user's doing.
    pub fn internal(cause: impl Into<Box<dyn StdError + Send + Sync>>) -> Self {
        Self::Internal {
            context: None,
            cause: cause.into().into(),
        }
    }

    /// As [`Self::internal`], with words that go before the cause's own.
    pub fn with_context(
        context: impl fmt::Display,
        cause: impl Into<Box<dyn StdError + Send + Sync>>,
    ) -> Self {
        Self::Internal {
            context: Some(context.to_string()),
            cause: cause.into().into(),
        }
    }

    /// Whether the request is to blame, and not the server.
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::Refused(_))
    }

    /// The HTTP status, and the `code` that the API promises to keep.
    pub fn status_and_code(&self) -> (StatusCode, &'static str) {
        match self {
            Self::Unavailable { .. } => (StatusCode::SERVICE_UNAVAILABLE, "unavailable"),
            Self::Internal { .. } => (StatusCode::INTERNAL_SERVER_ERROR, "internal"),
            Self::Refused(refusal) => match refusal.kind {
                RefusalKind::Unreadable => (StatusCode::BAD_REQUEST, "unreadable"),
                RefusalKind::Unauthenticated => (StatusCode::UNAUTHORIZED, "unauthenticated"),
                RefusalKind::Forbidden => (StatusCode::FORBIDDEN, "forbidden"),
                RefusalKind::NotFound => (StatusCode::NOT_FOUND, "not_found"),
                RefusalKind::MethodNotAllowed => {
                    (StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed")
                }
                RefusalKind::SlugTaken => (StatusCode::CONFLICT, "slug_taken"),
                RefusalKind::Conflict => (StatusCode::CONFLICT, "conflict"),
                RefusalKind::Stale => (StatusCode::PRECONDITION_FAILED, "precondition_failed"),
                RefusalKind::OverQuota => (StatusCode::FORBIDDEN, "over_quota"),
                RefusalKind::TooLarge => (StatusCode::PAYLOAD_TOO_LARGE, "too_large"),
                RefusalKind::InvalidField => (StatusCode::UNPROCESSABLE_ENTITY, "invalid_field"),
                RefusalKind::UnknownField => (StatusCode::UNPROCESSABLE_ENTITY, "unknown_field"),
                RefusalKind::RateLimited { .. } => (StatusCode::TOO_MANY_REQUESTS, "rate_limited"),
                RefusalKind::Overloaded => (StatusCode::SERVICE_UNAVAILABLE, "unavailable"),
            },
        }
    }

    /// For work that is turned away because too much of it is waiting.
    pub(crate) fn busy() -> Self {
        Self::refused(
            RefusalKind::RateLimited {
                retry_after_seconds: BUSY_RETRY_SECONDS,
            },
            message!("server-busy"),
        )
    }

    /// For a report that the report queue has no room or time for.
    pub(crate) fn overloaded() -> Self {
        Self::refused(RefusalKind::Overloaded, message!("server-busy"))
    }

    pub(crate) fn rate_limited(seconds: i64) -> Self {
        Self::refused(
            RefusalKind::RateLimited {
                retry_after_seconds: seconds,
            },
            message!("rate-limited", seconds = seconds),
        )
    }

    /// The same refusal, about another input.
    pub fn moved_to(self, field: &str) -> Self {
        match self {
            Self::Refused(refusal) => Self::at_field(refusal.kind, field, refusal.message),
            fault => fault,
        }
    }

    /// The same refusal, for a page that has no such input.
    pub fn without_field(self) -> Self {
        match self {
            Self::Refused(refusal) => Self::refused(refusal.kind, refusal.message),
            fault => fault,
        }
    }

    pub fn field(&self) -> Option<&str> {
        match self {
            Self::Refused(refusal) => refusal.field.as_deref(),
            _ => None,
        }
    }

    pub fn retry_after_seconds(&self) -> Option<i64> {
        match self {
            Self::Refused(Refusal {
                kind:
                    RefusalKind::RateLimited {
                        retry_after_seconds,
                    },
                ..
            }) => Some(*retry_after_seconds),
            Self::Refused(Refusal {
                kind: RefusalKind::Overloaded,
                ..
            }) => Some(BUSY_RETRY_SECONDS),
            _ => None,
        }
    }

    /// What to tell the user. The cause of a fault on our side goes to the log instead.
    pub fn report(&self, language: Language) -> String {
        let fault = match self {
            Self::Refused(refusal) => return refusals().format(language, &refusal.message),
            Self::Unavailable { obstacle, .. } => match obstacle {
                Some(Obstacle::DiskFull) => message!("database-disk-full"),
                Some(Obstacle::Locked) => message!("database-locked"),
                Some(Obstacle::ReadOnly) => message!("database-read-only"),
                None => message!("database-unavailable"),
            },
            Self::Internal { .. } => message!("internal-fault"),
        };
        tracing::error!(error = %self, "a request failed");
        refusals().format(language, &fault)
    }
}

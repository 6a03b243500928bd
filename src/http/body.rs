//! Reading a request body within limits of size and time.

use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use http_body_util::{BodyExt, LengthLimitError, Limited};

use crate::model::error::RefusalKind;
use crate::{Error, Result, message};

/// For a form that anyone may post, and so on every connection at once.
pub const PUBLIC_FORM_BYTES: usize = 64 << 10;

const BODY_TIMEOUT: Duration = Duration::from_secs(120);

/// A body that announces a length past the limit is refused unread.
pub async fn read_body(body: Body, limit: usize) -> Result<Bytes> {
    let size = || {
        if limit < 1 << 20 {
            format!("{} KiB", limit >> 10)
        } else {
            format!("{} MiB", limit >> 20)
        }
    };
    let too_large = || {
        Error::refused(
            RefusalKind::TooLarge,
            message!("body-too-large", limit = size()),
        )
    };
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(BODY_TIMEOUT, Limited::new(body, limit).collect()).await {
        Ok(Ok(collected)) => Ok(collected.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        _ => Err(Error::refused(
            RefusalKind::Unreadable,
            message!("body-cut-off"),
        )),
    }
}

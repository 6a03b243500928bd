//! Reading a request body within limits of size and time.

use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use http_body_util::{BodyExt, LengthLimitError, Limited};

use crate::model::error::RefusalKind;
use crate::{Error, Result, message};

const KIB: usize = 1 << 10;
/// The number of bytes in a mebibyte.
pub(crate) const MIB: usize = 1 << 20;

/// The size limit of a form that needs no sign-in. It is small, because anyone could post such a
/// form on every connection at once.
pub const PUBLIC_FORM_BYTES: usize = 64 * KIB;

/// How long a whole body may take to arrive.
const BODY_TIMEOUT: Duration = Duration::from_secs(120);

/// Reads a whole body of at most `limit` bytes. One that announces more is refused unread.
pub async fn read_body(body: Body, limit: usize) -> Result<Bytes> {
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large(limit));
    }
    let reading = Limited::new(body, limit).collect();
    match tokio::time::timeout(BODY_TIMEOUT, reading).await {
        Ok(Ok(collected)) => Ok(collected.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large(limit)),
        // The connection failed, or the time ran out.
        Ok(Err(_)) | Err(_) => Err(Error::refused(
            RefusalKind::Unreadable,
            message!("body-cut-off"),
        )),
    }
}

fn too_large(limit_bytes: usize) -> Error {
    let limit = if limit_bytes < MIB {
        format!("{} KiB", limit_bytes / KIB)
    } else {
        format!("{} MiB", limit_bytes / MIB)
    };
    Error::refused(
        RefusalKind::TooLarge,
        message!("body-too-large", limit = limit),
    )
}

//! Saving an upload to a temporary file, so that an import can read it several times.

use std::fs::File;
use std::io::{self, Write};
use std::pin::pin;
use std::time::Duration;

use axum::body::Bytes;
use futures_util::{Stream, StreamExt};

use crate::model::accounts::Actor;
use crate::model::error::RefusalKind;
use crate::{Duan, Error, Result, message};

/// The size of the largest file that can be uploaded for import.
pub const MAX_UPLOAD_MEBIBYTES: u64 = 512;
const MAX_UPLOAD_BYTES: u64 = MAX_UPLOAD_MEBIBYTES << 20;
/// An upload is given up if no data arrives for this long.
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);

/// Writes an upload to a temporary file, if the actor may import and is within the rate limit.
///
/// The file has no name, so it disappears with its handle, even after a crash. `declared_size` is
/// the length that the request gave, by which an oversized upload is refused before it is read.
pub async fn spool<E>(
    duan: &Duan,
    actor: Actor,
    declared_size: u64,
    chunks: impl Stream<Item = Result<Bytes, E>>,
) -> Result<File> {
    actor.check_editor()?;
    check_size(declared_size)?;
    if !actor.is_admin {
        let rate_limit = &duan.limits.throttles.imports;
        rate_limit.take(actor.user, duan.now()).await?;
    }

    let mut file = tempfile::tempfile_in(&duan.config.data_dir).map_err(write_error)?;
    let mut chunks = pin!(chunks);
    let mut size = 0;
    loop {
        let chunk = match tokio::time::timeout(IDLE_TIMEOUT, chunks.next()).await {
            Ok(Some(Ok(chunk))) => chunk,
            Ok(None) => return Ok(file),
            // The connection either broke or timed out.
            Ok(Some(Err(_))) | Err(_) => {
                let reason = message!("body-cut-off");
                return Err(Error::refused(RefusalKind::Unreadable, reason));
            }
        };
        size += chunk.len() as u64;
        check_size(size)?;
        file.write_all(&chunk).map_err(write_error)?;
    }
}

fn check_size(bytes: u64) -> Result<()> {
    if bytes > MAX_UPLOAD_BYTES {
        let limit = format!("{MAX_UPLOAD_MEBIBYTES} MiB");
        let reason = message!("body-too-large", limit = limit);
        return Err(Error::refused(RefusalKind::TooLarge, reason));
    }
    Ok(())
}

fn write_error(error: io::Error) -> Error {
    Error::with_context("cannot write an upload to the data directory", error)
}

//! Keeping an upload on disk while it is imported.

use std::fs::File;
use std::io::Write;
use std::pin::pin;
use std::time::Duration;

use axum::body::Bytes;
use futures_util::{Stream, StreamExt};

use crate::model::accounts::Actor;
use crate::model::error::RefusalKind;
use crate::{Duan, Error, Result, message};

pub const MAX_UPLOAD_MEBIBYTES: u64 = 512;
const SILENCE_LIMIT: Duration = Duration::from_secs(120);

/// The file has no name, so it is gone with its handle, also after a crash. `announced` is the length that the request gave.
pub async fn spool<E>(
    duan: &Duan,
    actor: Actor,
    announced: u64,
    pieces: impl Stream<Item = Result<Bytes, E>>,
) -> Result<File> {
    actor.check_editor()?;
    let check = |bytes: u64| match bytes > MAX_UPLOAD_MEBIBYTES << 20 {
        true => Err(Error::refused(
            RefusalKind::TooLarge,
            message!(
                "body-too-large",
                limit = format!("{MAX_UPLOAD_MEBIBYTES} MiB")
            ),
        )),
        false => Ok(()),
    };
    check(announced)?;
    if !actor.is_admin {
        duan.limits
            .throttles
            .imports
            .take(actor.user, duan.now())
            .await?;
    }
    let cut_off = || Error::refused(RefusalKind::Unreadable, message!("body-cut-off"));
    let (mut file, mut pieces, mut bytes) = (
        tempfile::tempfile_in(&duan.config.spool).map_err(Error::internal)?,
        pin!(pieces),
        0,
    );
    while let Some(piece) = tokio::time::timeout(SILENCE_LIMIT, pieces.next())
        .await
        .map_err(|_| cut_off())?
    {
        let piece = piece.map_err(|_| cut_off())?;
        bytes += piece.len() as u64;
        check(bytes)?;
        file.write_all(&piece).map_err(Error::internal)?;
    }
    Ok(file)
}

//! Adding new and changed links to the search index, in the background.
//!
//! Writing a link only adds it to a backlog, which the job in this module works off.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::model::links::trigrams;
use crate::store::links::search_index::{Document, SearchText};
use crate::{Duan, Error, Result, store};

const BATCH_SIZE: usize = 2048;
/// The pause when the backlog is empty, which is also the longest pause while it grows.
const IDLE_INTERVAL: Duration = Duration::from_secs(2);
/// While the backlog grows, the job pauses this many times as long as its last batch took.
const BUSY_PAUSE_FACTOR: u32 = 20;

/// Moves one batch of the backlog into the index, and returns how many links are left.
pub async fn update_index(duan: &Duan) -> Result<i64> {
    if !store::links::search_index::has_backlog(&mut duan.store.read().await?).await? {
        return Ok(0);
    }
    let mut db = duan.store.write().await?;
    let texts = store::links::search_index::take_backlog(&mut db, BATCH_SIZE).await?;
    let build_documents = || {
        texts
            .into_iter()
            .map(|SearchText { link, text }| Document {
                link,
                trigrams: trigrams::index_document(&text),
            })
            .collect()
    };
    let documents = tokio::task::spawn_blocking(build_documents)
        .await
        .map_err(|error| Error::with_context("cannot prepare links for the search index", error))?;
    store::links::search_index::insert(&mut db, documents).await?;
    db.commit().await?;
    // Counting reads the whole backlog, so other writers should not have to wait for it.
    Ok(store::links::search_index::backlog_length(&mut duan.store.read().await?).await?)
}

/// Keeps the index up to date for as long as the server runs.
///
/// It pauses between batches to let other writers in, and leaves them nearly all of the time while
/// links arrive faster than it indexes them.
pub async fn keep_indexed(duan: Arc<Duan>) {
    let mut previous_backlog = 0;
    loop {
        let started_at = Instant::now();
        let backlog = match update_index(&duan).await {
            Ok(remaining) => remaining,
            Err(error) => {
                tracing::debug!(%error, "could not update the search index");
                0
            }
        };
        let batch_time = started_at.elapsed();
        let pause = if backlog == 0 {
            IDLE_INTERVAL
        } else if backlog > previous_backlog {
            (BUSY_PAUSE_FACTOR * batch_time).min(IDLE_INTERVAL)
        } else {
            batch_time / 2
        };
        previous_backlog = backlog;
        tokio::time::sleep(pause).await;
    }
}

//! Fills the slug cache when a server starts, so that a link's first visit needs no query.
//!
//! The most clicked links come first, and then all links from the newest on, until the cache is
//! full. Warming evicts nothing, and does not use the connections of visitors' lookups.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::memory::ReadStart;
use super::table::Full;
use crate::model::clicks::Audience;
use crate::model::links::LinkId;
use crate::store::links::slugs::KeyedEntry;
use crate::store::links::warming::{self, SlugBatch};
use crate::store::{MAX_ROWS, Store};
use crate::{Duan, Error, Result};

/// How many of the most clicked links come first. They lie scattered in the database, so each takes
/// several times as long to read as a link in order.
const MOST_CLICKED_LINKS: i64 = 50_000;
/// How long warming waits before it asks a database again that was unavailable.
const RETRY_DELAY: Duration = Duration::from_secs(1);

/// The links of one batch.
#[derive(Clone, Copy)]
enum Links<'a> {
    Listed(&'a [LinkId]),
    NewestBefore(LinkId),
}

/// A batch, with the moment before it was read.
struct ReadBatch {
    start: ReadStart,
    batch: SlugBatch,
}

/// Fills the cache once. Whatever it leaves out is loaded when a visitor asks for it.
pub async fn warm(duan: Arc<Duan>) {
    if let Err(error) = fill(&duan).await {
        tracing::warn!(%error, "could not load all links into the cache");
    }
    duan.cache.has_warmed.store(true, Ordering::Relaxed);
}

async fn fill(duan: &Duan) -> Result<()> {
    let most_clicked = find_most_clicked(&duan.store)
        .await
        .unwrap_or_else(|error| {
            tracing::debug!(%error, "the cache is filled without regard to clicks");
            Vec::new()
        });
    for links in most_clicked.chunks(MAX_ROWS) {
        let read = read_when_available(duan, Links::Listed(links)).await?;
        if add_to_cache(duan, read).is_err() {
            return Ok(());
        }
    }

    let mut end = LinkId(i64::MAX);
    loop {
        let read = read_when_available(duan, Links::NewestBefore(end)).await?;
        let Some(oldest_link) = read.batch.oldest_link else {
            return Ok(());
        };
        if add_to_cache(duan, read).is_err() {
            return Ok(());
        }
        end = oldest_link;
    }
}

async fn find_most_clicked(store: &Store) -> Result<Vec<LinkId>> {
    store
        .report(Audience::Member, |mut db| async move {
            Ok(warming::most_clicked(&mut db, MOST_CLICKED_LINKS).await?)
        })
        .await
}

/// Reads a batch, and keeps trying for as long as the database is unavailable.
async fn read_when_available(duan: &Duan, links: Links<'_>) -> Result<ReadBatch> {
    loop {
        let start = duan.cache.slugs.start_read();
        match read(&duan.store, links).await {
            Ok(batch) => return Ok(ReadBatch { start, batch }),
            Err(Error::Unavailable { .. }) => tokio::time::sleep(RETRY_DELAY).await,
            Err(error) => return Err(error),
        }
    }
}

async fn read(store: &Store, links: Links<'_>) -> Result<SlugBatch> {
    let mut db = store.read().await?;
    let batch = match links {
        Links::Listed(links) => warming::slugs_of(&mut db, links).await?,
        Links::NewestBefore(end) => warming::slugs_before(&mut db, end).await?,
    };
    Ok(batch)
}

fn add_to_cache(duan: &Duan, read: ReadBatch) -> Result<(), Full> {
    // A new policy is installed before the cache is cleared. So either this is the current policy,
    // or the clearing is still to come, or it has made the cache refuse this batch.
    let site = duan.site();
    for KeyedEntry { key, mut entry } in read.batch.slugs {
        entry.apply_policy(&site.policy);
        duan.cache.slugs.warm(read.start, &key, &entry)?;
    }
    Ok(())
}

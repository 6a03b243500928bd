//! The change feed, by which changes to links reach the caches of all processes.
//!
//! A transaction that affects redirects records the keys of the slugs that it touched, each under
//! the next change number. Every process polls for new numbers and invalidates those keys. A slug's
//! *key* is its text without letter case or trailing punctuation. The feed also has an *epoch*,
//! which is replaced when nothing that was cached can be trusted, as after a restore.

use std::sync::Arc;
use std::time::Duration;

use crate::model::links::LinkId;
use crate::store::site::changes::{self, FeedPosition};
use crate::store::{self, Connection, Purpose, Store};
use crate::{Duan, Error, Result};

const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// A poll is given up after this long, so that a hanging connection is replaced by a fresh one.
const POLL_TIMEOUT: Duration = Duration::from_secs(5);

/// The slug keys that a transaction touched.
#[derive(Default)]
pub struct Changes {
    /// The keys of slugs that were edited or deleted. Caches may hold them, so they go into the
    /// feed.
    pub changed: Vec<String>,
    /// The keys of new slugs. Caches hold them at most as misses, which soon expire by themselves,
    /// so they stay out of the feed.
    pub created: Vec<String>,
}

impl Changes {
    /// Marks every slug of these links as changed.
    pub async fn for_links(db: &mut Connection, links: &[LinkId]) -> Result<Self> {
        Ok(Self {
            changed: store::links::slugs::keys_of(db, links).await?,
            created: Vec::new(),
        })
    }

    /// Records the changes in the feed and commits the transaction. This process's cache is
    /// invalidated at once, without waiting for the next poll.
    pub async fn commit(self, duan: &Duan, mut db: Connection) -> Result<()> {
        let last_number = changes::record(&mut db, &self.changed).await?;
        db.commit().await?;
        duan.cache.recent_changes.record(&self.changed, last_number);
        duan.cache.slugs.invalidate(&self.changed);
        duan.cache.slugs.forget_misses(&self.created);
        Ok(())
    }
}

/// Polls the feed forever. While the database is unreachable, the cache is served as it is.
pub async fn follow_changes(duan: Arc<Duan>) {
    let mut was_failing = false;
    loop {
        tokio::time::sleep(POLL_INTERVAL).await;
        let outcome = catch_up_with_timeout(&duan).await;
        // An outage is logged only when it begins and when it ends.
        match &outcome {
            Err(error) if !was_failing => {
                tracing::warn!(%error, "cannot follow changes; serving cached links")
            }
            Ok(()) if was_failing => tracing::info!("following changes again"),
            _ => {}
        }
        was_failing = outcome.is_err();
    }
}

async fn catch_up_with_timeout(duan: &Duan) -> Result<()> {
    let outcome = tokio::time::timeout(POLL_TIMEOUT, catch_up(duan)).await;
    match outcome {
        Ok(result) => result,
        Err(elapsed) => {
            duan.store.reconnect(Purpose::Feed);
            Err(Error::internal(elapsed))
        }
    }
}

/// Applies what other processes have changed since the last call.
pub async fn catch_up(duan: &Duan) -> Result<()> {
    // The lock is held to the end, so that only one caller applies changes at a time.
    let mut applied = duan.cache.slugs.feed_position.lock().await;
    let mut db = duan.store.read_for(Purpose::Feed).await?;
    let mut latest = changes::latest(&mut db).await?;
    if latest == *applied {
        return Ok(());
    }
    // If the feed's number goes down, the database was rolled back. Redis then holds entries under
    // numbers that will be used again, so the process starts a new epoch.
    if latest.epoch == applied.epoch && latest.number < applied.number {
        begin_epoch(&duan.store).await?;
        latest = changes::latest(&mut db).await?;
    }
    let changed_keys = changes::keys_between(&mut db, applied.number, latest.number).await?;
    let was_cap_added =
        store::links::caps::is_added_cap_among_changes(&mut db, applied.number, latest.number)
            .await?;
    drop(db);

    update_caches(duan, *applied, latest, &changed_keys).await?;
    if was_cap_added {
        // A link was given a click cap, and the clicks in this process's journal count towards it.
        duan.clicks.added_caps.request_drain();
    }
    if latest.epoch != applied.epoch {
        // A new epoch also voids the sequence numbers that this process had leased for short codes.
        let issuer = &duan.links.issuer;
        issuer.reload(&duan.store, &duan.config.codes).await?;
    }
    *applied = latest;
    Ok(())
}

/// Starts a new epoch, which makes every process drop its cache and ignore what Redis holds.
pub(super) async fn begin_epoch(store: &Store) -> Result<()> {
    let mut db = store.write().await?;
    changes::begin_epoch(&mut db).await?;
    db.commit().await?;
    Ok(())
}

/// Moves the caches from the position `applied` to `latest`. The whole slug cache is dropped if the
/// epoch or the site settings have changed, or if the feed no longer has all changes in between.
async fn update_caches(
    duan: &Duan,
    applied: FeedPosition,
    latest: FeedPosition,
    changed_keys: &[String],
) -> Result<()> {
    let is_same_site = latest.epoch == applied.epoch && latest.site_version == applied.site_version;
    if !is_same_site {
        // The site is replaced before the slugs are dropped, so that the links that fill the cache
        // again are checked against the new policy.
        let site = store::site::load(&duan.store, &duan.config.public_url).await?;
        duan.cache.replace_site(site);
    }
    duan.cache.recent_changes.advance(latest, changed_keys);
    let has_every_change = changed_keys.len() as i64 == latest.number - applied.number;
    if is_same_site && has_every_change {
        duan.cache.slugs.invalidate(changed_keys);
    } else {
        duan.cache.slugs.clear();
    }
    Ok(())
}

//! How changes to links reach the caches of all processes.

use std::sync::Arc;
use std::time::Duration;

use crate::model::links::LinkId;
use crate::store::{self, Connection, Purpose};
use crate::{Duan, Error, Result};

const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// A connection that hangs must not keep the feed from trying a fresh one.
const POLL_TIMEOUT: Duration = Duration::from_secs(5);

/// The slug keys that a transaction touched.
#[derive(Default)]
pub struct Changes {
    /// Caches may hold these, so they go into the feed.
    pub changed: Vec<String>,
    /// Caches hold these at most as misses, which soon lapse by themselves.
    pub created: Vec<String>,
}

impl Changes {
    pub async fn to_links(db: &mut Connection, links: &[LinkId]) -> Result<Self> {
        Ok(Self {
            changed: store::links::slugs::keys_of(db, links).await?,
            created: Vec::new(),
        })
    }

    /// Commits the transaction with its changes, and lets this process see them at once.
    pub async fn commit(self, duan: &Duan, mut db: Connection) -> Result<()> {
        let last = store::site::changes::record(&mut db, &self.changed).await?;
        db.commit().await?;
        duan.cache.recent_changes.note(&self.changed, last);
        duan.cache.slugs.invalidate(&self.changed);
        duan.cache.slugs.forget_misses(&self.created);
        Ok(())
    }
}

/// Applies what other processes have changed since the last call.
pub async fn catch_up(duan: &Duan) -> Result<()> {
    let mut seen = duan.cache.slugs.feed_position.lock().await;
    let mut db = duan.store.read_for(Purpose::Feed).await?;
    let mut latest = store::site::changes::latest(&mut db).await?;
    if latest == *seen {
        return Ok(());
    }
    if latest.epoch == seen.epoch && latest.number < seen.number {
        // The database was rolled back, and Redis holds entries under numbers that will be given again.
        let mut writer = duan.store.write().await?;
        store::site::changes::begin_epoch(&mut writer).await?;
        writer.commit().await?;
        latest = store::site::changes::latest(&mut db).await?;
    }
    let keys = store::site::changes::between(&mut db, seen.number, latest.number).await?;
    let is_cap_added =
        store::links::caps::is_added_cap_among_changes(&mut db, seen.number, latest.number).await?;
    drop(db);
    let is_same_site = (latest.epoch, latest.site_version) == (seen.epoch, seen.site_version);
    if !is_same_site {
        // Before the cache is dropped, so that what fills it again is judged by the new policy.
        let site = store::site::load(&duan.store, &duan.config.public_url).await?;
        duan.cache.replace_site(site);
    }
    duan.cache.recent_changes.advance(latest, &keys);
    if is_same_site && keys.len() as i64 == latest.number - seen.number {
        duan.cache.slugs.invalidate(&keys);
    } else {
        duan.cache.slugs.clear();
    }
    if is_cap_added {
        duan.clicks.added_caps.count_soon();
    }
    if latest.epoch != seen.epoch {
        duan.links
            .issuer
            .reload(&duan.store, &duan.config.codes)
            .await?;
    }
    *seen = latest;
    Ok(())
}

/// Never returns. While the database does not answer, the cache is served as it is.
pub async fn follow_changes(duan: Arc<Duan>) {
    let mut is_cut_off = false;
    loop {
        tokio::time::sleep(POLL_INTERVAL).await;
        let outcome = tokio::time::timeout(POLL_TIMEOUT, catch_up(&duan)).await;
        let outcome = outcome
            .inspect_err(|_| duan.store.reconnect(Purpose::Feed))
            .map_err(Error::internal)
            .flatten();
        match &outcome {
            Err(error) if !is_cut_off => {
                tracing::warn!(%error, "cannot follow changes; serving cached links")
            }
            Ok(()) if is_cut_off => tracing::info!("following changes again"),
            _ => {}
        }
        is_cut_off = outcome.is_err();
    }
}

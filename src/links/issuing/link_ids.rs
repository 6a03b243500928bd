//! Advancing link ids with the clock, so that no id is used twice after a backup is restored.
//!
//! A restored database has forgotten the links made since its backup, while scripts, open pages
//! and click journals still hold their ids. The id counter is therefore tied to the age of the
//! installation. It grows faster than links can be made, so a new id lies above all forgotten ones.

use std::sync::atomic::{AtomicI64, Ordering};

use crate::{Duan, Result, store};

/// How fast the counter grows. This is about three times the rate of bulk creation.
const IDS_PER_SECOND: i64 = 50_000;
/// For this long a new installation, which is still being tried out, numbers its links 1, 2, 3.
const CONSECUTIVE_IDS_SECONDS: i64 = 60 * 60;
/// The clock never raises the counter beyond this, because statistics hold an id in six bytes. The
/// limit is reached after 89 years, and leaves as many ids again.
const MAX_ID_BY_CLOCK: i64 = 1 << 47;
/// How often the counter is raised. This is shorter than a database failover, after which a
/// running process may find itself on an older copy.
const CHECK_INTERVAL_SECONDS: u64 = 10;
/// The value of [`LinkIds::checked_at`] that makes a check due.
const NEVER: i64 = 0;

/// Keeps the database's counter of link ids in step with the clock.
#[derive(Default)]
pub(in crate::links) struct LinkIds {
    /// When the counter was last checked, in Unix seconds.
    checked_at: AtomicI64,
}

impl LinkIds {
    /// Raises the counter to where the clock says it should be, unless that was done just now.
    ///
    /// Call this before storing links. It may write, so the caller must hold no transaction.
    pub async fn advance_to_clock(&self, duan: &Duan) -> Result<()> {
        let now = duan.now().as_second();
        if now.abs_diff(self.checked_at.load(Ordering::Acquire)) < CHECK_INTERVAL_SECONDS {
            return Ok(());
        }
        let installed_at = store::links::ids::installed_at(&mut duan.store.read().await?).await?;
        let age_seconds = installed_at.map_or(0, |time| now - time.as_second());
        if age_seconds >= CONSECUTIVE_IDS_SECONDS {
            let last_id = (age_seconds * IDS_PER_SECOND).min(MAX_ID_BY_CLOCK);
            let mut db = duan.store.write().await?;
            store::links::ids::raise_to(&mut db, last_id).await?;
            db.commit().await?;
        }
        self.checked_at.store(now, Ordering::Release);
        Ok(())
    }

    /// Makes the next [`Self::advance_to_clock`] check the counter, however recent the last was.
    pub fn force_next_check(&self) {
        self.checked_at.store(NEVER, Ordering::Release);
    }
}

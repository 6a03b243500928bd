//! Link ids that keep up with the clock.
//!
//! A database that was put back from a copy has forgotten the links made since, while scripts, open
//! pages and journals still hold their ids. The clock has moved on faster than links can be made,
//! so a new link's id lies above all of those.

use std::sync::atomic::{AtomicI64, Ordering};

use crate::{Duan, Result, store};

/// About three times the rate of bulk creation.
const IDS_PER_SECOND: i64 = 50_000;
/// For so long a new installation, which is still being tried out, numbers its links 1, 2, 3.
const CONSECUTIVE_SECONDS: i64 = 60 * 60;
/// Statistics hold an id in six bytes. The clock reaches this after 89 years, and leaves as many ids again.
const HIGHEST_BY_CLOCK: i64 = 1 << 47;
/// Shorter than a failover, after which a process that goes on running may meet an older database.
const CHECK_INTERVAL_SECONDS: u64 = 10;

#[derive(Default)]
pub(in crate::links) struct LinkIds {
    /// In seconds since 1970; 0 if a check is due.
    checked_at: AtomicI64,
}

impl LinkIds {
    /// To be called before links are stored. It may write, so the caller must hold no transaction.
    pub async fn keep_up(&self, duan: &Duan) -> Result<()> {
        let now = duan.now().as_second();
        if now.abs_diff(self.checked_at.load(Ordering::Acquire)) < CHECK_INTERVAL_SECONDS {
            return Ok(());
        }
        let installed_at = store::links::ids::installed_at(&mut duan.store.read().await?).await?;
        let age = installed_at.map_or(0, |time| now - time.as_second());
        if age >= CONSECUTIVE_SECONDS {
            let last_id = (age * IDS_PER_SECOND).min(HIGHEST_BY_CLOCK);
            let mut db = duan.store.write().await?;
            store::links::ids::raise_to(&mut db, last_id).await?;
            db.commit().await?;
        }
        self.checked_at.store(now, Ordering::Release);
        Ok(())
    }

    pub fn check_again(&self) {
        self.checked_at.store(0, Ordering::Release);
    }
}

//! The regular work behind the admin area.

use std::sync::Arc;
use std::time::Duration;

use crate::{Duan, Result, audit, store};

const DAY: jiff::SignedDuration = jiff::SignedDuration::from_hours(24);
const INTERVAL: Duration = Duration::from_secs(60);
const ROUNDS_BETWEEN_TIDYING: u64 = 60;

/// Forgets what has lapsed, and finishes marking links if that was cut short.
pub async fn tidy(duan: &Arc<Duan>) -> Result<()> {
    let mut db = duan.store.write().await?;
    store::invitations::delete_expired(&mut db, duan.now()).await?;
    store::password_resets::delete_expired(&mut db, duan.now()).await?;
    audit::forget_old(duan, &mut db).await?;
    store::keyed_calls::delete_before(&mut db, duan.now() - DAY).await?;
    store::imports::delete_before(&mut db, duan.now() - DAY).await?;
    store::deliveries::delete_ended_before(&mut db, duan.now() - DAY * 7).await?;
    db.commit().await?;
    super::links::mark_blocked(duan.clone()).await
}

/// Never returns.
pub async fn tidy_regularly(duan: Arc<Duan>) {
    for round in 0.. {
        let tidied = if round % ROUNDS_BETWEEN_TIDYING == 0 { tidy(&duan).await } else { Ok(()) };
        if let Err(error) = tidied.and(duan.unknown_slugs.store(&duan).await) {
            tracing::warn!(%error, "could not tidy the admin area's records");
        }
        tokio::time::sleep(INTERVAL).await;
    }
}

//! The regular work behind the admin area.

use std::sync::Arc;
use std::time::Duration;

use crate::runtime::leases;
use crate::{Duan, Result, audit, store};

const DAY: jiff::SignedDuration = jiff::SignedDuration::from_hours(24);
const INTERVAL: jiff::SignedDuration = jiff::SignedDuration::from_hours(1);
const UNKNOWN_SLUGS_INTERVAL: Duration = Duration::from_secs(60);

/// Forgets what has lapsed, and finishes marking links if that was cut short.
pub async fn tidy(duan: &Arc<Duan>) -> Result<()> {
    let mut db = duan.store.write().await?;
    store::accounts::invitations::delete_expired(&mut db, duan.now()).await?;
    store::accounts::password_resets::delete_expired(&mut db, duan.now()).await?;
    store::site::form_answers::delete_expired(&mut db, duan.now()).await?;
    audit::forget_old(duan, &mut db).await?;
    store::links::idempotency::delete_before(&mut db, duan.now() - DAY).await?;
    store::site::imports::delete_before(&mut db, duan.now() - DAY).await?;
    store::webhooks::deliveries::delete_ended_before(&mut db, duan.now() - DAY * 7).await?;
    db.commit().await?;
    crate::site::blocked_links::mark_blocked(duan.clone()).await
}

/// Never returns.
pub async fn tidy_regularly(duan: Arc<Duan>) {
    let own_counts = async {
        loop {
            tokio::time::sleep(UNKNOWN_SLUGS_INTERVAL).await;
            if let Err(error) = duan.visits.unknown_slugs.store(&duan).await {
                tracing::warn!(%error, "could not store the counts of unknown slugs");
            }
        }
    };
    tokio::join!(
        own_counts,
        leases::run_regularly(&duan, "records", INTERVAL, || tidy(&duan))
    );
}

//! Regular maintenance: deletes expired records, and stores the counts of visits to unknown slugs.

use std::sync::Arc;
use std::time::Duration;

use jiff::SignedDuration;

use crate::runtime::leases;
use crate::site::blocked_links;
use crate::{Duan, Result, audit, store};

const CLEAN_UP_INTERVAL: SignedDuration = SignedDuration::from_hours(1);
const UNKNOWN_SLUGS_INTERVAL: Duration = Duration::from_secs(60);
const IDEMPOTENCY_RETENTION: SignedDuration = SignedDuration::from_hours(24);
const IMPORT_RETENTION: SignedDuration = SignedDuration::from_hours(24);
const DELIVERY_RETENTION: SignedDuration = SignedDuration::from_hours(7 * 24);
/// How long the certificate of a removed domain is kept after it has expired.
const CERTIFICATE_RETENTION: SignedDuration = SignedDuration::from_hours(7 * 24);
/// How long the alerts of a node that has stopped are kept.
const ALERT_RETENTION: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Deletes expired records, and finishes updating the links' `is_blocked` flags if that was
/// interrupted after a change to the policy.
pub async fn clean_up(duan: &Arc<Duan>) -> Result<()> {
    let mut db = duan.store.write().await?;
    store::accounts::invitations::delete_expired(&mut db, duan.now()).await?;
    store::accounts::password_resets::delete_expired(&mut db, duan.now()).await?;
    store::site::form_answers::delete_expired(&mut db, duan.now()).await?;
    audit::delete_expired(duan, &mut db).await?;
    store::links::idempotency::delete_before(&mut db, duan.now() - IDEMPOTENCY_RETENTION).await?;
    store::site::imports::delete_before(&mut db, duan.now() - IMPORT_RETENTION).await?;
    store::webhooks::deliveries::delete_ended_before(&mut db, duan.now() - DELIVERY_RETENTION)
        .await?;
    store::site::certificates::delete_abandoned(&mut db, duan.now() - CERTIFICATE_RETENTION)
        .await?;
    store::site::alerts::delete_before(&mut db, duan.now() - ALERT_RETENTION).await?;
    db.commit().await?;
    blocked_links::update_flags(duan.clone()).await
}

/// Runs the maintenance for as long as the process lives. Every node stores its own counts of
/// unknown slugs, but only the node that holds the lease deletes expired records.
pub async fn clean_up_regularly(duan: Arc<Duan>) {
    tokio::join!(
        store_unknown_slugs_regularly(&duan),
        leases::run_regularly(&duan, "records", CLEAN_UP_INTERVAL, || clean_up(&duan))
    );
}

async fn store_unknown_slugs_regularly(duan: &Duan) {
    loop {
        tokio::time::sleep(UNKNOWN_SLUGS_INTERVAL).await;
        if let Err(error) = duan.visits.unknown_slugs.flush(duan).await {
            tracing::warn!(%error, "could not store the counts of unknown slugs");
        }
    }
}

//! Runs a periodic job on only one node, however many nodes there are.
//!
//! A node claims a lease on the job's name in the database, renews it while it works, and finally
//! records that the job is done.

use std::time::Duration;

use jiff::SignedDuration;

use crate::store::site::leases;
use crate::{Duan, Error, Result};

/// A job that failed, or whose node died, can be claimed again once its lease has run out.
const LEASE_DURATION: SignedDuration = SignedDuration::from_mins(2);
const RENEWALS_PER_LEASE: u32 = 4;
/// The longest time between two checks of whether a job is due.
const CHECK_INTERVAL: Duration = Duration::from_secs(60);

/// Runs the job called `name` whenever it is due, forever. A failure is only logged.
pub(crate) async fn run_regularly<Work>(
    duan: &Duan,
    name: &str,
    interval: SignedDuration,
    work: impl Fn() -> Work,
) where
    Work: Future<Output = Result<()>>,
{
    loop {
        if let Err(error) = run_if_due(duan, name, interval, work()).await {
            tracing::warn!(job = name, %error, "a regular job failed");
        }
        tokio::time::sleep(CHECK_INTERVAL.min(interval.unsigned_abs())).await;
    }
}

/// Runs `work`, unless a node is running the job called `name` or has finished it within
/// `interval`. If the lease is lost to another node, the work is cancelled.
pub async fn run_if_due(
    duan: &Duan,
    name: &str,
    interval: SignedDuration,
    work: impl Future<Output = Result<()>>,
) -> Result<()> {
    run_under_lease(duan, name, interval, LEASE_DURATION, work).await
}

/// Runs `work`, unless a node is running the job called `name`. If this node dies, another can
/// begin after `lease_duration`.
pub(crate) async fn run_alone(
    duan: &Duan,
    name: &str,
    lease_duration: SignedDuration,
    work: impl Future<Output = Result<()>>,
) -> Result<()> {
    run_under_lease(duan, name, SignedDuration::ZERO, lease_duration, work).await
}

async fn run_under_lease(
    duan: &Duan,
    name: &str,
    interval: SignedDuration,
    lease_duration: SignedDuration,
    work: impl Future<Output = Result<()>>,
) -> Result<()> {
    let holder_id = fastrand::i64(..);
    let mut db = duan.store.write().await?;
    let is_claimed = leases::claim(
        &mut db,
        name,
        holder_id,
        duan.now(),
        lease_duration,
        interval,
    )
    .await?;
    db.commit().await?;
    if !is_claimed {
        return Ok(());
    }

    tokio::select! {
        outcome = work => outcome?,
        () = renew_until_lost(duan, name, holder_id, lease_duration) => {
            return Err(Error::internal("another node has taken it over"));
        }
    }

    let mut db = duan.store.write().await?;
    leases::finish(&mut db, name, holder_id, duan.now()).await?;
    db.commit().await?;
    Ok(())
}

/// Keeps renewing the lease, and returns only when another node has taken it. After a database
/// error, it tries again at the next interval.
async fn renew_until_lost(duan: &Duan, name: &str, holder_id: i64, lease_duration: SignedDuration) {
    loop {
        tokio::time::sleep(lease_duration.unsigned_abs() / RENEWALS_PER_LEASE).await;
        if let Ok(is_still_held) = renew(duan, name, holder_id, lease_duration).await
            && !is_still_held
        {
            return;
        }
    }
}

/// Extends the lease, and returns whether `holder_id` still held it.
async fn renew(
    duan: &Duan,
    name: &str,
    holder_id: i64,
    lease_duration: SignedDuration,
) -> Result<bool> {
    let mut db = duan.store.write().await?;
    let is_still_held =
        leases::renew(&mut db, name, holder_id, duan.now() + lease_duration).await?;
    db.commit().await?;
    Ok(is_still_held)
}

//! Regular work that is done once, however many nodes there are.

use std::time::Duration;

use jiff::SignedDuration;

use crate::{Duan, Error, Result, store};

/// Work that failed, or whose node died, is taken up again after this.
const LEASE: SignedDuration = SignedDuration::from_mins(2);
const RENEWAL_INTERVAL: Duration = Duration::from_secs(30);
const LOOK_INTERVAL: Duration = Duration::from_secs(60);

/// Does the work, unless a node is at it or has done it within `interval`.
pub async fn run_if_due(
    duan: &Duan,
    name: &str,
    interval: SignedDuration,
    work: impl Future<Output = Result<()>>,
) -> Result<()> {
    let (holder, mut db) = (fastrand::i64(..), duan.store.write().await?);
    let is_ours =
        store::site::leases::claim(&mut db, name, holder, duan.now(), LEASE, interval).await?;
    db.commit().await?;
    if !is_ours {
        return Ok(());
    }
    tokio::select! {
        outcome = work => outcome?,
        () = hold(duan, name, holder) => return Err(Error::internal("another node has taken it over")),
    }
    let mut db = duan.store.write().await?;
    store::site::leases::finish(&mut db, name, holder, duan.now()).await?;
    Ok(db.commit().await?)
}

/// Returns once the lease is lost.
async fn hold(duan: &Duan, name: &str, holder: i64) {
    loop {
        tokio::time::sleep(RENEWAL_INTERVAL).await;
        let renewed = async {
            let mut db = duan.store.write().await?;
            let is_ours =
                store::site::leases::renew(&mut db, name, holder, duan.now() + LEASE).await?;
            db.commit().await.map(|()| is_ours)
        };
        if matches!(renewed.await, Ok(false)) {
            return;
        }
    }
}

/// Never returns.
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
        tokio::time::sleep(LOOK_INTERVAL.min(interval.unsigned_abs())).await;
    }
}

//! Forgetting on time: salts and visitor hashes, and single clicks past their retention.

use std::sync::Arc;

use jiff::SignedDuration;

use super::stored::first_day_with_salt;
use crate::model::clicks::click::day_of;
use crate::runtime::leases;
use crate::{Duan, Result, store, webhooks};

const INTERVAL: SignedDuration = SignedDuration::from_mins(10);

/// Single clicks go by whole UTC days, once all of a day is older than `retention`.
pub async fn tidy(duan: &Duan, retention: Option<SignedDuration>) -> Result<()> {
    let now = duan.now();
    let mut db = duan.store.write().await?;
    store::links::gate_passes::delete_lapsed(&mut db, now).await?;
    store::clicks::visitors::forget_before(&mut db, first_day_with_salt(now)).await?;
    db.commit().await?;

    let Some(retention) = retention else {
        return Ok(());
    };
    let first_kept_day = day_of(now.as_second() - retention.as_secs());
    webhooks::give_up_old_clicks(duan, first_kept_day).await?;
    loop {
        let mut db = duan.store.write().await?;
        let pruned = store::clicks::blocks::prune_some(&mut db, first_kept_day).await?;
        db.commit().await?;
        if pruned == 0 {
            return Ok(());
        }
    }
}

/// Never returns.
pub async fn tidy_regularly(duan: Arc<Duan>, retention: Option<SignedDuration>) {
    leases::run_regularly(&duan, "clicks", INTERVAL, || tidy(&duan, retention)).await
}

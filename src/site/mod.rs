//! Changes to the site's domains and policy. Every process holds a copy of both, and reloads it
//! when the change feed announces a change.

pub(crate) mod blocked_links;
pub mod domains;
pub mod lost_domains;
pub mod own_domains;
pub mod policy;
pub mod reachability;

use crate::cache::feed;
use crate::store::{self, Connection};
use crate::{Duan, Result};

/// Begins a transaction that changes the domains or the policy. It holds a lock, so that such
/// transactions run one at a time.
async fn begin_change(duan: &Duan) -> Result<Connection> {
    let mut db = duan.store.write().await?;
    db.advisory_lock("site").await?;
    Ok(db)
}

/// Announces the change in the change feed and commits it. This process has reloaded its own copy
/// by the time that this returns.
async fn commit_change(duan: &Duan, mut db: Connection) -> Result<()> {
    store::site::changes::record_site_change(&mut db).await?;
    db.commit().await?;
    feed::catch_up(duan).await
}

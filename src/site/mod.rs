//! Changing the domains and the policy. Every process then reloads its copy of them.

pub mod blocked_links;
pub mod domains;
pub mod policy;

use crate::cache::feed;
use crate::store::{self, Connection};
use crate::{Duan, Result};

/// Such transactions take turns.
async fn begin_change(duan: &Duan) -> Result<Connection> {
    let mut db = duan.store.write().await?;
    db.take_turn("site").await?;
    Ok(db)
}

/// This process sees the change at once.
async fn commit_change(duan: &Duan, mut db: Connection) -> Result<()> {
    store::site::changes::record_site_change(&mut db).await?;
    db.commit().await?;
    feed::catch_up(duan).await
}

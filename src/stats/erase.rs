//! Erases a link's statistics at a member's request.

use std::sync::Arc;

use crate::model::accounts::Actor;
use crate::model::clicks::Counts;
use crate::model::links::LinkId;
use crate::{Duan, Result, clicks, links, store};

/// Erases all clicks of a link. The link goes on working, and counts from zero again.
/// Returns the counts that it had.
pub async fn erase_statistics(duan: &Arc<Duan>, actor: Actor, link: LinkId) -> Result<Counts> {
    actor.check_editor()?;
    let link = links::find(duan, actor, link).await?;
    link.check_changeable()?;
    // Clicks that any node counts later are left out if they are older than the erasure. They have
    // only whole seconds, so the erasure must fall on the start of one.
    let erased_at = duan.config.clock.wait_for_next_second().await;
    // The counts that are returned should include this node's latest clicks.
    clicks::try_to_count_journal(duan).await;
    let counts = links::find(duan, actor, link.id).await?.counts;
    let mut db = duan.store.write().await?;
    clicks::erase(&mut db, &[link.id]).await?;
    store::clicks::totals::set_erased_at(&mut db, link.id, erased_at).await?;
    db.commit().await?;
    Ok(counts)
}

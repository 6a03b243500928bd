//! Takes links' clicks out of a workspace's statistics, to erase them or to move them to another.
//!
//! Only the totals change here, and each link gets a mark. Reports heed the marks at once, and a
//! sweep in the background rewrites the roll-ups and blocks. So the cost here goes by the number of
//! links, however many clicks they have. Their conversions, which are plain rows, change at once.

use crate::Result;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::link_counts::LinkCounts;
use crate::model::links::LinkId;
use crate::store::clicks::count_tail::WorkspaceCounts;
use crate::store::clicks::{imported_counts, removals, totals};
use crate::store::{Connection, conversions};

/// Erases all statistics of the links, within the caller's transaction.
pub async fn erase(db: &mut Connection, links: &[LinkId]) -> Result<()> {
    let dated_visits = totals::lock_statistics(db, links).await?;
    removals::mark(db, links, None).await?;
    for WorkspaceCounts { workspace, by_link } in dated_visits {
        let losses = by_link.entries().iter().map(|entry| entry.negated());
        let by_link = LinkCounts::new(losses.collect());
        totals::add(db, &WorkspaceCounts { workspace, by_link }).await?;
    }
    conversions::erase(db, links).await?;
    Ok(imported_counts::erase(db, links).await?)
}

/// Gives the links' clicks to the workspace `target`. The caller then moves the links themselves,
/// and with them their all-time totals.
pub async fn move_to_workspace(
    db: &mut Connection,
    links: &[LinkId],
    target: WorkspaceId,
) -> Result<()> {
    totals::lock_statistics(db, links).await?;
    conversions::move_to(db, links, target).await?;
    Ok(removals::mark(db, links, Some(target)).await?)
}

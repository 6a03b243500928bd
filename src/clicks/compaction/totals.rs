//! Adds the tail of counts to the links' all-time totals.
//!
//! A link's total is a row in an index, which costs far more to change than its part of a page. So
//! under heavy traffic this runs more seldom than compaction, and changes each row once for many
//! clicks.

use super::read_backlog;
use crate::model::accounts::WorkspaceId;
use crate::model::links::LinkId;
use crate::store::Connection;
use crate::store::clicks::count_tail::{self, WorkspaceCounts};
use crate::store::clicks::{locks, totals};
use crate::{Duan, Result};

/// One transaction changes about this many links.
const LINKS_PER_STEP: usize = 16_384;
/// The statements for one workspace take about as long as changing this many links.
const WORKSPACE_COST: usize = 64;

/// Where a pass goes on. It takes workspaces and their links in order of id, so that it ends even
/// while more counts arrive.
#[derive(Clone, Copy)]
struct Position {
    workspace: WorkspaceId,
    first_link: LinkId,
}

impl Position {
    fn start_of(workspace: WorkspaceId) -> Self {
        Self {
            workspace,
            first_link: LinkId(0),
        }
    }
}

/// Makes one pass over the tail of counts.
pub async fn update_totals(duan: &Duan) -> Result<()> {
    let has_counts = read_backlog(duan).await?.untotalled_visits > 0;
    let mut next = has_counts.then_some(Position::start_of(WorkspaceId(0)));
    while let Some(position) = next {
        let mut db = locks::begin_compacting(&duan.store).await?;
        next = update_some(&mut db, position).await?;
        db.commit().await?;
    }
    Ok(())
}

/// Does one transaction's part of a pass. Returns where it goes on, or `None` at its end.
async fn update_some(db: &mut Connection, mut position: Position) -> Result<Option<Position>> {
    let mut budget = LINKS_PER_STEP;
    while let Some(workspace) = count_tail::next_workspace(db, position.workspace).await? {
        if workspace != position.workspace {
            position = Position::start_of(workspace);
        }
        if budget == 0 {
            return Ok(Some(position));
        }
        let mut tail = count_tail::take(db, workspace).await?;
        let entries = tail.by_link.entries();
        let start = entries.partition_point(|entry| entry.link < position.first_link);
        let next_link = entries.get(start + budget).map(|entry| entry.link);

        let links = position.first_link..next_link.unwrap_or(LinkId(i64::MAX));
        let by_link = tail.by_link.take(|link| links.contains(&link));
        budget = budget.saturating_sub(by_link.entries().len() + WORKSPACE_COST);
        totals::add(db, &WorkspaceCounts { workspace, by_link }).await?;
        count_tail::append(db, &[tail]).await?;

        match next_link {
            Some(link) => position.first_link = link,
            None => position = Position::start_of(WorkspaceId(workspace.0 + 1)),
        }
    }
    Ok(None)
}

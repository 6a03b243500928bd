//! Tells how much work on statistics is waiting for the background.

use crate::model::accounts::WorkspaceId;
use crate::store::db::query::query;
use crate::store::{Connection, Result};

/// What waits in the whole database. An id is 0 if its table is empty.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Backlog {
    /// The visits in the tail.
    pub visits: i64,
    pub last_tail_row: i64,
    /// The visits in the tail of counts.
    pub untotalled_visits: i64,
    pub removals: i64,
    pub last_removal: i64,
}

pub async fn read(db: &mut Connection) -> Result<Backlog> {
    // Marks are deleted oldest first, so their ids tell about how many there are.
    query(
        "SELECT (SELECT CAST(COALESCE(SUM(visits), 0) AS BIGINT) FROM click_tail) AS visits,
                (SELECT COALESCE(MAX(id), 0) FROM click_tail) AS last_tail_row,
                (SELECT CAST(COALESCE(SUM(clicks + bots), 0) AS BIGINT) FROM count_tail)
                    AS untotalled_visits,
                (SELECT COALESCE(MIN(id), 1) FROM click_removals) AS first_removal,
                (SELECT COALESCE(MAX(id), 0) FROM click_removals) AS last_removal",
    )
    .one(db, |row| {
        let last_removal = row.get("last_removal")?;
        Ok(Backlog {
            visits: row.get("visits")?,
            last_tail_row: row.get("last_tail_row")?,
            untotalled_visits: row.get("untotalled_visits")?,
            removals: last_removal - row.get::<i64>("first_removal")? + 1,
            last_removal,
        })
    })
    .await
}

/// What has to happen before all of a workspace's clicks are in its blocks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WaitingClicks {
    None,
    ForCompaction,
    /// Some have yet to be moved in, or may be held in the tail because their link was erased.
    ForSweep,
}

pub async fn of_workspace(db: &mut Connection, workspace: WorkspaceId) -> Result<WaitingClicks> {
    query(
        "SELECT EXISTS (SELECT 1 FROM click_tail WHERE workspace_id = $1) AS has_tail,
                EXISTS (SELECT 1 FROM click_removals WHERE target_id = $1) AS has_arrivals,
                EXISTS (SELECT 1 FROM click_removals WHERE source_id = $1) AS has_departures",
    )
    .bind(workspace.0)
    .one(db, |row| {
        let has_tail: bool = row.get("has_tail")?;
        Ok(
            if row.get("has_arrivals")? || (has_tail && row.get("has_departures")?) {
                WaitingClicks::ForSweep
            } else if has_tail {
                WaitingClicks::ForCompaction
            } else {
                WaitingClicks::None
            },
        )
    })
    .await
}

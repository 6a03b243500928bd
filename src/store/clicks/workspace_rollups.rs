//! SQL for `workspace_rollups`, which holds a workspace's roll-up of each day, and beside it the
//! clicks of each link. A day has a row here exactly if one of the workspace's links has a roll-up.

use std::ops::RangeInclusive;

use super::link_rollups::{DayPage, read_page};
use crate::Result;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::Counts;
use crate::model::clicks::link_counts::{LinkCount, LinkCounts};
use crate::model::clicks::rollup::{
    Addition, PackedRollups, RollupPage, WHOLE_WORKSPACE, WORKSPACE_CAPACITY,
};
use crate::store::db::query::{Value, query};
use crate::store::{self, Connection};

/// The row of one workspace and day.
pub struct WorkspaceDay {
    pub rollup: PackedRollups,
    /// The packed `LinkCounts`, without bot visits.
    pub by_link: Vec<u8>,
}

/// Lists those of the days on which the workspace has compacted visits, in order.
pub async fn days(
    db: &mut Connection,
    workspace: WorkspaceId,
    within: &RangeInclusive<i64>,
) -> store::Result<Vec<i64>> {
    let mut days = query(
        "SELECT string_agg(CAST(day AS TEXT), ',') AS days FROM workspace_rollups
         WHERE workspace_id = $1 AND day BETWEEN $2 AND $3",
    )
    .bind(workspace.0)
    .bind(*within.start())
    .bind(*within.end())
    .one(db, |row| row.integers("days"))
    .await?;
    days.sort_unstable();
    Ok(days)
}

/// Passes the roll-up of each of the days to `visit`, and also its packed clicks by link if
/// `with_links` is set.
pub async fn for_each(
    db: &mut Connection,
    workspace: WorkspaceId,
    days: &[i64],
    with_values: bool,
    with_links: bool,
    mut visit: impl FnMut(DayPage, Option<&[u8]>) -> Result<()> + Send,
) -> Result<()> {
    let columns = DayPage::columns(with_values);
    let by_link = if with_links { ", by_link" } else { "" };
    let wanted = db.integer_table("$2", "wanted");
    query(format!(
        "SELECT {columns}{by_link} FROM {wanted} CROSS JOIN workspace_rollups
         WHERE workspace_id = $1 AND day = wanted.value"
    ))
    .bind(workspace.0)
    .bind(Value::integers(days.iter().copied()))
    .each(db, &mut |row| {
        let by_link = with_links.then(|| row.bytes("by_link")).transpose()?;
        visit(DayPage::read(row, with_values)?, by_link)
    })
    .await
}

pub async fn find(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
) -> store::Result<Option<WorkspaceDay>> {
    query(
        "SELECT CAST(0 AS BIGINT) AS last_key, timelines, value_counts, by_link
         FROM workspace_rollups
         WHERE workspace_id = $1 AND day = $2",
    )
    .bind(workspace.0)
    .bind(day)
    .optional(db, |row| {
        Ok(WorkspaceDay {
            rollup: read_page(row)?,
            by_link: row.get("by_link")?,
        })
    })
    .await
}

/// Adds to a workspace's day. `addition` is the sum of what the links in `by_link` have gained, or
/// lost if it is negative. Their own roll-ups must have been changed already. Returns the size
/// of the day's row in bytes.
pub async fn add(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    addition: &Addition<'_>,
    mut by_link: Vec<LinkCount>,
) -> Result<usize> {
    let stored = find(db, workspace, day).await?;
    let rollup = stored.as_ref().map(|stored| &stored.rollup);
    let mut page = RollupPage::read(rollup, WORKSPACE_CAPACITY)?;
    page.add(WHOLE_WORKSPACE, addition);
    let Some(rollup) = page.pack().pop() else {
        delete_day(db, workspace, day).await?;
        return Ok(0);
    };

    for entry in &mut by_link {
        entry.counts = Counts {
            bots: 0,
            ..entry.counts
        };
    }
    let mut lists = vec![LinkCounts::new(by_link).pack()];
    lists.extend(stored.map(|stored| stored.by_link));
    let by_link = LinkCounts::sum_packed(&lists)?;
    let size = rollup.size() + by_link.len();
    upsert(db, workspace, day, WorkspaceDay { rollup, by_link }).await?;
    Ok(size)
}

pub async fn upsert(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    row: WorkspaceDay,
) -> store::Result<()> {
    query(
        "INSERT INTO workspace_rollups (workspace_id, day, timelines, value_counts, by_link)
         VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (workspace_id, day) DO UPDATE
         SET timelines = excluded.timelines, value_counts = excluded.value_counts,
             by_link = excluded.by_link",
    )
    .bind(workspace.0)
    .bind(day)
    .bind(row.rollup.timelines)
    .bind(row.rollup.value_counts)
    .bind(row.by_link)
    .execute(db)
    .await?;
    Ok(())
}

/// Deletes a day that has no visits left, together with the empty page that its links have left.
async fn delete_day(db: &mut Connection, workspace: WorkspaceId, day: i64) -> store::Result<()> {
    for table in ["workspace_rollups", "link_rollups"] {
        let delete = format!("DELETE FROM {table} WHERE workspace_id = $1 AND day = $2");
        let delete = query(delete).bind(workspace.0).bind(day);
        delete.execute(db).await?;
    }
    Ok(())
}

//! Click totals and roll-ups.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::query::{MAX_VALUES, insert_rows, query};
use super::{Connection, Result};
use crate::accounts::WorkspaceId;
use crate::clicks::{Counts, Tally, WorkspaceTotals};
use crate::links::LinkId;

/// Locks the counts of those links that still exist, and returns each one's workspace.
pub(super) async fn lock_counts(db: &mut Connection, links: &[LinkId]) -> Result<BTreeMap<LinkId, i64>> {
    let mut workspaces = BTreeMap::new();
    for chunk in links.chunks(MAX_VALUES) {
        let select = query("SELECT link_id, workspace_id FROM link_counts WHERE link_id IN ")
            .list(chunk.iter().map(|link| link.0))
            .sql(" ORDER BY link_id")
            .sql(db.lock_rows());
        workspaces.extend(
            select.all(db, |row| Ok((LinkId(row.get("link_id")?), row.get::<i64>("workspace_id")?))).await?,
        );
    }
    Ok(workspaces)
}

/// Adds a batch to the totals and roll-ups. Clicks on links deleted since are left out.
pub async fn add(db: &mut Connection, tally: &Tally) -> Result<()> {
    let links: BTreeSet<LinkId> = tally.keys().map(|(link, _)| *link).collect();
    let workspaces = lock_counts(db, &Vec::from_iter(links)).await?;

    let mut totals: BTreeMap<LinkId, Counts> = BTreeMap::new();
    let mut quarter_hours = Vec::new();
    for (&(link, starts_at), &counts) in tally.iter().filter(|((link, _), _)| workspaces.contains_key(link)) {
        *totals.entry(link).or_default() += counts;
        quarter_hours.push([link.0, starts_at, counts.clicks, counts.bots].map(Into::into));
    }
    let totals = totals
        .iter()
        .map(|(link, counts)| [link.0, workspaces[link], counts.clicks, counts.bots].map(Into::into));
    insert_rows(
        db,
        "INSERT INTO link_counts AS old (link_id, workspace_id, clicks, bots)",
        totals.collect(),
        "ON CONFLICT (link_id) DO UPDATE SET clicks = old.clicks + excluded.clicks, bots = old.bots + excluded.bots",
    )
    .await?;
    insert_rows(
        db,
        "INSERT INTO link_quarter_hours AS old (link_id, starts_at, clicks, bots)",
        quarter_hours,
        "ON CONFLICT (link_id, starts_at)
         DO UPDATE SET clicks = old.clicks + excluded.clicks, bots = old.bots + excluded.bots",
    )
    .await
}

/// People's clicks on a link in each quarter of an hour since `from` that had any.
pub async fn quarter_hours(
    db: &mut Connection,
    link: LinkId,
    from: Timestamp,
) -> Result<Vec<(Timestamp, i64)>> {
    query("SELECT starts_at, clicks FROM link_quarter_hours WHERE link_id = $1 AND starts_at >= $2")
        .bind(link.0)
        .bind(from)
        .all(db, |row| Ok((row.time("starts_at")?, row.get("clicks")?)))
        .await
}

pub async fn workspace_totals(db: &mut Connection, workspace: WorkspaceId) -> Result<WorkspaceTotals> {
    query(
        "SELECT COUNT(*) AS links, CAST(COALESCE(SUM(clicks), 0) AS BIGINT) AS clicks,
                CAST(COALESCE(SUM(bots), 0) AS BIGINT) AS bots
         FROM link_counts WHERE workspace_id = $1",
    )
    .bind(workspace.0)
    .one(db, |row| {
        let counts = Counts { clicks: row.get("clicks")?, bots: row.get("bots")? };
        Ok(WorkspaceTotals { links: row.get("links")?, counts })
    })
    .await
}

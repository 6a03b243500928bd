//! The part of links' totals that came from imports. Callers hold the lock on those totals.

use std::collections::{BTreeMap, HashMap};

use crate::model::accounts::WorkspaceId;
use crate::model::clicks::Counts;
use crate::model::links::LinkId;
use crate::store::db::query::{insert_rows, query};
use crate::store::{Connection, Result};

/// What a link has, or a change to that.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Imported {
    /// Without history.
    pub undated: Counts,
    /// All that its source has handed over, with history or without.
    pub visits: i64,
    /// Of the last entry that was taken from its source's log.
    pub click_id: i64,
}

/// Those of the links that came with a slug from an import.
pub async fn of(db: &mut Connection, links: &[LinkId]) -> Result<HashMap<LinkId, Imported>> {
    let select = query(
        "SELECT * FROM link_counts c
         WHERE (SELECT COUNT(*) FROM slugs WHERE link_id = c.link_id AND origin = 'imported') > 0 AND link_id IN ",
    );
    let rows = select.list(links.iter().map(|link| link.0)).all(db, |row| {
        let undated = Counts {
            clicks: row.get("undated_clicks")?,
            bots: row.get("undated_bots")?,
        };
        Ok((
            LinkId(row.get("link_id")?),
            Imported {
                undated,
                visits: row.get("imported_visits")?,
                click_id: row.get("imported_click_id")?,
            },
        ))
    });
    Ok(HashMap::from_iter(rows.await?))
}

const ADD: &str = "DO UPDATE SET clicks = old.clicks + excluded.clicks, bots = old.bots + excluded.bots,
    undated_clicks = old.undated_clicks + excluded.clicks, undated_bots = old.undated_bots + excluded.bots";

/// The totals change with their undated parts.
pub async fn add(
    db: &mut Connection,
    workspace: WorkspaceId,
    changes: &BTreeMap<LinkId, Imported>,
) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let rows = changes.iter().map(|(link, change)| {
        [
            link.0,
            workspace.0,
            change.undated.clicks,
            change.undated.bots,
            change.visits,
            change.click_id,
        ]
        .map(Into::into)
    });
    let marks = "imported_visits = old.imported_visits + excluded.imported_visits,
        imported_click_id = old.imported_click_id + excluded.imported_click_id";
    let insert = "INSERT INTO link_counts AS old (link_id, workspace_id, clicks, bots, imported_visits, imported_click_id)";
    insert_rows(
        db,
        insert,
        rows.collect(),
        &format!("ON CONFLICT (link_id) {ADD}, {marks}"),
    )
    .await?;
    let sum = |part: fn(&Imported) -> i64| changes.values().map(part).sum::<i64>();
    let row = [
        workspace.0,
        sum(|change| change.undated.clicks),
        sum(|change| change.undated.bots),
    ]
    .map(Into::into);
    let insert = "INSERT INTO workspace_counts AS old (workspace_id, clicks, bots)";
    insert_rows(
        db,
        insert,
        vec![row],
        &format!("ON CONFLICT (workspace_id) {ADD}"),
    )
    .await
}

/// The marks stay, so that the same file does not bring the clicks back.
pub async fn erase(db: &mut Connection, links: &[LinkId]) -> Result<()> {
    let select =
        query("SELECT * FROM link_counts WHERE undated_clicks + undated_bots > 0 AND link_id IN ")
            .list(links.iter().map(|link| link.0));
    let mut losses: BTreeMap<WorkspaceId, BTreeMap<LinkId, Imported>> = BTreeMap::new();
    for (workspace, link, clicks, bots) in select
        .all(db, |row| {
            Ok((
                row.get("workspace_id")?,
                row.get("link_id")?,
                row.get::<i64>("undated_clicks")?,
                row.get::<i64>("undated_bots")?,
            ))
        })
        .await?
    {
        let loss = Imported {
            undated: Counts {
                clicks: -clicks,
                bots: -bots,
            },
            ..Imported::default()
        };
        losses
            .entry(WorkspaceId(workspace))
            .or_default()
            .insert(LinkId(link), loss);
    }
    for (workspace, changes) in losses {
        add(db, workspace, &changes).await?;
    }
    Ok(())
}

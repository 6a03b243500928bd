//! SQL for the part of links' all-time totals that was imported from another link shortener.
//! Callers hold the lock on those totals (see [`super::totals::lock_statistics`]).

use std::collections::{BTreeMap, HashMap};

use crate::model::accounts::WorkspaceId;
use crate::model::clicks::Counts;
use crate::model::links::LinkId;
use crate::store::db::query::{Row, insert_rows, query};
use crate::store::{Connection, Result};

/// The assignments of an upsert that add its clicks and bots both to the totals and to their
/// undated parts.
const ADD_UNDATED: &str = "clicks = old.clicks + excluded.clicks,
     bots = old.bots + excluded.bots,
     undated_clicks = old.undated_clicks + excluded.clicks,
     undated_bots = old.undated_bots + excluded.bots";

/// What has been imported for one link. For [`add`], each field is instead the amount to add.
///
/// `visits` and `click_id` are high-water marks, which keep a repeated import from counting the
/// same clicks twice.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct ImportedCounts {
    /// The visits that were imported as bare numbers, without the time of each.
    pub undated: Counts,
    /// All visits that were imported, with or without their times.
    pub visits: i64,
    /// The id of the last entry that was imported from the other shortener's click log.
    pub last_click_id: i64,
}

/// Returns what has been imported for each of the links that has an imported slug.
///
/// A link that is not in the workspace is left out. It may have moved while the caller waited for the
/// lock, and has then taken its totals along.
pub async fn for_links(
    db: &mut Connection,
    workspace: WorkspaceId,
    links: &[LinkId],
) -> Result<HashMap<LinkId, ImportedCounts>> {
    let entries = query(
        "SELECT * FROM link_counts c
         WHERE (SELECT COUNT(*) FROM slugs WHERE link_id = c.link_id AND origin = 'imported') > 0
           AND +workspace_id = $1 AND link_id IN ",
    )
    .bind(workspace.0)
    .list(links.iter().map(|link| link.0))
    .all(db, |row| {
        let imported = ImportedCounts {
            undated: read_undated(row)?,
            visits: row.get("imported_visits")?,
            last_click_id: row.get("imported_click_id")?,
        };
        Ok((LinkId(row.get("link_id")?), imported))
    })
    .await?;
    Ok(entries.into_iter().collect())
}

/// Adds `changes` to the imported counts of a workspace's links. A change to the undated counts
/// changes the totals of the link and of the workspace by the same amount.
pub async fn add(
    db: &mut Connection,
    workspace: WorkspaceId,
    changes: &BTreeMap<LinkId, ImportedCounts>,
) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    add_to_links(db, workspace, changes).await?;
    add_to_workspace(db, workspace, changes).await
}

async fn add_to_links(
    db: &mut Connection,
    workspace: WorkspaceId,
    changes: &BTreeMap<LinkId, ImportedCounts>,
) -> Result<()> {
    let mut rows = Vec::with_capacity(changes.len());
    for (link, change) in changes {
        rows.push([
            link.0.into(),
            workspace.0.into(),
            change.undated.clicks.into(),
            change.undated.bots.into(),
            change.visits.into(),
            change.last_click_id.into(),
        ]);
    }
    let on_conflict = format!(
        "ON CONFLICT (link_id) DO UPDATE
         SET {ADD_UNDATED},
             imported_visits = old.imported_visits + excluded.imported_visits,
             imported_click_id = old.imported_click_id + excluded.imported_click_id"
    );
    insert_rows(
        db,
        "INSERT INTO link_counts AS old
             (link_id, workspace_id, clicks, bots, imported_visits, imported_click_id)",
        rows,
        &on_conflict,
    )
    .await
}

async fn add_to_workspace(
    db: &mut Connection,
    workspace: WorkspaceId,
    changes: &BTreeMap<LinkId, ImportedCounts>,
) -> Result<()> {
    let clicks: i64 = changes.values().map(|change| change.undated.clicks).sum();
    let bots: i64 = changes.values().map(|change| change.undated.bots).sum();
    insert_rows(
        db,
        "INSERT INTO workspace_counts AS old (workspace_id, clicks, bots)",
        vec![[workspace.0.into(), clicks.into(), bots.into()]],
        &format!("ON CONFLICT (workspace_id) DO UPDATE SET {ADD_UNDATED}"),
    )
    .await
}

/// Removes the links' undated counts from all totals. The high-water marks stay, so that importing
/// the same file again does not bring the clicks back.
pub async fn erase(db: &mut Connection, links: &[LinkId]) -> Result<()> {
    let mut changes_by_workspace: BTreeMap<WorkspaceId, BTreeMap<LinkId, ImportedCounts>> =
        BTreeMap::new();
    for found in list_undated(db, links).await? {
        let change = ImportedCounts {
            undated: Counts {
                clicks: -found.undated.clicks,
                bots: -found.undated.bots,
            },
            ..ImportedCounts::default()
        };
        let changes = changes_by_workspace.entry(found.workspace).or_default();
        changes.insert(found.link, change);
    }
    for (workspace, changes) in changes_by_workspace {
        add(db, workspace, &changes).await?;
    }
    Ok(())
}

struct UndatedOfLink {
    workspace: WorkspaceId,
    link: LinkId,
    undated: Counts,
}

/// Returns the undated counts of those links that have any.
async fn list_undated(db: &mut Connection, links: &[LinkId]) -> Result<Vec<UndatedOfLink>> {
    query("SELECT * FROM link_counts WHERE undated_clicks + undated_bots > 0 AND link_id IN ")
        .list(links.iter().map(|link| link.0))
        .all(db, |row| {
            Ok(UndatedOfLink {
                workspace: WorkspaceId(row.get("workspace_id")?),
                link: LinkId(row.get("link_id")?),
                undated: read_undated(row)?,
            })
        })
        .await
}

/// Reads the undated counts from a row of `link_counts` or `workspace_counts`.
pub(super) fn read_undated(row: &Row) -> Result<Counts> {
    Ok(Counts {
        clicks: row.get("undated_clicks")?,
        bots: row.get("undated_bots")?,
    })
}

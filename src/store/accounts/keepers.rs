//! Who keeps each webhook and shared address, and which of them are paused.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::accounts::{Kept, KeptList, PausedItem, Role, UserId, WorkspaceId};
use crate::model::paging::Window;
use crate::store::db::query::{Query, Row, query};
use crate::store::{Connection, Result};

/// Each table, with the roles that may make its rows.
const TABLES: [(&str, &str); 2] = [("webhooks", "'owner'"), ("shares", "'owner', 'editor'")];

/// Webhooks and shares as one table. `handle` is a webhook's id or a share's token.
const ALL_KEPT: &str = "(
    SELECT CAST(id AS TEXT) AS handle, workspace_id, created_by, is_paused, url, NULL AS slug, NULL AS tag
    FROM webhooks
    UNION ALL
    SELECT s.token, s.workspace_id, s.created_by, s.is_paused, NULL, l.slug, s.tag
    FROM shares s LEFT JOIN links l ON l.id = s.link_id
) AS kept";

/// How many of a keeper's things a list names.
const NAMED_FOR_EACH_KEEPER: usize = 20;

fn read_kept(row: &Row) -> Result<Kept> {
    Ok(match (row.get("url")?, row.get("slug")?) {
        (Some(address), _) => Kept::Webhook { address },
        (None, Some(slug)) => Kept::SharedLink { slug },
        (None, None) => Kept::SharedTag {
            tag: row.get("tag")?,
        },
    })
}

/// The user's role in the workspace, unless they are suspended.
pub async fn active_role(
    db: &mut Connection,
    workspace: WorkspaceId,
    user: UserId,
) -> Result<Option<Role>> {
    query(
        "SELECT m.role FROM members m JOIN users u ON u.id = m.user_id
         WHERE m.workspace_id = $1 AND m.user_id = $2 AND NOT u.is_suspended",
    )
    .bind(workspace.0)
    .bind(user.0)
    .optional(db, |row| row.choice("role"))
    .await
}

/// The owners of the workspace who are not suspended.
pub async fn active_owners(db: &mut Connection, workspace: WorkspaceId) -> Result<Vec<UserId>> {
    query(
        "SELECT m.user_id FROM members m JOIN users u ON u.id = m.user_id
         WHERE m.workspace_id = $1 AND m.role = 'owner' AND NOT u.is_suspended",
    )
    .bind(workspace.0)
    .all(db, |row| row.get("user_id").map(UserId))
    .await
}

/// Pauses all that the user keeps, and returns the workspaces where there was something.
pub async fn pause_all_of(db: &mut Connection, user: UserId) -> Result<BTreeSet<WorkspaceId>> {
    let mut workspaces = BTreeSet::new();
    for (table, _) in TABLES {
        workspaces.extend(pause(db, table, "created_by = $1", user.0).await?);
    }
    Ok(workspaces)
}

/// Pauses whatever in the workspace has a keeper who could not make it now. Returns the workspace
/// if there was something.
pub async fn pause_unkept(
    db: &mut Connection,
    workspace: WorkspaceId,
) -> Result<BTreeSet<WorkspaceId>> {
    // A link's move and its keeper's removal must not overlook each other.
    let locking = if db.is_postgres() {
        " FOR SHARE OF m"
    } else {
        ""
    };
    let mut workspaces = BTreeSet::new();
    for (table, roles) in TABLES {
        let condition = format!(
            "workspace_id = $1 AND created_by IS NOT NULL AND NOT EXISTS (
                 SELECT 1 FROM members m JOIN users u ON u.id = m.user_id
                 WHERE m.workspace_id = $1 AND m.user_id = {table}.created_by
                     AND m.role IN ({roles}) AND NOT u.is_suspended{locking})"
        );
        workspaces.extend(pause(db, table, &condition, workspace.0).await?);
    }
    Ok(workspaces)
}

async fn pause(
    db: &mut Connection,
    table: &str,
    condition: &str,
    id: i64,
) -> Result<Vec<WorkspaceId>> {
    query(format!(
        "UPDATE {table} SET is_paused = TRUE WHERE NOT is_paused AND {condition} RETURNING workspace_id"
    ))
    .bind(id)
    .all(db, |row| row.get("workspace_id").map(WorkspaceId))
    .await
}

/// What each member keeps active in the workspace.
pub async fn active_in(
    db: &mut Connection,
    workspace: WorkspaceId,
) -> Result<BTreeMap<UserId, KeptList>> {
    read_lists(db, select_active("workspace_id").bind(workspace.0)).await
}

/// What the user keeps active in all workspaces.
pub async fn active_of(db: &mut Connection, user: UserId) -> Result<KeptList> {
    let mut lists = read_lists(db, select_active("created_by").bind(user.0)).await?;
    Ok(lists.remove(&user).unwrap_or_default())
}

fn select_active(column: &str) -> Query {
    query(format!(
        "SELECT * FROM (
             SELECT created_by, url, slug, tag,
                 COUNT(*) OVER (PARTITION BY created_by) AS total,
                 ROW_NUMBER() OVER (PARTITION BY created_by ORDER BY url IS NULL, url, slug, tag) AS place
             FROM {ALL_KEPT}
             WHERE {column} = $1 AND created_by IS NOT NULL AND NOT is_paused
         ) AS numbered
         WHERE place <= {NAMED_FOR_EACH_KEEPER} ORDER BY place"
    ))
}

async fn read_lists(db: &mut Connection, select: Query) -> Result<BTreeMap<UserId, KeptList>> {
    let rows = select
        .all(db, |row| {
            Ok((
                UserId(row.get("created_by")?),
                row.get::<i64>("total")?,
                read_kept(row)?,
            ))
        })
        .await?;
    let mut lists: BTreeMap<UserId, KeptList> = BTreeMap::new();
    for (keeper, total, kept) in rows {
        let list = lists.entry(keeper).or_default();
        list.named.push(kept);
        list.unnamed = total - list.named.len() as i64;
    }
    Ok(lists)
}

/// One more than a page of what is paused, from the share with the token `cursor` on. An empty
/// cursor starts with the webhooks, all of which fit on that page.
pub async fn paused(
    db: &mut Connection,
    workspace: WorkspaceId,
    cursor: &str,
) -> Result<Vec<PausedItem>> {
    query(format!(
        "SELECT kept.*, u.email FROM {ALL_KEPT} LEFT JOIN users u ON u.id = kept.created_by
         WHERE workspace_id = $1 AND is_paused AND ($2 = '' OR (url IS NULL AND handle >= $2))
         ORDER BY url IS NULL, handle LIMIT $3"
    ))
    .bind(workspace.0)
    .bind(cursor)
    .bind(Window::ROWS)
    .all(db, |row| {
        Ok(PausedItem {
            handle: row.get("handle")?,
            kept: read_kept(row)?,
            former_keeper: row.get("email")?,
        })
    })
    .await
}

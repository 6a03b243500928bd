//! SQL for the keepers of webhooks and statistics shares. The keeper, in the column `created_by`,
//! is the member who is responsible for the webhook or share. It is paused when its keeper would no
//! longer be allowed to create it.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::accounts::{KeeperItem, KeeperItems, PausedItem, Role, UserId, WorkspaceId};
use crate::model::paging::IdWindow;
use crate::store::db::query::{Query, Row, query};
use crate::store::{Connection, Result};

/// A table whose rows each have a keeper.
struct KeptTable {
    name: &'static str,
    /// The roles that may create its rows, as a list in SQL.
    allowed_roles: &'static str,
}

const TABLES: [KeptTable; 2] = [
    KeptTable {
        name: "webhooks",
        allowed_roles: "'owner'",
    },
    KeptTable {
        name: "shares",
        // Only an owner may share a whole workspace.
        allowed_roles: "'owner', CASE WHEN COALESCE(shares.link_id, shares.campaign_id) IS NULL
             AND shares.tag IS NULL THEN 'owner' ELSE 'editor' END",
    },
];

/// A subquery that presents webhooks and shares as one table. `handle` is a webhook's id or a
/// share's token, and only a webhook has a `url`.
const ALL_KEPT: &str = "(
    SELECT CAST(id AS TEXT) AS handle, workspace_id, created_by, is_paused, is_gone,
        url, NULL AS slug, NULL AS tag, NULL AS campaign
    FROM webhooks
    UNION ALL
    SELECT s.token, s.workspace_id, s.created_by, s.is_paused, FALSE, NULL, l.slug, s.tag,
        (SELECT name FROM campaigns WHERE id = s.campaign_id)
    FROM shares s
    LEFT JOIN links l ON l.id = s.link_id
) AS kept";

/// A list names this many of a keeper's webhooks and shares, and only counts the rest.
const MAX_LISTED_PER_KEEPER: usize = 20;

/// One row of [`select_active`].
struct ActiveRow {
    keeper: UserId,
    /// The number of this keeper's active webhooks and shares, including those beyond the limit.
    total: i64,
    kept: KeeperItem,
}

/// Reads what a row of [`ALL_KEPT`] is: a webhook, or one of the kinds of share.
fn read_kept(row: &Row) -> Result<KeeperItem> {
    let webhook = row
        .get::<Option<String>>("url")?
        .map(|address| KeeperItem::Webhook { address });
    let link = row
        .get::<Option<String>>("slug")?
        .map(|slug| KeeperItem::SharedLink { slug });
    let tag = row
        .get::<Option<String>>("tag")?
        .map(|tag| KeeperItem::SharedTag { tag });
    let campaign = row
        .get::<Option<String>>("campaign")?
        .map(|name| KeeperItem::SharedCampaign { name });
    Ok(webhook
        .or(link)
        .or(tag)
        .or(campaign)
        .unwrap_or(KeeperItem::SharedWorkspace))
}

/// Returns the user's role in the workspace, or `None` if they are suspended or not a member.
pub async fn active_role(
    db: &mut Connection,
    workspace: WorkspaceId,
    user: UserId,
) -> Result<Option<Role>> {
    query(
        "SELECT m.role FROM members m
         JOIN users u ON u.id = m.user_id
         WHERE m.workspace_id = $1 AND m.user_id = $2 AND NOT u.is_suspended",
    )
    .bind(workspace.0)
    .bind(user.0)
    .optional(db, |row| row.parse("role"))
    .await
}

/// Returns the owners of the workspace who are not suspended.
pub async fn active_owners(db: &mut Connection, workspace: WorkspaceId) -> Result<Vec<UserId>> {
    query(
        "SELECT m.user_id FROM members m
         JOIN users u ON u.id = m.user_id
         WHERE m.workspace_id = $1 AND m.role = 'owner' AND NOT u.is_suspended",
    )
    .bind(workspace.0)
    .all(db, |row| row.get("user_id").map(UserId))
    .await
}

/// Pauses every webhook and share that the user keeps. Returns the workspaces in which something
/// was paused.
pub async fn pause_all_of(db: &mut Connection, user: UserId) -> Result<BTreeSet<WorkspaceId>> {
    let mut workspaces = BTreeSet::new();
    for table in TABLES {
        workspaces.extend(pause(db, table.name, "created_by = $1", user.0).await?);
    }
    Ok(workspaces)
}

/// Pauses the workspace's webhooks and shares whose keeper is no longer allowed to create them. The
/// result holds the workspace if something was paused, and is empty otherwise.
pub async fn pause_orphaned(
    db: &mut Connection,
    workspace: WorkspaceId,
) -> Result<BTreeSet<WorkspaceId>> {
    // The lock on the membership keeps two concurrent transactions from overlooking each other:
    // one that moves a shared link here, and one that removes the share's keeper.
    let locking = if db.is_postgres() {
        " FOR SHARE OF m"
    } else {
        ""
    };
    let mut workspaces = BTreeSet::new();
    for KeptTable {
        name,
        allowed_roles,
    } in TABLES
    {
        let condition = format!(
            "workspace_id = $1 AND created_by IS NOT NULL AND NOT EXISTS (
                 SELECT 1 FROM members m
                 JOIN users u ON u.id = m.user_id
                 WHERE m.workspace_id = $1 AND m.user_id = {name}.created_by
                     AND m.role IN ({allowed_roles}) AND NOT u.is_suspended{locking}
             )"
        );
        workspaces.extend(pause(db, name, &condition, workspace.0).await?);
    }
    Ok(workspaces)
}

/// Pauses the active rows of `table` that meet `condition`, in which `$1` stands for `id`. Returns
/// the workspace of each.
async fn pause(
    db: &mut Connection,
    table: &str,
    condition: &str,
    id: i64,
) -> Result<Vec<WorkspaceId>> {
    query(format!(
        "UPDATE {table} SET is_paused = TRUE
         WHERE NOT is_paused AND {condition}
         RETURNING workspace_id"
    ))
    .bind(id)
    .all(db, |row| row.get("workspace_id").map(WorkspaceId))
    .await
}

/// Returns the workspace's webhooks and shares that are not paused, grouped by keeper.
pub async fn active_in_workspace(
    db: &mut Connection,
    workspace: WorkspaceId,
) -> Result<BTreeMap<UserId, KeeperItems>> {
    fetch_lists(db, select_active("workspace_id").bind(workspace.0)).await
}

/// Returns the webhooks and shares that the user keeps in any workspace and that are not paused.
pub async fn active_of_user(db: &mut Connection, user: UserId) -> Result<KeeperItems> {
    let mut lists = fetch_lists(db, select_active("created_by").bind(user.0)).await?;
    Ok(lists.remove(&user).unwrap_or_default())
}

/// Builds a query for each keeper's first active webhooks and shares whose `column` equals `$1`.
fn select_active(column: &str) -> Query {
    query(format!(
        "SELECT * FROM (
             SELECT created_by, url, slug, tag, campaign,
                 COUNT(*) OVER (PARTITION BY created_by) AS total,
                 ROW_NUMBER() OVER (
                     PARTITION BY created_by ORDER BY url IS NULL, url, slug, tag
                 ) AS place
             FROM {ALL_KEPT}
             WHERE {column} = $1 AND created_by IS NOT NULL AND NOT is_paused
         ) AS numbered
         WHERE place <= {MAX_LISTED_PER_KEEPER}
         ORDER BY place"
    ))
}

/// Runs a query from [`select_active`] and groups its rows by keeper.
async fn fetch_lists(db: &mut Connection, select: Query) -> Result<BTreeMap<UserId, KeeperItems>> {
    let rows = select
        .all(db, |row| {
            Ok(ActiveRow {
                keeper: UserId(row.get("created_by")?),
                total: row.get("total")?,
                kept: read_kept(row)?,
            })
        })
        .await?;
    let mut lists: BTreeMap<UserId, KeeperItems> = BTreeMap::new();
    for row in rows {
        let list = lists.entry(row.keeper).or_default();
        list.listed.push(row.kept);
        list.unlisted_count = row.total - list.listed.len() as i64;
    }
    Ok(lists)
}

/// Returns a page of the workspace's paused webhooks and shares, and one more row if another page
/// follows. `cursor` is the token of the first share. An empty cursor starts with the webhooks, all
/// of which fit on the first page.
pub async fn paused_page(
    db: &mut Connection,
    workspace: WorkspaceId,
    cursor: &str,
) -> Result<Vec<PausedItem>> {
    query(format!(
        "SELECT kept.*, u.email FROM {ALL_KEPT}
         LEFT JOIN users u ON u.id = kept.created_by
         WHERE workspace_id = $1 AND is_paused AND ($2 = '' OR (url IS NULL AND handle >= $2))
         ORDER BY url IS NULL, handle
         LIMIT $3"
    ))
    .bind(workspace.0)
    .bind(cursor)
    .bind(IdWindow::ROWS)
    .all(db, |row| {
        Ok(PausedItem {
            handle: row.get("handle")?,
            item: read_kept(row)?,
            former_keeper: row.get("email")?,
            is_gone: row.get("is_gone")?,
        })
    })
    .await
}

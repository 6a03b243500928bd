//! Workspaces, personal and shared.

use jiff::Timestamp;

use crate::model::accounts::{Listing, UserId, Workspace, WorkspaceId};
use crate::model::paging::PageRequest;
use crate::store::db::query::{Query, query};
use crate::store::{Connection, MAX_ROWS, Result};

/// It has no member yet.
pub async fn insert(
    db: &mut Connection,
    name: Option<&str>,
    now: Timestamp,
) -> Result<WorkspaceId> {
    let insert = query("INSERT INTO workspaces (name, created_at) VALUES ($1, $2) RETURNING id");
    let id: i64 = insert
        .bind(name)
        .bind(now)
        .one(db, |row| row.get("id"))
        .await?;
    query("INSERT INTO workspace_counts (workspace_id) VALUES ($1)")
        .bind(id)
        .execute(db)
        .await?;
    Ok(WorkspaceId(id))
}

/// Or did, before it was deleted.
pub async fn exists(db: &mut Connection, id: WorkspaceId) -> Result<bool> {
    query("SELECT 1 FROM workspaces WHERE id = $1")
        .bind(id.0)
        .any(db)
        .await
}

/// The personal one first, and the others by name.
pub async fn of_user(db: &mut Connection, user: UserId) -> Result<Vec<Workspace>> {
    query(
        "SELECT w.*, m.role,
             (EXISTS (SELECT 1 FROM webhooks WHERE workspace_id = w.id AND is_paused)
              OR EXISTS (SELECT 1 FROM shares WHERE workspace_id = w.id AND is_paused)) AS has_paused
         FROM members m JOIN workspaces w ON w.id = m.workspace_id WHERE m.user_id = $1
         ORDER BY w.name IS NOT NULL, lower(w.name), w.id",
    )
    .bind(user.0)
    .all(db, |row| {
        Ok(Workspace {
            id: WorkspaceId(row.get("id")?),
            name: row.get("name")?,
            role: row.choice("role")?,
            check_links: row.get("checks_links")?,
            has_paused: row.get("has_paused")?,
            links: row.get("link_count")?,
        })
    })
    .await
}

fn listings() -> Query {
    query(
        "SELECT w.*, u.id AS owner, u.email FROM workspaces w JOIN users u
         ON u.id = (SELECT MIN(user_id) FROM members WHERE workspace_id = w.id AND role = 'owner')",
    )
}

async fn read_listings(db: &mut Connection, select: Query) -> Result<Vec<Listing>> {
    select
        .all(db, |row| {
            Ok(Listing {
                id: WorkspaceId(row.get("id")?),
                name: row.get("name")?,
                owner: UserId(row.get("owner")?),
                owner_email: row.get("email")?,
                links: row.get("link_count")?,
            })
        })
        .await
}

/// Shared ones first. `search` may be part of a name or of an owner's address.
pub async fn page(
    db: &mut Connection,
    search: &str,
    page: &PageRequest<WorkspaceId>,
) -> Result<Vec<Listing>> {
    let position = db.position();
    let mut select = listings()
        .sql(&format!(
            " WHERE ({position}(lower(w.name), lower($1)) > 0 OR {position}(u.email, lower($1)) > 0)"
        ))
        .bind(search);
    if let Some(first) = page.first {
        select = select
            .sql(" AND (w.name IS NULL, w.id) >= (SELECT name IS NULL, id FROM workspaces WHERE id = ")
            .value(first.0)
            .sql(")");
    }
    read_listings(
        db,
        select
            .sql(" ORDER BY w.name IS NULL, w.id LIMIT ")
            .value(page.rows()),
    )
    .await
}

pub async fn find(db: &mut Connection, ids: &[WorkspaceId]) -> Result<Vec<Listing>> {
    let mut found = Vec::new();
    for ids in ids.chunks(MAX_ROWS) {
        let select = listings()
            .sql(" WHERE w.id IN ")
            .list(ids.iter().map(|id| id.0));
        found.extend(read_listings(db, select.sql(" ORDER BY w.id")).await?);
    }
    Ok(found)
}

pub async fn rename(db: &mut Connection, id: WorkspaceId, name: &str) -> Result<()> {
    query("UPDATE workspaces SET name = $2 WHERE id = $1")
        .bind(id.0)
        .bind(name)
        .execute(db)
        .await
        .map(drop)
}

/// Ends all access to it. False if it has links, and then the transaction must not be committed.
pub async fn dissolve(db: &mut Connection, id: WorkspaceId) -> Result<bool> {
    let mark = query("UPDATE workspaces SET is_deleted = TRUE WHERE id = $1 AND link_count = 0");
    let was_empty = mark.bind(id.0).execute(db).await? == 1;
    for table in [
        "members",
        "api_keys",
        "invitations",
        "shares",
        "webhooks",
        "yourls_tokens",
    ] {
        query(format!("DELETE FROM {table} WHERE workspace_id = $1"))
            .bind(id.0)
            .execute(db)
            .await?;
    }
    Ok(was_empty)
}

//! SQL for workspaces. A personal workspace has no name, and a shared one has.

use jiff::Timestamp;

use crate::model::accounts::{UserId, Workspace, WorkspaceId, WorkspaceListing};
use crate::model::paging::PageRequest;
use crate::model::qr_style::QrStyle;
use crate::model::site::DomainId;
use crate::store::db::query::{Query, Row, Value, query};
use crate::store::{Connection, MAX_ROWS, Result};

/// Inserts a workspace without members, and the row for its click totals.
pub async fn insert(
    db: &mut Connection,
    name: Option<&str>,
    now: Timestamp,
) -> Result<WorkspaceId> {
    let id: i64 = query(
        "INSERT INTO workspaces (name, created_at)
         VALUES ($1, $2)
         RETURNING id",
    )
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

/// Returns whether a workspace with this id exists, or did exist before it was deleted.
pub async fn exists(db: &mut Connection, id: WorkspaceId) -> Result<bool> {
    query("SELECT 1 FROM workspaces WHERE id = $1")
        .bind(id.0)
        .any(db)
        .await
}

/// Returns the workspaces that the user belongs to: the personal one first, and the others by name.
pub async fn of_user(db: &mut Connection, user: UserId) -> Result<Vec<Workspace>> {
    query(
        "SELECT w.*, m.role,
             (SELECT host FROM domains WHERE id = w.default_domain_id) AS default_domain,
             (
                 EXISTS (SELECT 1 FROM webhooks WHERE workspace_id = w.id AND is_paused)
                 OR EXISTS (SELECT 1 FROM shares WHERE workspace_id = w.id AND is_paused)
             ) AS has_paused
         FROM members m
         JOIN workspaces w ON w.id = m.workspace_id
         WHERE m.user_id = $1
         ORDER BY w.name IS NOT NULL, lower(w.name), w.id",
    )
    .bind(user.0)
    .all(db, |row| {
        Ok(Workspace {
            id: WorkspaceId(row.get("id")?),
            name: row.get("name")?,
            role: row.parse("role")?,
            check_links: row.get("checks_links")?,
            default_domain: row.get("default_domain")?,
            qr_style: row.json("qr_style")?.unwrap_or_default(),
            track_conversions: row.get("tracks_conversions")?,
            yourls_unique_urls: row.get("has_unique_yourls_urls")?,
            has_paused: row.get("has_paused")?,
            links: row.get("link_count")?,
        })
    })
    .await
}

/// Starts a query for workspaces, each with the owner who has the lowest user id.
fn select_listings() -> Query {
    query(
        "SELECT w.*, u.id AS owner, u.email FROM workspaces w
         JOIN users u ON u.id = (
             SELECT MIN(user_id) FROM members WHERE workspace_id = w.id AND role = 'owner'
         )",
    )
}

fn read_listing(row: &Row) -> Result<WorkspaceListing> {
    Ok(WorkspaceListing {
        id: WorkspaceId(row.get("id")?),
        name: row.get("name")?,
        owner: UserId(row.get("owner")?),
        owner_email: row.get("email")?,
        links: row.get("link_count")?,
    })
}

/// Returns the rows for one page of the workspaces whose name, or whose listed owner's email
/// address, contains `search`. Shared workspaces come first.
pub async fn page(
    db: &mut Connection,
    search: &str,
    page: &PageRequest<WorkspaceId>,
) -> Result<Vec<WorkspaceListing>> {
    // SQLite and Postgres have different names for the function that finds a substring.
    let position = db.strpos_function();
    let name_matches = format!("{position}(lower(w.name), lower($1)) > 0");
    let email_matches = format!("{position}(u.email, lower($1)) > 0");
    let mut select = select_listings()
        .sql(&format!(" WHERE ({name_matches} OR {email_matches})"))
        .bind(search);
    if let Some(first) = page.start_key {
        // The page starts at the place that the workspace `first` has in the sort order.
        select = select
            .sql(" AND (w.name IS NULL, w.id) >= ")
            .sql("(SELECT name IS NULL, id FROM workspaces WHERE id = ")
            .value(first.0)
            .sql(")");
    }
    select
        .sql(" ORDER BY w.name IS NULL, w.id LIMIT ")
        .value(page.row_limit())
        .all(db, read_listing)
        .await
}

/// Returns the workspaces with these ids. An unknown id is skipped.
pub async fn find(db: &mut Connection, ids: &[WorkspaceId]) -> Result<Vec<WorkspaceListing>> {
    let mut found = Vec::new();
    for chunk in ids.chunks(MAX_ROWS) {
        let select = select_listings()
            .sql(" WHERE w.id IN ")
            .list(chunk.iter().map(|id| id.0))
            .sql(" ORDER BY w.id");
        found.extend(select.all(db, read_listing).await?);
    }
    Ok(found)
}

/// Stores a new name for the workspace.
pub async fn rename(db: &mut Connection, id: WorkspaceId, name: &str) -> Result<()> {
    query("UPDATE workspaces SET name = $2 WHERE id = $1")
        .bind(id.0)
        .bind(name)
        .execute(db)
        .await?;
    Ok(())
}

pub async fn default_domain(db: &mut Connection, id: WorkspaceId) -> Result<Option<DomainId>> {
    query(
        "SELECT default_domain_id FROM workspaces WHERE id = $1 AND default_domain_id IS NOT NULL",
    )
    .bind(id.0)
    .optional(db, |row| row.get("default_domain_id").map(DomainId))
    .await
}

pub async fn set_default_domain(
    db: &mut Connection,
    id: WorkspaceId,
    domain: DomainId,
) -> Result<()> {
    query("UPDATE workspaces SET default_domain_id = $2 WHERE id = $1")
        .bind(id.0)
        .bind(domain.0)
        .execute(db)
        .await?;
    Ok(())
}

/// Returns whether the workspace's new links track conversions unless they say otherwise.
pub async fn tracks_conversions(db: &mut Connection, id: WorkspaceId) -> Result<bool> {
    query("SELECT 1 FROM workspaces WHERE id = $1 AND tracks_conversions")
        .bind(id.0)
        .any(db)
        .await
}

pub async fn set_tracks_conversions(
    db: &mut Connection,
    id: WorkspaceId,
    is_on: bool,
) -> Result<()> {
    query("UPDATE workspaces SET tracks_conversions = $2 WHERE id = $1")
        .bind(id.0)
        .bind(is_on)
        .execute(db)
        .await?;
    Ok(())
}

/// Stores the style of the workspace's QR codes. The upload with the id `logo` is then kept.
pub async fn set_qr_style(
    db: &mut Connection,
    id: WorkspaceId,
    style: &QrStyle,
    logo: Option<&str>,
) -> Result<()> {
    query("UPDATE workspaces SET qr_style = $2, qr_logo_id = $3 WHERE id = $1")
        .bind(id.0)
        .bind(Value::json_unless_default(style)?)
        .bind(logo)
        .execute(db)
        .await?;
    Ok(())
}

/// Marks the workspace as deleted, and deletes everything that gives access to it. Returns false if
/// it still has links, and then the transaction must not be committed.
pub async fn delete_if_empty(db: &mut Connection, id: WorkspaceId) -> Result<bool> {
    let updated = query(
        "UPDATE workspaces SET is_deleted = TRUE, qr_logo_id = NULL
         WHERE id = $1 AND link_count = 0",
    )
    .bind(id.0)
    .execute(db)
    .await?;
    for table in [
        "members",
        "api_keys",
        "campaigns",
        "invitations",
        "own_channels",
        "shares",
        "site_icons",
        "tag_colors",
        "webhooks",
        "weekly_summaries",
        "yourls_tokens",
    ] {
        query(format!("DELETE FROM {table} WHERE workspace_id = $1"))
            .bind(id.0)
            .execute(db)
            .await?;
    }
    Ok(updated == 1)
}

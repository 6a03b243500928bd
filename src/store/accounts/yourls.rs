//! SQL that only the YOURLS-compatible API needs: its tokens, and its lists, which page by offset.

use crate::model::accounts::{Actor, Role, UserId, WorkspaceId};
use crate::model::links::LinkId;
use crate::store::db::query::{Row, query};
use crate::store::{Connection, ReportConnection, Result};

/// Replaces the user's token with one for the actor's workspace. Returns false if another user
/// has this token.
pub async fn replace_token(db: &mut Connection, actor: Actor, token: &str) -> Result<bool> {
    delete_token(db, actor.user).await?;
    let inserted = query(
        "INSERT INTO yourls_tokens (user_id, workspace_id, token)
         VALUES ($1, $2, $3)
         ON CONFLICT DO NOTHING",
    )
    .bind(actor.user.0)
    .bind(actor.workspace.0)
    .bind(token)
    .execute(db)
    .await?;
    Ok(inserted == 1)
}

/// Deletes the user's token. Returns false if they had none.
pub async fn delete_token(db: &mut Connection, user: UserId) -> Result<bool> {
    let deleted = query("DELETE FROM yourls_tokens WHERE user_id = $1")
        .bind(user.0)
        .execute(db)
        .await?;
    Ok(deleted == 1)
}

/// A user's token for the YOURLS API.
pub struct YourlsToken {
    pub secret: String,
    /// The actor that a request with this token acts as.
    pub actor: Actor,
}

/// Returns the token of every user who is not suspended.
pub async fn tokens(db: &mut Connection) -> Result<Vec<YourlsToken>> {
    query(
        "SELECT t.*, m.role, u.is_admin FROM yourls_tokens t
         JOIN users u ON u.id = t.user_id
         JOIN members m ON m.user_id = t.user_id AND m.workspace_id = t.workspace_id
         WHERE NOT u.is_suspended",
    )
    .all(db, |row| {
        Ok(YourlsToken {
            secret: row.get("token")?,
            actor: read_token_actor(row)?,
        })
    })
    .await
}

/// Reads whom a token acts as. A token can at most edit the links of its own workspace.
fn read_token_actor(row: &Row) -> Result<Actor> {
    Ok(Actor {
        user: UserId(row.get("user_id")?),
        workspace: WorkspaceId(row.get("workspace_id")?),
        role: row.parse::<Role>("role")?.min(Role::Editor),
        is_admin: row.get("is_admin")?,
        is_confined_to_workspace: true,
    })
}

/// Returns up to `limit` of the workspace's links outside the trash, from the offset `start` on.
/// `filter` is what YOURLS calls the sort order. By default the most clicked come first.
pub async fn list_link_ids(
    db: &mut ReportConnection,
    workspace: WorkspaceId,
    filter: &str,
    start: i64,
    limit: i64,
) -> Result<Vec<LinkId>> {
    let (id_column, table, order) = match filter {
        "last" => ("id", "links", "created_at DESC, id DESC"),
        "rand" | "random" => ("link_id", "link_counts", "random()"),
        "bottom" => ("link_id", "link_counts", "clicks, link_id"),
        _ => ("link_id", "link_counts", "clicks DESC, link_id DESC"),
    };
    query(format!(
        "SELECT {id_column} AS link FROM {table} listed
         WHERE workspace_id = $1
           AND (SELECT trashed_at FROM links l WHERE l.id = listed.{id_column}) IS NULL
         ORDER BY {order}
         LIMIT $2 OFFSET $3"
    ))
    .bind(workspace.0)
    .bind(limit)
    .bind(start)
    .all(db, |row| row.get("link").map(LinkId))
    .await
}

/// Returns whether the YOURLS API refuses a second link to a URL in this workspace.
pub async fn has_unique_urls(db: &mut Connection, workspace: WorkspaceId) -> Result<bool> {
    query("SELECT 1 FROM workspaces WHERE id = $1 AND has_unique_yourls_urls")
        .bind(workspace.0)
        .any(db)
        .await
}

pub async fn set_unique_urls(
    db: &mut Connection,
    workspace: WorkspaceId,
    is_on: bool,
) -> Result<()> {
    query("UPDATE workspaces SET has_unique_yourls_urls = $2 WHERE id = $1")
        .bind(workspace.0)
        .bind(is_on)
        .execute(db)
        .await?;
    Ok(())
}

//! What only the YOURLS API needs: its tokens, and its lists, which page by offset.

use crate::model::accounts::{Actor, Role, UserId, WorkspaceId};
use crate::model::links::LinkId;
use crate::store::db::query::query;
use crate::store::{Connection, ReportConnection, Result};

/// False if another user has this token.
pub async fn put_token(db: &mut Connection, actor: Actor, token: &str) -> Result<bool> {
    delete_token(db, actor.user).await?;
    let insert = query(
        "INSERT INTO yourls_tokens (user_id, workspace_id, token) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
    );
    Ok(insert
        .bind(actor.user.0)
        .bind(actor.workspace.0)
        .bind(token)
        .execute(db)
        .await?
        == 1)
}

pub async fn delete_token(db: &mut Connection, user: UserId) -> Result<bool> {
    Ok(query("DELETE FROM yourls_tokens WHERE user_id = $1")
        .bind(user.0)
        .execute(db)
        .await?
        == 1)
}

pub async fn tokens(db: &mut Connection) -> Result<Vec<(String, Actor)>> {
    query(
        "SELECT t.*, m.role, u.is_admin FROM yourls_tokens t JOIN users u ON u.id = t.user_id
         JOIN members m ON m.user_id = t.user_id AND m.workspace_id = t.workspace_id WHERE NOT u.is_suspended",
    )
    .all(db, |row| {
        let (user, workspace) = (UserId(row.get("user_id")?), WorkspaceId(row.get("workspace_id")?));
        let role = row.choice::<Role>("role")?.min(Role::Editor);
        Ok((row.get("token")?, Actor { user, workspace, role, is_admin: row.get("is_admin")?, is_confined: true }))
    })
    .await
}

/// In the order that YOURLS calls `filter`.
pub async fn ranked(
    db: &mut ReportConnection,
    workspace: WorkspaceId,
    filter: &str,
    start: i64,
    limit: i64,
) -> Result<Vec<LinkId>> {
    let (id, table, order) = match filter {
        "last" => ("id", "links", "created_at DESC, id DESC"),
        "rand" | "random" => ("link_id", "link_counts", "random()"),
        "bottom" => ("link_id", "link_counts", "clicks, link_id"),
        _ => ("link_id", "link_counts", "clicks DESC, link_id DESC"),
    };
    let select = query(format!(
        "SELECT {id} AS link FROM {table} WHERE workspace_id = $1 ORDER BY {order} LIMIT $2 OFFSET $3"
    ));
    select
        .bind(workspace.0)
        .bind(limit)
        .bind(start)
        .all(db, |row| row.get("link").map(LinkId))
        .await
}

//! Who belongs to which workspace, and in what role.

use super::query::query;
use super::{Connection, Result};
use crate::accounts::members::Member;
use crate::accounts::{Role, UserId, WorkspaceId};
use crate::links::LinkId;

pub async fn role(db: &mut Connection, workspace: WorkspaceId, user: UserId) -> Result<Option<Role>> {
    let select = query("SELECT role FROM members WHERE user_id = $1 AND workspace_id = $2");
    select.bind(user.0).bind(workspace.0).optional(db, |row| row.choice("role")).await
}

/// The link's workspace and the user's role there, if they have one.
pub async fn at_link(db: &mut Connection, link: LinkId, user: UserId) -> Result<Option<(WorkspaceId, Role)>> {
    query("SELECT m.* FROM links l JOIN members m ON m.workspace_id = l.workspace_id WHERE l.id = $1 AND m.user_id = $2")
        .bind(link.0).bind(user.0)
        .optional(db, |row| Ok((WorkspaceId(row.get("workspace_id")?), row.choice("role")?)))
        .await
}

pub async fn of_workspace(db: &mut Connection, workspace: WorkspaceId) -> Result<Vec<Member>> {
    query("SELECT u.id, u.email, u.is_suspended, m.role FROM members m JOIN users u ON u.id = m.user_id WHERE m.workspace_id = $1 ORDER BY u.email")
        .bind(workspace.0)
        .all(db, |row| Ok(Member { id: UserId(row.get("id")?), email: row.get("email")?, role: row.choice("role")?, suspended: row.get("is_suspended")? }))
        .await
}

pub async fn put(db: &mut Connection, workspace: WorkspaceId, user: UserId, role: Role) -> Result<()> {
    let upsert = query(
        "INSERT INTO members (workspace_id, user_id, role) VALUES ($1, $2, $3)
         ON CONFLICT (user_id, workspace_id) DO UPDATE SET role = $3",
    );
    upsert.bind(workspace.0).bind(user.0).bind(role.name()).execute(db).await.map(drop)
}

/// With their keys to the workspace.
pub async fn delete(db: &mut Connection, workspace: WorkspaceId, user: UserId) -> Result<()> {
    for table in ["members", "api_keys", "yourls_tokens"] {
        let delete = query(format!("DELETE FROM {table} WHERE user_id = $1 AND workspace_id = $2"));
        delete.bind(user.0).bind(workspace.0).execute(db).await?;
    }
    Ok(())
}

/// The shared workspaces, with their names, that have no owner but this user and suspended ones.
pub async fn owned_alone(db: &mut Connection, user: UserId) -> Result<Vec<(WorkspaceId, String)>> {
    query(
        "SELECT w.id, w.name FROM members m JOIN workspaces w ON w.id = m.workspace_id
         WHERE m.user_id = $1 AND m.role = 'owner' AND w.name IS NOT NULL
         AND NOT EXISTS (SELECT 1 FROM members JOIN users u ON u.id = user_id
             WHERE workspace_id = w.id AND role = 'owner' AND user_id <> $1 AND NOT u.is_suspended)",
    )
    .bind(user.0)
    .all(db, |row| Ok((WorkspaceId(row.get("id")?), row.get("name")?)))
    .await
}

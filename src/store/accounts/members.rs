//! Who belongs to which workspace, and in what role.

use crate::model::accounts::{Member, Role, UserId, WorkspaceId};
use crate::model::links::LinkId;
use crate::model::paging::{PageRequest, TextKey};
use crate::store::db::query::{Query, Row, query};
use crate::store::{Connection, Result};

pub async fn role(
    db: &mut Connection,
    workspace: WorkspaceId,
    user: UserId,
) -> Result<Option<Role>> {
    let select = query("SELECT role FROM members WHERE user_id = $1 AND workspace_id = $2");
    select
        .bind(user.0)
        .bind(workspace.0)
        .optional(db, |row| row.choice("role"))
        .await
}

/// The link's workspace and the user's role there, if they have one.
pub async fn at_link(
    db: &mut Connection,
    link: LinkId,
    user: UserId,
) -> Result<Option<(WorkspaceId, Role)>> {
    query("SELECT m.* FROM links l JOIN members m ON m.workspace_id = l.workspace_id WHERE l.id = $1 AND m.user_id = $2")
        .bind(link.0).bind(user.0)
        .optional(db, |row| Ok((WorkspaceId(row.get("workspace_id")?), row.choice("role")?)))
        .await
}

/// In the order of their addresses.
pub async fn of_workspace(
    db: &mut Connection,
    workspace: WorkspaceId,
    page: &PageRequest<TextKey>,
) -> Result<Vec<Member>> {
    members_of(workspace)
        .sql(" AND u.email >= ")
        .value(page.first.as_ref().map_or("", |email| email.0.as_str()))
        .sql(" ORDER BY u.email LIMIT ")
        .value(page.rows())
        .all(db, read_member)
        .await
}

pub async fn find(
    db: &mut Connection,
    workspace: WorkspaceId,
    user: UserId,
) -> Result<Option<Member>> {
    members_of(workspace)
        .sql(" AND u.id = ")
        .value(user.0)
        .optional(db, read_member)
        .await
}

/// Whether it has an owner besides `user` who is not suspended.
pub async fn has_other_owner(
    db: &mut Connection,
    workspace: WorkspaceId,
    user: UserId,
) -> Result<bool> {
    let others =
        members_of(workspace).sql(" AND m.role = 'owner' AND NOT u.is_suspended AND u.id <> ");
    others.value(user.0).sql(" LIMIT 1").any(db).await
}

fn members_of(workspace: WorkspaceId) -> Query {
    query(
        "SELECT u.id, u.email, u.is_suspended, m.role FROM members m JOIN users u ON u.id = m.user_id
         WHERE m.workspace_id = $1",
    )
    .bind(workspace.0)
}

fn read_member(row: &Row) -> Result<Member> {
    Ok(Member {
        id: UserId(row.get("id")?),
        email: row.get("email")?,
        role: row.choice("role")?,
        suspended: row.get("is_suspended")?,
    })
}

pub async fn put(
    db: &mut Connection,
    workspace: WorkspaceId,
    user: UserId,
    role: Role,
) -> Result<()> {
    let upsert = query(
        "INSERT INTO members (workspace_id, user_id, role) VALUES ($1, $2, $3)
         ON CONFLICT (user_id, workspace_id) DO UPDATE SET role = $3",
    );
    upsert
        .bind(workspace.0)
        .bind(user.0)
        .bind(role.name())
        .execute(db)
        .await
        .map(drop)
}

/// With their keys to the workspace.
pub async fn delete(db: &mut Connection, workspace: WorkspaceId, user: UserId) -> Result<()> {
    for table in ["members", "api_keys", "yourls_tokens"] {
        let delete = query(format!(
            "DELETE FROM {table} WHERE user_id = $1 AND workspace_id = $2"
        ));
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

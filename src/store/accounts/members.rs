//! SQL for memberships: who belongs to which workspace, and in what role.

use crate::model::accounts::{Member, Membership, Role, UserId, WorkspaceId};
use crate::model::links::LinkId;
use crate::model::paging::{PageRequest, TextKey};
use crate::store::db::query::{Query, Row, query};
use crate::store::{Connection, Result};

/// A workspace that a team shares. Unlike a personal workspace, it has a name.
pub struct SharedWorkspace {
    pub id: WorkspaceId,
    pub name: String,
}

/// Returns the user's role in the workspace, or `None` if they are not a member.
pub async fn find_role(
    db: &mut Connection,
    workspace: WorkspaceId,
    user: UserId,
) -> Result<Option<Role>> {
    query("SELECT role FROM members WHERE user_id = $1 AND workspace_id = $2")
        .bind(user.0)
        .bind(workspace.0)
        .optional(db, |row| row.parse("role"))
        .await
}

/// Returns the user's membership of the workspace that the link is in, if they are a member.
pub async fn find_for_link(
    db: &mut Connection,
    link: LinkId,
    user: UserId,
) -> Result<Option<Membership>> {
    query(
        "SELECT m.* FROM links l
         JOIN members m ON m.workspace_id = l.workspace_id
         WHERE l.id = $1 AND m.user_id = $2",
    )
    .bind(link.0)
    .bind(user.0)
    .optional(db, |row| {
        Ok(Membership {
            workspace: WorkspaceId(row.get("workspace_id")?),
            role: row.parse("role")?,
        })
    })
    .await
}

/// Returns the rows for one page of the workspace's members, ordered by email address.
pub async fn of_workspace(
    db: &mut Connection,
    workspace: WorkspaceId,
    page: &PageRequest<TextKey>,
) -> Result<Vec<Member>> {
    let first_email = page.start_key.as_ref().map_or("", |email| email.0.as_str());
    select_members(workspace)
        .sql(" AND u.email >= ")
        .value(first_email)
        .sql(" ORDER BY u.email LIMIT ")
        .value(page.row_limit())
        .all(db, read_member)
        .await
}

/// Returns the user as a member of the workspace, if they are one.
pub async fn find(
    db: &mut Connection,
    workspace: WorkspaceId,
    user: UserId,
) -> Result<Option<Member>> {
    select_members(workspace)
        .sql(" AND u.id = ")
        .value(user.0)
        .optional(db, read_member)
        .await
}

/// Returns whether the workspace has an owner besides `user` who is not suspended.
pub async fn has_other_owner(
    db: &mut Connection,
    workspace: WorkspaceId,
    user: UserId,
) -> Result<bool> {
    select_members(workspace)
        .sql(" AND m.role = 'owner' AND NOT u.is_suspended AND u.id <> ")
        .value(user.0)
        .sql(" LIMIT 1")
        .any(db)
        .await
}

/// Starts a query for the workspace's members, to which the caller may append `AND` conditions.
fn select_members(workspace: WorkspaceId) -> Query {
    query(
        "SELECT u.id, u.email, u.is_suspended, m.role FROM members m
         JOIN users u ON u.id = m.user_id
         WHERE m.workspace_id = $1",
    )
    .bind(workspace.0)
}

fn read_member(row: &Row) -> Result<Member> {
    Ok(Member {
        id: UserId(row.get("id")?),
        email: row.get("email")?,
        role: row.parse("role")?,
        suspended: row.get("is_suspended")?,
    })
}

/// Adds the user to the workspace, or changes their role if they are a member already.
pub async fn upsert(
    db: &mut Connection,
    workspace: WorkspaceId,
    user: UserId,
    role: Role,
) -> Result<()> {
    query(
        "INSERT INTO members (workspace_id, user_id, role)
         VALUES ($1, $2, $3)
         ON CONFLICT (user_id, workspace_id) DO UPDATE SET role = $3",
    )
    .bind(workspace.0)
    .bind(user.0)
    .bind(role.name())
    .execute(db)
    .await?;
    Ok(())
}

/// Removes the user from the workspace, and deletes their API keys and YOURLS token for it.
pub async fn delete(db: &mut Connection, workspace: WorkspaceId, user: UserId) -> Result<()> {
    for table in ["members", "api_keys", "yourls_tokens"] {
        let sql = format!("DELETE FROM {table} WHERE user_id = $1 AND workspace_id = $2");
        query(sql)
            .bind(user.0)
            .bind(workspace.0)
            .execute(db)
            .await?;
    }
    Ok(())
}

/// Returns the shared workspaces that this user owns and that have no other active owner.
pub async fn solely_owned_by(db: &mut Connection, user: UserId) -> Result<Vec<SharedWorkspace>> {
    query(
        "SELECT w.id, w.name FROM members m
         JOIN workspaces w ON w.id = m.workspace_id
         WHERE m.user_id = $1 AND m.role = 'owner' AND w.name IS NOT NULL
             AND NOT EXISTS (
                 SELECT 1 FROM members
                 JOIN users u ON u.id = user_id
                 WHERE workspace_id = w.id AND role = 'owner'
                     AND user_id <> $1 AND NOT u.is_suspended
             )",
    )
    .bind(user.0)
    .all(db, |row| {
        Ok(SharedWorkspace {
            id: WorkspaceId(row.get("id")?),
            name: row.get("name")?,
        })
    })
    .await
}

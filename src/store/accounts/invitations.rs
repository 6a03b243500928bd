//! SQL for invitations, which are stored under the hash of their token.
//!
//! An invitation without a workspace offers only an account. One without `created_by` is the
//! confirmation link of someone who is signing up by themselves.

use jiff::Timestamp;

use crate::model::accounts::{
    Invitation, InvitationId, InvitationTerms, Membership, UserId, WorkspaceId,
};
use crate::model::paging::PageRequest;
use crate::store::db::query::{Query, Row, query};
use crate::store::{Connection, Result};

/// Stores an invitation. `proves_email` says whether opening its link verifies the email address.
pub async fn insert(
    db: &mut Connection,
    token_hash: &[u8],
    terms: &InvitationTerms,
    proves_email: bool,
    expires_at: Timestamp,
) -> Result<InvitationId> {
    query(
        "INSERT INTO invitations (
             token_hash, email, makes_admin, workspace_id, role,
             proves_email, created_by, is_by_admin, expires_at
         )
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
         RETURNING id",
    )
    .bind(token_hash)
    .bind(terms.email.as_str())
    .bind(terms.makes_admin)
    .bind(terms.workspace().map(|workspace| workspace.0))
    .bind(terms.membership.map(|membership| membership.role.name()))
    .bind(proves_email)
    .bind(terms.invited_by.map(|user| user.0))
    .bind(terms.is_by_admin)
    .bind(expires_at)
    .one(db, |row| row.get("id").map(InvitationId))
    .await
}

/// Returns the invitation with this token, unless it has expired.
pub async fn by_token(
    db: &mut Connection,
    token_hash: &[u8],
    now: Timestamp,
) -> Result<Option<Invitation>> {
    select_unexpired(now)
        .sql(" AND i.token_hash = ")
        .value(token_hash)
        .optional(db, read_invitation)
        .await
}

/// Returns the unexpired invitations for this email address, newest first.
pub async fn by_email(db: &mut Connection, email: &str, now: Timestamp) -> Result<Vec<Invitation>> {
    select_unexpired(now)
        .sql(" AND i.email = ")
        .value(email)
        .sql(" ORDER BY i.id DESC")
        .all(db, read_invitation)
        .await
}

/// Returns the rows for one page of the unexpired invitations into a workspace, newest first.
/// Without a workspace, it returns the account-only invitations that admins have made.
pub async fn page(
    db: &mut Connection,
    workspace: Option<WorkspaceId>,
    now: Timestamp,
    page: &PageRequest<InvitationId>,
) -> Result<Vec<Invitation>> {
    select_unexpired(now)
        .sql(" AND i.created_by IS NOT NULL AND COALESCE(i.workspace_id, 0) = ")
        .value(id_or_zero(workspace))
        .sql(" AND i.id <= ")
        .value(page.start_key.map_or(i64::MAX, |id| id.0))
        .sql(" ORDER BY i.id DESC LIMIT ")
        .value(page.row_limit())
        .all(db, read_invitation)
        .await
}

/// Deletes the invitation with this id and workspace. Returns its email address if it existed.
pub async fn delete(
    db: &mut Connection,
    id: InvitationId,
    workspace: Option<WorkspaceId>,
) -> Result<Option<String>> {
    query(
        "DELETE FROM invitations
         WHERE id = $1 AND COALESCE(workspace_id, 0) = $2
         RETURNING email",
    )
    .bind(id.0)
    .bind(id_or_zero(workspace))
    .optional(db, |row| row.get("email"))
    .await
}

/// Deletes the invitations before `newer` that have the same email address and workspace. A
/// sign-up link, which anybody may request, does not replace an admin's invitation.
pub async fn delete_replaced(
    db: &mut Connection,
    newer: InvitationId,
    terms: &InvitationTerms,
) -> Result<()> {
    let has_inviter = terms.invited_by.is_some();
    query(
        "DELETE FROM invitations
         WHERE id < $1 AND email = $2 AND COALESCE(workspace_id, 0) = $3
             AND (created_by IS NULL OR $4)",
    )
    .bind(newer.0)
    .bind(terms.email.as_str())
    .bind(id_or_zero(terms.workspace()))
    .bind(has_inviter)
    .execute(db)
    .await?;
    Ok(())
}

/// Deletes the invitations that the user made into one workspace, or all of theirs if `workspace`
/// is `None`.
pub async fn delete_created_by(
    db: &mut Connection,
    user: UserId,
    workspace: Option<WorkspaceId>,
) -> Result<()> {
    query(
        "DELETE FROM invitations
         WHERE created_by = $1 AND ($2 IS NULL OR workspace_id = $2)",
    )
    .bind(user.0)
    .bind(workspace.map(|workspace| workspace.0))
    .execute(db)
    .await?;
    Ok(())
}

/// Adjusts the invitations of a user who is no longer an admin. Their account-only invitations
/// are deleted. The others stay, but no longer verify an email address, since the user has seen
/// their links.
pub async fn demote_inviter(db: &mut Connection, user: UserId) -> Result<()> {
    query("DELETE FROM invitations WHERE created_by = $1 AND workspace_id IS NULL")
        .bind(user.0)
        .execute(db)
        .await?;
    query("UPDATE invitations SET proves_email = FALSE WHERE created_by = $1 AND is_by_admin")
        .bind(user.0)
        .execute(db)
        .await?;
    Ok(())
}

/// Deletes the account-only invitations of an email address that has just got its account. An
/// invitation to become an admin stays, unless `is_admin` says that the user is one already.
pub async fn delete_fulfilled(db: &mut Connection, email: &str, is_admin: bool) -> Result<()> {
    query(
        "DELETE FROM invitations
         WHERE email = $1 AND workspace_id IS NULL AND ($2 OR NOT makes_admin)",
    )
    .bind(email)
    .bind(is_admin)
    .execute(db)
    .await?;
    Ok(())
}

/// Deletes the invitations that would make the holder of this email address an admin.
pub async fn delete_admin_invitations(db: &mut Connection, email: &str) -> Result<()> {
    query("DELETE FROM invitations WHERE email = $1 AND makes_admin")
        .bind(email)
        .execute(db)
        .await?;
    Ok(())
}

/// Deletes every invitation that has expired by `now`.
pub async fn delete_expired(db: &mut Connection, now: Timestamp) -> Result<()> {
    query("DELETE FROM invitations WHERE expires_at <= $1")
        .bind(now)
        .execute(db)
        .await?;
    Ok(())
}

/// Returns the value to compare with `COALESCE(workspace_id, 0)`, where 0 means no workspace.
fn id_or_zero(workspace: Option<WorkspaceId>) -> i64 {
    workspace.map_or(0, |workspace| workspace.0)
}

/// Starts a query for unexpired invitations, to which the caller appends `AND` conditions.
fn select_unexpired(now: Timestamp) -> Query {
    query(
        "SELECT i.*, w.name FROM invitations i
         LEFT JOIN workspaces w ON w.id = i.workspace_id
         WHERE i.expires_at > $1",
    )
    .bind(now)
}

fn read_invitation(row: &Row) -> Result<Invitation> {
    let membership = match row.get("workspace_id")? {
        Some(workspace) => Some(Membership {
            workspace: WorkspaceId(workspace),
            role: row.parse("role")?,
        }),
        None => None,
    };
    let inviter = row.get::<Option<i64>>("created_by")?.map(UserId);
    Ok(Invitation {
        id: InvitationId(row.get("id")?),
        terms: InvitationTerms {
            email: row.get("email")?,
            makes_admin: row.get("makes_admin")?,
            membership,
            invited_by: inviter,
            is_by_admin: row.get("is_by_admin")?,
        },
        workspace_name: row.get("name")?,
        proves_email: row.get("proves_email")?,
        expires_at: row.time("expires_at")?,
    })
}

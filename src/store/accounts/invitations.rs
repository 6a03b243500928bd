//! Invitations, under the hash of their token.

use jiff::Timestamp;

use crate::model::accounts::{Invitation, InvitationId, Offer, UserId, WorkspaceId};
use crate::model::paging::PageRequest;
use crate::store::db::query::{Query, query};
use crate::store::{Connection, Result};

pub async fn insert(
    db: &mut Connection,
    token_hash: &[u8],
    offer: &Offer,
    proves_email: bool,
    expires_at: Timestamp,
) -> Result<InvitationId> {
    query(
        "INSERT INTO invitations
             (token_hash, email, makes_admin, workspace_id, role, proves_email, created_by, is_by_admin, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING id",
    )
    .bind(token_hash)
    .bind(offer.email.as_str())
    .bind(offer.makes_admin)
    .bind(offer.workspace().map(|workspace| workspace.0))
    .bind(offer.seat.map(|(_, role)| role.name()))
    .bind(proves_email)
    .bind(offer.by.map(|user| user.0))
    .bind(offer.is_by_admin)
    .bind(expires_at)
    .one(db, |row| row.get("id").map(InvitationId))
    .await
}

/// Deletes the earlier invitations to the same address and workspace. One that anybody may ask for,
/// by signing up, does not replace an admin's.
pub async fn delete_replaced(
    db: &mut Connection,
    newer: InvitationId,
    offer: &Offer,
) -> Result<()> {
    query(
        "DELETE FROM invitations
         WHERE id < $1 AND email = $2 AND COALESCE(workspace_id, 0) = $3 AND (created_by IS NULL OR $4)",
    )
    .bind(newer.0)
    .bind(offer.email.as_str())
    .bind(offer.workspace().map_or(0, |workspace| workspace.0))
    .bind(offer.by.is_some())
    .execute(db)
    .await
    .map(drop)
}

fn in_force(now: Timestamp) -> Query {
    query(
        "SELECT i.*, w.name FROM invitations i LEFT JOIN workspaces w ON w.id = i.workspace_id
         WHERE i.expires_at > $1 AND ",
    )
    .bind(now)
}

async fn read(db: &mut Connection, select: Query) -> Result<Vec<Invitation>> {
    select
        .all(db, |row| {
            let seat = match row.get("workspace_id")? {
                Some(workspace) => Some((WorkspaceId(workspace), row.choice("role")?)),
                None => None,
            };
            let by = row.get::<Option<i64>>("created_by")?.map(UserId);
            Ok(Invitation {
                id: InvitationId(row.get("id")?),
                offer: Offer {
                    email: row.get("email")?,
                    makes_admin: row.get("makes_admin")?,
                    seat,
                    by,
                    is_by_admin: row.get("is_by_admin")?,
                },
                workspace_name: row.get("name")?,
                proves_email: row.get("proves_email")?,
                expires_at: row.time("expires_at")?,
            })
        })
        .await
}

pub async fn by_token(
    db: &mut Connection,
    token_hash: &[u8],
    now: Timestamp,
) -> Result<Option<Invitation>> {
    Ok(
        read(db, in_force(now).sql("i.token_hash = ").value(token_hash))
            .await?
            .pop(),
    )
}

pub async fn to_address(
    db: &mut Connection,
    email: &str,
    now: Timestamp,
) -> Result<Vec<Invitation>> {
    read(
        db,
        in_force(now)
            .sql("i.email = ")
            .value(email)
            .sql(" ORDER BY i.id DESC"),
    )
    .await
}

/// Those into a workspace, or with `None` those that admins made for an account alone.
pub async fn into(
    db: &mut Connection,
    workspace: Option<WorkspaceId>,
    now: Timestamp,
    page: &PageRequest<InvitationId>,
) -> Result<Vec<Invitation>> {
    let select = in_force(now)
        .sql("i.created_by IS NOT NULL AND COALESCE(i.workspace_id, 0) = ")
        .value(workspace.map_or(0, |workspace| workspace.0))
        .sql(" AND i.id <= ")
        .value(page.first.map_or(i64::MAX, |id| id.0))
        .sql(" ORDER BY i.id DESC LIMIT ")
        .value(page.rows());
    read(db, select).await
}

/// Returns its address, if there was one with this id and workspace.
pub async fn delete(
    db: &mut Connection,
    id: InvitationId,
    workspace: Option<WorkspaceId>,
) -> Result<Option<String>> {
    query(
        "DELETE FROM invitations WHERE id = $1 AND COALESCE(workspace_id, 0) = $2 RETURNING email",
    )
    .bind(id.0)
    .bind(workspace.map_or(0, |workspace| workspace.0))
    .optional(db, |row| row.get("email"))
    .await
}

/// Those that the user made: into one workspace, or with `None` all.
pub async fn delete_made_by(
    db: &mut Connection,
    user: UserId,
    workspace: Option<WorkspaceId>,
) -> Result<()> {
    let delete = query(
        "DELETE FROM invitations WHERE created_by = $1 AND ($2 IS NULL OR workspace_id = $2)",
    );
    delete
        .bind(user.0)
        .bind(workspace.map(|workspace| workspace.0))
        .execute(db)
        .await
        .map(drop)
}

/// For a user who is no longer an admin. Their invitations into no workspace end. The others stay,
/// but no longer vouch for an address, since the user has seen their links.
pub async fn demote_maker(db: &mut Connection, user: UserId) -> Result<()> {
    query("DELETE FROM invitations WHERE created_by = $1 AND workspace_id IS NULL")
        .bind(user.0)
        .execute(db)
        .await?;
    let update =
        query("UPDATE invitations SET proves_email = FALSE WHERE created_by = $1 AND is_by_admin");
    update.bind(user.0).execute(db).await.map(drop)
}

/// Those that offer the address nothing but an account, which it now has. One that also makes an
/// admin stays, unless `is_admin` says that they are one already.
pub async fn delete_needless(db: &mut Connection, email: &str, is_admin: bool) -> Result<()> {
    query("DELETE FROM invitations WHERE email = $1 AND workspace_id IS NULL AND ($2 OR NOT makes_admin)")
        .bind(email)
        .bind(is_admin)
        .execute(db)
        .await
        .map(drop)
}

/// Those that would make the address an admin.
pub async fn delete_making_admin(db: &mut Connection, email: &str) -> Result<()> {
    query("DELETE FROM invitations WHERE email = $1 AND makes_admin")
        .bind(email)
        .execute(db)
        .await
        .map(drop)
}

pub async fn delete_expired(db: &mut Connection, now: Timestamp) -> Result<()> {
    query("DELETE FROM invitations WHERE expires_at <= $1")
        .bind(now)
        .execute(db)
        .await
        .map(drop)
}

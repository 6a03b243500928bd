//! Invitations, under the hash of their token.

use jiff::Timestamp;

use super::query::{Query, query};
use super::{Connection, Result};
use crate::accounts::invitations::{Invitation, InvitationId, Offer};
use crate::accounts::{UserId, WorkspaceId};

const MAX_LISTED: i64 = 1000;

/// It takes the place of an earlier one to the same address and workspace. One that anybody may ask
/// for, by signing up, cannot displace an admin's.
pub async fn insert(
    db: &mut Connection,
    token_hash: &[u8],
    offer: &Offer,
    proves_email: bool,
    expires_at: Timestamp,
) -> Result<InvitationId> {
    let (workspace, by) = (offer.seat.map(|(workspace, _)| workspace.0), offer.by.map(|user| user.0));
    query("DELETE FROM invitations WHERE email = $1 AND COALESCE(workspace_id, 0) = $2 AND (created_by IS NULL OR $3)")
        .bind(offer.email.as_str()).bind(workspace.unwrap_or(0)).bind(by.is_some()).execute(db).await?;
    query(
        "INSERT INTO invitations (token_hash, email, makes_admin, workspace_id, role, proves_email, created_by, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING id",
    )
    .bind(token_hash).bind(offer.email.as_str()).bind(offer.makes_admin).bind(workspace)
    .bind(offer.seat.map(|(_, role)| role.name())).bind(proves_email).bind(by).bind(expires_at)
    .one(db, |row| row.get("id").map(InvitationId))
    .await
}

fn in_force(now: Timestamp) -> Query {
    query(
        "SELECT i.*, w.name, COALESCE(u.is_admin, FALSE) AS is_by_admin FROM invitations i
         LEFT JOIN workspaces w ON w.id = i.workspace_id LEFT JOIN users u ON u.id = i.created_by
         WHERE i.expires_at > $1 AND ",
    )
    .bind(now)
}

async fn read(db: &mut Connection, select: Query) -> Result<Vec<Invitation>> {
    (select.sql(" ORDER BY i.id DESC LIMIT ").value(MAX_LISTED))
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

pub async fn by_token(db: &mut Connection, token_hash: &[u8], now: Timestamp) -> Result<Option<Invitation>> {
    Ok(read(db, in_force(now).sql("i.token_hash = ").value(token_hash)).await?.pop())
}

pub async fn to_address(db: &mut Connection, email: &str, now: Timestamp) -> Result<Vec<Invitation>> {
    read(db, in_force(now).sql("i.email = ").value(email)).await
}

/// Those into a workspace, or with `None` those that admins made for an account alone.
pub async fn into(
    db: &mut Connection,
    workspace: Option<WorkspaceId>,
    now: Timestamp,
) -> Result<Vec<Invitation>> {
    let select = in_force(now).sql("i.created_by IS NOT NULL AND COALESCE(i.workspace_id, 0) = ");
    read(db, select.value(workspace.map_or(0, |workspace| workspace.0))).await
}

/// Returns its address, if there was one with this id and workspace.
pub async fn delete(
    db: &mut Connection,
    id: InvitationId,
    workspace: Option<WorkspaceId>,
) -> Result<Option<String>> {
    query("DELETE FROM invitations WHERE id = $1 AND COALESCE(workspace_id, 0) = $2 RETURNING email")
        .bind(id.0)
        .bind(workspace.map_or(0, |workspace| workspace.0))
        .optional(db, |row| row.get("email"))
        .await
}

/// Those that the user made: into one workspace, or with `None` all.
pub async fn delete_made_by(db: &mut Connection, user: UserId, workspace: Option<WorkspaceId>) -> Result<()> {
    let delete = query("DELETE FROM invitations WHERE created_by = $1 AND ($2 IS NULL OR workspace_id = $2)");
    delete.bind(user.0).bind(workspace.map(|workspace| workspace.0)).execute(db).await.map(drop)
}

/// Those that offer the address nothing but an account, which it now has.
pub async fn delete_needless(db: &mut Connection, email: &str) -> Result<()> {
    query("DELETE FROM invitations WHERE email = $1 AND workspace_id IS NULL")
        .bind(email)
        .execute(db)
        .await
        .map(drop)
}

pub async fn delete_expired(db: &mut Connection, now: Timestamp) -> Result<()> {
    query("DELETE FROM invitations WHERE expires_at <= $1").bind(now).execute(db).await.map(drop)
}

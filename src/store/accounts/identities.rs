//! SQL for the links between users and their identities at an OpenID Connect provider.
//!
//! The `issuer` names the provider, and the `subject` is the provider's id for a person.

use crate::model::accounts::UserId;
use crate::store::db::query::query;
use crate::store::{Connection, Result};

/// Returns the user who is linked to this identity.
pub async fn find_user(db: &mut Connection, issuer: &str, subject: &str) -> Result<Option<UserId>> {
    query("SELECT user_id FROM identities WHERE issuer = $1 AND subject = $2")
        .bind(issuer)
        .bind(subject)
        .optional(db, |row| row.get("user_id").map(UserId))
        .await
}

/// Links the user to an identity. Returns false if they have another one at this issuer already.
pub async fn insert(
    db: &mut Connection,
    issuer: &str,
    subject: &str,
    user: UserId,
) -> Result<bool> {
    let inserted = query(
        "INSERT INTO identities (issuer, subject, user_id)
         VALUES ($1, $2, $3)
         ON CONFLICT DO NOTHING",
    )
    .bind(issuer)
    .bind(subject)
    .bind(user.0)
    .execute(db)
    .await?;
    Ok(inserted == 1)
}

/// Returns whether the user has an identity at this issuer.
pub async fn exists(db: &mut Connection, issuer: &str, user: UserId) -> Result<bool> {
    query("SELECT 1 FROM identities WHERE issuer = $1 AND user_id = $2")
        .bind(issuer)
        .bind(user.0)
        .any(db)
        .await
}

/// Deletes all of the user's identities, and returns whether they had any.
pub async fn delete_of_user(db: &mut Connection, user: UserId) -> Result<bool> {
    let deleted = query("DELETE FROM identities WHERE user_id = $1")
        .bind(user.0)
        .execute(db)
        .await?;
    Ok(deleted > 0)
}

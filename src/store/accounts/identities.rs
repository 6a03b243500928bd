//! Who users are to an OpenID provider.

use crate::model::accounts::UserId;
use crate::store::db::query::query;
use crate::store::{Connection, Result};

pub async fn user(db: &mut Connection, issuer: &str, subject: &str) -> Result<Option<UserId>> {
    let select = query("SELECT user_id FROM identities WHERE issuer = $1 AND subject = $2");
    select
        .bind(issuer)
        .bind(subject)
        .optional(db, |row| row.get("user_id").map(UserId))
        .await
}

/// False if the user is someone else to this issuer.
pub async fn insert(
    db: &mut Connection,
    issuer: &str,
    subject: &str,
    user: UserId,
) -> Result<bool> {
    let insert = query(
        "INSERT INTO identities (issuer, subject, user_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
    );
    Ok(insert
        .bind(issuer)
        .bind(subject)
        .bind(user.0)
        .execute(db)
        .await?
        == 1)
}

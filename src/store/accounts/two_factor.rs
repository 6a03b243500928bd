//! SQL for two-factor authentication: users' TOTP secrets, and the hashes of their recovery codes.

use crate::model::accounts::UserId;
use crate::store::db::query::{insert_rows, query};
use crate::store::{Connection, Result};

/// Returns the user's TOTP secret, or `None` if two-factor authentication is off.
pub async fn find_secret(db: &mut Connection, user: UserId) -> Result<Option<Vec<u8>>> {
    query("SELECT totp_secret FROM users WHERE id = $1")
        .bind(user.0)
        .one(db, |row| row.get("totp_secret"))
        .await
}

/// Stores the user's TOTP secret, with the time step of the code that confirmed it. Returns false,
/// and changes nothing, if the user has a secret already.
pub async fn set_secret(
    db: &mut Connection,
    user: UserId,
    secret: &[u8],
    step: i64,
) -> Result<bool> {
    let updated = query(
        "UPDATE users SET totp_secret = $2, totp_step = $3
         WHERE id = $1 AND totp_secret IS NULL",
    )
    .bind(user.0)
    .bind(secret)
    .bind(step)
    .execute(db)
    .await?;
    Ok(updated == 1)
}

/// Deletes the user's TOTP secret and recovery codes. Returns false if there was no secret.
pub async fn remove(db: &mut Connection, user: UserId) -> Result<bool> {
    let updated = query(
        "UPDATE users SET totp_secret = NULL
         WHERE id = $1 AND totp_secret IS NOT NULL",
    )
    .bind(user.0)
    .execute(db)
    .await?;
    set_recovery_codes(db, user, &[]).await?;
    Ok(updated == 1)
}

/// Records that the code of this TOTP time step was used, so that it cannot be replayed. Returns
/// false if a code of this step or a later one was accepted before.
pub async fn consume_step(db: &mut Connection, user: UserId, step: i64) -> Result<bool> {
    let updated = query("UPDATE users SET totp_step = $2 WHERE id = $1 AND totp_step < $2")
        .bind(user.0)
        .bind(step)
        .execute(db)
        .await?;
    Ok(updated == 1)
}

/// Replaces the user's recovery codes with those that have these hashes.
pub async fn set_recovery_codes(
    db: &mut Connection,
    user: UserId,
    hashes: &[Vec<u8>],
) -> Result<()> {
    query("DELETE FROM recovery_codes WHERE user_id = $1")
        .bind(user.0)
        .execute(db)
        .await?;
    let rows = hashes
        .iter()
        .map(|hash| [user.0.into(), hash.as_slice().into()])
        .collect();
    let insert = "INSERT INTO recovery_codes (user_id, code_hash)";
    insert_rows(db, insert, rows, "").await
}

/// Deletes a recovery code that is being used. Returns false if the user has no such code.
pub async fn consume_recovery_code(db: &mut Connection, user: UserId, hash: &[u8]) -> Result<bool> {
    let deleted = query("DELETE FROM recovery_codes WHERE user_id = $1 AND code_hash = $2")
        .bind(user.0)
        .bind(hash)
        .execute(db)
        .await?;
    Ok(deleted == 1)
}

/// Counts the user's unused recovery codes.
pub async fn count_recovery_codes(db: &mut Connection, user: UserId) -> Result<i64> {
    query("SELECT COUNT(*) AS codes FROM recovery_codes WHERE user_id = $1")
        .bind(user.0)
        .one(db, |row| row.get("codes"))
        .await
}

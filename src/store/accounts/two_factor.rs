//! Users' TOTP secrets, and the hashes of their recovery codes.

use crate::model::accounts::UserId;
use crate::store::db::query::{insert_rows, query};
use crate::store::{Connection, Result};

pub async fn secret(db: &mut Connection, user: UserId) -> Result<Option<Vec<u8>>> {
    query("SELECT totp_secret FROM users WHERE id = $1")
        .bind(user.0)
        .one(db, |row| row.get("totp_secret"))
        .await
}

/// False if the user has one already.
pub async fn set_secret(
    db: &mut Connection,
    user: UserId,
    secret: &[u8],
    step: i64,
) -> Result<bool> {
    let update = query(
        "UPDATE users SET totp_secret = $2, totp_step = $3 WHERE id = $1 AND totp_secret IS NULL",
    );
    Ok(update
        .bind(user.0)
        .bind(secret)
        .bind(step)
        .execute(db)
        .await?
        == 1)
}

/// False if it was off.
pub async fn remove(db: &mut Connection, user: UserId) -> Result<bool> {
    let update =
        query("UPDATE users SET totp_secret = NULL WHERE id = $1 AND totp_secret IS NOT NULL");
    let was_on = update.bind(user.0).execute(db).await? == 1;
    set_recovery_codes(db, user, &[]).await.map(|()| was_on)
}

/// False if a code of this step or a later one was accepted before.
pub async fn spend_step(db: &mut Connection, user: UserId, step: i64) -> Result<bool> {
    let update = query("UPDATE users SET totp_step = $2 WHERE id = $1 AND totp_step < $2");
    Ok(update.bind(user.0).bind(step).execute(db).await? == 1)
}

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
        .map(|hash| [user.0.into(), hash.as_slice().into()]);
    insert_rows(
        db,
        "INSERT INTO recovery_codes (user_id, code_hash)",
        rows.collect(),
        "",
    )
    .await
}

pub async fn spend_recovery_code(db: &mut Connection, user: UserId, hash: &[u8]) -> Result<bool> {
    let delete = query("DELETE FROM recovery_codes WHERE user_id = $1 AND code_hash = $2");
    Ok(delete.bind(user.0).bind(hash).execute(db).await? == 1)
}

pub async fn recovery_codes_left(db: &mut Connection, user: UserId) -> Result<i64> {
    let count = query("SELECT COUNT(*) AS codes FROM recovery_codes WHERE user_id = $1");
    count.bind(user.0).one(db, |row| row.get("codes")).await
}

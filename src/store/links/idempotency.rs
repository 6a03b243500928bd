//! Calls that came with an `Idempotency-Key`, and the links that they have made.

use std::collections::HashMap;

use jiff::Timestamp;

use crate::model::accounts::UserId;
use crate::model::links::{IdempotencyRecord, LinkId};
use crate::store::db::query::{insert_rows, query};
use crate::store::{Connection, Result};

pub struct IdempotentRequest {
    pub id: i64,
    pub request_hash: Vec<u8>,
    pub reply: Option<Vec<u8>>,
}

/// The call with this key since `since`, which is a new one if there was none.
pub async fn begin(
    db: &mut Connection,
    user: UserId,
    key_hash: &[u8],
    request_hash: &[u8],
    now: Timestamp,
    since: Timestamp,
) -> Result<IdempotentRequest> {
    let delete =
        query("DELETE FROM keyed_calls WHERE user_id = $1 AND key_hash = $2 AND made_at <= $3");
    delete
        .bind(user.0)
        .bind(key_hash)
        .bind(since)
        .execute(db)
        .await?;
    query(
        "INSERT INTO keyed_calls AS old (user_id, key_hash, request_hash, made_at) VALUES ($1, $2, $3, $4)
         ON CONFLICT (user_id, key_hash) DO UPDATE SET made_at = old.made_at RETURNING *",
    )
    .bind(user.0)
    .bind(key_hash)
    .bind(request_hash)
    .bind(now)
    .one(db, |row| {
        Ok(IdempotentRequest { id: row.get("id")?, request_hash: row.get("request_hash")?, reply: row.get("reply")? })
    })
    .await
}

/// Returns the reply that stands, which is another if a twin of the call was first.
pub async fn finish(db: &mut Connection, id: i64, reply: &[u8]) -> Result<Option<Vec<u8>>> {
    let update =
        query("UPDATE keyed_calls SET reply = COALESCE(reply, $2) WHERE id = $1 RETURNING reply");
    update
        .bind(id)
        .bind(reply)
        .optional(db, |row| row.get("reply"))
        .await
}

/// Frees the key of a call that has made nothing.
pub async fn abandon(db: &mut Connection, id: i64) -> Result<()> {
    let delete = query(
        "DELETE FROM keyed_calls WHERE id = $1 AND reply IS NULL AND NOT EXISTS (SELECT 1 FROM receipts WHERE call_id = $1)",
    );
    delete.bind(id).execute(db).await.map(drop)
}

pub async fn delete_before(db: &mut Connection, time: Timestamp) -> Result<()> {
    query("DELETE FROM keyed_calls WHERE made_at <= $1")
        .bind(time)
        .execute(db)
        .await
        .map(drop)
}

/// The links of the calls that these receipts belong to.
pub async fn links(
    db: &mut Connection,
    receipts: impl Iterator<Item = IdempotencyRecord>,
) -> Result<HashMap<IdempotencyRecord, LinkId>> {
    let calls = std::collections::BTreeSet::from_iter(receipts.map(|receipt| receipt.call));
    if calls.is_empty() {
        return Ok(HashMap::new());
    }
    let rows = query("SELECT * FROM receipts WHERE call_id IN ")
        .list(calls)
        .all(db, |row| {
            Ok((
                IdempotencyRecord {
                    call: row.get("call_id")?,
                    position: row.get("position")?,
                },
                LinkId(row.get("link_id")?),
            ))
        });
    Ok(HashMap::from_iter(rows.await?))
}

pub async fn add_receipts(db: &mut Connection, made: &[(IdempotencyRecord, LinkId)]) -> Result<()> {
    let rows = made
        .iter()
        .map(|(receipt, link)| [receipt.call, receipt.position, link.0].map(Into::into));
    insert_rows(
        db,
        "INSERT INTO receipts (call_id, position, link_id)",
        rows.collect(),
        "",
    )
    .await
}

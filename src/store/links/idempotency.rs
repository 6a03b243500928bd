//! API requests that came with an `Idempotency-Key`, so that a retry creates no link twice.
//!
//! The table `keyed_calls` holds each such request and, once it has ended, its response. The table
//! `receipts` holds an [`IdempotencyRecord`] for each link that the request has created so far.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;

use crate::model::accounts::UserId;
use crate::model::links::{IdempotencyRecord, LinkId};
use crate::store::db::query::{insert_rows, query};
use crate::store::{Connection, Result};

/// The first request that a user has made with one idempotency key.
pub struct IdempotentRequest {
    pub id: i64,
    /// The hash of the request's content, by which a key that is reused for another is noticed.
    pub request_hash: Vec<u8>,
    /// The stored response, or `None` until the request has ended.
    pub response: Option<Vec<u8>>,
}

/// Returns the request that the user has made with this key after `since`. If there is none, the
/// present request is stored and returned.
pub async fn begin(
    db: &mut Connection,
    user: UserId,
    key_hash: &[u8],
    request_hash: &[u8],
    now: Timestamp,
    since: Timestamp,
) -> Result<IdempotentRequest> {
    query("DELETE FROM keyed_calls WHERE user_id = $1 AND key_hash = $2 AND made_at <= $3")
        .bind(user.0)
        .bind(key_hash)
        .bind(since)
        .execute(db)
        .await?;
    // The update changes nothing, but makes `RETURNING` give the row that already exists.
    query(
        "INSERT INTO keyed_calls AS old (user_id, key_hash, request_hash, made_at)
         VALUES ($1, $2, $3, $4)
         ON CONFLICT (user_id, key_hash) DO UPDATE SET made_at = old.made_at
         RETURNING *",
    )
    .bind(user.0)
    .bind(key_hash)
    .bind(request_hash)
    .bind(now)
    .one(db, |row| {
        Ok(IdempotentRequest {
            id: row.get("id")?,
            request_hash: row.get("request_hash")?,
            response: row.get("reply")?,
        })
    })
    .await
}

/// Stores the request's response, unless a concurrent retry has stored one first. Returns whichever
/// response is stored, or `None` if the request has been deleted.
pub async fn finish(db: &mut Connection, id: i64, response: &[u8]) -> Result<Option<Vec<u8>>> {
    query("UPDATE keyed_calls SET reply = COALESCE(reply, $2) WHERE id = $1 RETURNING reply")
        .bind(id)
        .bind(response)
        .optional(db, |row| row.get("reply"))
        .await
}

/// Frees the key of a request, provided that it has no response and has created no link.
pub async fn abandon(db: &mut Connection, id: i64) -> Result<()> {
    query(
        "DELETE FROM keyed_calls
         WHERE id = $1
           AND reply IS NULL
           AND NOT EXISTS (SELECT 1 FROM receipts WHERE call_id = $1)",
    )
    .bind(id)
    .execute(db)
    .await?;
    Ok(())
}

/// Deletes the requests that were made up to `time`, together with their records.
pub async fn delete_before(db: &mut Connection, time: Timestamp) -> Result<()> {
    query("DELETE FROM keyed_calls WHERE made_at <= $1")
        .bind(time)
        .execute(db)
        .await?;
    Ok(())
}

/// Returns all links that have been created by the requests to which these records belong.
pub async fn find_created_links(
    db: &mut Connection,
    records: impl Iterator<Item = IdempotencyRecord>,
) -> Result<HashMap<IdempotencyRecord, LinkId>> {
    let request_ids: BTreeSet<i64> = records.map(|record| record.request_id).collect();
    if request_ids.is_empty() {
        return Ok(HashMap::new());
    }
    let entries = query("SELECT * FROM receipts WHERE call_id IN ")
        .list(request_ids)
        .all(db, |row| {
            let record = IdempotencyRecord {
                request_id: row.get("call_id")?,
                position: row.get("position")?,
            };
            Ok((record, LinkId(row.get("link_id")?)))
        })
        .await?;
    Ok(entries.into_iter().collect())
}

/// A record for [`insert_records`] to store, with the link that was created for it.
pub struct RecordToInsert {
    pub record: IdempotencyRecord,
    pub link: LinkId,
}

/// Stores which link was created for each record. Call it in the transaction that creates them.
pub async fn insert_records(db: &mut Connection, created: &[RecordToInsert]) -> Result<()> {
    let rows = created
        .iter()
        .map(|RecordToInsert { record, link }| {
            [
                record.request_id.into(),
                record.position.into(),
                link.0.into(),
            ]
        })
        .collect();
    let insert = "INSERT INTO receipts (call_id, position, link_id)";
    insert_rows(db, insert, rows, "").await
}

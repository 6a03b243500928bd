//! The day's salt, and the salted hashes of those who have clicked today.

use crate::model::links::LinkId;
use crate::store::db::query::{Row, Value, insert_rows, query};
use crate::store::{Connection, MAX_ROWS, Result};

/// The day's salt, which is `proposal` unless another node was first.
pub async fn salt(db: &mut Connection, day: i64, proposal: &[u8]) -> Result<Vec<u8>> {
    query("INSERT INTO visitor_salts (day, salt) VALUES ($1, $2) ON CONFLICT DO NOTHING")
        .bind(day)
        .bind(proposal)
        .execute(db)
        .await?;
    query("SELECT salt FROM visitor_salts WHERE day = $1")
        .bind(day)
        .one(db, |row| row.get("salt"))
        .await
}

pub struct Bucket {
    pub link: LinkId,
    pub number: i64,
    /// The link has two to this power of them.
    pub bits: i64,
    pub hashes: Vec<u8>,
}

fn read_bucket(row: &Row) -> Result<Bucket> {
    Ok(Bucket {
        link: LinkId(row.get("link_id")?),
        number: row.get("bucket")?,
        bits: row.get("bits")?,
        hashes: row.get("hashes")?,
    })
}

/// Each link's buckets with a number below `count`.
pub async fn first_buckets(
    db: &mut Connection,
    day: i64,
    links: &[LinkId],
    count: i64,
) -> Result<Vec<Bucket>> {
    let select = query("SELECT * FROM visitors WHERE day = $1 AND bucket < $2 AND link_id IN ")
        .bind(day)
        .bind(count);
    select
        .list(links.iter().map(|link| link.0))
        .all(db, read_bucket)
        .await
}

/// Those with these numbers, which must be in order, and perhaps some between them.
pub async fn buckets(
    db: &mut Connection,
    day: i64,
    link: LinkId,
    numbers: &[i64],
) -> Result<Vec<Bucket>> {
    // For each list, Postgres may read all of the link's buckets.
    if let [first, .., last] = *numbers
        && last - first < 4 * numbers.len() as i64
    {
        let select = query(
            "SELECT * FROM visitors WHERE day = $1 AND link_id = $2 AND bucket BETWEEN $3 AND $4",
        );
        return select
            .bind(day)
            .bind(link.0)
            .bind(first)
            .bind(last)
            .all(db, read_bucket)
            .await;
    }
    let mut buckets = Vec::new();
    for numbers in numbers.chunks(MAX_ROWS) {
        let select = query("SELECT * FROM visitors WHERE day = $1 AND link_id = $2 AND bucket IN ")
            .bind(day)
            .bind(link.0);
        buckets.extend(
            select
                .list(numbers.iter().copied())
                .all(db, read_bucket)
                .await?,
        );
    }
    Ok(buckets)
}

pub async fn put(db: &mut Connection, day: i64, buckets: Vec<Bucket>) -> Result<()> {
    let rows = buckets.into_iter().map(|bucket| {
        [
            day.into(),
            bucket.link.0.into(),
            bucket.number.into(),
            bucket.bits.into(),
            Value::Bytes(Some(bucket.hashes)),
        ]
    });
    let replace = "ON CONFLICT (day, link_id, bucket) DO UPDATE SET bits = excluded.bits, hashes = excluded.hashes";
    insert_rows(
        db,
        "INSERT INTO visitors (day, link_id, bucket, bits, hashes)",
        rows.collect(),
        replace,
    )
    .await
}

pub async fn delete_of(db: &mut Connection, links: &[LinkId]) -> Result<()> {
    query("DELETE FROM visitors WHERE day IN (SELECT day FROM visitor_salts) AND link_id IN ")
        .list(links.iter().map(|link| link.0))
        .execute(db)
        .await
        .map(drop)
}

pub async fn forget_before(db: &mut Connection, day: i64) -> Result<()> {
    query("DELETE FROM visitor_salts WHERE day < $1")
        .bind(day)
        .execute(db)
        .await?;
    query("DELETE FROM visitors WHERE day < $1")
        .bind(day)
        .execute(db)
        .await
        .map(drop)
}

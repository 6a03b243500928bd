//! SQL for counting unique visitors: a random salt for each UTC day, and the salted hashes of the
//! visitors who have clicked each link on that day. A link's hashes are divided into buckets by
//! their leading bits, and each bucket is one row.

use crate::model::links::LinkId;
use crate::store::db::query::{Row, Value, insert_rows, query};
use crate::store::{Connection, MAX_ROWS, Result};

/// Buckets are read as one range if that is less than this many times as long as the wanted list.
const MAX_RANGE_OVERREAD: i64 = 4;

/// Some of the visitor hashes of one link and day.
pub struct Bucket {
    pub link: LinkId,
    /// The leading bits that all hashes in this bucket have.
    pub number: i64,
    /// How many leading bits choose the bucket. The link has two to this power of buckets.
    pub bits: i64,
    /// The hashes in ascending order, each as a little-endian `u64`.
    pub hashes: Vec<u8>,
}

/// Returns the day's salt. If the day has none yet, `new_salt` becomes its salt.
pub async fn get_or_insert_salt(db: &mut Connection, day: i64, new_salt: &[u8]) -> Result<Vec<u8>> {
    query("INSERT INTO visitor_salts (day, salt) VALUES ($1, $2) ON CONFLICT DO NOTHING")
        .bind(day)
        .bind(new_salt)
        .execute(db)
        .await?;
    query("SELECT salt FROM visitor_salts WHERE day = $1")
        .bind(day)
        .one(db, |row| row.get("salt"))
        .await
}

/// Returns each link's buckets with a number below `count`.
pub async fn first_buckets(
    db: &mut Connection,
    day: i64,
    links: &[LinkId],
    count: i64,
) -> Result<Vec<Bucket>> {
    query("SELECT * FROM visitors WHERE day = $1 AND bucket < $2 AND link_id IN ")
        .bind(day)
        .bind(count)
        .list(links.iter().map(|link| link.0))
        .all(db, read_bucket)
        .await
}

/// Returns the link's buckets with these numbers, which must be sorted. The result may also hold
/// buckets that lie between them.
pub async fn buckets_by_number(
    db: &mut Connection,
    day: i64,
    link: LinkId,
    numbers: &[i64],
) -> Result<Vec<Bucket>> {
    // Postgres may read all of the link's buckets for each `IN` list, so a range is preferred.
    if let [first, .., last] = *numbers
        && last - first < MAX_RANGE_OVERREAD * numbers.len() as i64
    {
        return query(
            "SELECT * FROM visitors
             WHERE day = $1 AND link_id = $2 AND bucket BETWEEN $3 AND $4",
        )
        .bind(day)
        .bind(link.0)
        .bind(first)
        .bind(last)
        .all(db, read_bucket)
        .await;
    }
    let mut buckets = Vec::new();
    for chunk in numbers.chunks(MAX_ROWS) {
        let found = query("SELECT * FROM visitors WHERE day = $1 AND link_id = $2 AND bucket IN ")
            .bind(day)
            .bind(link.0)
            .list(chunk.iter().copied())
            .all(db, read_bucket)
            .await?;
        buckets.extend(found);
    }
    Ok(buckets)
}

/// Inserts or replaces buckets of one day.
pub async fn upsert_buckets(db: &mut Connection, day: i64, buckets: Vec<Bucket>) -> Result<()> {
    let rows = buckets.into_iter().map(|bucket| {
        [
            day.into(),
            bucket.link.0.into(),
            bucket.number.into(),
            bucket.bits.into(),
            Value::Bytes(Some(bucket.hashes)),
        ]
    });
    insert_rows(
        db,
        "INSERT INTO visitors (day, link_id, bucket, bits, hashes)",
        rows.collect(),
        "ON CONFLICT (day, link_id, bucket) DO UPDATE
         SET bits = excluded.bits, hashes = excluded.hashes",
    )
    .await
}

/// Deletes all visitor hashes of the links.
pub async fn delete_for_links(db: &mut Connection, links: &[LinkId]) -> Result<()> {
    // The table's key starts with the day, so naming the days lets the database use it.
    query("DELETE FROM visitors WHERE day IN (SELECT day FROM visitor_salts) AND link_id IN ")
        .list(links.iter().map(|link| link.0))
        .execute(db)
        .await?;
    Ok(())
}

/// Deletes the salts and the visitor hashes of all days before `day`.
pub async fn delete_before(db: &mut Connection, day: i64) -> Result<()> {
    query("DELETE FROM visitor_salts WHERE day < $1")
        .bind(day)
        .execute(db)
        .await?;
    query("DELETE FROM visitors WHERE day < $1")
        .bind(day)
        .execute(db)
        .await?;
    Ok(())
}

fn read_bucket(row: &Row) -> Result<Bucket> {
    Ok(Bucket {
        link: LinkId(row.get("link_id")?),
        number: row.get("bucket")?,
        bits: row.get("bits")?,
        hashes: row.get("hashes")?,
    })
}

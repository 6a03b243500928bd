//! SQL for counting distinct visitors: a random salt for each UTC day, and the day's sightings in
//! [pages](super::pages), keyed by visitor id. An id includes its link, so all workspaces share the
//! pages, and a link that moves leaves them as they are.
//!
//! Ids are random, so a large batch touches every page. To keep that cheap, sightings are added only
//! to the day's newest *generation* of pages, which stays small. The older ones are just read.

use super::pages::{KEYS_PER_READ, PagedTable, divide};
use crate::Result;
use crate::model::clicks::visitors::{
    Comparison, Neighbours, PackedVisitors, Sighting, VisitorPage, chunks_of_whole_visitors,
};
use crate::store::db::query::{insert_rows, query};
use crate::store::{self, Connection};

/// One transaction deletes at most this many pages, so that it keeps no other writer waiting.
const DELETE_BATCH_SIZE: i64 = 2000;
/// A generation with this many pages is full. It then has at least 80,000 sightings.
const FULL_GENERATION_PAGES: i64 = 256;

/// The salt of one day.
pub struct StoredSalt {
    pub day: i64,
    pub salt: Vec<u8>,
    /// The version of the format whose hash function goes with the salt.
    pub format: i64,
}

/// One sorted list of pages.
#[derive(Clone, Copy)]
struct Generation {
    day: i64,
    number: i64,
}

/// What [`merge`] does with the stored pages.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// The sightings are stored. The caller holds the lock for compaction.
    Write,
    /// The sightings are only compared with the stored ones.
    Read,
    /// The sightings are only compared with each other.
    Ignore,
}

pub async fn salts(db: &mut Connection) -> store::Result<Vec<StoredSalt>> {
    query("SELECT day, salt, format FROM visitor_salts")
        .all(db, |row| {
            Ok(StoredSalt {
                day: row.get("day")?,
                salt: row.get("salt")?,
                format: row.get("format")?,
            })
        })
        .await
}

/// Stores a salt, unless its day has one.
pub async fn insert_salt(db: &mut Connection, salt: StoredSalt) -> store::Result<()> {
    query(
        "INSERT INTO visitor_salts (day, salt, format) VALUES ($1, $2, $3)
         ON CONFLICT DO NOTHING",
    )
    .bind(salt.day)
    .bind(salt.salt)
    .bind(salt.format)
    .execute(db)
    .await?;
    Ok(())
}

/// Merges sorted sightings with those of a day. Returns for each its neighbours, or `None` if it
/// was known already.
pub async fn merge(
    db: &mut Connection,
    day: i64,
    sightings: &[Sighting],
    access: Access,
) -> Result<Vec<Option<Neighbours>>> {
    let mut comparison = Comparison::new(sightings);
    if access == Access::Ignore || sightings.is_empty() {
        return Ok(comparison.outcomes);
    }
    let generations = generations(db, day).await?;
    let visitors: Vec<i64> = sightings.iter().map(|each| each.visitor()).collect();
    let table = PagedTable::Visitors { day };
    let select = table
        .select(db, "sightings", &generations, &visitors)
        .await?;
    drop(visitors);
    select
        .each(db, &mut |row| {
            Ok(comparison.compare_with(row.bytes("sightings")?)?)
        })
        .await?;

    if access == Access::Write {
        let generation = open_generation(db, day, generations.last().copied()).await?;
        add(db, generation, &comparison.new_sightings()).await?;
    }
    Ok(comparison.outcomes)
}

/// Stores sorted sightings that their day does not have yet.
async fn add(db: &mut Connection, generation: Generation, sightings: &[Sighting]) -> Result<()> {
    for chunk in chunks_of_whole_visitors(sightings, KEYS_PER_READ) {
        let visitors: Vec<i64> = chunk.iter().map(|sighting| sighting.visitor()).collect();
        let stored = find(db, generation, &visitors).await?;
        let mut changed = Vec::new();
        for part in divide(&stored, last_key_of, chunk, |sighting| sighting.visitor()) {
            let mut page = match part.page {
                Some(stored) => VisitorPage::read(&stored.bytes)?,
                None => VisitorPage::default(),
            };
            page.add(part.items);
            changed.extend(pack(&page, part.last_key));
        }
        upsert(db, generation, changed).await?;
    }
    Ok(())
}

/// Removes the visitors with these sorted numbers from a day, so that they count as new again.
pub async fn remove(db: &mut Connection, day: i64, visitors: &[i64]) -> Result<()> {
    for number in generations(db, day).await? {
        let generation = Generation { day, number };
        for chunk in visitors.chunks(KEYS_PER_READ) {
            let stored = find(db, generation, chunk).await?;
            let mut changed = Vec::new();
            for part in divide(&stored, last_key_of, chunk, |visitor| *visitor) {
                if let Some(stored) = part.page {
                    let mut page = VisitorPage::read(&stored.bytes)?;
                    if page.remove(part.items) {
                        changed.extend(pack(&page, part.last_key));
                    }
                }
            }
            upsert(db, generation, changed).await?;
        }
    }
    Ok(())
}

/// Returns the numbers of a day's generations, from the oldest to the newest.
async fn generations(db: &mut Connection, day: i64) -> store::Result<Vec<i64>> {
    let newest: Option<i64> =
        query("SELECT MAX(generation) AS newest FROM visitor_pages WHERE day = $1")
            .bind(day)
            .one(db, |row| row.get("newest"))
            .await?;
    Ok(newest.map_or_else(Vec::new, |newest| (0..=newest).collect()))
}

/// Returns the generation that takes new sightings: the newest, or the next one if that is full.
async fn open_generation(
    db: &mut Connection,
    day: i64,
    newest: Option<i64>,
) -> store::Result<Generation> {
    let newest = newest.unwrap_or(0);
    let is_full =
        query("SELECT 1 FROM visitor_pages WHERE day = $1 AND generation = $2 LIMIT 1 OFFSET $3")
            .bind(day)
            .bind(newest)
            .bind(FULL_GENERATION_PAGES - 1)
            .any(db)
            .await?;
    let number = newest + i64::from(is_full);
    Ok(Generation { day, number })
}

/// Returns whether a day still has pages.
pub async fn has_day(db: &mut Connection, day: i64) -> store::Result<bool> {
    let select = query("SELECT 1 FROM visitor_pages WHERE day = $1 LIMIT 1").bind(day);
    select.any(db).await
}

pub async fn delete_salts_before(db: &mut Connection, day: i64) -> store::Result<()> {
    let delete = query("DELETE FROM visitor_salts WHERE day < $1").bind(day);
    delete.execute(db).await?;
    Ok(())
}

/// Deletes a limited number of the pages before `day`, and returns how many. A day's pages stay for
/// as long as the tail has clicks of that day, which have yet to be compared with them.
pub async fn delete_pages_before(db: &mut Connection, day: i64) -> store::Result<u64> {
    query(
        "DELETE FROM visitor_pages WHERE (day, generation, last_key) IN
             (SELECT day, generation, last_key FROM visitor_pages
              WHERE day < $1 AND day NOT IN (SELECT day FROM click_tail)
              ORDER BY day, generation, last_key
              LIMIT $2)",
    )
    .bind(day)
    .bind(DELETE_BATCH_SIZE)
    .execute(db)
    .await
}

/// Returns the pages that may have one of the sorted visitors, in order.
async fn find(
    db: &mut Connection,
    Generation { day, number }: Generation,
    visitors: &[i64],
) -> Result<Vec<PackedVisitors>> {
    let columns = "last_key, sightings";
    let select = PagedTable::Visitors { day }
        .select(db, columns, &[number], visitors)
        .await?;
    let mut pages = select
        .all(db, |row| {
            Ok(PackedVisitors {
                last_visitor: row.get("last_key")?,
                bytes: row.get("sightings")?,
            })
        })
        .await?;
    pages.sort_unstable_by_key(last_key_of);
    Ok(pages)
}

fn last_key_of(page: &PackedVisitors) -> i64 {
    page.last_visitor
}

/// Packs what takes the place of the page that ends with `last_key`.
fn pack(page: &VisitorPage, last_key: i64) -> Vec<PackedVisitors> {
    let mut parts = page.pack();
    if let Some(last) = parts.last_mut() {
        last.last_visitor = last_key;
    }
    parts
}

async fn upsert(
    db: &mut Connection,
    Generation { day, number }: Generation,
    pages: Vec<PackedVisitors>,
) -> store::Result<()> {
    let rows = pages.into_iter().map(|page| {
        [
            day.into(),
            number.into(),
            page.last_visitor.into(),
            page.bytes.into(),
        ]
    });
    insert_rows(
        db,
        "INSERT INTO visitor_pages (day, generation, last_key, sightings)",
        rows.collect(),
        "ON CONFLICT (day, generation, last_key) DO UPDATE SET sightings = excluded.sightings",
    )
    .await
}

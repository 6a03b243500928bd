//! Looks up what an append has to know about its links, a single row for thousands of them. The
//! versions in `link_ranges` say for how long the answer stays true.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use foldhash::HashMap;

use crate::model::accounts::WorkspaceId;
use crate::model::links::LinkId;
use crate::store::db::query::{Query, Value, insert_rows, query};
use crate::store::{Connection, Result};

const LINKS_PER_QUERY: usize = 16_384;
const IDS_PER_RANGE: i64 = 1024;
const COLUMNS: &str = "string_agg(CAST(link_id AS TEXT), ',') AS links,
     string_agg(CAST(workspace_id AS TEXT), ',') AS workspaces,
     string_agg(CAST(link_id AS TEXT), ',') FILTER (WHERE has_had_cap) AS capped_links,
     string_agg(link_id || ',' || erased_at, ',') FILTER (WHERE erased_at IS NOT NULL) AS erasures";

/// Where some links are. It stays true for as long as the transaction may append.
#[derive(Default)]
pub struct Placement {
    /// The workspace of each of the links that exists.
    pub workspaces: HashMap<LinkId, WorkspaceId>,
    /// Those of the links whose uses are tracked, because they have a click cap or had one.
    pub capped_links: Vec<LinkId>,
    /// For those of the links whose statistics were erased, the Unix time at which that happened.
    pub erased_at: HashMap<LinkId, i64>,
}

/// The number of a range of neighbouring link ids.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkRange(i64);

impl LinkRange {
    pub fn of(link: LinkId) -> Self {
        Self(link.0 / IDS_PER_RANGE)
    }

    pub fn ids(self) -> RangeInclusive<i64> {
        self.0 * IDS_PER_RANGE..=(self.0 + 1) * IDS_PER_RANGE - 1
    }
}

impl Placement {
    /// Looks up links, which should be sorted, and adds them.
    pub async fn add_links(&mut self, db: &mut Connection, links: &[LinkId]) -> Result<()> {
        let wanted = db.integer_table("$1", "wanted");
        // These are the quickest forms. Postgres goes through an array in one scan of its index.
        let rows = if db.is_postgres() {
            format!("link_counts WHERE link_id = ANY(ARRAY(SELECT value FROM {wanted}))")
        } else {
            format!("{wanted} CROSS JOIN link_counts WHERE link_id = wanted.value")
        };
        for chunk in links.chunks(LINKS_PER_QUERY) {
            let select = query(format!("SELECT {COLUMNS} FROM {rows}"))
                .bind(Value::integers(chunk.iter().map(|link| link.0)));
            self.add_selected(db, select).await?;
        }
        Ok(())
    }

    /// Looks up all links of a range.
    pub async fn of_range(db: &mut Connection, range: LinkRange) -> Result<Self> {
        let select = query(format!(
            "SELECT {COLUMNS} FROM link_counts WHERE link_id BETWEEN $1 AND $2"
        ))
        .bind(*range.ids().start())
        .bind(*range.ids().end());
        let mut placement = Self::default();
        placement.add_selected(db, select).await?;
        Ok(placement)
    }

    async fn add_selected(&mut self, db: &mut Connection, select: Query) -> Result<()> {
        let found = select
            .one(db, |row| {
                Ok(Columns {
                    links: row.integers("links")?,
                    workspaces: row.integers("workspaces")?,
                    capped_links: row.integers("capped_links")?,
                    erasures: row.integers("erasures")?,
                })
            })
            .await?;
        let links = found.links.into_iter().map(LinkId);
        let workspaces = found.workspaces.into_iter().map(WorkspaceId);
        self.workspaces.extend(links.zip(workspaces));
        let capped_links = found.capped_links.into_iter().map(LinkId);
        self.capped_links.extend(capped_links);
        for [link, second] in found.erasures.as_chunks().0 {
            self.erased_at.insert(LinkId(*link), *second);
        }
        Ok(())
    }
}

struct Columns {
    links: Vec<i64>,
    /// The workspace of each of `links`.
    workspaces: Vec<i64>,
    capped_links: Vec<i64>,
    /// Each erased link, followed by the time of its erasure.
    erasures: Vec<i64>,
}

/// Returns the versions of those of the ranges that have ever changed.
pub async fn versions(
    db: &mut Connection,
    ranges: impl IntoIterator<Item = LinkRange>,
) -> Result<HashMap<LinkRange, i64>> {
    let wanted = db.integer_table("$1", "wanted");
    let versions = query(format!(
        "SELECT number, version FROM {wanted} CROSS JOIN link_ranges WHERE number = wanted.value"
    ))
    .bind(Value::integers(ranges.into_iter().map(|range| range.0)))
    .all(db, |row| {
        Ok((LinkRange(row.get("number")?), row.get("version")?))
    })
    .await?;
    Ok(versions.into_iter().collect())
}

/// Returns a text that changes when Postgres restarts or another server takes over. That one may lack
/// the newest links, which no version tells.
pub async fn server_identity(db: &mut Connection) -> Result<String> {
    if !db.is_postgres() {
        return Ok(String::new());
    }
    query("SELECT CAST(pg_postmaster_start_time() AS TEXT) AS started_at")
        .one(db, |row| row.get("started_at"))
        .await
}

/// Makes every node look these links up again. The caller holds the lock for appending alone.
pub(super) async fn invalidate(db: &mut Connection, links: &[LinkId]) -> Result<()> {
    let ranges: BTreeSet<LinkRange> = links.iter().copied().map(LinkRange::of).collect();
    // Unlike a count, a random version does not come again after a failover has lost a commit.
    let version = fastrand::i64(..);
    let rows = ranges.iter().map(|range| [range.0.into(), version.into()]);
    insert_rows(
        db,
        "INSERT INTO link_ranges (number, version)",
        rows.collect(),
        "ON CONFLICT (number) DO UPDATE SET version = excluded.version",
    )
    .await
}

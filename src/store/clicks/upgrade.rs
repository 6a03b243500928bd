//! Converts the statistics of release 0.1.0, between the migration that makes the new tables and
//! the one that drops the old.
//!
//! Each step converts the first few rows of an old table and deletes them, in one transaction. So
//! the conversion needs little memory, goes on after a crash, and can be shared by several nodes.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use super::workspace_rollups::{self, WorkspaceDay};
use super::{blocks, link_rollups, locks, totals, visitors};
use crate::Result;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::click::quarter_start;
use crate::model::clicks::link_counts::{LinkCount, LinkCounts};
use crate::model::clicks::rollup::{LinkAddition, RollupPage, WHOLE_WORKSPACE};
use crate::model::clicks::version1;
use crate::model::clicks::visitors::Sighting;
use crate::model::links::LinkId;
use crate::store::db::query::{Row, query};
use crate::store::{self, Connection, Store};

/// A step takes no further row once it has this many bytes.
const BYTES_PER_STEP: i64 = 8 << 20;
const WORKSPACE_DAYS_PER_STEP: usize = 4096;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
enum OldTable {
    WorkspaceDays,
    LinkDays,
    Blocks,
    Visitors,
}

/// How the rows of an old table are read.
struct Layout {
    name: &'static str,
    /// The columns of the primary key.
    key: &'static [&'static str],
    /// Expressions for the fields of an [`OldRow`] besides the key.
    columns: &'static str,
    /// An expression for the bytes of a row.
    size: &'static str,
    rows_per_step: i64,
    /// About how long a row takes, in relation to those of the other tables.
    effort: i64,
}

struct OldRow {
    key: Vec<i64>,
    /// The workspace, where the table has one and the link still exists.
    workspace: Option<WorkspaceId>,
    day: i64,
    data: Vec<u8>,
    by_link: Option<Vec<u8>>,
}

impl OldTable {
    const ALL: [Self; 4] = [
        Self::WorkspaceDays,
        Self::LinkDays,
        Self::Blocks,
        Self::Visitors,
    ];

    fn layout(self) -> Layout {
        match self {
            Self::WorkspaceDays => Layout {
                name: "old_workspace_days",
                key: &["workspace_id", "day"],
                columns: "workspace_id AS workspace, summary AS data, by_link",
                size: "length(summary) + length(by_link)",
                rows_per_step: 64,
                effort: 100,
            },
            Self::LinkDays => Layout {
                name: "old_link_days",
                key: &["link_id", "day"],
                columns:
                    "summary AS data,
                    (SELECT workspace_id FROM link_counts WHERE link_id = old.link_id) AS workspace",
                size: "length(summary)",
                rows_per_step: 32_768,
                effort: 1,
            },
            Self::Blocks => Layout {
                name: "old_click_blocks",
                key: &["workspace_id", "day", "number"],
                columns: "workspace_id AS workspace, data",
                size: "length(data)",
                rows_per_step: 128,
                effort: 100,
            },
            Self::Visitors => Layout {
                name: "old_visitors",
                key: &["day", "link_id", "bucket"],
                columns: "CAST(NULL AS BIGINT) AS workspace, hashes AS data",
                size: "length(hashes)",
                rows_per_step: 32_768,
                effort: 1,
            },
        }
    }
}

/// Converts all rows of the old tables, and logs its progress. `drop_version` is the version of the
/// migration that drops them, which another process may run meanwhile.
pub(in crate::store) async fn convert(store: &Store, drop_version: i64) -> Result<()> {
    let Some(mut db) = begin_step(store, drop_version).await? else {
        return Ok(());
    };
    let mut progress = Progress::start(remaining_effort(&mut db).await?);
    drop(db);
    if progress.total == 0 {
        return Ok(());
    }
    tracing::info!("converting the statistics of an earlier release; this may be interrupted");

    for table in OldTable::ALL {
        loop {
            let Some(mut db) = begin_step(store, drop_version).await? else {
                return Ok(());
            };
            let rows = take_first_rows(&mut db, table).await?;
            if rows.is_empty() {
                break;
            }
            convert_rows(&mut db, table, &rows).await?;
            db.commit().await?;
            progress.advance(rows.len() as i64 * table.layout().effort);
        }
    }
    let seconds = progress.started_at.elapsed().as_secs();
    tracing::info!(seconds, "converted the statistics");
    Ok(())
}

/// Begins a transaction that has the old tables to itself, or returns `None` if they are gone.
async fn begin_step(store: &Store, drop_version: i64) -> Result<Option<Connection>> {
    let mut db = locks::begin_compacting(store).await?;
    let is_dropped = query("SELECT 1 FROM _sqlx_migrations WHERE version = $1")
        .bind(drop_version)
        .any(&mut db)
        .await?;
    Ok((!is_dropped).then_some(db))
}

async fn remaining_effort(db: &mut Connection) -> Result<i64> {
    let mut effort = 0;
    for table in OldTable::ALL {
        let layout = table.layout();
        let rows: i64 = query(format!("SELECT COUNT(*) AS rows_left FROM {}", layout.name))
            .one(db, |row| row.get("rows_left"))
            .await?;
        effort += rows * layout.effort;
    }
    Ok(effort)
}

/// Deletes the first rows of a table in the order of its key, and returns them.
async fn take_first_rows(db: &mut Connection, table: OldTable) -> Result<Vec<OldRow>> {
    let layout = table.layout();
    let Layout { name, columns, .. } = layout;
    let key = layout.key.join(", ");
    let row_count = count_rows_that_fit(db, &layout).await?;
    let mut rows = query(format!(
        "SELECT {key}, {columns} FROM {name} old ORDER BY {key} LIMIT $1"
    ))
    .bind(row_count)
    .all(db, |row| read_old_row(row, table))
    .await?;

    // Each day of a workspace takes statements of its own.
    let mut days = HashSet::new();
    let too_many = rows.iter().position(|row| {
        days.insert((row.workspace, row.day));
        days.len() > WORKSPACE_DAYS_PER_STEP
    });
    rows.truncate(too_many.unwrap_or(rows.len()));
    if let Some(last) = rows.last() {
        query(format!("DELETE FROM {name} WHERE ({key}) <= "))
            .tuple(last.key.iter().copied())
            .execute(db)
            .await?;
    }
    Ok(rows)
}

/// Returns how many of a table's first rows one step takes, going by their sizes.
async fn count_rows_that_fit(db: &mut Connection, layout: &Layout) -> Result<i64> {
    let Layout { name, size, .. } = layout;
    let key = layout.key.join(", ");
    let sizes = query(format!(
        "SELECT string_agg(CAST(size AS TEXT), ',') AS sizes
         FROM (SELECT {size} AS size FROM {name} ORDER BY {key} LIMIT $1) AS first_rows"
    ))
    .bind(layout.rows_per_step)
    .one(db, |row| row.integers("sizes"))
    .await?;
    let mut bytes = 0;
    let mut row_count = 0;
    for size in sizes {
        if bytes >= BYTES_PER_STEP {
            break;
        }
        bytes += size;
        row_count += 1;
    }
    Ok(row_count)
}

fn read_old_row(row: &Row, table: OldTable) -> store::Result<OldRow> {
    let key = table.layout().key.iter().map(|column| row.get(column));
    let has_links = matches!(table, OldTable::WorkspaceDays);
    Ok(OldRow {
        key: key.collect::<store::Result<_>>()?,
        workspace: row.get::<Option<i64>>("workspace")?.map(WorkspaceId),
        day: row.get("day")?,
        data: row.get("data")?,
        by_link: has_links.then(|| row.get("by_link")).transpose()?,
    })
}

async fn convert_rows(db: &mut Connection, table: OldTable, rows: &[OldRow]) -> Result<()> {
    match table {
        OldTable::WorkspaceDays => convert_workspace_days(db, rows).await,
        OldTable::LinkDays => convert_link_days(db, rows).await,
        OldTable::Blocks => convert_blocks(db, rows).await,
        OldTable::Visitors => convert_visitors(db, rows).await,
    }
}

async fn convert_workspace_days(db: &mut Connection, rows: &[OldRow]) -> Result<()> {
    for row in rows {
        // Links that were moved in may have brought more values than the limit. All of them stay.
        let mut page = RollupPage::new(usize::MAX);
        page.add(WHOLE_WORKSPACE, &version1::read_summary(&row.data)?);
        if let Some(rollup) = page.pack().pop()
            && let Some(workspace) = row.workspace
            && let Some(by_link) = &row.by_link
        {
            let by_link = version1::read_clicks_by_link(by_link)?.pack();
            let converted = WorkspaceDay { rollup, by_link };
            workspace_rollups::upsert(db, workspace, row.day, converted).await?;
        }
    }
    Ok(())
}

async fn convert_link_days(db: &mut Connection, rows: &[OldRow]) -> Result<()> {
    let mut by_workspace_and_day: BTreeMap<(WorkspaceId, i64), Vec<LinkAddition>> = BTreeMap::new();
    let mut last_clicks = Vec::new();
    for row in rows {
        if let Some(workspace) = row.workspace {
            let of_link = LinkAddition {
                link: LinkId(row.key[0]),
                addition: version1::read_summary(&row.data)?,
            };
            // This stands for the last click unless a block still has its exact second.
            let last_quarter = of_link.addition.timeline.last_quarter_with_clicks();
            last_clicks.extend(last_quarter.map(|quarter| LinkCount {
                last_click: quarter_start(row.day, quarter),
                ..of_link.link_count()
            }));
            let additions = by_workspace_and_day.entry((workspace, row.day));
            additions.or_default().push(of_link);
        }
    }
    totals::raise_last_clicks(db, &LinkCounts::new(last_clicks)).await?;
    for ((workspace, day), additions) in by_workspace_and_day {
        link_rollups::add(db, workspace, day, &additions).await?;
    }
    Ok(())
}

async fn convert_blocks(db: &mut Connection, rows: &[OldRow]) -> Result<()> {
    let mut visits = Vec::new();
    for row in rows {
        if let [workspace, day, number] = row.key[..] {
            let batch = version1::read_block(&row.data, day)?;
            let workspace = WorkspaceId(workspace);
            blocks::save(db, workspace, day, number, &batch.clicks, &batch.interner).await?;
            visits.extend(batch.clicks.iter().map(|click| click.link_count()));
        }
    }
    Ok(totals::raise_last_clicks(db, &LinkCounts::new(visits)).await?)
}

async fn convert_visitors(db: &mut Connection, rows: &[OldRow]) -> Result<()> {
    for rows in rows.chunk_by(|one, next| one.day == next.day) {
        let mut sightings: Vec<Sighting> = rows
            .iter()
            .flat_map(|row| version1::read_visitors(&row.data))
            .collect();
        sightings.sort_unstable();
        visitors::merge(db, rows[0].day, &sightings, visitors::Access::Write).await?;
    }
    Ok(())
}

/// Logs how much of the work is done, every few seconds.
struct Progress {
    total: i64,
    done: i64,
    started_at: Instant,
    logged_at: Instant,
}

impl Progress {
    fn start(total: i64) -> Self {
        let now = Instant::now();
        Self {
            total,
            done: 0,
            started_at: now,
            logged_at: now,
        }
    }

    fn advance(&mut self, effort: i64) {
        self.done += effort;
        if self.logged_at.elapsed() >= PROGRESS_INTERVAL {
            let percent = 100 * self.done / self.total;
            tracing::info!(percent, "converting the statistics");
            self.logged_at = Instant::now();
        }
    }
}

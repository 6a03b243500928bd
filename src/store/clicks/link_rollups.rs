//! SQL for `link_rollups`, which holds the daily roll-ups of a workspace's links in
//! [pages](super::pages), keyed by link id.

use super::pages::{END_KEY, PagedTable, divide};
use crate::Result;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::rollup::{
    LINK_CAPACITY, LinkAddition, PackedRollups, RollupPage, amend_page,
};
use crate::model::links::LinkId;
use crate::store::db::query::{Row, insert_rows, query};
use crate::store::{self, Connection};

const ALL_COLUMNS: &str = "last_key, timelines, value_counts";

/// A page of roll-ups of one day, borrowed from the row that is being read.
pub struct DayPage<'a> {
    pub day: i64,
    pub timelines: &'a [u8],
    /// The value counts, if the caller has asked for them.
    pub value_counts: Option<&'a [u8]>,
}

impl<'a> DayPage<'a> {
    /// Returns the columns that [`Self::read`] needs.
    pub(super) fn columns(with_values: bool) -> &'static str {
        if with_values {
            "day, timelines, value_counts"
        } else {
            "day, timelines"
        }
    }

    pub(super) fn read(row: &'a Row, with_values: bool) -> store::Result<Self> {
        Ok(Self {
            day: row.get("day")?,
            timelines: row.bytes("timelines")?,
            value_counts: with_values.then(|| row.bytes("value_counts")).transpose()?,
        })
    }
}

/// Passes pages to `visit` one by one: on each of the days, all that may have one of the sorted
/// `links`, or all if that is `None`.
pub async fn for_each_page(
    db: &mut Connection,
    workspace: WorkspaceId,
    days: &[i64],
    links: Option<&[LinkId]>,
    with_values: bool,
    mut visit: impl FnMut(DayPage) -> Result<()> + Send,
) -> Result<()> {
    if days.is_empty() || links.is_some_and(<[_]>::is_empty) {
        return Ok(());
    }
    let table = PagedTable::LinkRollups(workspace);
    let columns = DayPage::columns(with_values);
    let select = match links {
        Some(links) => {
            let keys: Vec<i64> = links.iter().map(|link| link.0).collect();
            table.select(db, columns, days, &keys).await?
        }
        None => table.select_range(db, columns, days, 0, END_KEY),
    };
    select
        .each(db, &mut |row| visit(DayPage::read(row, with_values)?))
        .await
}

/// Returns the pages of one day that may have one of the sorted links, in order.
pub async fn find(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    links: &[LinkId],
) -> Result<Vec<PackedRollups>> {
    let keys: Vec<i64> = links.iter().map(|link| link.0).collect();
    let table = PagedTable::LinkRollups(workspace);
    let select = table.select(db, ALL_COLUMNS, &[day], &keys).await?;
    let mut pages = select.all(db, read_page).await?;
    pages.sort_unstable_by_key(|page| page.last_link);
    Ok(pages)
}

/// Returns up to `limit` of a day's pages that follow the one that ends with the link `after`.
pub async fn list_after(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    after: i64,
    limit: i64,
) -> store::Result<Vec<PackedRollups>> {
    query(format!(
        "SELECT {ALL_COLUMNS} FROM link_rollups
         WHERE workspace_id = $1 AND day = $2 AND last_key > $3
         ORDER BY last_key
         LIMIT $4"
    ))
    .bind(workspace.0)
    .bind(day)
    .bind(after)
    .bind(limit)
    .all(db, read_page)
    .await
}

/// Adds to the roll-ups of one day. The additions are sorted by link.
pub async fn add(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    additions: &[LinkAddition<'_>],
) -> Result<()> {
    if additions.is_empty() {
        return Ok(());
    }
    let links: Vec<LinkId> = additions.iter().map(|each| each.link).collect();
    let stored = find(db, workspace, day, &links).await?;
    let mut changes = PageChanges::default();
    for part in divide(
        &stored,
        |page| page.last_link,
        additions,
        |each| each.link.0,
    ) {
        if let Some(stored) = part.page
            && let Some(mut amended) = amend_page(stored, part.items, LINK_CAPACITY)?
        {
            amended.last_link = part.last_key;
            changes.written.push(amended);
            continue;
        }
        let mut page = RollupPage::read(part.page, LINK_CAPACITY)?;
        for LinkAddition { link, addition } in part.items {
            page.add(*link, addition);
        }
        changes.replace(part.last_key, page);
    }
    changes.save(db, workspace, day).await
}

/// The pages of one workspace and day that have to be written or deleted.
#[derive(Default)]
pub struct PageChanges {
    written: Vec<PackedRollups>,
    deleted_keys: Vec<i64>,
}

impl PageChanges {
    /// Puts `page` in place of the stored one that ends with `last_key`.
    pub fn replace(&mut self, last_key: i64, page: RollupPage) {
        let mut parts = page.pack();
        if parts.is_empty() && last_key == END_KEY {
            parts.push(PackedRollups::empty());
        }
        match parts.last_mut() {
            Some(last) => last.last_link = last_key,
            None => self.deleted_keys.push(last_key),
        }
        self.written.append(&mut parts);
    }

    pub async fn save(self, db: &mut Connection, workspace: WorkspaceId, day: i64) -> Result<()> {
        let rows = self.written.into_iter().map(|page| {
            [
                workspace.0.into(),
                day.into(),
                page.last_link.into(),
                page.timelines.into(),
                page.value_counts.into(),
            ]
        });
        insert_rows(
            db,
            "INSERT INTO link_rollups (workspace_id, day, last_key, timelines, value_counts)",
            rows.collect(),
            "ON CONFLICT (workspace_id, day, last_key) DO UPDATE
             SET timelines = excluded.timelines, value_counts = excluded.value_counts",
        )
        .await?;
        if !self.deleted_keys.is_empty() {
            query("DELETE FROM link_rollups WHERE workspace_id = $1 AND day = $2 AND last_key IN ")
                .bind(workspace.0)
                .bind(day)
                .list(self.deleted_keys)
                .execute(db)
                .await?;
        }
        Ok(())
    }
}

pub(super) fn read_page(row: &Row) -> store::Result<PackedRollups> {
    Ok(PackedRollups {
        last_link: row.get("last_key")?,
        timelines: row.get("timelines")?,
        value_counts: row.get("value_counts")?,
    })
}

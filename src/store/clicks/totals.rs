//! SQL for `link_counts` and `workspace_counts`, which hold the all-time totals of visits. Under
//! heavy traffic the latest visits wait in [`count_tail`], and what is read here includes them.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::count_tail::{self, WorkspaceCounts};
use super::imported_counts::read_undated;
use super::{locks, placement};
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::link_counts::{LinkCount, LinkCounts};
use crate::model::clicks::{Counts, Scope, Subject, Totals};
use crate::model::links::{Link, LinkId, tags};
use crate::model::time;
use crate::store::db::query::{Query, Row, Value, insert_statements, query};
use crate::store::{self, Connection, Result};

/// This many of the links with the most visits in the tail may get into a list of the most clicked.
const RISING_LINKS: usize = 1000;

/// Waits until nobody else can change any statistics, and makes the rows of these links exact.
/// Returns the visits that each of them has with a time, which are those that were not imported as
/// bare numbers.
///
/// Every transaction that erases or moves links, or reads or changes their rows, calls this first.
pub async fn lock_statistics(
    db: &mut Connection,
    links: &[LinkId],
) -> Result<Vec<WorkspaceCounts>> {
    if links.is_empty() {
        return Ok(Vec::new());
    }
    locks::lock_all(db).await?;
    placement::invalidate(db, links).await?;
    let wanted: HashSet<LinkId> = links.iter().copied().collect();
    let mut all_dated = read_dated(db, &wanted).await?;
    for dated in &mut all_dated {
        let waiting = count_tail::read(db, dated.workspace).await?;
        if links
            .iter()
            .all(|link| waiting.of(*link) == Counts::default())
        {
            continue;
        }
        let mut tail = count_tail::take(db, dated.workspace).await?;
        let taken = WorkspaceCounts {
            workspace: dated.workspace,
            by_link: tail.by_link.take(|link| wanted.contains(&link)),
        };
        count_tail::append(db, &[tail]).await?;
        add(db, &taken).await?;
        dated.by_link.add(taken.by_link.entries());
    }
    Ok(all_dated)
}

/// Reads the links' rows, and returns an item for each of their workspaces.
async fn read_dated(db: &mut Connection, links: &HashSet<LinkId>) -> Result<Vec<WorkspaceCounts>> {
    let wanted = db.integer_table("$1", "wanted");
    let rows = query(format!(
        "SELECT workspace_id, link_id, clicks - undated_clicks AS clicks,
                bots - undated_bots AS bots, last_clicked_at
         FROM {wanted} CROSS JOIN link_counts
         WHERE link_id = wanted.value
         ORDER BY workspace_id"
    ))
    .bind(Value::integers(links.iter().map(|link| link.0)))
    .all(db, |row| {
        let workspace = WorkspaceId(row.get("workspace_id")?);
        Ok((workspace, read_link_count(row)?))
    })
    .await?;
    let by_workspace = rows.chunk_by(|(one, _), (next, _)| one == next);
    Ok(by_workspace
        .map(|rows| WorkspaceCounts {
            workspace: rows[0].0,
            by_link: LinkCounts::new(rows.iter().map(|(_, entry)| *entry).collect()),
        })
        .collect())
}

/// Adds visits, which are negative when they are erased, to the totals of links and of their
/// workspace. The caller holds the lock for compaction.
pub async fn add(db: &mut Connection, visits: &WorkspaceCounts) -> Result<()> {
    if visits.by_link.is_empty() {
        return Ok(());
    }
    let entries = visits.by_link.entries().iter();
    let rows = entries.map(
        |LinkCount {
             link,
             counts,
             last_click,
         }| [link.0, counts.clicks, counts.bots, *last_click],
    );
    let start = "UPDATE link_counts
         SET clicks = clicks + added.column2, bots = bots + added.column3,
             last_clicked_at = CASE WHEN added.column4 > last_clicked_at
                                    THEN added.column4 ELSE last_clicked_at END
         FROM (";
    for update in insert_statements(start, rows.collect()) {
        let update = update.sql(") AS added WHERE link_id = added.column1");
        update.execute(db).await?;
    }
    let total = visits.by_link.total();
    query(
        "UPDATE workspace_counts
         SET clicks = clicks + $2, bots = bots + $3
         WHERE workspace_id = $1",
    )
    .bind(visits.workspace.0)
    .bind(total.clicks)
    .bind(total.bots)
    .execute(db)
    .await?;
    Ok(())
}

/// Moves links' last clicks forward to these times. It is for the conversion of old statistics.
pub(super) async fn raise_last_clicks(db: &mut Connection, links: &LinkCounts) -> Result<()> {
    let rows = links
        .entries()
        .iter()
        .map(|entry| [entry.link.0, entry.last_click]);
    let start = "UPDATE link_counts SET last_clicked_at = latest.column2 FROM (";
    for update in insert_statements(start, rows.collect()) {
        update
            .sql(") AS latest WHERE link_id = latest.column1 AND last_clicked_at < latest.column2")
            .execute(db)
            .await?;
    }
    Ok(())
}

/// Notes when a link's statistics were erased, for the nodes that have older clicks in a journal.
pub async fn set_erased_at(db: &mut Connection, link: LinkId, time: Timestamp) -> Result<()> {
    query("UPDATE link_counts SET erased_at = $2, last_clicked_at = 0 WHERE link_id = $1")
        .bind(link.0)
        .bind(time)
        .execute(db)
        .await?;
    Ok(())
}

/// Reads the links' counts again, now with the visits in the tail.
pub async fn include_tail(db: &mut Connection, links: &mut [Link]) -> Result<()> {
    let ids = links.iter().map(|link| link.id).collect();
    let workspaces = links.iter().map(|link| link.workspace).collect();
    let counts = of_links(db, &ids, &workspaces).await?;
    for link in links {
        let entry = counts.entry_of(link.id);
        link.counts = entry.counts;
        link.last_clicked_at = last_click_time(entry.last_click);
    }
    Ok(())
}

/// Converts the stored time of a link's last click, in which 0 stands for none.
pub fn last_click_time(second: i64) -> Option<Timestamp> {
    (second != 0).then(|| time::from_second(second))
}

/// Returns the totals of links, all of which are in these workspaces.
pub async fn of_links(
    db: &mut Connection,
    links: &HashSet<LinkId>,
    workspaces: &BTreeSet<WorkspaceId>,
) -> Result<LinkCounts> {
    // One statement sees both tables at one moment, so no visit that is on its way from one to the
    // other is missed or counted twice.
    let wanted = db.integer_table("$1", "wanted");
    let parts = query(format!(
        "SELECT link_id, clicks, bots, last_clicked_at, NULL AS by_link
         FROM {wanted} CROSS JOIN link_counts
         WHERE link_id = wanted.value
         UNION ALL
         SELECT NULL, 0, 0, 0, by_link FROM count_tail WHERE workspace_id IN "
    ))
    .bind(Value::integers(links.iter().map(|link| link.0)))
    .list(workspaces.iter().map(|workspace| workspace.0))
    .all(db, |row| {
        if row.get::<Option<i64>>("link_id")?.is_some() {
            return Ok(vec![read_link_count(row)?]);
        }
        let mut entries = Vec::new();
        LinkCounts::read_each(row.bytes("by_link")?, |entry| {
            if links.contains(&entry.link) {
                entries.push(entry);
            }
        })
        .map_err(sqlx::Error::decode)?;
        Ok(entries)
    })
    .await?;
    Ok(LinkCounts::new(parts.concat()))
}

/// Returns the all-time totals of a link, a tag or a workspace. For the first two, `db` must be a
/// snapshot.
pub async fn for_subject(db: &mut Connection, subject: &Subject) -> Result<Totals> {
    if subject.scope == Scope::Workspace {
        return for_workspace(db, subject.workspace).await;
    }
    let sums = "COUNT(*) AS links,
         CAST(COALESCE(SUM(clicks), 0) AS BIGINT) AS clicks,
         CAST(COALESCE(SUM(bots), 0) AS BIGINT) AS bots,
         CAST(COALESCE(SUM(undated_clicks), 0) AS BIGINT) AS undated_clicks,
         CAST(COALESCE(SUM(undated_bots), 0) AS BIGINT) AS undated_bots,
         (SELECT received FROM conversion_counts WHERE workspace_id = $1) AS conversions_received";
    let mut totals = select_rows(sums, subject).one(db, read_totals).await?;

    let tail = count_tail::read(db, subject.workspace).await?;
    if !tail.is_empty() {
        for link in link_ids(db, subject).await?.unwrap_or_default() {
            totals.counts += tail.of(link);
        }
    }
    Ok(totals)
}

/// Returns the all-time visits of each of the workspace's tags, by key. `db` must be a snapshot.
pub async fn by_tag(
    db: &mut Connection,
    workspace: WorkspaceId,
) -> Result<BTreeMap<String, Counts>> {
    let sums = query(
        "SELECT t.tag_key, CAST(SUM(c.clicks) AS BIGINT) AS clicks, CAST(SUM(c.bots) AS BIGINT) AS bots
         FROM link_tags t CROSS JOIN link_counts c
         WHERE t.workspace_id = $1 AND c.link_id = t.link_id
         GROUP BY t.tag_key",
    )
    .bind(workspace.0)
    .all(db, |row| Ok((row.get("tag_key")?, read_counts(row)?)))
    .await?;
    let mut totals: BTreeMap<String, Counts> = sums.into_iter().collect();

    let tail = count_tail::read(db, workspace).await?;
    let wanted = db.integer_table("$1", "wanted");
    let waiting = query(format!(
        "SELECT link_id, tag_key FROM {wanted} CROSS JOIN link_tags WHERE link_id = wanted.value"
    ))
    .bind(Value::integers(
        tail.entries().iter().map(|entry| entry.link.0),
    ))
    .all(db, |row| {
        Ok((row.get("tag_key")?, tail.of(LinkId(row.get("link_id")?))))
    })
    .await?;
    for (key, counts) in waiting {
        *totals.entry(key).or_default() += counts;
    }
    Ok(totals)
}

/// Returns the subject's links in order of id, or `None` for a whole workspace.
pub async fn link_ids(db: &mut Connection, subject: &Subject) -> Result<Option<Vec<LinkId>>> {
    Ok(match &subject.scope {
        Scope::Workspace => None,
        Scope::Tag(tag) => {
            Some(store::links::list::ids_with_tag(db, subject.workspace, tag).await?)
        }
        Scope::Link(link) => Some(vec![*link]),
        Scope::Campaign(campaign) => Some(store::campaigns::link_ids(db, *campaign).await?),
        Scope::Links(links) => Some(links.clone()),
    })
}

async fn for_workspace(db: &mut Connection, workspace: WorkspaceId) -> Result<Totals> {
    query(
        "SELECT w.link_count - (SELECT COUNT(*) FROM links
                                WHERE workspace_id = $1 AND trashed_at IS NOT NULL) AS links,
                c.undated_clicks, c.undated_bots,
                (SELECT received FROM conversion_counts WHERE workspace_id = $1) AS conversions_received,
                c.clicks + tail.clicks AS clicks, c.bots + tail.bots AS bots
         FROM workspaces w
         JOIN workspace_counts c ON c.workspace_id = w.id
         CROSS JOIN (SELECT CAST(COALESCE(SUM(clicks), 0) AS BIGINT) AS clicks,
                            CAST(COALESCE(SUM(bots), 0) AS BIGINT) AS bots
                     FROM count_tail
                     WHERE workspace_id = $1) AS tail
         WHERE w.id = $1",
    )
    .bind(workspace.0)
    .one(db, read_totals)
    .await
}

/// Returns the clicks of the subject's links that were imported as bare numbers.
pub async fn undated_by_link(
    db: &mut Connection,
    subject: &Subject,
) -> Result<HashMap<LinkId, i64>> {
    let columns = "string_agg(CAST(c.link_id AS TEXT), ',') AS links,
         string_agg(CAST(undated_clicks AS TEXT), ',') AS clicks";
    select_rows(columns, subject)
        .sql(" AND undated_clicks > 0")
        .one(db, |row| {
            let links = row.integers("links")?.into_iter().map(LinkId);
            Ok(links.zip(row.integers("clicks")?).collect())
        })
        .await
}

/// Builds a query on the rows of the subject's links, which ends within its `WHERE` clause. In
/// `columns`, `$1` is the workspace.
fn select_rows(columns: &str, subject: &Subject) -> Query {
    let select = query(format!("SELECT {columns} FROM ")).bind(subject.workspace.0);
    // The plus keeps SQLite from walking the workspace's whole index instead of using the ids.
    let by_id = "link_counts c WHERE +workspace_id = $1 AND link_id IN ";
    match &subject.scope {
        Scope::Link(link) => select.sql(by_id).list([link.0]),
        Scope::Links(links) => select.sql(by_id).list(links.iter().map(|link| link.0)),
        Scope::Campaign(campaign) => select
            .sql(by_id)
            .sql("(SELECT id FROM links WHERE campaign_id = $2)")
            .bind(campaign.0),
        Scope::Tag(tag) => select
            .sql("link_tags t CROSS JOIN link_counts c")
            .sql(" WHERE t.workspace_id = $1 AND t.tag_key = $2 AND c.link_id = t.link_id")
            .bind(tags::key(tag).as_str()),
        Scope::Workspace => select.sql("link_counts c WHERE workspace_id = $1"),
    }
}

/// Returns the totals of the `limit` links that have the most clicks in their rows, and of those
/// that the tail is most likely to lift among them.
pub async fn most_clicked(
    db: &mut Connection,
    workspace: WorkspaceId,
    limit: usize,
) -> Result<LinkCounts> {
    let leaders = query(
        "SELECT link_id, clicks, bots, last_clicked_at FROM link_counts
         WHERE workspace_id = $1
         ORDER BY clicks DESC, link_id DESC
         LIMIT $2",
    )
    .bind(workspace.0)
    .bind(limit as i64)
    .all(db, read_link_count)
    .await?;
    let mut rising = count_tail::read(db, workspace).await?.entries().to_vec();
    if rising.is_empty() {
        return Ok(LinkCounts::new(leaders));
    }
    rising.sort_unstable_by_key(|entry| -entry.counts.clicks);
    rising.truncate(RISING_LINKS);
    let candidates = leaders.iter().chain(&rising).map(|entry| entry.link);
    of_links(db, &candidates.collect(), &[workspace].into()).await
}

fn read_link_count(row: &Row) -> Result<LinkCount> {
    Ok(LinkCount {
        link: LinkId(row.get("link_id")?),
        counts: read_counts(row)?,
        last_click: row.get("last_clicked_at")?,
    })
}

fn read_counts(row: &Row) -> Result<Counts> {
    Ok(Counts {
        clicks: row.get("clicks")?,
        bots: row.get("bots")?,
    })
}

fn read_totals(row: &Row) -> Result<Totals> {
    Ok(Totals {
        conversions_received: row.get::<Option<i64>>("conversions_received")?.unwrap_or(0),
        links: row.get("links")?,
        counts: read_counts(row)?,
        undated: read_undated(row)?,
    })
}

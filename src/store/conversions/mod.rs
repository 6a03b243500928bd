//! SQL for conversions.

pub mod split_tests;

use std::ops::RangeInclusive;

use crate::model::accounts::WorkspaceId;
use crate::model::clicks::click::{DAY_SECONDS, day_of};
use crate::model::conversions::summary::{self, Summary};
use crate::model::conversions::{Conversion, ConversionId};
use crate::model::links::LinkId;
use crate::store::db::query::{Row, insert_rows, query};
use crate::store::{Connection, MAX_ROWS, Result};

/// A place in a list of conversions that is ordered by time.
#[derive(Clone, Copy)]
pub struct Position {
    pub second: i64,
    pub id: i64,
}

/// Counts conversions as received. That locks the workspace's count until the transaction ends, so
/// no other conversion is recorded for it meanwhile.
pub async fn count_received(db: &mut Connection, workspace: WorkspaceId, count: i64) -> Result<()> {
    query(
        "INSERT INTO conversion_counts (workspace_id, received) VALUES ($1, $2)
         ON CONFLICT (workspace_id) DO UPDATE SET received = conversion_counts.received + $2",
    )
    .bind(workspace.0)
    .bind(count)
    .execute(db)
    .await?;
    Ok(())
}

pub async fn insert(
    db: &mut Connection,
    workspace: WorkspaceId,
    conversions: &[Conversion],
) -> Result<()> {
    let to_row = |conversion: &Conversion| {
        let money = conversion.money.as_ref();
        let visitor = conversion.test_visitor;
        [
            conversion.link.0.into(),
            day_of(conversion.happened_at.as_second()).into(),
            conversion.id.0.into(),
            workspace.0.into(),
            conversion.happened_at.into(),
            conversion.click.into(),
            conversion.clicked_at.into(),
            conversion.event.as_str().into(),
            money.map(|money| money.amount).into(),
            money.map(|money| money.currency.code()).into(),
            conversion.external_id.as_deref().into(),
            visitor.map(|visitor| i64::from(visitor.test.0)).into(),
            visitor.map(|visitor| i64::from(visitor.bucket)).into(),
            summary::write(conversion).as_str().into(),
        ]
    };
    let insert =
        "INSERT INTO conversions (link_id, day, id, workspace_id, happened_at, click, clicked_at,
         event, amount, currency, external_id, test, visitor, summary)";
    insert_rows(db, insert, conversions.iter().map(to_row).collect(), "").await
}

pub async fn find_by_external_id(
    db: &mut Connection,
    workspace: WorkspaceId,
    external_id: &str,
) -> Result<Option<Conversion>> {
    query("SELECT * FROM conversions WHERE workspace_id = $1 AND external_id = $2 LIMIT 1")
        .bind(workspace.0)
        .bind(external_id)
        .optional(db, read_conversion)
        .await
}

/// Returns up to `limit` of the distinct events that were reported for a click.
pub async fn events_of_click(db: &mut Connection, click: i64, limit: usize) -> Result<Vec<String>> {
    query("SELECT DISTINCT event FROM conversions WHERE click = $1 LIMIT $2")
        .bind(click)
        .bind(limit as i64)
        .all(db, |row| row.get("event"))
        .await
}

/// Returns the workspace's latest conversions, newest first.
pub async fn latest(
    db: &mut Connection,
    workspace: WorkspaceId,
    limit: i64,
) -> Result<Vec<Conversion>> {
    query("SELECT * FROM conversions WHERE workspace_id = $1 ORDER BY happened_at DESC, id DESC LIMIT $2")
        .bind(workspace.0)
        .bind(limit)
        .all(db, read_conversion)
        .await
}

/// Returns the workspace's next conversions after `after` and before the second `end`, oldest first.
pub async fn page(
    db: &mut Connection,
    workspace: WorkspaceId,
    after: Position,
    end: i64,
    limit: i64,
) -> Result<Vec<Conversion>> {
    query(
        "SELECT * FROM conversions
         WHERE workspace_id = $1 AND (happened_at, id) > ($2, $3) AND happened_at < $4
         ORDER BY happened_at, id
         LIMIT $5",
    )
    .bind(workspace.0)
    .bind(after.second)
    .bind(after.id)
    .bind(end)
    .bind(limit)
    .all(db, read_conversion)
    .await
}

/// Returns the workspace's links that have conversions on these UTC days, in order of id.
pub async fn converting_links(
    db: &mut Connection,
    workspace: WorkspaceId,
    days: &RangeInclusive<i64>,
) -> Result<Vec<LinkId>> {
    let ids = query(
        "SELECT string_agg(CAST(link_id AS TEXT), ',') AS links FROM (
             SELECT DISTINCT link_id FROM conversions
             WHERE workspace_id = $1 AND happened_at >= $2 AND happened_at < $3
         ) AS converting",
    )
    .bind(workspace.0)
    .bind(days.start() * DAY_SECONDS)
    .bind((days.end() + 1) * DAY_SECONDS)
    .one(db, |row| row.integers("links"))
    .await?;
    let mut links: Vec<LinkId> = ids.into_iter().map(LinkId).collect();
    links.sort_unstable();
    Ok(links)
}

/// Passes the summary of each conversion of these links on these UTC days to `visit`.
pub(crate) async fn for_each_summary(
    db: &mut Connection,
    links: &[LinkId],
    days: &RangeInclusive<i64>,
    mut visit: impl FnMut(LinkId, Summary) + Send,
) -> crate::Result<()> {
    for chunk in links.chunks(MAX_ROWS) {
        query(
            "SELECT link_id, string_agg(summary, '') AS lines FROM conversions
             WHERE day BETWEEN $1 AND $2 AND link_id IN ",
        )
        .bind(*days.start())
        .bind(*days.end())
        .list(chunk.iter().map(|link| link.0))
        .sql(" GROUP BY link_id, day")
        .each(db, &mut |row| {
            let link = LinkId(row.get("link_id")?);
            let lines: String = row.get("lines")?;
            for line in lines.split_terminator(summary::LINE_END) {
                visit(link, Summary::read(line)?);
            }
            Ok(())
        })
        .await?;
    }
    Ok(())
}

/// Whether any of the links has ever had a conversion.
pub async fn exist_for(db: &mut Connection, links: &[LinkId]) -> Result<bool> {
    for chunk in links.chunks(MAX_ROWS) {
        let found = query("SELECT link_id FROM conversions WHERE link_id IN ")
            .list(chunk.iter().map(|link| link.0))
            .sql(" LIMIT 1")
            .all(db, |row| row.get::<i64>("link_id"))
            .await?;
        if !found.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Gives the links' conversions to another workspace.
pub async fn move_to(db: &mut Connection, links: &[LinkId], to: WorkspaceId) -> Result<()> {
    let count = query("UPDATE conversions SET workspace_id = $1 WHERE link_id IN ")
        .bind(to.0)
        .list(links.iter().map(|link| link.0))
        .execute(db)
        .await?;
    if count > 0 {
        count_received(db, to, count as i64).await?;
    }
    Ok(())
}

/// Deletes the links' conversions, and all that is known of their A/B tests.
pub async fn erase(db: &mut Connection, links: &[LinkId]) -> Result<()> {
    for table in ["conversions", "test_visitors", "ended_tests"] {
        query(format!("DELETE FROM {table} WHERE link_id IN "))
            .list(links.iter().map(|link| link.0))
            .execute(db)
            .await?;
    }
    Ok(())
}

/// Reads all of a conversion but its part in a test.
fn read_conversion(row: &Row) -> Result<Conversion> {
    let line: String = row.get("summary")?;
    let summary = Summary::read(&line).map_err(sqlx::Error::decode)?;
    Ok(Conversion {
        id: ConversionId(row.get("id")?),
        link: LinkId(row.get("link_id")?),
        click: summary.click,
        clicked_at: row.time("clicked_at")?,
        happened_at: row.time("happened_at")?,
        event: row.get("event")?,
        money: summary.money,
        external_id: row.get("external_id")?,
        test_visitor: None,
        values: summary.values().map(str::to_owned),
    })
}

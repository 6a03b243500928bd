//! SQL for A/B tests: the visitors of those that run, and the results of those that have ended.

use jiff::Timestamp;

use crate::model::conversions::split_test::{TestKey, TestResult, TestVisitor};
use crate::model::links::LinkId;
use crate::store::db::query::{Value, insert_rows, query};
use crate::store::{Connection, Result};

const MAX_LISTED_RESULTS: i64 = 20;

/// A visit that took part in a test. They sort by link, then by visitor, and then by time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TestVisit {
    pub link: LinkId,
    pub visitor: TestVisitor,
    pub second: i64,
}

/// The visitors of one side.
pub struct SideVisitors {
    pub side: usize,
    pub visitors: i64,
    pub first_seen_at: Timestamp,
}

/// Adds the visitors that are new to their tests. The visits must be sorted, so that two nodes
/// cannot deadlock, and have each visitor once.
pub async fn add_visitors(db: &mut Connection, visits: &[TestVisit]) -> Result<()> {
    let to_row = |visit: &TestVisit| {
        [
            visit.link.0,
            visit.visitor.test.0.into(),
            visit.visitor.bucket.into(),
            visit.visitor.side.into(),
            visit.second,
        ]
        .map(Value::from)
    };
    insert_rows(
        db,
        "INSERT INTO test_visitors (link_id, test, visitor, side, first_seen_at)",
        visits.iter().map(to_row).collect(),
        "ON CONFLICT (link_id, test, visitor) DO UPDATE SET first_seen_at = excluded.first_seen_at
         WHERE excluded.first_seen_at < test_visitors.first_seen_at",
    )
    .await
}

pub async fn forget_visitors(db: &mut Connection, link: LinkId) -> Result<()> {
    query("UPDATE conversions SET test = NULL, visitor = NULL WHERE link_id = $1 AND test IS NOT NULL")
        .bind(link.0)
        .execute(db)
        .await?;
    query("DELETE FROM test_visitors WHERE link_id = $1")
        .bind(link.0)
        .execute(db)
        .await?;
    Ok(())
}

pub async fn count_visitors(
    db: &mut Connection,
    link: LinkId,
    test: TestKey,
) -> Result<Vec<SideVisitors>> {
    query(
        "SELECT side, COUNT(*) AS visitors, MIN(first_seen_at) AS first_seen_at FROM test_visitors
         WHERE link_id = $1 AND test = $2
         GROUP BY side",
    )
    .bind(link.0)
    .bind(i64::from(test.0))
    .all(db, |row| {
        Ok(SideVisitors {
            side: row.get::<i64>("side")? as usize,
            visitors: row.get("visitors")?,
            first_seen_at: row.time("first_seen_at")?,
        })
    })
    .await
}

/// Returns the side of each visitor who has converted. A click from an earlier test with the same
/// sides does not count.
pub async fn sides_of_converted(
    db: &mut Connection,
    link: LinkId,
    test: TestKey,
) -> Result<Vec<i64>> {
    query(
        "SELECT string_agg(CAST(side AS TEXT), ',') AS sides FROM (
             SELECT DISTINCT v.visitor, v.side
             FROM conversions c CROSS JOIN test_visitors v
             WHERE c.link_id = $1 AND c.test = $2 AND COALESCE(c.amount, 0) >= 0
               AND v.link_id = $1 AND v.test = $2 AND v.visitor = c.visitor
               AND c.clicked_at >= v.first_seen_at
         ) AS converted",
    )
    .bind(link.0)
    .bind(i64::from(test.0))
    .one(db, |row| row.integers("sides"))
    .await
}

pub async fn add_result(db: &mut Connection, link: LinkId, result: &TestResult) -> Result<()> {
    query("INSERT INTO ended_tests (link_id, result) VALUES ($1, $2)")
        .bind(link.0)
        .bind(Value::json(Some(result))?)
        .execute(db)
        .await?;
    Ok(())
}

/// Returns the results of the link's latest tests that were ended, newest first.
pub async fn results(db: &mut Connection, link: LinkId) -> Result<Vec<TestResult>> {
    query("SELECT result FROM ended_tests WHERE link_id = $1 ORDER BY id DESC LIMIT $2")
        .bind(link.0)
        .bind(MAX_LISTED_RESULTS)
        .all(db, |row| {
            row.json("result")?.ok_or(sqlx::Error::RowNotFound)
        })
        .await
}

//! The counters that sequence numbers are leased from.

use super::query::query;
use super::{Connection, Result};

/// Takes the next `count` numbers of a counter for good, and returns the first.
pub async fn lease(db: &mut Connection, name: &str, count: i64) -> Result<i64> {
    query(
        "INSERT INTO code_counters (name, next_number) VALUES ($1, $2)
         ON CONFLICT (name) DO UPDATE SET next_number = code_counters.next_number + $2
         RETURNING next_number - $2 AS first",
    )
    .bind(name)
    .bind(count)
    .one(db, |row| row.get("first"))
    .await
}

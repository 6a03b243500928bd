//! Inserting any number of rows with few multi-row `INSERT` statements.

use super::{Column, MAX_ROWS, Query, Value, query};
use crate::store::{Connection, Result};

/// Runs `{insert} VALUES (…), (…) {on_conflict}` as often as it takes to insert all rows.
pub async fn insert_rows<const COLUMNS: usize>(
    connection: &mut Connection,
    insert: &str,
    rows: Vec<[Value; COLUMNS]>,
    on_conflict: &str,
) -> Result<()> {
    for statement in insert_statements(insert, rows) {
        statement
            .sql(" ")
            .sql(on_conflict)
            .execute(connection)
            .await?;
    }
    Ok(())
}

/// Builds as many `{insert} VALUES (…), (…)` statements as it takes to hold all rows.
///
/// Each statement takes the largest power of two that fits, up to [`MAX_ROWS`].
pub fn insert_statements(
    insert: &str,
    rows: Vec<impl IntoIterator<Item = impl Into<Value>>>,
) -> impl Iterator<Item = Query> {
    let mut rows = rows.into_iter();
    std::iter::from_fn(move || {
        if rows.len() == 0 {
            return None;
        }
        let row_count = 1 << rows.len().min(MAX_ROWS).ilog2();
        Some(query(insert).values_clause(rows.by_ref().take(row_count)))
    })
}

/// Builds the `INSERT` statements for rows that name their columns. All rows must have the same
/// columns in the same order.
pub fn named_insert_statements(table: &str, rows: Vec<Vec<Column>>) -> Vec<Query> {
    let Some(first) = rows.first() else {
        return Vec::new();
    };
    let names: Vec<&str> = first.iter().map(|column| column.name).collect();
    let insert = format!("INSERT INTO {table} ({})", names.join(", "));
    let values = rows
        .into_iter()
        .map(|row| row.into_iter().map(|column| column.value))
        .collect();
    insert_statements(&insert, values).collect()
}

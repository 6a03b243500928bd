//! Copying all that is stored from one database into another, of which at least one is SQLite.

use std::collections::HashSet;

use super::query::{Row, Value, query};
use crate::store::links::sizes;
use crate::store::{Connection, MAX_ROWS, Result};

/// What must not outlive its day or its server, and what is rebuilt.
const LEFT_OUT: &[&str] = &[
    "form_answers",
    "jobs",
    "visitors",
    "visitor_salts",
    "logins",
    "password_resets",
    "setup_tokens",
    "imports",
    "changes",
    "search_backlog",
    "search_index",
];

#[derive(Clone, Copy)]
enum Kind {
    Integer,
    Boolean,
    Text,
    Bytes,
}

struct Table {
    name: String,
    columns: Vec<(String, Kind)>,
    /// The places of the primary key's columns.
    key: Vec<usize>,
    counts_ids: bool,
}

/// In the order of their creation, so each comes after those that it refers to.
async fn tables(sqlite: &mut Connection, other: &mut Connection) -> Result<Vec<Table>> {
    let mut booleans = HashSet::new();
    if other.is_postgres() {
        let select = query(
            "SELECT table_name || '.' || column_name AS name FROM information_schema.columns
             WHERE table_schema = current_schema() AND data_type = 'boolean'",
        );
        booleans.extend(select.all(other, |row| row.get::<String>("name")).await?);
    }
    let select = query(
        "SELECT name, sql LIKE '%AUTOINCREMENT%' AS counts_ids FROM sqlite_schema
         WHERE type = 'table' AND name NOT GLOB '*sql*' AND name NOT GLOB 'search_index_*' ORDER BY rowid",
    );
    let mut tables = Vec::new();
    for (name, counts_ids) in select
        .all(sqlite, |row| {
            Ok((row.get::<String>("name")?, row.get("counts_ids")?))
        })
        .await?
    {
        let described = query("SELECT name, type, pk FROM pragma_table_info($1) ORDER BY cid")
            .bind(name.as_str());
        let described = described
            .all(sqlite, |row| {
                Ok((
                    row.get::<String>("name")?,
                    row.get::<String>("type")?,
                    row.get::<i64>("pk")?,
                ))
            })
            .await?;
        let mut key = Vec::from_iter((0..described.len()).filter(|place| described[*place].2 > 0));
        key.sort_by_key(|place| described[*place].2);
        let columns = described.into_iter().map(|(column, kind, _)| {
            let kind = match kind.as_str() {
                _ if booleans.contains(&format!("{name}.{column}")) => Kind::Boolean,
                "TEXT" => Kind::Text,
                "BLOB" => Kind::Bytes,
                _ => Kind::Integer,
            };
            (column, kind)
        });
        tables.push(Table {
            columns: columns.collect(),
            name,
            key,
            counts_ids,
        });
    }
    Ok(tables)
}

/// Replaces all that `to` holds. `from` should be a snapshot, and `to` must be a transaction.
pub async fn everything(from: &mut Connection, to: &mut Connection) -> Result<()> {
    let tables = if from.is_postgres() {
        tables(to, from).await?
    } else {
        tables(from, to).await?
    };
    for table in tables.iter().rev() {
        query(format!("DELETE FROM {}", table.name))
            .execute(to)
            .await?;
    }
    for table in tables
        .iter()
        .filter(|table| !LEFT_OUT.contains(&table.name.as_str()))
    {
        copy_rows(from, to, table).await?;
        if table.counts_ids {
            set_last_id(to, &table.name, last_id(from, &table.name).await?).await?;
        }
    }
    Ok(())
}

async fn copy_rows(from: &mut Connection, to: &mut Connection, table: &Table) -> Result<()> {
    let names = |places: &mut dyn Iterator<Item = usize>| {
        Vec::from_iter(places.map(|place| table.columns[place].0.as_str())).join(", ")
    };
    let (name, columns, key) = (
        &table.name,
        names(&mut (0..table.columns.len())),
        names(&mut table.key.iter().copied()),
    );
    let read = |row: &Row| -> Result<Vec<Value>> {
        let value = |(column, kind): &(String, Kind)| {
            Ok(match kind {
                Kind::Integer => Value::Integer(row.get(column)?),
                Kind::Boolean => Value::Boolean(row.get(column)?),
                Kind::Text => Value::Text(row.get(column)?),
                Kind::Bytes => Value::Bytes(row.get(column)?),
            })
        };
        table.columns.iter().map(value).collect()
    };
    let next_rows = |columns: &str, after: Option<Vec<Value>>, limit: usize| {
        let mut select = query(format!("SELECT {columns} FROM {name}"));
        if let Some(last) = after {
            select = select.sql(&format!(" WHERE ({key}) > ")).tuple(last);
        }
        select.sql(&format!(" ORDER BY {key} LIMIT {limit}"))
    };
    let size = row_size(table);
    let mut after = None;
    loop {
        // A row may hold megabytes, so their sizes decide how many are read at once.
        let sizes = next_rows(&size, after.clone(), MAX_ROWS)
            .all(from, |row| row.get::<i64>("bytes"))
            .await?;
        let rows = next_rows(&columns, after, sizes::count_that_fit(sizes))
            .all(from, read)
            .await?;
        let Some(last) = rows.last() else {
            return Ok(());
        };
        after = Some(table.key.iter().map(|place| last[*place].clone()).collect());
        let insert = query(format!("INSERT INTO {name} ({columns}) VALUES "));
        let insert = rows
            .into_iter()
            .enumerate()
            .fold(insert, |insert, (place, row)| {
                insert.sql(if place == 0 { "" } else { ", " }).tuple(row)
            });
        insert.execute(to).await?;
    }
}

/// Selects the bytes of text and binary data in a row, without reading them.
fn row_size(table: &Table) -> String {
    let lengths: Vec<String> = table
        .columns
        .iter()
        .filter(|(_, kind)| matches!(kind, Kind::Text | Kind::Bytes))
        .map(|(column, _)| format!(" + COALESCE(octet_length({column}), 0)"))
        .collect();
    format!("CAST(0{} AS BIGINT) AS bytes", lengths.concat())
}

/// The highest id that the table has ever given, even to a row that is gone.
pub async fn last_id(db: &mut Connection, table: &str) -> Result<i64> {
    let select = match db.is_postgres() {
        true => "SELECT pg_sequence_last_value(pg_get_serial_sequence($1, 'id')::regclass) AS id",
        false => "SELECT MAX(seq) AS id FROM sqlite_sequence WHERE name = $1",
    };
    Ok(query(select)
        .bind(table)
        .one(db, |row| row.get::<Option<i64>>("id"))
        .await?
        .unwrap_or(0))
}

pub async fn set_last_id(db: &mut Connection, table: &str, id: i64) -> Result<()> {
    if id == 0 {
        return Ok(());
    }
    if db.is_postgres() {
        return query("SELECT setval(pg_get_serial_sequence($1, 'id'), $2)")
            .bind(table)
            .bind(id)
            .execute(db)
            .await
            .map(drop);
    }
    query("DELETE FROM sqlite_sequence WHERE name = $1")
        .bind(table)
        .execute(db)
        .await?;
    query("INSERT INTO sqlite_sequence (name, seq) VALUES ($1, $2)")
        .bind(table)
        .bind(id)
        .execute(db)
        .await
        .map(drop)
}

/// Whether anyone ever had an account here. Nobody can get one until the transaction ends.
pub async fn holds_data(db: &mut Connection) -> Result<bool> {
    if db.is_postgres() {
        query("LOCK TABLE workspaces").execute(db).await?;
    }
    query("SELECT 1 FROM workspaces LIMIT 1").any(db).await
}

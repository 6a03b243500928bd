//! Copying all stored data from one database into another, for backups and restores.
//!
//! At least one of the two must be SQLite, whose catalogue tells which tables and columns exist.

use std::collections::HashSet;

use super::query::{Query, Row, Value, query};
use crate::store::links::sizes;
use crate::store::{Connection, MAX_ROWS, Result};

/// The tables that are emptied but not copied. Their rows must not outlive their day or their
/// server, or else are rebuilt.
const SKIPPED_TABLES: &[&str] = &[
    "acme_challenges",
    "alerts",
    "form_answers",
    "jobs",
    "visitor_salts",
    "logins",
    "password_resets",
    "setup_tokens",
    "imports",
    "import_rows",
    "link_jobs",
    "link_job_changes",
    "changes",
    "search_backlog",
    "search_index",
];

struct Table {
    name: String,
    columns: Vec<TableColumn>,
    has_autoincrement: bool,
}

struct TableColumn {
    name: String,
    data_type: DataType,
    /// The column's position in the primary key, counted from 1, or 0 if it is no part of the key.
    key_position: i64,
}

#[derive(Clone, Copy)]
enum DataType {
    Integer,
    Boolean,
    Text,
    Bytes,
}

/// Replaces all that `to` holds by the data of `from`. `from` should be a snapshot, and `to` must
/// be a transaction.
pub async fn copy_all(from: &mut Connection, to: &mut Connection) -> Result<()> {
    let tables = if from.is_postgres() {
        read_schema(to, from).await?
    } else {
        read_schema(from, to).await?
    };
    for table in tables.iter().rev() {
        query(format!("DELETE FROM {}", table.name))
            .execute(to)
            .await?;
    }
    for table in &tables {
        if SKIPPED_TABLES.contains(&table.name.as_str()) {
            continue;
        }
        copy_rows(from, to, table).await?;
        analyze_if_filled(to, table).await?;
        if table.has_autoincrement {
            let id = last_id(from, &table.name).await?;
            set_last_id(to, &table.name, id).await?;
        }
    }
    Ok(())
}

/// Returns the highest id that the table has ever assigned, even to a row that is gone, or 0.
pub async fn last_id(db: &mut Connection, table: &str) -> Result<i64> {
    let select = if db.is_postgres() {
        "SELECT pg_sequence_last_value(pg_get_serial_sequence($1, 'id')::regclass) AS id"
    } else {
        "SELECT MAX(seq) AS id FROM sqlite_sequence WHERE name = $1"
    };
    let id: Option<i64> = query(select)
        .bind(table)
        .one(db, |row| row.get("id"))
        .await?;
    Ok(id.unwrap_or(0))
}

/// Sets the table's id counter, so that its next row gets the id after `id`. An `id` of 0 leaves
/// the counter alone.
pub async fn set_last_id(db: &mut Connection, table: &str, id: i64) -> Result<()> {
    if id == 0 {
        return Ok(());
    }
    if db.is_postgres() {
        query("SELECT setval(pg_get_serial_sequence($1, 'id'), $2)")
            .bind(table)
            .bind(id)
            .execute(db)
            .await?;
    } else {
        query("DELETE FROM sqlite_sequence WHERE name = $1")
            .bind(table)
            .execute(db)
            .await?;
        query("INSERT INTO sqlite_sequence (name, seq) VALUES ($1, $2)")
            .bind(table)
            .bind(id)
            .execute(db)
            .await?;
    }
    Ok(())
}

/// Returns whether anyone ever had an account in this database. Nobody can create one until the
/// transaction ends.
pub async fn has_accounts(db: &mut Connection) -> Result<bool> {
    if db.is_postgres() {
        query("LOCK TABLE workspaces").execute(db).await?;
    }
    query("SELECT 1 FROM workspaces LIMIT 1").any(db).await
}

/// Lists Duan's tables in the order of their creation, so each comes after those that it refers to.
/// The internal tables of SQLite, sqlx and the full-text index are left out.
async fn read_schema(sqlite: &mut Connection, other: &mut Connection) -> Result<Vec<Table>> {
    let booleans = boolean_columns(other).await?;
    let mut tables = query(
        "SELECT name, sql LIKE '%AUTOINCREMENT%' AS has_autoincrement
         FROM sqlite_schema
         WHERE type = 'table' AND name NOT GLOB '*sql*' AND name NOT GLOB 'search_index_*'
         ORDER BY rowid",
    )
    .all(sqlite, |row| {
        Ok(Table {
            name: row.get("name")?,
            columns: Vec::new(),
            has_autoincrement: row.get("has_autoincrement")?,
        })
    })
    .await?;
    for table in &mut tables {
        table.columns = read_columns(sqlite, &table.name, &booleans).await?;
    }
    Ok(tables)
}

/// Returns the boolean columns of a Postgres database, each as `table.column`. SQLite has none,
/// since it stores booleans as integers.
async fn boolean_columns(db: &mut Connection) -> Result<HashSet<String>> {
    if !db.is_postgres() {
        return Ok(HashSet::new());
    }
    let names: Vec<String> = query(
        "SELECT table_name || '.' || column_name AS name
         FROM information_schema.columns
         WHERE table_schema = current_schema() AND data_type = 'boolean'",
    )
    .all(db, |row| row.get("name"))
    .await?;
    Ok(names.into_iter().collect())
}

/// Lists the columns of a SQLite table, treating those that are named in `booleans` as boolean.
async fn read_columns(
    sqlite: &mut Connection,
    table: &str,
    booleans: &HashSet<String>,
) -> Result<Vec<TableColumn>> {
    query("SELECT name, type, pk FROM pragma_table_info($1) ORDER BY cid")
        .bind(table)
        .all(sqlite, |row| {
            let name: String = row.get("name")?;
            let declared_type: String = row.get("type")?;
            let data_type = match declared_type.as_str() {
                _ if booleans.contains(&format!("{table}.{name}")) => DataType::Boolean,
                "TEXT" => DataType::Text,
                "BLOB" => DataType::Bytes,
                _ => DataType::Integer,
            };
            Ok(TableColumn {
                name,
                data_type,
                key_position: row.get("pk")?,
            })
        })
        .await
}

/// Copies a table in batches, in the order of its primary key, until a batch comes back empty.
async fn copy_rows(from: &mut Connection, to: &mut Connection, table: &Table) -> Result<()> {
    let columns = join_names(&table.columns);
    let row_size = table.row_size_expression();
    let mut last_key = None;
    loop {
        // A row may hold megabytes, so the sizes of the next rows decide how many are read at once.
        let row_sizes = table
            .select_after(last_key.clone(), &row_size, MAX_ROWS)
            .all(from, |row| row.get::<i64>("bytes"))
            .await?;
        let rows = table
            .select_after(last_key, &columns, sizes::count_that_fit(row_sizes))
            .all(from, |row| table.read_values(row))
            .await?;
        let Some(last_row) = rows.last() else {
            return Ok(());
        };
        last_key = Some(table.key_of(last_row));
        query(format!("INSERT INTO {} ({columns})", table.name))
            .values_clause(rows)
            .execute(to)
            .await?;
    }
}

/// Gives Postgres's planner the statistics of a table, without which a lookup may scan all of it.
/// An empty table is left alone, since the planner would go on taking it for empty.
async fn analyze_if_filled(db: &mut Connection, table: &Table) -> Result<()> {
    let name = &table.name;
    let first_row = query(format!("SELECT 1 FROM {name} LIMIT 1"));
    if db.is_postgres() && first_row.any(db).await? {
        query(format!("ANALYZE {name}")).execute(db).await?;
    }
    Ok(())
}

impl Table {
    /// Builds a query for `expressions` of the `limit` rows whose primary key follows `last_key`.
    fn select_after(&self, last_key: Option<Vec<Value>>, expressions: &str, limit: usize) -> Query {
        let key_indexes = self.key_indexes();
        let key = join_names(key_indexes.iter().map(|&index| &self.columns[index]));
        let mut select = query(format!("SELECT {expressions} FROM {}", self.name));
        if let Some(last_key) = last_key {
            select = select.sql(&format!(" WHERE ({key}) > ")).tuple(last_key);
        }
        select.sql(&format!(" ORDER BY {key} LIMIT {limit}"))
    }

    /// Returns the indexes in `columns` of the primary key's columns, in the key's order.
    fn key_indexes(&self) -> Vec<usize> {
        let mut indexes: Vec<usize> = (0..self.columns.len())
            .filter(|&index| self.columns[index].key_position > 0)
            .collect();
        indexes.sort_by_key(|&index| self.columns[index].key_position);
        indexes
    }

    /// Picks the primary key out of a row that [`Self::read_values`] has read.
    fn key_of(&self, values: &[Value]) -> Vec<Value> {
        self.key_indexes()
            .into_iter()
            .map(|index| values[index].clone())
            .collect()
    }

    /// Reads one value for each of the table's columns.
    fn read_values(&self, row: &Row) -> Result<Vec<Value>> {
        self.columns.iter().map(|column| column.read(row)).collect()
    }

    /// Returns SQL that selects the size of a row's text and binary data, without reading the data.
    fn row_size_expression(&self) -> String {
        let lengths: Vec<String> = self
            .columns
            .iter()
            .filter(|column| matches!(column.data_type, DataType::Text | DataType::Bytes))
            .map(|column| format!(" + COALESCE(octet_length({}), 0)", column.name))
            .collect();
        format!("CAST(0{} AS BIGINT) AS bytes", lengths.concat())
    }
}

impl TableColumn {
    fn read(&self, row: &Row) -> Result<Value> {
        Ok(match self.data_type {
            DataType::Integer => Value::Integer(row.get(&self.name)?),
            DataType::Boolean => Value::Boolean(row.get(&self.name)?),
            DataType::Text => Value::Text(row.get(&self.name)?),
            DataType::Bytes => Value::Bytes(row.get(&self.name)?),
        })
    }
}

/// Joins the columns' names with commas.
fn join_names<'a>(columns: impl IntoIterator<Item = &'a TableColumn>) -> String {
    let names: Vec<&str> = columns
        .into_iter()
        .map(|column| column.name.as_str())
        .collect();
    names.join(", ")
}

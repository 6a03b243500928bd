//! A statement with its values, written once and run on either database.

use std::fmt::Write;

use futures_util::TryStreamExt;
use jiff::Timestamp;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Decode, Postgres, Row as _, Sqlite, Type};

use super::{Connection, Lease, Result};
use crate::clock;

/// Below the 32,766 values that SQLite accepts in one statement.
pub const MAX_VALUES: usize = 30_000;

/// A value for a placeholder. NULL has a type, since Postgres needs one.
#[derive(Clone, Debug)]
pub enum Value {
    Integer(Option<i64>),
    Boolean(bool),
    Text(Option<String>),
    Bytes(Option<Vec<u8>>),
}

macro_rules! value_from {
    ($($source:ty => |$value:ident| $conversion:expr;)*) => {$(
        impl From<$source> for Value {
            fn from($value: $source) -> Self {
                $conversion
            }
        }
    )*};
}

value_from! {
    i64 => |number| Self::Integer(Some(number));
    Option<i64> => |number| Self::Integer(number);
    bool => |flag| Self::Boolean(flag);
    Timestamp => |time| Some(time).into();
    Option<Timestamp> => |time| Self::Integer(time.map(Timestamp::as_second));
    &str => |text| Some(text).into();
    // Postgres fails on NUL. No stored text holds one, so a lookup for it rightly finds nothing.
    Option<&str> => |text| Self::Text(text.map(|text| text.replace('\0', "\u{1}")));
    &[u8] => |bytes| Some(bytes).into();
    Option<&[u8]> => |bytes| Self::Bytes(bytes.map(<[u8]>::to_vec));
}

/// SQL text is only ever put together from literals and `$1` placeholders.
pub struct Query {
    sql: String,
    values: Vec<Value>,
}

pub fn query(sql: impl Into<String>) -> Query {
    Query { sql: sql.into(), values: Vec::new() }
}

/// Runs `$body` with `$statement` bound and `$executor` ready, once for each kind of connection.
macro_rules! on_either_database {
    ($query:expr, $connection:expr, |$statement:ident, $executor:ident, $wrap_row:ident| $body:expr) => {
        match &mut $connection.0 {
            Lease::SqliteReader(lease) => on_either_database!(@ $query, lease, Row::Sqlite, $statement, $executor, $wrap_row, $body),
            Lease::SqliteWriter { transaction: lease, .. } => on_either_database!(@ $query, lease, Row::Sqlite, $statement, $executor, $wrap_row, $body),
            Lease::SqliteSnapshot(lease) => on_either_database!(@ $query, lease, Row::Sqlite, $statement, $executor, $wrap_row, $body),
            Lease::PostgresReader(lease) => on_either_database!(@ $query, lease, Row::Postgres, $statement, $executor, $wrap_row, $body),
            Lease::PostgresTransaction(lease) => on_either_database!(@ $query, lease, Row::Postgres, $statement, $executor, $wrap_row, $body),
        }
    };
    (@ $query:expr, $lease:ident, $row:path, $statement:ident, $executor:ident, $wrap_row:ident, $body:expr) => {{
        let mut $statement = sqlx::query(AssertSqlSafe($query.sql));
        for value in $query.values {
            $statement = match value {
                Value::Integer(number) => $statement.bind(number),
                Value::Boolean(flag) => $statement.bind(flag),
                Value::Text(text) => $statement.bind(text),
                Value::Bytes(bytes) => $statement.bind(bytes),
            };
        }
        let ($executor, $wrap_row) = (&mut **$lease, $row);
        $body
    }};
}

impl Query {
    /// Gives the next of the placeholders in the text its value.
    pub fn bind(mut self, value: impl Into<Value>) -> Self {
        self.values.push(value.into());
        self
    }

    pub fn sql(mut self, sql: &str) -> Self {
        self.sql.push_str(sql);
        self
    }

    /// Appends a placeholder together with its value.
    pub fn value(self, value: impl Into<Value>) -> Self {
        let mut query = self.bind(value);
        let _ = write!(query.sql, "${}", query.values.len());
        query
    }

    /// Appends `($1, $2, …)`. An empty list matches nothing.
    pub fn list(mut self, values: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        let mut separator = "(";
        for value in values {
            self = self.sql(separator).value(value);
            separator = ", ";
        }
        self.sql(if separator == "(" { "(NULL)" } else { ")" })
    }

    /// Appends ` VALUES (…), (…)`.
    pub fn rows_of<V: Into<Value>, const COLUMNS: usize>(
        mut self,
        rows: impl Iterator<Item = [V; COLUMNS]>,
    ) -> Self {
        for (index, row) in rows.enumerate() {
            self = self.sql(if index == 0 { " VALUES " } else { ", " }).list(row);
        }
        self
    }

    /// Hands over the rows as they arrive, without holding them all.
    pub async fn each(
        self,
        connection: &mut Connection,
        take: &mut impl FnMut(&Row) -> crate::Result<()>,
    ) -> crate::Result<()> {
        on_either_database!(self, connection, |statement, executor, wrap_row| {
            let mut rows = statement.fetch(executor);
            while let Some(row) = rows.try_next().await? {
                take(&wrap_row(row))?;
                // Rows may be ready without end, and redirects share this thread.
                tokio::task::coop::consume_budget().await;
            }
            Ok(())
        })
    }

    /// Runs the statement and returns how many rows it changed.
    pub async fn execute(self, connection: &mut Connection) -> Result<u64> {
        on_either_database!(self, connection, |statement, executor, _wrap_row| {
            Ok(statement.execute(executor).await?.rows_affected())
        })
    }

    async fn rows(self, connection: &mut Connection) -> Result<Vec<Row>> {
        on_either_database!(self, connection, |statement, executor, wrap_row| {
            Ok(statement.fetch_all(executor).await?.into_iter().map(wrap_row).collect())
        })
    }

    pub async fn all<T>(
        self,
        connection: &mut Connection,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.rows(connection).await?.iter().map(read).collect()
    }

    pub async fn optional<T>(
        self,
        connection: &mut Connection,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        self.rows(connection).await?.first().map(read).transpose()
    }

    pub async fn one<T>(self, connection: &mut Connection, read: impl Fn(&Row) -> Result<T>) -> Result<T> {
        self.optional(connection, read).await?.ok_or(sqlx::Error::RowNotFound)
    }
}

/// Runs `{insert} VALUES (…), (…) {on_conflict}`, in as few statements as fit.
pub async fn insert_rows<const COLUMNS: usize>(
    connection: &mut Connection,
    insert: &str,
    rows: Vec<[Value; COLUMNS]>,
    on_conflict: &str,
) -> Result<()> {
    let mut rows = rows.into_iter().peekable();
    while rows.peek().is_some() {
        let statement = query(insert).rows_of(rows.by_ref().take(MAX_VALUES / COLUMNS));
        statement.sql(" ").sql(on_conflict).execute(connection).await?;
    }
    Ok(())
}

pub enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
}

impl Row {
    pub fn get<T>(&self, column: &str) -> Result<T>
    where
        T: Type<Sqlite> + Type<Postgres> + for<'r> Decode<'r, Sqlite> + for<'r> Decode<'r, Postgres>,
    {
        match self {
            Self::Sqlite(row) => row.try_get(column),
            Self::Postgres(row) => row.try_get(column),
        }
    }

    pub fn bytes(&self, column: &str) -> Result<&[u8]> {
        match self {
            Self::Sqlite(row) => row.try_get(column),
            Self::Postgres(row) => row.try_get(column),
        }
    }

    pub fn time(&self, column: &str) -> Result<Timestamp> {
        self.get(column).map(clock::from_second)
    }

    pub fn optional_time(&self, column: &str) -> Result<Option<Timestamp>> {
        Ok(self.get::<Option<i64>>(column)?.map(clock::from_second))
    }
}

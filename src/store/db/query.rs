//! A statement with its values, written once and run on either database.

use std::fmt::Write;
use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::TryStreamExt;
use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Decode, Postgres, Row as _, Sqlite, Type};

use super::Lease;
use super::postgres::reply;
use crate::model::time;
use crate::store::{Connection, Result};

/// The most values in a list, and rows in an insert. Sizes are powers of two, so that there are
/// few distinct statements and they stay prepared.
pub const MAX_ROWS: usize = 256;

static STATEMENTS_RUN: AtomicU64 = AtomicU64::new(0);

/// By this process, without BEGIN and COMMIT.
pub fn statements_run() -> u64 {
    STATEMENTS_RUN.load(Ordering::Relaxed)
}

/// A value for a placeholder. NULL has a type, since Postgres needs one.
#[derive(Clone, Debug)]
pub enum Value {
    Integer(Option<i64>),
    Boolean(bool),
    Text(Option<String>),
    Bytes(Option<Vec<u8>>),
}

impl Value {
    pub fn json(value: Option<&impl Serialize>) -> Result<Self> {
        value
            .map(serde_json::to_string)
            .transpose()
            .map(Self::Text)
            .map_err(|error| sqlx::Error::Encode(error.into()))
    }

    /// NULL for the default, which most rows have.
    pub fn json_unless_default<T: Serialize + Default + PartialEq>(value: &T) -> Result<Self> {
        Self::json((*value != T::default()).then_some(value))
    }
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
    Query {
        sql: sql.into(),
        values: Vec::new(),
    }
}

/// Runs `$body` with `$statement` bound and `$executor` ready, once for each kind of connection.
macro_rules! on_either_database {
    ($query:expr, $connection:expr, |$statement:ident, $executor:ident, $wrap_row:ident| $body:expr) => {{
        let query = $query.for_database($connection);

        STATEMENTS_RUN.fetch_add(1, Ordering::Relaxed);
        reply($connection.spell.as_ref(), async { match &mut $connection.lease {
            Lease::SqliteReader { connection: lease, .. } => on_either_database!(@ query, lease, Row::Sqlite, $statement, $executor, $wrap_row, $body),
            Lease::SqliteWriter { transaction: lease, .. } => on_either_database!(@ query, lease, Row::Sqlite, $statement, $executor, $wrap_row, $body),
            Lease::SqliteSnapshot { transaction: lease, .. } => on_either_database!(@ query, lease, Row::Sqlite, $statement, $executor, $wrap_row, $body),
            Lease::PostgresReader(lease) => on_either_database!(@ query, lease, Row::Postgres, $statement, $executor, $wrap_row, $body),
            Lease::PostgresTransaction(lease) => on_either_database!(@ query, lease, Row::Postgres, $statement, $executor, $wrap_row, $body),
        } }).await
    }};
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

    /// Appends a list for `IN`, filled up with its last value. An empty list matches nothing.
    pub fn list<V: Into<Value> + Clone>(self, values: impl IntoIterator<Item = V>) -> Self {
        let mut values = Vec::from_iter(values);
        let Some(last) = values.last().cloned() else {
            return self.sql("(NULL)");
        };
        values.resize(values.len().next_power_of_two(), last);
        self.tuple(values)
    }

    /// Appends `($1, $2, …)`.
    pub fn tuple(mut self, values: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        let mut separator = "(";
        for value in values {
            self = self.sql(separator).value(value);
            separator = ", ";
        }
        self.sql(")")
    }

    /// Appends `a = $1, b = $2, …`.
    pub fn assignments(mut self, columns: Vec<Column>) -> Self {
        let mut separator = "";
        for Column { name, value } in columns {
            self = self.sql(separator).sql(name).sql(" = ").value(value);
            separator = ", ";
        }
        self
    }

    /// SQLite searches all earlier placeholders for each that has a name, which takes for ever
    /// with thousands. So it gets nameless ones, with the values in their order.
    fn for_database(mut self, connection: &Connection) -> Self {
        if connection.is_postgres() {
            return self;
        }
        let mut parts = self.sql.split('$');
        let mut sql = parts.next().unwrap_or_default().to_owned();
        let mut places = Vec::with_capacity(self.values.len());
        for part in parts {
            let (number, rest) = part.split_at(part.bytes().take_while(u8::is_ascii_digit).count());
            places.push(number.parse::<usize>().unwrap_or(0));
            sql.extend(["?", rest]);
        }
        if !places.iter().copied().eq(1..=self.values.len()) {
            self.values = places
                .into_iter()
                .map(|place| self.values[place - 1].clone())
                .collect();
        }
        Self { sql, ..self }
    }

    /// Appends ` VALUES (…), (…)`.
    fn rows_of(
        mut self,
        rows: impl Iterator<Item = impl IntoIterator<Item = impl Into<Value>>>,
    ) -> Self {
        for (index, row) in rows.enumerate() {
            self = self
                .sql(if index == 0 { " VALUES " } else { ", " })
                .tuple(row);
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
            Ok(statement
                .fetch_all(executor)
                .await?
                .into_iter()
                .map(wrap_row)
                .collect())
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

    /// Whether the query gives any row.
    pub async fn any(self, connection: &mut Connection) -> Result<bool> {
        Ok(!self.rows(connection).await?.is_empty())
    }

    pub async fn one<T>(
        self,
        connection: &mut Connection,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<T> {
        self.optional(connection, read)
            .await?
            .ok_or(sqlx::Error::RowNotFound)
    }
}

/// Runs `{insert} VALUES (…), (…) {on_conflict}`.
pub async fn insert_rows<const COLUMNS: usize>(
    connection: &mut Connection,
    insert: &str,
    rows: Vec<[Value; COLUMNS]>,
    on_conflict: &str,
) -> Result<()> {
    for statement in inserts(insert, rows) {
        statement
            .sql(" ")
            .sql(on_conflict)
            .execute(connection)
            .await?;
    }
    Ok(())
}

/// `{insert} VALUES (…), (…)`, as often as it takes.
pub fn inserts(
    insert: &str,
    rows: Vec<impl IntoIterator<Item = impl Into<Value>>>,
) -> impl Iterator<Item = Query> {
    let mut rows = rows.into_iter();
    std::iter::from_fn(move || {
        let count = 1 << rows.len().min(MAX_ROWS).checked_ilog2()?;
        Some(query(insert).rows_of(rows.by_ref().take(count)))
    })
}

/// A value together with the name of its column, so that the two cannot get out of step.
pub struct Column {
    name: &'static str,
    value: Value,
}

pub fn column(name: &'static str, value: impl Into<Value>) -> Column {
    Column {
        name,
        value: value.into(),
    }
}

/// As [`inserts`], for rows that name their columns. All rows must have the same columns.
pub fn inserts_by_name(table: &str, rows: Vec<Vec<Column>>) -> Vec<Query> {
    let Some(first) = rows.first() else {
        return Vec::new();
    };
    let names: Vec<&str> = first.iter().map(|column| column.name).collect();
    let insert = format!("INSERT INTO {table} ({})", names.join(", "));
    let values = rows
        .into_iter()
        .map(|row| row.into_iter().map(|column| column.value))
        .collect();
    inserts(&insert, values).collect()
}

pub enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
}

impl Row {
    pub fn get<T>(&self, column: &str) -> Result<T>
    where
        T: Type<Sqlite>
            + Type<Postgres>
            + for<'r> Decode<'r, Sqlite>
            + for<'r> Decode<'r, Postgres>,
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

    pub fn json<T: DeserializeOwned>(&self, column: &str) -> Result<Option<T>> {
        self.get::<Option<String>>(column)?
            .map(|text| serde_json::from_str(&text).map_err(sqlx::Error::decode))
            .transpose()
    }

    pub fn choice<T: std::str::FromStr<Err = crate::Error>>(&self, column: &str) -> Result<T> {
        self.get::<String>(column)?
            .parse()
            .map_err(sqlx::Error::decode)
    }

    pub fn time(&self, column: &str) -> Result<Timestamp> {
        self.get(column).map(time::from_second)
    }

    pub fn optional_time(&self, column: &str) -> Result<Option<Timestamp>> {
        Ok(self.get::<Option<i64>>(column)?.map(time::from_second))
    }
}

//! Running a [`Query`] on whichever database a connection belongs to, and reading its results.

use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::TryStreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use sqlx::{AssertSqlSafe, Database, Encode, Postgres, Sqlite, Type};

use super::{Query, Row, Value};
use crate::store::db::connection::RawConnection;
use crate::store::db::postgres::watch_statement;
use crate::store::{Connection, Result};

static STATEMENTS_RUN: AtomicU64 = AtomicU64::new(0);

/// A statement in the form that sqlx runs on the database `DB`.
type Statement<DB> = sqlx::query::Query<'static, DB, <DB as Database>::Arguments>;

type RowVisitor<'a> = dyn FnMut(&Row) -> crate::Result<()> + Send + 'a;

/// Returns how many statements this process has run, not counting `BEGIN` and `COMMIT`.
pub fn statements_run() -> u64 {
    STATEMENTS_RUN.load(Ordering::Relaxed)
}

impl Query {
    /// Runs the statement and returns how many rows it changed.
    ///
    /// The future is boxed, as are those of `each` and `fetch_rows`. Otherwise every caller's
    /// future would contain all of sqlx's, which makes them large and slow to compile.
    pub fn execute(self, connection: &mut Connection) -> BoxFuture<'_, Result<u64>> {
        STATEMENTS_RUN.fetch_add(1, Ordering::Relaxed);
        Box::pin(watch_statement(connection.generation.as_ref(), async {
            match connection.handle.raw() {
                RawConnection::Sqlite(raw) => {
                    Ok(self.for_sqlite().execute(raw).await?.rows_affected())
                }
                RawConnection::Postgres(raw) => {
                    Ok(self.for_postgres().execute(raw).await?.rows_affected())
                }
            }
        }))
    }

    /// Runs the query and converts every row with `read`.
    pub async fn all<T>(
        self,
        connection: &mut Connection,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let rows = self.fetch_rows(connection).await?;
        rows.iter().map(read).collect()
    }

    /// Runs the query and converts its first row with `read`, if there is one.
    pub async fn optional<T>(
        self,
        connection: &mut Connection,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        let rows = self.fetch_rows(connection).await?;
        rows.first().map(read).transpose()
    }

    /// Runs the query and converts its first row with `read`. Having no row is an error.
    pub async fn one<T>(
        self,
        connection: &mut Connection,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<T> {
        self.optional(connection, read)
            .await?
            .ok_or(sqlx::Error::RowNotFound)
    }

    /// Runs the query and returns whether it gave any row.
    pub async fn any(self, connection: &mut Connection) -> Result<bool> {
        let rows = self.fetch_rows(connection).await?;
        Ok(!rows.is_empty())
    }

    /// Runs the query and passes each row to `visit` as it arrives, without holding all rows.
    pub fn each<'a>(
        self,
        connection: &'a mut Connection,
        visit: &'a mut RowVisitor<'_>,
    ) -> BoxFuture<'a, crate::Result<()>> {
        STATEMENTS_RUN.fetch_add(1, Ordering::Relaxed);
        Box::pin(watch_statement(connection.generation.as_ref(), async {
            match connection.handle.raw() {
                RawConnection::Sqlite(raw) => {
                    visit_rows(self.for_sqlite().fetch(raw), Row::Sqlite, visit).await
                }
                RawConnection::Postgres(raw) => {
                    visit_rows(self.for_postgres().fetch(raw), Row::Postgres, visit).await
                }
            }
        }))
    }

    fn fetch_rows(self, connection: &mut Connection) -> BoxFuture<'_, Result<Vec<Row>>> {
        STATEMENTS_RUN.fetch_add(1, Ordering::Relaxed);
        Box::pin(watch_statement(connection.generation.as_ref(), async {
            match connection.handle.raw() {
                RawConnection::Sqlite(raw) => {
                    let rows = self.for_sqlite().fetch_all(raw).await?;
                    Ok(rows.into_iter().map(Row::Sqlite).collect())
                }
                RawConnection::Postgres(raw) => {
                    let rows = self.for_postgres().fetch_all(raw).await?;
                    Ok(rows.into_iter().map(Row::Postgres).collect())
                }
            }
        }))
    }

    fn for_sqlite(self) -> Statement<Sqlite> {
        self.with_anonymous_placeholders().into_statement()
    }

    fn for_postgres(self) -> Statement<Postgres> {
        self.into_statement()
    }

    /// Replaces each `$n` by `?`, and puts the values into the order in which the text uses them.
    ///
    /// For each named placeholder SQLite searches all earlier ones, which is very slow when there
    /// are thousands.
    fn with_anonymous_placeholders(self) -> Self {
        let mut parts = self.sql.split('$');
        let mut sql = parts.next().unwrap_or_default().to_owned();
        let mut numbers = Vec::with_capacity(self.values.len());
        for part in parts {
            let digit_count = part.bytes().take_while(u8::is_ascii_digit).count();
            let (number, rest) = part.split_at(digit_count);
            numbers.push(number.parse::<usize>().unwrap_or(0));
            sql.extend(["?", rest]);
        }

        let is_in_order = numbers.iter().copied().eq(1..=self.values.len());
        let values = if is_in_order {
            self.values
        } else {
            numbers
                .into_iter()
                .map(|number| self.values[number - 1].clone())
                .collect()
        };
        Self { sql, values }
    }

    /// Hands the text and the values over to sqlx.
    fn into_statement<DB: Database>(self) -> Statement<DB>
    where
        Option<i64>: Type<DB> + Encode<'static, DB>,
        bool: Type<DB> + Encode<'static, DB>,
        Option<String>: Type<DB> + Encode<'static, DB>,
        Option<Vec<u8>>: Type<DB> + Encode<'static, DB>,
    {
        let mut statement = sqlx::query(AssertSqlSafe(self.sql));
        for value in self.values {
            statement = match value {
                Value::Integer(number) => statement.bind(number),
                Value::Boolean(flag) => statement.bind(flag),
                Value::Text(text) => statement.bind(text),
                Value::Bytes(bytes) => statement.bind(bytes),
            };
        }
        statement
    }
}

/// Passes each of one database's rows to `visit`, after `wrap` has made it a [`Row`].
async fn visit_rows<RawRow>(
    mut rows: BoxStream<'_, Result<RawRow>>,
    wrap: fn(RawRow) -> Row,
    visit: &mut RowVisitor<'_>,
) -> crate::Result<()> {
    while let Some(row) = rows.try_next().await? {
        visit(&wrap(row))?;
        // The next row may always be ready at once, so the task must yield now and then to the
        // redirects that share its thread.
        tokio::task::coop::consume_budget().await;
    }
    Ok(())
}

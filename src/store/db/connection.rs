//! A connection or transaction on either database, and the helpers that hide where the two differ.

use futures_util::future::BoxFuture;
use sqlx::pool::PoolConnection;
use sqlx::{PgConnection, Postgres, Sqlite, SqliteConnection, Transaction};

use super::postgres::{PoolGeneration, watch_statement};
use super::query::query;
use super::sqlite::FallbackGuard;
use super::sqlite_writer::WriterPermit;
use crate::store::Result;

/// A connection for reading, or a transaction, which rolls back unless it is committed.
pub struct Connection {
    pub(super) handle: Handle,
    /// The Postgres pools that the connection came from, or `None` on SQLite. An outage of that
    /// generation aborts whatever waits on the connection.
    pub(super) generation: Option<PoolGeneration>,
}

/// The sqlx connection or transaction, together with the guards that must live as long as it does.
pub(super) enum Handle {
    SqliteReader {
        connection: PoolConnection<Sqlite>,
        _fallback: Option<FallbackGuard>,
    },
    SqliteWriter {
        transaction: Transaction<'static, Sqlite>,
        _permit: WriterPermit,
    },
    SqliteSnapshot {
        transaction: Transaction<'static, Sqlite>,
        _fallback: Option<FallbackGuard>,
    },
    PostgresReader(PoolConnection<Postgres>),
    PostgresTransaction(Transaction<'static, Postgres>),
}

/// The driver's own connection, on which statements run.
pub(super) enum RawConnection<'a> {
    Sqlite(&'a mut SqliteConnection),
    Postgres(&'a mut PgConnection),
}

impl Handle {
    /// Borrows the driver's connection, whether or not it is in a transaction.
    pub fn raw(&mut self) -> RawConnection<'_> {
        match self {
            Self::SqliteReader { connection, .. } => RawConnection::Sqlite(connection),
            Self::SqliteWriter { transaction, .. } | Self::SqliteSnapshot { transaction, .. } => {
                RawConnection::Sqlite(transaction)
            }
            Self::PostgresReader(connection) => RawConnection::Postgres(connection),
            Self::PostgresTransaction(transaction) => RawConnection::Postgres(transaction),
        }
    }
}

impl Connection {
    /// Commits the transaction. A connection for reading is simply released.
    pub fn commit(self) -> BoxFuture<'static, Result<()>> {
        Box::pin(async move {
            match self.handle {
                Handle::SqliteWriter {
                    transaction,
                    _permit,
                } => transaction.commit().await,
                Handle::PostgresTransaction(transaction) => {
                    watch_statement(self.generation.as_ref(), transaction.commit()).await
                }
                Handle::SqliteReader { .. }
                | Handle::SqliteSnapshot { .. }
                | Handle::PostgresReader(_) => Ok(()),
            }
        })
    }

    /// Sets a savepoint in the transaction, to be ended by [`Self::end_savepoint`].
    pub async fn begin_savepoint(&mut self) -> Result<()> {
        query("SAVEPOINT part").execute(self).await?;
        Ok(())
    }

    /// Releases the savepoint, after rolling back to it unless `keeps_changes` is set.
    pub async fn end_savepoint(&mut self, keeps_changes: bool) -> Result<()> {
        if !keeps_changes {
            query("ROLLBACK TO SAVEPOINT part").execute(self).await?;
        }
        query("RELEASE SAVEPOINT part").execute(self).await?;
        Ok(())
    }

    /// Waits for the advisory lock called `name`, and holds it until the transaction ends.
    ///
    /// SQLite needs no such lock, since it runs only one write transaction at a time.
    pub(crate) async fn advisory_lock(&mut self, name: &str) -> Result<()> {
        if self.is_postgres() {
            query("SELECT pg_advisory_xact_lock(hashtext($1 || current_schema()))")
                .bind(name)
                .execute(self)
                .await?;
        }
        Ok(())
    }

    /// Waits for the advisory lock called `name` like [`Self::advisory_lock`], but shares it with
    /// others who call this.
    pub(crate) async fn shared_advisory_lock(&mut self, name: &str) -> Result<()> {
        if self.is_postgres() {
            query("SELECT pg_advisory_xact_lock_shared(hashtext($1 || current_schema()))")
                .bind(name)
                .execute(self)
                .await?;
        }
        Ok(())
    }

    /// Takes the advisory lock called `name` until the transaction ends. Returns false, without
    /// waiting, if another transaction holds it.
    pub(crate) async fn try_advisory_lock(&mut self, name: &str) -> Result<bool> {
        if !self.is_postgres() {
            return Ok(true);
        }
        query("SELECT pg_try_advisory_xact_lock(hashtext($1 || current_schema())) AS is_ours")
            .bind(name)
            .one(self, |row| row.get("is_ours"))
            .await
    }

    pub(in crate::store) fn is_postgres(&self) -> bool {
        matches!(
            self.handle,
            Handle::PostgresReader(_) | Handle::PostgresTransaction(_)
        )
    }

    /// Returns the name of the SQL function that finds a substring. Unlike `LIKE`, it treats no
    /// character as a wildcard.
    pub(in crate::store) fn strpos_function(&self) -> &'static str {
        if self.is_postgres() {
            "strpos"
        } else {
            "instr"
        }
    }

    /// Returns a table called `alias` for a `FROM` clause. Its column `value` has the numbers that
    /// `Value::integers` has bound to `placeholder`.
    pub(in crate::store) fn integer_table(&self, placeholder: &str, alias: &str) -> String {
        if self.is_postgres() {
            let array = format!("CAST(string_to_array({placeholder}, ',') AS BIGINT[])");
            format!("unnest({array}) AS {alias} (value)")
        } else {
            format!("json_each('[' || {placeholder} || ']') AS {alias}")
        }
    }

    /// Returns the clause that makes a `SELECT` lock its rows until the transaction ends.
    ///
    /// SQLite needs none, since it runs only one write transaction at a time.
    pub(in crate::store) fn row_lock_clause(&self) -> &'static str {
        if self.is_postgres() {
            " FOR NO KEY UPDATE"
        } else {
            ""
        }
    }

    /// Returns the clause that makes a `SELECT` lock its rows, and leave out those that another
    /// transaction has locked.
    pub(in crate::store) fn skip_locked_clause(&self) -> &'static str {
        if self.is_postgres() {
            " FOR NO KEY UPDATE SKIP LOCKED"
        } else {
            ""
        }
    }
}

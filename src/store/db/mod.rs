//! Connections and transactions, on SQLite and Postgres alike.

pub mod copy;
pub(crate) mod errors;
pub mod open;
mod postgres;
pub mod purpose;
pub(crate) mod query;
pub mod report_queue;
mod sqlite;
mod sqlite_writer;

use std::sync::Arc;
use std::time::Duration;

use sqlx::pool::PoolConnection;
use sqlx::{Postgres, Sqlite, Transaction};

use self::postgres::until_outage;
use self::report_queue::ReportQueue;
use self::sqlite::{FallbackGuard, SqliteFile};
use self::sqlite_writer::WriterPermit;
use super::{Purpose, Result};

/// How long a request waits for a connection or for SQLite's lock before it is told to try again.
pub(crate) const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
pub struct Store {
    backend: Backend,
    reports: Arc<ReportQueue>,
}

#[derive(Clone, Debug)]
enum Backend {
    Sqlite(Arc<SqliteFile>),
    Postgres(postgres::Postgres),
}

/// A connection for reading, or a transaction, which rolls back unless it is committed.
pub struct Connection {
    lease: Lease,
    /// Its outage ends whatever waits for Postgres.
    spell: Option<postgres::PoolGeneration>,
}

enum Lease {
    SqliteReader {
        connection: PoolConnection<Sqlite>,
        _fallback: Option<FallbackGuard>,
    },
    SqliteWriter {
        transaction: Transaction<'static, Sqlite>,
        _turn: WriterPermit,
    },
    SqliteSnapshot {
        transaction: Transaction<'static, Sqlite>,
        _fallback: Option<FallbackGuard>,
    },
    PostgresReader(PoolConnection<Postgres>),
    PostgresTransaction(Transaction<'static, Postgres>),
}

impl Store {
    fn new(backend: Backend) -> Self {
        Self {
            backend,
            reports: Arc::new(ReportQueue::new()),
        }
    }

    /// For quick reads. Those whose cost grows with the data go through [`Self::report`].
    pub async fn read(&self) -> Result<Connection> {
        self.read_for(Purpose::of_quick_read()).await
    }

    pub async fn read_for(&self, purpose: Purpose) -> Result<Connection> {
        match &self.backend {
            Backend::Sqlite(sqlite) => {
                let (pool, _fallback) = sqlite.readers(purpose).await;
                let connection = pool.acquire().await?;
                Ok(Connection {
                    lease: Lease::SqliteReader {
                        connection,
                        _fallback,
                    },
                    spell: None,
                })
            }
            Backend::Postgres(postgres) => {
                let spell = postgres.spell();
                let lease =
                    until_outage(Some(spell.outage.clone()), spell.pools[purpose].acquire())
                        .await?;
                Ok(Connection {
                    lease: Lease::PostgresReader(lease),
                    spell: Some(spell),
                })
            }
        }
    }

    /// For when a connection hangs: it would keep its place in the purpose's small pool for ever.
    pub fn reconnect(&self, purpose: Purpose) {
        if let Backend::Postgres(postgres) = &self.backend {
            postgres.reconnect(purpose);
        }
    }

    /// A connection that sees the database as it was at its first query.
    pub async fn snapshot(&self) -> Result<Connection> {
        self.snapshot_for(Purpose::Read).await
    }

    async fn snapshot_for(&self, purpose: Purpose) -> Result<Connection> {
        match self.backend.clone() {
            Backend::Sqlite(sqlite) => {
                begin(None, async move {
                    let (pool, _fallback) = sqlite.readers(purpose).await;
                    Ok(Lease::SqliteSnapshot {
                        transaction: pool.begin().await?,
                        _fallback,
                    })
                })
                .await
            }
            Backend::Postgres(postgres) => {
                begin_on(
                    postgres.spell(),
                    purpose,
                    "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
                )
                .await
            }
        }
    }

    /// Begins a transaction. Never ask for a second one while holding it: SQLite has only one.
    pub async fn write(&self) -> Result<Connection> {
        self.write_for(Purpose::Change).await
    }

    /// On SQLite all purposes take turns at the one writer, which no reader holds up.
    pub async fn write_for(&self, purpose: Purpose) -> Result<Connection> {
        match self.backend.clone() {
            Backend::Sqlite(sqlite) => {
                begin(None, async move {
                    sqlite.make_writable().await?;
                    let (transaction, _turn) = sqlite.writer.begin().await?;
                    Ok(Lease::SqliteWriter { transaction, _turn })
                })
                .await
            }
            Backend::Postgres(postgres) => begin_on(postgres.spell(), purpose, "BEGIN").await,
        }
    }

    /// Never returns. While it runs, all that needs a Postgres which is away fails at once.
    pub async fn watch_for_outages(self) {
        match self.backend {
            Backend::Sqlite(_) => std::future::pending().await,
            Backend::Postgres(postgres) => postgres.watch().await,
        }
    }

    pub fn is_away(&self) -> bool {
        matches!(&self.backend, Backend::Postgres(postgres) if postgres.spell().outage.is_cancelled())
    }

    /// The connections that are open, and how many of them are in use.
    pub fn pool_use(&self) -> (usize, usize) {
        let (open, idle) = match &self.backend {
            Backend::Sqlite(sqlite) => sqlite.open_and_idle(),
            Backend::Postgres(postgres) => postgres.spell().pools.open_and_idle(),
        };
        (open, open.saturating_sub(idle))
    }

    pub async fn close(&self) {
        match &self.backend {
            Backend::Sqlite(sqlite) => sqlite.close().await,
            Backend::Postgres(postgres) => postgres.close().await,
        }
    }
}

/// In a task of its own, so that a caller who gives up cannot leave a BEGIN half done.
async fn begin(
    spell: Option<postgres::PoolGeneration>,
    lease: impl Future<Output = Result<Lease>> + Send + 'static,
) -> Result<Connection> {
    let outage = spell.as_ref().map(|spell| spell.outage.clone());
    let lease = tokio::spawn(until_outage(outage, lease))
        .await
        .unwrap_or(Err(sqlx::Error::WorkerCrashed))?;
    Ok(Connection { lease, spell })
}

async fn begin_on(
    spell: postgres::PoolGeneration,
    purpose: Purpose,
    statement: &'static str,
) -> Result<Connection> {
    let pool = spell.pools[purpose].clone();
    begin(Some(spell), async move {
        let begun = tokio::time::timeout(2 * ACQUIRE_TIMEOUT, pool.begin_with(statement)).await;
        begun
            .unwrap_or(Err(sqlx::Error::PoolTimedOut))
            .map(Lease::PostgresTransaction)
    })
    .await
}

impl Connection {
    pub async fn commit(self) -> Result<()> {
        match self.lease {
            Lease::SqliteWriter { transaction, _turn } => transaction.commit().await,
            Lease::PostgresTransaction(transaction) => {
                postgres::reply(self.spell.as_ref(), transaction.commit()).await
            }
            Lease::SqliteReader { .. }
            | Lease::SqliteSnapshot { .. }
            | Lease::PostgresReader(_) => Ok(()),
        }
    }

    /// Marks a point in the transaction, to be ended by [`Self::end_savepoint`].
    pub async fn begin_savepoint(&mut self) -> Result<()> {
        query::query("SAVEPOINT part").execute(self).await.map(drop)
    }

    pub async fn end_savepoint(&mut self, keeps_changes: bool) -> Result<()> {
        if !keeps_changes {
            query::query("ROLLBACK TO SAVEPOINT part")
                .execute(self)
                .await?;
        }
        query::query("RELEASE SAVEPOINT part")
            .execute(self)
            .await
            .map(drop)
    }

    /// Waits for other transactions that took a turn at `subject`. A SQLite transaction is alone anyway.
    pub(crate) async fn take_turn(&mut self, subject: &str) -> Result<()> {
        if self.is_postgres() {
            query::query("SELECT pg_advisory_xact_lock(hashtext($1 || current_schema()))")
                .bind(subject)
                .execute(self)
                .await?;
        }
        Ok(())
    }

    /// As [`Self::take_turn`], but false instead of waiting.
    pub(crate) async fn try_turn(&mut self, subject: &str) -> Result<bool> {
        let select = query::query(
            "SELECT pg_try_advisory_xact_lock(hashtext($1 || current_schema())) AS is_ours",
        );
        if self.is_postgres() {
            select
                .bind(subject)
                .one(self, |row| row.get("is_ours"))
                .await
        } else {
            Ok(true)
        }
    }

    pub(super) fn is_postgres(&self) -> bool {
        matches!(
            self.lease,
            Lease::PostgresReader(_) | Lease::PostgresTransaction(_)
        )
    }

    /// The function that finds one text in another. Unlike LIKE, it gives no character a meaning.
    pub(super) fn position(&self) -> &'static str {
        if self.is_postgres() {
            "strpos"
        } else {
            "instr"
        }
    }

    /// Ends a SELECT so that its rows stay as read. A SQLite transaction is alone anyway.
    pub(super) fn lock_rows(&self) -> &'static str {
        if self.is_postgres() {
            " FOR NO KEY UPDATE"
        } else {
            ""
        }
    }
}

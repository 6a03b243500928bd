//! The [`Store`], which hands out connections and transactions on SQLite and Postgres alike.
//!
//! The futures that reach into sqlx are boxed. Each caller would otherwise compile its own copy.

mod connection;
pub mod copy;
pub(crate) mod errors;
pub mod location;
mod migrations;
pub mod open;
mod postgres;
pub mod purpose;
pub(crate) mod query;
pub mod report_queue;
mod sqlite;
mod sqlite_files;
mod sqlite_writer;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::time::timeout;

pub use self::connection::Connection;
use self::connection::Handle;
use self::postgres::{PoolGeneration, PostgresBackend, until_outage};
use self::report_queue::ReportQueue;
use self::sqlite::SqliteBackend;
use super::{Purpose, Result};

/// How long a request waits for a connection or for SQLite's lock before it is told to try again.
pub(crate) const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(10);

/// A handle to the database. Clones share the same connection pools.
#[derive(Clone, Debug)]
pub struct Store {
    backend: Backend,
    reports: Arc<ReportQueue>,
}

#[derive(Clone, Debug)]
enum Backend {
    Sqlite(Arc<SqliteBackend>),
    Postgres(PostgresBackend),
}

/// How many database connections are open, and how many of those are in use.
pub struct PoolUsage {
    pub open: usize,
    pub in_use: usize,
}

impl Store {
    fn new(backend: Backend) -> Self {
        let report_connections = match &backend {
            Backend::Sqlite(_) => Purpose::Report.pool_size(),
            Backend::Postgres(postgres) => postgres.generation().pools.sizes[Purpose::Report],
        };
        Self {
            backend,
            reports: Arc::new(ReportQueue::new(report_connections)),
        }
    }

    /// Acquires a connection for quick reads. Reads whose cost grows with the data must go through
    /// [`Self::report`] instead.
    pub async fn read(&self) -> Result<Connection> {
        self.read_for(Purpose::for_quick_read()).await
    }

    /// Acquires a connection for reading from the pool of `purpose`.
    pub fn read_for(&self, purpose: Purpose) -> BoxFuture<'_, Result<Connection>> {
        Box::pin(async move {
            match &self.backend {
                Backend::Sqlite(sqlite) => {
                    let readers = sqlite.reader_pool(purpose).await;
                    let handle = Handle::SqliteReader {
                        connection: readers.pool.acquire().await?,
                        _fallback: readers.fallback_guard,
                    };
                    Ok(Connection {
                        handle,
                        generation: None,
                    })
                }
                Backend::Postgres(postgres) => {
                    let generation = postgres.generation();
                    let outage = Some(generation.outage.clone());
                    let connection =
                        until_outage(outage, generation.pools[purpose].acquire()).await?;
                    Ok(Connection {
                        handle: Handle::PostgresReader(connection),
                        generation: Some(generation),
                    })
                }
            }
        })
    }

    /// Begins a read-only transaction, which sees the database as it was at its first query.
    pub async fn snapshot(&self) -> Result<Connection> {
        self.snapshot_for(Purpose::for_quick_read()).await
    }

    fn snapshot_for(&self, purpose: Purpose) -> BoxFuture<'_, Result<Connection>> {
        Box::pin(async move {
            match self.backend.clone() {
                Backend::Sqlite(sqlite) => {
                    begin_in_task(None, async move {
                        let readers = sqlite.reader_pool(purpose).await;
                        Ok(Handle::SqliteSnapshot {
                            transaction: readers.pool.begin().await?,
                            _fallback: readers.fallback_guard,
                        })
                    })
                    .await
                }
                Backend::Postgres(postgres) => {
                    let statement = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
                    begin_on_postgres(postgres.generation(), purpose, statement).await
                }
            }
        })
    }

    /// Begins a write transaction. Never begin a second one while holding the first, since SQLite
    /// has only one writer.
    pub async fn write(&self) -> Result<Connection> {
        self.write_for(Purpose::Change).await
    }

    /// Begins a write transaction on the pool of `purpose`. On SQLite all purposes queue for the
    /// one writer, which no reader holds up.
    pub fn write_for(&self, purpose: Purpose) -> BoxFuture<'_, Result<Connection>> {
        Box::pin(async move {
            match self.backend.clone() {
                Backend::Sqlite(sqlite) => {
                    begin_in_task(None, async move {
                        sqlite.make_writable().await?;
                        sqlite.writer.begin().await
                    })
                    .await
                }
                Backend::Postgres(postgres) => {
                    begin_on_postgres(postgres.generation(), purpose, "BEGIN").await
                }
            }
        })
    }

    /// Replaces the Postgres pool of `purpose`. Call it when a connection hangs, which would
    /// otherwise occupy a slot in that small pool for ever.
    pub fn reconnect(&self, purpose: Purpose) {
        if let Backend::Postgres(postgres) = &self.backend {
            postgres.reconnect(purpose);
        }
    }

    /// Probes Postgres in an endless loop, so that queries fail at once while it is unreachable.
    /// On SQLite the future just stays pending.
    pub async fn watch_for_outages(self) {
        match self.backend {
            Backend::Sqlite(_) => std::future::pending().await,
            Backend::Postgres(postgres) => postgres.watch_for_outages().await,
        }
    }

    /// Returns whether Postgres is known to be unreachable. SQLite never is.
    pub fn is_unreachable(&self) -> bool {
        match &self.backend {
            Backend::Sqlite(_) => false,
            Backend::Postgres(postgres) => postgres.generation().outage.is_cancelled(),
        }
    }

    /// Returns the path of the SQLite file, or `None` on Postgres.
    pub fn sqlite_path(&self) -> Option<&Path> {
        match &self.backend {
            Backend::Sqlite(sqlite) => Some(&sqlite.path),
            Backend::Postgres(_) => None,
        }
    }

    /// Counts the connections of all pools together.
    pub fn pool_usage(&self) -> PoolUsage {
        let counts = match &self.backend {
            Backend::Sqlite(sqlite) => sqlite.connection_counts(),
            Backend::Postgres(postgres) => postgres.generation().pools.connection_counts(),
        };
        PoolUsage {
            open: counts.open,
            in_use: counts.open.saturating_sub(counts.idle),
        }
    }

    /// Closes all pools, waiting for the connections that are in use.
    pub async fn close(&self) {
        match &self.backend {
            Backend::Sqlite(sqlite) => sqlite.close().await,
            Backend::Postgres(postgres) => postgres.close().await,
        }
    }
}

/// Runs `begin` in a task of its own, so that a cancelled caller cannot leave a `BEGIN` half done.
async fn begin_in_task(
    generation: Option<PoolGeneration>,
    begin: impl Future<Output = Result<Handle>> + Send + 'static,
) -> Result<Connection> {
    let outage = generation
        .as_ref()
        .map(|generation| generation.outage.clone());
    let handle = tokio::spawn(until_outage(outage, begin))
        .await
        .unwrap_or(Err(sqlx::Error::WorkerCrashed))?;
    Ok(Connection { handle, generation })
}

/// Begins a transaction with the given `BEGIN` statement on the pool of `purpose`.
async fn begin_on_postgres(
    generation: PoolGeneration,
    purpose: Purpose,
    statement: &'static str,
) -> Result<Connection> {
    let pool = generation.pools[purpose].clone();
    begin_in_task(Some(generation), async move {
        // The limit covers two waits: for a connection, and for the response to `BEGIN`.
        let transaction = timeout(2 * ACQUIRE_TIMEOUT, pool.begin_with(statement))
            .await
            .unwrap_or(Err(sqlx::Error::PoolTimedOut))?;
        Ok(Handle::PostgresTransaction(transaction))
    })
    .await
}

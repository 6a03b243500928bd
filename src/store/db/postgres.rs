//! The connection pools for Postgres, and the detection of outages.
//!
//! The pools belong to a [`PoolGeneration`]. When Postgres stops responding, the generation is
//! marked as having an outage, which makes everything that uses it fail at once instead of hanging.
//! When Postgres is back, a new generation takes its place.

use std::io;
use std::sync::{Arc, PoisonError, RwLock, RwLockWriteGuard};
use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection as _, PgConnection, PgPool, Postgres};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::ACQUIRE_TIMEOUT;
use super::purpose::{PoolSizes, Pools};
use crate::store::{Purpose, Result};

/// sqlx tests a connection as it returns to the pool, so one that has been idle for no longer than
/// this needs no second test.
const MAX_IDLE_WITHOUT_PING: Duration = Duration::from_millis(100);
/// Postgres ends a transaction that is idle for this long, which frees the locks of a node that
/// froze or was cut off.
const IDLE_TRANSACTION_TIMEOUT: Duration = Duration::from_secs(30);
/// Behind a pooler, a connection that is idle for this long is closed, so that others can have it.
const POOLED_IDLE_TIMEOUT: Duration = Duration::from_secs(2);
const PROBE_INTERVAL: Duration = Duration::from_millis(250);
const PROBE_TIMEOUT: Duration = Duration::from_secs(3);
/// While a statement has no response, Postgres is asked this often whether it is still running it.
const SILENCE_CHECK_INTERVAL: Duration = Duration::from_secs(3);
/// A connection counts as dead once Postgres has said this many times in a row that it is running
/// no statement for this process.
const IDLE_CHECKS_UNTIL_DEAD: u32 = 2;
/// The SQLSTATE with which a server that is up, but full, refuses a connection.
const TOO_MANY_CONNECTIONS: &str = "53300";
/// The SQLSTATE with which PgBouncer refuses a start-up parameter.
const PROTOCOL_VIOLATION: &str = "08P01";

/// Selects whether another connection of this process has been running a statement for over a
/// second. The state `disabled` means that the server does not track this, so it may be.
const SELECT_IS_BUSY: &str = "
    SELECT EXISTS (
        SELECT 1
        FROM pg_stat_activity
        WHERE application_name = current_setting('application_name')
          AND pid <> pg_backend_pid()
          AND (state = 'disabled'
               OR (state = 'active' AND query_start < now() - interval '1 second'))
    )";

/// A shared handle to the current generation of pools.
#[derive(Clone, Debug)]
pub(super) struct PostgresBackend(Arc<RwLock<PoolGeneration>>);

/// The pools that are used from one outage to the next. They are not reused afterwards, because a
/// connection from before an outage may hang for ever.
#[derive(Clone, Debug)]
pub(super) struct PoolGeneration {
    pub pools: Arc<Pools<Postgres>>,
    /// This token is cancelled when an outage is detected.
    pub outage: CancellationToken,
    is_pooled: bool,
}

impl PostgresBackend {
    /// Sets up the pools without connecting yet.
    pub fn new(options: &PgConnectOptions, sizes: PoolSizes, is_pooled: bool) -> Self {
        // A name of its own lets the process find its connections in `pg_stat_activity`.
        let random_name = format!("duan-{:08x}", fastrand::u32(..));
        let name = options.get_application_name().unwrap_or(&random_name);
        let options = options.clone().application_name(name);
        let generation = PoolGeneration::new(&options, sizes, is_pooled);
        Self(Arc::new(RwLock::new(generation)))
    }

    /// Returns the current generation.
    pub fn generation(&self) -> PoolGeneration {
        self.0
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    fn generation_mut(&self) -> RwLockWriteGuard<'_, PoolGeneration> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Replaces the pool of one purpose within the current generation.
    pub fn reconnect(&self, purpose: Purpose) {
        let mut generation = self.generation_mut();
        let options = generation.connect_options();
        let outage = generation.outage.clone();
        let is_pooled = generation.is_pooled;
        Arc::make_mut(&mut generation.pools)
            .replace(purpose, |size| new_pool(&options, size, &outage, is_pooled));
    }

    /// Closes the pools, but does not wait for them during an outage.
    pub async fn close(&self) {
        let generation = self.generation();
        let outage = generation.outage.clone();
        outage.run_until_cancelled(generation.close()).await;
    }

    /// Probes Postgres in an endless loop. A failed probe begins an outage, and the next successful
    /// one starts a new generation.
    pub async fn watch_for_outages(&self) {
        let options = self.generation().connect_options();
        let mut probe_connection = None;
        loop {
            let outcome = timeout(PROBE_TIMEOUT, probe(&options, &mut probe_connection))
                .await
                .unwrap_or_else(|_| Err(no_response_error()));
            let generation = self.generation();
            let is_in_outage = generation.outage.is_cancelled();
            match outcome {
                Err(error) if !is_in_outage => {
                    tracing::warn!(%error, "Postgres is away; serving cached links only");
                    generation.outage.cancel();
                }
                Ok(()) if is_in_outage => {
                    tracing::info!("Postgres is back");
                    *self.generation_mut() =
                        PoolGeneration::new(&options, generation.pools.sizes, generation.is_pooled);
                    tokio::spawn(generation.close());
                }
                _ => {}
            }
            sleep(PROBE_INTERVAL).await;
        }
    }
}

impl PoolGeneration {
    fn new(options: &PgConnectOptions, sizes: PoolSizes, is_pooled: bool) -> Self {
        let outage = CancellationToken::new();
        let pools = Pools::new(sizes, |size| new_pool(options, size, &outage, is_pooled));
        Self {
            pools: Arc::new(pools),
            outage,
            is_pooled,
        }
    }

    /// Returns the options that all of the pools connect with.
    fn connect_options(&self) -> Arc<PgConnectOptions> {
        self.pools[Purpose::Read].connect_options()
    }

    /// Returns, and begins an outage, once the connection that a statement waits on is found dead.
    ///
    /// A firewall may drop a connection without telling either end. A statement may also rightly
    /// take long, so instead of using a timeout this asks Postgres whether it is still working.
    async fn detect_dead_connection(&self) {
        let mut idle_checks = 0;
        while idle_checks < IDLE_CHECKS_UNTIL_DEAD {
            sleep(SILENCE_CHECK_INTERVAL).await;
            // Boxing keeps this large and rare future out of the future of every statement.
            let is_busy = Box::pin(timeout(PROBE_TIMEOUT, self.is_server_busy())).await;
            match is_busy {
                Ok(Ok(false)) => idle_checks += 1,
                _ => idle_checks = 0,
            }
        }
        report_dead_connection(&self.outage);
    }

    /// Asks Postgres, on a new connection, whether it is running a statement for this process.
    async fn is_server_busy(&self) -> Result<bool> {
        let mut connection = self.connect_options().connect().await?;
        let is_busy = sqlx::query_scalar(SELECT_IS_BUSY)
            .fetch_one(&mut connection)
            .await?;
        connection.close().await?;
        Ok(is_busy)
    }

    async fn close(self) {
        self.pools.close().await;
    }
}

/// The connection with which a process first looks at the database.
pub(super) struct FirstConnection {
    pub connection: PgConnection,
    /// Whether it leads through a pooler such as PgBouncer, which has few connections to share.
    pub is_pooled: bool,
}

/// Connects without a pool, which would hide the cause of a failure behind its timeout.
///
/// A pooler is told from Postgres itself by its refusal of a setting in the start-up packet.
pub(super) async fn connect_first(options: &PgConnectOptions) -> Result<FirstConnection> {
    match connect_in_time(&options.clone().options([("jit", "off")])).await {
        Err(sqlx::Error::Database(error))
            if error.code().as_deref() == Some(PROTOCOL_VIOLATION) =>
        {
            Ok(FirstConnection {
                connection: connect_in_time(options).await?,
                is_pooled: true,
            })
        }
        outcome => Ok(FirstConnection {
            connection: outcome?,
            is_pooled: false,
        }),
    }
}

async fn connect_in_time(options: &PgConnectOptions) -> Result<PgConnection> {
    timeout(ACQUIRE_TIMEOUT, options.connect())
        .await
        .unwrap_or_else(|_| Err(no_response_error()))
}

/// Runs `work`, but fails as soon as `outage` is cancelled. SQLite has no outages and passes
/// `None`.
pub(super) async fn until_outage<T, E: From<sqlx::Error>>(
    outage: Option<CancellationToken>,
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, E> {
    let Some(outage) = outage else {
        return work.await;
    };
    outage
        .run_until_cancelled(work)
        .await
        .unwrap_or_else(|| Err(no_response_error().into()))
}

/// Runs a statement on a connection from `generation`, but fails as soon as there is an outage or
/// the connection is found dead. SQLite has no generations and passes `None`.
pub(super) async fn watch_statement<T, E: From<sqlx::Error>>(
    generation: Option<&PoolGeneration>,
    statement: impl Future<Output = Result<T, E>>,
) -> Result<T, E> {
    let Some(generation) = generation else {
        return statement.await;
    };
    tokio::select! {
        biased;
        outcome = until_outage(Some(generation.outage.clone()), statement) => outcome,
        () = generation.detect_dead_connection() => Err(no_response_error().into()),
    }
}

fn new_pool(
    options: &PgConnectOptions,
    size: u32,
    outage: &CancellationToken,
    is_pooled: bool,
) -> PgPool {
    let outage = outage.clone();
    let mut pool_options = PgPoolOptions::new();
    if is_pooled {
        pool_options = pool_options.idle_timeout(POOLED_IDLE_TIMEOUT);
    }
    pool_options
        .max_connections(size)
        .acquire_timeout(ACQUIRE_TIMEOUT)
        .after_connect(|connection, _| Box::pin(configure_session(connection)))
        .test_before_acquire(false)
        .before_acquire(move |connection, metadata| {
            let outage = outage.clone();
            Box::pin(async move {
                if metadata.idle_for > MAX_IDLE_WITHOUT_PING {
                    ping(connection, &outage).await?;
                }
                Ok(true)
            })
        })
        .connect_lazy_with(options.clone())
}

/// Overrides the defaults under which Postgres would wait for a lock for ever, and would
/// JIT-compile queries that take a millisecond to run.
async fn configure_session(connection: &mut PgConnection) -> Result<()> {
    let lock_timeout = ACQUIRE_TIMEOUT.as_millis();
    let idle_timeout = IDLE_TRANSACTION_TIMEOUT.as_millis();
    let settings = format!(
        "SET lock_timeout = {lock_timeout};
         SET idle_in_transaction_session_timeout = {idle_timeout};
         SET jit = off"
    );
    sqlx::raw_sql(AssertSqlSafe(settings))
        .execute(connection)
        .await?;
    Ok(())
}

/// Tests a pooled connection, and begins an outage if it does not respond in time.
async fn ping(connection: &mut PgConnection, outage: &CancellationToken) -> Result<()> {
    match timeout(PROBE_TIMEOUT, connection.ping()).await {
        Ok(outcome) => outcome,
        Err(_) => {
            report_dead_connection(outage);
            Err(no_response_error())
        }
    }
}

/// Begins an outage, so that [`PostgresBackend::watch_for_outages`] replaces the pools.
fn report_dead_connection(outage: &CancellationToken) {
    if !outage.is_cancelled() {
        tracing::warn!("a connection to Postgres fell silent; connecting anew");
        outage.cancel();
    }
}

/// Checks that Postgres responds. It uses a connection of its own, which it keeps in `saved` for
/// the next call, so that a busy pool is not taken for an outage.
async fn probe(options: &PgConnectOptions, saved: &mut Option<PgConnection>) -> Result<()> {
    if let Some(mut connection) = saved.take() {
        let pong = connection.ping().await;
        if pong.is_ok() {
            *saved = Some(connection);
            return Ok(());
        }
    }
    match options.connect().await {
        Ok(connection) => {
            *saved = Some(connection);
            Ok(())
        }
        Err(sqlx::Error::Database(error))
            if error.code().as_deref() == Some(TOO_MANY_CONNECTIONS) =>
        {
            Ok(())
        }
        Err(error) => Err(error),
    }
}

fn no_response_error() -> sqlx::Error {
    io::Error::new(io::ErrorKind::TimedOut, "it does not answer").into()
}

//! The connections to Postgres, and failing at once while it does not answer.

use std::io;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection as _, PgConnection, PgPool};
use tokio_util::sync::CancellationToken;

use super::{PATIENCE, Result};

const CONNECTIONS: u32 = 16;
const TRUSTED_IDLE_TIME: Duration = Duration::from_millis(100);
/// After this, Postgres takes its locks from a node that froze or was cut off.
const IDLE_TRANSACTION_LIMIT: Duration = Duration::from_secs(30);
const PROBE_INTERVAL: Duration = Duration::from_millis(250);
const PROBE_TIMEOUT: Duration = Duration::from_secs(3);
const TOO_MANY_CONNECTIONS: &str = "53300";

#[derive(Clone, Debug)]
pub(super) struct Postgres(Arc<RwLock<Spell>>);

/// The pools from one outage to the next. Connections from before one may hang for ever.
#[derive(Clone, Debug)]
pub(super) struct Spell {
    pub pool: PgPool,
    /// For the change feed, which must not wait behind slow queries.
    pub reserve: PgPool,
    pub outage: CancellationToken,
}

impl Spell {
    fn new(options: &PgConnectOptions) -> Self {
        Self { pool: pool(options, CONNECTIONS), reserve: pool(options, 1), outage: CancellationToken::new() }
    }

    async fn close(self) {
        tokio::join!(self.pool.close(), self.reserve.close());
    }
}

fn pool(options: &PgConnectOptions, size: u32) -> PgPool {
    // Postgres would wait for a lock for ever, and compile queries that take a millisecond to run.
    let pool = PgPoolOptions::new().max_connections(size).acquire_timeout(PATIENCE).after_connect(
        |connection, _| {
            let (lock, idle) = (PATIENCE.as_millis(), IDLE_TRANSACTION_LIMIT.as_millis());
            let settings = format!(
                "SET lock_timeout = {lock}; SET idle_in_transaction_session_timeout = {idle}; SET jit = off"
            );
            Box::pin(
                async move { sqlx::raw_sql(AssertSqlSafe(settings)).execute(connection).await.map(drop) },
            )
        },
    );
    // A connection is tested as it comes back, so one that has only just come needs no second test.
    let pool = pool.test_before_acquire(false).before_acquire(|connection, lease| {
        Box::pin(async move {
            if lease.idle_for > TRUSTED_IDLE_TIME { connection.ping().await.map(|()| true) } else { Ok(true) }
        })
    });
    pool.connect_lazy_with(options.clone())
}

impl Postgres {
    pub fn new(options: &PgConnectOptions) -> Self {
        Self(Arc::new(RwLock::new(Spell::new(options))))
    }

    pub fn spell(&self) -> Spell {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub async fn close(&self) {
        let spell = self.spell();
        spell.outage.clone().run_until_cancelled(spell.close()).await;
    }

    /// Never returns.
    pub async fn watch(&self) {
        let (options, mut connection) = (self.spell().pool.connect_options(), None);
        loop {
            let outcome = tokio::time::timeout(PROBE_TIMEOUT, probe(&options, &mut connection)).await;
            let spell = self.spell();
            match (outcome.unwrap_or_else(|_| Err(away())), spell.outage.is_cancelled()) {
                (Err(error), false) => {
                    tracing::warn!(%error, "Postgres is away; serving cached links only");
                    spell.outage.cancel();
                }
                (Ok(()), true) => {
                    tracing::info!("Postgres is back");
                    *self.0.write().unwrap_or_else(PoisonError::into_inner) = Spell::new(&options);
                    tokio::spawn(spell.close());
                }
                _ => {}
            }
            tokio::time::sleep(PROBE_INTERVAL).await;
        }
    }
}

/// On a connection of its own, so that a busy pool is not taken for an outage.
async fn probe(options: &PgConnectOptions, kept: &mut Option<PgConnection>) -> Result<()> {
    if let Some(mut connection) = kept.take()
        && connection.ping().await.is_ok()
    {
        *kept = Some(connection);
        return Ok(());
    }
    match options.connect().await {
        Err(sqlx::Error::Database(error)) if error.code().as_deref() == Some(TOO_MANY_CONNECTIONS) => Ok(()),
        outcome => outcome.map(|connection| *kept = Some(connection)),
    }
}

fn away() -> sqlx::Error {
    io::Error::new(io::ErrorKind::TimedOut, "it does not answer").into()
}

pub(super) async fn until_outage<T, E: From<sqlx::Error>>(
    outage: Option<CancellationToken>,
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, E> {
    let Some(outage) = outage else { return work.await };
    outage.run_until_cancelled(work).await.unwrap_or_else(|| Err(away().into()))
}

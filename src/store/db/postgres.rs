//! The connections to Postgres, and failing at once while it does not answer.

use std::io;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection as _, PgConnection, PgPool};
use tokio_util::sync::CancellationToken;

use super::ACQUIRE_TIMEOUT;
use super::purpose::Pools;
use crate::store::{Purpose, Result};

const TRUSTED_IDLE_TIME: Duration = Duration::from_millis(100);
/// After this, Postgres takes its locks from a node that froze or was cut off.
const IDLE_TRANSACTION_LIMIT: Duration = Duration::from_secs(30);
const PROBE_INTERVAL: Duration = Duration::from_millis(250);
const PROBE_TIMEOUT: Duration = Duration::from_secs(3);
/// After so long without a reply, Postgres is asked whether it is at work on one.
const SILENCE_LIMIT: Duration = Duration::from_secs(3);
const IS_AT_WORK: &str = "SELECT EXISTS (SELECT 1 FROM pg_stat_activity
    WHERE application_name = current_setting('application_name') AND pid <> pg_backend_pid()
      AND (state = 'disabled' OR (state = 'active' AND query_start < now() - interval '1 second')))";
const TOO_MANY_CONNECTIONS: &str = "53300";

#[derive(Clone, Debug)]
pub(super) struct Postgres(Arc<RwLock<PoolGeneration>>);

/// The pools from one outage to the next. Connections from before one may hang for ever.
#[derive(Clone, Debug)]
pub(super) struct PoolGeneration {
    pub pools: Arc<Pools<sqlx::Postgres>>,
    pub outage: CancellationToken,
}

impl PoolGeneration {
    fn new(options: &PgConnectOptions) -> Self {
        let outage = CancellationToken::new();
        let pools = Pools::new(|purpose| pool(options, purpose, &outage));
        Self {
            pools: Arc::new(pools),
            outage,
        }
    }

    fn options(&self) -> Arc<PgConnectOptions> {
        self.pools[Purpose::Read].connect_options()
    }

    /// Returns once one of our connections is found dead, as a firewall may leave it without a word.
    /// A statement may rightly take long, so it goes by what Postgres says, and asks twice.
    async fn notice_silence(&self) {
        let mut doubts = 0;
        while doubts < 2 {
            tokio::time::sleep(SILENCE_LIMIT).await;
            let is_at_work = Box::pin(tokio::time::timeout(PROBE_TIMEOUT, async {
                let mut connection = self.options().connect().await?;
                let is_at_work: bool = sqlx::query_scalar(IS_AT_WORK)
                    .fetch_one(&mut connection)
                    .await?;
                connection.close().await.map(|()| is_at_work)
            }));
            doubts = if matches!(is_at_work.await, Ok(Ok(false))) {
                doubts + 1
            } else {
                0
            };
        }
        give_up(&self.outage);
    }

    async fn close(self) {
        self.pools.close().await;
    }
}

/// The watch then makes new pools.
fn give_up(outage: &CancellationToken) {
    if !outage.is_cancelled() {
        tracing::warn!("a connection to Postgres fell silent; connecting anew");
        outage.cancel();
    }
}

fn pool(options: &PgConnectOptions, purpose: Purpose, outage: &CancellationToken) -> PgPool {
    // Postgres would wait for a lock for ever, and compile queries that take a millisecond to run.
    let pool = PgPoolOptions::new()
        .max_connections(purpose.connections())
        .acquire_timeout(ACQUIRE_TIMEOUT)
        .after_connect(|connection, _| {
            let (lock, idle) = (ACQUIRE_TIMEOUT.as_millis(), IDLE_TRANSACTION_LIMIT.as_millis());
            let settings = format!(
                "SET lock_timeout = {lock}; SET idle_in_transaction_session_timeout = {idle}; SET jit = off"
            );
            Box::pin(
                async move { sqlx::raw_sql(AssertSqlSafe(settings)).execute(connection).await.map(drop) },
            )
        });
    // A connection is tested as it comes back, so one that has only just come needs no second test.
    let outage = outage.clone();
    let pool = pool
        .test_before_acquire(false)
        .before_acquire(move |connection, lease| {
            let outage = outage.clone();
            Box::pin(async move {
                if lease.idle_for > TRUSTED_IDLE_TIME {
                    let ping = tokio::time::timeout(PROBE_TIMEOUT, connection.ping()).await;
                    ping.inspect_err(|_| give_up(&outage))
                        .map_err(|_| away())??;
                }
                Ok(true)
            })
        });
    pool.connect_lazy_with(options.clone())
}

impl Postgres {
    pub fn new(options: &PgConnectOptions) -> Self {
        let own_name = format!("duan-{:08x}", fastrand::u32(..));
        let options = options
            .clone()
            .application_name(options.get_application_name().unwrap_or(&own_name));
        Self(Arc::new(RwLock::new(PoolGeneration::new(&options))))
    }

    pub fn spell(&self) -> PoolGeneration {
        self.0
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    pub fn reconnect(&self, purpose: Purpose) {
        let mut spell = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let fresh = pool(&spell.options(), purpose, &spell.outage);
        Arc::make_mut(&mut spell.pools)[purpose] = fresh;
    }

    pub async fn close(&self) {
        let spell = self.spell();
        spell
            .outage
            .clone()
            .run_until_cancelled(spell.close())
            .await;
    }

    /// Never returns.
    pub async fn watch(&self) {
        let (options, mut connection) = (self.spell().options(), None);
        loop {
            let outcome =
                tokio::time::timeout(PROBE_TIMEOUT, probe(&options, &mut connection)).await;
            let spell = self.spell();
            match (
                outcome.unwrap_or_else(|_| Err(away())),
                spell.outage.is_cancelled(),
            ) {
                (Err(error), false) => {
                    tracing::warn!(%error, "Postgres is away; serving cached links only");
                    spell.outage.cancel();
                }
                (Ok(()), true) => {
                    tracing::info!("Postgres is back");
                    *self.0.write().unwrap_or_else(PoisonError::into_inner) =
                        PoolGeneration::new(&options);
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
        Err(sqlx::Error::Database(error))
            if error.code().as_deref() == Some(TOO_MANY_CONNECTIONS) =>
        {
            Ok(())
        }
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
    let Some(outage) = outage else {
        return work.await;
    };
    outage
        .run_until_cancelled(work)
        .await
        .unwrap_or_else(|| Err(away().into()))
}

/// As [`until_outage`], for a statement on a connection that is already ours.
pub(super) async fn reply<T, E: From<sqlx::Error>>(
    spell: Option<&PoolGeneration>,
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, E> {
    let Some(spell) = spell else {
        return work.await;
    };
    tokio::select! {
    biased;
    outcome = until_outage(Some(spell.outage.clone()), work) => outcome,
    () = spell.notice_silence() => Err(away().into()),
    }
}

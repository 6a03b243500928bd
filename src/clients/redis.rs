//! Redis or Valkey, for what nodes share and can rebuild. Every caller has a way without it.

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, FromRedisValue, Pipeline};

use crate::model::secret;
use crate::{Error, Result};

/// The most that a request waits for it, and only until it is given up.
const REPLY_TIMEOUT: Duration = Duration::from_millis(500);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const RECONNECT_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct RedisUrl(Client);

impl FromStr for RedisUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, &'static str> {
        Client::open(text)
            .map(Self)
            .map_err(|_| "expected redis://:PASSWORD@HOST, or rediss:// for TLS")
    }
}

/// Without the password.
impl fmt::Debug for RedisUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.0.get_connection_info().addr())
    }
}

/// The default is none at all.
#[derive(Clone, Default)]
pub struct Redis(Option<Arc<Server>>);

struct Server {
    url: RedisUrl,
    /// So that installations can share a server.
    prefix: String,
    salt: String,
    /// `None` while it is away.
    connection: Mutex<Option<MultiplexedConnection>>,
}

impl Server {
    fn connection(&self) -> MutexGuard<'_, Option<MultiplexedConnection>> {
        self.connection
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    async fn connect(&self) -> Result<()> {
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(CONNECT_TIMEOUT))
            .set_response_timeout(None);
        let connect = async {
            let mut connection = self
                .url
                .0
                .get_multiplexed_async_connection_with_config(&config)
                .await?;
            // A server that is loading, full or only a replica would answer a PING.
            redis::cmd("SET")
                .arg(format!("{}probe", self.prefix))
                .arg(1)
                .arg("EX")
                .arg(1)
                .exec_async(&mut connection)
                .await
                .map(|()| connection)
        };
        let connection = tokio::time::timeout(CONNECT_TIMEOUT, connect)
            .await
            .map_err(Error::internal)?
            .map_err(Error::internal)?;
        *self.connection() = Some(connection);
        Ok(())
    }
}

impl Redis {
    /// A server that is away stops nothing.
    pub(crate) async fn open(url: Option<RedisUrl>, mark: &str, salt: &str) -> Self {
        let Some(url) = url else {
            return Self::default();
        };
        let server = Server {
            url,
            prefix: format!("duan:{mark}:"),
            salt: salt.to_owned(),
            connection: Mutex::default(),
        };
        if let Err(error) = server.connect().await {
            tracing::warn!(%error, server = ?server.url, "cannot use Redis; going on without it");
        }
        Self(Some(server.into()))
    }

    /// Never returns.
    pub async fn stay_connected(self) {
        loop {
            tokio::time::sleep(RECONNECT_INTERVAL).await;
            if let Some(server) = self.0.as_ref().filter(|_| !self.is_up())
                && server.connect().await.is_ok()
            {
                tracing::info!("Redis is back");
            }
        }
    }

    pub(crate) fn is_up(&self) -> bool {
        self.0
            .as_ref()
            .is_some_and(|server| server.connection().is_some())
    }

    pub(crate) fn key(&self, name: impl fmt::Display) -> String {
        format!(
            "{}{name}",
            self.0.as_ref().map_or("", |server| &server.prefix)
        )
    }

    /// For a key that would give away an address.
    pub(crate) fn veil(&self, text: &str) -> String {
        secret::hex(
            &secret::sha256(format!(
                "{}{text}",
                self.0.as_ref().map_or("", |server| &server.salt)
            ))[..16],
        )
    }

    /// The replies to the commands that `write` gives. `None` if there is no Redis now.
    pub(crate) async fn run<Replies: FromRedisValue>(
        &self,
        write: impl FnOnce(&mut Pipeline),
    ) -> Option<Replies> {
        let server = self.0.as_ref()?;
        let (mut connection, mut commands) = (server.connection().clone()?, redis::pipe());
        write(&mut commands);
        if commands.is_empty() {
            return None;
        }
        let replies = tokio::time::timeout(REPLY_TIMEOUT, commands.query_async(&mut connection))
            .await
            .map_err(Error::internal);
        replies
            .and_then(|replies| replies.map_err(Error::internal))
            .inspect_err(|error| {
                if server.connection().take().is_some() {
                    tracing::warn!(%error, "cannot use Redis; going on without it");
                }
            })
            .ok()
    }

    /// One for each name, in order.
    pub(crate) async fn get_all(
        &self,
        names: impl ExactSizeIterator<Item = impl fmt::Display>,
    ) -> Vec<Option<Vec<u8>>> {
        let count = names.len();
        let values: Option<(Vec<Option<Vec<u8>>>,)> = self
            .run(|commands| {
                _ = commands
                    .cmd("MGET")
                    .arg(Vec::from_iter(names.map(|name| self.key(name))))
            })
            .await;
        values
            .map(|(values,)| values)
            .filter(|values| values.len() == count)
            .unwrap_or_else(|| vec![None; count])
    }

    pub(crate) async fn set_all(
        &self,
        entries: impl IntoIterator<Item = (String, Vec<u8>)>,
        lifetime: Duration,
    ) {
        self.run::<()>(|commands| {
            entries.into_iter().for_each(|(name, value)| {
                _ = commands
                    .set_ex(self.key(name), value, lifetime.as_secs())
                    .ignore()
            })
        })
        .await;
    }
}

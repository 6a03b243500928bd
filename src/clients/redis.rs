//! The optional client for Redis or Valkey.
//!
//! Redis holds only data that nodes share and can rebuild, and every caller works without it. So
//! errors are not returned: the connection is dropped, and made again in the background.

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, FromRedisValue, Pipeline};

use crate::model::secret;
use crate::{Error, Result};

/// The longest that a request waits for Redis. After one timeout the connection is dropped, so
/// that later requests do not wait at all.
const REPLY_TIMEOUT: Duration = Duration::from_millis(500);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const RECONNECT_INTERVAL: Duration = Duration::from_secs(1);
/// How much of a SHA-256 hash goes into a key.
const HASH_BYTES: usize = 16;

/// The parsed URL of a Redis server.
#[derive(Clone)]
pub struct RedisUrl {
    client: Client,
}

impl FromStr for RedisUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, &'static str> {
        let client = Client::open(text)
            .map_err(|_| "expected redis://:PASSWORD@HOST, or rediss:// for TLS")?;
        Ok(Self { client })
    }
}

/// Prints only the host and port, so that the password cannot end up in a log.
impl fmt::Debug for RedisUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.client.get_connection_info().addr())
    }
}

/// A handle to Redis that is cheap to clone. The default has no server, and runs no commands.
#[derive(Clone, Default)]
pub struct Redis {
    server: Option<Arc<Server>>,
}

struct Server {
    url: RedisUrl,
    /// Every key starts with this, so that several installations can share a server.
    key_prefix: String,
    /// The salt for [`Redis::salted_hash`].
    salt: String,
    /// The connection is `None` while the server is unreachable.
    connection: Mutex<Option<MultiplexedConnection>>,
}

impl Server {
    fn lock_connection(&self) -> MutexGuard<'_, Option<MultiplexedConnection>> {
        self.connection
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Opens a connection, and keeps it for later commands.
    async fn connect(&self) -> Result<()> {
        let connection = tokio::time::timeout(CONNECT_TIMEOUT, self.open_writable_connection())
            .await
            .map_err(Error::internal)?
            .map_err(Error::internal)?;
        *self.lock_connection() = Some(connection);
        Ok(())
    }

    async fn open_writable_connection(&self) -> redis::RedisResult<MultiplexedConnection> {
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(CONNECT_TIMEOUT))
            .set_response_timeout(None);
        let mut connection = self
            .url
            .client
            .get_multiplexed_async_connection_with_config(&config)
            .await?;
        // The check writes a key that expires in a second. A PING would also succeed on a server
        // that is still loading, is full or is only a replica.
        redis::cmd("SET")
            .arg(format!("{}probe", self.key_prefix))
            .arg(1)
            .arg("EX")
            .arg(1)
            .exec_async(&mut connection)
            .await?;
        Ok(connection)
    }
}

impl Redis {
    /// Connects to the server at `url`, if there is one. If it is unreachable, that is only logged.
    /// `namespace` keeps this installation's keys apart from those of others.
    pub(crate) async fn open(url: Option<RedisUrl>, namespace: &str, salt: &str) -> Self {
        let Some(url) = url else {
            return Self::default();
        };
        let server = Server {
            url,
            key_prefix: format!("duan:{namespace}:"),
            salt: salt.to_owned(),
            connection: Mutex::default(),
        };
        if let Err(error) = server.connect().await {
            tracing::warn!(%error, server = ?server.url, "cannot use Redis; going on without it");
        }
        Self {
            server: Some(Arc::new(server)),
        }
    }

    /// Runs forever, and reconnects whenever the connection has been dropped.
    pub async fn stay_connected(self) {
        loop {
            tokio::time::sleep(RECONNECT_INTERVAL).await;
            if let Some(server) = &self.server
                && !self.is_up()
            {
                let outcome = server.connect().await;
                if outcome.is_ok() {
                    tracing::info!("Redis is back");
                }
            }
        }
    }

    /// Whether a server is configured and connected.
    pub(crate) fn is_up(&self) -> bool {
        self.server
            .as_ref()
            .is_some_and(|server| server.lock_connection().is_some())
    }

    /// Returns the full key for `name`, which starts with this installation's prefix.
    pub(crate) fn key(&self, name: impl fmt::Display) -> String {
        let prefix = self.server.as_ref().map_or("", |server| &server.key_prefix);
        format!("{prefix}{name}")
    }

    /// Hashes a text for use in a key, so that the key does not reveal an IP or email address.
    pub(crate) fn salted_hash(&self, text: &str) -> String {
        let salt = self.server.as_ref().map_or("", |server| &server.salt);
        let hash = secret::sha256(format!("{salt}{text}"));
        secret::hex(&hash[..HASH_BYTES])
    }

    /// Sends the commands that `add_commands` puts into a pipeline, and returns their replies as a
    /// tuple. Returns `None` if Redis is unavailable or fails, or if there are no commands.
    pub(crate) async fn run<Replies: FromRedisValue>(
        &self,
        add_commands: impl FnOnce(&mut Pipeline),
    ) -> Option<Replies> {
        let server = self.server.as_ref()?;
        let mut connection = server.lock_connection().clone()?;
        let mut pipeline = redis::pipe();
        add_commands(&mut pipeline);
        if pipeline.is_empty() {
            return None;
        }
        let outcome =
            tokio::time::timeout(REPLY_TIMEOUT, pipeline.query_async(&mut connection)).await;
        let error = match outcome {
            Ok(Ok(replies)) => return Some(replies),
            Ok(Err(error)) => Error::internal(error),
            Err(elapsed) => Error::internal(elapsed),
        };
        // Of several requests that fail together, only the one that drops the connection logs it.
        let dropped_connection = server.lock_connection().take();
        if dropped_connection.is_some() {
            tracing::warn!(%error, "cannot use Redis; going on without it");
        }
        None
    }

    /// Returns the value for each name, in order. If Redis is unavailable, all of them are `None`.
    pub(crate) async fn get_all(
        &self,
        names: impl ExactSizeIterator<Item = impl fmt::Display>,
    ) -> Vec<Option<Vec<u8>>> {
        let count = names.len();
        let replies: Option<(Vec<Option<Vec<u8>>>,)> = self
            .run(|pipeline| {
                let keys: Vec<String> = names.map(|name| self.key(name)).collect();
                pipeline.cmd("MGET").arg(keys);
            })
            .await;
        match replies {
            Some((values,)) if values.len() == count => values,
            _ => vec![None; count],
        }
    }

    /// Stores each value under its name, to expire after `lifetime`.
    pub(crate) async fn set_all(
        &self,
        entries: impl IntoIterator<Item = (String, Vec<u8>)>,
        lifetime: Duration,
    ) {
        self.run::<()>(|pipeline| {
            for (name, value) in entries {
                pipeline
                    .set_ex(self.key(name), value, lifetime.as_secs())
                    .ignore();
            }
        })
        .await;
    }
}

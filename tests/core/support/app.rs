//! Starts the server under test, and further nodes that share its database.

use std::sync::Arc;

use axum::Router;
use duan_core::clicks::Journal;
use duan_core::codes::CodeSettings;
use duan_core::model::accounts::User;
use duan_core::redirect::{Redirector, VisitorPage, VisitorPages};
use duan_core::runtime::clock::Clock;
use duan_core::server::Server;
use duan_core::store::{OpenMode, Store};
use duan_core::{Config, Duan};
use tempfile::TempDir;

use super::START;
use super::accounts::add_user;
use super::database::{Database, Engine};

/// A size limit for the click journal that no test reaches.
const DEFAULT_JOURNAL_BYTES: u64 = 1 << 30;

/// One server, together with the user as whom a test calls its API.
#[derive(Clone)]
pub struct App {
    pub duan: Arc<Duan>,
    pub database: Arc<Database>,
    /// The log on disk in which this server's clicks wait until they are counted.
    pub journal: Arc<Journal>,
    pub journal_root: Arc<TempDir>,
    pub user: User,
    /// The API key of `user`.
    pub key: String,
    pub(super) service: Arc<Server>,
}

/// Starts a server on an empty database, with the one user `owner@example.com`.
pub async fn start(engine: Engine) -> App {
    let config = Config {
        public_url: "https://short.example".parse().unwrap(),
        tls: duan_core::certificates::TlsMode::Off,
        // Nothing answers there, so no test can reach a real name server.
        name_server: duan_core::clients::dns::NameServer::At(([127, 0, 0, 1], 0).into()),
        backups: None,
        trusted_proxies: Vec::new(),
        country_header: None,
        geoip: None,
        cache_bytes: 128 << 20,
        redis: None,
        data_dir: std::env::temp_dir(),
        rate_limits: true,
        outbound: duan_core::clients::outbound::OutboundPolicy::Off,
        mail: None,
        provider: None,
        codes: Default::default(),
        clock: Clock::stopped_at(START.parse().unwrap()),
    };
    let database = Arc::new(Database::create(engine).await);
    let duan = open_backend(&database, config).await;
    let owner = add_user(&duan, "owner@example.com").await;
    App::serve(duan, database, owner.user, owner.key, DEFAULT_JOURNAL_BYTES)
}

/// Opens the backend on this database, as a starting process does.
async fn open_backend(database: &Database, config: Config) -> Arc<Duan> {
    let store = Store::open(&database.url.parse().unwrap(), OpenMode::CreateOrUpgrade)
        .await
        .unwrap();
    Duan::open(store, config).await.unwrap()
}

impl App {
    /// Puts the router and a new, empty click journal in front of an opened backend.
    fn serve(
        duan: Arc<Duan>,
        database: Arc<Database>,
        user: User,
        key: String,
        journal_limit: u64,
    ) -> Self {
        let journal_root = Arc::new(TempDir::new_in(database.folder.path()).unwrap());
        let journal = Journal::open(journal_root.path(), "test", journal_limit).unwrap();
        // The backend has no HTML, so a visitor's page is rendered as its `Debug` text.
        let pages = VisitorPages::new(|page, language| match page {
            VisitorPage::Notice(notice) => format!("{notice:?} in {}", language.tag()),
            other => format!("{other:?}"),
        });
        let redirector = Redirector {
            duan: duan.clone(),
            journal: journal.clone(),
            pages,
        };
        let service = Arc::new(Server::new(redirector, Router::new()).unwrap());
        Self {
            duan,
            database,
            journal,
            journal_root,
            user,
            key,
            service,
        }
    }

    /// Starts another node on the same database and clock, with caches and a journal of its own.
    pub async fn other_node(&self, configure: impl FnOnce(&mut Config)) -> Self {
        let mut config = self.duan.config.clone();
        configure(&mut config);
        Self::serve(
            open_backend(&self.database, config).await,
            self.database.clone(),
            self.user.clone(),
            self.key.clone(),
            DEFAULT_JOURNAL_BYTES,
        )
    }

    /// Starts another node with changed settings for generating short codes.
    pub async fn with_codes(&self, configure: impl FnOnce(&mut CodeSettings)) -> Self {
        self.other_node(|config| configure(&mut config.codes)).await
    }

    /// Starts another node that may send requests to a [`Receiver`](super::Receiver) on loopback.
    pub async fn with_outbound_requests(&self) -> Self {
        let extra_networks = vec!["127.0.0.1/32".parse().unwrap()];
        self.other_node(|config| {
            config.outbound =
                duan_core::clients::outbound::OutboundPolicy::Public { extra_networks }
        })
        .await
    }

    /// Starts another node that trusts the `X-Forwarded-For` header of the tests' requests.
    pub async fn behind_a_proxy(&self, configure: impl FnOnce(&mut Config)) -> Self {
        self.other_node(|config| {
            config.trusted_proxies = vec!["127.0.0.1/32".parse().unwrap()];
            configure(config);
        })
        .await
    }

    /// Starts a server with the same settings, user and API key on another database, such as one
    /// that was restored from a backup of this one.
    pub async fn on_database(&self, database: Database) -> Self {
        let duan = open_backend(&database, self.duan.config.clone()).await;
        Self::serve(
            duan,
            database.into(),
            self.user.clone(),
            self.key.clone(),
            DEFAULT_JOURNAL_BYTES,
        )
    }

    /// Replaces the click journal with an empty one that holds at most this many bytes.
    pub fn with_journal_limit(self, bytes: u64) -> Self {
        Self::serve(self.duan, self.database, self.user, self.key, bytes)
    }

    /// Moves the stopped clock, which all nodes share, to an RFC 3339 time.
    pub fn set_time(&self, time: &str) {
        self.duan.config.clock.set(time.parse().unwrap());
    }

    /// Runs `task` that many times concurrently, each time with a clone of this app and an index.
    /// The results come in the order in which the tasks finish.
    pub async fn concurrently<F>(
        &self,
        times: usize,
        task: impl Fn(Self, usize) -> F,
    ) -> Vec<F::Output>
    where
        F: Future<Output: Send> + Send + 'static,
    {
        (0..times)
            .map(|index| task(self.clone(), index))
            .collect::<tokio::task::JoinSet<_>>()
            .join_all()
            .await
    }
}

//! The state that one running process shares among all its requests and jobs.
//!
//! It holds a part of nearly every layer, and every operation takes it. That makes it the one
//! exception to the rule that imports point down.

use std::path::PathBuf;
use std::sync::Arc;

use axum::http::HeaderName;
use ipnet::IpNet;
use jiff::Timestamp;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::accounts::Passwords;
use crate::accounts::oidc::Provider;
use crate::admin::alerts::NodeProblems;
use crate::cache::CacheState;
use crate::certificates::{ServedCertificates, TlsMode};
use crate::clicks::ClickState;
use crate::clients::dns::NameServer;
use crate::clients::mail::Mailer;
use crate::clients::outbound::{self};
use crate::clients::redis::{Redis, RedisUrl};
use crate::codes::{CodeSettings, Codes};
use crate::links::LinkState;
use crate::model::links::{Link, LinkJson};
use crate::model::public_url::PublicUrl;
use crate::model::secret;
use crate::model::site::Site;
use crate::redirect::VisitState;
use crate::runtime::clock::Clock;
use crate::runtime::cpu_limiter::CpuLimiter;
use crate::runtime::metrics::Metrics;
use crate::runtime::rate_limits::Throttles;
use crate::store::{self, Store};
use crate::transfer::backup::Schedule;
use crate::{Error, Result, images};

/// An import takes a core and a few batches of memory, so only this many run at once.
const IMPORTS_AT_ONCE: usize = 2;
/// How much of a hash tells databases apart.
const MARK_BYTES: usize = 6;

/// The operator's settings, as far as the backend needs them.
#[derive(Clone, Debug)]
pub struct Config {
    pub public_url: PublicUrl,
    pub tls: TlsMode,
    pub name_server: NameServer,
    /// The schedule of regular backups. `None` turns them off.
    pub backups: Option<Schedule>,
    pub trusted_proxies: Vec<IpNet>,
    /// The header in which a trusted proxy names the visitor's country.
    pub country_header: Option<HeaderName>,
    pub geoip: Option<PathBuf>,
    /// The folder of this node's own files, such as uploads that are too large for memory.
    pub data_dir: PathBuf,
    /// The most memory that cached links may take.
    pub cache_bytes: u64,
    pub redis: Option<RedisUrl>,
    pub rate_limits: bool,
    pub outbound: outbound::OutboundPolicy,
    pub mail: Option<Mailer>,
    pub provider: Option<Provider>,
    pub codes: CodeSettings,
    pub clock: Clock,
}

impl Config {
    /// Whether the server itself speaks TLS, and not only a proxy in front of it.
    pub fn speaks_tls(&self) -> bool {
        !matches!(self.tls, TlsMode::Off)
    }

    /// Returns the folders that can outlast the database: the data directory, and that of the
    /// scheduled backups.
    pub(crate) fn lasting_folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.data_dir.clone()];
        folders.extend(self.backups.iter().map(|schedule| schedule.folder.clone()));
        folders
    }
}

/// One running Duan.
pub struct Duan {
    pub config: Config,
    pub store: Store,
    pub redis: Redis,
    /// The random id that the database was given when it was created.
    pub instance_id: String,
    /// Cancelled when the server is stopping, which ends live streams and other endless responses.
    pub stopping: CancellationToken,
    pub clicks: ClickState,
    pub(crate) cache: CacheState,
    pub(crate) visits: VisitState,
    pub(crate) links: LinkState,
    pub(crate) limits: Limits,
    pub(crate) outbound: outbound::Client,
    pub(crate) metrics: Metrics,
    pub(crate) certificates: Arc<ServedCertificates>,
    pub(crate) problems: NodeProblems,
}

/// The bounds on how often things may be tried, and on how much heavy work runs at once.
pub(crate) struct Limits {
    pub throttles: Throttles,
    pub passwords: Passwords,
    /// Drawing or decoding an image takes a core and much memory.
    pub image_work: CpuLimiter,
    /// One permit for each byte of the images that are being sent.
    pub image_bytes: Arc<Semaphore>,
    pub imports: Arc<Semaphore>,
}

impl Limits {
    fn new(config: &Config, redis: &Redis) -> Self {
        Self {
            throttles: Throttles::new(config.rate_limits, redis),
            passwords: Passwords::default(),
            image_work: CpuLimiter::new(),
            image_bytes: Arc::new(Semaphore::new(images::MAX_BYTES_IN_FLIGHT)),
            imports: Arc::new(Semaphore::new(IMPORTS_AT_ONCE)),
        }
    }
}

impl Duan {
    /// Connects to Redis if it is configured, and loads what every process keeps in memory.
    pub async fn open(store: Store, mut config: Config) -> Result<Arc<Self>> {
        let public_host = config.public_url.host();
        config.mail = config.mail.map(|mailer| mailer.greeting_as(public_host));
        let instance_id = store::site::settings::instance_id(&mut store.read().await?).await?;
        let database_name = store::site::settings::database_name(&mut store.read().await?).await?;
        let redis_prefix = mark_of(&format!("{instance_id}{database_name}"));
        let redis = Redis::open(config.redis.clone(), &redis_prefix, &instance_id).await;

        let cache = CacheState::load(&store, &redis, &config).await?;
        check_public_host(&cache.site(), &config.public_url)?;

        Ok(Arc::new(Self {
            stopping: CancellationToken::new(),
            clicks: ClickState::new(config.geoip.clone()),
            cache,
            visits: VisitState::default(),
            links: LinkState::load(&store, &config.codes).await?,
            limits: Limits::new(&config, &redis),
            outbound: outbound::Client::new(config.outbound.clone()),
            metrics: Metrics::default(),
            certificates: Arc::default(),
            problems: NodeProblems::default(),
            redis,
            instance_id,
            config,
            store,
        }))
    }

    /// The policy and the domains, as of the last change that this process has seen.
    pub fn site(&self) -> Arc<Site> {
        self.cache.site()
    }

    /// The URL that precedes the link's slugs.
    pub fn base_of(&self, link: &Link) -> PublicUrl {
        self.config.public_url.for_host(link.host.as_deref())
    }

    pub fn short_url(&self, link: &Link) -> String {
        self.base_of(link).short_url(&link.slug)
    }

    /// The link as the API, webhooks and exports show it at this moment.
    pub fn link_json(&self, link: Link) -> LinkJson {
        LinkJson::new(link, &self.config.public_url, self.now())
    }

    /// A short text that tells this database from others, without giving its id away.
    pub(crate) fn mark(&self) -> String {
        mark_of(&self.instance_id)
    }

    /// The current settings for generating short codes.
    pub fn codes(&self) -> Arc<Codes> {
        self.links.issuer.codes()
    }

    pub fn now(&self) -> Timestamp {
        self.config.clock.now()
    }
}

/// The default domain takes the public URL's host, so no other domain may have it.
fn check_public_host(site: &Site, public_url: &PublicUrl) -> Result<()> {
    let is_taken = site
        .domains
        .iter()
        .any(|domain| !domain.is_default && domain.host == public_url.host());
    if is_taken {
        return Err(Error::internal(
            "the host of --public-url is already a domain with links of its own; choose another",
        ));
    }
    Ok(())
}

fn mark_of(id: &str) -> String {
    secret::hex(&secret::sha256(id)[..MARK_BYTES])
}

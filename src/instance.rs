//! One running Duan: what every operation needs.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};

use axum::http::HeaderName;
use ipnet::IpNet;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::accounts::oidc::Provider;
use crate::accounts::{Actor, Passwords, Throttles};
use crate::batcher::Batcher;
use crate::clicks::GeoIp;
use crate::clock::Clock;
use crate::codes::{CodeSettings, Codes};
use crate::links::{CodeIssuer, Created, FetchQueue, Link, MAX_BATCH, NewLink};
use crate::mail::Mailer;
use crate::metrics::Metrics;
use crate::public_url::PublicUrl;
use crate::redirect::{SlugCache, SlugEntry, UnknownSlugs};
use crate::site::Site;
use crate::store::{self, Store};
use crate::turns::Turns;
use crate::{Error, Result};
use crate::{images, outbound};

#[derive(Clone, Debug)]
pub struct Config {
    pub public_url: PublicUrl,
    pub trusted_proxies: Vec<IpNet>,
    /// The header in which a trusted proxy names the visitor's country.
    pub country_header: Option<HeaderName>,
    pub geoip: Option<PathBuf>,
    /// For uploads that are too large for memory.
    pub spool: PathBuf,
    pub rate_limits: bool,
    pub outbound: outbound::Policy,
    pub mail: Option<Mailer>,
    pub provider: Option<Provider>,
    pub codes: CodeSettings,
    pub clock: Clock,
}

pub struct Duan {
    pub config: Config,
    pub store: Store,
    pub geoip: GeoIp,
    /// Cancelled when the server is stopping, which ends replies that never would.
    pub stopping: CancellationToken,
    pub(crate) site: RwLock<Arc<Site>>,
    pub(crate) cache: SlugCache,
    pub(crate) unknown_slugs: UnknownSlugs,
    pub(crate) issuer: CodeIssuer,
    pub(crate) outbound: outbound::Client,
    pub(crate) fetches: FetchQueue,
    /// Drawing and decoding pictures takes a core and much memory.
    pub(crate) picture_turns: Turns,
    pub(crate) picture_bytes: Arc<Semaphore>,
    /// Slug keys that the cache lacks.
    pub(crate) lookups: Batcher<String, Vec<SlugEntry>>,
    pub(crate) creations: Batcher<(Actor, NewLink), Result<Created>>,
    /// An import takes a core, and a few batches of memory.
    pub(crate) import_turns: Arc<Semaphore>,
    pub(crate) metrics: Metrics,
    pub(crate) passwords: Passwords,
    pub(crate) throttles: Throttles,
}

impl Duan {
    pub async fn open(store: Store, config: Config) -> Result<Arc<Self>> {
        let feed_position = store::changes::latest(&mut store.read().await?).await?;
        let site = Site::load(&store, &config.public_url).await?;
        if site.domains.iter().any(|domain| !domain.is_default && domain.host == config.public_url.host()) {
            return Err(Error::internal(
                "the host of --public-url is already a domain with links of its own; choose another",
            ));
        }
        Ok(Arc::new(Self {
            site: RwLock::new(site.into()),
            cache: SlugCache::new(feed_position),
            unknown_slugs: UnknownSlugs::default(),
            issuer: CodeIssuer::load(&store, &config.codes).await?,
            geoip: GeoIp::new(config.geoip.clone()),
            stopping: CancellationToken::new(),
            outbound: outbound::Client::new(config.outbound.clone()),
            fetches: FetchQueue::default(),
            picture_turns: Turns::new(),
            picture_bytes: Arc::new(Semaphore::new(images::BYTES_IN_FLIGHT)),
            lookups: Batcher::new(store::MAX_ROWS),
            creations: Batcher::new(MAX_BATCH),
            import_turns: Arc::new(Semaphore::new(2)),
            metrics: Metrics::default(),
            passwords: Passwords::default(),
            throttles: Throttles::new(config.rate_limits),
            config,
            store,
        }))
    }

    /// The policy and the domains, as of the last change that this process has seen.
    pub fn site(&self) -> Arc<Site> {
        self.site.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// What precedes the link's slugs.
    pub fn base_of(&self, link: &Link) -> PublicUrl {
        self.config.public_url.on(link.host.as_deref())
    }

    pub fn short_url(&self, link: &Link) -> String {
        self.base_of(link).short_url(&link.slug)
    }

    pub fn codes(&self) -> Arc<Codes> {
        self.issuer.codes()
    }

    pub fn now(&self) -> jiff::Timestamp {
        self.config.clock.now()
    }
}

//! One running Duan: what every operation needs.

use std::sync::Arc;

use ipnet::IpNet;

use crate::Result;
use crate::accounts::{Passwords, Throttles};
use crate::clock::Clock;
use crate::codes::{CodeSettings, Codes};
use crate::links::CodeIssuer;
use crate::public_url::PublicUrl;
use crate::redirect::SlugCache;
use crate::store::{self, Store};

#[derive(Clone, Debug)]
pub struct Config {
    pub public_url: PublicUrl,
    pub trusted_proxies: Vec<IpNet>,
    pub rate_limits: bool,
    pub codes: CodeSettings,
    pub clock: Clock,
}

pub struct Duan {
    pub config: Config,
    pub store: Store,
    pub(crate) cache: SlugCache,
    pub(crate) issuer: CodeIssuer,
    pub(crate) passwords: Passwords,
    pub(crate) throttles: Throttles,
}

impl Duan {
    pub async fn open(store: Store, config: Config) -> Result<Arc<Self>> {
        let feed_position = store::changes::latest(&mut store.read().await?).await?;
        Ok(Arc::new(Self {
            cache: SlugCache::new(feed_position),
            issuer: CodeIssuer::load(&store, &config.codes).await?,
            passwords: Passwords::default(),
            throttles: Throttles::new(config.rate_limits),
            config,
            store,
        }))
    }

    pub fn codes(&self) -> Arc<Codes> {
        self.issuer.codes()
    }

    pub fn now(&self) -> jiff::Timestamp {
        self.config.clock.now()
    }
}

//! The caches of slugs and site settings, and the change feed that keeps them up to date.

pub mod feed;
mod invalidations;
pub mod memory;
mod pages;
mod recent_changes;
mod record;
pub mod redis_tier;
mod table;
pub mod warming;

pub use feed::Changes;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, PoisonError, RwLock};

use self::memory::SlugCache;
use self::recent_changes::RecentChanges;
use crate::clients::redis::Redis;
use crate::model::site::Site;
use crate::store::{self, Store};
use crate::{Config, Result};

/// This process's copies of what the database holds.
pub(crate) struct CacheState {
    /// The site's policy and domains.
    site: RwLock<Arc<Site>>,
    pub slugs: SlugCache,
    pub recent_changes: RecentChanges,
    /// Whether [`warming::warm`] has ended.
    pub has_warmed: AtomicBool,
}

impl CacheState {
    /// Loads the site settings, and starts an empty slug cache at the feed's current position.
    pub async fn load(store: &Store, redis: &Redis, config: &Config) -> Result<Self> {
        if let Err(error) = redis_tier::invalidate_if_database_was_restored(store, redis).await {
            tracing::warn!(%error, "Redis may hold links that the database has lost");
        }
        let position = store::site::changes::latest(&mut store.read().await?).await?;
        let uses_redis = config.redis.is_some();
        let recent_changes = RecentChanges::load(store, position, uses_redis).await?;
        let site = store::site::load(store, &config.public_url).await?;
        Ok(Self {
            site: RwLock::new(Arc::new(site)),
            slugs: SlugCache::new(config.cache_bytes, position),
            recent_changes,
            has_warmed: AtomicBool::new(false),
        })
    }

    /// Returns the policy and the domains, as of the last change that this process has seen.
    pub fn site(&self) -> Arc<Site> {
        self.site
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    fn replace_site(&self, site: Site) {
        *self.site.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(site);
    }
}

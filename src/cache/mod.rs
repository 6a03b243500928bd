//! What a process remembers of slugs and of the site, and the change feed that keeps it true.

pub mod feed;
pub mod memory;
pub mod recent_changes;
pub mod redis_tier;

pub use feed::Changes;
pub use memory::SlugCache;
pub use recent_changes::RecentChanges;

use std::sync::{Arc, PoisonError, RwLock};

use crate::clients::redis::Redis;
use crate::model::site::Site;
use crate::store::{self, Store};
use crate::{Config, Result};

/// This process's copies of what the database holds.
pub(crate) struct CacheState {
    site: RwLock<Arc<Site>>,
    pub slugs: SlugCache,
    pub recent_changes: RecentChanges,
}

impl CacheState {
    /// Starts with no slugs, at the change feed's current position.
    pub async fn load(store: &Store, redis: &Redis, config: &Config) -> Result<Self> {
        if let Err(error) = redis_tier::void_if_ahead(store, redis).await {
            tracing::warn!(%error, "Redis may hold links that the database has lost");
        }
        let position = store::site::changes::latest(&mut store.read().await?).await?;
        let uses_redis = config.redis.is_some();
        let recent_changes = RecentChanges::load(store, position, uses_redis).await?;
        let site = store::site::load(store, &config.public_url).await?;
        Ok(Self {
            site: RwLock::new(Arc::new(site)),
            slugs: SlugCache::new(position),
            recent_changes,
        })
    }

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

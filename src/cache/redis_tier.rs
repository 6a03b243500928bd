//! The second level of the slug cache: nodes put the slugs that they read into Redis, so that other
//! nodes need not query the database.
//!
//! Values are never invalidated in Redis. Each carries the position in the change feed at which it
//! was read, and the reader checks that against the changes that it knows of.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::feed;
use super::memory::KeyEntries;
use crate::clients::redis::Redis;
use crate::model::accounts::WorkspaceId;
use crate::model::links::{LinkId, Options, RedirectStatus, RequestedSlug, SlugEntry, Target};
use crate::model::site::DomainId;
use crate::model::time;
use crate::store::site::changes::{self, FeedPosition};
use crate::store::{self, MAX_ROWS, Store};
use crate::{Duan, Result};

/// How long Redis keeps a value.
const LIFETIME: Duration = Duration::from_secs(60 * 60);
/// How often a node writes the keys that it has looked up to Redis again.
const REFRESH_INTERVAL: Duration = Duration::from_secs(20 * 60);
/// The most keys that one such refresh writes, however large the in-memory cache is.
const MAX_REFRESHED_KEYS: usize = 100_000;
/// How often a node checks whether that refresh is due.
const REFRESH_CHECK_INTERVAL: Duration = Duration::from_secs(2);
/// A Lua script that raises the number in `KEYS[1]` to at least `ARGV[1]`, and makes it expire in
/// `ARGV[2]` seconds.
const RAISE_NUMBER_SCRIPT: &str = "local old = redis.call('GET', KEYS[1]) or '0'
    local highest = tonumber(old) > tonumber(ARGV[1]) and old or ARGV[1]
    redis.call('SET', KEYS[1], highest, 'EX', ARGV[2])";

/// The JSON value that Redis holds for a slug key. If its format changes, so must the number in
/// [`value_name`], because Redis keeps its contents across an upgrade.
#[derive(Serialize, Deserialize)]
struct CachedValue {
    read_at: FeedPosition,
    entries: Vec<CachedEntry>,
}

/// The serialised form of a [`SlugEntry`].
#[derive(Serialize, Deserialize)]
struct CachedEntry {
    domain: i64,
    slug: Box<str>,
    claims_key: bool,
    workspace: i64,
    target: Option<CachedTarget>,
}

/// The serialised form of a [`Target`].
#[derive(Serialize, Deserialize)]
struct CachedTarget {
    id: i64,
    url: String,
    status: u16,
    expires_at: Option<i64>,
    options: Option<Options>,
    uses: i64,
    is_disabled: bool,
}

impl CachedEntry {
    fn from_entry(entry: &SlugEntry) -> Self {
        let target = entry.target.as_ref().map(|target| CachedTarget {
            id: target.link.0,
            url: String::from_utf8_lossy(target.location.as_bytes()).into_owned(),
            status: target.status.code(),
            expires_at: target.expires_at.map(|time| time.as_second()),
            options: target.options.as_deref().cloned(),
            uses: target.uses,
            is_disabled: target.is_disabled,
        });
        Self {
            domain: entry.domain.0,
            slug: entry.slug.clone(),
            claims_key: entry.claims_key,
            workspace: entry.workspace.0,
            target,
        }
    }

    /// Returns `None` if the cached URL or status is not valid.
    fn into_entry(self) -> Option<SlugEntry> {
        let target = match self.target {
            None => None,
            Some(link) => Some(Target {
                link: LinkId(link.id),
                location: link.url.try_into().ok()?,
                status: RedirectStatus::from_code(link.status.into()).ok()?,
                expires_at: link.expires_at.map(time::from_second),
                options: link.options.map(Arc::new),
                uses: link.uses,
                is_disabled: link.is_disabled,
            }),
        };
        Some(SlugEntry {
            domain: DomainId(self.domain),
            slug: self.slug,
            claims_key: self.claims_key,
            workspace: WorkspaceId(self.workspace),
            target,
        })
    }
}

/// The Redis keys of an epoch's two high-water marks. They hold the highest change number and the
/// highest link id that any value was written with, and reveal a database that has gone back in
/// time.
struct HighWaterKeys {
    change: String,
    link: String,
}

impl HighWaterKeys {
    fn new(redis: &Redis, epoch: i64) -> Self {
        Self {
            change: redis.key(format_args!("newest-change:{epoch}")),
            link: redis.key(format_args!("newest-link:{epoch}")),
        }
    }
}

/// Returns the name under which Redis holds the [`CachedValue`] of a slug key.
fn value_name(slug_key: &str) -> String {
    format!("slug2:{slug_key}")
}

/// Returns, for each slug in order, the entries of its key, or `None` if the database must be read.
pub(crate) async fn get(duan: &Duan, slugs: &[RequestedSlug]) -> Vec<Option<Vec<SlugEntry>>> {
    let names = slugs.iter().map(|slug| value_name(slug.key()));
    let values = duan.redis.get_all(names).await;
    slugs
        .iter()
        .zip(values)
        .map(|(slug, json)| decode_if_usable(duan, slug, &json?))
        .collect()
}

/// Decodes a value from Redis, if it is not stale and has the requested slug. Creating a link puts
/// nothing into the change feed, so a value can prove that a slug exists, but not that it does not.
fn decode_if_usable(duan: &Duan, slug: &RequestedSlug, json: &[u8]) -> Option<Vec<SlugEntry>> {
    let CachedValue { read_at, entries } = serde_json::from_slice(json).ok()?;
    let entries: Vec<SlugEntry> = entries
        .into_iter()
        .map(CachedEntry::into_entry)
        .collect::<Option<_>>()?;
    let is_usable = duan
        .cache
        .recent_changes
        .is_still_valid(slug.key(), read_at)
        && slug.choose(&entries).is_some();
    is_usable.then_some(entries)
}

/// Writes entries to Redis. They must include every change up to the position `read_at`.
pub(crate) async fn put(duan: &Duan, read_at: FeedPosition, items: &[KeyEntries]) {
    let highest_link_id = items
        .iter()
        .flat_map(|item| item.entries.iter())
        .filter_map(|entry| entry.target.as_ref())
        .map(|target| target.link.0)
        .max()
        .unwrap_or(0);
    let add_commands = |pipeline: &mut redis::Pipeline| {
        let high_water_keys = HighWaterKeys::new(&duan.redis, read_at.epoch);
        raise_high_water_mark(pipeline, &high_water_keys.change, read_at.number);
        raise_high_water_mark(pipeline, &high_water_keys.link, highest_link_id);
        for item in items {
            let value = CachedValue {
                read_at,
                entries: item.entries.iter().map(CachedEntry::from_entry).collect(),
            };
            if let Ok(json) = serde_json::to_vec(&value) {
                let key = duan.redis.key(value_name(&item.key));
                pipeline.set_ex(key, json, LIFETIME.as_secs()).ignore();
            }
        }
    };
    duan.redis.run::<()>(add_commands).await;
}

/// Adds a command that raises a mark, and makes it last as long as the values written with it.
fn raise_high_water_mark(pipeline: &mut redis::Pipeline, key: &str, number: i64) {
    let key_count = 1;
    pipeline
        .cmd("EVAL")
        .arg(RAISE_NUMBER_SCRIPT)
        .arg(key_count)
        .arg(key)
        .arg(number)
        .arg(LIFETIME.as_secs())
        .ignore();
}

/// Checks, as a process starts, whether Redis knows of a change or a link that the database lacks.
/// If so, an older copy of the database was restored, and a new epoch invalidates all values.
pub(super) async fn invalidate_if_database_was_restored(
    store: &Store,
    redis: &Redis,
) -> Result<()> {
    if !redis.is_up() {
        return Ok(());
    }
    let epoch = changes::latest(&mut store.read().await?).await?.epoch;
    let keys = HighWaterKeys::new(redis, epoch);
    let (highest_change, highest_link_id): (Option<i64>, Option<i64>) = redis
        .run(|pipeline| {
            pipeline.get(keys.change).get(keys.link);
        })
        .await
        .unwrap_or_default();

    // The database is read after Redis, since other nodes may be adding to both.
    let mut db = store.read().await?;
    let is_redis_ahead = highest_change.unwrap_or(0) > changes::latest(&mut db).await?.number
        || highest_link_id.unwrap_or(0) > store::links::ids::highest(&mut db).await?;
    drop(db);
    if is_redis_ahead {
        feed::begin_epoch(store).await?;
    }
    Ok(())
}

/// Writes the keys that this node has looked up to Redis at regular intervals, forever. The most
/// visited links are always served from memory, and would otherwise expire in Redis. What warming
/// has loaded is left out, since every node gets that from its own warming.
pub async fn refresh_regularly(duan: Arc<Duan>) {
    // The timer is a key in Redis that expires when the next refresh is due. If Redis loses its
    // contents, the timer is lost with them, so the refresh happens at once.
    let node_id = fastrand::u64(..);
    let timer_key = duan.redis.key(format_args!("shared-by:{node_id}"));
    loop {
        let is_due = restart_timer_if_expired(&duan.redis, &timer_key).await;
        if is_due {
            let read_at = *duan.cache.slugs.feed_position.lock().await;
            for part in duan.cache.slugs.looked_up_keys(MAX_REFRESHED_KEYS) {
                for items in part.chunks(MAX_ROWS) {
                    put(&duan, read_at, items).await;
                }
                // A part without keys awaits nothing, but finding that out has taken a moment.
                tokio::task::yield_now().await;
            }
        }
        tokio::time::sleep(REFRESH_CHECK_INTERVAL).await;
    }
}

/// Sets the timer's key if it does not exist, and returns whether it did so.
async fn restart_timer_if_expired(redis: &Redis, timer_key: &str) -> bool {
    let replies: Option<(bool,)> = redis
        .run(|pipeline| {
            pipeline
                .cmd("SET")
                .arg(timer_key)
                .arg(1)
                .arg("NX")
                .arg("EX")
                .arg(REFRESH_INTERVAL.as_secs());
        })
        .await;
    replies.is_some_and(|(was_set,)| was_set)
}

//! The slugs that nodes have read, kept in Redis so that the next one need not ask the database.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::clients::redis::Redis;
use crate::model::accounts::WorkspaceId;
use crate::model::links::{LinkId, Options, RedirectStatus, RequestedSlug, SlugEntry, Target};
use crate::model::site::DomainId;
use crate::model::time;
use crate::store::site::changes::Position;
use crate::store::{self, MAX_ROWS, Store};
use crate::{Duan, Result};

const LIFETIME: Duration = Duration::from_secs(60 * 60);
const SHARING_INTERVAL: Duration = Duration::from_secs(20 * 60);
const LOOK_INTERVAL: Duration = Duration::from_secs(2);
/// Raises a number, and makes it last as long as the entries that are written with it.
const RAISE_MARK: &str = "local old = redis.call('GET', KEYS[1]) or '0'
    redis.call('SET', KEYS[1], tonumber(old) > tonumber(ARGV[1]) and old or ARGV[1], 'EX', ARGV[2])";

/// Its number changes with the form of the value, since Redis outlasts an upgrade.
fn name(key: &str) -> String {
    format!("slug2:{key}")
}

#[derive(Serialize, Deserialize)]
struct Shared {
    read_at: Position,
    entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    domain: i64,
    slug: Box<str>,
    claims_key: bool,
    workspace: i64,
    target: Option<Link>,
}

#[derive(Serialize, Deserialize)]
struct Link {
    id: i64,
    url: String,
    status: u16,
    expires_at: Option<i64>,
    options: Option<Options>,
    uses: i64,
    is_disabled: bool,
}

impl Entry {
    fn of(entry: &SlugEntry) -> Self {
        let target = entry.target.as_ref().map(|target| Link {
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

    fn read(self) -> Option<SlugEntry> {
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

/// For each slug, the entries of its key, if they still hold. Creation records no change, so they
/// can show that a slug exists, but never that it does not.
pub(crate) async fn get(duan: &Duan, wanted: &[RequestedSlug]) -> Vec<Option<Vec<SlugEntry>>> {
    let values = duan
        .redis
        .get_all(wanted.iter().map(|slug| name(slug.key())))
        .await;
    let read = |(slug, value): (&RequestedSlug, Option<Vec<u8>>)| {
        let Shared { read_at, entries } = serde_json::from_slice(&value?).ok()?;
        let entries: Vec<SlugEntry> = entries
            .into_iter()
            .map(Entry::read)
            .collect::<Option<_>>()?;
        (duan.cache.recent_changes.still_holds(slug.key(), read_at)
            && slug.choose(&entries).is_some())
        .then_some(entries)
    };
    wanted.iter().zip(values).map(read).collect()
}

/// The entries must be true as of `read_at`, or later.
pub(crate) async fn put(duan: &Duan, read_at: Position, keys: &[(String, Arc<[SlugEntry]>)]) {
    let value = |(key, entries): &(String, Arc<[SlugEntry]>)| {
        Some((
            name(key),
            serde_json::to_vec(&Shared {
                read_at,
                entries: entries.iter().map(Entry::of).collect(),
            })
            .ok()?,
        ))
    };
    let targets = keys
        .iter()
        .flat_map(|(_, entries)| entries.iter())
        .filter_map(|entry| entry.target.as_ref());
    let newest_link = targets.map(|target| target.link.0).max().unwrap_or(0);
    let write = |commands: &mut redis::Pipeline| {
        let marks = Marks::keys(&duan.redis, read_at);
        for (key, mark) in [(marks.change, read_at.number), (marks.link, newest_link)] {
            commands
                .cmd("EVAL")
                .arg(RAISE_MARK)
                .arg(1)
                .arg(key)
                .arg(mark)
                .arg(LIFETIME.as_secs())
                .ignore();
        }
        for (name, value) in keys.iter().filter_map(value) {
            commands
                .set_ex(duan.redis.key(name), value, LIFETIME.as_secs())
                .ignore();
        }
    };
    duan.redis.run::<()>(write).await;
}

/// The keys that hold the newest change and the newest link that any entry of an epoch knows of.
struct Marks {
    change: String,
    link: String,
}

impl Marks {
    fn keys(redis: &Redis, position: Position) -> Self {
        let key = |kind: &str| redis.key(format_args!("newest-{kind}:{}", position.epoch));
        Self {
            change: key("change"),
            link: key("link"),
        }
    }
}

/// For a process that is starting. If Redis knows of a change or a link that the database lacks, a
/// copy of the database was put back. A new epoch then voids all entries.
pub(crate) async fn void_if_ahead(store: &Store, redis: &Redis) -> Result<()> {
    if !redis.is_up() {
        return Ok(());
    }
    let marks = Marks::keys(
        redis,
        store::site::changes::latest(&mut store.read().await?).await?,
    );
    let newest: Option<(Option<i64>, Option<i64>)> = redis
        .run(|commands| _ = commands.get(marks.change).get(marks.link))
        .await;
    let (newest_change, newest_link) = newest.unwrap_or_default();

    // Read after Redis, since other nodes may be adding to both.
    let mut db = store.read().await?;
    let is_ahead = newest_change.unwrap_or(0) > store::site::changes::latest(&mut db).await?.number
        || newest_link.unwrap_or(0) > store::links::ids::newest(&mut db).await?;
    drop(db);
    if is_ahead {
        let mut db = store.write().await?;
        store::site::changes::begin_epoch(&mut db).await?;
        db.commit().await?;
    }
    Ok(())
}

/// Never returns. The hottest links are never read again, and would otherwise lapse in Redis.
pub async fn share_regularly(duan: Arc<Duan>) {
    // It lapses when the next round is due, and is lost together with the entries.
    let mark = duan
        .redis
        .key(format_args!("shared-by:{}", fastrand::u64(..)));
    loop {
        let is_due = duan
            .redis
            .run(|commands| {
                _ = commands
                    .cmd("SET")
                    .arg(&mark)
                    .arg(1)
                    .arg("NX")
                    .arg("EX")
                    .arg(SHARING_INTERVAL.as_secs())
            })
            .await;
        if is_due == Some((true,)) {
            let read_at = *duan.cache.slugs.feed_position.lock().await;
            for keys in duan.cache.slugs.all().chunks(MAX_ROWS) {
                put(&duan, read_at, keys).await;
            }
        }
        tokio::time::sleep(LOOK_INTERVAL).await;
    }
}

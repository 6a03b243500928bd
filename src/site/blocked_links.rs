//! Brings the column `links.is_blocked` up to date after the policy's lists of hosts have changed.
//!
//! Only lists of links use that flag. A visit is checked against the policy itself, so blocking
//! takes effect without waiting for this update.

use std::sync::Arc;

use crate::cache::feed;
use crate::model::links::LinkId;
use crate::model::secret;
use crate::model::site::Policy;
use crate::{Duan, Result, store};

/// The setting that holds the [`fingerprint`] of the policy which the flags reflect.
const FINGERPRINT_SETTING: &str = "marked_hosts";
/// The setting's value during an update. It matches no policy, so an interrupted update is redone.
const UPDATE_IN_PROGRESS: &str = "";
const BATCH_SIZE: usize = 1000;

/// Recomputes every link's flag, unless the flags reflect the current policy already. It starts
/// over if the policy changes meanwhile.
pub(crate) async fn update_flags(duan: Arc<Duan>) -> Result<()> {
    loop {
        let wanted = fingerprint(&duan.site().policy);
        if load_fingerprint(&duan).await? == wanted {
            return Ok(());
        }
        save_fingerprint(&duan, UPDATE_IN_PROGRESS).await?;
        let mut after = LinkId(0);
        while let Some(last) = update_batch(&duan, after).await? {
            after = last;
        }
        // Another process may have changed the policy during the update.
        feed::catch_up(&duan).await?;
        if fingerprint(&duan.site().policy) == wanted {
            save_fingerprint(&duan, &wanted).await?;
        }
    }
}

/// Hashes the parts of the policy that decide which links are blocked.
fn fingerprint(policy: &Policy) -> String {
    let host_lists = format!("{:?}", (&policy.blocked_hosts, &policy.allowed_hosts));
    secret::hex(&secret::sha256(host_lists))
}

/// Reads the stored fingerprint. If there is none, the flags reflect the default policy.
async fn load_fingerprint(duan: &Duan) -> Result<String> {
    let mut db = duan.store.read().await?;
    let stored = store::site::settings::get(&mut db, FINGERPRINT_SETTING).await?;
    Ok(stored.unwrap_or_else(|| fingerprint(&Policy::default())))
}

async fn save_fingerprint(duan: &Duan, fingerprint: &str) -> Result<()> {
    let mut db = duan.store.write().await?;
    store::site::settings::put(&mut db, FINGERPRINT_SETTING, fingerprint).await?;
    db.commit().await?;
    Ok(())
}

/// Updates the flags of the next links after the id `after`. Returns the id of the last link that
/// it examined, or `None` if there were no more.
async fn update_batch(duan: &Duan, after: LinkId) -> Result<Option<LinkId>> {
    let mut db = duan.store.read().await?;
    let links = store::links::moderation::destinations(&mut db, after, BATCH_SIZE).await?;
    drop(db);

    let site = duan.site();
    let mut to_unblock = Vec::new();
    let mut to_block = Vec::new();
    for link in &links {
        let should_be_blocked = site.policy.blocks_link(&link.url, link.options.as_ref());
        if should_be_blocked && !link.is_blocked {
            to_block.push(link.link);
        } else if !should_be_blocked && link.is_blocked {
            to_unblock.push(link.link);
        }
    }
    for (ids, is_blocked) in [(to_unblock, false), (to_block, true)] {
        if !ids.is_empty() {
            let mut db = duan.store.write().await?;
            store::links::moderation::set_blocked(&mut db, &ids, is_blocked).await?;
            db.commit().await?;
        }
    }
    Ok(links.last().map(|link| link.link))
}

//! Finding a workspace's reusable links by the hashes of their URLs.
//!
//! A link is reusable if it was created with nothing but a URL and has not been changed since.

use std::collections::HashSet;
use std::time::Duration;

use crate::model::accounts::WorkspaceId;
use crate::model::links::{Link, UrlKey};
use crate::model::secret;
use crate::{Duan, Result, store};

/// How long Redis remembers the id of a URL's link.
const HINT_LIFETIME: Duration = Duration::from_secs(60 * 60);

/// Finds the reusable links to the wanted URLs. The result may include links on other domains.
///
/// Redis holds the link ids of URLs that are shortened repeatedly. Those ids are only hints, which
/// the database must confirm.
pub(super) async fn find_reusable(
    duan: &Duan,
    workspace: WorkspaceId,
    wanted: &[UrlKey],
) -> Result<Vec<Link>> {
    let hinted_ids = load_hints(duan, workspace, wanted).await;
    let mut db = duan.store.read().await?;

    let mut links = Vec::new();
    if !hinted_ids.is_empty() {
        let hashes: Vec<&[u8]> = wanted.iter().map(|key| key.url_hash.as_slice()).collect();
        links = store::links::find_reusable_among(&mut db, workspace, &hashes, &hinted_ids).await?;
    }

    let confirmed: HashSet<UrlKey> = links.iter().map(UrlKey::from_link).collect();
    let missing_hashes: Vec<&[u8]> = wanted
        .iter()
        .filter(|key| !confirmed.contains(key))
        .map(|key| key.url_hash.as_slice())
        .collect();
    if !missing_hashes.is_empty() {
        let found = store::links::find_reusable(&mut db, workspace, &missing_hashes).await?;
        drop(db);
        save_hints(duan, workspace, &found).await;
        links.extend(found);
    }
    Ok(links)
}

/// Returns the link ids that Redis has for the wanted URLs.
async fn load_hints(duan: &Duan, workspace: WorkspaceId, wanted: &[UrlKey]) -> Vec<i64> {
    let redis_keys = wanted.iter().map(|key| hint_key(workspace, key));
    let values = duan.redis.get_all(redis_keys).await;
    values
        .iter()
        .flatten()
        .filter_map(|id| str::from_utf8(id).ok()?.parse().ok())
        .collect()
}

async fn save_hints(duan: &Duan, workspace: WorkspaceId, links: &[Link]) {
    let mut hints = Vec::with_capacity(links.len());
    for link in links {
        let redis_key = hint_key(workspace, &UrlKey::from_link(link));
        hints.push((redis_key, link.id.to_string().into_bytes()));
    }
    duan.redis.set_all(hints, HINT_LIFETIME).await;
}

/// Returns the key under which Redis holds the id of the workspace's link to a URL.
fn hint_key(workspace: WorkspaceId, key: &UrlKey) -> String {
    let domain = key.domain;
    format!("url:{workspace}:{domain}:{}", secret::hex(&key.url_hash))
}

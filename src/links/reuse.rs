//! Finding a workspace's plain links by the hashes of their URLs.

use std::collections::HashSet;
use std::time::Duration;

use crate::model::accounts::WorkspaceId;
use crate::model::links::Link;
use crate::model::secret;
use crate::model::site::DomainId;
use crate::{Duan, Result, store};

const LIFETIME: Duration = Duration::from_secs(60 * 60);

/// Redis knows the links of URLs that keep coming. Its word is only a hint, which the database confirms.
pub(super) async fn find(
    duan: &Duan,
    workspace: WorkspaceId,
    wanted: &[(DomainId, &[u8])],
) -> Result<Vec<Link>> {
    let name =
        |domain: DomainId, hash: &[u8]| format!("url:{workspace}:{domain}:{}", secret::hex(hash));
    let subject = |link: &Link| {
        (
            link.domain,
            secret::sha256(link.content.destination.as_str()),
        )
    };
    let hints = duan
        .redis
        .get_all(wanted.iter().map(|(domain, hash)| name(*domain, hash)))
        .await;
    let ids = Vec::from_iter(
        hints
            .iter()
            .flatten()
            .filter_map(|id| str::from_utf8(id).ok()?.parse().ok()),
    );
    let (mut db, mut hashes) = (
        duan.store.read().await?,
        Vec::from_iter(wanted.iter().map(|(_, hash)| *hash)),
    );
    let mut links = Vec::new();
    if !ids.is_empty() {
        links = store::links::reusable_among(&mut db, workspace, &hashes, &ids).await?;
        let confirmed = HashSet::<_>::from_iter(links.iter().map(subject));
        hashes = wanted
            .iter()
            .filter(|(domain, hash)| !confirmed.contains(&(*domain, hash.to_vec())))
            .map(|(_, hash)| *hash)
            .collect();
    }
    if !hashes.is_empty() {
        let found = store::links::reusable(&mut db, workspace, &hashes).await?;
        drop(db);
        let hints = Vec::from_iter(found.iter().map(|link| {
            (
                name(link.domain, &subject(link).1),
                link.id.to_string().into_bytes(),
            )
        }));
        duan.redis.set_all(hints, LIFETIME).await;
        links.extend(found);
    }
    Ok(links)
}

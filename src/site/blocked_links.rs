//! Bringing `links.is_blocked` up to date after the policy has changed.

use std::sync::Arc;

use crate::model::links::LinkId;
use crate::model::secret;
use crate::model::site::Policy;
use crate::{Duan, Result, store};

/// Names the lists of hosts by which links were last marked. Empty while they are being marked.
const MARKED_SETTING: &str = "marked_hosts";
const MARKED_AT_ONCE: usize = 1000;

fn fingerprint(policy: &Policy) -> String {
    secret::hex(&secret::sha256(format!(
        "{:?}",
        (&policy.blocked_hosts, &policy.allowed_hosts)
    )))
}

/// Brings the lists' idea of which links the policy stops up to date. Visits ask the policy itself.
pub(crate) async fn mark_blocked(duan: Arc<Duan>) -> Result<()> {
    loop {
        let (site, marked) = (
            duan.site(),
            store::site::settings::get(&mut duan.store.read().await?, MARKED_SETTING).await?,
        );
        let wanted = fingerprint(&site.policy);
        if marked.unwrap_or_else(|| fingerprint(&Policy::default())) == wanted {
            return Ok(());
        }
        note_marked(&duan, "").await?;
        let mut after = Some(LinkId(0));
        while let Some(id) = after {
            after = mark_some(&duan, id).await?;
        }
        crate::cache::feed::catch_up(&duan).await?;
        if fingerprint(&duan.site().policy) == wanted {
            note_marked(&duan, &wanted).await?;
        }
    }
}

async fn note_marked(duan: &Duan, fingerprint: &str) -> Result<()> {
    let mut db = duan.store.write().await?;
    store::site::settings::put(&mut db, MARKED_SETTING, fingerprint).await?;
    Ok(db.commit().await?)
}

/// Returns the last link that it looked at.
async fn mark_some(duan: &Duan, after: LinkId) -> Result<Option<LinkId>> {
    let links = store::links::moderation::destinations(
        &mut duan.store.read().await?,
        after,
        MARKED_AT_ONCE,
    )
    .await?;
    let (site, mut newly) = (duan.site(), [Vec::new(), Vec::new()]);
    for link in &links {
        let is_blocked = site.policy.bars(&link.url, link.options.as_ref());
        newly[usize::from(is_blocked)].extend((is_blocked != link.is_blocked).then_some(link.link));
    }
    for (is_blocked, ids) in [false, true]
        .into_iter()
        .zip(newly)
        .filter(|(_, ids)| !ids.is_empty())
    {
        let mut db = duan.store.write().await?;
        store::links::moderation::set_blocked(&mut db, &ids, is_blocked).await?;
        db.commit().await?;
    }
    Ok(links.last().map(|link| link.link))
}

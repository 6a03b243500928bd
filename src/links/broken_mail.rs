//! Mails a workspace's owners about the links whose destinations have newly been found broken.

use std::sync::Arc;

use jiff::SignedDuration;

use crate::accounts::keepers::active_owners;
use crate::clients::mail::Mailer;
use crate::model::accounts::WorkspaceId;
use crate::runtime::leases;
use crate::store::links::{checks, moderation};
use crate::{Duan, Result, message, store};

/// The links that break within this time share one mail.
const INTERVAL: SignedDuration = SignedDuration::from_hours(6);
const MAX_LISTED_LINKS: usize = 20;

/// Sends the mails for as long as the server runs.
pub async fn send_regularly(duan: Arc<Duan>) {
    leases::run_regularly(&duan, "broken links", INTERVAL, || send(&duan)).await
}

/// Tells the owners of every workspace that has newly broken links, if the server sends mail.
pub async fn send(duan: &Duan) -> Result<()> {
    let Some(mailer) = &duan.config.mail else {
        return Ok(());
    };
    let workspaces = checks::workspaces_to_tell(&mut duan.store.read().await?).await?;
    for workspace in workspaces {
        tell_owners(duan, mailer, workspace).await?;
    }
    Ok(())
}

/// Mails each owner. The links count as announced once one of the mails has been accepted.
async fn tell_owners(duan: &Duan, mailer: &Mailer, workspace: WorkspaceId) -> Result<()> {
    let mut db = duan.store.read().await?;
    let broken = checks::unannounced(&mut db, workspace, store::MAX_ROWS).await?;
    if broken.is_empty() {
        return Ok(());
    }
    let listed = moderation::find(&mut db, &broken[..broken.len().min(MAX_LISTED_LINKS)]).await?;
    drop(db);

    // The destinations are left out, because a spam filter might hold the mail back for them.
    let short_urls: Vec<String> = listed.iter().map(|link| duan.short_url(link)).collect();
    let public_url = &duan.config.public_url;
    let subject = message!("mail-broken-subject", site = public_url.host());
    let body = message!(
        "mail-broken",
        count = broken.len(),
        links = short_urls.join("\n"),
        url = format!("{public_url}/-/links?broken=true&workspace={workspace}")
    );
    let mut is_accepted = false;
    for owner in active_owners(duan, workspace).await? {
        is_accepted |= mailer
            .send(
                &owner.email,
                owner.language(),
                subject.clone(),
                body.clone(),
            )
            .await;
    }
    if is_accepted {
        let mut db = duan.store.write().await?;
        checks::set_announced(&mut db, &broken).await?;
        db.commit().await?;
    }
    Ok(())
}

//! Shares: secret, read-only URLs at which someone without an account sees the statistics of a
//! link, a tag, a campaign or a workspace. The member who is responsible for a share is called its
//! keeper. A share is paused when its keeper leaves.

use std::net::IpAddr;

use jiff::Timestamp;

use crate::model::accounts::Actor;
use crate::model::clicks::{Scope, Share, ShareSettings, Subject};
use crate::model::error::RefusalKind;
use crate::model::links::{Link, tags};
use crate::model::text::line;
use crate::model::{image, secret};
use crate::{Duan, Error, Result, message, store};

const MAX_NAME_CHARACTERS: usize = 100;

/// Shares a subject's statistics, with the actor as keeper. A subject has at most one
/// share, so a second call changes nothing.
pub async fn create(duan: &Duan, actor: Actor, subject: &Subject) -> Result<()> {
    check_may_share(actor, subject)?;
    check_shareable(&subject.scope)?;
    let (mut db, actor) = store::accounts::begin_as_keeper(&duan.store, actor).await?;
    // The role was read again within the transaction, and may have changed.
    check_may_share(actor, subject)?;
    if let Scope::Campaign(id) = subject.scope {
        store::campaigns::lock(&mut db, subject.workspace, id)
            .await?
            .ok_or_else(Error::not_found)?;
    }
    let token = secret::random_token()?;
    let settings = ShareSettings {
        shows_results: true,
        ..ShareSettings::default()
    };
    store::clicks::shares::insert(&mut db, &token, subject, actor.user, &settings).await?;
    Ok(db.commit().await?)
}

/// Returns the subject's share, even if it is paused.
pub async fn find_by_subject(duan: &Duan, subject: &Subject) -> Result<Option<Share>> {
    let mut db = duan.store.read().await?;
    Ok(store::clicks::shares::find_by_subject(&mut db, subject).await?)
}

/// Returns the active share with this token. This is the only way from a shared URL to statistics.
/// A paused share is not found, just like a revoked one.
pub async fn find_by_token(duan: &Duan, token: &str) -> Result<Share> {
    let mut db = duan.store.read().await?;
    match store::clicks::shares::find_by_token(&mut db, token).await? {
        Some(share) if share.settings.ends_at.is_some_and(|end| end <= duan.now()) => Err(
            Error::refused(RefusalKind::NotFound, message!("report-ended")),
        ),
        Some(share) if !share.is_paused => Ok(share),
        _ => Err(Error::not_found()),
    }
}

/// Checks a reader's password, and returns the share's [`Share::pass`].
pub async fn unlock(duan: &Duan, share: &Share, client: IpAddr, password: &str) -> Result<String> {
    let Some(pass) = share.pass() else {
        return Ok(String::new());
    };
    let throttle = &duan.limits.throttles.report_unlocks;
    throttle.take(client, duan.now()).await?;
    let hash = share.settings.password_hash.clone();
    if !duan.limits.passwords.verify(password.trim(), hash).await? {
        return Err(Error::invalid(
            "password",
            message!("report-password-wrong"),
        ));
    }
    throttle.give_back(&client).await;
    Ok(pass)
}

/// A share's settings as a user gave them.
pub struct SettingsEdit {
    pub name: String,
    /// The URL of an uploaded image, or nothing.
    pub logo: String,
    /// `None` leaves the password as it is, and `Some(None)` removes it.
    pub password: Option<Option<String>>,
    pub ends_at: Option<Timestamp>,
    pub shows_results: bool,
    pub shows_titles: bool,
    pub shows_revenue: bool,
}

/// Replaces a share's settings. It fails if they have changed since `share` was read.
pub async fn configure(duan: &Duan, actor: Actor, share: &Share, edit: SettingsEdit) -> Result<()> {
    check_may_share(actor, &share.subject)?;
    let name = line::parse("name", &edit.name, MAX_NAME_CHARACTERS)?;
    let logo = image::upload_route(&duan.config.public_url, edit.logo.trim());
    if logo.is_none() && !edit.logo.trim().is_empty() {
        return Err(Error::invalid("upload", message!("logo-must-be-upload")));
    }
    let logo_id = logo.as_deref().and_then(image::upload_id_from_route);
    let password_hash = match edit.password {
        None => share.settings.password_hash.clone(),
        Some(None) => None,
        Some(Some(password)) => Some(
            duan.limits
                .passwords
                .hash("password", password.trim())
                .await?,
        ),
    };
    let settings = ShareSettings {
        name,
        logo: logo.clone(),
        password_hash,
        ends_at: edit.ends_at,
        shows_results: edit.shows_results,
        shows_titles: edit.shows_titles,
        shows_revenue: edit.shows_revenue,
    };

    let mut db = duan.store.write().await?;
    if let Some(id) = logo_id
        && !store::links::images::exists(&mut db, id).await?
    {
        return Err(Error::invalid("upload", message!("image-unknown")));
    }
    if !store::clicks::shares::set_settings(&mut db, share, &settings, logo_id).await? {
        return Err(Error::conflict(message!("report-changed-meanwhile")));
    }
    Ok(db.commit().await?)
}

/// Returns the name of the shared campaign, or `None` for any other share.
pub async fn find_campaign_name(duan: &Duan, share: &Share) -> Result<Option<String>> {
    let Scope::Campaign(id) = share.subject.scope else {
        return Ok(None);
    };
    let campaign =
        store::campaigns::find(&mut duan.store.read().await?, share.subject.workspace, id).await?;
    Ok(campaign.map(|campaign| campaign.name))
}

/// Returns the shared link, or `None` for any other share. A shared page must show nothing of
/// the link but its short URL.
pub async fn find_link(duan: &Duan, share: &Share) -> Result<Option<Link>> {
    let Scope::Link(id) = share.subject.scope else {
        return Ok(None);
    };
    let mut db = duan.store.read().await?;
    let mut links = store::links::find(&mut db, share.subject.workspace, &[id]).await?;
    Ok(links.pop())
}

/// Returns the tags whose statistics are shared, even those that no link has any more.
pub async fn shared_tags(duan: &Duan, actor: Actor) -> Result<Vec<String>> {
    let mut db = duan.store.read().await?;
    Ok(store::clicks::shares::list_shared_tags(&mut db, actor.workspace).await?)
}

/// Makes a paused share active again. The actor, who must be an owner, becomes its keeper.
pub async fn resume(duan: &Duan, actor: Actor, token: &str) -> Result<()> {
    let (mut db, actor) = store::accounts::begin_as_keeper(&duan.store, actor).await?;
    actor.check_owner()?;
    let found = store::clicks::shares::resume(&mut db, actor.workspace, token, actor.user).await?;
    if !found {
        return Err(Error::not_found());
    }
    Ok(db.commit().await?)
}

/// Deletes the subject's share, if it has one.
pub async fn revoke(duan: &Duan, actor: Actor, subject: &Subject) -> Result<()> {
    check_may_share(actor, subject)?;
    let mut db = duan.store.write().await?;
    store::clicks::shares::delete_by_subject(&mut db, subject).await?;
    Ok(db.commit().await?)
}

/// Deletes the share with this token, and fails if the actor's workspace has no such share.
pub async fn revoke_by_token(duan: &Duan, actor: Actor, token: &str) -> Result<()> {
    actor.check_editor()?;
    let mut db = duan.store.write().await?;
    let found = store::clicks::shares::delete_by_token(&mut db, actor.workspace, token).await?;
    if !found {
        return Err(Error::not_found());
    }
    Ok(db.commit().await?)
}

/// Editors share links, tags and campaigns. Only an owner shares a whole workspace.
pub fn check_may_share(actor: Actor, subject: &Subject) -> Result<()> {
    match subject.scope {
        Scope::Workspace => actor.check_owner(),
        _ => actor.check_editor(),
    }
}

/// Fails for a comparison, which cannot be shared, and for a tag that is not valid.
fn check_shareable(scope: &Scope) -> Result<()> {
    match scope {
        Scope::Links(_) => Err(Error::invalid(
            "links",
            message!("comparison-not-shareable"),
        )),
        Scope::Tag(tag) => {
            tags::parse(std::slice::from_ref(tag))?;
            Ok(())
        }
        Scope::Link(_) | Scope::Campaign(_) | Scope::Workspace => Ok(()),
    }
}

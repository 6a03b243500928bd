//! A workspace's defaults for its links: the domain of new ones, whether they track conversions,
//! and the style of QR codes.

use std::sync::Arc;

use super::{qr, sketch};
use crate::model::accounts::{Actor, WorkspaceId};
use crate::model::image;
use crate::model::links::Link;
use crate::model::qr_style::{QrStyle, Warning};
use crate::model::site::{Domain, Site};
use crate::store::accounts::workspaces;
use crate::{Duan, Error, Result, message, store};

/// A workspace's style is checked and shown with a link that has this slug.
pub const SAMPLE_SLUG: &str = "example";

/// What a workspace's new links get unless they say otherwise.
pub(super) struct Defaults {
    pub domain: Option<String>,
    pub tracks_conversions: bool,
}

impl Defaults {
    pub async fn load(duan: &Duan, site: &Site, workspace: WorkspaceId) -> Result<Self> {
        let domain = domain_of(duan, site, workspace).await?;
        let mut db = duan.store.read().await?;
        Ok(Self {
            domain,
            tracks_conversions: workspaces::tracks_conversions(&mut db, workspace).await?,
        })
    }
}

/// Sets whether new links track conversions unless they say otherwise. Existing links stay as they are.
pub async fn set_tracking(duan: &Duan, actor: Actor, is_on: bool) -> Result<()> {
    actor.check_owner()?;
    let mut db = duan.store.write().await?;
    workspaces::set_tracks_conversions(&mut db, actor.workspace, is_on).await?;
    Ok(db.commit().await?)
}

/// Sets the host on which the workspace's new links are made unless they name one. `None` stands for
/// the site's default domain.
pub async fn set_domain(duan: &Duan, actor: Actor, host: Option<&str>) -> Result<()> {
    actor.check_owner()?;
    let site = duan.site();
    let domain = match host {
        Some(_) => site
            .domain_for_new_link(host, actor.workspace)
            .map_err(|error| error.with_field("default_domain"))?,
        None => site.default_domain(),
    };
    let mut db = duan.store.write().await?;
    workspaces::set_default_domain(&mut db, actor.workspace, domain.id).await?;
    Ok(db.commit().await?)
}

/// Returns the host that the workspace has chosen for new links, if it may still use that.
async fn domain_of(duan: &Duan, site: &Site, workspace: WorkspaceId) -> Result<Option<String>> {
    let domain = chosen_domain(duan, site, workspace).await?;
    let open_domain = domain.filter(|domain| domain.is_open_to(workspace));
    Ok(open_domain.map(|domain| domain.host.clone()))
}

/// Returns the domain that the workspace has chosen for new links, even if it is closed to it now.
pub(crate) async fn chosen_domain(
    duan: &Duan,
    site: &Site,
    workspace: WorkspaceId,
) -> Result<Option<Arc<Domain>>> {
    if site.domains.len() == 1 {
        return Ok(None);
    }
    let chosen = workspaces::default_domain(&mut duan.store.read().await?, workspace).await?;
    Ok(chosen.and_then(|id| site.domain(id)).cloned())
}

/// Checks a validated style, and makes it that of all links in the workspace that have none of their
/// own. Returns its warnings.
pub async fn set_qr_style(duan: &Duan, actor: Actor, style: &QrStyle) -> Result<Vec<Warning>> {
    actor.check_owner()?;
    let sample = sample_link(duan, actor).await?;
    let warnings = qr::check_style(duan, &sample, style.clone()).await?;

    let logo = style.logo.as_deref().and_then(image::upload_id_from_route);
    let mut db = duan.store.write().await?;
    if let Some(id) = logo
        && !store::links::images::exists(&mut db, id).await?
    {
        return Err(Error::invalid("logo", message!("image-unknown")));
    }
    workspaces::set_qr_style(&mut db, actor.workspace, style, logo).await?;
    db.commit().await?;
    Ok(warnings)
}

/// Returns a link that is not stored, on a domain that the workspace may use, in the workspace's style.
pub async fn sample_link(duan: &Duan, actor: Actor) -> Result<Link> {
    let site = duan.site();
    let chosen = domain_of(duan, &site, actor.workspace).await?;
    let first_open = site.domains_open_to(actor.workspace).next();
    let host = chosen.or(first_open.map(|domain| domain.host.clone()));
    sketch(duan, actor, host.as_deref(), SAMPLE_SLUG).await
}

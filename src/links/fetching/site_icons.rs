//! The icons of the sites that links lead to. The server fetches and keeps them, because pages load
//! nothing from other hosts. Each workspace has its own, so that none learns where another's links lead.

use std::collections::HashSet;

use image::imageops::FilterType;
use jiff::SignedDuration;

use crate::model::accounts::{Actor, WorkspaceId};
use crate::model::image::{Image, decode_icon};
use crate::model::links::{Destination, Link};
use crate::model::site::hosts::host_of_url;
use crate::store::links::site_icons;
use crate::{Duan, Error, Result};

const MAX_FILE_BYTES: usize = 512 << 10;
/// Icons are stored in this size, which is twice that in which they are shown.
const SIDE_PIXELS: u32 = 40;
/// An icon is fetched again with the next title once it is this old.
const LIFETIME: SignedDuration = SignedDuration::from_hours(30 * 24);

/// Returns those hosts of the links' destinations that the workspace has an icon for.
pub async fn known_hosts(duan: &Duan, actor: Actor, links: &[Link]) -> Result<HashSet<String>> {
    let hosts: HashSet<String> = links
        .iter()
        .filter_map(|link| host_of_url(link.content.destination.as_str()))
        .collect();
    if hosts.is_empty() {
        return Ok(hosts);
    }
    let mut db = duan.store.read().await?;
    Ok(site_icons::known_hosts(&mut db, actor.workspace, &hosts).await?)
}

pub async fn find(duan: &Duan, actor: Actor, host: &str) -> Result<Image> {
    let mut db = duan.store.read().await?;
    let png = site_icons::find(&mut db, actor.workspace, host).await?;
    Ok(Image {
        media_type: "image/png".to_owned(),
        data: png.ok_or_else(Error::not_found)?.into(),
    })
}

/// Fetches the icon of the destination's host from `url`, unless the workspace has a recent one.
pub(super) async fn renew(
    duan: &Duan,
    workspace: WorkspaceId,
    destination: &Destination,
    url: &str,
) -> Result<()> {
    let Some(host) = host_of_url(destination.as_str()) else {
        return Ok(());
    };
    let mut db = duan.store.read().await?;
    if site_icons::is_newer_than(&mut db, workspace, &host, duan.now() - LIFETIME).await? {
        return Ok(());
    }
    drop(db);

    // Servers give icons all kinds of content types.
    let any_type = "";
    let fetched = duan.outbound.get(url, any_type, MAX_FILE_BYTES).await;
    let file = fetched.map_err(Error::internal)?.body;
    let png = duan.limits.image_work.run(move || shrink(&file)).await??;
    let mut db = duan.store.write().await?;
    site_icons::put(&mut db, workspace, &host, png, duan.now()).await?;
    Ok(db.commit().await?)
}

/// Converts an image file to a small PNG, so that nothing of another site's file is served.
fn shrink(file: &[u8]) -> Result<Vec<u8>> {
    let icon = decode_icon(file)?.resize(SIDE_PIXELS, SIDE_PIXELS, FilterType::Triangle);
    let mut png = std::io::Cursor::new(Vec::new());
    icon.into_rgba8()
        .write_to(&mut png, image::ImageFormat::Png)
        .map_err(|error| Error::with_context("cannot encode an icon", error))?;
    Ok(png.into_inner())
}

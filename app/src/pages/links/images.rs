//! The images that pages about links show. Pages may load none from another host.

use axum::http::header;
use axum::response::IntoResponse;
use duan_core::images;
use duan_core::links::site_icons;
use serde::Deserialize;

use crate::web::{PageResult, Query, SignedIn};

const CACHE_FOR_A_DAY: &str = "private, max-age=86400";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ImageQuery {
    url: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct IconQuery {
    host: String,
}

/// Fetches the image of a preview card, and passes it on.
pub async fn proxy(viewer: SignedIn, Query(query): Query<ImageQuery>) -> PageResult {
    viewer.actor.check_editor()?;
    Ok(images::fetch(&viewer.duan, &query.url)
        .await?
        .into_response())
}

/// Sends the icon that was fetched for a site which the workspace's links lead to.
pub async fn site_icon(viewer: SignedIn, Query(query): Query<IconQuery>) -> PageResult {
    let icon = site_icons::find(&viewer.duan, viewer.actor, &query.host).await?;
    Ok(([(header::CACHE_CONTROL, CACHE_FOR_A_DAY)], icon).into_response())
}

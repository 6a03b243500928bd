//! Creating a link, from the builder or from the single field above the list.

use axum::response::IntoResponse;
use duan_core::links::{self, qr};
use duan_core::model::links::LinkId;
use duan_core::qr::Format;
use serde::Deserialize;

use super::builder::{self, Posted};
use super::form::{LinkForm, non_blank};
use super::{created, home};
use crate::web::{Checked, Fields, PageResult, Query, SignedIn, routes};

/// What a bookmarklet or an offer to create an unknown slug puts into the form.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Prefill {
    url: String,
    title: String,
    slug: String,
    domain: String,
    back: String,
}

impl Prefill {
    pub fn names_a_link(&self) -> bool {
        !self.url.is_empty() || !self.slug.is_empty()
    }

    pub fn into_form(self) -> LinkForm {
        LinkForm {
            url: self.url,
            title: self.title,
            slug: self.slug,
            domain: self.domain,
            back: self.back,
            fetch_title: Checked(true),
            ..LinkForm::default()
        }
    }
}

/// The short link whose QR code the builder shows before it is saved.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PlannedLink {
    /// The id of the stored link that is to get the slug, if it is not a new one.
    id: Option<LinkId>,
    domain: String,
    slug: String,
}

pub async fn show(viewer: SignedIn, Query(prefill): Query<Prefill>) -> PageResult {
    viewer.actor.check_editor()?;
    builder::render(&viewer, None, prefill.into_form(), None).await
}

/// Creates the link and leads to the list, or shows the form again.
pub async fn submit(mut viewer: SignedIn, fields: Fields) -> PageResult {
    let form = match builder::read(&viewer, fields, None).await? {
        Posted::Save(form) => form,
        Posted::ShowAgain(form, error) => return builder::render(&viewer, None, form, error).await,
    };
    match created::create_and_redirect(&mut viewer, &form, routes::LINKS).await {
        Ok(response) => Ok(response),
        Err(error) if form.quick.0 => home::show_refused(&viewer, form, error).await,
        Err(error) => builder::render(&viewer, None, form, Some(error)).await,
    }
}

pub async fn show_qr_code(viewer: SignedIn, Query(planned): Query<PlannedLink>) -> PageResult {
    let duan = &viewer.duan;
    viewer.actor.check_editor()?;
    let mut link = match planned.id {
        Some(id) => links::find(duan, viewer.actor, id).await?,
        None => {
            links::sketch(
                duan,
                viewer.actor,
                non_blank(&planned.domain).as_deref(),
                "",
            )
            .await?
        }
    };
    link.slug = planned.slug;
    Ok(
        qr::render_file(duan, &link, link.qr_style.clone(), Format::Svg)
            .await?
            .into_response(),
    )
}

//! Creating a link from a posted form, and the notice that shows the new link on the next page.

use axum::response::Response;
use duan_core::model::links::{CreatedLink, Link, LinkId};
use duan_core::{Result, links};
use leptos::prelude::*;

use super::form::LinkForm;
use crate::components::{CopyButton, DestinationLine, Hidden, Icon, PostForm, ShortLink, Symbol};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Flash, SignedIn, viewer};

/// Creates the link in the workspace that the form names, and redirects to `next_route`.
///
/// An `{id}` in `next_route` is replaced with the link's id.
pub async fn create_and_redirect(
    viewer: &mut SignedIn,
    form: &LinkForm,
    next_route: &str,
) -> Result<Response> {
    if !form.workspace.is_empty() {
        viewer.enter_workspace(form.workspace.parse()?).await?;
    }
    let new_link = form.to_new_link(viewer)?;
    let CreatedLink { link, reused } = links::create(&viewer.duan, viewer.actor, new_link).await?;
    let flash = Flash::Created {
        id: link.id.0,
        reused,
    };
    Ok(viewer.redirect_with_flash(&routes::with_link_id(next_route, link.id), flash))
}

/// Finds the link that the previous request created or reused, if the flash message names one.
pub async fn find_just_created(viewer: &SignedIn) -> Result<Option<CreatedLink>> {
    let Some(Flash::Created { id, reused }) = viewer.flash else {
        return Ok(None);
    };
    let mut found = links::find_many(&viewer.duan, viewer.actor, &[LinkId(id)]).await?;
    Ok(found.pop().map(|link| CreatedLink { link, reused }))
}

/// The success notice for a new link, with buttons to copy it, get its QR code and share it.
#[component]
pub fn CreatedLink(created: CreatedLink) -> impl IntoView {
    let CreatedLink { link, reused } = created;
    let short_url = viewer().duan.short_url(&link);
    let qr_url = routes::href_with_back(&routes::with_link_id(routes::LINK_QR, link.id));
    let share_url = href(&routes::with_link_id(routes::LINK_SHARE, link.id));
    let reuse_notice =
        reused.then(|| view! { <ReuseNotice link=link.clone() route=routes::LINKS /> });
    view! {
        <div class="notice success stack tight created" role="status">
            <div class="spread">
                <a href=short_url.clone()><ShortLink host=link.host slug=link.slug /></a>
                <div class="actions">
                    <CopyButton text=short_url class="primary" />
                    <a class="button" href=qr_url><Icon symbol=Symbol::Qr />{t!("qr-code")}</a>
                    <a class="button" href=share_url><Icon symbol=Symbol::Share />{t!("share")}</a>
                </div>
            </div>
            <DestinationLine destination=link.content.destination />
            {reuse_notice}
        </div>
    }
}

/// Says that the URL had been shortened before, so the existing link was returned.
///
/// Its button posts the same URL to `route` again, this time asking for a separate link.
#[component]
pub fn ReuseNotice(link: Link, route: &'static str) -> impl IntoView {
    let host = viewer()
        .duan
        .site()
        .domain(link.domain)
        .map(|domain| domain.host.clone());
    view! {
        <PostForm route class="spread">
            <p>{t!("link-reused")}</p>
            <Hidden name="url" value=link.content.destination.as_str() />
            <Hidden name="separate" value="true" />
            <Hidden name="domain" value=host.unwrap_or_default() />
            <button>{t!("make-separate")}</button>
        </PostForm>
    }
}

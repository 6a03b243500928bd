//! The dialog that erases a link's statistics.

use duan_core::model::links::Link;
use duan_core::stats;
use leptos::prelude::*;

use crate::components::{Dialog, DialogButtons, PostForm, ShortLink};
use crate::pages::links::{Back, ViewerAndLink};
use crate::web::text::t;
use crate::web::{Flash, Form, PageResult, Query, routes};

pub async fn show(
    ViewerAndLink(viewer, link): ViewerAndLink,
    Query(back): Query<Back>,
) -> PageResult {
    viewer.actor.check_editor()?;
    let back = back.or(&routes::with_link_id(routes::LINK, link.id));
    viewer
        .show(move || view! { <EraseDialog link back /> })
        .await
}

/// Erases the link's statistics for good.
pub async fn erase(
    ViewerAndLink(viewer, link): ViewerAndLink,
    Form(back): Form<Back>,
) -> PageResult {
    stats::erase::erase_statistics(&viewer.duan, viewer.actor, link.id).await?;
    let back = back.or(&routes::with_link_id(routes::LINK, link.id));
    Ok(viewer.redirect_with_flash(&back, Flash::Erased))
}

#[component]
fn EraseDialog(link: Link, back: String) -> impl IntoView {
    view! {
        <Dialog title=t!("erase") back=back.clone()>
            <PostForm route=routes::with_link_id(routes::ERASE_LINK_STATS, link.id) class="stack">
                <p><ShortLink host=link.host slug=link.slug /></p>
                <p>{t!("erase-warning")}</p>
                <DialogButtons back><button class="danger">{t!("erase-for-good")}</button></DialogButtons>
            </PostForm>
        </Dialog>
    }
}

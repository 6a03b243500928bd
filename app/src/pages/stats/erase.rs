//! The form on a link's page that erases the link's statistics, and its handler.

use duan_core::model::links::LinkId;
use duan_core::stats;
use leptos::prelude::*;

use crate::components::PostForm;
use crate::pages::links::ViewerAndLink;
use crate::web::routes;
use crate::web::text::t;
use crate::web::{Flash, PageResult};

/// Erases the link's statistics for good, and redirects back to its page.
pub async fn erase(ViewerAndLink(viewer, link): ViewerAndLink) -> PageResult {
    stats::erase::erase_statistics(&viewer.duan, viewer.actor, link.id).await?;
    Ok(viewer.redirect_with_flash(&routes::with_link_id(routes::LINK, link.id), Flash::Erased))
}

/// The form that erases the statistics. It is folded away, and warns before it offers its button.
#[component]
pub fn EraseStatistics(id: LinkId) -> impl IntoView {
    view! {
        <details class="screen-only">
            <summary>{t!("erase")}</summary>
            <PostForm route=routes::with_link_id(routes::ERASE_LINK_STATS, id) class="card spread">
                <p>{t!("erase-warning")}</p>
                <button class="danger">{t!("erase-for-good")}</button>
            </PostForm>
        </details>
    }
}

//! Erasing a link's statistics.

use duan_core::clicks;
use duan_core::links::LinkId;
use leptos::prelude::*;

use crate::pages::links::OwnLink;
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Flash, PageResult};

pub async fn erase(OwnLink(viewer, link): OwnLink) -> PageResult {
    clicks::erase_statistics(&viewer.duan, viewer.actor, link.id).await?;
    Ok(viewer.done(&routes::of_link(routes::LINK, link.id), Flash::Erased))
}

#[component]
pub fn EraseStatistics(id: LinkId) -> impl IntoView {
    view! {
        <details class="screen-only">
            <summary>{t!("erase")}</summary>
            <form class="card spread" method="post" action=href(&routes::of_link(routes::ERASE_LINK_STATS, id))>
                <p>{t!("erase-warning")}</p>
                <button class="danger">{t!("erase-for-good")}</button>
            </form>
        </details>
    }
}

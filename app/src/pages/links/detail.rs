//! The page of one link, with its statistics, its settings and the actions on it.

use std::sync::Arc;

use duan_core::model::clicks::{Share, Subject};
use duan_core::model::links::{Link, LinkId};
use duan_core::stats::shares;
use leptos::prelude::*;

use super::row::{LinkActions, LinkActionsForm, PostButton};
use super::settings_summary::{DisabledNotice, LinkSettings};
use super::{ViewerAndLink, may_change, moving};
use crate::components::{
    ArchivedBadge, AttentionBadges, Dashboard, DestinationLine, Icon, PostForm, Section, ShortLink,
    StatusBadge, Symbol, Tags,
};
use crate::pages::stats::erase::EraseStatistics;
use crate::pages::stats::sharing::SharingSection;
use crate::pages::stats::{OptionalView, StatisticsOrBusy, StatsQuery, StatsView};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{PageResult, viewer};

/// Shows the link's page. The statistics are left out if the report queue is too busy for them.
pub async fn show(ViewerAndLink(viewer, link): ViewerAndLink, query: StatsQuery) -> PageResult {
    let duan = &viewer.duan;
    let subject = Subject::of_link(&link);
    let share = shares::find_by_subject(duan, &subject).await?;
    let OptionalView { stats, error } =
        StatsView::load_unless_busy(duan, subject, query, viewer.time_zone()).await?;

    // Without statistics, the error only says that the queue is busy. Saving an edit redirects to
    // this page, and that must not look like a failure just because others are reading reports.
    let error = if stats.is_some() { error } else { None };
    viewer
        .show_form(error, move || view! { <LinkPage link stats share /> })
        .await
}

/// `share` is the public URL of the link's statistics, if they are shared.
#[component]
fn LinkPage(link: Link, stats: Option<Arc<StatsView>>, share: Option<Share>) -> impl IntoView {
    let page_route = routes::with_link_id(routes::LINK, link.id);
    let title = link.content.title.as_ref().unwrap_or(&link.slug).clone();
    let has_controls = viewer().may_edit() && link.trashed_at.is_none();
    let stats_controls = has_controls.then(|| {
        view! {
            <SharingSection subject=Subject::of_link(&link) share />
            <EraseStatistics id=link.id />
        }
    });
    view! {
        <Dashboard title section=Section::Links here=page_route.clone()>
            <Heading link=link.clone() />
            <ActionBar link=link.clone() page_route />
            <DisabledNotice link=link.clone() />
            <StatisticsOrBusy stats />
            <LinkSettings link />
            {stats_controls}
        </Dashboard>
    }
}

/// The short link with its badges, title and destination.
#[component]
fn Heading(link: Link) -> impl IntoView {
    let short_url = viewer().duan.short_url(&link);
    let content = link.content.clone();
    let title = content
        .title
        .map(|title| view! { <p class="few-lines">{title}</p> });
    let has_split = !content.options.split.is_empty();
    let split_hint = has_split.then(|| view! { <p class="hint">{t!("split-replaces")}</p> });
    view! {
        <header class="stack tight">
            <div class="link-heading">
                <h1>
                    <a href=short_url>
                        <ShortLink host=link.host.clone() slug=link.slug.clone() />
                    </a>
                </h1>
                <StatusBadge link=link.clone() />
                <ArchivedBadge is_archived=content.is_archived />
                <AttentionBadges broken_because=link.broken_reason import_note=link.import_note />
                <Tags tags=content.tags />
            </div>
            {title}
            <DestinationLine destination=content.destination />
            {split_hint}
        </header>
    }
}

/// The buttons for the actions that the viewer may take. They return to `page_route` afterwards.
#[component]
fn ActionBar(link: Link, page_route: String) -> impl IntoView {
    let history_url = href(&routes::with_link_id(routes::LINK_HISTORY, link.id));
    let is_trashed = link.trashed_at.is_some();
    let may_move = !is_trashed && !moving::target_workspaces().is_empty();
    let move_button = may_move.then(|| {
        let url = selection_url(routes::MOVE_LINKS, link.id, &page_route);
        view! { <a class="button" href=url><Icon symbol=Symbol::Move />{t!("move")}</a> }
    });
    let tidying_buttons = may_change(&link, &viewer()).then(|| render_tidying_buttons(&link));
    let delete_button = viewer()
        .may_edit()
        .then(|| render_delete_button(&link, &page_route));
    view! {
        <div class="actions screen-only">
            <LinkActions link />
            <a class="button" href=history_url><Icon symbol=Symbol::History />{t!("history")}</a>
            {tidying_buttons}
            {move_button}
            {delete_button}
            <LinkActionsForm return_route=page_route />
        </div>
    }
}

/// Renders the buttons that duplicate the link, and that put it into the archive or take it out.
fn render_tidying_buttons(link: &Link) -> AnyView {
    let id = link.id;
    let archive_button = if link.content.is_archived {
        let label = t!("unarchive");
        view! { <PostButton id route=routes::UNARCHIVE_LINKS symbol=Symbol::Archive label /> }
    } else {
        let label = t!("archive");
        view! { <PostButton id route=routes::ARCHIVE_LINKS symbol=Symbol::Archive label /> }
    };
    view! {
        <PostForm route=routes::with_link_id(routes::DUPLICATE_LINK, id)>
            <button><Icon symbol=Symbol::Duplicate />{t!("duplicate")}</button>
        </PostForm>
        {archive_button}
    }
    .into_any()
}

/// Renders the button that moves the link to the trash, or deletes it for good if it is there.
fn render_delete_button(link: &Link, page_route: &str) -> AnyView {
    let symbol = Symbol::Delete;
    if link.trashed_at.is_none() {
        let label = t!("delete");
        return view! { <PostButton id=link.id route=routes::TRASH_LINKS symbol label /> }
            .into_any();
    }
    let url = selection_url(routes::DELETE_LINKS, link.id, page_route);
    view! { <a class="button" href=url><Icon symbol />{t!("delete-for-good")}</a> }.into_any()
}

/// The URL of a page that acts on selected links, with only the link `id` selected.
fn selection_url(route: &str, id: LinkId, return_route: &str) -> String {
    let id = id.to_string();
    let query = [("id", id.as_str()), ("back", return_route)];
    href(&routes::with_query(route, &query))
}

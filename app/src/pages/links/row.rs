//! One row of the list of links, and the buttons that act on a single link.

use duan_core::model::links::{Link, LinkId};
use duan_core::stats::SPARKLINE_DAYS;
use leptos::prelude::*;

use crate::components::{
    ArchivedBadge, AttentionBadges, CopyButton, DestinationLine, Hidden, Icon, PostForm, ShortLink,
    Sparkline, StatusBadge, Symbol, Tags,
};
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::viewer;

/// The HTML id of the [`LinkActionsForm`].
const ACTIONS_FORM_ID: &str = "one-link";

/// The hidden form that the buttons of [`LinkActions`] submit.
///
/// In the list those buttons sit inside the form for bulk actions. Submitting that one would post
/// every ticked link too.
#[component]
pub fn LinkActionsForm(return_route: String) -> impl IntoView {
    view! {
        <PostForm route=routes::EXPIRE_LINKS id=ACTIONS_FORM_ID hidden=true>
            <Hidden name="back" value=return_route />
        </PostForm>
    }
}

/// One link in the list: a checkbox to select it, a summary, its clicks and its buttons.
#[component]
pub fn LinkRow(link: Link, daily_clicks: Option<[i64; SPARKLINE_DAYS]>) -> impl IntoView {
    let page_url = href(&routes::with_link_id(routes::LINK, link.id));
    let all_time_stats_url = routes::with_query(&page_url, &[("period", "all")]);
    let checkbox_label = t!("select-link", slug = link.slug.as_str());
    view! {
        <li class="link-row">
            <label class="check">
                <input
                    type="checkbox"
                    name="id"
                    value=link.id.to_string()
                    aria-label=checkbox_label
                />
            </label>
            <LinkSummary link=link.clone() page_url />
            <a href=all_time_stats_url>
                <ClickCount id=link.id clicks=link.counts.clicks daily_clicks />
            </a>
            <div class="actions icons-only">
                <LinkActions link />
            </div>
        </li>
    }
}

/// The short link with its badges, title and destination.
#[component]
fn LinkSummary(link: Link, page_url: String) -> impl IntoView {
    let content = link.content.clone();
    let title = content
        .title
        .map(|title| view! { <p class="one-line">{title}</p> });
    view! {
        <div class="link-summary">
            <div class="link-heading">
                <a href=page_url><ShortLink host=link.host.clone() slug=link.slug.clone() /></a>
                <StatusBadge link=link.clone() />
                <ArchivedBadge is_archived=content.is_archived />
                <AttentionBadges broken_because=link.broken_reason import_note=link.import_note />
                <Tags tags=content.tags />
            </div>
            {title}
            <DestinationLine destination=content.destination />
        </div>
    }
}

/// A link's total clicks, beside a sparkline of the last days. It updates as clicks come in.
#[component]
fn ClickCount(
    id: LinkId,
    clicks: i64,
    daily_clicks: Option<[i64; SPARKLINE_DAYS]>,
) -> impl IntoView {
    let sparkline = daily_clicks.map(|days| view! { <Sparkline days /> });
    view! {
        <span class="link-count" id=format!("count-{id}") data-live>
            {sparkline}
            <strong>{text::number(clicks)}</strong>
            " "
            <span class="muted">{t!("clicks-unit", count = clicks)}</span>
        </span>
    }
}

/// The buttons that act on one link. The page must also contain a [`LinkActionsForm`].
#[component]
pub fn LinkActions(link: Link) -> impl IntoView {
    let viewer = viewer();
    let id = link.id;
    if link.trashed_at.is_some() {
        let label = t!("restore-from-trash");
        let restore =
            view! { <PostButton id route=routes::RESTORE_LINKS symbol=Symbol::Reactivate label /> };
        return viewer.may_edit().then_some(restore).into_any();
    }
    let editor_buttons = super::may_change(&link, &viewer).then(|| {
        view! {
            <PageButton id route=routes::EDIT_LINK symbol=Symbol::Edit label=t!("edit") />
            <ExpiryButton id has_expired=link.has_expired(viewer.duan.now()) />
        }
    });
    view! {
        <CopyButton text=viewer.duan.short_url(&link) />
        <PageButton id route=routes::LINK_QR symbol=Symbol::Qr label=t!("qr-code") />
        <PageButton id route=routes::LINK_SHARE symbol=Symbol::Share label=t!("share") />
        {editor_buttons}
    }
    .into_any()
}

/// A button that brings back a link that has expired, or expires one that has not.
#[component]
fn ExpiryButton(id: LinkId, has_expired: bool) -> impl IntoView {
    if has_expired {
        let label = t!("bring-back");
        view! { <PostButton id route=routes::REACTIVATE_LINKS symbol=Symbol::Reactivate label /> }
    } else {
        let label = t!("expire-now");
        view! { <PostButton id route=routes::EXPIRE_LINKS symbol=Symbol::Expire label /> }
    }
}

/// A button that opens one of the link's pages. The list shows only icons, hence the tooltip.
#[component]
fn PageButton(id: LinkId, route: &'static str, symbol: Symbol, label: String) -> impl IntoView {
    let url = href(&routes::with_link_id(route, id));
    let tooltip = label.clone();
    view! { <a class="button" href=url title=tooltip><Icon symbol /><span>{label}</span></a> }
}

/// A button that posts the link's id to `route`, through the [`LinkActionsForm`].
#[component]
pub fn PostButton(id: LinkId, route: &'static str, symbol: Symbol, label: String) -> impl IntoView {
    let tooltip = label.clone();
    view! {
        <button
            form=ACTIONS_FORM_ID
            formaction=routes::action(route)
            name="id"
            value=id.to_string()
            title=tooltip
        >
            <Icon symbol />
            <span>{label}</span>
        </button>
    }
}

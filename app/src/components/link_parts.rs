//! Components that show a link or a part of one, and that several pages use.

use duan_core::model::links::{Destination, Link, LinkContent, Status, tags};
use duan_core::model::site::hosts::host_of_url;
use duan_core::stats::SPARKLINE_DAYS;
use leptos::prelude::*;

use super::{Icon, Symbol};
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::viewer;

/// More of a destination than this would not fit a line, and would only make the page larger.
const MAX_DESTINATION_CHARACTERS: usize = 200;

// The geometry of a sparkline, in the units of its 70 by 22 `viewBox`.
const SPARKLINE_LEFT: i64 = 2;
const SPARKLINE_DAY_WIDTH: i64 = 5;
const SPARKLINE_BASELINE: i64 = 21;
const SPARKLINE_HEIGHT: i64 = 20;

/// Shows a short link without its scheme. A long one wraps rather than being clipped.
#[component]
pub fn ShortLink(host: Option<String>, slug: String) -> impl IntoView {
    let prefix = viewer()
        .duan
        .config
        .public_url
        .for_host(host.as_deref())
        .display_prefix();
    let usual_host = viewer()
        .workspace
        .as_ref()
        .and_then(|workspace| workspace.default_domain.clone());
    let is_unusual = host != usual_host;
    view! {
        <span class="short-link" dir="ltr">
            <span class="host" class:other=is_unusual>{prefix}</span>
            <bdi>{slug}</bdi>
        </span>
    }
}

/// A badge that says why a link has ended, or when it starts or expires. An active link that never
/// expires gets none.
#[component]
pub fn StatusBadge(link: Link) -> impl IntoView {
    let expires_at = link.expiry(viewer().duan.now());
    let starts_at = link.content.options.starts_at;
    let status = link.status(viewer().duan.now());
    let label = match status {
        Status::Expired => t!("status-expired"),
        Status::Disabled => t!("status-disabled"),
        Status::Trashed => t!("status-trashed"),
        Status::UsedUp => t!("status-used-up"),
        Status::Scheduled => t!("starts-on", date = text::date(starts_at?)),
        Status::Active => t!("expires-on", date = text::date_before(expires_at?)),
    };
    let time = match status {
        Status::Expired | Status::Active => expires_at,
        Status::Scheduled => starts_at,
        Status::Trashed => link.trashed_at,
        Status::Disabled | Status::UsedUp => None,
    };
    let tooltip = time.map(text::date_and_time);
    let class = if has_ended(status) {
        "badge ended"
    } else {
        "badge"
    };
    Some(view! { <span class=class title=tooltip>{label}</span> })
}

pub fn has_ended(status: Status) -> bool {
    matches!(
        status,
        Status::Expired | Status::UsedUp | Status::Disabled | Status::Trashed
    )
}

/// A small line chart of a link's clicks on each of the last days, scaled to its busiest day.
#[component]
pub fn Sparkline(days: [i64; SPARKLINE_DAYS]) -> impl IntoView {
    // The scale is at least 1, so that a link without clicks does not divide by zero.
    let most_clicks = days.into_iter().fold(1, i64::max);
    let mut points = Vec::new();
    for (day, clicks) in (0..).zip(days) {
        let x = SPARKLINE_LEFT + SPARKLINE_DAY_WIDTH * day;
        let y = SPARKLINE_BASELINE - SPARKLINE_HEIGHT * clicks / most_clicks;
        points.push(format!("{x},{y}"));
    }
    let points = points.join(" ");
    view! {
        <svg class="sparkline" viewBox="0 0 70 22" preserveAspectRatio="none" aria-hidden="true">
            <polyline points=points />
        </svg>
    }
}

/// Shows as much of a destination as fits on one line.
#[component]
pub fn DestinationLine(destination: Destination) -> impl IntoView {
    view! { <p class="one-line muted" dir="ltr">{beginning_of(&destination)}</p> }
}

fn beginning_of(destination: &Destination) -> String {
    destination
        .readable()
        .chars()
        .take(MAX_DESTINATION_CHARACTERS)
        .collect()
}

/// Says briefly where a link leads if no rule holds. A split takes the place of its destination.
pub fn describe_destination(content: &LinkContent) -> String {
    let brief = |destination: &Destination| {
        let text = beginning_of(destination);
        text.strip_prefix("https://").unwrap_or(&text).to_owned()
    };
    let split = &content.options.split;
    if split.is_empty() {
        return brief(&content.destination);
    }
    let sides: Vec<String> = split
        .iter()
        .take(2)
        .map(|side| brief(&Destination::from_stored(side.url.clone())))
        .collect();
    t!(
        "split-between",
        count = split.len(),
        sides = sides.join(" · ")
    )
}

/// A button that copies `text`.
#[component]
pub fn CopyButton(text: String, #[prop(default = "")] class: &'static str) -> impl IntoView {
    let class = format!("needs-script {class}");
    let label = t!("copy");
    view! {
        <button type="button" class=class data-copy=text title=label.clone()>
            <Icon symbol=Symbol::Copy />
            <span>{label.clone()}</span>
        </button>
    }
}

/// All badges of a link: its status, and whether it is archived, broken or flagged by an import. They
/// follow the link as clicks come in, since those can use it up.
#[component]
pub fn LinkBadges(link: Link) -> impl IntoView {
    let archived = link
        .content
        .is_archived
        .then(|| view! { <span class="badge plain">{t!("archived")}</span> });
    let broken = link
        .broken_reason
        .as_ref()
        .map(|stored| text::request_result(viewer().language, stored))
        .map(|cause| view! { <span class="badge ended" title=cause>{t!("broken")}</span> });
    let flagged = link
        .import_note
        .clone()
        .map(|note| view! { <span class="badge" title=note>{t!("flagged")}</span> });
    let id = format!("badges-{}", link.id);
    view! { <span id=id class="badges" data-live><StatusBadge link />{archived}{broken}{flagged}</span> }
}

/// The icon of the destination's site if the workspace `has_icon`, and otherwise its first letter.
#[component]
pub fn SiteMark(destination: Destination, has_icon: bool) -> impl IntoView {
    let host = host_of_url(destination.as_str()).unwrap_or_default();
    if has_icon {
        let url = href(&routes::with_query(routes::SITE_ICON, &[("host", host)]));
        return view! { <img class="site-mark" src=url alt="" width="28" height="28" /> }
            .into_any();
    }
    let readable = destination.readable();
    let name = readable
        .split_once("://")
        .map_or(readable.as_str(), |(_, rest)| rest);
    let letter: String = name
        .trim_start_matches("www.")
        .chars()
        .take(1)
        .flat_map(char::to_uppercase)
        .collect();
    let color = tags::default_color(&host);
    view! { <span class="site-mark" data-color=color data-letter=letter aria-hidden="true"></span> }
        .into_any()
}

/// Warns that a link has ended, on a page from which the user is about to share it.
#[component]
pub fn EndedWarning(status: Status) -> impl IntoView {
    let warning = match status {
        Status::Active | Status::Scheduled => return None,
        _ if !viewer().may_edit() => t!("ended-for-viewer"),
        Status::Expired => t!("ended-expired"),
        Status::UsedUp => t!("ended-used-up"),
        Status::Trashed => t!("ended-trashed"),
        Status::Disabled => t!("ended-disabled"),
    };
    Some(view! { <p class="notice warning">{warning}</p> })
}

/// Returns the link's title, or else its destination in a few words.
pub fn title_or_destination(content: &LinkContent) -> String {
    content
        .title
        .clone()
        .unwrap_or_else(|| describe_destination(content))
}

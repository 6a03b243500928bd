//! Components that show a link or a part of one, and that several pages use.

use std::collections::BTreeMap;

use duan_core::model::links::{Destination, Link, LinkId, Status, tags};
use duan_core::stats::SPARKLINE_DAYS;
use leptos::prelude::*;

use super::{Choice, Icon, Select, Symbol};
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
    view! {
        <span class="short-link" dir="ltr">
            <span class="host">{prefix}</span>
            <bdi>{slug}</bdi>
        </span>
    }
}

/// Shows as much of a link's destination as fits on one line.
#[component]
pub fn DestinationLine(destination: Destination) -> impl IntoView {
    let beginning: String = destination
        .readable()
        .chars()
        .take(MAX_DESTINATION_CHARACTERS)
        .collect();
    view! { <p class="one-line muted" dir="ltr">{beginning}</p> }
}

/// A button that copies `text`. The `Clipboard` island handles the click.
#[component]
pub fn CopyButton(text: String, #[prop(default = "")] class: &'static str) -> impl IntoView {
    let class = format!("needs-script {class}");
    view! {
        <button type="button" class=class data-copy=text title=t!("copy")>
            <Icon symbol=Symbol::Copy />
            <span>{t!("copy")}</span>
        </button>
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
        Status::Active => t!("expires-on", date = text::date(expires_at?)),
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

fn has_ended(status: Status) -> bool {
    matches!(
        status,
        Status::Expired | Status::UsedUp | Status::Disabled | Status::Trashed
    )
}

#[component]
pub fn ArchivedBadge(is_archived: bool) -> impl IntoView {
    is_archived.then(|| view! { <span class="badge">{t!("archived")}</span> })
}

/// Badges for a link that needs attention: its destination is broken, or the import flagged it.
#[component]
pub fn AttentionBadges(
    broken_because: Option<String>,
    import_note: Option<String>,
) -> impl IntoView {
    let broken_badge = broken_because
        .map(|cause| view! { <span class="badge ended" title=cause>{t!("broken")}</span> });
    let import_badge =
        import_note.map(|note| view! { <span class="badge" title=note>{t!("flagged")}</span> });
    view! {
        {broken_badge}
        {import_badge}
    }
}

/// Shows a link's tags, each of which leads to the list of links with that tag.
#[component]
pub fn Tags(tags: Vec<String>) -> impl IntoView {
    let render_tag = |name: String| {
        let url = href(&routes::with_query(routes::LINKS, &[("tag", &name)]));
        view! { <a class="badge tag" href=url>{name}</a> }
    };
    tags.into_iter().map(render_tag).collect_view()
}

/// A drop-down list for filtering by one of `tags`. An empty `chosen` selects "all tags".
#[component]
pub fn TagSelect(tags: Vec<String>, chosen: String) -> impl IntoView {
    // The chosen tag may be missing from `tags`, or differ in letter case, so names are matched by
    // their case-insensitive key.
    let mut names_by_key: BTreeMap<String, String> = BTreeMap::new();
    for name in tags.into_iter().chain([chosen.clone()]) {
        if !name.is_empty() {
            names_by_key.entry(tags::key(&name)).or_insert(name);
        }
    }
    let value = names_by_key
        .get(&tags::key(&chosen))
        .cloned()
        .unwrap_or_default();
    let mut choices = vec![Choice::new("", t!("all-tags"))];
    choices.extend(
        names_by_key
            .into_values()
            .map(|name| Choice::new(&name, name.clone())),
    );
    view! { <Select name="tag" label=t!("tag") choices value /> }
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

/// Leads from one of a link's subpages back to the link's own page.
#[component]
pub fn BackToLink(id: LinkId, host: Option<String>, slug: String) -> impl IntoView {
    let url = href(&routes::with_link_id(routes::LINK, id));
    view! {
        <a class="back" href=url>
            <Icon symbol=Symbol::Back />
            <ShortLink host slug />
        </a>
    }
}

/// Warns that a link has ended, on a page from which the user is about to share it.
#[component]
pub fn EndedWarning(status: Status) -> impl IntoView {
    has_ended(status).then(|| view! { <p class="notice warning">{t!("qr-expired")}</p> })
}

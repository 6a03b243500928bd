//! The list of the latest individual clicks.

use duan_core::model::clicks::click::UNKNOWN;
use duan_core::model::clicks::{Click, Dimension};
use duan_core::model::links::ShortName;
use duan_core::model::site::hosts;
use duan_core::model::time;
use leptos::prelude::*;

use super::ranking::render_csv_link;
use super::{StatsView, labels};
use crate::components::Panel;
use crate::web::text::t;

/// Builds the panel with the view's latest clicks, newest first.
pub fn recent_panel(stats: &StatsView) -> Panel {
    let clicks = &stats.report.recent;
    let rows = clicks
        .iter()
        .map(|entry| render_row(stats, &entry.click, &entry.link))
        .collect_view();
    let empty_hint = clicks
        .is_empty()
        .then(|| view! { <p class="hint">{t!("nothing-yet")}</p> });
    // The list scrolls, and has no link by which the keyboard could get there.
    let tab_index = (!clicks.is_empty()).then_some("0");
    let content = view! {
        {render_csv_link(stats, "clicks")}
        <ul class="recent" tabindex=tab_index>{rows}</ul>
        {empty_hint}
    };
    Panel {
        id: "recent",
        title: t!("recent-visits"),
        content: content.into_any(),
    }
}

fn render_row(stats: &StatsView, click: &Click, link: &ShortName) -> AnyView {
    let time = stats.format_time(time::from_second(click.second), &t!("format-day-time"));
    // Each domain has its own slugs, so only those of the default domain go without their host.
    let name = match &link.host {
        Some(host) => format!("{}/{}", hosts::readable(host), link.slug),
        None => link.slug.clone(),
    };
    let name = stats
        .has_many_links()
        .then(|| view! { <strong><bdi>{name}</bdi></strong> });
    let kind = if click.is_bot {
        Some(t!("dimension-bot"))
    } else if click.is_scan {
        Some(t!("qr-code"))
    } else {
        None
    };
    let badge = kind.map(|kind| view! { <span class="badge plain">{kind}</span> });
    view! {
        <li>
            <time class="muted">{time}</time>
            {name}
            {badge}
            <span class="one-line">{describe_click(click)}</span>
        </li>
    }
    .into_any()
}

/// Says in one line what is known about a click, such as its source, place and browser.
fn describe_click(click: &Click) -> String {
    let place = if click.value(Dimension::City) == UNKNOWN {
        Dimension::Country
    } else {
        Dimension::City
    };
    let dimensions = [
        Dimension::Bot,
        Dimension::Source,
        place,
        Dimension::Browser,
        Dimension::System,
    ];
    let mut known_values = Vec::new();
    for dimension in dimensions {
        let value = click.value(dimension);
        if !value.is_empty() && value != UNKNOWN {
            known_values.push(labels::value(dimension, value));
        }
    }
    known_values.join(" · ")
}

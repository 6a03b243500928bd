//! The world map, which shades each country by its clicks, or by what they have led to.
//!
//! The map is hidden from screen readers and the keyboard, because the panel of countries offers
//! the same numbers and links.

use std::sync::Arc;

use duan_core::model::clicks::Dimension;
use leptos::prelude::*;

use super::StatsView;
use crate::web::geography::{self, CountryOutline, MAP_VIEW_BOX};
use crate::web::text::t;
use crate::web::viewer;

/// A country with clicks is filled with one of this many levels of opacity.
const SHADES: f64 = 5.0;

/// A country that has clicks in the view.
struct VisitedCountry {
    code: &'static str,
    /// The outline is SVG path data.
    outline: &'static str,
    /// The number by which the list of countries ranks it.
    value: i64,
}

/// The map. While no country has clicks it is hidden, but stays in the page so that
/// a live update can fill it.
#[component]
pub fn WorldMap(stats: Arc<StatsView>) -> impl IntoView {
    let map = render_map(&stats);
    let is_empty = map.is_none();
    view! { <div id="map" data-live hidden=is_empty>{map}</div> }
}

/// Draws the map, or returns `None` if no country on it has clicks.
fn render_map(stats: &StatsView) -> Option<AnyView> {
    let ranking = stats.report.ranking(Dimension::Country);
    let measure = stats.measure();
    let mut visited = Vec::new();
    // All countries without clicks are drawn as a single path.
    let mut unvisited_outlines = String::new();
    for CountryOutline { code, path } in geography::outlines() {
        let entry = ranking.iter().find(|entry| entry.value == code);
        let value = entry.map(|entry| measure.rank_of(entry.count, &entry.outcome));
        match value.filter(|value| *value > 0) {
            Some(value) => visited.push(VisitedCountry {
                code,
                outline: path,
                value,
            }),
            None => unvisited_outlines.push_str(path),
        }
    }
    let max_value = visited.iter().map(|country| country.value).max()?;
    let visited_shapes = visited
        .iter()
        .map(|country| render_country(stats, country, max_value))
        .collect_view();
    let map = view! {
        <svg viewBox=MAP_VIEW_BOX aria-hidden="true">
            <path d=unvisited_outlines />
            {visited_shapes}
        </svg>
        <p class="hint">{t!("map-credit")}" · "<LocationCredit /></p>
    };
    Some(map.into_any())
}

/// Draws a country as a link that filters the view by it.
fn render_country(stats: &StatsView, country: &VisitedCountry, max_value: i64) -> AnyView {
    // The shade follows the square root, or else one large country would leave all others pale.
    let fraction = country.value as f64 / max_value as f64;
    let opacity = (fraction.sqrt() * SHADES).ceil() / SHADES;
    let url = stats.url_with(|query| query.parameters.country = country.code.to_owned());
    let name = geography::country_name(country.code);
    let tooltip = format!("{name} · {}", stats.measure().format(country.value));
    view! {
        <a href=url tabindex="-1" data-tip=tooltip>
            <path class="visited" d=country.outline fill-opacity=opacity />
        </a>
    }
    .into_any()
}

/// Names the sources of visitors' locations, as their licences ask.
#[component]
fn LocationCredit() -> impl IntoView {
    let db_ip = viewer().duan.clicks.geoip.is_from_db_ip().then(|| {
        view! {
            <a class="in-text" href="https://db-ip.com" rel="noreferrer">
                {t!("location-credit-db-ip")}
            </a>
            " · "
        }
    });
    view! {
        {db_ip}
        <a class="in-text" href="https://location.ipfire.org" rel="noreferrer">{t!("location-credit")}</a>
    }
}

//! The cards below the chart. Each has tabs for lists that belong together.

use std::sync::Arc;

use duan_core::model::clicks::Dimension;
use leptos::prelude::*;

use super::StatsView;
use super::map::WorldMap;
use super::metrics::Metric;
use super::ranking::{dimension_panel, events_panel, top_links_panel};
use super::recent::recent_panel;
use crate::components::{Panel, TabbedCard};
use crate::web::text::t;

/// All cards of a view. A view of bots has fewer, since bots have no other dimension.
#[component]
pub fn Cards(stats: Arc<StatsView>) -> impl IntoView {
    let is_about_bots =
        stats.measure().metric == Metric::Bots || !stats.query.parameters.bot.is_empty();
    let cards = if is_about_bots {
        render_bot_cards(&stats)
    } else {
        render_click_cards(&stats)
    };
    view! { <div class="cards">{cards}</div> }
}

/// Builds the panels of those dimensions that can be ranked by what the chart plots.
fn panels_of(stats: &StatsView, dimensions: &[Dimension]) -> Vec<Panel> {
    let ranks_outcomes = stats.measure().metric.is_outcome();
    dimensions
        .iter()
        .filter(|dimension| !ranks_outcomes || dimension.lists_conversions())
        .map(|&dimension| dimension_panel(stats, dimension))
        .collect()
}

fn render_bot_cards(stats: &StatsView) -> AnyView {
    let recent = stats.is_for_member().then(|| {
        view! {
            <TabbedCard
                id="visits-card"
                label=t!("recent-visits")
                panels=vec![recent_panel(stats)]
            />
        }
    });
    view! {
        <TabbedCard id="bots-card" label=t!("bots") panels=panels_of(stats, &[Dimension::Bot]) />
        {recent}
    }
    .into_any()
}

fn render_click_cards(stats: &Arc<StatsView>) -> AnyView {
    use Dimension::{
        Browser, City, Country, Destination, Device, Language, Referrer, Source, System,
    };
    let mut link_panels = Vec::new();
    if stats.has_many_links() && !stats.subject.scope().has_channels() {
        link_panels.push(top_links_panel(stats));
    }
    link_panels.extend(events_panel(stats));
    if stats.is_for_member() {
        link_panels.push(recent_panel(stats));
        // A click has a destination only if routing rules or a split test chose one.
        if !stats.report.ranking(Destination).is_empty() {
            link_panels.extend(panels_of(stats, &[Destination]));
        }
    }
    let links = (!link_panels.is_empty())
        .then(|| view! { <TabbedCard id="links-card" label=t!("links") panels=link_panels /> });
    let mut sources = vec![Source, Referrer];
    let has_values = |dimension: &Dimension| !stats.report.ranking(*dimension).is_empty();
    if stats.shows_results() && Dimension::UTM.iter().any(has_values) {
        sources.extend(Dimension::UTM);
    }
    let map_stats = stats.clone();
    view! {
        {links}
        <TabbedCard id="sources-card" label=t!("dimension-source") panels=panels_of(stats, &sources) />
        <TabbedCard id="places-card" label=t!("places") panels=panels_of(stats, &[Country, City])>
            <WorldMap stats=map_stats />
        </TabbedCard>
        <TabbedCard
            id="devices-card"
            label=t!("dimension-device")
            panels=panels_of(stats, &[Device, Browser, System, Language])
        />
    }
    .into_any()
}

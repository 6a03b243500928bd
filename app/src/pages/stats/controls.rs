//! The controls above the statistics, which choose the time range and remove filters.

use std::sync::Arc;

use duan_core::model::clicks::Dimension;
use duan_core::stats::{PERIODS, StatsParameters};
use duan_islands::LiveStats;
use jiff::{SignedDuration, Timestamp};
use leptos::prelude::*;

use super::{StatsView, endpoints, labels};
use crate::components::{Field, GetForm, Hidden};
use crate::web::text::t;

/// An HTML date input takes its value in this format.
const DATE_INPUT_FORMAT: &str = "%Y-%m-%d";

/// The tabs for preset periods, the switch for live updates, the custom range and the filters.
#[component]
pub fn Controls(stats: Arc<StatsView>) -> impl IntoView {
    let period_tabs = PERIODS.map(|period| render_period_tab(&stats, period));
    let live_updates = stats.is_for_member().then(|| {
        let totals = endpoints::totals_json(stats.report.totals);
        view! { <LiveStats source=stats.resource_url("live") totals label=t!("live") /> }
    });
    let has_custom_range = stats.query.parameters.period.is_empty();
    view! {
        <div class="stats-controls stack tight">
            <div class="spread screen-only">
                <nav class="tabs" aria-label=t!("period")>{period_tabs}</nav>
                {live_updates}
            </div>
            <details open=has_custom_range>
                <summary>{describe_range(&stats)}</summary>
                <RangeForm stats=stats.clone() />
            </details>
            <Filters stats=stats.clone() />
        </div>
    }
}

/// Renders the link to a preset period, which replaces any custom range and interval.
fn render_period_tab(stats: &StatsView, period: &str) -> AnyView {
    let url = stats.url_with(|query| {
        query.parameters.period = period.to_owned();
        query.parameters.from.clear();
        query.parameters.to.clear();
        query.parameters.interval.clear();
    });
    let aria_current = (stats.query.parameters.period == period).then_some("true");
    view! { <a href=url aria-current=aria_current>{labels::period(period)}</a> }.into_any()
}

/// Returns the last second within the view's range, whose end is exclusive.
fn last_second(stats: &StatsView) -> Timestamp {
    stats.report.to - SignedDuration::from_secs(1)
}

/// Names the first and last day of the range, or its only day.
fn describe_range(stats: &StatsView) -> String {
    let pattern = t!("format-date");
    let first_day = stats.format_time(stats.report.from, &pattern);
    let last_day = stats.format_time(last_second(stats), &pattern);
    if first_day == last_day {
        first_day
    } else {
        format!("{first_day} – {last_day}")
    }
}

/// The form for a custom range. Its fields show what was typed, or else the current range.
#[component]
fn RangeForm(stats: Arc<StatsView>) -> impl IntoView {
    let StatsParameters {
        mut from,
        mut to,
        tag,
        ..
    } = stats.query.parameters.clone();
    if from.is_empty() {
        from = stats.format_time(stats.report.from, DATE_INPUT_FORMAT);
    }
    if to.is_empty() {
        to = stats.format_time(last_second(&stats), DATE_INPUT_FORMAT);
    }
    // The form's fields replace the whole query, so hidden ones preserve the tag and the filters.
    let tag_field = (!tag.is_empty()).then(|| view! { <Hidden name="tag" value=tag /> });
    let filter_fields = stats
        .request
        .filters
        .iter()
        .map(|filter| view! { <Hidden name=filter.dimension.name() value=filter.value.clone() /> })
        .collect_view();
    view! {
        <GetForm route=stats.route() class="range screen-only">
            <Field name="from" label=t!("range-from") value=from kind="date" />
            <Field name="to" label=t!("range-to") value=to kind="date" />
            {tag_field}
            {filter_fields}
            <button>{t!("apply")}</button>
        </GetForm>
    }
}

/// The active filters, each as a link that removes it.
#[component]
fn Filters(stats: Arc<StatsView>) -> impl IntoView {
    let filters = &stats.request.filters;
    if filters.is_empty() {
        return None;
    }
    let links = filters
        .iter()
        .map(|filter| render_filter(&stats, filter.dimension, &filter.value))
        .collect_view();
    Some(view! { <div class="actions">{links}</div> })
}

fn render_filter(stats: &StatsView, dimension: Dimension, value: &str) -> AnyView {
    let dimension_label = labels::dimension(dimension);
    let value_label = labels::value(dimension, value);
    let text = format!("{dimension_label}: {value_label}");
    let url = stats.url_with(|query| query.parameters.filter_mut(dimension).clear());
    let label = t!("remove-filter", filter = text.as_str());
    view! { <a class="badge filter" href=url aria-label=label>{format!("{text} ×")}</a> }.into_any()
}

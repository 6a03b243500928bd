//! The controls above the statistics, which choose the time range and remove filters.

use std::sync::Arc;

use duan_core::stats::{PERIODS, StatsParameters};
use jiff::{SignedDuration, Timestamp};
use leptos::prelude::*;

use super::{StatsView, endpoints, labels};
use crate::components::{
    Calendar, Field, GetForm, Icon, LiveSwitch, Symbol, filter_chip, hidden_fields,
};
use crate::web::text::t;
use crate::web::{FormError, viewer};

/// An HTML date input takes its value in this format.
const DATE_INPUT_FORMAT: &str = "%Y-%m-%d";

/// The date range, the chips of the filters, and the switch for live updates.
#[component]
pub fn Controls(stats: Arc<StatsView>) -> impl IntoView {
    let live_switch = stats.is_for_member().then(|| {
        let totals = endpoints::totals_json(stats.report.totals);
        view! { <LiveSwitch events_url=stats.resource_url("live") totals /> }
    });
    let chips = stats
        .request
        .filters
        .iter()
        .map(|filter| {
            let url = stats.url_with(|query| query.parameters.filter_mut(filter.dimension).clear());
            filter_chip(
                labels::dimension(filter.dimension),
                stats.label_of(filter.dimension, &filter.value),
                url,
            )
        })
        .collect_view();
    let event_chip = stats.request.event.clone().map(|event| {
        filter_chip(
            t!("event"),
            event,
            stats.url_with(|query| query.parameters.event.clear()),
        )
    });
    view! {
        <div class="stats-controls">
            <DateRange stats=stats.clone() />
            {chips}
            {event_chip}
            {live_switch}
        </div>
    }
}

/// A button with the current range, which opens the preset periods beside a calendar.
#[component]
fn DateRange(stats: Arc<StatsView>) -> impl IntoView {
    let period = &stats.query.parameters.period;
    let name = (!period.is_empty()).then(|| labels::period(period));
    let presets = PERIODS.map(|period| render_preset(&stats, period));
    // No page can open a popover, so dates that were refused stand in the page with their error.
    let has_error = FormError::is_in_groups(&["from", "to"]);
    let key = format!("range {has_error}");
    view! {
        <button id="range-button" type="button" popovertarget="range">
            <Icon symbol=Symbol::Calendar />
            {name}
            <span class:muted=!period.is_empty()>{describe_range(&stats)}</span>
            <Icon symbol=Symbol::Expand />
        </button>
        <div id="range" class="menu date-range" popover=(!has_error).then_some("auto") data-key=key>
            <nav aria-label=t!("period")>{presets}</nav>
            <RangeForm stats=stats.clone() />
        </div>
    }
}

/// Renders the link to a preset period, which replaces any custom range and interval.
fn render_preset(stats: &StatsView, period: &str) -> AnyView {
    let url = stats.url_with(|query| {
        query.parameters = without_range(&query.parameters);
        query.parameters.period = period.to_owned();
    });
    let aria_current = (stats.query.parameters.period == period).then_some("true");
    view! { <a href=url aria-current=aria_current>{labels::period(period)}</a> }.into_any()
}

fn without_range(parameters: &StatsParameters) -> StatsParameters {
    StatsParameters {
        period: String::new(),
        from: String::new(),
        to: String::new(),
        interval: String::new(),
        ..parameters.clone()
    }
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
        mut from, mut to, ..
    } = stats.query.parameters.clone();
    if from.is_empty() {
        from = stats.format_time(stats.report.from, DATE_INPUT_FORMAT);
    }
    if to.is_empty() {
        to = stats.format_time(last_second(&stats), DATE_INPUT_FORMAT);
    }
    // The form's fields replace the whole query, so hidden ones keep the tag, the filters and the metric.
    let other_parameters = hidden_fields(&without_range(&stats.query.parameters));
    let metric = hidden_fields(&stats.query.plot);
    let today = stats.format_time(viewer().duan.now(), DATE_INPUT_FORMAT);
    view! {
        <GetForm route=stats.route() class="range">
            <Calendar today />
            <Field name="from" label=t!("range-from") value=from kind="date" />
            <Field name="to" label=t!("range-to") value=to kind="date" />
            {other_parameters}
            {metric}
            <button>{t!("apply")}</button>
        </GetForm>
    }
}

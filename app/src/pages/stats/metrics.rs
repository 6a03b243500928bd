//! The headline metrics. Each is shown as a tab that makes the chart plot it.

use std::cmp::Ordering;
use std::sync::Arc;

use duan_core::model::clicks::ClickMetrics;
use duan_core::model::conversions::{Currency, Money, Outcome};
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use super::StatsView;
use crate::web::text::{self, t};

/// What the chart plots. The query parameter `metric` holds its serialised name.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    #[default]
    Clicks,
    Visitors,
    QrScans,
    Bots,
    Conversions,
    Revenue,
}

impl Metric {
    const ALL: [Self; 6] = [
        Self::Clicks,
        Self::Visitors,
        Self::QrScans,
        Self::Bots,
        Self::Conversions,
        Self::Revenue,
    ];

    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// Whether it tells what clicks have led to.
    pub fn is_outcome(self) -> bool {
        matches!(self, Self::Conversions | Self::Revenue)
    }

    /// Returns the metric's name in the viewer's language.
    pub fn label(self) -> String {
        match self {
            Self::Clicks => t!("clicks"),
            Self::Visitors => t!("visitors"),
            Self::QrScans => t!("qr-scans"),
            Self::Bots => t!("bots"),
            Self::Conversions => t!("conversions"),
            Self::Revenue => t!("revenue"),
        }
    }
}

/// A metric, with the currency that revenue needs to be one number.
#[derive(Clone, Copy, Default)]
pub struct Measure {
    pub metric: Metric,
    /// This is set for revenue only.
    pub currency: Option<Currency>,
}

impl Measure {
    pub fn value_in(self, metrics: ClickMetrics, outcome: &Outcome) -> i64 {
        match self.metric {
            Metric::Clicks => metrics.clicks,
            Metric::Visitors => metrics.visitors,
            Metric::QrScans => metrics.qr_scans,
            Metric::Bots => metrics.bots,
            Metric::Conversions => outcome.conversions,
            Metric::Revenue => self
                .currency
                .map_or(0, |currency| outcome.revenue.in_currency(currency).amount),
        }
    }

    /// Returns the number by which a list ranks a value with these visits and this outcome.
    pub fn rank_of(self, visits: i64, outcome: &Outcome) -> i64 {
        if self.metric.is_outcome() {
            self.value_in(ClickMetrics::default(), outcome)
        } else {
            visits
        }
    }

    pub fn format(self, value: i64) -> String {
        match self.currency {
            Some(currency) => Money {
                currency,
                amount: value,
            }
            .to_string(),
            None => text::number(value),
        }
    }

    /// Returns the value that people read as 1, such as 100 for an amount in cents.
    pub fn unit(self) -> i64 {
        self.currency
            .map_or(1, |currency| 10_i64.pow(currency.decimals()))
    }
}

/// A tab for each metric, with its total and how that compares with the previous period.
#[component]
pub fn MetricTabs(stats: Arc<StatsView>) -> impl IntoView {
    let measures = Metric::ALL
        .into_iter()
        .filter_map(|metric| stats.measure_of(metric));
    let tabs = measures
        .map(|measure| render_tab(&stats, measure))
        .collect_view();
    view! { <div class="figures">{tabs}</div> }
}

fn render_tab(stats: &StatsView, measure: Measure) -> AnyView {
    let report = &stats.report;
    let no_conversions = Default::default();
    let conversions = stats.conversions().unwrap_or(&no_conversions);
    let value = measure.value_in(report.metrics, &conversions.total);
    let change = report.previous.map(|previous| {
        describe_change(
            measure,
            value,
            measure.value_in(previous, &conversions.previous),
        )
    });
    let detail = match measure.metric {
        Metric::Conversions => conversions
            .total
            .rate(report.metrics.clicks)
            .map(|rate| t!("rate-of-clicks", rate = text::percentage(rate))),
        Metric::Revenue => describe_other_currencies(stats, measure),
        _ => None,
    };
    let detail = detail.map(|text| view! { <span class="hint">{text}</span> });
    let url = stats.url_with(|query| query.select_metric(measure.metric));
    let aria_current = (measure.metric == stats.measure().metric).then_some("true");
    view! {
        <a href=url aria-current=aria_current class:money=measure.currency.is_some()>
            <span>{measure.metric.label()}</span>
            <strong class="figure">{measure.format(value)}</strong>
            {detail}
            <span class="hint">{change}</span>
        </a>
    }
    .into_any()
}

fn describe_other_currencies(stats: &StatsView, measure: Measure) -> Option<String> {
    let others = stats
        .revenue()
        .iter()
        .filter(|sum| Some(sum.currency) != measure.currency);
    let amounts: Vec<String> = describe_sums(others.copied().collect())
        .iter()
        .map(|text| text.replace(' ', "\u{A0}"))
        .collect();
    (!amounts.is_empty()).then(|| t!("other-currencies", amounts = amounts.join(" · ")))
}

/// Writes out the first few sums, and says how many more there are.
pub(super) fn describe_sums(mut sums: Vec<Money>) -> Vec<String> {
    const MAX_SUMS: usize = 3;
    let hidden = if sums.len() > MAX_SUMS {
        sums.split_off(MAX_SUMS - 1)
    } else {
        Vec::new()
    };
    let shown = sums.iter().map(ToString::to_string);
    let more = (!hidden.is_empty()).then(|| t!("more-currencies", count = hidden.len()));
    shown.chain(more).collect()
}

/// Says by what percentage a value has risen or fallen since the previous period.
fn describe_change(measure: Measure, value: i64, previous: i64) -> String {
    if previous == 0 {
        return t!("previous-none");
    }
    let percent = ((value as f64 - previous as f64) / previous.abs() as f64 * 100.0).round() as i64;
    let sign = match percent.cmp(&0) {
        Ordering::Less => "↓",
        Ordering::Equal => "±",
        Ordering::Greater => "↑",
    };
    t!(
        "previous-change",
        change = format!("{sign} {}%", text::number(percent.abs())),
        previous = measure
            .format(previous)
            .trim_end_matches(|letter: char| !letter.is_ascii_digit())
    )
}

//! The four headline metrics. Each is shown as a tab that makes the chart plot it.

use std::cmp::Ordering;
use std::sync::Arc;

use duan_core::model::clicks::ClickMetrics;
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
}

impl Metric {
    const ALL: [Self; 4] = [Self::Clicks, Self::Visitors, Self::QrScans, Self::Bots];

    /// Picks this metric's value out of all four.
    pub fn value_in(self, metrics: ClickMetrics) -> i64 {
        match self {
            Self::Clicks => metrics.clicks,
            Self::Visitors => metrics.visitors,
            Self::QrScans => metrics.qr_scans,
            Self::Bots => metrics.bots,
        }
    }

    /// Returns the metric's name in the viewer's language.
    pub fn label(self) -> String {
        match self {
            Self::Clicks => t!("clicks"),
            Self::Visitors => t!("visitors"),
            Self::QrScans => t!("qr-scans"),
            Self::Bots => t!("bots"),
        }
    }
}

/// A tab for each metric, with its total and how that compares with the previous period.
#[component]
pub fn MetricTabs(stats: Arc<StatsView>) -> impl IntoView {
    let tabs = Metric::ALL.map(|metric| render_tab(&stats, metric));
    view! { <div class="figures">{tabs}</div> }
}

fn render_tab(stats: &StatsView, metric: Metric) -> AnyView {
    let value = metric.value_in(stats.report.metrics);
    let change = stats
        .report
        .previous
        .map(|previous| describe_change(value, metric.value_in(previous)));
    let url = stats.url_with(|query| query.select_metric(metric));
    let aria_current = (metric == stats.query.metric).then_some("true");
    view! {
        <a href=url aria-current=aria_current>
            <span>{metric.label()}</span>
            <strong class="figure">{text::number(value)}</strong>
            <span class="hint">{change}</span>
        </a>
    }
    .into_any()
}

/// Says by what percentage a value has risen or fallen since the previous period.
fn describe_change(value: i64, previous: i64) -> String {
    if previous == 0 {
        return t!("previous-none");
    }
    let percent = ((value - previous) as f64 / previous as f64 * 100.0).round() as i64;
    let sign = match percent.cmp(&0) {
        Ordering::Less => "↓",
        Ordering::Equal => "±",
        Ordering::Greater => "↑",
    };
    t!(
        "previous-change",
        change = format!("{sign} {}%", text::number(percent.abs())),
        previous = text::number(previous)
    )
}

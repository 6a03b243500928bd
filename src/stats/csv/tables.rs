//! The rows of the CSV files that are made from one report.

use super::format_local_time;
use crate::i18n::Language;
use crate::model::clicks::{ClickMetrics, Dimension};
use crate::model::conversions::{Currency, Outcome};
use crate::stats::{IntervalMetrics, RankedValue, StatsReport, StatsRequest, ValueOutcome};
use crate::tables::spreadsheet::{Cells, to_cells};
use crate::{Duan, Result};

const METRIC_COLUMNS: [&str; 4] = ["clicks", "visitors", "qr_scans", "bots"];
const REVENUE_PREFIX: &str = "revenue_";

/// The columns that end a table if its report has conversions. Each currency has its own, with
/// amounts in its main unit, as a spreadsheet expects them.
#[derive(Default)]
pub(super) struct OutcomeColumns {
    /// This is `None` if there are no such columns.
    currencies: Option<Vec<Currency>>,
    has_rate: bool,
}

impl OutcomeColumns {
    pub fn of(report: &StatsReport) -> Self {
        let amounts = report
            .conversions
            .as_ref()
            .map(|conversions| conversions.total.revenue.amounts());
        Self {
            currencies: amounts.map(|amounts| amounts.iter().map(|money| money.currency).collect()),
            has_rate: true,
        }
    }

    pub fn heading(&self) -> Cells {
        self.row(
            "conversions".to_owned(),
            "conversion_rate".to_owned(),
            |currency| format!("{REVENUE_PREFIX}{}", currency.code()),
        )
    }

    pub fn cells(&self, outcome: &Outcome, clicks: i64) -> Cells {
        let rate = outcome.rate(clicks).map(|rate| format!("{rate:.6}"));
        self.row(
            outcome.conversions.to_string(),
            rate.unwrap_or_default(),
            |currency| outcome.revenue.in_currency(currency).decimal(),
        )
    }

    fn row(
        &self,
        conversions: String,
        rate: String,
        revenue: impl Fn(Currency) -> String,
    ) -> Cells {
        let Some(currencies) = &self.currencies else {
            return Cells::new();
        };
        let counts = [conversions]
            .into_iter()
            .chain(self.has_rate.then_some(rate));
        counts
            .chain(currencies.iter().copied().map(revenue))
            .collect()
    }
}

/// Returns the positions of the columns of revenue under this heading.
pub(super) fn revenue_columns(heading: &[String]) -> Vec<usize> {
    (0..heading.len())
        .filter(|column| heading[*column].starts_with(REVENUE_PREFIX))
        .collect()
}

fn metric_cells(metrics: ClickMetrics) -> Cells {
    [
        metrics.clicks,
        metrics.visitors,
        metrics.qr_scans,
        metrics.bots,
    ]
    .map(|count| count.to_string())
    .into()
}

pub(super) fn series(report: &StatsReport, request: &StatsRequest) -> Result<Vec<Cells>> {
    let columns = OutcomeColumns {
        has_rate: false,
        ..OutcomeColumns::of(report)
    };
    let mut rows = vec![
        [
            to_cells(["start"]),
            to_cells(METRIC_COLUMNS),
            columns.heading(),
        ]
        .concat(),
    ];
    for IntervalMetrics {
        start,
        metrics,
        outcome,
    } in report.series(report.interval(request), request)?
    {
        let start = vec![format_local_time(start, &request.zone)];
        rows.push(
            [
                start,
                metric_cells(metrics),
                columns.cells(&outcome, metrics.clicks),
            ]
            .concat(),
        );
    }
    Ok(rows)
}

pub(super) fn ranking(report: &StatsReport, dimension: Dimension) -> Vec<Cells> {
    let count_heading = match dimension {
        Dimension::Bot => "visits",
        _ => "clicks",
    };
    let columns = if dimension.lists_conversions() {
        OutcomeColumns::of(report)
    } else {
        OutcomeColumns::default()
    };
    let mut rows = vec![
        [
            to_cells([dimension.name(), count_heading]),
            columns.heading(),
        ]
        .concat(),
    ];
    for RankedValue {
        value,
        count,
        outcome,
    } in report.ranking(dimension)
    {
        rows.push(
            [
                vec![value.clone(), count.to_string()],
                columns.cells(outcome, *count),
            ]
            .concat(),
        );
    }
    rows
}

pub(super) fn events(report: &StatsReport) -> Vec<Cells> {
    let columns = OutcomeColumns::of(report);
    let mut rows = vec![[to_cells(["event"]), columns.heading()].concat()];
    for ValueOutcome { value, outcome } in report
        .conversions
        .iter()
        .flat_map(|conversions| &conversions.events)
    {
        rows.push(
            [
                vec![value.clone()],
                columns.cells(outcome, report.metrics.clicks),
            ]
            .concat(),
        );
    }
    rows
}

pub(super) fn channels(duan: &Duan, report: &StatsReport) -> Vec<Cells> {
    let columns = OutcomeColumns::of(report);
    let mut rows = vec![
        [
            to_cells(["name", "short_url"]),
            to_cells(METRIC_COLUMNS),
            columns.heading(),
        ]
        .concat(),
    ];
    let may_show_titles = true;
    for (channel, name) in report
        .channels
        .iter()
        .zip(report.channel_names(Language::default(), may_show_titles))
    {
        let names = vec![name, duan.short_url(&channel.link)];
        let outcome = columns.cells(&channel.outcome, channel.metrics.clicks);
        rows.push([names, metric_cells(channel.metrics), outcome].concat());
    }
    rows
}

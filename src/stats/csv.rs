//! Serves statistics as CSV files: the time series, any ranking, or the individual clicks.

use std::sync::Arc;

use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::scan::{BlockPages, ClickSelector, ClickWithSlug, with_slugs};
use super::tally::{Detail, Tally};
use super::{IntervalMetrics, RankedLink, RankedValue, StatsReport, StatsRequest, report};
use crate::model::clicks::{Audience, Click, Dimension, Subject};
use crate::model::error::RefusalKind;
use crate::model::time;
use crate::store::ReportConnection;
use crate::store::clicks::blocks::Order;
use crate::tables::spreadsheet::{BYTE_ORDER_MARK, Cells, encode_csv, to_cells};
use crate::{Duan, Error, Result, message};

/// What a CSV file holds.
#[derive(Clone, Copy)]
enum View {
    /// A row for each individual click.
    Clicks,
    /// A part of a [`StatsReport`].
    Report(ReportTable),
}

#[derive(Clone, Copy)]
enum ReportTable {
    Series,
    TopLinks,
    Ranking(Dimension),
}

impl View {
    fn all() -> impl Iterator<Item = Self> {
        let tables = [ReportTable::Series, ReportTable::TopLinks]
            .into_iter()
            .chain(Dimension::ALL.map(ReportTable::Ranking));
        std::iter::once(Self::Clicks).chain(tables.map(Self::Report))
    }

    fn file_name(self) -> String {
        let stem = match self {
            Self::Clicks => "clicks",
            Self::Report(ReportTable::Series) => "series",
            Self::Report(ReportTable::TopLinks) => "top_links",
            Self::Report(ReportTable::Ranking(dimension)) => dimension.list_name(),
        };
        format!("{stem}.csv")
    }

    /// Finds the view with this file name, or fails with a list of all names.
    fn from_file_name(name: &str) -> Result<Self> {
        if let Some(view) = Self::all().find(|view| view.file_name() == name) {
            return Ok(view);
        }
        let names: Vec<String> = Self::all().map(Self::file_name).collect();
        Err(Error::refused(
            RefusalKind::NotFound,
            message!("not-a-choice", choices = names.join(", ")),
        ))
    }
}

/// Responds with a download of the file called `name`, such as `countries.csv`. With
/// `for_spreadsheets`, the file starts with a byte order mark.
pub async fn download(
    duan: &Arc<Duan>,
    subject: &Subject,
    request: StatsRequest,
    name: &str,
    for_spreadsheets: bool,
) -> Result<Response> {
    let prefix = if for_spreadsheets {
        BYTE_ORDER_MARK.as_bytes()
    } else {
        &[]
    };
    let body = match View::from_file_name(name)? {
        View::Clicks => stream_clicks(duan.clone(), subject, request, prefix).await?,
        View::Report(table) => {
            let report = report(duan, subject, &request).await?;
            let rows = match table {
                ReportTable::Series => series_rows(&report, &request)?,
                ReportTable::TopLinks => top_link_rows(duan, &report),
                ReportTable::Ranking(dimension) => ranking_rows(&report, dimension),
            };
            Body::from([prefix, &encode_csv(rows)?].concat())
        }
    };
    let disposition = format!("attachment; filename=\"{name}\"");
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
        (header::CONTENT_DISPOSITION, &disposition),
    ];
    Ok((headers, body).into_response())
}

fn series_rows(report: &StatsReport, request: &StatsRequest) -> Result<Vec<Cells>> {
    let mut rows = vec![to_cells([
        "start", "clicks", "visitors", "qr_scans", "bots",
    ])];
    for IntervalMetrics { start, metrics } in report.series(report.interval(request), request)? {
        rows.push(vec![
            format_local_time(start, &request.zone),
            metrics.clicks.to_string(),
            metrics.visitors.to_string(),
            metrics.qr_scans.to_string(),
            metrics.bots.to_string(),
        ]);
    }
    Ok(rows)
}

fn ranking_rows(report: &StatsReport, dimension: Dimension) -> Vec<Cells> {
    let count_heading = match dimension {
        Dimension::Bot => "visits",
        _ => "clicks",
    };
    let mut rows = vec![to_cells([dimension.name(), count_heading])];
    for RankedValue { value, count } in report.ranking(dimension) {
        rows.push(vec![value.clone(), count.to_string()]);
    }
    rows
}

fn top_link_rows(duan: &Duan, report: &StatsReport) -> Vec<Cells> {
    let mut rows = vec![to_cells(["short_url", "title", "url", "clicks"])];
    for RankedLink { link, clicks } in &report.top_links {
        let short_url = link.short_url(&duan.config.public_url);
        let title = link.title.as_deref().unwrap_or_default();
        rows.push(to_cells([
            &short_url,
            title,
            &link.url,
            &clicks.to_string(),
        ]));
    }
    rows
}

/// Streams the individual clicks, with `prefix` before the heading. Each page of blocks is a job of
/// its own in the report queue, so that a slow client ties up neither memory nor a connection.
async fn stream_clicks(
    duan: Arc<Duan>,
    subject: &Subject,
    request: StatsRequest,
    prefix: &[u8],
) -> Result<Body> {
    let audience = subject.audience;
    let subject = subject.clone();
    let reader = duan
        .store
        .report(audience, move |db| ClickReader::open(db, subject, request))
        .await?;

    let heading = [prefix, &encode_csv([click_heading()])?].concat();
    let rows = stream::try_unfold(reader, move |reader| {
        let store = duan.store.clone();
        async move {
            store
                .report(Audience::Download, move |db| reader.next_rows(db))
                .await
        }
    });
    Ok(Body::from_stream(stream::iter([Ok(heading)]).chain(rows)))
}

/// The state of a download of individual clicks between two pages.
struct ClickReader {
    selector: ClickSelector,
    pages: BlockPages,
    zone: TimeZone,
}

impl ClickReader {
    /// Finds the days that have clicks to download, and starts at the oldest.
    async fn open(
        mut db: ReportConnection,
        subject: Subject,
        request: StatsRequest,
    ) -> Result<Self> {
        let selector = ClickSelector::new(&mut db, &subject, &request).await?;
        let tally = Tally::from_summaries(&mut db, &selector, Detail::Metrics).await?;
        Ok(Self {
            selector,
            pages: BlockPages::new(
                subject.workspace,
                tally.days_with_blocks,
                Order::OldestFirst,
            ),
            zone: request.zone,
        })
    }

    /// Returns the CSV text of the next page's clicks, and the reader for the pages after it, as
    /// `try_unfold` expects them.
    async fn next_rows(mut self, mut db: ReportConnection) -> Result<Option<(Vec<u8>, Self)>> {
        let Some(page) = self.pages.next(&mut db).await? else {
            return Ok(None);
        };
        let clicks = self.selector.select_clicks(&page.blocks, page.day)?;
        let clicks = with_slugs(&mut db, clicks).await?;
        let rows = clicks
            .iter()
            .map(|ClickWithSlug { click, slug }| click_row(click, slug, &self.zone));
        let text = encode_csv(rows)?;
        Ok(Some((text, self)))
    }
}

fn click_heading() -> Cells {
    let columns = ["time", "slug", "kind", "first_of_visitor", "qr_scan"];
    let dimensions = Dimension::ALL.map(Dimension::name);
    to_cells(columns.into_iter().chain(dimensions))
}

fn click_row(click: &Click, slug: &str, zone: &TimeZone) -> Cells {
    let time = format_local_time(time::from_second(click.second), zone);
    let kind = if click.is_bot { "bot" } else { "person" };
    let is_first = if click.is_first { "1" } else { "0" };
    let is_scan = if click.is_scan { "1" } else { "0" };
    let columns = [time.as_str(), slug, kind, is_first, is_scan];
    let values = Dimension::ALL.map(|dimension| click.value(dimension));
    to_cells(columns.into_iter().chain(values))
}

/// Formats a time as RFC 3339 with the zone's offset.
fn format_local_time(time: Timestamp, zone: &TimeZone) -> String {
    time.display_with_offset(zone.to_offset(time)).to_string()
}

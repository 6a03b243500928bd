//! Serves statistics as CSV files: the time series, any ranking, or the individual clicks and conversions.

mod clicks;
mod conversions;
mod tables;

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use self::tables::OutcomeColumns;
use super::building::rank_all_links;
use super::tally::LinkClicks;
use super::{RankedLink, StatsReport, StatsRequest};
use super::{ranking, report};
use crate::model::clicks::{Audience, Dimension, Scope, Subject};
use crate::model::error::RefusalKind;
use crate::model::links::LinkId;
use crate::model::public_url::PublicUrl;
use crate::tables::spreadsheet::{
    BYTE_ORDER_MARK, Cells, encode_csv, encode_csv_with_amounts, to_cells,
};
use crate::{Duan, Error, Result, message};

/// The links of `top_links.csv` are read this many at a time.
const LINKS_PER_PAGE: usize = 1024;

/// What a CSV file holds.
#[derive(Clone, Copy)]
enum View {
    /// A row for each individual click.
    Clicks,
    /// A row for each link that has clicks.
    TopLinks,
    Series,
    /// A row for each individual conversion.
    Conversions,
    Events,
    Channels,
    Ranking(Dimension),
}

impl View {
    fn all() -> impl Iterator<Item = Self> {
        [
            Self::Clicks,
            Self::Series,
            Self::TopLinks,
            Self::Conversions,
            Self::Events,
            Self::Channels,
        ]
        .into_iter()
        .chain(Dimension::ALL.map(Self::Ranking))
    }

    fn file_name(self) -> String {
        let stem = match self {
            Self::Clicks => "clicks",
            Self::Series => "series",
            Self::TopLinks => "top_links",
            Self::Conversions => "conversions",
            Self::Events => "events",
            Self::Channels => "channels",
            Self::Ranking(dimension) => dimension.list_name(),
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
    let whole = |rows: Vec<Cells>| {
        let amount_columns = tables::revenue_columns(&rows[0]);
        Ok::<_, Error>(Body::from(
            [prefix, &encode_csv_with_amounts(rows, &amount_columns)?].concat(),
        ))
    };
    let load_report = async || report(duan, subject, &request).await;
    let body = match View::from_file_name(name)? {
        View::Clicks => clicks::stream(duan.clone(), subject, request, prefix).await?,
        View::TopLinks => {
            let report = load_report().await?;
            stream_links(duan.clone(), subject, request, report, prefix).await?
        }
        View::Conversions => conversions::stream(duan.clone(), subject, request, prefix).await?,
        View::Series => whole(tables::series(&*load_report().await?, &request)?)?,
        View::Events => whole(tables::events(&*load_report().await?))?,
        View::Channels => whole(tables::channels(duan, &*load_report().await?))?,
        View::Ranking(dimension) => whole(tables::ranking(&*load_report().await?, dimension))?,
    };
    let disposition = format!("attachment; filename=\"{name}\"");
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
        (header::CONTENT_DISPOSITION, &disposition),
    ];
    Ok((headers, body).into_response())
}

/// Streams all links that have clicks, with `prefix` before the heading. Only their ids and clicks
/// are held in memory, and each page of them is labelled by a job of its own in the report queue.
async fn stream_links(
    duan: Arc<Duan>,
    subject: &Subject,
    request: StatsRequest,
    report: Arc<StatsReport>,
    prefix: &[u8],
) -> Result<Body> {
    let workspace = subject.workspace;
    let audience = subject.audience;
    let subject = subject.clone();
    let rank = async move |mut db| rank_all_links(&mut db, &subject, &request).await;
    let mut links = duan.store.report(audience, rank).await?;
    // A link can have conversions within the range from clicks before it.
    if let Some(conversions) = report
        .conversions
        .as_ref()
        .filter(|_| !matches!(report.scope, Scope::Link(_)))
    {
        let mut unclicked: BTreeSet<LinkId> = conversions.by_link.keys().copied().collect();
        for entry in &links {
            unclicked.remove(&entry.link);
        }
        links.extend(
            unclicked
                .into_iter()
                .map(|link| LinkClicks { link, clicks: 0 }),
        );
    }

    let mut heading = to_cells(["short_url", "title", "url", "clicks"]);
    heading.extend(OutcomeColumns::of(&report).heading());
    let amount_columns = tables::revenue_columns(&heading);
    let heading = [prefix, &encode_csv([heading])?].concat();
    let rows = stream::iter(links)
        .chunks(LINKS_PER_PAGE)
        .then(move |page| {
            let duan = duan.clone();
            let report = report.clone();
            let amount_columns = amount_columns.clone();
            async move {
                let label =
                    async move |mut db| ranking::label_links(&mut db, workspace, &page).await;
                let links = duan.store.report(Audience::Download, label).await?;
                let rows = links
                    .iter()
                    .map(|link| link_row(link, &report, &duan.config.public_url));
                encode_csv_with_amounts(rows, &amount_columns)
            }
        });
    Ok(Body::from_stream(stream::iter([Ok(heading)]).chain(rows)))
}

fn link_row(
    RankedLink { link, clicks }: &RankedLink,
    report: &StatsReport,
    public_url: &PublicUrl,
) -> Cells {
    let short_url = link.short_url(public_url);
    let title = link.title.as_deref().unwrap_or_default();
    let mut cells = to_cells([&short_url, title, &link.url, &clicks.to_string()]);
    if let Some(conversions) = &report.conversions {
        cells.extend(OutcomeColumns::of(report).cells(&conversions.of_link(link.id), *clicks));
    }
    cells
}

/// Formats a time as RFC 3339 with the zone's offset.
fn format_local_time(time: Timestamp, zone: &TimeZone) -> String {
    time.display_with_offset(zone.to_offset(time)).to_string()
}

//! Any view of statistics as a CSV file.

use std::sync::Arc;

use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::gather::{Detail, Tally};
use super::report::wanted_seconds;
use super::scan::{BlockPages, Sieve, with_slugs};
use super::{StatsReport, StatsRequest, report};
use crate::model::clicks::{Audience, Click, Dimension, Subject};
use crate::model::error::RefusalKind;
use crate::model::time;
use crate::store::ReportConnection;
use crate::store::clicks::blocks::Order;
use crate::tables::spreadsheet::{BYTE_ORDER_MARK, Cells, cells, write};
use crate::{Duan, Error, Result, message};

/// The file called `name`, such as `countries.csv`. `for_spreadsheets` adds a byte order mark.
pub async fn file(
    duan: &Arc<Duan>,
    subject: &Subject,
    request: StatsRequest,
    name: &str,
    for_spreadsheets: bool,
) -> Result<Response> {
    let view = name.strip_suffix(".csv").unwrap_or_default();
    let start = if for_spreadsheets {
        BYTE_ORDER_MARK.as_bytes()
    } else {
        &[]
    };
    let whole = |rows: Vec<Cells>| Ok::<Body, Error>([start, &write(rows)?].concat().into());
    let body = match (
        view,
        Dimension::ALL
            .into_iter()
            .find(|dimension| dimension.list_name() == view),
    ) {
        ("clicks", _) => single_clicks(duan.clone(), subject, request, start).await?,
        ("series", _) => whole(series(&*report(duan, subject, &request).await?, &request)?)?,
        ("top_links", _) => whole(top_links(duan, &*report(duan, subject, &request).await?))?,
        (_, Some(dimension)) => {
            whole(ranking(&*report(duan, subject, &request).await?, dimension))?
        }
        _ => {
            let views = ["clicks", "series", "top_links"]
                .into_iter()
                .chain(Dimension::ALL.map(Dimension::list_name));
            let choices = views
                .map(|view| format!("{view}.csv"))
                .collect::<Vec<_>>()
                .join(", ");
            return Err(Error::refused(
                RefusalKind::NotFound,
                message!("not-a-choice", choices = choices),
            ));
        }
    };
    let disposition = format!("attachment; filename=\"{name}\"");
    Ok((
        [
            (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
            (header::CONTENT_DISPOSITION, &disposition),
        ],
        body,
    )
        .into_response())
}

fn series(report: &StatsReport, request: &StatsRequest) -> Result<Vec<Cells>> {
    let points = report
        .series(report.interval(request), request)?
        .into_iter()
        .map(|(start, figures)| {
            let numbers = [
                figures.clicks,
                figures.visitors,
                figures.qr_scans,
                figures.bots,
            ]
            .map(|number| number.to_string());
            [local(start, &request.zone)]
                .into_iter()
                .chain(numbers)
                .collect()
        });
    Ok([cells(["start", "clicks", "visitors", "qr_scans", "bots"])]
        .into_iter()
        .chain(points)
        .collect())
}

fn ranking(report: &StatsReport, dimension: Dimension) -> Vec<Cells> {
    let heading = cells([
        dimension.name(),
        if dimension == Dimension::Bot {
            "visits"
        } else {
            "clicks"
        },
    ]);
    [heading]
        .into_iter()
        .chain(
            report
                .ranking(dimension)
                .iter()
                .map(|(name, count)| vec![name.clone(), count.to_string()]),
        )
        .collect()
}

fn top_links(duan: &Duan, report: &StatsReport) -> Vec<Cells> {
    let rows = report.top_links.iter().map(|(link, clicks)| {
        let title = link.title.as_deref().unwrap_or_default();
        cells([
            &link.short_url(&duan.config.public_url),
            title,
            &link.url,
            &clicks.to_string(),
        ])
    });
    [cells(["short_url", "title", "url", "clicks"])]
        .into_iter()
        .chain(rows)
        .collect()
}

/// Streamed a page of blocks at a time, so that a slow reader holds neither memory nor a connection.
async fn single_clicks(
    duan: Arc<Duan>,
    subject: &Subject,
    request: StatsRequest,
    start: &[u8],
) -> Result<Body> {
    let audience = subject.audience;
    let subject = subject.clone();
    let reader = duan.store.report(audience, move |mut db| async move {
        let sieve = Sieve::new(
            &mut db,
            &subject,
            wanted_seconds(&request),
            &request.filters,
        )
        .await?;
        let spans = Tally::from_summaries(&mut db, &sieve, Detail::Metrics)
            .await?
            .spans;
        let pages = BlockPages::new(subject.workspace, spans, Order::OldestFirst);
        Ok(ClickReader {
            sieve,
            pages,
            zone: request.zone,
        })
    });
    let reader = reader.await?;

    let heading = ["time", "slug", "kind", "first_of_visitor", "qr_scan"]
        .into_iter()
        .chain(Dimension::ALL.map(Dimension::name));
    let heading = [start, &write(vec![cells(heading)])?].concat();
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

/// How far a download of single clicks has come.
struct ClickReader {
    sieve: Sieve,
    pages: BlockPages,
    zone: TimeZone,
}

impl ClickReader {
    /// The text of the next page's clicks, and the reader for those after them.
    async fn next_rows(mut self, mut db: ReportConnection) -> Result<Option<(Vec<u8>, Self)>> {
        let Some((day, blocks)) = self.pages.next(&mut db).await? else {
            return Ok(None);
        };
        let singles = with_slugs(&mut db, self.sieve.singles(&blocks, day)?).await?;
        let text = write(
            singles
                .iter()
                .map(|(single, slug)| single_row(single, slug, &self.zone)),
        )?;
        Ok(Some((text, self)))
    }
}

fn single_row(single: &Click, slug: &str, zone: &TimeZone) -> Cells {
    let (time, kind) = (
        local(time::from_second(single.second), zone),
        if single.is_bot { "bot" } else { "person" },
    );
    let [is_first, is_scan] =
        [single.is_first, single.is_scan].map(|flag| if flag { "1" } else { "0" });
    cells(
        [time.as_str(), slug, kind, is_first, is_scan]
            .into_iter()
            .chain(single.values.iter().map(|value| &**value)),
    )
}

fn local(time: Timestamp, zone: &TimeZone) -> String {
    time.display_with_offset(zone.to_offset(time)).to_string()
}

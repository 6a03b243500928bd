//! The CSV file of individual clicks.

use std::sync::Arc;

use axum::body::Body;
use futures_util::{StreamExt, stream};
use jiff::tz::TimeZone;

use super::format_local_time;
use crate::clicks::compaction;
use crate::model::clicks::click::day_of;
use crate::model::clicks::removal::Place;
use crate::model::clicks::{Audience, Dimension, Subject};
use crate::model::public_url::PublicUrl;
use crate::model::time;
use crate::stats::scan::{self, BlockPages, ClickSelector, NamedClick, with_names};
use crate::stats::source::ClickSource;
use crate::stats::{StatsRequest, tally};
use crate::store::ReportConnection;
use crate::store::clicks::blocks::{self, Order};
use crate::tables::spreadsheet::{Cells, encode_csv, to_cells};
use crate::{Duan, Result};

/// Streams the individual clicks, with `prefix` before the heading. Each page of blocks is a job of
/// its own in the report queue, so that a slow client ties up neither memory nor a connection.
pub(super) async fn stream(
    duan: Arc<Duan>,
    subject: &Subject,
    request: StatsRequest,
    prefix: &[u8],
) -> Result<Body> {
    // The pages are read at different moments, and a click that left the tail in between would be
    // missed or listed twice. So the download reads only blocks.
    compaction::complete_blocks(&duan, subject.workspace).await?;
    let audience = subject.audience;
    let subject = subject.clone();
    let public_url = duan.config.public_url.clone();
    let open = move |db| ClickReader::open(db, subject, request, public_url);
    let reader = duan.store.report(audience, open).await?;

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
    place: Place,
    pages: BlockPages,
    audience: Audience,
    zone: TimeZone,
    public_url: PublicUrl,
}

impl ClickReader {
    /// Finds the days that have clicks to download, and starts at the oldest.
    async fn open(
        mut db: ReportConnection,
        subject: Subject,
        request: StatsRequest,
        public_url: PublicUrl,
    ) -> Result<Self> {
        let seconds = scan::requested_seconds(&request);
        let first_day = day_of(seconds.start).max(blocks::first_retained_day(&mut db).await?);
        let days = first_day..=day_of(seconds.end - 1);
        let mut source = ClickSource::of_subject(&mut db, &subject, days.clone()).await?;
        source.drop_tail();
        let selector = ClickSelector::new(source, &request);
        let mut spans = tally::find_spans(&mut db, &selector, days).await?;
        for span in spans.values_mut() {
            *span = tally::overlap(span, &seconds);
        }
        Ok(Self {
            selector,
            place: Place::compacted(subject.workspace),
            pages: BlockPages::new(subject.workspace, spans, Order::OldestFirst),
            audience: subject.audience,
            zone: request.zone,
            public_url,
        })
    }

    /// Returns the CSV text of the next page's clicks, and the reader for the pages after it, as
    /// `try_unfold` expects them.
    async fn next_rows(mut self, mut db: ReportConnection) -> Result<Option<(Vec<u8>, Self)>> {
        let Some(blocks) = self.pages.next(&mut db).await? else {
            return Ok(None);
        };
        let blocks = blocks.iter().map(|block| &*block.data);
        let clicks = self.selector.select_clicks(blocks, self.place)?;
        let clicks = with_names(&mut db, clicks).await?;
        let text = encode_csv(clicks.iter().map(|click| self.click_row(click)))?;
        Ok(Some((text, self)))
    }

    fn click_row(&self, NamedClick { click, link }: &NamedClick) -> Cells {
        let time = format_local_time(time::from_second(click.second), &self.zone);
        let kind = if click.is_bot { "bot" } else { "person" };
        let is_first = if click.is_first { "1" } else { "0" };
        let is_scan = if click.is_scan { "1" } else { "0" };
        let columns = [time.as_str(), &link.slug, kind, is_first, is_scan];
        let short_url = link.short_url(&self.public_url);
        // An external id may name the person to whom the link was sent.
        let external_id = link
            .external_id
            .as_deref()
            .filter(|_| self.audience != Audience::Public);
        click_cells(
            columns,
            &short_url,
            |dimension| click.value(dimension),
            external_id.unwrap_or_default(),
        )
    }
}

fn click_heading() -> Cells {
    let columns = ["time", "slug", "kind", "first_of_visitor", "qr_scan"];
    click_cells(columns, "short_url", Dimension::name, "external_id")
}

/// Puts a click's cells in order. The UTM values and the external id come last, so that the columns
/// before them have the positions that programs know.
fn click_cells<'a>(
    first: [&'a str; 5],
    short_url: &'a str,
    value_of: impl Fn(Dimension) -> &'a str,
    external_id: &'a str,
) -> Cells {
    let others = Dimension::ALL
        .into_iter()
        .filter(|dimension| !Dimension::UTM.contains(dimension));
    let before_utm = first
        .into_iter()
        .chain(others.map(&value_of))
        .chain([short_url]);
    to_cells(
        before_utm
            .chain(Dimension::UTM.map(&value_of))
            .chain([external_id]),
    )
}

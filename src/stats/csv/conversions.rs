//! Streams the individual conversions of a subject as CSV, oldest first.

use std::sync::Arc;

use axum::body::Body;
use futures_util::{StreamExt, stream};

use super::format_local_time;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::{Audience, Dimension, Subject};
use crate::model::conversions::Conversion;
use crate::model::links::LinkId;
use crate::model::public_url::PublicUrl;
use crate::stats::StatsRequest;
use crate::stats::conversions::passes;
use crate::stats::scan::requested_seconds;
use crate::store::conversions::Position;
use crate::store::{self, ReportConnection};
use crate::tables::spreadsheet::{Cells, encode_csv, encode_csv_with_amounts, to_cells};
use crate::{Duan, Result};

const ROWS_PER_PAGE: i64 = 1024;
const FIRST_COLUMNS: [&str; 7] = [
    "time",
    "short_url",
    "event",
    "amount",
    "currency",
    "external_id",
    "clicked_at",
];
const AMOUNT_COLUMN: usize = 3;

/// Each page is a job of its own in the report queue, so a slow client holds no connection.
pub(super) async fn stream(
    duan: Arc<Duan>,
    subject: &Subject,
    request: StatsRequest,
    prefix: &[u8],
) -> Result<Body> {
    let owned_subject = subject.clone();
    let find_links = async move |mut db: ReportConnection| {
        Ok(store::clicks::totals::link_ids(&mut db, &owned_subject).await?)
    };
    let reader = Reader {
        workspace: subject.workspace,
        links: duan.store.report(subject.audience, find_links).await?,
        after: Position {
            second: requested_seconds(&request).start,
            id: -1,
        },
        request,
        public_url: duan.config.public_url.clone(),
    };
    let heading = to_cells(
        FIRST_COLUMNS
            .into_iter()
            .chain(dimensions().map(Dimension::name)),
    );
    let heading = [prefix, &encode_csv([heading])?].concat();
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

fn dimensions() -> impl Iterator<Item = Dimension> {
    Dimension::ALL
        .into_iter()
        .filter(|dimension| *dimension != Dimension::Bot)
}

/// The state of a download between two pages.
struct Reader {
    workspace: WorkspaceId,
    /// The wanted links in order of id, or `None` for all.
    links: Option<Vec<LinkId>>,
    after: Position,
    request: StatsRequest,
    public_url: PublicUrl,
}

impl Reader {
    /// Returns the CSV text of the next page, and the reader for the pages after it.
    async fn next_rows(mut self, mut db: ReportConnection) -> Result<Option<(Vec<u8>, Self)>> {
        let end = requested_seconds(&self.request).end;
        let mut page =
            store::conversions::page(&mut db, self.workspace, self.after, end, ROWS_PER_PAGE)
                .await?;
        let Some(last) = page.last() else {
            return Ok(None);
        };
        self.after = Position {
            second: last.happened_at.as_second(),
            id: last.id.0,
        };
        page.retain(|conversion| self.is_wanted(conversion));
        let links: Vec<LinkId> = page.iter().map(|conversion| conversion.link).collect();
        let names = store::links::short_names(&mut db, &links).await?;
        let rows = page.iter().filter_map(|conversion| {
            let short_url = names.get(&conversion.link)?.short_url(&self.public_url);
            Some(self.row(conversion, short_url))
        });
        Ok(Some((
            encode_csv_with_amounts(rows, &[AMOUNT_COLUMN])?,
            self,
        )))
    }

    fn is_wanted(&self, conversion: &Conversion) -> bool {
        let is_listed = self
            .links
            .as_ref()
            .is_none_or(|links| links.binary_search(&conversion.link).is_ok());
        is_listed
            && passes(&self.request, &conversion.event, || {
                conversion.values.each_ref().map(String::as_str)
            })
    }

    fn row(&self, conversion: &Conversion, short_url: String) -> Cells {
        let zone = &self.request.zone;
        let mut cells = vec![
            format_local_time(conversion.happened_at, zone),
            short_url,
            conversion.event.clone(),
            conversion
                .money
                .map(|money| money.decimal())
                .unwrap_or_default(),
            conversion
                .money
                .map(|money| money.currency.code().to_owned())
                .unwrap_or_default(),
            conversion.external_id.clone().unwrap_or_default(),
            format_local_time(conversion.clicked_at, zone),
        ];
        cells.extend(dimensions().map(|dimension| conversion.values[dimension as usize].clone()));
        cells
    }
}

//! Lists single visits by their position, newest first, for clients that draw their own charts.
//!
//! Every day is counted, and only the visits at the wanted positions are unpacked. So the memory
//! does not grow with the number of visits.

use std::collections::BTreeMap;
use std::ops::Range;

use super::scan::{self, ClickSelector, NamedClick, with_names};
use super::source::ClickSource;
use super::{StatsRequest, tally};
use crate::model::clicks::block::{Block, Row};
use crate::model::clicks::click::day_of;
use crate::model::clicks::removal::Place;
use crate::model::clicks::{Click, Subject};
use crate::model::links::LinkId;
use crate::model::paging::Excerpt;
use crate::model::site::DomainId;
use crate::store::{self, ReportConnection};
use crate::{Duan, Result};

pub struct VisitsRequest {
    /// The range of time and the filters.
    pub stats: StatsRequest,
    /// The only domain whose links count.
    pub domain: Option<DomainId>,
    pub includes_bots: bool,
    /// The wanted positions, counted from the newest visit at 0.
    pub positions: Range<usize>,
}

/// Returns the subject's visits at the request's positions. The work waits in the report queue.
pub async fn list(
    duan: &Duan,
    subject: Subject,
    request: VisitsRequest,
) -> Result<Excerpt<NamedClick>> {
    let audience = subject.audience;
    let read =
        move |mut db: ReportConnection| async move { read(&mut db, &subject, &request).await };
    duan.store.report(audience, read).await
}

async fn read(
    db: &mut ReportConnection,
    subject: &Subject,
    request: &VisitsRequest,
) -> Result<Excerpt<NamedClick>> {
    let seconds = scan::requested_seconds(&request.stats);
    let first_retained_day = store::clicks::blocks::first_retained_day(db).await?;
    let days = day_of(seconds.start).max(first_retained_day)..=day_of(seconds.end - 1);
    let links = wanted_links(db, subject, request.domain).await?;
    let source = ClickSource::of_links(db, subject.workspace, links, days.clone()).await?;
    let selector = ClickSelector::new(source, &request.stats);

    let mut clicks = Vec::new();
    let mut total = 0;
    for (day, span) in tally::find_spans(db, &selector, days)
        .await?
        .into_iter()
        .rev()
    {
        let day = Day {
            selector: &selector,
            request,
            day,
            span,
        };
        let first_position = total;
        total += day.count(db).await?;
        if first_position < request.positions.end && total > request.positions.start {
            clicks.extend(day.unpack_wanted(db, first_position).await?);
        }
    }
    Ok(Excerpt {
        items: with_names(db, clicks).await?,
        total,
    })
}

/// Returns the subject's links on the domain in order of id, or `None` for all of the workspace's.
async fn wanted_links(
    db: &mut ReportConnection,
    subject: &Subject,
    domain: Option<DomainId>,
) -> Result<Option<Vec<LinkId>>> {
    let of_subject = store::clicks::totals::link_ids(db, subject).await?;
    let Some(domain) = domain else {
        return Ok(of_subject);
    };
    let mut on_domain = store::links::list::ids_on_domain(db, subject.workspace, domain).await?;
    if let Some(of_subject) = of_subject {
        on_domain.retain(|link| of_subject.binary_search(link).is_ok());
    }
    Ok(Some(on_domain))
}

/// The requested visits of one UTC day.
struct Day<'a> {
    selector: &'a ClickSelector,
    request: &'a VisitsRequest,
    day: i64,
    /// The Unix times within which they lie.
    span: Range<i64>,
}

impl Day<'_> {
    async fn count(&self, db: &mut ReportConnection) -> Result<usize> {
        let mut count = 0;
        self.for_each_block(db, |block, place| count += self.rows(block, place).count())
            .await?;
        Ok(count)
    }

    /// Unpacks the visits at the requested positions. The day's newest visit has `first_position`.
    async fn unpack_wanted(
        &self,
        db: &mut ReportConnection,
        first_position: usize,
    ) -> Result<Vec<Click>> {
        // Blocks are not strictly in order of time, so a counting sort finds each visit's position.
        let mut end_by_second: BTreeMap<i64, usize> = BTreeMap::new();
        self.for_each_block(db, |block, place| {
            for row in self.rows(block, place) {
                *end_by_second.entry(row.second()).or_default() += 1;
            }
        })
        .await?;
        let mut end = first_position;
        for count in end_by_second.values_mut().rev() {
            end += *count;
            *count = end;
        }

        let mut by_position = BTreeMap::new();
        self.for_each_block(db, |block, place| {
            let mut unpack = None;
            for row in self.rows(block, place) {
                let Some(position) = end_by_second.get_mut(&row.second()) else {
                    continue;
                };
                *position -= 1;
                if self.request.positions.contains(position) {
                    let click = unpack.get_or_insert_with(|| block.unpacker())(row);
                    by_position.insert(*position, click);
                }
            }
        })
        .await?;
        Ok(by_position.into_values().collect())
    }

    async fn for_each_block(
        &self,
        db: &mut ReportConnection,
        visit: impl FnMut(&Block, Place) + Send,
    ) -> Result<()> {
        self.selector
            .source
            .for_each_block(db, self.day, &self.span, visit)
            .await
    }

    fn rows<'b>(&self, block: &'b Block, place: Place) -> impl Iterator<Item = Row<'b>> {
        let rows = self.selector.select_rows(block, place);
        rows.filter(|row| self.request.includes_bots || row.metrics().bots == 0)
    }
}

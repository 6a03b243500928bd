//! Builds a report from the roll-ups, single clicks and conversions that it covers.

use std::sync::Arc;

use foldhash::HashMap;
use jiff::tz::TimeZone;

use super::channels::ChannelReport;
use super::conversions::{ConversionReport, ConvertingLink};
use super::periods::{previous_period, range_end, range_start};
use super::ranking::{self, MAX_TOP_LINKS, RankedLink};
use super::recent::recent_clicks;
use super::scan::{self, ClickSelector};
use super::source::{ClickSource, Detail};
use super::tally::{Breakdown, LinkClicks, LinkTimes, Tally};
use super::{StatsReport, StatsRequest};
use crate::model::clicks::click::{DAY_SECONDS, UNKNOWN};
use crate::model::clicks::{ClickMetrics, Counts, Dimension, Scope, Subject};
use crate::model::conversions::Outcome;
use crate::model::links::{Link, LinkId};
use crate::model::time;
use crate::runtime::clock::Clock;
use crate::store::{self, ReportConnection, ReportQuery};
use crate::{Duan, Result};

/// Builds a report. The work waits in the report queue, which refuses it if the queue is full.
pub async fn report(
    duan: &Duan,
    subject: &Subject,
    request: &StatsRequest,
) -> Result<Arc<StatsReport>> {
    let question = ReportQuestion {
        subject: subject.clone(),
        request: request.clone(),
        clock: duan.config.clock.clone(),
    };
    duan.store.shared_report(subject.audience, question).await
}

/// The report queue's job for [`report`]. Equal jobs that wait at the same time run only once.
#[derive(PartialEq)]
struct ReportQuestion {
    subject: Subject,
    request: StatsRequest,
    clock: Clock,
}

impl ReportQuery for ReportQuestion {
    type Output = StatsReport;

    async fn compute(&self, db: &mut ReportConnection) -> Result<StatsReport> {
        let now = self.clock.now().as_second();
        build_report(db, &self.subject, &self.request, now).await
    }
}

/// Reads all parts of a report. The connection sees one snapshot of the database, so the parts
/// agree even while clicks arrive.
async fn build_report(
    db: &mut ReportConnection,
    subject: &Subject,
    request: &StatsRequest,
    now: i64,
) -> Result<StatsReport> {
    // The period before the range needs the tail too, so that is read from the beginning.
    let last_day = *scan::days_of(&scan::requested_seconds(request)).end();
    let source = ClickSource::of_subject(db, subject, i64::MIN..=last_day).await?;
    let mut selector = ClickSelector::new(source, request);
    let totals = store::clicks::totals::for_subject(db, subject).await?;
    let detail = required_detail(subject, request);
    let breakdown = selector
        .source
        .links()
        .filter(|_| subject.scope.has_channels());
    let breakdown = breakdown.map(|links| Breakdown::new(links, request.shortest_interval(now)));
    let mut tally = Tally::compute_by_link(db, &selector, detail, &request.zone, breakdown).await?;
    let mut metrics = tally.times.total();
    let quarters = tally.times.quarters();
    let recent = recent_clicks(db, &selector, &tally.days_with_blocks).await?;

    let to = range_end(request, &quarters, now);
    let from = range_start(request, &quarters, to);
    let mut is_incomplete = tally.is_incomplete;
    let mut previous = None;
    if request.from.is_some() {
        selector.seconds = previous_period(from.as_second()..to, now, &request.zone);
        previous = complete_total(db, &selector, &request.zone).await?;
        is_incomplete |= previous.is_none();
    }
    let first_retained_day = store::clicks::blocks::first_retained_day(db).await?;

    // Visits that were imported without their times belong to all time, and to no part of it.
    let has_undated = request.covers_all_clicks() && totals.undated != Counts::default();
    if has_undated {
        metrics += totals.undated.into();
        tally.values.add_as(UNKNOWN, totals.undated.into());
    }
    let links = if ranks_links_by_totals(subject, request) {
        most_clicked(db, subject).await?
    } else {
        if has_undated && detail == Detail::Links {
            add_undated_clicks(db, subject, &mut tally).await?;
        }
        tally.links.clicked_links()
    };
    let top_links = ranking::rank_links(links, MAX_TOP_LINKS);

    let ids = selector.source.links();
    let own_links = match (&subject.scope, ids) {
        (Scope::Workspace | Scope::Tag(_), _) | (_, None) => Vec::new(),
        (_, Some(ids)) => store::links::find(db, subject.workspace, ids).await?,
    };
    let mut conversions = ConversionReport::default();
    let mut has_conversions = false;
    if totals.conversions_received > 0 {
        let previous_seconds = request.from.map(|_| selector.seconds.clone());
        conversions = ConversionReport::read(db, subject, ids, request, previous_seconds).await?;
        conversions.top_links =
            label_converting_links(db, subject, request, &conversions, &tally).await?;
        has_conversions = match ids {
            Some(ids) if conversions.is_empty() => store::conversions::exist_for(db, ids).await?,
            _ => true,
        };
    }
    has_conversions |= own_links
        .iter()
        .any(|link| link.content.options.track_conversions);
    let channels = collect_channels(&mut tally, own_links, &conversions);
    let mut rankings = tally.values.dimensions.map(ranking::rank_values);
    for (dimension, ranking) in Dimension::ALL.into_iter().zip(&mut rankings) {
        let outcomes = conversions.by_value(dimension);
        if !outcomes.is_empty() {
            ranking::add_outcomes(ranking, outcomes);
        }
    }
    Ok(StatsReport {
        conversions: has_conversions.then_some(conversions),
        channels,
        scope: subject.scope.clone(),
        from,
        to: time::from_second(to),
        metrics,
        previous,
        rankings,
        top_links: ranking::label_links(db, subject.workspace, &top_links).await?,
        recent,
        totals,
        clicks_retained_from: is_incomplete
            .then(|| time::from_second(first_retained_day * DAY_SECONDS)),
        quarters,
    })
}

async fn label_converting_links(
    db: &mut ReportConnection,
    subject: &Subject,
    request: &StatsRequest,
    conversions: &ConversionReport,
    tally: &Tally,
) -> Result<Vec<ConvertingLink>> {
    if let Scope::Link(_) = subject.scope {
        return Ok(Vec::new());
    }
    let ids = conversions.leading_links();
    let totals = if ranks_links_by_totals(subject, request) {
        let wanted = ids.iter().copied().collect();
        Some(store::clicks::totals::of_links(db, &wanted, &[subject.workspace].into()).await?)
    } else {
        None
    };
    let with_clicks = |link| {
        let clicks = match &totals {
            Some(totals) => totals.of(link).clicks,
            None => tally.links.of(link),
        };
        LinkClicks { link, clicks }
    };
    let leaders: Vec<LinkClicks> = ids.into_iter().map(with_clicks).collect();
    let labelled = ranking::label_links(db, subject.workspace, &leaders).await?;
    let with_outcome = |RankedLink { link, clicks }| ConvertingLink {
        outcome: conversions.of_link(link.id),
        link,
        clicks,
    };
    Ok(labelled.into_iter().map(with_outcome).collect())
}

/// Takes the breakdown out of the tally, and joins it with the links.
fn collect_channels(
    tally: &mut Tally,
    links: Vec<Link>,
    conversions: &ConversionReport,
) -> Vec<ChannelReport> {
    let mut links: HashMap<LinkId, Link> = links.into_iter().map(|link| (link.id, link)).collect();
    let entries = tally
        .breakdown
        .take()
        .into_iter()
        .flat_map(|breakdown| breakdown.links);
    let to_channel = |entry: LinkTimes| {
        Some(ChannelReport {
            link: links.remove(&entry.link)?,
            metrics: ClickMetrics {
                // These include the clicks that were imported without their times.
                clicks: tally.links.of(entry.link),
                ..entry.total
            },
            outcome: conversions.of_link(entry.link),
            times: entry.times,
        })
    };
    let is_worth_a_row = |channel: &ChannelReport| {
        channel.link.trashed_at.is_none()
            || channel.metrics != ClickMetrics::default()
            || channel.outcome != Outcome::default()
    };
    entries
        .filter_map(to_channel)
        .filter(is_worth_a_row)
        .collect()
}

/// Returns the clicks of all of a workspace's or tag's links that have any, the most clicked first.
pub(super) async fn rank_all_links(
    db: &mut ReportConnection,
    subject: &Subject,
    request: &StatsRequest,
) -> Result<Vec<LinkClicks>> {
    if let Scope::Link(_) = subject.scope {
        return Ok(Vec::new());
    }
    let days = scan::days_of(&scan::requested_seconds(request));
    let selector = ClickSelector::new(ClickSource::of_subject(db, subject, days).await?, request);
    let mut tally = Tally::compute(db, &selector, Detail::Links, &request.zone).await?;
    if request.covers_all_clicks() {
        add_undated_clicks(db, subject, &mut tally).await?;
    }
    Ok(ranking::rank_links(tally.links.clicked_links(), usize::MAX))
}

async fn add_undated_clicks(
    db: &mut ReportConnection,
    subject: &Subject,
    tally: &mut Tally,
) -> Result<()> {
    for (link, clicks) in store::clicks::totals::undated_by_link(db, subject).await? {
        tally.links.add(link, clicks);
    }
    Ok(())
}

async fn most_clicked(db: &mut ReportConnection, subject: &Subject) -> Result<Vec<LinkClicks>> {
    let counts = store::clicks::totals::most_clicked(db, subject.workspace, MAX_TOP_LINKS).await?;
    let links = counts.entries().iter().map(|entry| LinkClicks {
        link: entry.link,
        clicks: entry.counts.clicks,
    });
    Ok(links.collect())
}

/// Whether the top links can be read from the all-time totals, which is cheaper than counting them.
fn ranks_links_by_totals(subject: &Subject, request: &StatsRequest) -> bool {
    subject.scope == Scope::Workspace && request.covers_all_clicks()
}

/// Decides whether the report has to count the clicks of each link.
fn required_detail(subject: &Subject, request: &StatsRequest) -> Detail {
    let is_one_link = matches!(subject.scope, Scope::Link(_));
    if is_one_link || ranks_links_by_totals(subject, request) {
        Detail::Values
    } else {
        Detail::Links
    }
}

/// Returns the metrics of the selected clicks, or `None` if pruning has left them only partly
/// known. A comparison with such a period would mislead.
async fn complete_total(
    db: &mut ReportConnection,
    selector: &ClickSelector,
    zone: &TimeZone,
) -> Result<Option<ClickMetrics>> {
    let tally = Tally::compute(db, selector, Detail::Metrics, zone).await?;
    Ok((!tally.is_incomplete).then(|| tally.times.total()))
}

//! Adds up the conversions of a report.
//!
//! Conversions and revenue belong to the time of their event. A rate belongs to the time of the
//! click, so that it is a share of the clicks beside it. Filters apply to the click in both cases.

use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::ranking::MAX_TOP_LINKS;
use super::scan::{days_of, requested_seconds};
use super::{DimensionFilter, StatsRequest};
use crate::Result;
use crate::model::clicks::click::DAY_SECONDS;
use crate::model::clicks::{DIMENSIONS, Dimension, Scope, Subject};
use crate::model::conversions::summary::{ListedValues, Summary};
use crate::model::conversions::{Currency, Money, Outcome, WINDOW_DAYS, is_refund};
use crate::model::links::{LinkId, LinkSummary};
use crate::store::{self, ReportConnection};

/// What the clicks of a report have led to.
#[derive(Default)]
pub struct ConversionReport {
    pub total: Outcome,
    /// The outcome of the period before. It has no converted clicks.
    pub previous: Outcome,
    /// The outcome of each event, the most frequent first.
    pub events: Vec<ValueOutcome>,
    /// The links with the most conversions, or the most revenue in some currency.
    pub top_links: Vec<ConvertingLink>,
    /// The currency in which most conversions were made.
    pub main_currency: Option<Currency>,
    pub(super) by_link: HashMap<LinkId, Outcome>,
    by_value: [HashMap<String, Outcome>; DIMENSIONS],
    /// The events within the range, in no particular order.
    pub(super) timed: Vec<TimedConversion>,
}

pub struct ValueOutcome {
    pub value: String,
    pub outcome: Outcome,
}

pub struct ConvertingLink {
    pub link: LinkSummary,
    /// Its clicks within the range.
    pub clicks: i64,
    pub outcome: Outcome,
}

pub(super) struct TimedConversion {
    pub link: LinkId,
    pub second: i64,
    pub money: Option<Money>,
}

impl ConversionReport {
    pub fn of_link(&self, link: LinkId) -> Outcome {
        self.by_link.get(&link).cloned().unwrap_or_default()
    }

    /// Returns the outcome of each value of a dimension, the most conversions first.
    pub fn by_value(&self, dimension: Dimension) -> Vec<ValueOutcome> {
        rank(self.by_value[dimension as usize].clone())
    }

    /// Reads the conversions of the subject, whose links are `links` unless it is a workspace.
    pub(super) async fn read(
        db: &mut ReportConnection,
        subject: &Subject,
        links: Option<&[LinkId]>,
        request: &StatsRequest,
        previous: Option<Range<i64>>,
    ) -> Result<Self> {
        let mut tally = ConversionTally {
            request,
            seconds: requested_seconds(request),
            previous: previous.unwrap_or_default(),
            report: Self::default(),
            groups: HashMap::default(),
            converted_clicks: HashSet::default(),
            clicks_by_event: HashMap::default(),
        };
        let earliest = if tally.previous.is_empty() {
            tally.seconds.start
        } else {
            tally.previous.start
        };
        let days = days_of(&(earliest..tally.seconds.end + WINDOW_DAYS * DAY_SECONDS));
        let links = match (&subject.scope, links) {
            (Scope::Workspace | Scope::Tag(_), _) | (_, None) => {
                let mut converting =
                    store::conversions::converting_links(db, subject.workspace, &days).await?;
                converting
                    .retain(|link| links.is_none_or(|wanted| wanted.binary_search(link).is_ok()));
                converting
            }
            (_, Some(links)) => links.to_vec(),
        };
        store::conversions::for_each_summary(db, &links, &days, |link, summary| {
            tally.add(link, &summary)
        })
        .await?;
        Ok(tally.finish())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_link.is_empty() && self.previous == Outcome::default()
    }

    /// Chooses the links for [`Self::top_links`], in order of their conversions.
    pub(super) fn leading_links(&self) -> Vec<LinkId> {
        let mut links: Vec<LinkId> = self.by_link.keys().copied().collect();
        let mut leaders = BTreeSet::new();
        for Money { currency, .. } in self.total.revenue.amounts() {
            links.sort_unstable_by_key(|link| {
                Reverse((
                    self.by_link[link].revenue.in_currency(*currency).amount,
                    *link,
                ))
            });
            leaders.extend(links.iter().take(MAX_TOP_LINKS).copied());
        }
        links.sort_unstable_by_key(|link| Reverse((self.by_link[link].conversions, *link)));
        leaders.extend(links.iter().take(MAX_TOP_LINKS).copied());
        links.retain(|link| leaders.contains(link));
        links
    }
}

/// Whether a conversion passes the request's filters.
pub(super) fn passes<'a>(
    request: &StatsRequest,
    event: &str,
    values: impl FnOnce() -> [&'a str; DIMENSIONS],
) -> bool {
    if request.event.as_ref().is_some_and(|wanted| wanted != event) {
        return false;
    }
    request.filters.is_empty() || {
        let values = values();
        let accepts = |filter: &DimensionFilter| filter.accepts(values[filter.dimension as usize]);
        request.filters.iter().all(accepts)
    }
}

struct ConversionTally<'a> {
    request: &'a StatsRequest,
    seconds: Range<i64>,
    previous: Range<i64>,
    report: ConversionReport,
    /// The outcomes by the event and the listed values that they share.
    groups: HashMap<Box<str>, Outcome>,
    converted_clicks: HashSet<i64>,
    /// A click can have several events, and then counts once in the rate of each.
    clicks_by_event: HashMap<Box<str>, HashSet<i64>>,
}

impl ConversionTally<'_> {
    fn add(&mut self, link: LinkId, summary: &Summary) {
        let event = summary.listed.event();
        if !passes(self.request, event, || summary.values()) {
            return;
        }
        if self.previous.contains(&summary.happened_at) {
            self.report.previous.add_event(summary.money);
        }
        let is_in_range = self.seconds.contains(&summary.happened_at);
        let converts_click =
            self.seconds.contains(&summary.clicked_at) && !is_refund(summary.money);
        if !is_in_range && !converts_click {
            return;
        }
        if converts_click {
            with_entry(&mut self.clicks_by_event, event, |clicks| {
                _ = clicks.insert(summary.click)
            });
        }
        let is_first_of_click = converts_click && self.converted_clicks.insert(summary.click);
        let add_to = |outcome: &mut Outcome| {
            outcome.converted_clicks += i64::from(is_first_of_click);
            if is_in_range {
                outcome.add_event(summary.money);
            }
        };
        add_to(self.report.by_link.entry(link).or_default());
        with_entry(&mut self.groups, summary.listed.0, add_to);
        if is_in_range {
            self.report.timed.push(TimedConversion {
                link,
                second: summary.happened_at,
                money: summary.money,
            });
        }
    }

    fn finish(self) -> ConversionReport {
        let mut report = self.report;
        let mut counts: BTreeMap<Currency, usize> = BTreeMap::new();
        for money in report
            .timed
            .iter()
            .filter_map(|conversion| conversion.money)
        {
            *counts.entry(money.currency).or_default() += 1;
        }
        let most_used = counts.into_iter().min_by_key(|(_, count)| Reverse(*count));
        report.main_currency = most_used.map(|(currency, _)| currency);
        let mut by_event: HashMap<String, Outcome> = HashMap::default();
        for (listed, outcome) in &self.groups {
            let listed = ListedValues(listed);
            report.total.add(outcome);
            with_entry(&mut by_event, listed.event(), |sum| sum.add(outcome));
            for (dimension, value) in listed.values().filter(|(_, value)| !value.is_empty()) {
                with_entry(&mut report.by_value[dimension as usize], value, |sum| {
                    sum.add(outcome)
                });
            }
        }
        for (event, outcome) in &mut by_event {
            let clicks = self.clicks_by_event.get(event.as_str());
            outcome.converted_clicks = clicks.map_or(0, HashSet::len) as i64;
        }
        report.events = rank(by_event);
        report
    }
}

/// Changes a key's value. The entry API is avoided, because it would copy the key on every call.
fn with_entry<Key, Value: Default>(
    map: &mut HashMap<Key, Value>,
    key: &str,
    change: impl FnOnce(&mut Value),
) where
    Key: Borrow<str> + for<'k> From<&'k str> + Hash + Eq,
{
    match map.get_mut(key) {
        Some(value) => change(value),
        None => change(map.entry(key.into()).or_default()),
    }
}

fn rank(outcomes: HashMap<String, Outcome>) -> Vec<ValueOutcome> {
    let mut ranked: Vec<_> = outcomes
        .into_iter()
        .map(|(value, outcome)| ValueOutcome { value, outcome })
        .collect();
    ranked.sort_unstable_by(|one, other| {
        let by_conversions = other.outcome.conversions.cmp(&one.outcome.conversions);
        by_conversions.then_with(|| one.value.cmp(&other.value))
    });
    ranked
}

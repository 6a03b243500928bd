//! What is added to a roll-up: the sum of some clicks, or another roll-up.

use foldhash::HashMap;

use super::Timeline;
use crate::model::clicks::batch::{EnrichedClick, Interner, Symbol};
use crate::model::clicks::click::OTHER;
use crate::model::clicks::link_counts::LinkCount;
use crate::model::clicks::{DIMENSIONS, Dimension};
use crate::model::links::LinkId;

/// A roll-up that belongs to no page, and so has its values as text.
#[derive(Default)]
pub(crate) struct Addition<'a> {
    pub timeline: Timeline,
    /// No value comes twice in one dimension.
    pub values: Vec<ValueCount<'a>>,
}

/// How many visits had one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ValueCount<'a> {
    pub dimension: Dimension,
    pub value: &'a str,
    pub count: i64,
}

/// What is added to the roll-up of one link.
pub(crate) struct LinkAddition<'a> {
    pub link: LinkId,
    pub addition: Addition<'a>,
}

impl LinkAddition<'_> {
    pub fn link_count(&self) -> LinkCount {
        LinkCount::new(self.link, self.addition.timeline.sum().into())
    }
}

impl<'a> Addition<'a> {
    /// Adds up clicks of one day.
    pub fn of_clicks(clicks: &[EnrichedClick], interner: &'a Interner) -> Self {
        ClickCounter::new(interner).add_up(clicks)
    }

    /// Adds up clicks of one day for each of their links, in order of id.
    pub fn by_link(
        clicks: &[EnrichedClick],
        interner: &'a Interner,
    ) -> impl Iterator<Item = LinkAddition<'a>> {
        // The clicks themselves stay where they are, since blocks store them in order of arrival.
        let mut positions: Vec<ClickPosition> = clicks
            .iter()
            .map(|click| ClickPosition {
                link: click.link,
                click,
            })
            .collect();
        positions.sort_unstable_by_key(|position| position.link);
        let mut counter = ClickCounter::new(interner);
        let mut start = 0;
        std::iter::from_fn(move || {
            let link = positions.get(start)?.link;
            let of_link = positions[start..]
                .iter()
                .take_while(|position| position.link == link)
                .map(|position| position.click);
            let addition = counter.add_up(of_link.clone());
            start += of_link.count();
            Some(LinkAddition { link, addition })
        })
    }

    /// Adds up the additions of several links.
    pub fn sum(parts: &[LinkAddition<'a>]) -> Self {
        let mut timeline = Timeline::default();
        let mut counts: HashMap<(Dimension, &str), i64> = HashMap::default();
        for LinkAddition { addition, .. } in parts {
            timeline.add(&addition.timeline);
            for entry in &addition.values {
                *counts.entry((entry.dimension, entry.value)).or_default() += entry.count;
            }
        }
        let values = counts
            .into_iter()
            .map(|((dimension, value), count)| ValueCount {
                dimension,
                value,
                count,
            })
            .collect();
        Self { timeline, values }
    }

    /// Returns the addition that undoes this one.
    pub fn negated(mut self) -> Self {
        self.timeline.negate();
        for entry in &mut self.values {
            entry.count = -entry.count;
        }
        self
    }

    /// Whether the values of some visits are not known.
    pub fn has_overflowed(&self) -> bool {
        self.values.iter().any(|entry| entry.value == OTHER)
    }
}

/// A click together with the key by which it is sorted, which saves a look at the click.
struct ClickPosition<'c> {
    link: LinkId,
    click: &'c EnrichedClick,
}

/// Counts values by their symbols, so that no click costs a comparison of strings.
struct ClickCounter<'a> {
    interner: &'a Interner,
    /// For each symbol, its count in each dimension. All are zero between two sums.
    counts: Vec<[u32; DIMENSIONS]>,
    /// The places in `counts` that are not zero.
    used: Vec<CountedSymbol>,
}

struct CountedSymbol {
    dimension: Dimension,
    symbol: Symbol,
}

impl<'a> ClickCounter<'a> {
    fn new(interner: &'a Interner) -> Self {
        Self {
            interner,
            counts: vec![[0; DIMENSIONS]; interner.count()],
            used: Vec::new(),
        }
    }

    fn add_up<'c>(&mut self, clicks: impl IntoIterator<Item = &'c EnrichedClick>) -> Addition<'a> {
        let mut timeline = Timeline::default();
        for click in clicks {
            timeline.add_click(click);
            for (dimension, symbol) in Dimension::ALL.into_iter().zip(click.values) {
                if symbol == Interner::NONE {
                    continue;
                }
                let count = &mut self.counts[symbol as usize][dimension as usize];
                if *count == 0 {
                    self.used.push(CountedSymbol { dimension, symbol });
                }
                *count += 1;
            }
        }
        let mut values = Vec::with_capacity(self.used.len());
        for CountedSymbol { dimension, symbol } in self.used.drain(..) {
            let count = std::mem::take(&mut self.counts[symbol as usize][dimension as usize]);
            values.push(ValueCount {
                dimension,
                value: self.interner.text(symbol),
                count: count.into(),
            });
        }
        Addition { timeline, values }
    }
}

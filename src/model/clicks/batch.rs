//! A batch of clicks in memory. Its strings are interned, so that hundreds of thousands of clicks
//! take little room.

use std::sync::Arc;

use foldhash::HashMap;

use super::link_counts::LinkCount;
use super::visitors::{Neighbours, VisitorId};
use super::{ClickMetrics, DIMENSIONS};
use crate::model::links::LinkId;

/// The index of a string in the [`Interner`] of its batch.
pub(crate) type Symbol = u32;

/// Clicks that are stored together in one transaction.
#[derive(Default)]
pub(crate) struct ClickBatch {
    /// The strings that the clicks' symbols stand for.
    pub interner: Interner,
    /// The clicks in the order in which they arrived.
    pub clicks: Vec<EnrichedClick>,
}

/// A click whose request headers have been turned into a value for each dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct EnrichedClick {
    pub link: LinkId,
    /// The time of the click, in Unix seconds.
    pub second: i64,
    /// Who clicked. A bot is nobody, and neither is a click that was stored in format 1.
    pub visitor: Option<VisitorId>,
    pub is_bot: bool,
    /// Whether the click came from a QR code.
    pub is_scan: bool,
    /// Whether this is the visitor's first click on this link and UTC day. Compaction sets it.
    pub is_first: bool,
    /// Compaction sets this on a visitor's first click in a quarter of an hour. It is not stored.
    pub neighbours: Option<Neighbours>,
    /// The click's value in each dimension, in the order of `Dimension::ALL`.
    pub values: [Symbol; DIMENSIONS],
}

impl EnrichedClick {
    /// Returns what this visit adds to its link's totals.
    pub fn link_count(&self) -> LinkCount {
        let metrics = self.metrics();
        LinkCount {
            link: self.link,
            counts: metrics.into(),
            last_click: if metrics.clicks > 0 { self.second } else { 0 },
        }
    }

    /// Creates a click that has no visitor, and is no QR scan.
    pub fn new(link: LinkId, second: i64, is_bot: bool, values: [Symbol; DIMENSIONS]) -> Self {
        Self {
            link,
            second,
            visitor: None,
            is_bot,
            is_scan: false,
            is_first: false,
            neighbours: None,
            values,
        }
    }

    /// Returns what this click adds to the metrics of its quarter of an hour.
    pub fn metrics(&self) -> ClickMetrics {
        ClickMetrics::of_one_click(self.is_bot, self.is_scan, self.neighbours.is_some())
    }
}

/// Holds each distinct string once, and gives it a [`Symbol`].
pub(crate) struct Interner {
    /// The strings, indexed by symbol.
    texts: Vec<Arc<str>>,
    symbols: HashMap<Arc<str>, Symbol>,
}

impl Default for Interner {
    fn default() -> Self {
        let mut interner = Self {
            texts: Vec::new(),
            symbols: HashMap::default(),
        };
        // This comes first, so that it gets the symbol `NONE`.
        interner.intern("");
        interner
    }
}

impl Interner {
    /// The symbol of the empty string, which means that a dimension does not apply to a click.
    pub const NONE: Symbol = 0;

    /// Returns the symbol of `text`, and interns the text first if it is new.
    pub fn intern(&mut self, text: &str) -> Symbol {
        if let Some(symbol) = self.symbols.get(text) {
            return *symbol;
        }
        let text = Arc::<str>::from(text);
        let symbol = self.texts.len() as Symbol;
        self.texts.push(text.clone());
        self.symbols.insert(text, symbol);
        symbol
    }

    /// Returns the string of a symbol, which must have come from this interner.
    pub fn text(&self, symbol: Symbol) -> &str {
        &self.texts[symbol as usize]
    }

    /// Returns the number of distinct strings.
    pub fn count(&self) -> usize {
        self.texts.len()
    }
}

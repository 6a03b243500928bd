//! A batch of clicks on its way into the database. Its strings are interned, so that hundreds of
//! thousands of clicks take little memory.

use std::sync::Arc;

use foldhash::HashMap;

use super::ClickMetrics;
use super::click::{DIMENSIONS, OTHER};
use crate::model::accounts::WorkspaceId;
use crate::model::links::LinkId;

/// The index of a string in the [`Interner`] of its batch.
pub(crate) type Symbol = u32;

/// A hash of a link, an IP address and a user agent, which tells one visitor from another.
pub(crate) type Fingerprint = [u8; 12];

/// Clicks that are stored together in one transaction.
#[derive(Default)]
pub(crate) struct ClickBatch {
    /// The strings that the clicks' symbols stand for.
    pub interner: Interner,
    /// The clicks in the order in which they arrived.
    pub clicks: Vec<EnrichedClick>,
}

/// A click whose request headers have been turned into a value for each dimension.
pub(crate) struct EnrichedClick {
    pub link: LinkId,
    /// The link's workspace. It is a placeholder until the batch is stored, which looks it up.
    pub workspace: WorkspaceId,
    /// The time of the click, in Unix seconds.
    pub second: i64,
    pub is_bot: bool,
    /// Whether the click came from a QR code.
    pub is_scan: bool,
    /// Whether this is the visitor's first click on this link and UTC day.
    pub is_first: bool,
    /// The click's value in each dimension, in the order of `Dimension::ALL`.
    pub values: [Symbol; DIMENSIONS],
    /// Identifies the visitor, if that is a person. It is only stored hashed with the day's salt.
    pub fingerprint: Option<Fingerprint>,
}

impl EnrichedClick {
    /// Creates a click that has no fingerprint, and is neither a QR scan nor a first click.
    pub fn new(link: LinkId, second: i64, is_bot: bool, values: [Symbol; DIMENSIONS]) -> Self {
        Self {
            link,
            workspace: WorkspaceId(0),
            second,
            is_bot,
            is_scan: false,
            is_first: false,
            values,
            fingerprint: None,
        }
    }

    /// Returns what this click adds to the metrics.
    pub fn metrics(&self) -> ClickMetrics {
        ClickMetrics::of_one_click(self.is_bot, self.is_scan, self.is_first)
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
        // These two come first, so that they get the symbols `NONE` and `OTHER`.
        interner.intern("");
        interner.intern(OTHER);
        interner
    }
}

impl Interner {
    /// The symbol of the empty string, which means that a dimension does not apply to a click.
    pub const NONE: Symbol = 0;
    /// The symbol of [`OTHER`].
    pub const OTHER: Symbol = 1;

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

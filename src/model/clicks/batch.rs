//! A batch of clicks on its way into the database, small enough that it can be large.

use std::sync::Arc;

use foldhash::HashMap;

use crate::model::accounts::WorkspaceId;
use crate::model::clicks::ClickMetrics;
use crate::model::clicks::click::{DIMENSIONS, OTHER};
use crate::model::links::LinkId;

/// A value's place among the [`Interner`] of its batch.
pub(crate) type Symbol = u32;

#[derive(Default)]
pub(crate) struct ClickBatch {
    pub names: Interner,
    /// In the order in which they came.
    pub clicks: Vec<EnrichedClick>,
}

pub(crate) struct EnrichedClick {
    pub link: LinkId,
    /// Looked up as the batch is stored.
    pub workspace: WorkspaceId,
    pub second: i64,
    pub is_bot: bool,
    pub is_scan: bool,
    pub is_first: bool,
    pub values: [Symbol; DIMENSIONS],
    /// Tells a person from others. It is only ever stored under the day's salt.
    pub fingerprint: Option<[u8; 12]>,
}

impl EnrichedClick {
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

    pub fn figures(&self) -> ClickMetrics {
        ClickMetrics::of_one(self.is_bot, self.is_scan, self.is_first)
    }
}

pub(crate) struct Interner {
    texts: Vec<Arc<str>>,
    places: HashMap<Arc<str>, Symbol>,
}

impl Default for Interner {
    fn default() -> Self {
        let mut names = Self {
            texts: Vec::new(),
            places: HashMap::default(),
        };
        for text in ["", OTHER] {
            names.of(text);
        }
        names
    }
}

impl Interner {
    pub const NONE: Symbol = 0;
    pub const OTHER: Symbol = 1;

    pub fn of(&mut self, text: &str) -> Symbol {
        if let Some(name) = self.places.get(text) {
            return *name;
        }
        let (text, name) = (Arc::<str>::from(text), self.texts.len() as Symbol);
        self.texts.push(text.clone());
        self.places.insert(text, name);
        name
    }

    pub fn text(&self, name: Symbol) -> &str {
        &self.texts[name as usize]
    }

    pub fn count(&self) -> usize {
        self.texts.len()
    }
}

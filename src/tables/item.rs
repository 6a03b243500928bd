//! What the file readers produce: links and click log entries, with all values still as text.

use crate::i18n::Message;
use crate::model::imports::{Field, Source};

/// One thing that was read from an imported file.
pub enum Item {
    Link(Record),
    Click(LoggedClick),
}

impl Item {
    /// Returns the link, or `None` if this is a click.
    pub fn into_link(self) -> Option<Record> {
        match self {
            Self::Link(record) => Some(record),
            Self::Click(_) => None,
        }
    }

    /// Returns the click, or `None` if this is a link.
    pub fn into_click(self) -> Option<LoggedClick> {
        match self {
            Self::Link(_) => None,
            Self::Click(click) => Some(click),
        }
    }
}

/// The unparsed cells of one link.
pub struct Record {
    /// The line or row of the file, or the link's position in JSON or a dump, counted from 1.
    pub row: i64,
    /// The program that exported the link.
    pub source: Source,
    cells: Vec<Cell>,
    /// Why the cells cannot be trusted, such as that the row has more cells than the header.
    pub error: Option<Message>,
}

struct Cell {
    field: Field,
    text: String,
}

impl Record {
    /// Pairs each value with the field at the same index, and drops the values that have none.
    pub(super) fn new(
        row: i64,
        source: Source,
        fields: &[Option<Field>],
        values: impl IntoIterator<Item = String>,
    ) -> Self {
        let mut record = Self {
            row,
            source,
            cells: Vec::new(),
            error: None,
        };
        for (field, text) in fields.iter().zip(values) {
            if let Some(field) = field {
                record.push(*field, text);
            }
        }
        record
    }

    /// Adds a cell, trimmed. If the field has a cell already, the earlier one wins.
    pub(super) fn push(&mut self, field: Field, mut text: String) {
        if text.trim().len() != text.len() {
            text = text.trim().to_owned();
        }
        self.cells.push(Cell { field, text });
    }

    /// Returns a field's text, which is empty if the file lacks the field. A list from JSON has
    /// one entry on each line.
    pub fn get(&self, field: Field) -> &str {
        self.cells
            .iter()
            .find(|cell| cell.field == field)
            .map_or("", |cell| &cell.text)
    }

    /// Returns the total length of the cells, by which the size of a batch is limited.
    pub fn size_in_bytes(&self) -> usize {
        self.cells.iter().map(|cell| cell.text.len()).sum()
    }
}

/// One row of the click log in a YOURLS database dump.
pub struct LoggedClick {
    /// The row's `click_id`, or 0 if that is missing or not a number.
    pub id: i64,
    pub time: String,
    pub slug: String,
    pub referrer: String,
    pub user_agent: String,
    pub ip_address: String,
    pub country: String,
}

impl LoggedClick {
    /// Returns the total length of the texts, by which the size of a batch is limited.
    pub fn size_in_bytes(&self) -> usize {
        self.time.len()
            + self.slug.len()
            + self.referrer.len()
            + self.user_agent.len()
            + self.ip_address.len()
            + self.country.len()
    }
}

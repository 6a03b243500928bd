//! CSV that spreadsheets open correctly, and in which no cell runs as a formula.

use crate::{Error, Result};

/// Tells Excel that the file is UTF-8.
pub const BYTE_ORDER_MARK: &str = "\u{FEFF}";

pub type Cells = Vec<String>;

pub fn cells<'a>(texts: impl IntoIterator<Item = &'a str>) -> Cells {
    texts.into_iter().map(str::to_owned).collect()
}

pub fn write(rows: impl IntoIterator<Item = Cells>) -> Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::new());
    for row in rows {
        writer
            .write_record(row.iter().map(|cell| defused(cell)))
            .map_err(Error::internal)?;
    }
    writer.into_inner().map_err(Error::internal)
}

/// Apostrophes are passed over, so that text which already had one gets another, and comes back whole.
fn starts_a_formula(part: &str) -> bool {
    part.trim_start_matches([' ', '"', '\''])
        .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

/// Puts an apostrophe where a spreadsheet would begin a formula: at the start, and after a
/// semicolon, at which it splits cells in much of the world.
fn defused(cell: &str) -> String {
    Vec::from_iter(cell.split(';').map(|part| {
        if starts_a_formula(part) {
            format!("'{part}")
        } else {
            part.to_owned()
        }
    }))
    .join(";")
}

/// The text that a cell was defused from.
pub fn original(cell: &str) -> String {
    Vec::from_iter(cell.split(';').map(|part| {
        part.strip_prefix('\'')
            .filter(|rest| starts_a_formula(rest))
            .unwrap_or(part)
    }))
    .join(";")
}

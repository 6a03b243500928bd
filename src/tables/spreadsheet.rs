//! Writing CSV that spreadsheet programs open correctly, and in which no cell runs as a formula.

use crate::{Error, Result};

/// At the start of a file, this tells Excel that the file is UTF-8.
pub const BYTE_ORDER_MARK: &str = "\u{FEFF}";

/// The characters with which a formula starts, in their ASCII and full-width forms.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// One row of a CSV file.
pub type Cells = Vec<String>;

/// Builds a row from borrowed texts.
pub fn to_cells<'a>(texts: impl IntoIterator<Item = &'a str>) -> Cells {
    texts.into_iter().map(str::to_owned).collect()
}

/// Encodes rows as CSV with CRLF line ends and escaped formulas. It adds no byte order mark.
pub fn encode_csv(rows: impl IntoIterator<Item = Cells>) -> Result<Vec<u8>> {
    encode_csv_with_amounts(rows, &[])
}

/// Does the same for a table with amounts in these columns. They hold no user's text, and a negative
/// one must stay a number for sums to be right.
pub fn encode_csv_with_amounts(
    rows: impl IntoIterator<Item = Cells>,
    amount_columns: &[usize],
) -> Result<Vec<u8>> {
    let encode_cell = |(column, cell): (usize, String)| {
        if amount_columns.contains(&column) {
            cell
        } else {
            escape_formulas(&cell)
        }
    };
    let mut writer = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::new());
    for row in rows {
        writer
            .write_record(row.into_iter().enumerate().map(encode_cell))
            .map_err(Error::internal)?;
    }
    writer.into_inner().map_err(Error::internal)
}

/// Inserts an apostrophe wherever a spreadsheet would begin a formula: at the start of the cell,
/// and after a semicolon, at which spreadsheets split cells in much of the world.
fn escape_formulas(cell: &str) -> String {
    let parts: Vec<String> = cell
        .split(';')
        .map(|part| {
            if starts_formula(part) {
                format!("'{part}")
            } else {
                part.to_owned()
            }
        })
        .collect();
    parts.join(";")
}

/// Reverses [`escape_formulas`], for importing an exported file.
pub(super) fn unescape_formulas(cell: &str) -> String {
    let parts: Vec<&str> = cell
        .split(';')
        .map(|part| match part.strip_prefix('\'') {
            Some(rest) if starts_formula(rest) => rest,
            _ => part,
        })
        .collect();
    parts.join(";")
}

/// Returns whether the text could run as a formula. Leading apostrophes are ignored, so that a
/// text which already has one gets another, and is unchanged after unescaping.
fn starts_formula(text: &str) -> bool {
    text.trim_start_matches([' ', '"', '\''])
        .starts_with(FORMULA_STARTS)
}

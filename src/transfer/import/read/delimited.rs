//! CSV and its relatives, down to a bare list of addresses.

use std::io::Read;

use super::table::{ROWS_SEARCHED, Table, is_an_address, worth_as_header};
use super::text::Text;
use super::{Take, from_io, unreadable};
use crate::links::Slug;
use crate::transfer::import::{Delimiter, Options, Report};
use crate::{Error, Result, message};

/// A last row of our own. If it does not come out as one, a quote was never closed.
const END: &str = "\u{1}end";

fn reader<R: Read>(text: R, delimiter: Delimiter) -> csv::Reader<R> {
    let byte = [b',', b';', b'\t', b'\x1F'][delimiter as usize];
    csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(byte).from_reader(text)
}

/// A space after the delimiter would make a quoted cell an unquoted one.
fn without_space_before_quotes(cell: &str) -> String {
    let quoted = cell.starts_with(' ').then(|| cell.trim().strip_prefix('"')?.strip_suffix('"')).flatten();
    quoted.map_or_else(|| cell.to_owned(), |inner| inner.replace("\"\"", "\""))
}

pub fn read(text: Text, head: &str, options: &Options, report: &mut Report, take: Take) -> Result<()> {
    let (delimiter, row_bytes, end) =
        (options.delimiter.map_or_else(|| detect(head), Ok)?, text.row_bytes.clone(), format!("\n{END}\n"));
    let (mut reader, mut record) = (reader(text.chain(end.as_bytes()), delimiter), csv::StringRecord::new());
    let mut table = Table::new(options, report, take);
    let as_io = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => from_io(error),
        other => Error::internal(format!("{other:?}")),
    };
    while reader.read_record(&mut record).map_err(as_io)? {
        row_bytes.set(0);
        let breaks = record.as_slice().matches('\n').count() as i64;
        if record.as_slice() == END {
            break;
        }
        if record.as_slice().ends_with(&end) {
            return Err(unreadable(message!(
                "import-open-quote",
                row = reader.position().line() as i64 - breaks
            )));
        }
        table.push(
            reader.position().line() as i64 - 1 - breaks,
            record.iter().map(without_space_before_quotes).collect(),
        )?;
    }
    table.finish()
}

fn detect(head: &str) -> Result<Delimiter> {
    let rows = |delimiter: Delimiter| -> Vec<Vec<String>> {
        let records = reader(head.as_bytes(), delimiter)
            .into_records()
            .flatten()
            .filter(|record| !record.as_slice().trim().is_empty());
        records
            .take(ROWS_SEARCHED)
            .map(|record| record.iter().map(|cell| cell.trim().to_owned()).collect())
            .collect()
    };
    let tables = [Delimiter::Tab, Delimiter::Semicolon, Delimiter::Comma]
        .map(|delimiter| (delimiter, rows(delimiter)));
    let headers = tables.iter().flat_map(|(delimiter, rows)| {
        rows.iter()
            .filter(|cells| cells.len() > 1)
            .filter_map(|cells| Some((worth_as_header(cells)?, cells.len(), *delimiter)))
    });
    if let Some((.., delimiter)) = headers.max() {
        return Ok(delimiter);
    }

    // Without a header, a comma may be part of an address.
    for (delimiter, rows) in &tables {
        let links = Vec::from_iter(rows.iter().filter(|cells| cells.iter().any(|cell| is_an_address(cell))));
        let split = Vec::from_iter(links.iter().filter(|cells| cells.len() > 1));
        let has_slug = |cells: &Vec<String>| cells[1].is_empty() || Slug::custom(&cells[1]).is_ok();
        let has_header = rows
            .first()
            .is_some_and(|first| first.len() > 1 && !first.iter().any(|cell| is_an_address(cell)));
        let is_table = |cells: &Vec<String>| {
            has_header || has_slug(cells) || !is_an_address(&cells[0]) || *delimiter == Delimiter::Tab
        };
        match split.iter().filter(|cells| is_table(cells)).count() {
            0 => {}
            count if 2 * count > links.len() => return Ok(*delimiter),
            _ => {
                return Err(Error::invalid(
                    "delimiter",
                    message!("import-delimiter", delimiter = delimiter.name()),
                ));
            }
        }
    }
    Ok(Delimiter::None)
}

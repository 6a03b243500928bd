//! CSV and its relatives, down to a bare list of addresses.

use std::io::Read;

use super::columns::plain;
use super::table::{MAX_COLUMNS, ROWS_SEARCHED, Table, is_an_address, worth_as_header};
use super::text::Text;
use super::{Take, from_io, unreadable};
use crate::model::imports::{Delimiter, ImportOptions, ImportReport};
use crate::model::links::Slug;
use crate::{Error, Result, message};

/// A last row of our own. If it does not come out as one, a quote was never closed.
const END: &str = "\u{1}end";

fn sign(delimiter: Delimiter) -> char {
    [',', ';', '\t', '\x1F'][delimiter as usize]
}

fn reader<R: Read>(text: R, delimiter: Delimiter) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(sign(delimiter) as u8)
        .from_reader(text)
}

/// After a space the parser takes a quote for text, and splits what it encloses.
fn cells_of(record: &csv::StringRecord, delimiter: Delimiter) -> Vec<String> {
    let (mut cells, mut place) = (Vec::with_capacity(record.len()), 0);
    while let Some(cell) = record.get(place) {
        let opens = cell.starts_with(' ') && cell.trim_start().starts_with('"');
        let closes = |last: &usize| {
            record[*last].trim().ends_with('"') && (*last > place || cell.trim().len() > 1)
        };
        match (place..record.len().min(place + MAX_COLUMNS))
            .take_while(|_| opens)
            .find(closes)
        {
            Some(last) => {
                let joined = Vec::from_iter((place..=last).map(|part| &record[part]))
                    .join(&sign(delimiter).to_string());
                cells.push(joined.trim()[1..joined.trim().len() - 1].replace("\"\"", "\""));
                place = last;
            }
            None => cells.push(cell.to_owned()),
        }
        place += 1;
    }
    cells
}

/// Whether a stray quote has made one cell of rows like this one.
fn has_swallowed_rows(record: &csv::StringRecord, delimiter: Delimiter) -> bool {
    let Some(place) = record.iter().position(is_an_address) else {
        return false;
    };
    record
        .iter()
        .flat_map(|cell| cell.lines().skip(1))
        .any(|line| {
            line.contains(sign(delimiter))
                && line
                    .split(sign(delimiter))
                    .nth(place)
                    .is_some_and(|cell| cell.contains('/') && is_an_address(cell))
        })
}

pub fn read(
    text: Text,
    head: &str,
    options: &ImportOptions,
    report: &mut ImportReport,
    take: Take,
) -> Result<()> {
    let (delimiter, row_bytes, end) = (
        options.delimiter.map_or_else(|| detect(head), Ok)?,
        text.row_bytes.clone(),
        format!("\n{END}\n"),
    );
    let (mut reader, mut record) = (
        reader(text.chain(end.as_bytes()), delimiter),
        csv::StringRecord::new(),
    );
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
        if breaks > 0 && has_swallowed_rows(&record, delimiter) {
            return Err(unreadable(message!(
                "import-stray-quote",
                row = reader.position().line() as i64 - 1 - breaks
            )));
        }
        table.push(
            reader.position().line() as i64 - 1 - breaks,
            cells_of(&record, delimiter),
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
            .map(|record| record.iter().map(|cell| cell.trim().to_owned()).collect())
            .collect()
    };
    let tables = [Delimiter::Tab, Delimiter::Semicolon, Delimiter::Comma]
        .map(|delimiter| (delimiter, rows(delimiter)));
    let headers = tables.iter().flat_map(|(delimiter, rows)| {
        rows.iter()
            .take(ROWS_SEARCHED)
            .filter(|cells| cells.len() > 1)
            .filter_map(|cells| Some((worth_as_header(cells)?, cells.len(), *delimiter)))
    });
    if let Some((.., delimiter)) = headers.max() {
        return Ok(delimiter);
    }

    // "Links" may be a title instead.
    let is_lone_header =
        |line: &str| worth_as_header(&[line.to_owned()]).is_some() && plain(line) != "links";
    if head
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .take_while(|line| !line.contains('.'))
        .last()
        .is_some_and(is_lone_header)
    {
        return Ok(Delimiter::None);
    }

    // Without a header, a comma may be part of an address.
    for (delimiter, rows) in &tables {
        let links = Vec::from_iter(
            rows.iter()
                .filter(|cells| cells.iter().any(|cell| is_an_address(cell))),
        );
        let split = Vec::from_iter(links.iter().filter(|cells| cells.len() > 1));
        let has_slug = |cells: &Vec<String>| cells[1].is_empty() || Slug::custom(&cells[1]).is_ok();
        let has_header = rows
            .first()
            .is_some_and(|first| first.len() > 1 && !first.iter().any(|cell| is_an_address(cell)));
        let is_table = |cells: &Vec<String>| {
            has_header
                || has_slug(cells)
                || !is_an_address(&cells[0])
                || *delimiter == Delimiter::Tab
        };
        // As in `?ids=1,2` or `@48.8,2.35`.
        let splits_numbers = |cells: &Vec<String>| {
            *delimiter == Delimiter::Comma
                && !has_header
                && cells[0].ends_with(|last: char| last.is_ascii_digit())
                && cells[1].parse::<f64>().is_ok()
        };
        match split.iter().filter(|cells| is_table(cells)).count() {
            0 => {}
            count
                if 2 * count > links.len() && !split.iter().any(|cells| splits_numbers(cells)) =>
            {
                return Ok(*delimiter);
            }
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

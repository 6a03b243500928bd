//! Excel's xlsx, a cell at a time.

use std::fs::File;
use std::io::{self, BufReader, Read};

use calamine::{DataRef, Reader, SheetVisible, Xlsx};

use super::table::{MAX_COLUMNS, Table};
use super::text::{unpacked_limit, unpacks_too_far};
use super::{Take, from_io, unreadable};
use crate::model::imports::{ImportOptions, ImportReport};
use crate::{Error, Result, message};

/// Everything but the sheets is held in memory, the table of all texts above all.
const MAX_HELD_BYTES: u64 = 256 << 20;

fn damaged(cause: impl std::fmt::Display) -> Error {
    unreadable(message!("import-not-xlsx", cause = cause.to_string()))
}

/// Each part is unpacked once to no purpose, since the size that it claims may be a lie.
fn check_size(file: &File) -> Result<()> {
    let (mut archive, limit) = (
        zip::ZipArchive::new(BufReader::new(file)).map_err(damaged)?,
        unpacked_limit(file)?.min(2 << 30),
    );
    let (mut total, mut held) = (0, 0);
    for place in 0..archive.len() {
        let mut part = archive.by_index(place).map_err(damaged)?;
        let (claimed, is_sheet) = (
            part.size(),
            part.name_raw().starts_with(b"xl/worksheets/")
                || part.name_raw().starts_with(b"xl/media/"),
        );
        total = claimed.saturating_add(total);
        held += if is_sheet { 0 } else { claimed.min(limit) };
        if total > limit || held > MAX_HELD_BYTES {
            return Err(unpacks_too_far(if total > limit {
                limit
            } else {
                MAX_HELD_BYTES
            }));
        }
        if io::copy(&mut part.by_ref().take(claimed + 1), &mut io::sink()).map_err(from_io)?
            > claimed
        {
            return Err(unpacks_too_far(limit));
        }
    }
    Ok(())
}

/// The first visible sheet that has any cell.
pub fn read(
    file: &File,
    options: &ImportOptions,
    report: &mut ImportReport,
    take: Take,
) -> Result<()> {
    check_size(file)?;
    let (mut workbook, mut table) = (
        Xlsx::new(BufReader::new(file)).map_err(damaged)?,
        Table::new(options, report, take),
    );
    for sheet in workbook
        .sheets_metadata()
        .to_vec()
        .into_iter()
        .filter(|sheet| sheet.visible == SheetVisible::Visible)
    {
        let Ok(mut cells) = workbook.worksheet_cells_reader(&sheet.name) else {
            continue;
        };
        let (mut number, mut row) = (0, Vec::new());
        while let Some(cell) = cells.next_cell().map_err(damaged)? {
            let ((line, column), text) = (cell.get_position(), text_of(cell.get_value()));
            if text.is_empty() {
                continue;
            }
            if i64::from(line) + 1 != number {
                table.push(
                    std::mem::replace(&mut number, i64::from(line) + 1),
                    std::mem::take(&mut row),
                )?;
            }
            let column = (column as usize).min(MAX_COLUMNS);
            row.resize(row.len().max(column + 1), String::new());
            row[column] = text;
        }
        if number > 0 {
            table.push(number, row)?;
            break;
        }
    }
    table.finish()
}

fn text_of(value: &DataRef) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::Error(error) => error.to_string(),
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}

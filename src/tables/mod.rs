//! Reading an imported file as a stream of links and click log entries.
//!
//! The file may be an xlsx workbook, or CSV, JSON or a YOURLS SQL dump, each optionally in gzip.
//! Its format is detected from its content. [`spreadsheet`] writes CSV for exports.

mod columns;
mod delimited;
mod delimiter;
mod header;
mod item;
mod json;
pub mod spreadsheet;
mod sql;
mod table;
mod text;
mod workbook;

pub use item::{Item, LoggedClick, Record};

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use self::text::TextReader;
use crate::i18n::Message;
use crate::model::error::RefusalKind;
use crate::model::imports::{ImportOptions, ImportReport};
use crate::{Error, Result, message};

/// The first bytes of a zip archive, which an xlsx workbook is.
const ZIP_MAGIC: [u8; 4] = *b"PK\x03\x04";
/// The first bytes of Excel's older, binary xls format, which is not supported.
const XLS_MAGIC: [u8; 4] = *b"\xD0\xCF\x11\xE0";

/// The callback that receives each item of a file. If it fails, reading stops with its error.
type OnItem<'a> = &'a mut dyn FnMut(Item) -> Result<()>;

enum TextFormat {
    Json,
    SqlDump,
    Delimited,
}

/// Reads the file from its start and passes each item to `on_item`. The encoding, source and
/// columns that it detects go into `report`.
pub fn read_items(
    file: &File,
    options: &ImportOptions,
    report: &mut ImportReport,
    on_item: OnItem,
) -> Result<()> {
    let mut magic = [0; 4];
    file.read_at(&mut magic, 0).map_err(file_error)?;
    match magic {
        ZIP_MAGIC => workbook::read(file, options, report, on_item),
        XLS_MAGIC => Err(unreadable(message!("import-old-workbook"))),
        _ => read_text_file(file, options, report, on_item),
    }
}

fn read_text_file(
    file: &File,
    options: &ImportOptions,
    report: &mut ImportReport,
    on_item: OnItem,
) -> Result<()> {
    let encoding = text::file_encoding(file, options.encoding.as_deref())?;
    report.encoding = Some(encoding.name().to_ascii_lowercase());
    let head = text::read_head(file, encoding)?;
    let text = TextReader::open(file, encoding)?;
    match detect_text_format(&head)? {
        TextFormat::Json if options.columns.is_some() => {
            Err(Error::invalid("columns", message!("import-json-columns")))
        }
        TextFormat::Json => json::read(text, report, on_item),
        TextFormat::SqlDump => sql::read(text, report, on_item),
        TextFormat::Delimited => delimited::read(text, &head, options, report, on_item),
    }
}

/// Detects the format from the start of the text. Refuses an empty file, HTML, XML and binary data.
fn detect_text_format(head: &str) -> Result<TextFormat> {
    let head = head.trim_start();
    let mut characters = head.chars().filter(|character| !character.is_whitespace());
    let Some(first) = characters.next() else {
        return Err(unreadable(message!("import-empty")));
    };
    let second = characters.next();

    let is_markup = first == '<';
    let is_binary = head.contains('\0') && !sql::looks_like_dump(head);
    if is_markup || is_binary {
        return Err(unreadable(message!("import-unknown-kind")));
    }
    // A CSV file may start with a bracket too, so the character after it must suit JSON.
    let is_json_array = first == '[' && matches!(second, Some('{' | '[' | ']' | '"'));
    if first == '{' || is_json_array {
        Ok(TextFormat::Json)
    } else if sql::looks_like_dump(head) {
        Ok(TextFormat::SqlDump)
    } else {
        Ok(TextFormat::Delimited)
    }
}

/// Builds the error for a file whose content cannot be understood.
fn unreadable(reason: Message) -> Error {
    Error::refused(RefusalKind::InvalidField, reason)
}

/// Builds the error for a file that exceeds a limit.
fn too_large(reason: Message) -> Error {
    Error::refused(RefusalKind::TooLarge, reason)
}

/// Builds the error for a failure of the file system, for which the content is not to blame.
fn file_error(error: io::Error) -> Error {
    Error::with_context("cannot read the file to import", error)
}

/// Converts an I/O error from a decoder or parser. The readers in this module pass their own
/// errors up through those wrapped in an I/O error; any other means that the file is damaged.
fn from_io_error(error: io::Error) -> Error {
    match error.downcast::<Error>() {
        Ok(own_error) => own_error,
        Err(error) => unreadable(message!("import-damaged", cause = error.to_string())),
    }
}

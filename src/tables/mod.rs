//! Reading a file of any kind, which is known by its content, as links and logged clicks.

pub mod columns;
mod delimited;
mod json;
pub mod spreadsheet;
mod sql;
mod table;
mod text;
mod workbook;

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use crate::i18n::Message;
use crate::model::error::RefusalKind;
use crate::model::imports::{Field, ImportOptions, ImportReport, Source};
use crate::{Error, Result, message};

pub enum Item {
    Link(Record),
    Click(LoggedClick),
}

/// One link's cells. A list has an entry on each line.
pub struct Record {
    pub number: i64,
    pub source: Source,
    cells: Vec<(Field, String)>,
    /// Why its cells cannot be trusted.
    pub fault: Option<Message>,
}

impl Record {
    fn new(
        number: i64,
        source: Source,
        cells: impl IntoIterator<Item = (Option<Field>, String)>,
    ) -> Self {
        let trimmed = |text: String| {
            if text.trim().len() == text.len() {
                text
            } else {
                text.trim().to_owned()
            }
        };
        Self {
            number,
            source,
            cells: cells
                .into_iter()
                .filter_map(|(field, text)| Some((field?, trimmed(text))))
                .collect(),
            fault: None,
        }
    }

    pub fn get(&self, field: Field) -> &str {
        self.cells
            .iter()
            .find(|(known, _)| *known == field)
            .map_or("", |(_, text)| text)
    }

    pub fn bytes(&self) -> usize {
        self.cells.iter().map(|(_, text)| text.len()).sum()
    }
}

pub struct LoggedClick {
    pub id: i64,
    pub time: String,
    pub slug: String,
    pub referrer: String,
    pub user_agent: String,
    pub address: String,
    pub country: String,
}

impl LoggedClick {
    pub fn bytes(&self) -> usize {
        [
            &self.time,
            &self.slug,
            &self.referrer,
            &self.user_agent,
            &self.address,
            &self.country,
        ]
        .map(String::len)
        .iter()
        .sum()
    }
}

type Take<'a> = &'a mut dyn FnMut(Item) -> Result<()>;

/// It notes in the report what kind of file this is.
pub fn each_item(
    file: &File,
    options: &ImportOptions,
    report: &mut ImportReport,
    take: Take,
) -> Result<()> {
    let mut magic = [0; 4];
    file.read_at(&mut magic, 0).map_err(Error::internal)?;
    match &magic {
        b"PK\x03\x04" => return workbook::read(file, options, report, take),
        b"\xD0\xCF\x11\xE0" => return Err(unreadable(message!("import-old-workbook"))),
        _ => {}
    }
    let encoding = text::encoding(file, options.encoding.as_deref())?;
    report.encoding = Some(encoding.name().to_ascii_lowercase());
    let head = text::head(file, encoding)?;
    let start = head.trim_start();
    let (mut signs, text) = (
        start.chars().filter(|sign| !sign.is_whitespace()),
        text::Text::open(file, encoding)?,
    );
    match (signs.next(), signs.next()) {
        (None, _) => Err(unreadable(message!("import-empty"))),
        (Some('<'), _) => Err(unreadable(message!("import-unknown-kind"))),
        _ if start.contains('\0') && !sql::is_a_dump(start) => {
            Err(unreadable(message!("import-unknown-kind")))
        }
        (Some('['), Some('{' | '[' | ']' | '"')) | (Some('{'), _) => match options.columns {
            Some(_) => Err(Error::invalid("columns", message!("import-json-columns"))),
            None => json::read(text, report, take),
        },
        _ if sql::is_a_dump(start) => sql::read(text, report, take),
        _ => delimited::read(text, &head, options, report, take),
    }
}

fn unreadable(reason: Message) -> Error {
    Error::refused(RefusalKind::InvalidField, reason)
}

fn too_large(reason: Message) -> Error {
    Error::refused(RefusalKind::TooLarge, reason)
}

/// Our own readers send a refusal up through the parsers inside an I/O error.
fn from_io(error: io::Error) -> Error {
    error.downcast().unwrap_or_else(|error: io::Error| {
        unreadable(message!("import-damaged", cause = error.to_string()))
    })
}

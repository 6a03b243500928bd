//! Rows of cells, from a text file or a workbook: finding the header, and making links of the rest.

use super::columns::{may_name, plain, understand};
use super::{Item, Record, Take, spreadsheet, unreadable};
use crate::model::imports::{Column, Field, ImportOptions, ImportReport, Source};
use crate::model::text::line;
use crate::{Error, Result, message};

/// Rows that are not empty, among which the header must be.
pub const ROWS_SEARCHED: usize = 20;
pub const MAX_COLUMNS: usize = 200;

pub fn is_an_address(cell: &str) -> bool {
    let cell = cell.trim();
    let is_a_name = |host: &str| {
        host.rsplit_once('.').is_some_and(|(name, ending)| {
            !name.is_empty() && ending.len() >= 2 && ending.chars().all(char::is_alphabetic)
        }) && host
            .chars()
            .all(|character| character.is_alphanumeric() || ".-".contains(character))
    };
    match cell.split_once(':') {
        Some((scheme, rest))
            if rest.starts_with("//") || ["mailto", "tel", "sms"].contains(&scheme) =>
        {
            scheme
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
        }
        _ => cell.split(['/', '?', ':']).next().is_some_and(is_a_name),
    }
}

/// How many of its cells name a field, if one of them names the destination.
pub fn worth_as_header(cells: &[String]) -> Option<usize> {
    let fields = understand(cells).1;
    (fields.contains(&Some(Field::Url)) && !cells.iter().any(|cell| cell.contains("://")))
        .then(|| fields.iter().flatten().count())
}

/// Completes `fields` by the first link's cells. Where an old short link could be taken for the
/// destination, no column gets that field, and so the user is asked.
fn place_destination(
    fields: &mut [Option<Field>],
    header: &[String],
    source: Source,
    cells: &[String],
) {
    let unnamed = Vec::from_iter(
        (0..cells.len().min(fields.len()))
            .filter(|place| fields[*place].is_none() && is_an_address(&cells[*place])),
    );
    // Without a header, the third cell is a title.
    let whole = Vec::from_iter(
        unnamed
            .iter()
            .filter(|place| cells[**place].contains('/') && (!header.is_empty() || **place < 2)),
    );
    if let Some(named) = fields.iter().position(|field| *field == Some(Field::Url)) {
        if source == Source::Sheet
            && !whole.is_empty()
            && !fields.contains(&Some(Field::ShortUrl))
            && may_name(&header[named], Field::ShortUrl)
        {
            fields[named] = Some(Field::ShortUrl);
        }
        return;
    }
    match whole
        .first()
        .copied()
        .or(unnamed.first())
        .filter(|_| whole.len() < 2)
    {
        Some(0) if header.is_empty() => {
            fields[..3].copy_from_slice(&[Some(Field::Url), Some(Field::Slug), Some(Field::Title)])
        }
        Some(_) if header.is_empty() && !cells[0].trim().is_empty() => {}
        Some(place) => fields[*place] = Some(Field::Url),
        None => {}
    }
}

pub struct Table<'a> {
    options: &'a ImportOptions,
    report: &'a mut ImportReport,
    take: Take<'a>,
    /// Until the header is found.
    waiting: Vec<(i64, Vec<String>)>,
    fields: Option<Vec<Option<Field>>>,
    /// Empty if there is none.
    header: Vec<String>,
}

impl<'a> Table<'a> {
    pub fn new(options: &'a ImportOptions, report: &'a mut ImportReport, take: Take<'a>) -> Self {
        Self {
            options,
            report,
            take,
            waiting: Vec::new(),
            fields: None,
            header: Vec::new(),
        }
    }

    pub fn push(&mut self, number: i64, mut cells: Vec<String>) -> Result<()> {
        while cells.pop_if(|last| last.trim().is_empty()).is_some() {}
        if cells.is_empty() {
            return Ok(());
        }
        if cells.len() > MAX_COLUMNS {
            return Err(super::too_large(message!(
                "import-columns",
                row = number,
                limit = MAX_COLUMNS
            )));
        }
        if self.fields.is_some() {
            return self.emit(number, cells);
        }
        self.waiting.push((number, cells));
        if self.waiting.len() < ROWS_SEARCHED {
            Ok(())
        } else {
            self.settle()
        }
    }

    pub fn finish(mut self) -> Result<()> {
        if self.fields.is_none() {
            self.settle()
        } else {
            Ok(())
        }
    }

    fn settle(&mut self) -> Result<()> {
        let mut rows = std::mem::take(&mut self.waiting);
        let first_link = rows
            .iter()
            .position(|(_, cells)| cells.iter().any(|cell| is_an_address(cell)));
        let width = first_link.map_or(0, |place| rows[place].1.len());
        // A title such as "Links" names a field too, but fewer than the header beneath it, and is narrower than the rows.
        let known = rows.iter().enumerate().filter_map(|(place, (_, cells))| {
            Some((
                worth_as_header(cells).filter(|_| cells.len() > 1 || width <= 1)?,
                cells.len(),
                std::cmp::Reverse(place),
            ))
        });
        let unknown = || {
            first_link
                .and_then(|place| place.checked_sub(1))
                .filter(|place| rows[*place].1.len() >= width)
        };
        let header = known.max().map(|(.., place)| place.0).or_else(unknown);
        let body = rows.split_off(
            header
                .map(|place| place + 1)
                .or(first_link)
                .ok_or_else(|| unreadable(message!("import-no-links")))?,
        );
        self.header = rows
            .pop()
            .filter(|_| header.is_some())
            .map(|(_, cells)| cells)
            .unwrap_or_default();

        let (source, mut fields) = understand(&self.header);
        let width = body
            .iter()
            .map(|(_, cells)| cells.len())
            .filter(|_| header.is_none())
            .fold(self.header.len(), usize::max);
        fields.resize(width.max(if header.is_none() { 3 } else { 0 }), None);
        let first = body
            .iter()
            .map(|(_, cells)| cells)
            .find(|cells| cells.iter().any(|cell| is_an_address(cell)));
        first
            .into_iter()
            .for_each(|cells| place_destination(&mut fields, &self.header, source, cells));
        let chosen = self.choose(&mut fields);
        let example = |place: usize| {
            body.iter()
                .filter_map(|(_, cells)| cells.get(place))
                .find(|cell| !cell.trim().is_empty())
                .map(|cell| line::excerpt(cell))
        };
        let column = |place: usize| Column {
            header: line::excerpt(self.header.get(place).map_or("", |name| name.trim())),
            field: fields[place],
            example: example(place).unwrap_or_default(),
        };
        (self.report.source, self.report.columns) = (source, (0..width).map(column).collect());
        chosen?;
        if !fields.contains(&Some(Field::Url)) {
            return Err(Error::invalid("columns", message!("import-no-url-column")));
        }
        self.fields = Some(fields);
        body.into_iter()
            .try_for_each(|(number, cells)| self.emit(number, cells))
    }

    /// What the user has said goes before what the header seems to say.
    fn choose(&self, fields: &mut [Option<Field>]) -> Result<()> {
        for choice in self
            .options
            .columns
            .iter()
            .flat_map(|typed| typed.split(','))
        {
            let (column, field) = choice.rsplit_once('=').unwrap_or((choice, ""));
            let field = Some(field.trim())
                .filter(|name| *name != "ignore")
                .map(str::parse)
                .transpose()?;
            let by_number = column
                .trim()
                .parse::<usize>()
                .ok()
                .and_then(|number| number.checked_sub(1))
                .filter(|place| *place < fields.len());
            let place = by_number.or_else(|| {
                self.header
                    .iter()
                    .position(|name| plain(name) == plain(column))
            });
            let place = place.ok_or_else(|| {
                Error::invalid(
                    "columns",
                    message!("import-no-such-column", column = line::excerpt(column)),
                )
            })?;
            fields
                .iter_mut()
                .for_each(|other| _ = other.take_if(|other| Some(*other) == field));
            fields[place] = field;
        }
        Ok(())
    }

    fn emit(&mut self, number: i64, cells: Vec<String>) -> Result<()> {
        // Pages that were pasted beneath each other repeat it.
        if cells == self.header {
            return Ok(());
        }
        let (fields, source) = (
            self.fields.as_deref().unwrap_or_default(),
            self.report.source,
        );
        let fault = (cells.len() > fields.len()).then(|| message!("import-extra-cells"));
        let original = |cell: String| {
            if matches!(source, Source::Duan | Source::Dub) && cell.contains('\'') {
                spreadsheet::original(cell.trim())
            } else {
                cell
            }
        };
        (self.take)(Item::Link(Record {
            fault,
            ..Record::new(
                number,
                source,
                fields.iter().copied().zip(cells.into_iter().map(original)),
            )
        }))
    }
}

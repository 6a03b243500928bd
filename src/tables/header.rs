//! Guessing the structure of an imported table from its first rows: which row is the header, and
//! which column holds the destination URL if the header does not say.

use std::cmp::Reverse;

use super::columns::{Layout, can_stand_for};
use crate::model::imports::{Field, Source};

/// The header must be among this many non-empty rows at the top of a table.
pub const ROWS_SEARCHED: usize = 20;
/// The columns of a table that has no header and starts with a URL.
pub const HEADERLESS_FIELDS: [Option<Field>; 3] =
    [Some(Field::Url), Some(Field::Slug), Some(Field::Title)];
/// The index of the title among [`HEADERLESS_FIELDS`].
const HEADERLESS_TITLE_COLUMN: usize = 2;
const SCHEMES_WITHOUT_SLASHES: [&str; 3] = ["mailto", "tel", "sms"];

/// A non-empty row of a table.
pub struct Row {
    /// The row's number in the file, counted from 1.
    pub number: i64,
    pub cells: Vec<String>,
}

/// How much a row looks like a header. Scores compare by their fields, in order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct HeaderScore {
    recognized_columns: usize,
    all_columns: usize,
}

/// Scores a row as a header. Returns `None` if it contains a URL, or if no cell names the column
/// of destination URLs.
pub fn score_as_header(cells: &[String]) -> Option<HeaderScore> {
    let fields = Layout::recognize(cells).fields;
    if !fields.contains(&Some(Field::Url)) || cells.iter().any(|cell| cell.contains("://")) {
        return None;
    }
    Some(HeaderScore {
        recognized_columns: fields.iter().flatten().count(),
        all_columns: cells.len(),
    })
}

/// Returns the index of the first row that contains a URL.
pub fn find_first_link(rows: &[Row]) -> Option<usize> {
    rows.iter().position(|row| contains_url(&row.cells))
}

/// Returns the index of the header: the first row with the best score, or else the row above the
/// first link, if it is at least as wide as that.
pub fn find_header(rows: &[Row]) -> Option<usize> {
    let first_link = find_first_link(rows);
    let link_width = first_link.map_or(0, |index| rows[index].cells.len());

    // A title such as "Links" names a field too. But it names fewer than the header beneath it,
    // and it is narrower than the rows of links.
    let best = rows
        .iter()
        .enumerate()
        .filter(|(_, row)| row.cells.len() > 1 || link_width <= 1)
        .filter_map(|(index, row)| Some((score_as_header(&row.cells)?, Reverse(index))))
        .max();
    if let Some((_, Reverse(index))) = best {
        return Some(index);
    }

    let above_first_link = first_link?.checked_sub(1)?;
    (rows[above_first_link].cells.len() >= link_width).then_some(above_first_link)
}

/// Completes or corrects the layout's column of destination URLs, judging by the first link's
/// cells. `header` is empty if the table has none.
///
/// Where an old short link could be mistaken for the destination, no column gets that field, and
/// so the user is asked.
pub fn infer_url_column(layout: &mut Layout, header: &[String], first_link: &[String]) {
    let has_header = !header.is_empty();
    let fields = &mut layout.fields;
    let unassigned_url_columns: Vec<usize> = (0..first_link.len().min(fields.len()))
        .filter(|column| fields[*column].is_none() && looks_like_url(&first_link[*column]))
        .collect();
    // A bare host name is less likely to be the destination, and so is a URL that is a title.
    let likely_columns: Vec<usize> = unassigned_url_columns
        .iter()
        .copied()
        .filter(|column| first_link[*column].contains('/'))
        .filter(|column| has_header || *column < HEADERLESS_TITLE_COLUMN)
        .collect();

    if let Some(url_column) = fields.iter().position(|field| *field == Some(Field::Url)) {
        // A column with a name such as "Link" may hold short links, if another holds URLs too.
        let may_hold_short_links = layout.source == Source::Sheet
            && !likely_columns.is_empty()
            && !fields.contains(&Some(Field::ShortUrl))
            && can_stand_for(&header[url_column], Field::ShortUrl);
        if may_hold_short_links {
            fields[url_column] = Some(Field::ShortUrl);
        }
        return;
    }

    if likely_columns.len() > 1 {
        return;
    }
    let Some(&url_column) = likely_columns.first().or(unassigned_url_columns.first()) else {
        return;
    };
    // Without a header, there is no telling what a cell before the URL means.
    let starts_with_empty_cell = first_link[0].trim().is_empty();
    if !has_header && url_column == 0 {
        fields[..HEADERLESS_FIELDS.len()].copy_from_slice(&HEADERLESS_FIELDS);
    } else if has_header || starts_with_empty_cell {
        fields[url_column] = Some(Field::Url);
    }
}

/// Returns whether any of the cells looks like a URL.
pub fn contains_url(cells: &[String]) -> bool {
    cells.iter().any(|cell| looks_like_url(cell))
}

/// Returns whether a cell starts with a URL scheme or with a host name.
pub fn looks_like_url(cell: &str) -> bool {
    let cell = cell.trim();
    if let Some((scheme, rest)) = cell.split_once(':')
        && (rest.starts_with("//") || SCHEMES_WITHOUT_SLASHES.contains(&scheme))
    {
        return scheme
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
    }
    let host = cell.split(['/', '?', ':']).next();
    host.is_some_and(looks_like_host_name)
}

fn looks_like_host_name(host: &str) -> bool {
    let Some((name, top_level_domain)) = host.rsplit_once('.') else {
        return false;
    };
    !name.is_empty()
        && top_level_domain.len() >= 2
        && top_level_domain.chars().all(char::is_alphabetic)
        && host
            .chars()
            .all(|character| character.is_alphanumeric() || ".-".contains(character))
}

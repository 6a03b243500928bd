//! Parsing the simple cells of an imported row: flags, states, counts, titles and tags.

use encoding_rs::WINDOWS_1252;

use super::numbers;
use crate::i18n::Message;
use crate::model::imports::{Field, Source};
use crate::model::links::link::{MAX_NOTES_CHARACTERS, MAX_TITLE_CHARACTERS};
use crate::model::links::tags;
use crate::model::text::line;
use crate::tables::{LayoutColumn, Record, names};
use crate::{Error, Result, message};

// These lists are in lower case, and separated by commas.
/// The texts that mean that a value is not given.
const MISSING_TEXTS: &str = ",-,—,null,none,n/a,na,无";
const YES_TEXTS: &str = "true,yes,y,1,x,on,✓,✔,是,有,wahr,vrai,verdadero";
const NO_TEXTS: &str = "false,no,n,0,off,否,falsch,faux,falso";
/// The texts that mean that a link has no click limit.
const UNLIMITED_TEXTS: &str = "unlimited,no limit,∞,不限";
const PLACEHOLDERS: &str = "n/a,tbd,tba,tbc,todo,none,无,待定";
const FILE_EXTENSIONS: &str = "pdf,doc,docx,xlsx,pptx,png,jpg,htm,html";
const OPEN_STATES: &str =
    "active,enabled,live,online,open,public,published,ok,on,公开,正常,启用,有效";
const CLOSED_STATES: &str = "disabled,inactive,deactivated,closed,deleted,removed,blocked,banned,\
    trashed,suspended,paused,private,off,已下线,禁用,已禁用,停用,已停用,已删除";
/// States that follow from a link's expiry or click limit.
const ENDED_STATES: &str = "expired,used_up,过期,已过期";
/// States in which another shortener's link is out of sight, and still redirects.
const HIDDEN_STATES: &str = "archived,hidden";

/// What a cell in a column such as `Status` says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LinkState {
    NotGiven,
    Open,
    Closed,
    /// The link has expired, or has reached its click limit.
    Ended,
    Unknown,
}

/// A text that was made to fit on one line of limited length.
pub struct FittedLine {
    /// The line, or `None` if it is empty.
    pub text: Option<String>,
    pub was_truncated: bool,
}

/// Replaces control characters with spaces, trims the text, and truncates it to `max_characters`.
pub fn fit_to_line(text: &str, max_characters: usize) -> FittedLine {
    let text = text.replace(char::is_control, " ");
    let text = text.trim();
    let truncated: String = text.chars().take(max_characters).collect();
    let line = truncated.trim_end();
    FittedLine {
        text: (!line.is_empty()).then(|| line.to_owned()),
        was_truncated: truncated.len() < text.len(),
    }
}

/// Fails if a URL or slug had bytes that are invalid in the file's encoding. With the replacement
/// character in their place, the link would lead astray.
pub fn check_decoded(field_name: &str, text: &str) -> Result<()> {
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return Err(Error::invalid(field_name, message!("import-bad-bytes")));
    }
    Ok(())
}

/// Returns whether the title or the tags had bytes that are invalid in the file's encoding.
pub fn has_garbled_text(record: &Record) -> bool {
    [Field::Title, Field::Tags]
        .into_iter()
        .any(|field| record.get(field).contains(char::REPLACEMENT_CHARACTER))
}

/// Returns whether the title looks like UTF-8 that was once read as Windows-1252, as `CafÃ©` does.
/// A database with the wrong character set leaves its dumps so.
pub fn has_mojibake(record: &Record) -> bool {
    let title = record.get(Field::Title);
    if title.is_ascii() {
        return false;
    }
    let (bytes, _, has_other_characters) = WINDOWS_1252.encode(title);
    !has_other_characters && str::from_utf8(&bytes).is_ok()
}

fn is_among(text: &str, list: &str) -> bool {
    let text = text.to_lowercase();
    list.split(',').any(|listed| listed == text)
}

/// Returns whether a cell holds anything but "no", as one with a password or a date of deletion
/// does.
pub fn is_set(text: &str) -> bool {
    let is_empty_structure = matches!(text, "{}" | "[]") || text.starts_with("0000-00-00");
    !text.is_empty()
        && !is_among(text, MISSING_TEXTS)
        && !is_among(text, NO_TEXTS)
        && !is_empty_structure
}

/// Returns whether a cell says "yes".
pub fn is_yes(text: &str) -> bool {
    is_among(text, YES_TEXTS)
}

/// Returns whether any of the field's cells holds anything but "no".
pub fn is_any_set(record: &Record, field: Field) -> bool {
    record.cells_of(field).any(|(_, text)| is_set(text))
}

/// Returns whether this value could close a link, in a column whose name hints at that.
pub fn could_close(column_name: &str, text: &str) -> bool {
    if names::hints_at_enabled(column_name) {
        !is_among(text, YES_TEXTS)
    } else {
        is_set(text)
    }
}

/// Returns a cell as reports may keep and show it, which is without any password.
pub fn shown_text<'a>(column: &LayoutColumn, text: &'a str) -> &'a str {
    let is_secret = match column.field {
        Some(field) => field == Field::HasPassword,
        None => names::hints_at_secret(&column.name),
    };
    if is_secret && is_set(text) {
        "•••"
    } else {
        text
    }
}

/// Reads a yes-or-no cell. Returns `None` if it is empty, and fails if it says anything else.
pub fn read_flag(record: &Record, field: Field) -> Result<Option<bool>> {
    let text = record.get(field);
    if text.is_empty() || is_among(text, MISSING_TEXTS) {
        Ok(None)
    } else if is_among(text, YES_TEXTS) {
        Ok(Some(true))
    } else if is_among(text, NO_TEXTS) {
        Ok(Some(false))
    } else {
        Err(Error::invalid(
            field.name(),
            message!("import-flag", value = line::excerpt(text)),
        ))
    }
}

/// Interprets a cell of a column such as `Status`.
pub fn parse_state(text: &str, source: Source) -> LinkState {
    let is_hidden_export = source != Source::Sheet && is_among(text, HIDDEN_STATES);
    if is_among(text, MISSING_TEXTS) || is_among(text, "scheduled") {
        LinkState::NotGiven
    } else if is_among(text, OPEN_STATES) || is_hidden_export {
        LinkState::Open
    } else if is_among(text, CLOSED_STATES) {
        LinkState::Closed
    } else if is_among(text, ENDED_STATES) {
        LinkState::Ended
    } else {
        LinkState::Unknown
    }
}

/// Reads the click limit, which is `None` if the link has none.
pub fn read_click_limit(record: &Record) -> Result<Option<i64>> {
    let text = record.get(Field::MaxClicks);
    if is_among(text, MISSING_TEXTS) || is_among(text, UNLIMITED_TEXTS) {
        return Ok(None);
    }
    let limit = numbers::parse_count(text).ok_or_else(|| {
        let reason = message!("import-count", value = line::excerpt(text));
        Error::invalid(Field::MaxClicks.name(), reason)
    })?;
    Ok((limit > 0).then_some(limit))
}

/// Reads a total of visits. The link works without it, so one that cannot be read is only noted.
pub fn read_total(record: &Record, field: Field, notes: &mut Vec<Message>) -> i64 {
    let text = record.get(field);
    let total = numbers::parse_count(text);
    if total.is_none() && !matches!(text, "" | "-" | "null") {
        notes.push(unreadable_cell(record, field));
    }
    total.unwrap_or(0)
}

/// Builds the note for a cell that cannot be read, and that the link can do without.
pub fn unreadable_cell(record: &Record, field: Field) -> Message {
    message!(
        "cell-unreadable",
        column = line::excerpt(record.column_name(field)),
        value = line::excerpt(record.get(field))
    )
}

/// Adds a note on each cell that is left out although the user may not expect that.
pub fn note_ignored_cells(record: &Record, notes: &mut Vec<Message>) {
    for (column, text) in record.cells() {
        if column.field.is_some() || column.is_chosen || text.is_empty() {
            continue;
        }
        if column.name.is_empty() {
            notes.push(message!("cell-without-column", value = line::excerpt(text)));
        } else if column.is_unsupported && is_set(text) {
            notes.push(message!(
                "setting-left-out",
                name = line::excerpt(&column.name)
            ));
        }
    }
}

/// Reads the title, and adds a note if it had to be truncated.
pub fn read_title(text: &str, notes: &mut Vec<Message>) -> Option<String> {
    let title = fit_to_line(text, MAX_TITLE_CHARACTERS);
    if title.was_truncated {
        notes.push(message!("title-cut", limit = MAX_TITLE_CHARACTERS));
    }
    title.text
}

/// Reads the link's own notes, and adds to the report's `notes` if they had to be truncated.
pub fn read_notes(text: &str, notes: &mut Vec<Message>) -> Option<String> {
    let is_stray = |character: char| character.is_control() && !character.is_ascii_whitespace();
    let kept: String = text.chars().take(MAX_NOTES_CHARACTERS).collect();
    if kept.len() < text.len() {
        notes.push(message!("notes-cut", limit = MAX_NOTES_CHARACTERS));
    }
    (!kept.is_empty()).then(|| kept.replace(is_stray, " "))
}

/// Reads the tags, and adds a note if there were too many or one was too long.
pub fn read_tags(record: &Record, notes: &mut Vec<Message>) -> Vec<String> {
    let text = record.get(Field::Tags);
    let separators: &[char] = match record.source() {
        Source::Sheet if !text.contains('\n') => &[',', '，', ';', '；', '|', '、'],
        Source::Shlink => &['\n', ',', '，', '|'],
        _ => &['\n', ',', '，'],
    };
    // A tag of Duan's cannot hold a comma. In a list, a comma is part of a tag and no separator.
    let is_list = text.contains('\n') || record.source() == Source::Shlink;
    if is_list && text.contains([',', '，']) {
        notes.push(message!("tag-split"));
    }
    let entries = text.split(separators).filter(|tag| !tag.trim().is_empty());

    let mut fitted_tags = Vec::new();
    let mut was_truncated = false;
    for (index, entry) in entries.enumerate() {
        if index >= tags::MAX_TAGS {
            was_truncated = true;
            break;
        }
        let tag = fit_to_line(entry, tags::MAX_CHARACTERS);
        was_truncated |= tag.was_truncated;
        fitted_tags.extend(tag.text);
    }
    if was_truncated {
        notes.push(message!(
            "tags-cut",
            count = tags::MAX_TAGS,
            limit = tags::MAX_CHARACTERS
        ));
    }
    tags::parse(&fitted_tags).unwrap_or_default()
}

/// Returns a note if a destination that a person has typed looks as if it holds something else too.
pub fn note_on_typed_url(url: &str) -> Option<Message> {
    let has_remark =
        url.contains(char::is_whitespace) || url.ends_with(['。', '，', '；', '）', ',', ';']);
    let extension = url.rsplit('.').next().unwrap_or_default();
    let is_file_name = !url.contains('/') && is_among(extension, FILE_EXTENSIONS);
    (has_remark || is_file_name).then(|| message!("url-doubtful", value = line::excerpt(url)))
}

/// Returns a note if a slug that a person has typed looks like a placeholder.
pub fn note_on_typed_slug(slug: &str) -> Option<Message> {
    is_among(slug, PLACEHOLDERS).then(|| message!("slug-placeholder", slug = slug))
}

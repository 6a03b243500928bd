//! Reading an imported file as a MySQL dump of the link shortener YOURLS.
//!
//! Links come from its table `<prefix>url` and clicks from `<prefix>log`, where each installation
//! chooses the prefix. Only `CREATE`, `INSERT` and `REPLACE` statements are interpreted.

mod tokens;

use std::collections::HashMap;

use self::tokens::{Token, Tokenizer, truncated_dump};
use super::columns::Layout;
use super::text::TextReader;
use super::{Item, LoggedClick, OnItem, Record, unreadable};
use crate::model::imports::{Field, ImportReport, Source};
use crate::{Result, message};

/// The columns of YOURLS's table of links, which are assumed if the dump does not name them.
const LINK_COLUMNS: [&str; 6] = ["keyword", "url", "title", "timestamp", "ip", "clicks"];
/// The columns of YOURLS's click log, which are assumed if the dump does not name them.
const LOG_COLUMNS: [&str; 7] = [
    "click_id",
    "click_time",
    "shorturl",
    "referrer",
    "user_agent",
    "ip_address",
    "country_code",
];
/// In `CREATE TABLE`, an entry that starts with one of these does not define a column.
const CONSTRAINT_KEYWORDS: [&str; 8] = [
    "primary",
    "key",
    "index",
    "unique",
    "constraint",
    "fulltext",
    "foreign",
    "check",
];
/// A line that starts with one of these marks a file as a dump.
const DUMP_LINE_STARTS: [&str; 9] = [
    "insert into ",
    "insert ignore ",
    "replace into ",
    "create table ",
    "drop table ",
    "/*!",
    "-- mysql",
    "-- mariadb",
    "-- phpmyadmin",
];

/// Returns whether the start of a file looks like a MySQL dump.
pub fn looks_like_dump(head: &str) -> bool {
    for line in head.lines() {
        if is_dump_line(line) {
            return true;
        }
        // A title within a CSV file may read like a statement, but it comes after a URL.
        let is_comment = line.starts_with(['-', '#', '/']);
        if line.contains("://") && !is_comment {
            return false;
        }
    }
    false
}

fn is_dump_line(line: &str) -> bool {
    let line = line.trim_start();
    DUMP_LINE_STARTS.iter().any(|expected| {
        line.get(..expected.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(expected))
    })
}

/// Passes each link and each logged click to `on_item`. Fails if the dump has no links.
pub fn read(text: TextReader, report: &mut ImportReport, on_item: OnItem) -> Result<()> {
    report.source = Source::Yourls;
    let mut parser = DumpParser {
        tokenizer: Tokenizer::new(text),
        on_item,
        columns_by_table: HashMap::new(),
        table_prefix: None,
        link_count: 0,
    };
    while parser.read_statement()? == StatementEnd::Complete {
        parser.tokenizer.end_row();
    }
    if parser.link_count == 0 {
        return Err(unreadable(message!("import-dump-without-links")));
    }
    Ok(())
}

struct DumpParser<'a, 'text> {
    tokenizer: Tokenizer<'text>,
    on_item: OnItem<'a>,
    /// The column names from each `CREATE TABLE` so far.
    columns_by_table: HashMap<String, Vec<String>>,
    /// The table prefix of the YOURLS installation whose rows have been read so far.
    table_prefix: Option<String>,
    link_count: i64,
}

#[derive(PartialEq)]
enum StatementEnd {
    Complete,
    EndOfFile,
}

impl DumpParser<'_, '_> {
    /// Reads one statement. It remembers the columns of a `CREATE`, passes on the rows of an
    /// `INSERT` or `REPLACE`, and skips anything else.
    fn read_statement(&mut self) -> Result<StatementEnd> {
        // These are the words before the column list or `VALUES`. The last one names the table.
        let mut words: Vec<String> = Vec::new();
        let mut listed_columns = None;
        loop {
            let verb = words.first().map(String::as_str);
            let is_create = verb == Some("create");
            let is_insert = matches!(verb, Some("insert" | "replace"));
            match self.tokenizer.next_token()? {
                None if is_insert => return Err(truncated_dump()),
                None => return Ok(StatementEnd::EndOfFile),
                Some(Token::Symbol(b';')) => return Ok(StatementEnd::Complete),
                Some(Token::Symbol(b'(')) if listed_columns.is_none() => {
                    let columns = self.read_column_names()?;
                    if is_create {
                        let table = words.last().cloned().unwrap_or_default();
                        self.columns_by_table.insert(table, columns.clone());
                    }
                    listed_columns = Some(columns);
                }
                Some(Token::Word(word)) if is_insert && is_values_keyword(&word) => {
                    let table = words.pop().unwrap_or_default();
                    let columns = listed_columns.unwrap_or_else(|| self.default_columns(&table));
                    self.read_rows(&table, &columns)?;
                    return Ok(StatementEnd::Complete);
                }
                Some(Token::Word(word) | Token::Quoted(word)) if listed_columns.is_none() => {
                    words.push(word.to_ascii_lowercase());
                }
                Some(_) => {}
            }
        }
    }

    /// Returns the columns for an `INSERT` that lists none: those of the table's `CREATE`, or else
    /// those that YOURLS normally has.
    fn default_columns(&self, table: &str) -> Vec<String> {
        if let Some(columns) = self.columns_by_table.get(table) {
            return columns.clone();
        }
        let usual: &[&str] = if table.ends_with("url") {
            &LINK_COLUMNS
        } else {
            &LOG_COLUMNS
        };
        usual.iter().map(|name| (*name).to_owned()).collect()
    }

    /// Reads the rows after `VALUES`, and passes them on if the table holds links or the log.
    fn read_rows(&mut self, table: &str, columns: &[String]) -> Result<()> {
        let prefix = yourls_table_prefix(table, columns);
        let is_log = table.ends_with("log");
        let fields = Layout::recognize(columns).fields;
        while let Some(values) = self.read_row()? {
            let Some(prefix) = prefix else {
                continue;
            };
            // A malformed click is skipped, whereas a malformed link is reported as a failed row.
            if is_log && values.len() != columns.len() {
                continue;
            }
            self.check_single_installation(prefix)?;
            let item = if is_log {
                Item::Click(build_click(columns, &values))
            } else {
                self.link_count += 1;
                Item::Link(build_link(self.link_count, &fields, values))
            };
            (self.on_item)(item)?;
        }
        Ok(())
    }

    /// Reads the values of an `INSERT`'s next row, or returns `None` after its last row.
    fn read_row(&mut self) -> Result<Option<Vec<String>>> {
        loop {
            match self.tokenizer.next_token()? {
                Some(Token::Symbol(b'(')) => break,
                Some(Token::Symbol(b',')) => {}
                // This is the semicolon, or a clause whose rest is skipped as the next statement.
                Some(_) => return Ok(None),
                None => return Err(truncated_dump()),
            }
        }
        let values = self.read_list()?.into_iter().map(parse_value).collect();
        self.tokenizer.end_row();
        Ok(Some(values))
    }

    /// Refuses a dump that has rows from more than one YOURLS installation.
    fn check_single_installation(&mut self, prefix: &str) -> Result<()> {
        let first_prefix = self.table_prefix.get_or_insert_with(|| prefix.to_owned());
        if first_prefix != prefix {
            return Err(unreadable(message!(
                "import-dump-of-several",
                one = first_prefix.as_str(),
                other = prefix
            )));
        }
        Ok(())
    }

    /// Reads a list of column names or definitions, whose opening parenthesis has been read.
    fn read_column_names(&mut self) -> Result<Vec<String>> {
        let entries = self.read_list()?;
        let names = entries.iter().filter_map(|entry| column_name(entry));
        Ok(names.collect())
    }

    /// Reads a comma-separated list whose opening parenthesis has been read. Returns the tokens of
    /// each entry, without any nested parentheses.
    fn read_list(&mut self) -> Result<Vec<Vec<Token>>> {
        let mut entries = Vec::new();
        let mut entry = Vec::new();
        let mut depth = 0_usize;
        loop {
            match self.tokenizer.next_token()?.ok_or_else(truncated_dump)? {
                Token::Symbol(b'(') => depth += 1,
                Token::Symbol(b')') if depth > 0 => depth -= 1,
                Token::Symbol(b')') => {
                    entries.push(entry);
                    return Ok(entries);
                }
                Token::Symbol(b',') if depth == 0 => entries.push(std::mem::take(&mut entry)),
                token => entry.push(token),
            }
        }
    }
}

/// Returns whether the word is `VALUES`, or its synonym `VALUE`.
fn is_values_keyword(word: &str) -> bool {
    word.to_ascii_lowercase().trim_end_matches('s') == "value"
}

/// Returns the prefix of a YOURLS table of links or clicks, or `None` for any other table.
fn yourls_table_prefix<'a>(table: &'a str, columns: &[String]) -> Option<&'a str> {
    let has_column = |name: &str| columns.iter().any(|column| column == name);
    if let Some(prefix) = table.strip_suffix("url") {
        return has_column("keyword").then_some(prefix);
    }
    let prefix = table.strip_suffix("log")?;
    has_column("shorturl").then_some(prefix)
}

/// Builds the record of a link. `fields` has one entry for each column of the table.
fn build_link(row: i64, fields: &[Option<Field>], values: Vec<String>) -> Record {
    let matches_columns = values.len() == fields.len();
    let mut record = Record::new(row, Source::Yourls, fields, values);
    if !matches_columns {
        record.error = Some(message!("import-extra-cells"));
    }
    record
}

fn build_click(columns: &[String], values: &[String]) -> LoggedClick {
    let value_of = |name: &str| {
        let index = columns.iter().position(|column| column == name);
        let value = index.and_then(|index| values.get(index));
        value.cloned().unwrap_or_default()
    };
    LoggedClick {
        id: value_of("click_id").parse().unwrap_or(0),
        time: value_of("click_time"),
        slug: value_of("shorturl"),
        referrer: value_of("referrer"),
        user_agent: value_of("user_agent"),
        ip_address: value_of("ip_address"),
        country: value_of("country_code"),
    }
}

/// Returns the name that an entry of a column list starts with, unless it defines a constraint.
fn column_name(entry: &[Token]) -> Option<String> {
    match entry.first()? {
        Token::Word(word) if CONSTRAINT_KEYWORDS.contains(&word.to_ascii_lowercase().as_str()) => {
            None
        }
        Token::Word(name) | Token::Quoted(name) => Some(name.to_ascii_lowercase()),
        Token::Symbol(_) => None,
    }
}

/// Converts the tokens of one SQL value to text. `NULL` becomes empty, hexadecimal is decoded,
/// and anything else before a string, such as `_binary`, is ignored.
fn parse_value(mut tokens: Vec<Token>) -> String {
    let last = tokens.pop();
    let before_last = tokens.pop();
    match (before_last, last) {
        (Some(Token::Word(marker)), Some(Token::Quoted(digits)))
            if marker.eq_ignore_ascii_case("x") || marker.eq_ignore_ascii_case("unhex") =>
        {
            decode_hex(&digits)
        }
        (_, Some(Token::Quoted(text))) => text,
        (Some(Token::Symbol(b'-')), Some(Token::Word(number))) => format!("-{number}"),
        (_, Some(Token::Word(word))) if !word.eq_ignore_ascii_case("null") => {
            match word.strip_prefix("0x") {
                Some(digits) => decode_hex(digits),
                None => word,
            }
        }
        _ => String::new(),
    }
}

/// Decodes hexadecimal digits as UTF-8, and skips any pair that is not hexadecimal.
fn decode_hex(digits: &str) -> String {
    let bytes: Vec<u8> = digits
        .as_bytes()
        .chunks(2)
        .filter_map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok())
        .collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

//! A dump of YOURLS's database: its table of links, and its log.

mod tokens;

use std::collections::HashMap;

use self::tokens::{Token, Tokens, cut_off};
use super::columns::understand;
use super::text::Text;
use super::{Item, LoggedClick, Record, Take, unreadable};
use crate::model::imports::{ImportReport, Source};
use crate::{Result, message};

const LINK_COLUMNS: [&str; 6] = ["keyword", "url", "title", "timestamp", "ip", "clicks"];
const LOG_COLUMNS: [&str; 7] = [
    "click_id",
    "click_time",
    "shorturl",
    "referrer",
    "user_agent",
    "ip_address",
    "country_code",
];
const NO_COLUMNS: [&str; 8] = [
    "primary",
    "key",
    "index",
    "unique",
    "constraint",
    "fulltext",
    "foreign",
    "check",
];

pub fn is_a_dump(head: &str) -> bool {
    let starts = [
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
    let starts_so = |line: &str| {
        starts.iter().any(|start| {
            line.trim_start()
                .get(..start.len())
                .is_some_and(|own| own.eq_ignore_ascii_case(start))
        })
    };
    // A title within a CSV file may read like a statement, but comes after an address.
    head.lines()
        .take_while(|line| {
            !line.contains("://") || line.starts_with(['-', '#', '/']) || starts_so(line)
        })
        .any(starts_so)
}

struct Dump<'a, 'text> {
    tokens: Tokens<'text>,
    take: Take<'a>,
    /// Of the tables that were created so far.
    columns: HashMap<String, Vec<String>>,
    /// Of the installation whose rows were seen.
    prefix: Option<String>,
    links: i64,
}

pub fn read(text: Text, report: &mut ImportReport, take: Take) -> Result<()> {
    report.source = Source::Yourls;
    let mut dump = Dump {
        tokens: Tokens::new(text),
        take,
        columns: HashMap::new(),
        prefix: None,
        links: 0,
    };
    while dump.statement()? {
        dump.tokens.end_row();
    }
    if dump.links == 0 {
        Err(unreadable(message!("import-dump-without-links")))
    } else {
        Ok(())
    }
}

impl Dump<'_, '_> {
    /// False at the end of the file.
    fn statement(&mut self) -> Result<bool> {
        // The words before a bracket or VALUES, of which the last is the table.
        let mut words: Vec<String> = Vec::new();
        let starts_with = |words: &[String], keywords: &[&str]| {
            words
                .first()
                .is_some_and(|first| keywords.contains(&first.as_str()))
        };
        let mut listed = None;
        loop {
            match self.tokens.next()? {
                None if starts_with(&words, &["insert", "replace"]) => return Err(cut_off()),
                None => return Ok(false),
                Some(Token::Sign(b';')) => return Ok(true),
                Some(Token::Sign(b'(')) if listed.is_none() => {
                    let names = Vec::from_iter(
                        self.list()?
                            .iter()
                            .filter_map(|parts| column_name(parts.first()?)),
                    );
                    if starts_with(&words, &["create"]) {
                        self.columns
                            .insert(words.last().cloned().unwrap_or_default(), names.clone());
                    }
                    listed = Some(names);
                }
                Some(Token::Word(word))
                    if starts_with(&words, &["insert", "replace"])
                        && word.to_ascii_lowercase().trim_end_matches('s') == "value" =>
                {
                    self.rows(&words.pop().unwrap_or_default(), listed.take())?;
                    return Ok(true);
                }
                Some(Token::Word(word) | Token::Quoted(word)) if listed.is_none() => {
                    words.push(word.to_ascii_lowercase())
                }
                Some(_) => {}
            }
        }
    }

    /// The tokens of each entry, up to the bracket that closes the list.
    fn list(&mut self) -> Result<Vec<Vec<Token>>> {
        let (mut entries, mut entry, mut depth) = (Vec::new(), Vec::new(), 0_usize);
        loop {
            match self.tokens.next()?.ok_or_else(cut_off)? {
                Token::Sign(b'(') => depth += 1,
                Token::Sign(b')') if depth > 0 => depth -= 1,
                Token::Sign(end @ (b',' | b')')) if depth == 0 => {
                    entries.push(std::mem::take(&mut entry));
                    if end == b')' {
                        return Ok(entries);
                    }
                }
                token => entry.push(token),
            }
        }
    }

    fn rows(&mut self, table: &str, listed: Option<Vec<String>>) -> Result<()> {
        let usual: &[&str] = if table.ends_with("url") {
            &LINK_COLUMNS
        } else {
            &LOG_COLUMNS
        };
        let columns = listed
            .or_else(|| self.columns.get(table).cloned())
            .unwrap_or_else(|| usual.iter().map(|name| (*name).to_owned()).collect());
        let place = |name: &str| columns.iter().position(|column| column == name);
        let prefix = [("url", "keyword"), ("log", "shorturl")]
            .into_iter()
            .find_map(|(ending, column)| place(column).and(table.strip_suffix(ending)));
        let (is_log, fields) = (table.ends_with("log"), understand(&columns).1);
        loop {
            let values = match self.tokens.next()? {
                Some(Token::Sign(b'(')) => Vec::from_iter(self.list()?.into_iter().map(value)),
                Some(Token::Sign(b',')) => continue,
                None => return Err(cut_off()),
                // A semicolon, or a clause that the next statement passes over.
                Some(_) => return Ok(()),
            };
            self.tokens.end_row();
            let Some(prefix) = prefix.filter(|_| !is_log || values.len() == columns.len()) else {
                continue;
            };
            let known = self.prefix.get_or_insert_with(|| prefix.to_owned());
            if known != prefix {
                return Err(unreadable(message!(
                    "import-dump-of-several",
                    one = known.as_str(),
                    other = prefix
                )));
            }
            let item = if is_log {
                let [id, time, slug, referrer, user_agent, address, country] =
                    LOG_COLUMNS.map(|name| {
                        place(name)
                            .map(|place| values[place].clone())
                            .unwrap_or_default()
                    });
                Item::Click(LoggedClick {
                    id: id.parse().unwrap_or(0),
                    time,
                    slug,
                    referrer,
                    user_agent,
                    address,
                    country,
                })
            } else {
                self.links += 1;
                let fault = (values.len() != columns.len()).then(|| message!("import-extra-cells"));
                Item::Link(Record {
                    fault,
                    ..Record::new(
                        self.links,
                        Source::Yourls,
                        fields.iter().copied().zip(values),
                    )
                })
            };
            (self.take)(item)?;
        }
    }
}

fn column_name(first: &Token) -> Option<String> {
    match first {
        Token::Word(word) if NO_COLUMNS.contains(&word.to_ascii_lowercase().as_str()) => None,
        Token::Word(name) | Token::Quoted(name) => Some(name.to_ascii_lowercase()),
        Token::Sign(_) => None,
    }
}

/// NULL is empty. What precedes a text, such as `_binary`, is passed over.
fn value(mut tokens: Vec<Token>) -> String {
    let from_hex = |digits: &str| {
        let bytes = digits
            .as_bytes()
            .chunks(2)
            .filter_map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok());
        String::from_utf8_lossy(&Vec::from_iter(bytes)).into_owned()
    };
    match (tokens.pop(), tokens.pop()) {
        (Some(Token::Quoted(digits)), Some(Token::Word(mark)))
            if mark.eq_ignore_ascii_case("x") || mark.eq_ignore_ascii_case("unhex") =>
        {
            from_hex(&digits)
        }
        (Some(Token::Quoted(text)), _) => text,
        (Some(Token::Word(number)), Some(Token::Sign(b'-'))) => format!("-{number}"),
        (Some(Token::Word(word)), _) if !word.eq_ignore_ascii_case("null") => word
            .strip_prefix("0x")
            .map_or_else(|| word.clone(), from_hex),
        _ => String::new(),
    }
}

//! JSON, a link at a time: a list, a list within a page, or several of either after each other.

use std::fmt;
use std::io::BufReader;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::columns::understand;
use super::text::{RowBytes, Text};
use super::{Item, Record, Take, from_io, unreadable};
use crate::model::imports::{Field, ImportReport, Source};
use crate::{Error, Result, message};

/// Under these a page holds its links.
const LISTS: [&str; 4] = ["links", "data", "shortUrls", "items"];
/// Shlink keeps some of a link's fields in these.
const GROUPS: [&str; 2] = ["meta", "visitsSummary"];

struct Links<'a> {
    report: &'a mut ImportReport,
    take: Take<'a>,
    row_bytes: RowBytes,
    count: i64,
    /// The last link's keys, and what they meant.
    understood: (Vec<String>, Source, Vec<Option<Field>>),
    /// Ours, while the parser is made to stop.
    error: Option<Error>,
}

pub fn read(text: Text, report: &mut ImportReport, take: Take) -> Result<()> {
    let mut links = Links {
        report,
        take,
        row_bytes: text.row_bytes.clone(),
        count: 0,
        understood: Default::default(),
        error: None,
    };
    let mut parser = serde_json::Deserializer::from_reader(BufReader::new(text));
    loop {
        let Err(error) = (&mut links).deserialize(&mut parser) else {
            if parser.end().is_ok() {
                return Ok(());
            }
            continue;
        };
        return Err(links.error.unwrap_or_else(|| match error.is_io() {
            true => from_io(error.into()),
            false => unreadable(message!("file-not-json", cause = error.to_string())),
        }));
    }
}

impl Links<'_> {
    fn emit<E: de::Error>(&mut self, mut object: Map<String, Value>) -> Result<(), E> {
        self.count += 1;
        for group in GROUPS {
            if let Some(Value::Object(fields)) = object.shift_remove(group) {
                object.extend(fields);
            }
        }
        if !object.keys().eq(&self.understood.0) {
            let names = Vec::from_iter(object.keys().cloned());
            let (source, fields) = understand(&names);
            self.understood = (names, source, fields);
        }
        let (_, source, fields) = &self.understood;
        let settings = (*source == Source::Duan).then(|| {
            (
                Some(Field::Settings),
                Value::from(object.clone()).to_string(),
            )
        });
        let record = Record::new(
            self.count,
            *source,
            fields
                .iter()
                .copied()
                .zip(object.values().map(text_of))
                .chain(settings),
        );
        if self.count == 1 {
            self.report.source = *source;
        }
        self.row_bytes.set(0);
        (self.take)(Item::Link(record)).map_err(|error| E::custom(self.error.insert(error)))
    }
}

fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(entries) => entries.iter().map(|entry| text_of(entry) + "\n").collect(),
        // As Dub and Rebrandly give a tag or a domain.
        Value::Object(fields) => fields
            .get("name")
            .or(fields.get("fullName"))
            .map(text_of)
            .unwrap_or_default(),
        other => other.to_string(),
    }
}

impl<'de> DeserializeSeed<'de> for &mut Links<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Links<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a link or a list of links")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while entries.next_element_seed(&mut *self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let (mut object, mut is_a_page, before) = (Map::new(), false, self.count);
        while let Some(key) = entries.next_key::<String>()? {
            if LISTS.contains(&key.as_str()) {
                is_a_page = true;
                entries.next_value_seed(&mut *self)?;
            } else {
                object.insert(key, entries.next_value()?);
            }
        }
        // A link may have an empty list of that name.
        let has_url = || {
            understand(&Vec::from_iter(object.keys().cloned()))
                .1
                .contains(&Some(Field::Url))
        };
        if is_a_page && (self.count > before || !has_url()) {
            Ok(())
        } else {
            self.emit(object)
        }
    }

    fn visit_str<E: de::Error>(self, url: &str) -> Result<(), E> {
        self.emit(Map::from_iter([("url".to_owned(), url.into())]))
    }

    /// These fail as rows, and stop no other.
    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.emit(Map::new())
    }

    fn visit_u64<E: de::Error>(self, _: u64) -> Result<(), E> {
        self.visit_unit()
    }
}

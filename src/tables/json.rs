//! Reading an imported file as JSON, one link at a time, so that it is never in memory as a whole.
//!
//! The file may hold a link, an array of links, a page (an object with such an array, as APIs
//! return it), or several of these after each other. A link is an object, or a string with its URL.

use std::fmt;
use std::io::BufReader;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::columns::Layout;
use super::text::{RowSize, TextReader};
use super::{Item, OnItem, Record, from_io_error, unreadable};
use crate::model::imports::{Field, ImportReport, Source};
use crate::{Error, Result, message};

/// The keys under which a page holds its links.
const LINK_LIST_KEYS: [&str; 4] = ["links", "data", "shortUrls", "items"];
/// The keys of the nested objects in which Shlink keeps some of a link's fields.
const NESTED_FIELD_KEYS: [&str; 2] = ["meta", "visitsSummary"];

/// A serde visitor that passes each link to a callback as soon as it has been parsed.
struct LinkVisitor<'a> {
    report: &'a mut ImportReport,
    on_item: OnItem<'a>,
    row_size: RowSize,
    link_count: i64,
    /// The keys of the previous link. The next usually has the same, and so the same `layout`.
    keys: Vec<String>,
    layout: Layout,
    /// The callback's error, which is kept here because serde's errors can carry only a text.
    callback_error: Option<Error>,
}

/// Passes each link to `on_item`, and notes the source of the first in the report.
pub fn read(text: TextReader, report: &mut ImportReport, on_item: OnItem) -> Result<()> {
    let mut visitor = LinkVisitor {
        report,
        on_item,
        row_size: text.row_size(),
        link_count: 0,
        keys: Vec::new(),
        layout: Layout::default(),
        callback_error: None,
    };
    let mut parser = serde_json::Deserializer::from_reader(BufReader::new(text));
    loop {
        if let Err(error) = (&mut visitor).deserialize(&mut parser) {
            let callback_error = visitor.callback_error;
            return Err(callback_error.unwrap_or_else(|| from_json_error(error)));
        }
        let is_end_of_file = parser.end().is_ok();
        if is_end_of_file {
            return Ok(());
        }
    }
}

fn from_json_error(error: serde_json::Error) -> Error {
    if error.is_io() {
        from_io_error(error.into())
    } else {
        unreadable(message!("file-not-json", cause = error.to_string()))
    }
}

impl LinkVisitor<'_> {
    /// Passes an object to the callback as a link record.
    fn emit<E: de::Error>(&mut self, object: Map<String, Value>) -> Result<(), E> {
        self.link_count += 1;
        let record = self.build_record(object);
        if self.link_count == 1 {
            self.report.source = record.source;
        }
        self.row_size.reset();
        if let Err(error) = (self.on_item)(Item::Link(record)) {
            let parser_error = E::custom(&error);
            self.callback_error = Some(error);
            return Err(parser_error);
        }
        Ok(())
    }

    fn build_record(&mut self, mut object: Map<String, Value>) -> Record {
        for key in NESTED_FIELD_KEYS {
            if let Some(Value::Object(nested)) = object.shift_remove(key) {
                object.extend(nested);
            }
        }
        if !object.keys().eq(&self.keys) {
            self.keys = object.keys().cloned().collect();
            self.layout = Layout::recognize(&self.keys);
        }
        let source = self.layout.source;
        let values = object.values().map(value_to_text);
        let mut record = Record::new(self.link_count, source, &self.layout.fields, values);
        // In Duan's own JSON export, a link's settings lie among its other keys.
        if source == Source::Duan {
            record.push(Field::Settings, Value::from(object).to_string());
        }
        record
    }
}

/// Converts a value to the text of a cell. An array gets one line for each entry.
fn value_to_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(entries) => entries
            .iter()
            .map(|entry| value_to_text(entry) + "\n")
            .collect(),
        // Dub and Rebrandly give a tag or a domain as an object with a name.
        Value::Object(fields) => fields
            .get("name")
            .or(fields.get("fullName"))
            .map(value_to_text)
            .unwrap_or_default(),
        other => other.to_string(),
    }
}

fn has_url_key(object: &Map<String, Value>) -> bool {
    let keys: Vec<String> = object.keys().cloned().collect();
    Layout::recognize(&keys).fields.contains(&Some(Field::Url))
}

impl<'de> DeserializeSeed<'de> for &mut LinkVisitor<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut LinkVisitor<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a link or a list of links")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        loop {
            // Visiting an element emits the links in it.
            let visited = entries.next_element_seed(&mut *self)?;
            if visited.is_none() {
                return Ok(());
            }
        }
    }

    /// Reads an object, which is either a page of links or a link.
    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let link_count_before = self.link_count;
        let mut has_link_list = false;
        let mut object = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            if LINK_LIST_KEYS.contains(&key.as_str()) {
                has_link_list = true;
                entries.next_value_seed(&mut *self)?;
            } else {
                object.insert(key, entries.next_value()?);
            }
        }
        // A link may itself have an empty list under one of those keys.
        let contained_links = self.link_count > link_count_before;
        let is_page = has_link_list && (contained_links || !has_url_key(&object));
        if is_page {
            return Ok(());
        }
        self.emit(object)
    }

    fn visit_str<E: de::Error>(self, url: &str) -> Result<(), E> {
        let mut object = Map::new();
        object.insert("url".to_owned(), url.into());
        self.emit(object)
    }

    /// Reads `null` as a link without fields, so that only its row fails and not the whole file.
    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.emit(Map::new())
    }

    /// Treats a stray number like `null`.
    fn visit_u64<E: de::Error>(self, _: u64) -> Result<(), E> {
        self.visit_unit()
    }
}

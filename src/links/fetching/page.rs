//! Reading a title and a preview card from the HTML of a web page, in whatever encoding it has.

use std::collections::HashMap;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};
use mime::Mime;
use url::Url;

use crate::clients::outbound::FetchedDocument;
use crate::model::links::Destination;
use crate::model::links::link::MAX_TITLE_CHARACTERS;
use crate::model::links::options::Card;
use crate::model::text::encoding::detect_encoding;

// Each list names the entries of a page's head that can supply a value, in order of preference.
const LINK_TITLE_NAMES: &[&str] = &["title", "og:title"];
const CARD_TITLE_NAMES: &[&str] = &["og:title", "twitter:title", "title"];
const DESCRIPTION_NAMES: &[&str] = &["og:description", "twitter:description", "description"];
const ICON_NAMES: &[&str] = &["link:icon", "link:apple-touch-icon"];
const IMAGE_NAMES: &[&str] = &["og:image", "twitter:image"];

/// What a page says about itself.
pub(super) struct PageMetadata {
    pub title: Option<String>,
    pub card: Card,
    pub icon_url: Option<String>,
}

/// The values of a page's `title` and `meta` elements, by lowercase name.
///
/// The `title` element has the name `title`, and `<meta charset>` has the name `charset`. A `link`
/// element to an image has its relation after `link:` as its name.
#[derive(Default)]
struct Head(HashMap<String, String>);

/// Decodes and parses a fetched page.
pub(super) fn read_metadata(page: &FetchedDocument) -> PageMetadata {
    // The fallback is never used, since reading from memory cannot fail.
    let encoding = detect_encoding(declared_encoding(page), page.body.as_slice()).unwrap_or(UTF_8);
    let (html, _encoding, _had_errors) = encoding.decode(&page.body);
    let head = Head::parse(&html);
    PageMetadata {
        title: head.first_text(LINK_TITLE_NAMES, MAX_TITLE_CHARACTERS),
        card: Card {
            title: head.first_text(CARD_TITLE_NAMES, MAX_TITLE_CHARACTERS),
            description: head.first_text(DESCRIPTION_NAMES, Card::MAX_DESCRIPTION_CHARACTERS),
            image: head.image_url(&page.url),
        },
        icon_url: head.icon_url(&page.url),
    }
}

/// Returns the encoding that the page's Content-Type header names, or else its `meta` element.
fn declared_encoding(page: &FetchedDocument) -> Option<&'static Encoding> {
    charset_parameter(&page.content_type).or_else(|| meta_charset(&page.body))
}

fn meta_charset(html: &[u8]) -> Option<&'static Encoding> {
    // Markup is ASCII, so any encoding that extends ASCII will do for finding it.
    let (html, _encoding, _had_errors) = WINDOWS_1252.decode(html);
    let head = Head::parse(&html);
    let encoding = match head.get("charset") {
        Some(label) => Encoding::for_label(label.as_bytes())?,
        None => charset_parameter(head.get("content-type")?)?,
    };
    // HTML reads a `meta` element that names UTF-16 as UTF-8.
    Some(encoding.output_encoding())
}

/// Returns the encoding in a value such as `text/html; charset=utf-8`.
fn charset_parameter(content_type: &str) -> Option<&'static Encoding> {
    let media_type: Mime = content_type.parse().ok()?;
    let charset = media_type.get_param(mime::CHARSET)?;
    Encoding::for_label(charset.as_str().as_bytes())
}

impl Head {
    /// Collects the first value for each name.
    fn parse(html: &str) -> Self {
        let mut emitter = DefaultEmitter::default();
        // This makes the tokenizer read the content of `script` and `title` as text, not as markup.
        emitter.naively_switch_states(true);

        let mut head = Self::default();
        let mut is_in_title = false;
        for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
            match &token {
                // An inline SVG has `title` elements of its own, which are not the page's.
                Token::StartTag(tag) if *tag.name == b"svg" => break,
                Token::StartTag(tag) if *tag.name == b"meta" => head.add_meta_element(tag),
                Token::StartTag(tag) if *tag.name == b"link" => head.add_link_element(tag),
                Token::String(title) if is_in_title => head.add("title", to_text(title)),
                Token::Error(_) => continue,
                _ => {}
            }
            is_in_title = matches!(&token, Token::StartTag(tag) if *tag.name == b"title");
        }
        head
    }

    fn add_meta_element(&mut self, tag: &StartTag<()>) {
        let attribute = |name: &str| attribute(tag, name);
        let name = ["property", "name", "http-equiv"]
            .into_iter()
            .find_map(attribute);
        if let Some(name) = name
            && let Some(content) = attribute("content")
        {
            self.add(&name, content);
        } else if let Some(charset) = attribute("charset") {
            self.add("charset", charset);
        }
    }

    /// Leaves out SVG files, which cannot be decoded here.
    fn add_link_element(&mut self, tag: &StartTag<()>) {
        let Some(reference) = attribute(tag, "href") else {
            return;
        };
        let media_type = attribute(tag, "type").unwrap_or_default();
        if media_type.contains("svg") || reference.contains(".svg") {
            return;
        }
        for relation in attribute(tag, "rel").unwrap_or_default().split_whitespace() {
            self.add(&format!("link:{relation}"), reference.clone());
        }
    }

    /// Returns the absolute URL of the icon that the page names, or else where sites keep theirs.
    fn icon_url(&self, page_url: &Url) -> Option<String> {
        let named = ICON_NAMES.iter().find_map(|name| self.get(name));
        let url = page_url.join(named.unwrap_or("/favicon.ico")).ok()?;
        Some(url.into())
    }

    /// Adds a value, unless there is one with this name already.
    fn add(&mut self, name: &str, value: String) {
        self.0.entry(name.to_ascii_lowercase()).or_insert(value);
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// Returns the first of the named values that is usable as a line of text.
    fn first_text(&self, names: &[&str], max_characters: usize) -> Option<String> {
        let mut values = names.iter().filter_map(|name| self.get(name));
        values.find_map(|value| clean_line(value, max_characters))
    }

    /// Returns the absolute URL of the page's preview image, if that is a valid web URL.
    fn image_url(&self, page_url: &Url) -> Option<String> {
        let url: String = IMAGE_NAMES
            .iter()
            .filter_map(|name| self.get(name))
            .filter(|reference| !reference.is_empty())
            .find_map(|reference| page_url.join(reference).ok())?
            .into();
        let is_valid = url.starts_with("http") && Destination::parse(&url).is_ok();
        is_valid.then_some(url)
    }
}

fn attribute(tag: &StartTag<()>, name: &str) -> Option<String> {
    tag.attributes
        .get(name.as_bytes())
        .map(|value| to_text(value))
}

fn to_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Collapses whitespace and truncates the text. Returns `None` if it is empty or did not decode
/// properly, since no title is better than a garbled one.
fn clean_line(text: &str, max_characters: usize) -> Option<String> {
    let words: Vec<&str> = text.split_whitespace().collect();
    let line: String = words.join(" ").chars().take(max_characters).collect();
    let is_garbled = line
        .chars()
        .any(|character| character.is_control() || character == char::REPLACEMENT_CHARACTER);
    if line.is_empty() || is_garbled {
        return None;
    }
    Some(line.trim_end().to_owned())
}

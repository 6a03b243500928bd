//! Reading a title and a card from the head of a web page, in whatever encoding it has.

use std::collections::HashMap;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use html5gum::{DefaultEmitter, Token, Tokenizer};
use mime::Mime;

use crate::clients::outbound::Fetched;
use crate::model::links::Destination;
use crate::model::links::link::MAX_TITLE_CHARACTERS;
use crate::model::links::options::Card;
use crate::model::text::encoding::labelled_or_guessed;

pub(super) fn title_and_card(page: &Fetched) -> (Option<String>, Card) {
    // Reading from memory cannot fail.
    let encoding = labelled_or_guessed(encoding_label(page), page.body.as_slice()).unwrap_or(UTF_8);
    let (html, _, _) = encoding.decode(&page.body);
    let head = read_head(&html);
    let first =
        |names: &[&str], limit: usize| names.iter().find_map(|name| line(head.get(*name)?, limit));
    let image = ["og:image", "twitter:image"].into_iter().find_map(|name| {
        page.url
            .join(head.get(name).filter(|path| !path.is_empty())?)
            .ok()
    });
    let card = Card {
        title: first(
            &["og:title", "twitter:title", "title"],
            MAX_TITLE_CHARACTERS,
        ),
        description: first(
            &["og:description", "twitter:description", "description"],
            Card::MAX_DESCRIPTION_CHARACTERS,
        ),
        image: image
            .map(String::from)
            .filter(|address| address.starts_with("http") && Destination::parse(address).is_ok()),
    };
    (first(&["title", "og:title"], MAX_TITLE_CHARACTERS), card)
}

/// The encoding that the page's Content-Type header names, or else its `meta` element.
fn encoding_label(page: &Fetched) -> Option<&'static Encoding> {
    charset_parameter(&page.content_type).or_else(|| meta_charset(&page.body))
}

fn meta_charset(html: &[u8]) -> Option<&'static Encoding> {
    // Markup is ASCII, so any encoding that extends ASCII will do for finding it.
    let (html, _, _) = WINDOWS_1252.decode(html);
    let head = read_head(&html);
    let encoding = match head.get("charset") {
        Some(label) => Encoding::for_label(label.as_bytes())?,
        None => charset_parameter(head.get("content-type")?)?,
    };
    // HTML reads a `meta` element that names UTF-16 as UTF-8.
    Some(encoding.output_encoding())
}

fn charset_parameter(content_type: &str) -> Option<&'static Encoding> {
    let media_type: Mime = content_type.parse().ok()?;
    Encoding::for_label(media_type.get_param(mime::CHARSET)?.as_str().as_bytes())
}

/// The first `title`, and the first content of each `meta` element by its name.
fn read_head(html: &str) -> HashMap<String, String> {
    let (mut emitter, mut head, mut is_in_title) =
        (DefaultEmitter::default(), HashMap::new(), false);
    emitter.naively_switch_states(true);
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
        let entry = match &token {
            // A drawing has titles of its own.
            Token::StartTag(tag) if *tag.name == b"svg" => break,
            Token::StartTag(tag) if *tag.name == b"meta" => {
                let get = |name: &str| tag.attributes.get(name.as_bytes()).map(|value| text(value));
                let named = ["property", "name", "http-equiv"]
                    .into_iter()
                    .find_map(get)
                    .zip(get("content"));
                named.or_else(|| Some(("charset".to_owned(), get("charset")?)))
            }
            Token::String(title) if is_in_title => Some(("title".to_owned(), text(title))),
            Token::Error(_) => continue,
            _ => None,
        };
        is_in_title = matches!(&token, Token::StartTag(tag) if *tag.name == b"title");
        if let Some((name, value)) = entry {
            head.entry(name.to_ascii_lowercase()).or_insert(value);
        }
    }
    head
}

/// `None` for text that did not decode: no title is better than a garbled one.
fn line(text: &str, limit: usize) -> Option<String> {
    let line: String = Vec::from_iter(text.split_whitespace())
        .join(" ")
        .chars()
        .take(limit)
        .collect();
    (!line.is_empty()
        && !line.contains(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER))
    .then(|| line.trim_end().to_owned())
}

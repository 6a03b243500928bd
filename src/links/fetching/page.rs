//! Reading a title and a card from the head of a web page, in whatever encoding it has.

use std::collections::HashMap;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, WINDOWS_1252};
use html5gum::{DefaultEmitter, Token, Tokenizer};

use crate::links::Destination;
use crate::links::link::MAX_TITLE_CHARACTERS;
use crate::links::options::Card;
use crate::outbound::Fetched;

pub(super) fn title_and_card(page: &Fetched) -> (Option<String>, Card) {
    let head = read_head(&encoding_of(page).decode(&page.body).0);
    let first = |names: &[&str], limit: usize| names.iter().find_map(|name| line(head.get(*name)?, limit));
    let image = ["og:image", "twitter:image"]
        .into_iter()
        .find_map(|name| page.url.join(head.get(name).filter(|path| !path.is_empty())?).ok());
    let card = Card {
        title: first(&["og:title", "twitter:title", "title"], MAX_TITLE_CHARACTERS),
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

/// As a browser finds it: by the header, or else the page's own word, or else by its look.
fn encoding_of(page: &Fetched) -> &'static Encoding {
    let labelled =
        |label: &str| Encoding::for_label(label.split(';').next()?.trim_matches(['"', '\'', ' ']).as_bytes());
    let in_type = |content_type: &str| labelled(content_type.to_ascii_lowercase().split_once("charset=")?.1);
    let in_page = || {
        let head = read_head(&WINDOWS_1252.decode(&page.body).0);
        let declared = head
            .get("charset")
            .and_then(|label| labelled(label))
            .or_else(|| in_type(head.get("content-type")?));
        // A page that could be read this far is not UTF-16, whatever it says.
        declared.map(Encoding::output_encoding)
    };
    in_type(&page.content_type).or_else(in_page).unwrap_or_else(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&page.body, false);
        detector.guess(None, Utf8Detection::Allow)
    })
}

/// The first `title`, and the first content of each `meta` element by its name.
fn read_head(html: &str) -> HashMap<String, String> {
    let (mut emitter, mut head, mut is_in_title) = (DefaultEmitter::default(), HashMap::new(), false);
    emitter.naively_switch_states(true);
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
        let entry = match &token {
            // A drawing has titles of its own.
            Token::StartTag(tag) if *tag.name == b"svg" => break,
            Token::StartTag(tag) if *tag.name == b"meta" => {
                let get = |name: &str| tag.attributes.get(name.as_bytes()).map(|value| text(value));
                let named = ["property", "name", "http-equiv"].into_iter().find_map(get).zip(get("content"));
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
    let line: String = Vec::from_iter(text.split_whitespace()).join(" ").chars().take(limit).collect();
    (!line.is_empty() && !line.contains(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER))
        .then(|| line.trim_end().to_owned())
}

//! Turns the words that the log's page shows, in any language, back into what its entries store.

use duan_core::i18n::Message;
use duan_core::model::audit::{Action, LabelledEntries, SearchTerm};
use duan_core::model::site::hosts;
use url::{Url, form_urlencoded};

use super::labels;
use crate::web::text;

/// Each word makes the query longer, so those after this many are ignored.
const MAX_WORDS: usize = 12;

/// Returns a term for each word of the search. Signs that the page puts between words are left out,
/// so that a line can be copied from it.
pub fn parse(search: &str) -> Vec<SearchTerm> {
    search
        .split_whitespace()
        .map(|word| word.trim_end_matches([':', ',', ';', '·']))
        .filter(|word| !word.is_empty())
        .take(MAX_WORDS)
        .map(|word| SearchTerm {
            spellings: stored_spellings(word),
            labelled: labelled_entries(&word.to_lowercase()),
        })
        .collect()
}

/// Returns the word, and the ASCII forms in which it would be stored as a host, a slug or a URL.
fn stored_spellings(word: &str) -> Vec<String> {
    let mut spellings = vec![word.to_owned()];
    if !word.is_ascii() {
        spellings.extend(hosts::parse("q", word.trim_start_matches(['+', '−'])).ok());
        spellings.push(form_urlencoded::byte_serialize(word.as_bytes()).collect());
        spellings.extend(Url::parse(word).ok().map(String::from));
    }
    spellings
}

/// Returns the entries that are shown with a label which contains the lower-case word.
fn labelled_entries(word: &str) -> Vec<LabelledEntries> {
    let contains_word = |message: &Message| {
        let texts = text::in_all_languages(message);
        texts.iter().any(|text| text.to_lowercase().contains(word))
    };
    let mut found = Vec::new();
    for &action in Action::ALL {
        let mut add = |detail: String| found.push(LabelledEntries { action, detail });
        if contains_word(&labels::action(action)) {
            add(String::new());
            continue;
        }
        for (stored, message) in labels::detail_words(action) {
            if contains_word(&message) {
                add(stored.to_owned());
            }
        }
        if action == Action::LinkDisabled {
            text::default_disabled_reasons()
                .filter(contains_word)
                .flat_map(|reason| text::in_all_languages(&reason))
                .for_each(add);
        }
    }
    found
}

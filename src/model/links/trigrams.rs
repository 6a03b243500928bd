//! The trigram index, which narrows a search down to a few links whose full text is then checked.
//!
//! For each position in each word of a link's text, the index holds the next three characters. They
//! are written in hexadecimal, so that neither database's tokenizer can split or drop them. The
//! index is updated in the background, and a search also looks at the links that still wait for
//! that, so it costs link creation little.

use super::search::{PUBLIC_URL_MARK, stored_part};
use crate::model::secret;

const GRAM_CHARACTERS: usize = 3;
/// The most trigrams that one search looks up.
const MAX_QUERY_GRAMS: usize = 32;

/// A trigram to look up in the index.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Trigram {
    text: String,
    /// The text in hexadecimal, as the index holds it.
    pub hex: String,
    /// Whether it has fewer than three characters, and so matches any trigram that starts with it.
    pub is_prefix: bool,
}

impl Trigram {
    fn new(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            hex: secret::hex(text.as_bytes()),
            is_prefix: text.chars().count() < GRAM_CHARACTERS,
        }
    }
}

/// Builds what is indexed for a link's text: its distinct trigrams in hexadecimal, between spaces.
pub(crate) fn index_document(text: &str) -> String {
    let mut grams: Vec<&str> = text
        .split_whitespace()
        .flat_map(|word| word.split(PUBLIC_URL_MARK))
        .flat_map(grams_of)
        .collect();
    grams.sort_unstable();
    grams.dedup();
    let tokens: Vec<String> = grams
        .into_iter()
        .map(|gram| secret::hex(gram.as_bytes()))
        .collect();
    tokens.join(" ")
}

/// Returns trigrams that the index has for every link that contains all of `words`.
///
/// `short_url_base` is the public URL before each slug. A search matches it, but it is not indexed,
/// so any part of a word that may lie in it is skipped.
pub fn query_trigrams(words: &[String], short_url_base: &str) -> Vec<Trigram> {
    let mut selective = Vec::new();
    let mut unselective = Vec::new();
    for word in words {
        let Some(word) = stored_part(word, short_url_base) else {
            continue;
        };
        let full_gram_count = word.chars().count().saturating_sub(GRAM_CHARACTERS - 1);
        // A word that is too short for a full trigram gives one prefix instead.
        let grams = grams_of(word)
            .take(full_gram_count.max(1))
            .map(Trigram::new);
        // One or two ASCII letters are in so many links that they only slow the lookup down.
        if full_gram_count == 0 && word.is_ascii() {
            unselective.extend(grams);
        } else {
            selective.extend(grams);
        }
    }
    let grams = if selective.is_empty() {
        unselective
    } else {
        selective
    };
    // The last trigrams are kept, because the end of a pasted URL says more than its start.
    grams.into_iter().rev().take(MAX_QUERY_GRAMS).collect()
}

/// Drops the trigrams that most of `sample`, the texts of some links, contain.
///
/// Such trigrams rule out few links, and their part of the index takes longest to read. They are
/// kept only if there are no others.
pub fn drop_common_trigrams(grams: Vec<Trigram>, sample: &[String]) -> Vec<Trigram> {
    let (common, rare): (Vec<Trigram>, Vec<Trigram>) = grams
        .into_iter()
        .partition(|gram| is_in_most_texts(gram, sample));
    if rare.is_empty() { common } else { rare }
}

/// Returns up to three characters from each position in `word`. The last two grams are shorter.
fn grams_of(word: &str) -> impl Iterator<Item = &str> {
    word.char_indices().map(|(start, _)| {
        let rest = &word[start..];
        match rest.char_indices().nth(GRAM_CHARACTERS) {
            Some((end, _)) => &rest[..end],
            None => rest,
        }
    })
}

fn is_in_most_texts(gram: &Trigram, texts: &[String]) -> bool {
    let matching = texts.iter().filter(|text| text.contains(&gram.text));
    matching.count() > texts.len() / 2
}

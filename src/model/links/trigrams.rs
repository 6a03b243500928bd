//! The index that narrows a search to a few links, whose text then decides.
//!
//! It holds the next three characters from every place in every word, in hexadecimal, so that
//! neither database has an opinion on what a word is. It is kept up in the background, and search
//! looks at its backlog too, so creation pays little for it.

use super::search::PUBLIC_URL_MARK;
use crate::model::secret;

const GRAM_CHARACTERS: usize = 3;
const MAX_WANTED: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gram {
    text: String,
    pub hex: String,
    /// It is shorter than those in the index, and matches any that start with it.
    pub is_prefix: bool,
}

/// Those from the last two places are shorter.
fn grams_of(word: &str) -> impl Iterator<Item = &str> {
    word.char_indices()
        .map(|(start, _)| &word[start..])
        .map(|rest| {
            rest.char_indices()
                .nth(GRAM_CHARACTERS)
                .map_or(rest, |(end, _)| &rest[..end])
        })
}

pub(crate) fn document(text: &str) -> String {
    let mut grams = Vec::from_iter(
        text.split_whitespace()
            .flat_map(|word| word.split(PUBLIC_URL_MARK))
            .flat_map(grams_of),
    );
    grams.sort_unstable();
    grams.dedup();
    Vec::from_iter(grams.into_iter().map(|gram| secret::hex(gram.as_bytes()))).join(" ")
}

/// What every link that holds the words has in the index. `base` precedes each slug, but is not in it.
pub fn wanted_grams(words: &[String], base: &str) -> Vec<Gram> {
    let (mut sharp, mut vague) = (Vec::new(), Vec::new());
    for word in words.iter().filter(|word| !base.contains(word.as_str())) {
        let overlap = (0..word.len())
            .rev()
            .find(|end| word.get(..*end).is_some_and(|start| base.ends_with(start)));
        let word = &word[overlap.unwrap_or(0)..];
        let whole = word.chars().count().saturating_sub(GRAM_CHARACTERS - 1);
        // One or two ASCII letters are in so many links that they only slow the others down.
        let list = if whole == 0 && word.is_ascii() {
            &mut vague
        } else {
            &mut sharp
        };
        list.extend(grams_of(word).take(whole.max(1)).map(|gram| Gram {
            text: gram.to_owned(),
            hex: secret::hex(gram.as_bytes()),
            is_prefix: whole == 0,
        }));
    }
    let grams = if sharp.is_empty() { vague } else { sharp };
    // The end of a pasted address tells more than its start.
    grams.into_iter().rev().take(MAX_WANTED).collect()
}

/// Without those that most of the sample has, unless no other is left. They would rule out few
/// links, and their part of the index takes longest to read.
pub fn telling_grams(grams: Vec<Gram>, sample: &[String]) -> Vec<Gram> {
    let is_common = |gram: &Gram| {
        2 * sample
            .iter()
            .filter(|text| text.contains(&gram.text))
            .count()
            > sample.len()
    };
    let (common, telling): (Vec<Gram>, Vec<Gram>) = grams.into_iter().partition(is_common);
    if telling.is_empty() { common } else { telling }
}

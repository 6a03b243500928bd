//! The tokens that tell whether a group of links, which the trigram index has yet to see, may match
//! a search.
//!
//! A token is a stretch of text between ASCII spaces and punctuation. Links that are made together
//! share most of theirs, so a group's distinct tokens are far quicker to scan than its texts. If a
//! text contains a word, then each token of the word lies within a token of the text.

use std::cmp::Reverse;

use super::search::stored_part;

/// The most tokens that one search looks for.
const MAX_QUERY_TOKENS: usize = 8;

/// Returns the distinct tokens of the search texts, separated by spaces.
pub fn distinct_tokens<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    let mut tokens: Vec<&str> = texts.flat_map(tokens_of).collect();
    tokens.sort_unstable();
    tokens.dedup();
    tokens.join(" ")
}

/// Returns strings that the tokens of a group contain if one of its links contains all of `words`.
///
/// `short_url_base` is the public URL before each slug.
pub fn query_tokens<'a>(words: &'a [String], short_url_base: &str) -> Vec<&'a str> {
    let mut tokens: Vec<&str> = words
        .iter()
        .filter_map(|word| stored_part(word, short_url_base))
        .flat_map(tokens_of)
        .collect();
    // The longest tokens are likely to rule out the most groups.
    tokens.sort_by_key(|token| Reverse(token.len()));
    tokens.truncate(MAX_QUERY_TOKENS);
    tokens
}

fn tokens_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| character.is_ascii() && !character.is_ascii_alphanumeric())
        .filter(|token| !token.is_empty())
}

//! Decoding a URL for display, without letting it pass for another URL.

use percent_encoding::percent_decode_str;

use super::slug::is_visible_word_character;
use crate::model::site::hosts;

/// The length of one percent-encoded byte, such as `%C3`.
const ESCAPE_LENGTH: usize = 3;

/// Returns `url` with a Unicode host and with its percent-encoded letters decoded.
pub fn readable(url: &str) -> String {
    // If a colon comes earlier, the `://` is in the body of a URL without a host, like `mailto:`.
    if let Some((scheme, rest)) = url.split_once("://")
        && !scheme.contains(':')
    {
        let host_end = rest.find(['/', '?', '#', ':']).unwrap_or(rest.len());
        let (host, after_host) = rest.split_at(host_end);
        let host = hosts::readable(host);
        let after_host = unescape_letters(after_host);
        return format!("{scheme}://{host}{after_host}");
    }
    unescape_letters(url)
}

/// Decodes the percent-encoded letters, digits and emoji in `text` that lie outside ASCII.
///
/// ASCII stays escaped, because the escape may carry meaning. So does anything invisible.
pub(super) fn unescape_letters(text: &str) -> String {
    let mut decoded = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(percent_sign) = rest.find('%') {
        decoded.push_str(&rest[..percent_sign]);
        rest = &rest[percent_sign..];
        if let Some(letter) = decode_leading_letter(rest) {
            decoded.push(letter);
            rest = &rest[letter.len_utf8() * ESCAPE_LENGTH..];
        } else {
            decoded.push('%');
            rest = &rest['%'.len_utf8()..];
        }
    }
    decoded.push_str(rest);
    decoded
}

/// Returns the visible character outside ASCII whose escapes `text` starts with, if there is one.
fn decode_leading_letter(text: &str) -> Option<char> {
    // In UTF-8, a character outside ASCII takes two to four bytes.
    (2..=4).find_map(|byte_count| {
        let escapes = text.get(..byte_count * ESCAPE_LENGTH)?;
        let decoded = percent_decode_str(escapes).decode_utf8().ok()?;
        let character = decoded.chars().next()?;
        let is_letter = character.len_utf8() == byte_count && is_visible_word_character(character);
        is_letter.then_some(character)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letters_are_shown_and_anything_misleading_stays_escaped() {
        for (location, shown) in [
            (
                "https://xn--bcher-kva.example:81/a%20b/%E6%98%A5",
                "https://bücher.example:81/a%20b/春",
            ),
            (
                "https://xn--pypal-4ve.example/%F0%9F%8D%95",
                "https://xn--pypal-4ve.example/🍕",
            ),
            (
                "https://Example.com/%E2%80%AEfdp.exe%2F%C0%",
                "https://Example.com/%E2%80%AEfdp.exe%2F%C0%",
            ),
            (
                "mailto:a@example.com?body=%C3%A9",
                "mailto:a@example.com?body=é",
            ),
        ] {
            assert_eq!(readable(location), shown);
        }
    }
}

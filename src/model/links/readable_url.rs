//! Showing an address in its own script, without letting it pass for another.

use percent_encoding::percent_decode_str;
use unicode_security::{RestrictionLevel, RestrictionLevelDetection};

use super::slug::is_visible_word_character;

pub fn readable(location: &str) -> String {
    let Some((scheme, rest)) = location
        .split_once("://")
        .filter(|(scheme, _)| !scheme.contains(':'))
    else {
        return unescape_letters(location);
    };
    let (host, rest) = rest.split_at(rest.find(['/', '?', '#', ':']).unwrap_or(rest.len()));
    format!(
        "{scheme}://{}{}",
        readable_host(host),
        unescape_letters(rest)
    )
}

/// A label that mixes scripts, like `pаypal` with a Cyrillic а, stays in Punycode.
fn readable_host(host: &str) -> String {
    let (unicode, outcome) = idna::domain_to_unicode(host);
    let is_one_script =
        |label: &str| label.check_restriction_level(RestrictionLevel::HighlyRestrictive);
    let is_safe = unicode
        .split('.')
        .filter(|label| !label.is_ascii())
        .all(is_one_script);
    if outcome.is_ok() && !unicode.is_ascii() && is_safe {
        unicode
    } else {
        host.to_owned()
    }
}

/// Escaped ASCII keeps its escape, which may carry meaning, and so does anything invisible.
pub(crate) fn unescape_letters(text: &str) -> String {
    let mut readable = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find('%') {
        readable.push_str(&rest[..start]);
        rest = &rest[start..];
        let (character, length) = escaped_letter(rest).unwrap_or(('%', 1));
        readable.push(character);
        rest = &rest[length..];
    }
    readable + rest
}

/// The letter whose escapes `text` starts with, and their length.
fn escaped_letter(text: &str) -> Option<(char, usize)> {
    [6, 9, 12].into_iter().find_map(|length| {
        let character = percent_decode_str(text.get(..length)?)
            .decode_utf8()
            .ok()?
            .chars()
            .next()?;
        (character.len_utf8() * 3 == length && is_visible_word_character(character))
            .then_some((character, length))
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

//! Slugs, the part of a short URL after the domain: which are valid, and which count as the same.

mod characters;

pub(super) use characters::{is_boundary, is_visible_word_character, without_trailing_noise};

use unicode_normalization::UnicodeNormalization;

use self::characters::{find_disallowed, is_joiner_or_emoji_selector};
use crate::i18n::Message;
use crate::model::reserved_paths;
use crate::model::text::line;
use crate::{Error, Result, message};

/// The longest slug, in characters of its Unicode NFC form.
pub const MAX_CHARACTERS: usize = 200;
/// NFC joins at most four characters into one, so input of this length is certainly too long and
/// no more of it needs to be normalized.
const MAX_NORMALIZED_INPUT: usize = 4 * MAX_CHARACTERS + 1;

/// A slug that may be given to a link.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slug {
    text: String,
    origin: SlugOrigin,
    ignores_case: bool,
}

/// How a slug came to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlugOrigin {
    /// A user chose it.
    Custom,
    /// It encodes a number from a counter. A recyclable code may be reused after its link expires.
    Sequence { number: u64, is_recyclable: bool },
    /// It was derived from a hash of the destination.
    Hash,
    /// It was drawn at random.
    Random,
    /// It came from another shortener.
    Imported,
}

/// A slug from another shortener that visitors can reach.
pub(crate) struct ImportedSlug {
    /// The slug in Unicode normalization form C.
    pub text: String,
    /// The error that [`Slug::custom`] gives for this slug, if a user could not have chosen it.
    pub creation_error: Option<Error>,
}

impl Slug {
    /// Validates a slug that a user chose, and converts it to NFC. No character is ever dropped.
    pub fn custom(typed: &str) -> Result<Self> {
        let text: String = typed.chars().take(MAX_NORMALIZED_INPUT).nfc().collect();
        check(&text).map_err(|reason| Error::invalid("slug", reason))?;
        Ok(Self {
            text,
            origin: SlugOrigin::Custom,
            ignores_case: true,
        })
    }

    /// Validates a slug from another shortener, which is refused only if no visitor could reach it.
    pub(crate) fn parse_imported(typed: &str) -> Result<ImportedSlug> {
        let refusal = match Self::custom(typed) {
            Ok(slug) => {
                return Ok(ImportedSlug {
                    text: slug.text,
                    creation_error: None,
                });
            }
            Err(refusal) => refusal,
        };
        let text: String = typed.nfc().collect();
        if is_reachable(&text, &key(typed)) {
            Ok(ImportedSlug {
                text,
                creation_error: Some(refusal),
            })
        } else {
            Err(refusal)
        }
    }

    /// Wraps text that [`Self::parse_imported`] accepted.
    pub(crate) fn imported(text: String, ignores_case: bool) -> Self {
        Self {
            text,
            origin: SlugOrigin::Imported,
            ignores_case,
        }
    }

    /// Wraps a short code that Duan generated, which needs no validation.
    pub(crate) fn generated(text: String, origin: SlugOrigin, ignores_case: bool) -> Self {
        Self {
            text,
            origin,
            ignores_case,
        }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn origin(&self) -> SlugOrigin {
        self.origin
    }

    /// Returns the slug's lookup key, as the function [`key`] defines it.
    pub fn key(&self) -> String {
        key(&self.text)
    }

    /// Whether the slug matches a request in any letter case. A base-62 code, for one, does not.
    pub fn ignores_case(&self) -> bool {
        self.ignores_case
    }
}

/// Returns the lookup key that all spellings of a slug share.
///
/// The key has no letter case and no trailing punctuation. It also has no invisible joiners or
/// emoji selectors, because keyboards differ in which of those they add.
pub fn key(text: &str) -> String {
    let text = without_trailing_noise(text);
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let visible: String = text
        .nfd()
        .filter(|character| !is_joiner_or_emoji_selector(*character))
        .collect();
    caseless::default_case_fold_str(&visible).nfc().collect()
}

/// Checks a custom slug, given in NFC, and returns the reason if it is not allowed.
fn check(text: &str) -> Result<(), Message> {
    if text.is_empty() {
        return Err(message!("slug-empty"));
    }
    if text.chars().count() > MAX_CHARACTERS {
        return Err(message!("text-too-long", limit = MAX_CHARACTERS));
    }
    if let Some(character) = find_disallowed(text) {
        let name = line::name_character(character);
        return Err(message!("slug-character", character = name));
    }
    if text.split('/').any(str::is_empty) || has_dot_segment(text) {
        return Err(message!("slug-segments"));
    }
    if text.ends_with('.') {
        return Err(message!("slug-final-dot"));
    }
    if is_reserved(&key(text)) {
        return Err(message!("slug-reserved"));
    }
    Ok(())
}

/// Whether a request could ever find a slug with this text and lookup key.
fn is_reachable(text: &str, key: &str) -> bool {
    text.chars().count() <= MAX_CHARACTERS
        && !text.contains(char::is_control)
        && !key.is_empty()
        && !has_dot_segment(text)
        && !text.starts_with('/')
        && !is_reserved(key)
        && !is_reserved(text)
}

/// Whether `text` has a `.` or `..` segment, which browsers resolve before they send a request.
fn has_dot_segment(text: &str) -> bool {
    text.split('/').any(|segment| matches!(segment, "." | ".."))
}

/// Whether the slug's path is one that Duan uses itself.
fn is_reserved(slug: &str) -> bool {
    reserved_paths::is_reserved(&format!("/{slug}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_of_any_script_and_emoji_are_kept_exactly() {
        let longest = "春".repeat(MAX_CHARACTERS);
        let scotland = "🏴\u{E0067}\u{E0062}\u{E0073}\u{E0063}\u{E0074}\u{E007F}";
        for typed in [
            "a",
            "v1.2/Read_me-",
            "हिन्दी",
            "ภาษา",
            "می\u{200C}خواهم",
            "ශ්\u{200D}රී",
            "👩🏽‍🍳",
            "❤️‍🔥",
            "🇨🇳",
            "1️⃣",
            scotland,
            "api",
            "-a",
            &longest,
        ] {
            assert_eq!(Slug::custom(typed).unwrap().as_str(), typed);
        }
        assert_eq!(Slug::custom("cafe\u{301}").unwrap().as_str(), "café");
    }

    #[test]
    fn anything_else_is_refused_with_its_reason() {
        for (typed, reason) in [
            ("a b", "slug-character"),
            ("a?b", "slug-character"),
            ("a#", "slug-character"),
            ("50%", "slug-character"),
            ("a+", "slug-character"),
            ("a\0", "slug-character"),
            ("me\u{200D}nu", "slug-character"),
            ("menu\u{FE0F}", "slug-character"),
            ("menu\u{3164}", "slug-character"),
            ("\u{301}a", "slug-character"),
            ("/a", "slug-segments"),
            ("a/", "slug-segments"),
            ("a//b", "slug-segments"),
            ("a/../b", "slug-segments"),
            ("a.", "slug-final-dot"),
            ("-/links", "slug-reserved"),
            ("API/v1", "slug-reserved"),
            ("robots.txt", "slug-reserved"),
            (&"a".repeat(201), "text-too-long"),
        ] {
            assert_eq!(
                check(typed).map_err(|message| message.id),
                Err(reason),
                "{typed}"
            );
        }
    }

    #[test]
    fn spellings_of_one_slug_share_a_key() {
        for (one, other) in [
            ("Straße", "STRASSE"),
            ("ΟΔΌΣ", "οδός"),
            ("❤️", "❤"),
            ("می\u{200C}خواهم", "میخواهم"),
            ("docs", "Docs/）。 \u{200B}"),
        ] {
            assert_eq!(key(one), key(other));
        }
        for (one, other) in [
            ("cafe", "café"),
            ("docs", "docs-"),
            ("docs", "docs_"),
            ("a.b", "a"),
        ] {
            assert_ne!(key(one), key(other));
        }
    }
}

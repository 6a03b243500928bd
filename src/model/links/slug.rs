//! Slugs: which are allowed, and which spellings count as the same.

use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategoryGroup, UnicodeEmoji, UnicodeGeneralCategory};

use crate::i18n::Message;
use crate::model::reserved_paths;
use crate::model::text::line;
use crate::{Error, Result, message};

pub const MAX_CHARACTERS: usize = 200;

const ZERO_WIDTH_JOINER: char = '\u{200D}';
const ZERO_WIDTH_NON_JOINER: char = '\u{200C}';
const EMOJI_STYLE: char = '\u{FE0F}';

/// A slug that may be given to a link.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slug {
    text: String,
    origin: SlugOrigin,
    ignores_case: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlugOrigin {
    Custom,
    Sequence { number: u64, is_recyclable: bool },
    Hash,
    Random,
    Imported,
}

impl Slug {
    /// Accepts what a user asked for, in NFC, or says why not. No character is ever dropped.
    pub fn custom(typed: &str) -> Result<Self> {
        let text: String = typed.chars().take(4 * MAX_CHARACTERS + 1).nfc().collect();
        check(&text).map_err(|reason| Error::invalid("slug", reason))?;
        Ok(Self {
            text,
            origin: SlugOrigin::Custom,
            ignores_case: true,
        })
    }

    /// A slug that another shortener has served, in NFC, and why Duan itself would not make it. It is
    /// refused only if no visitor could reach it here.
    pub(crate) fn foreign(typed: &str) -> Result<(String, Option<Error>)> {
        let refusal = match Self::custom(typed) {
            Ok(slug) => return Ok((slug.text, None)),
            Err(refusal) => refusal,
        };
        let (text, key): (String, _) = (typed.nfc().collect(), key(typed));
        let is_reachable = text.chars().count() <= MAX_CHARACTERS
            && !text.contains(char::is_control)
            && !key.is_empty()
            && !text.split('/').any(|segment| matches!(segment, "." | ".."))
            && !text.starts_with('/')
            && ![&key, &text]
                .iter()
                .any(|form| reserved_paths::is_reserved(&format!("/{form}")));
        if is_reachable {
            Ok((text, Some(refusal)))
        } else {
            Err(refusal)
        }
    }

    pub(crate) fn imported(text: String, claims_key: bool) -> Self {
        Self {
            text,
            origin: SlugOrigin::Imported,
            ignores_case: claims_key,
        }
    }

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

    pub fn key(&self) -> String {
        key(&self.text)
    }

    /// Base-62 codes need their case. Every other slug answers to any.
    pub fn ignores_case(&self) -> bool {
        self.ignores_case
    }
}

fn check(text: &str) -> Result<(), Message> {
    let characters: Vec<char> = text.chars().collect();
    if characters.is_empty() {
        return Err(message!("slug-empty"));
    }
    if characters.len() > MAX_CHARACTERS {
        return Err(message!("text-too-long", limit = MAX_CHARACTERS));
    }
    if let Some(index) = (0..characters.len()).find(|index| !is_allowed_at(&characters, *index)) {
        return Err(message!(
            "slug-character",
            character = line::name_character(characters[index])
        ));
    }
    if text
        .split('/')
        .any(|segment| matches!(segment, "" | "." | ".."))
    {
        return Err(message!("slug-segments"));
    }
    if text.ends_with('.') {
        return Err(message!("slug-final-dot"));
    }
    if reserved_paths::is_reserved(&format!("/{}", key(text))) {
        return Err(message!("slug-reserved"));
    }
    Ok(())
}

fn is_allowed_at(characters: &[char], index: usize) -> bool {
    let before = index.checked_sub(1).map(|index| characters[index]);
    let after = characters.get(index + 1).copied();
    let is_tag = |character: char| ('\u{E0020}'..='\u{E007F}').contains(&character);
    match characters[index] {
        '-' | '_' | '.' | '/' => true,
        // Persian and the scripts of South Asia spell words with these.
        ZERO_WIDTH_JOINER | ZERO_WIDTH_NON_JOINER
            if [before, after].iter().all(|c| c.is_some_and(uses_joiners)) =>
        {
            true
        }
        // The invisible parts of emoji such as 👩‍🍳, ❤️ and regional flags, and only there.
        ZERO_WIDTH_JOINER => {
            before.is_some_and(|c| is_emoji(c) || c == EMOJI_STYLE) && after.is_some_and(is_emoji)
        }
        EMOJI_STYLE => before.is_some_and(|c| c.is_emoji_char()),
        tag if is_tag(tag) => before.is_some_and(|c| c == '🏴' || is_tag(c)),
        mark if mark.general_category_group() == GeneralCategoryGroup::Mark => {
            is_visible_word_character(mark) && before.is_some_and(|c| !c.is_ascii_punctuation())
        }
        character => is_visible_word_character(character),
    }
}

fn uses_joiners(character: char) -> bool {
    ('\u{0600}'..='\u{0DFF}').contains(&character)
}

/// Unicode counts `#`, `*` and the digits as emoji too.
fn is_emoji(character: char) -> bool {
    !character.is_ascii() && character.is_emoji_char()
}

/// A letter, digit or accent of any script, or an emoji, but none of those that show nothing.
pub(crate) fn is_visible_word_character(character: char) -> bool {
    use GeneralCategoryGroup::{Letter, Mark, Number};
    if character.is_ascii() {
        return character.is_ascii_alphanumeric();
    }
    let is_blank = matches!(
        character,
        '\u{034F}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}' | '\u{180B}'..='\u{180F}' | '\u{3164}'
            | '\u{FE00}'..='\u{FE0F}' | '\u{FFA0}' | '\u{E0100}'..='\u{E01EF}'
    );
    !is_blank
        && (matches!(character.general_category_group(), Letter | Mark | Number)
            || is_emoji(character))
}

/// Without the punctuation, spaces and invisible characters that a chat may add to a link's end.
pub fn without_trailing_noise(text: &str) -> &str {
    let is_kept =
        |c: char| is_visible_word_character(c) || matches!(c, '-' | '_' | '+' | '\u{E007F}');
    text.trim_end_matches(|character| !is_kept(character))
}

/// Whether text that was stuck to a link may begin here: a space, or a punctuation mark or symbol that no slug
/// can hold. An invisible character or a `%` does not count, since it may be damage in the middle of a slug.
pub fn is_boundary(character: char) -> bool {
    use GeneralCategoryGroup::{Punctuation, Separator, Symbol};
    if matches!(
        character,
        '-' | '_' | '.' | '/' | '%' | char::REPLACEMENT_CHARACTER
    ) || is_visible_word_character(character)
    {
        return false;
    }
    character.is_whitespace()
        || matches!(
            character.general_category_group(),
            Punctuation | Separator | Symbol
        )
}

/// What all spellings of a slug share. Keyboards differ in the invisible marks that they add.
pub fn key(text: &str) -> String {
    let text = without_trailing_noise(text);
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let plain: String = text
        .nfd()
        .filter(|c| ![EMOJI_STYLE, ZERO_WIDTH_JOINER, ZERO_WIDTH_NON_JOINER].contains(c))
        .collect();
    caseless::default_case_fold_str(&plain).nfc().collect()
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

//! Which Unicode characters a slug may contain, and which mark the end of a slug in a path.
//!
//! Slugs may be words of any script, or emoji. An invisible character is allowed only where a word
//! or an emoji needs it, so that two different slugs are not made to look alike.

use std::ops::RangeInclusive;

use unicode_properties::{GeneralCategoryGroup, UnicodeEmoji, UnicodeGeneralCategory};

const ZERO_WIDTH_JOINER: char = '\u{200D}';
const ZERO_WIDTH_NON_JOINER: char = '\u{200C}';
/// This invisible character asks for the one before it to be drawn as an emoji, as in ❤️.
const EMOJI_SELECTOR: char = '\u{FE0F}';
/// A regional flag, such as Scotland's, is this flag followed by invisible tag characters.
const BLACK_FLAG: char = '🏴';
/// The tag character that ends a regional flag.
const CANCEL_TAG: char = '\u{E007F}';
const TAG_CHARACTERS: RangeInclusive<char> = '\u{E0020}'..=CANCEL_TAG;
/// The blocks from Arabic to Sinhala. Persian and South Asian scripts spell words with joiners.
const SCRIPTS_WITH_JOINERS: RangeInclusive<char> = '\u{0600}'..='\u{0DFF}';

/// Returns the first character of `text` that a slug may not have at its position.
pub(super) fn find_disallowed(text: &str) -> Option<char> {
    let mut characters = text.chars().peekable();
    let mut previous = None;
    while let Some(character) = characters.next() {
        let next = characters.peek().copied();
        if !is_allowed_between(previous, character, next) {
            return Some(character);
        }
        previous = Some(character);
    }
    None
}

/// Whether a slug may have `character` between these neighbours, which are `None` at its ends.
fn is_allowed_between(previous: Option<char>, character: char, next: Option<char>) -> bool {
    let is_in_word_with_joiners =
        previous.is_some_and(script_uses_joiners) && next.is_some_and(script_uses_joiners);
    match character {
        '-' | '_' | '.' | '/' => true,
        ZERO_WIDTH_JOINER | ZERO_WIDTH_NON_JOINER if is_in_word_with_joiners => true,
        // Elsewhere a joiner may only combine two emoji into one, as in 👩‍🍳.
        ZERO_WIDTH_JOINER => {
            let follows_emoji = previous.is_some_and(is_emoji) || previous == Some(EMOJI_SELECTOR);
            follows_emoji && next.is_some_and(is_emoji)
        }
        // This test counts digits as emoji, which allows keycaps such as 1️⃣.
        EMOJI_SELECTOR => previous.is_some_and(char::is_emoji_char),
        _ if is_tag(character) => previous == Some(BLACK_FLAG) || previous.is_some_and(is_tag),
        // A combining mark, such as an accent, needs a letter or an emoji to attach to.
        _ if character.general_category_group() == GeneralCategoryGroup::Mark => {
            let has_base = previous.is_some_and(|base| !base.is_ascii_punctuation());
            has_base && is_visible_word_character(character)
        }
        _ => is_visible_word_character(character),
    }
}

/// Whether `character` is a letter, digit or accent of any script, or an emoji, and can be seen.
pub(crate) fn is_visible_word_character(character: char) -> bool {
    use GeneralCategoryGroup::{Letter, Mark, Number};
    if character.is_ascii() {
        return character.is_ascii_alphanumeric();
    }
    if is_invisible_letter_or_mark(character) {
        return false;
    }
    matches!(character.general_category_group(), Letter | Mark | Number) || is_emoji(character)
}

/// Removes the punctuation, spaces and invisible characters that a chat app may append to a link.
///
/// A final `+` stays, because it asks to see the link's destination.
pub(crate) fn without_trailing_noise(text: &str) -> &str {
    text.trim_end_matches(is_trailing_noise)
}

fn is_trailing_noise(character: char) -> bool {
    !is_visible_word_character(character) && !matches!(character, '-' | '_' | '+' | CANCEL_TAG)
}

/// Whether text that was stuck to the end of a link may begin at `character`.
///
/// That is so for a space, and for punctuation or a symbol that is not allowed in slugs. A `%` or
/// an invisible character does not count, since it may be damage in the middle of a slug.
pub(crate) fn is_boundary(character: char) -> bool {
    use GeneralCategoryGroup::{Punctuation, Separator, Symbol};
    let may_be_damage = matches!(character, '%' | char::REPLACEMENT_CHARACTER);
    let is_slug_punctuation = matches!(character, '-' | '_' | '.' | '/');
    if may_be_damage || is_slug_punctuation || is_visible_word_character(character) {
        return false;
    }
    character.is_whitespace()
        || matches!(
            character.general_category_group(),
            Punctuation | Separator | Symbol
        )
}

/// Whether `character` is one of the invisible ones that some keyboards add and others do not.
pub(super) fn is_joiner_or_emoji_selector(character: char) -> bool {
    matches!(
        character,
        EMOJI_SELECTOR | ZERO_WIDTH_JOINER | ZERO_WIDTH_NON_JOINER
    )
}

/// Whether `character` draws nothing, although Unicode classes it as a letter or a mark.
fn is_invisible_letter_or_mark(character: char) -> bool {
    let is_grapheme_joiner = character == '\u{034F}';
    let is_hangul_filler = matches!(character, '\u{115F}' | '\u{1160}' | '\u{3164}' | '\u{FFA0}');
    let is_khmer_inherent_vowel = matches!(character, '\u{17B4}' | '\u{17B5}');
    let is_variation_selector = matches!(
        character,
        '\u{180B}'..='\u{180F}' | '\u{FE00}'..='\u{FE0F}' | '\u{E0100}'..='\u{E01EF}'
    );
    is_grapheme_joiner || is_hangul_filler || is_khmer_inherent_vowel || is_variation_selector
}

/// Whether `character` is an emoji, other than `#`, `*` and the digits, which Unicode counts too.
fn is_emoji(character: char) -> bool {
    !character.is_ascii() && character.is_emoji_char()
}

fn is_tag(character: char) -> bool {
    TAG_CHARACTERS.contains(&character)
}

fn script_uses_joiners(character: char) -> bool {
    SCRIPTS_WITH_JOINERS.contains(&character)
}

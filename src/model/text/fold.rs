//! Folding text, so that a search ignores differences that people do not care about.

use unicode_normalization::UnicodeNormalization;

/// Returns `text` in lower case, without accents, and with full-width forms made ordinary.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    // Decomposing turns each accent into a character of its own, which can then be dropped.
    let decomposed: String = text.nfkd().collect();
    caseless::default_case_fold_str(&decomposed)
        .chars()
        .filter(|character| !is_accent_or_emoji_selector(*character))
        .map(to_base_letter)
        .nfc()
        .collect()
}

/// Whether `character` is a combining accent, or the invisible mark that asks for emoji style.
fn is_accent_or_emoji_selector(character: char) -> bool {
    matches!(character, '\u{0300}'..='\u{036F}' | '\u{FE0F}')
}

/// Maps the letters that Unicode does not decompose, but that people type as plain ASCII anyway.
fn to_base_letter(character: char) -> char {
    match character {
        'ø' => 'o',
        'ł' => 'l',
        'đ' => 'd',
        'ı' => 'i',
        other => other,
    }
}

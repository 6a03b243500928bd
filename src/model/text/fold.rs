//! Comparing text as people mean it.

use unicode_normalization::UnicodeNormalization;

/// Text without case, accents or full-width forms.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let decomposed: String = text.nfkd().collect();
    (caseless::default_case_fold_str(&decomposed).chars())
        .filter(|character| !matches!(character, '\u{0300}'..='\u{036F}' | '\u{FE0F}'))
        // Unicode does not take these apart, but people leave out their stroke all the same.
        .map(|character| match character {
            'ø' => 'o',
            'ł' => 'l',
            'đ' => 'd',
            'ı' => 'i',
            other => other,
        })
        .nfc()
        .collect()
}

//! The offensive words that a generated short code must not contain.

/// This list is short on purpose: each word rules out codes, and a three-letter word very many.
const OFFENSIVE_WORDS: &[&str] = &[
    "anal", "anus", "bitch", "cock", "cunt", "dick", "fag", "fck", "fuck", "fuk", "kike", "kkk",
    "nazi", "nigg", "nmsl", "penis", "piss", "porn", "pussy", "rape", "sex", "shabi", "shit",
    "slut", "spic", "tits", "twat", "wank", "whore",
];

/// Returns whether the code contains an offensive word, ignoring case and reading digits as the
/// letters that they resemble.
pub fn is_offensive(code: &str) -> bool {
    let as_letter = |character: char| match character {
        '0' => 'o',
        '1' => 'i',
        '3' => 'e',
        '4' => 'a',
        '5' => 's',
        '7' => 't',
        other => other.to_ascii_lowercase(),
    };
    let letters: String = code.chars().map(as_letter).collect();
    OFFENSIVE_WORDS.iter().any(|word| letters.contains(word))
}

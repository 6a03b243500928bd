//! Telling programs from people by their user agent.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

/// Words that programs use of themselves and browsers never do.
const PROGRAM_WORDS: &[&str] = &[
    "bot",
    "crawl",
    "spider",
    "scrap",
    "scan",
    "fetch",
    "preview",
    "monitor",
    "check",
    "headless",
    "http",
    "www.",
    "@",
    "externalhit",
    "cardyb",
];

static PROGRAM_WORD: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder().ascii_case_insensitive(true).build(PROGRAM_WORDS).expect("a short list of words")
});

pub fn is_bot(user_agent: &str) -> bool {
    let starts_like_a_browser = user_agent.starts_with("Mozilla/") || user_agent.starts_with("Opera/");
    // Cubot makes phones.
    let is_phone = |start: usize| user_agent.as_bytes()[..start].to_ascii_lowercase().ends_with(b"cu");
    !starts_like_a_browser || PROGRAM_WORD.find_iter(user_agent).any(|word| !is_phone(word.start()))
}

//! The words on the pages: they are in the viewer's language, and their advice can be followed.

mod advice;
mod audit;
mod names;

use crate::support::{Browser, Page};

/// Sets the signed-in user's language.
fn choose_language(browser: &Browser, tag: &str) {
    browser.submit("/-/settings", &[("language", tag), ("time_zone", "UTC")]);
}

/// Returns the text of the page's content and its toast, without tags and their attributes.
fn visible_text(page: &Page) -> String {
    page.between("<main", "</body>")
        .split('<')
        .filter_map(|piece| Some(piece.split_once('>')?.1))
        .collect()
}

#[track_caller]
fn assert_shows(page: &Page, expected: &[&str]) {
    let text = visible_text(page);
    for words in expected {
        assert!(text.contains(words), "no {words} in {text}");
    }
}

#[track_caller]
fn assert_lacks(page: &Page, unwanted: &[&str]) {
    let text = visible_text(page);
    for words in unwanted {
        assert!(!text.contains(words), "{words} in {text}");
    }
}

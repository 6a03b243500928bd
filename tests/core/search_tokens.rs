//! The tokens by which a search skips groups of links that wait for the index.

use duan_core::model::links::search::PUBLIC_URL_MARK;
use duan_core::model::links::search_tokens::{distinct_tokens, query_tokens};

const BASE: &str = "https://short.example/";

#[test]
fn a_group_holds_each_token_once() {
    let texts = ["https://a.example/北京?n=1", "https://a.example/café?n=2"];
    assert_eq!(
        distinct_tokens(texts.into_iter()),
        "1 2 a café example https n 北京"
    );
}

#[test]
fn no_word_that_a_link_contains_rules_out_its_group() {
    let stored = format!("{PUBLIC_URL_MARK}menu/été\nhttps://a.test/北京?x=c++\n50% off_🎉");
    let group = distinct_tokens([stored.as_str()].into_iter());
    for longest in stored.replace(PUBLIC_URL_MARK, BASE).split_whitespace() {
        let characters: Vec<char> = longest.chars().collect();
        for word in (1..=characters.len()).flat_map(|length| characters.windows(length)) {
            let words = [word.iter().collect::<String>()];
            for token in query_tokens(&words, BASE) {
                assert!(group.contains(token), "{words:?}");
            }
        }
    }
}

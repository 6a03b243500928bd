//! A browser resolves the `Location` header of a redirect to the same URL as the one that was
//! typed.

use duan_core::model::links::Destination;
use proptest::prelude::*;
use serde_json::Value;
use url::Url;

use crate::support::{read_test_data, seeded_config};

/// Resolves a `Location` header as a browser does: relative to the short link's URL.
fn resolve(location: &str) -> Url {
    Url::parse("https://short.example/a/b")
        .unwrap()
        .join(location)
        .unwrap()
}

/// A regex for the start of a URL, in odd spellings: either a scheme, slashes, a host, a port and a
/// delimiter, or a scheme that has no host.
const URL_START: &str = concat!(
    r"(https|HTTP|ftp):[/\\]{0,3}",
    r"(example\.com|BÜCHER\.example|例子。测试|0x7f\.1|\[::1\])",
    r"(:(80|443|081|))?[/\\?#]",
    r"|(mailto|tel|sms):x",
);
/// A regex for the rest of a URL, with punctuation, control characters, escapes, dot segments and
/// characters beyond ASCII.
const URL_REST: &str =
    r#"([a-zA-Z0-9 !-/:-@\[-`{-~\t\n\x00\x7f]|%2[eEfF0]|/\.\./|[é春🍕\u{202e}]){0,24}z"#;

proptest! {
    #![proptest_config(seeded_config(3000))]

    #[test]
    fn a_browser_resolves_the_location_to_the_typed_url(start in URL_START, rest in URL_REST) {
        let typed = start + &rest;
        let destination = Destination::parse(&typed).unwrap();
        let location = destination.as_str();
        prop_assert_eq!(resolve(location), Url::parse(&typed).unwrap());
        prop_assert!(location.bytes().all(|byte| (b' '..=b'~').contains(&byte)));
        prop_assert_eq!(&Destination::parse(location).unwrap(), &destination);
    }

    #[test]
    fn any_text_is_accepted_or_refused_without_a_panic(typed in r"(https?://|//|)\PC{0,20}") {
        if let Ok(destination) = Destination::parse(&typed) {
            let resolved = resolve(destination.as_str());
            prop_assert!(!resolved.as_str().starts_with("https://short.example"));
            prop_assert!(!destination.readable().is_empty());
        }
    }
}

#[test]
#[ignore = "needs DUAN_TEST_DATA"]
fn absolute_web_urls_agree_with_the_standards_own_cases() {
    let text = read_test_data("urltestdata.json");
    let cases: Vec<Value> = serde_json::from_str(&text).unwrap();
    let mut checked = 0;
    for case in &cases {
        let Some(input) = case["input"].as_str() else {
            continue;
        };
        let start = input
            .trim_start_matches(|character| character <= ' ')
            .to_lowercase();
        let is_absolute = |scheme: &str| {
            start.starts_with(&format!("{scheme}://"))
                || (start.starts_with(scheme)
                    && start[scheme.len()..].starts_with(':')
                    && case["base"].is_null())
        };
        if !is_absolute("http") && !is_absolute("https") {
            continue;
        }
        checked += 1;
        let has_credentials = ["username", "password"]
            .iter()
            .any(|part| case[part].as_str().is_some_and(|text| !text.is_empty()));
        // The standard allows a user name and password in a URL, but a destination may have none.
        let expected = if has_credentials {
            None
        } else {
            case["href"].as_str()
        };
        let ours = Destination::parse(input)
            .ok()
            .map(|destination| resolve(destination.as_str()));
        assert_eq!(ours.as_ref().map(Url::as_str), expected, "{input:?}");
    }
    assert!(checked > 300);
}

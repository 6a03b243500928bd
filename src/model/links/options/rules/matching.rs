//! Finding the routing rule that matches a visitor. This runs on every redirect that has rules.

use jiff::Timestamp;
use url::form_urlencoded;

use super::{Condition, Rule, normalize_browser_name};
use crate::i18n::ranked_tags;
use crate::model::links::options::Visitor;

/// Returns the index of the first rule whose condition matches the visitor.
pub(crate) fn first_match(rules: &[Rule], visitor: &Visitor) -> Option<usize> {
    let language = choose_language(rules, visitor.languages).unwrap_or_default();
    rules
        .iter()
        .position(|rule| rule.when.matches(visitor, language))
}

/// Returns the most preferred language in an `Accept-Language` header that any rule covers.
///
/// Rules are matched against this one language, so the visitor's order of preference counts for
/// more than the order of the rules.
fn choose_language<'a>(rules: &[Rule], accept_language: &'a str) -> Option<&'a str> {
    ranked_tags(accept_language)
        .into_iter()
        .find(|tag| rules.iter().any(|rule| rule.when.covers_language(tag)))
}

impl Condition {
    /// Whether every part of the condition matches. A part that is empty matches any visitor.
    fn matches(&self, visitor: &Visitor, language: &str) -> bool {
        self.matches_system(visitor)
            && is_empty_or_contains(&self.device, visitor.device)
            && self.matches_browser(visitor.browser)
            && is_empty_or_contains(&self.country, visitor.country)
            && (self.language.is_empty() || self.covers_language(language))
            && self.matches_time(visitor.time)
            && self.matches_query(visitor.query)
    }

    fn matches_system(&self, visitor: &Visitor) -> bool {
        is_empty_or_contains(&self.system, visitor.system)
            || is_empty_or_contains(&self.system, visitor.base_system)
    }

    fn matches_browser(&self, browser: &str) -> bool {
        self.browser.is_empty() || self.browser.contains(&normalize_browser_name(browser))
    }

    /// Whether one of the condition's languages covers the language tag `tag`.
    fn covers_language(&self, tag: &str) -> bool {
        self.language
            .iter()
            .any(|range| language_range_covers(range, tag))
    }

    /// Whether `time` lies in the condition's period, which includes its start but not its end.
    pub(crate) fn matches_time(&self, time: Timestamp) -> bool {
        self.after.is_none_or(|after| time >= after)
            && self.before.is_none_or(|before| time < before)
    }

    /// Whether `query` has every parameter that the condition requires.
    fn matches_query(&self, query: &str) -> bool {
        self.query
            .iter()
            .all(|(name, value)| has_parameter(query, name, value.as_deref()))
    }
}

/// Whether `list` is empty or contains `value` in any letter case.
fn is_empty_or_contains(list: &[String], value: &str) -> bool {
    list.is_empty() || list.iter().any(|entry| entry.eq_ignore_ascii_case(value))
}

/// Whether `query` has a parameter with this name and value. `None` accepts any value.
fn has_parameter(query: &str, wanted_name: &str, wanted_value: Option<&str>) -> bool {
    form_urlencoded::parse(query.as_bytes()).any(|(name, value)| {
        name == wanted_name && wanted_value.is_none_or(|wanted| value == wanted)
    })
}

/// Whether a rule's language `range` covers a visitor's language `tag`.
///
/// Both must start with the same language, and the range's other subtags must appear in the tag in
/// the same order. So `zh-TW` covers `zh-Hant-TW`, and `zh` covers both.
fn language_range_covers(range: &str, tag: &str) -> bool {
    let tag = with_chinese_script(tag);
    let mut range_subtags = range.split('-');
    let mut tag_subtags = tag.split(['-', '_']);

    let range_language = range_subtags.next().unwrap_or_default();
    let tag_language = tag_subtags.next().unwrap_or_default();
    if !range_language.eq_ignore_ascii_case(tag_language) {
        return false;
    }
    for wanted in range_subtags {
        // Each search goes on from where the one before it stopped, which enforces the order.
        let is_present = tag_subtags.any(|subtag| subtag.eq_ignore_ascii_case(wanted));
        if !is_present {
            return false;
        }
    }
    true
}

/// Adds the script to a tag such as `zh-TW`. For Chinese, browsers send only the region.
fn with_chinese_script(tag: &str) -> String {
    match tag.to_ascii_lowercase().split_once('-') {
        Some(("zh", region @ ("tw" | "hk" | "mo"))) => format!("zh-Hant-{region}"),
        Some(("zh", region @ ("cn" | "sg"))) => format!("zh-Hans-{region}"),
        _ => tag.to_owned(),
    }
}

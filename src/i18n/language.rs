//! The languages that Duan is translated into, and the choice among them by `Accept-Language`.

use axum::http::{HeaderMap, header};

use super::locales::LOCALES;

/// A browser may list any number of languages. Only this many are read.
const MAX_ACCEPTED_LANGUAGES: usize = 32;

/// One of Duan's languages, as its position in the list of locales. The default is English.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Language(usize);

impl Language {
    /// The language to which all others fall back.
    pub const ENGLISH: Self = Self(0);

    /// Lists every language, English first.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..LOCALES.len()).map(Self)
    }

    /// Returns the language's BCP 47 tag, such as `zh-CN`.
    pub fn tag(self) -> &'static str {
        LOCALES[self.0].tag
    }

    /// Returns the language's name in that language.
    pub fn native_name(self) -> &'static str {
        LOCALES[self.0].native_name
    }

    /// Finds the language with this tag, or else the first that differs only in script or region.
    pub fn from_tag(tag: &str) -> Option<Self> {
        let exact = Self::all().find(|language| language.tag().eq_ignore_ascii_case(tag));
        let primary = primary_subtag(tag);
        exact.or_else(|| {
            Self::all()
                .find(|language| primary_subtag(language.tag()).eq_ignore_ascii_case(primary))
        })
    }

    /// Calls `find` on this language's entry, and if that finds nothing, on the English entry.
    /// `entries` has one entry for each language, in the order of [`Self::all`].
    pub fn look_up<'a, Entry, Found>(
        self,
        entries: &'a [Entry],
        find: impl Fn(&'a Entry) -> Option<Found>,
    ) -> Option<Found> {
        [self, Self::ENGLISH]
            .into_iter()
            .find_map(|language| find(entries.get(language.0)?))
    }

    /// Returns the language that a request's `Accept-Language` ranks highest, or English.
    pub fn preferred(headers: &HeaderMap) -> Self {
        let accepted = headers
            .get(header::ACCEPT_LANGUAGE)
            .and_then(|value| value.to_str().ok());
        ranked_tags(accepted.unwrap_or_default())
            .into_iter()
            .find_map(Self::from_tag)
            .unwrap_or_default()
    }
}

/// Returns the first part of a language tag: the `zh` of `zh-Hans-CN`.
fn primary_subtag(tag: &str) -> &str {
    tag.split(['-', '_']).next().unwrap_or(tag)
}

/// An entry of `Accept-Language`, such as `en;q=0.8`.
struct WeightedTag<'a> {
    tag: &'a str,
    weight: f32,
}

impl<'a> WeightedTag<'a> {
    fn parse(entry: &'a str) -> Option<Self> {
        let (tag, parameter) = entry.split_once(';').unwrap_or((entry, "q=1"));
        let weight = parameter.trim().strip_prefix("q=")?.parse().ok()?;
        Some(Self {
            tag: tag.trim(),
            weight,
        })
    }
}

/// Returns the tags in an `Accept-Language` value, most wanted first, without those of weight 0.
/// `Accept-Encoding` has the same syntax, so this reads it too.
pub fn ranked_tags(accepted: &str) -> Vec<&str> {
    let mut entries: Vec<WeightedTag> = accepted
        .split(',')
        .take(MAX_ACCEPTED_LANGUAGES)
        .filter_map(WeightedTag::parse)
        .filter(|entry| entry.weight > 0.0)
        .collect();
    entries.sort_by(|left, right| right.weight.total_cmp(&left.weight));
    entries.into_iter().map(|entry| entry.tag).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_highest_ranked_language_that_we_speak_wins() {
        for (accepted, expected) in [
            ("zh-CN,zh;q=0.9,en;q=0.8", "zh-CN"),
            ("de, en;q=0.5, ZH-tw;q=0.7", "zh-CN"),
            ("en-GB,zh", "en"),
            ("zh;q=0, fr", "en"),
            (";;,q=", "en"),
        ] {
            let mut headers = HeaderMap::new();
            headers.insert(header::ACCEPT_LANGUAGE, accepted.parse().unwrap());
            assert_eq!(Language::preferred(&headers).tag(), expected, "{accepted}");
        }
    }
}

//! UTM campaign parameters, such as `utm_source`, which are written into a link's destinations.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::form_urlencoded;

use super::destination::is_web_url;
use super::options::forwarding::{UrlParts, parameter_name};
use super::{Destination, LinkContent};
use crate::Result;

/// Statistics keep this much of a value.
pub(crate) const MAX_RECORDED_BYTES: usize = 150;
/// The parameters that statistics record.
const RECORDED_NAMES: [&str; 3] = [Utm::NAMES[0], Utm::NAMES[1], Utm::NAMES[2]];

const ESCAPED_IN_VALUES: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

// A set of changes to a URL's UTM parameters. A field that is `None` leaves its parameter alone.
/// Each that is given replaces its `utm_` parameter in `url` and in the link's other http and https
/// destinations, and an empty one removes it.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
pub struct Utm {
    pub source: Option<String>,
    pub medium: Option<String>,
    pub campaign: Option<String>,
    pub term: Option<String>,
    pub content: Option<String>,
}

impl Utm {
    /// The names of the query parameters, in the order of the struct's fields.
    pub const NAMES: [&str; 5] = [
        "utm_source",
        "utm_medium",
        "utm_campaign",
        "utm_term",
        "utm_content",
    ];

    /// Builds the set by calling `value_of` with each of [`Self::NAMES`].
    pub fn from_fn(value_of: impl FnMut(&str) -> Option<String>) -> Self {
        let [source, medium, campaign, term, content] = Self::NAMES.map(value_of);
        Self {
            source,
            medium,
            campaign,
            term,
            content,
        }
    }

    /// Reads the UTM parameters of `url`. If one is repeated, its last value counts.
    pub fn from_url(url: &str) -> Self {
        let query = UrlParts::split(url).parameters();
        Self::from_fn(|wanted_name| {
            form_urlencoded::parse(query.as_bytes())
                .filter(|(name, _)| name == wanted_name)
                .last()
                .map(|(_, value)| value.into_owned())
        })
    }

    /// Whether UTM parameters belong in `destination`, which they do only for http and https.
    ///
    /// A mail program or an app would mistake them for parameters of its own.
    pub fn applies_to(destination: &str) -> bool {
        is_web_url(destination)
    }

    /// Returns the trimmed value that is set for `name`, which is one of [`Self::NAMES`].
    pub fn get(&self, name: &str) -> Option<&str> {
        self.entries()
            .find(|(entry_name, _)| *entry_name == name)
            .map(|(_, value)| value)
    }

    /// Whether no parameter is set, not even to an empty value.
    pub fn is_empty(&self) -> bool {
        self.entries().next().is_none()
    }

    /// Returns the name and the trimmed value of each parameter that is set, as a map would.
    fn entries(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let values = [
            &self.source,
            &self.medium,
            &self.campaign,
            &self.term,
            &self.content,
        ];
        Self::NAMES
            .into_iter()
            .zip(values)
            .filter_map(|(name, value)| Some((name, value.as_deref()?.trim())))
    }

    /// Returns `url` with these parameters replaced or removed. Every other byte stays as it is.
    pub fn apply_to_url(&self, url: &str) -> String {
        if self.is_empty() {
            return url.to_owned();
        }
        let parts = UrlParts::split(url);
        let mut parameters: Vec<String> = parts
            .parameters()
            .split_terminator('&')
            .filter(|parameter| self.get(&parameter_name(parameter)).is_none())
            .map(str::to_owned)
            .collect();
        for (name, value) in self.entries() {
            if !value.is_empty() {
                let value = utf8_percent_encode(value, ESCAPED_IN_VALUES);
                parameters.push(format!("{name}={value}"));
            }
        }
        let query = parameters.join("&");
        let separator = if query.is_empty() { "" } else { "?" };
        format!("{}{separator}{query}{}", parts.base, parts.fragment)
    }

    /// Writes the parameters into the link's main destination, whatever its scheme, and into the
    /// http and https URLs of its rules, its split and its `expired_url`.
    pub(crate) fn apply(&self, content: &mut LinkContent) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        content.destination = Destination::parse(&self.apply_to_url(content.destination.as_str()))?;
        for (index, rule) in content.options.rules.iter_mut().enumerate() {
            rule.url = self.write_into_web_url(&format!("rules[{index}].url"), &rule.url)?;
        }
        for (index, part) in content.options.split.iter_mut().enumerate() {
            part.url = self.write_into_web_url(&format!("split[{index}].url"), &part.url)?;
        }
        if let Some(url) = &mut content.options.expired_url {
            *url = self.write_into_web_url("expired_url", url)?;
        }
        Ok(())
    }

    /// Writes the parameters into the destination in the input `field`, if it is http or https.
    ///
    /// The result is validated again, since it may have grown too long.
    fn write_into_web_url(&self, field: &str, destination: &str) -> Result<String> {
        if Self::applies_to(destination) {
            Destination::parse_field(field, &self.apply_to_url(destination))
        } else {
            Ok(destination.to_owned())
        }
    }
}

/// Returns the part of a URL's query that has its UTM parameters, in at most `max_bytes`. This runs
/// for every redirect, and decodes nothing unless the query is too long.
pub(crate) fn recorded_query(url: &[u8], max_bytes: usize) -> Cow<'_, [u8]> {
    let before_fragment = &url[..memchr::memchr(b'#', url).unwrap_or(url.len())];
    let Some(question_mark) = memchr::memchr(b'?', before_fragment) else {
        return Cow::Borrowed(&[]);
    };
    let mut query = &before_fragment[question_mark + 1..];
    while !query.is_empty() && !query.starts_with(b"utm_") {
        query = memchr::memchr(b'&', query).map_or(&[], |end| &query[end + 1..]);
    }
    if query.len() <= max_bytes {
        return Cow::Borrowed(query);
    }
    let mut shortened = String::new();
    for (name, value) in RECORDED_NAMES.into_iter().zip(recorded_values(query)) {
        let value = value
            .replace('%', "%25")
            .replace('&', "%26")
            .replace('+', "%2B");
        shortened += &format!("{name}={value}&");
    }
    Cow::Owned(shortened.into_bytes())
}

/// Returns the source, the medium and the campaign in a query, as statistics record them. One that
/// is missing is empty, and of one that is repeated the last counts.
pub(crate) fn recorded_values(query: &[u8]) -> [Cow<'_, str>; 3] {
    let mut values: [Cow<str>; 3] = Default::default();
    for (name, value) in form_urlencoded::parse(query) {
        if let Some(index) = RECORDED_NAMES.iter().position(|recorded| *recorded == name) {
            let is_clean = value.len() <= MAX_RECORDED_BYTES && !value.contains(char::is_control);
            values[index] = if is_clean {
                value
            } else {
                let start = &value[..value.floor_char_boundary(MAX_RECORDED_BYTES)];
                start.replace(char::is_control, " ").into()
            };
        }
    }
    values
}

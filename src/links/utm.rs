//! Campaign parameters, written into a destination.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::form_urlencoded;

use super::Destination;
use super::options::forwarding::{name_of, parts};
use crate::Result;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// Each that is given replaces its `utm_` parameter in `url`, and an empty one removes it.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]

pub struct Utm {
    source: Option<String>,
    medium: Option<String>,
    campaign: Option<String>,
    term: Option<String>,
    content: Option<String>,
}

impl Utm {
    pub const NAMES: [&str; 5] = ["utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content"];

    pub fn from_fn(value_of: impl FnMut(&str) -> Option<String>) -> Self {
        let [source, medium, campaign, term, content] = Self::NAMES.map(value_of);
        Self { source, medium, campaign, term, content }
    }

    /// The campaign parameters that a destination has.
    pub fn pairs_in(destination: &Destination) -> impl Iterator<Item = (String, String)> {
        let query = parts(destination.as_str()).1.get(1..).unwrap_or_default();
        form_urlencoded::parse(query.as_bytes())
            .into_owned()
            .filter(|(name, _)| Self::NAMES.contains(&name.as_str()))
    }

    /// Every other byte of the destination stays as it is.
    pub fn apply(&self, destination: Destination) -> Result<Destination> {
        let values = [&self.source, &self.medium, &self.campaign, &self.term, &self.content];
        let given: Vec<(&str, &str)> = Self::NAMES
            .into_iter()
            .zip(values)
            .filter_map(|(name, value)| Some((name, value.as_deref()?.trim())))
            .collect();
        if given.is_empty() {
            return Ok(destination);
        }
        let (base, query, fragment) = parts(destination.as_str());
        let kept = query
            .get(1..)
            .unwrap_or_default()
            .split_terminator('&')
            .filter(|pair| given.iter().all(|(name, _)| name_of(pair) != *name));
        let added = given
            .iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| format!("{name}={}", utf8_percent_encode(value, ESCAPED)));
        let query = Vec::from_iter(kept.map(str::to_owned).chain(added)).join("&");
        Destination::parse(&format!("{base}{}{query}{fragment}", if query.is_empty() { "" } else { "?" }))
    }
}

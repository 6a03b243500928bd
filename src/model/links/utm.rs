//! Campaign parameters, written into a link's destinations.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::form_urlencoded;

use super::options::forwarding::{name_of, parts};
use super::{Destination, LinkContent};
use crate::Result;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

/// Each that is given replaces its `utm_` parameter in `url` and in the link's other http and https
/// destinations, and an empty one removes it.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
pub struct Utm {
    source: Option<String>,
    medium: Option<String>,
    campaign: Option<String>,
    term: Option<String>,
    content: Option<String>,
}

impl Utm {
    pub const NAMES: [&str; 5] = [
        "utm_source",
        "utm_medium",
        "utm_campaign",
        "utm_term",
        "utm_content",
    ];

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

    /// The campaign parameters that an address has.
    pub fn found_in(address: &str) -> Self {
        let query = parts(address).1.get(1..).unwrap_or_default();
        Self::from_fn(|wanted| {
            let pairs = form_urlencoded::parse(query.as_bytes());
            pairs
                .filter(|(name, _)| name == wanted)
                .last()
                .map(|(_, value)| value.into_owned())
        })
    }

    /// Whether a destination is on the web. A mail or an app would take the parameters for its own.
    pub fn suits(destination: &str) -> bool {
        let scheme = destination.split(':').next().unwrap_or_default();
        ["http", "https"]
            .iter()
            .any(|web| scheme.eq_ignore_ascii_case(web))
    }

    /// The value that is given for one of [`Self::NAMES`].
    pub fn get(&self, name: &str) -> Option<&str> {
        self.given()
            .find(|(known, _)| *known == name)
            .map(|(_, value)| value)
    }

    pub fn is_empty(&self) -> bool {
        self.given().next().is_none()
    }

    fn given(&self) -> impl Iterator<Item = (&'static str, &str)> {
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

    /// The address with these parameters. Every other byte of it stays as it is.
    pub fn written_into(&self, address: &str) -> String {
        if self.is_empty() {
            return address.to_owned();
        }
        let (base, query, fragment) = parts(address);
        let pairs = query.get(1..).unwrap_or_default().split_terminator('&');
        let kept = pairs
            .filter(|pair| self.get(&name_of(pair)).is_none())
            .map(str::to_owned);
        let added = self
            .given()
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| format!("{name}={}", utf8_percent_encode(value, ESCAPED)));
        let query = kept.chain(added).collect::<Vec<_>>().join("&");
        format!(
            "{base}{}{query}{fragment}",
            if query.is_empty() { "" } else { "?" }
        )
    }

    /// Writes the parameters into the link's own address, whatever its scheme, and into the web
    /// addresses of its rules, its split and its fallback.
    pub(crate) fn apply(&self, content: &mut LinkContent) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        content.destination = Destination::parse(&self.written_into(content.destination.as_str()))?;
        for (index, rule) in content.options.rules.iter_mut().enumerate() {
            rule.url = self.rewrite(&format!("rules[{index}].url"), &rule.url)?;
        }
        for (index, side) in content.options.split.iter_mut().enumerate() {
            side.url = self.rewrite(&format!("split[{index}].url"), &side.url)?;
        }
        if let Some(url) = &mut content.options.expired_url {
            *url = self.rewrite("expired_url", url)?;
        }
        Ok(())
    }

    /// Checks the result again, since it may have grown too long.
    fn rewrite(&self, field: &str, destination: &str) -> Result<String> {
        if Self::suits(destination) {
            Destination::parse_at(field, &self.written_into(destination))
        } else {
            Ok(destination.to_owned())
        }
    }
}

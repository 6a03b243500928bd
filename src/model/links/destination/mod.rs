//! The URL that a link redirects to.

mod normalization;

use url::Url;

use self::normalization::{Credentials, check_scheme, normalize};
use super::readable_url;
use crate::model::text::line;
use crate::{Error, Result, message};

/// A validated URL in printable ASCII, which is sent as the `Location` header byte for byte.
///
/// It is the text that the user typed, changed only where it has to be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Destination(String);

impl Destination {
    /// Validates and normalizes the URL that a user typed into the input `url`.
    pub fn parse(typed: &str) -> Result<Self> {
        Self::parse_field("url", typed).map(Self)
    }

    /// Works like [`Self::parse`] for the input named `field`, and returns the URL as a string.
    pub(crate) fn parse_field(field: &str, typed: &str) -> Result<String> {
        normalize(typed, Credentials::Refuse).map_err(|reason| Error::invalid(field, reason))
    }

    /// Works like [`Self::parse`], but allows a user name and password in the URL.
    ///
    /// This is for imported links, which another shortener has already served that way.
    pub(crate) fn parse_with_credentials(typed: &str) -> Result<Self> {
        normalize(typed, Credentials::Allow)
            .map(Self)
            .map_err(|reason| Error::invalid("url", reason))
    }

    /// Works like [`Self::parse_field`], but accepts only http and https.
    pub(crate) fn parse_web(field: &str, typed: &str) -> Result<String> {
        let url = Self::parse_field(field, typed)?;
        if !is_web_url(&url) {
            return Err(Error::invalid(field, message!("url-not-web")));
        }
        Ok(url)
    }

    /// Validates a scheme that an admin wants to allow, and returns it in lower case.
    ///
    /// The scheme may be typed with its `:` or `://`.
    pub(crate) fn parse_scheme(field: &str, typed: &str) -> Result<String> {
        let scheme = typed
            .trim()
            .trim_end_matches([':', '/'])
            .to_ascii_lowercase();
        let sample_url = Url::parse(&format!("{scheme}://host"));
        let is_well_formed = sample_url.is_ok_and(|url| url.scheme() == scheme);
        if !is_well_formed {
            let reason = message!("scheme-invalid", scheme = line::excerpt(typed));
            return Err(Error::invalid(field, reason));
        }
        check_scheme(&scheme).map_err(|reason| Error::invalid(field, reason))?;
        Ok(scheme)
    }

    /// Wraps text that [`Self::parse`] produced earlier, without checking it again.
    pub fn from_stored(location: String) -> Self {
        Self(location)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Returns the URL with letters in place of escapes and Punycode. It is for display only.
    pub fn readable(&self) -> String {
        readable_url::readable(&self.0)
    }
}

/// Returns the text before the first colon of `url`, in its original letter case.
pub(crate) fn scheme_of(url: &str) -> &str {
    url.split(':').next().unwrap_or_default()
}

/// Whether the scheme of `url` is http or https, in any letter case.
pub(crate) fn is_web_url(url: &str) -> bool {
    let scheme = scheme_of(url);
    scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
}

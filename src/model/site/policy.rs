//! The site's policy: who may sign up, where links may lead, and how many a user may create.
//!
//! The doc comments of `SignUp` and of the fields of `Policy` appear in the OpenAPI document.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::hosts;
use crate::model::links::destination::scheme_of;
use crate::model::links::options::DestinationField;
use crate::model::links::{Destination, LinkContent, Options};
use crate::model::macros::choice_type;
use crate::model::text::line;
use crate::{Error, Result, message};

/// The most entries in each of the lists of hosts and schemes.
const MAX_ENTRIES: usize = 10_000;
/// The highest value of each of the numeric limits.
const MAX_LIMIT: i64 = 1_000_000_000;
/// The lowest API rate limit. It leaves an admin enough requests to raise the limit again.
const MIN_API_CALLS_PER_MINUTE: i64 = 10;
/// The default limit on the API requests of one user in a minute.
pub(crate) const DEFAULT_API_CALLS_PER_MINUTE: u32 = 6000;
/// How many of the allowed mail domains an error message lists.
const MAX_LISTED_MAIL_DOMAINS: usize = 10;

choice_type! {
    /// `closed`: only admins invite. `invitation`: owners of workspaces do too. `open`: anyone may sign up.
    SignUp in "sign_up" {
        Closed = "closed",
        Invitation = "invitation",
        Open = "open",
    }
}

// The site-wide rules that admins set. A limit of `None` means no limit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Policy {
    pub sign_up: SignUp,
    /// Unless it is empty, only these, with their subdomains, get an account without an admin.
    pub mail_domains: BTreeSet<String>,
    /// Anyone whose address the OpenID provider has verified gets an account, whatever `sign_up` says.
    pub provider_sign_up: bool,
    pub require_two_factor: bool,
    /// Owners may add domains to their workspaces, after proving them by a TXT record.
    pub workspace_domains: bool,
    // The URL schemes that a destination may have.
    /// For new destinations.
    pub schemes: BTreeSet<String>,
    /// No link leads to these or their subdomains, whenever it was made.
    pub blocked_hosts: BTreeSet<String>,
    /// Unless it is empty, links lead only to these and their subdomains.
    pub allowed_hosts: BTreeSet<String>,
    /// Links that a user has made, and that still exist. Admins are exempt.
    pub max_links: Option<i64>,
    /// That a user makes in one clock hour. Admins are exempt.
    pub links_per_hour: Option<i64>,
    /// For each user, over all of their keys.
    pub api_calls_per_minute: Option<i64>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            sign_up: SignUp::Closed,
            mail_domains: BTreeSet::new(),
            provider_sign_up: false,
            require_two_factor: false,
            workspace_domains: false,
            schemes: ["http", "https", "ftp", "mailto", "tel", "sms"]
                .map(str::to_owned)
                .into(),
            blocked_hosts: BTreeSet::new(),
            allowed_hosts: BTreeSet::new(),
            max_links: None,
            links_per_hour: None,
            api_calls_per_minute: Some(DEFAULT_API_CALLS_PER_MINUTE.into()),
        }
    }
}

impl Policy {
    /// Whether a link must not redirect: one of its destinations has a forbidden host, or it was
    /// imported without its password. `url` is the link's main destination.
    pub(crate) fn blocks_link(&self, url: &str, options: Option<&Options>) -> bool {
        let is_forbidden = |url: &str| self.forbidden_host(url).is_some();
        let Some(options) = options else {
            return is_forbidden(url);
        };
        options.awaits_password
            || is_forbidden(url)
            || options
                .destinations()
                .any(|destination| is_forbidden(destination.url))
    }

    /// Fails if one of the destinations in `content` has a forbidden scheme or host.
    ///
    /// `before` is the link's content before an edit. Destinations that it had are not checked.
    pub(crate) fn check_destinations(
        &self,
        content: &LinkContent,
        before: Option<&LinkContent>,
    ) -> Result<()> {
        for DestinationField { field, url } in content.destinations() {
            if let Some(before) = before
                && before.destinations().any(|old| old.url == url)
            {
                continue;
            }
            self.check_scheme(&field, url)?;
            self.check_host(&field, url)?;
        }
        Ok(())
    }

    /// Fails with an error about the input `field` if the scheme of `url` is not allowed.
    pub(crate) fn check_scheme(&self, field: &str, url: &str) -> Result<()> {
        let scheme = scheme_of(url).to_ascii_lowercase();
        if self.schemes.contains(&scheme) {
            return Ok(());
        }
        let allowed: Vec<&str> = self.schemes.iter().map(String::as_str).collect();
        let reason = message!(
            "url-scheme",
            scheme = line::excerpt(&scheme),
            allowed = allowed.join(", ")
        );
        Err(Error::invalid(field, reason))
    }

    /// Fails with an error about the input `field` if no link may lead to the host of `url`.
    pub(crate) fn check_host(&self, field: &str, url: &str) -> Result<()> {
        if let Some(host) = self.forbidden_host(url) {
            let reason = message!("url-blocked", host = line::excerpt(&hosts::readable(&host)));
            return Err(Error::invalid(field, reason));
        }
        Ok(())
    }

    /// Returns the host of `url` if it is blocked, or is missing from a list of allowed hosts.
    pub fn forbidden_host(&self, url: &str) -> Option<String> {
        if self.blocked_hosts.is_empty() && self.allowed_hosts.is_empty() {
            return None;
        }
        let host = hosts::host_of_url(url)?;
        let is_blocked = hosts::covers(&self.blocked_hosts, &host);
        let is_allowed = self.allowed_hosts.is_empty() || hosts::covers(&self.allowed_hosts, &host);
        if is_blocked || !is_allowed {
            Some(host)
        } else {
            None
        }
    }

    /// Fails if `email` can get an account only by an admin's invitation.
    ///
    /// If the policy lists mail domains, the email address must be in one and must be verified.
    pub(crate) fn check_mail_domain(&self, email: &str, is_verified: bool) -> Result<()> {
        if self.mail_domains.is_empty() {
            return Ok(());
        }
        let domain = email.rsplit('@').next().unwrap_or_default();
        let is_listed = idna::domain_to_ascii(domain)
            .is_ok_and(|host| hosts::covers(&self.mail_domains, &host));
        if !is_listed {
            let domains: Vec<String> = self
                .mail_domains
                .iter()
                .take(MAX_LISTED_MAIL_DOMAINS)
                .map(|host| hosts::readable(host))
                .collect();
            let reason = message!("email-outside-domains", domains = domains.join(", "));
            return Err(Error::invalid("email", reason));
        }
        if !is_verified {
            return Err(Error::invalid("email", message!("mail-domains-need-mail")));
        }
        Ok(())
    }

    /// Validates a policy that an admin submitted, and normalizes its hosts and schemes.
    pub(crate) fn validate(mut self, can_send_mail: bool) -> Result<Self> {
        self.mail_domains = parse_list("mail_domains", &self.mail_domains, hosts::parse)?;
        self.blocked_hosts = parse_list("blocked_hosts", &self.blocked_hosts, hosts::parse)?;
        self.allowed_hosts = parse_list("allowed_hosts", &self.allowed_hosts, hosts::parse)?;
        self.schemes = parse_list("schemes", &self.schemes, Destination::parse_scheme)?;
        if self.schemes.is_empty() {
            return Err(Error::invalid("schemes", message!("schemes-empty")));
        }

        check_limit("max_links", self.max_links, 0)?;
        check_limit("links_per_hour", self.links_per_hour, 1)?;
        check_limit(
            "api_calls_per_minute",
            self.api_calls_per_minute,
            MIN_API_CALLS_PER_MINUTE,
        )?;

        // Only a mail can verify that someone who signs up has an address in a listed domain.
        let needs_mail = self.sign_up == SignUp::Open && !self.mail_domains.is_empty();
        if needs_mail && !can_send_mail {
            let reason = message!("mail-domains-need-mail");
            return Err(Error::invalid("mail_domains", reason));
        }
        Ok(self)
    }
}

/// Checks the length of the list in the input `field`, and normalizes each of its entries.
fn parse_list(
    field: &str,
    entries: &BTreeSet<String>,
    parse_entry: fn(&str, &str) -> Result<String>,
) -> Result<BTreeSet<String>> {
    if entries.len() > MAX_ENTRIES {
        let reason = message!("too-many-entries", limit = MAX_ENTRIES);
        return Err(Error::invalid(field, reason));
    }
    entries
        .iter()
        .map(|entry| parse_entry(field, entry))
        .collect()
}

/// Fails if the limit in the input `field` is set, and lies outside `min..=MAX_LIMIT`.
fn check_limit(field: &str, limit: Option<i64>, min: i64) -> Result<()> {
    if let Some(limit) = limit
        && !(min..=MAX_LIMIT).contains(&limit)
    {
        let reason = message!("number-range", min = min, max = MAX_LIMIT);
        return Err(Error::invalid(field, reason));
    }
    Ok(())
}

//! Who may have an account, where links may lead, and how many a user may make.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::hosts;
use crate::model::links::{Destination, LinkContent, Options};
use crate::model::macros::choice_type;
use crate::model::text::line;
use crate::{Error, Result, message};

const MAX_ENTRIES: usize = 10_000;
const MAX_LIMIT: i64 = 1_000_000_000;
/// So that an admin's key can always undo the limit.
const FEWEST_API_CALLS: i64 = 10;
pub(crate) const DEFAULT_API_CALLS: u32 = 6000;

choice_type! {
    /// `closed`: only admins invite. `invitation`: owners of workspaces do too. `open`: anyone may sign up.
    SignUp in "sign_up" {
        Closed = "closed",
        Invitation = "invitation",
        Open = "open",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Policy {
    pub sign_up: SignUp,
    /// Unless it is empty, only these, with their subdomains, get an account without an admin.
    pub mail_domains: BTreeSet<String>,
    /// Anyone whose address the OpenID provider has verified gets an account, whatever `sign_up` says.
    pub provider_sign_up: bool,
    pub require_two_factor: bool,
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
            schemes: ["http", "https", "ftp", "mailto", "tel", "sms"]
                .map(str::to_owned)
                .into(),
            blocked_hosts: BTreeSet::new(),
            allowed_hosts: BTreeSet::new(),
            max_links: None,
            links_per_hour: None,
            api_calls_per_minute: Some(DEFAULT_API_CALLS.into()),
        }
    }
}

impl Policy {
    /// The host of `address`, if no link may lead there.
    pub(crate) fn barred_host(&self, address: &str) -> Option<String> {
        if self.blocked_hosts.is_empty() && self.allowed_hosts.is_empty() {
            return None;
        }
        hosts::of_address(address).filter(|host| {
            hosts::covers(&self.blocked_hosts, host)
                || !(self.allowed_hosts.is_empty() || hosts::covers(&self.allowed_hosts, host))
        })
    }

    /// Whether a link must not work, because of any of its destinations or for want of its password.
    pub(crate) fn bars(&self, url: &str, options: Option<&Options>) -> bool {
        let others = options
            .into_iter()
            .flat_map(Options::destinations)
            .map(|(_, address)| address);
        options.is_some_and(|options| options.awaits_password)
            || [url]
                .into_iter()
                .chain(others)
                .any(|address| self.barred_host(address).is_some())
    }

    /// Refuses a destination that is not allowed, unless the link had it `before`.
    pub(crate) fn check_destinations(
        &self,
        content: &LinkContent,
        before: Option<&LinkContent>,
    ) -> Result<()> {
        let had = |address: &str| {
            before.is_some_and(|before| before.destinations().any(|(_, old)| old == address))
        };
        for (field, address) in content.destinations().filter(|(_, address)| !had(address)) {
            self.check_scheme(&field, address)?;
            self.check_host(&field, address)?;
        }
        Ok(())
    }

    pub(crate) fn check_scheme(&self, field: &str, address: &str) -> Result<()> {
        let scheme = address
            .split(':')
            .next()
            .unwrap_or_default()
            .to_ascii_lowercase();
        if self.schemes.contains(&scheme) {
            return Ok(());
        }
        let allowed = Vec::from_iter(self.schemes.iter().map(String::as_str)).join(", ");
        Err(Error::invalid(
            field,
            message!(
                "url-scheme",
                scheme = line::excerpt(&scheme),
                allowed = allowed
            ),
        ))
    }

    pub(crate) fn check_host(&self, field: &str, address: &str) -> Result<()> {
        if let Some(host) = self.barred_host(address) {
            return Err(Error::invalid(
                field,
                message!("url-blocked", host = line::excerpt(&host)),
            ));
        }
        Ok(())
    }

    /// Refuses an address that needs an admin's invitation.
    pub(crate) fn check_mail_domain(&self, email: &str, is_verified: bool) -> Result<()> {
        let name = email.rsplit('@').next().unwrap_or_default();
        let is_listed =
            idna::domain_to_ascii(name).is_ok_and(|host| hosts::covers(&self.mail_domains, &host));
        match (self.mail_domains.is_empty(), is_listed, is_verified) {
            (true, ..) | (_, true, true) => Ok(()),
            (_, true, false) => Err(Error::invalid("email", message!("mail-domains-need-mail"))),
            (_, false, _) => {
                let domains = Vec::from_iter(self.mail_domains.iter().take(10).map(String::as_str))
                    .join(", ");
                Err(Error::invalid(
                    "email",
                    message!("email-outside-domains", domains = domains),
                ))
            }
        }
    }

    pub(crate) fn checked(mut self, can_send_mail: bool) -> Result<Self> {
        self.mail_domains = entries("mail_domains", &self.mail_domains, hosts::parse)?;
        self.blocked_hosts = entries("blocked_hosts", &self.blocked_hosts, hosts::parse)?;
        self.allowed_hosts = entries("allowed_hosts", &self.allowed_hosts, hosts::parse)?;
        self.schemes = entries("schemes", &self.schemes, Destination::parse_scheme)?;
        if self.schemes.is_empty() {
            return Err(Error::invalid("schemes", message!("schemes-empty")));
        }
        for (field, limit, min) in [
            ("max_links", self.max_links, 0),
            ("links_per_hour", self.links_per_hour, 1),
            (
                "api_calls_per_minute",
                self.api_calls_per_minute,
                FEWEST_API_CALLS,
            ),
        ] {
            if limit.is_some_and(|limit| !(min..=MAX_LIMIT).contains(&limit)) {
                return Err(Error::invalid(
                    field,
                    message!("number-range", min = min, max = MAX_LIMIT),
                ));
            }
        }
        if self.sign_up == SignUp::Open && !self.mail_domains.is_empty() && !can_send_mail {
            return Err(Error::invalid(
                "mail_domains",
                message!("mail-domains-need-mail"),
            ));
        }
        Ok(self)
    }
}

fn entries(
    field: &str,
    typed: &BTreeSet<String>,
    parse: fn(&str, &str) -> Result<String>,
) -> Result<BTreeSet<String>> {
    if typed.len() > MAX_ENTRIES {
        return Err(Error::invalid(
            field,
            message!("too-many-entries", limit = MAX_ENTRIES),
        ));
    }
    typed.iter().map(|entry| parse(field, entry)).collect()
}

//! The site's current policy and domains, and finding the domain of a URL or a request.
//!
//! A *route* is a URL's path without the sub-path under which Duan is served, such as `/menu`.

use std::sync::Arc;

use axum::http::header;
use axum::http::request::Parts;
use url::Url;

use super::{Domain, DomainId, Policy, hosts};
use crate::model::accounts::WorkspaceId;
use crate::model::conversions::click_id::ClickIdKey;
use crate::{Error, Result, message};

/// A snapshot of the site-wide settings, of which every process holds a copy.
pub struct Site {
    pub policy: Policy,
    /// All domains. The default domain is always present, and comes first.
    pub domains: Vec<Arc<Domain>>,
    pub click_id_key: ClickIdKey,
}

/// A route on one of the site's domains.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct DomainRoute {
    pub domain: DomainId,
    pub route: String,
}

impl Site {
    /// Returns the domain of the public URL.
    pub fn default_domain(&self) -> &Arc<Domain> {
        &self.domains[0]
    }

    /// Finds a domain by its id.
    pub fn domain(&self, id: DomainId) -> Option<&Arc<Domain>> {
        self.domains.iter().find(|domain| domain.id == id)
    }

    /// Finds a domain by its ASCII host, ignoring letter case and a final dot.
    pub(crate) fn find_domain_by_host(&self, host: &str) -> Option<&Arc<Domain>> {
        let host = host.trim_end_matches('.');
        self.domains
            .iter()
            .find(|domain| domain.host.eq_ignore_ascii_case(host))
    }

    /// Whether `host` is that of a domain, or differs from one by `www.`.
    pub(crate) fn is_own_host(&self, host: &str) -> bool {
        self.find_domain_by_host(host)
            .or(self.domain_differing_in_www(host))
            .is_some()
    }

    /// Finds a domain by user input, in any of the forms that [`hosts::parse`] accepts.
    pub(crate) fn find_domain_by_input(&self, typed: &str) -> Option<&Arc<Domain>> {
        let host = hosts::parse("domain", typed).ok()?;
        self.find_domain_by_host(&host)
    }

    /// Returns the domain that serves `request`. An unknown host is served as the default domain.
    pub(crate) fn domain_of_request(&self, request: &Parts) -> &Arc<Domain> {
        if self.domains.len() > 1
            && let Some(host) = requested_host(request)
        {
            let host = host.split_once(':').map_or(host, |(host, _port)| host);
            let domain = self
                .find_domain_by_host(host)
                .or_else(|| self.domain_differing_in_www(host));
            if let Some(domain) = domain {
                return domain;
            }
        }
        self.default_domain()
    }

    /// Finds the domain that is `host` with `www.` removed or added, since people mix the two up.
    fn domain_differing_in_www(&self, host: &str) -> Option<&Arc<Domain>> {
        self.find_domain_by_host(&hosts::www_variant(&host.to_ascii_lowercase()))
    }

    /// Whether `domain` may redirect to `url`, which is its home or not-found URL. The policy binds
    /// a workspace's own domain as it does links, and may have changed since the URL was saved.
    pub(crate) fn may_redirect(&self, domain: &Domain, url: &str) -> bool {
        domain.added_by_workspace.is_none() || self.policy.forbidden_host(url).is_none()
    }

    /// Returns the domains on which `workspace` may create links.
    pub fn domains_open_to(&self, workspace: WorkspaceId) -> impl Iterator<Item = &Arc<Domain>> {
        self.domains
            .iter()
            .filter(move |domain| domain.is_open_to(workspace))
    }

    /// Returns the domain that a user typed for a new link, or the default domain for `None`.
    ///
    /// If there is no such domain or `workspace` may not use it, the error lists those that it may.
    pub fn domain_for_new_link(
        &self,
        typed: Option<&str>,
        workspace: WorkspaceId,
    ) -> Result<&Arc<Domain>> {
        let domain = match typed {
            Some(typed) => self.find_domain_by_input(typed),
            None => Some(self.default_domain()),
        };
        if let Some(domain) = domain
            && domain.is_open_to(workspace)
        {
            return Ok(domain);
        }
        let open_hosts: Vec<String> = self
            .domains_open_to(workspace)
            .map(|domain| super::hosts::readable(&domain.host))
            .collect();
        let reason = message!(
            "domain-closed",
            count = open_hosts.len(),
            open = open_hosts.join(", ")
        );
        Err(Error::invalid("domain", reason))
    }

    /// Returns the domain and the route of `url`, if it points at one of this site's domains.
    pub fn locate(&self, url: &str) -> Option<DomainRoute> {
        let url = Url::parse(url).ok()?;
        // The search runs backwards, so that the default domain is the last to be tried.
        for domain in self.domains.iter().rev() {
            if let Some(route) = domain.url.route_of(&url) {
                return Some(DomainRoute {
                    domain: domain.id,
                    route: route.to_owned(),
                });
            }
        }
        None
    }

    /// Works like [`Self::locate`], for user input that may lack its scheme.
    pub(crate) fn locate_typed(&self, typed: &str) -> Option<DomainRoute> {
        let typed = typed.trim();
        if let Some(found) = self.locate(typed) {
            return Some(found);
        }
        // Text without a slash is a bare slug, even if it looks like a host.
        if !typed.contains('/') {
            return None;
        }
        self.locate(&format!("https://{typed}"))
    }

    /// Works like [`Self::locate_typed`], for a host that differs from a domain's by `www.`.
    pub(crate) fn locate_differing_in_www(&self, typed: &str) -> Option<DomainRoute> {
        let typed = typed.trim();
        let mut url = Url::parse(typed)
            .or_else(|_| Url::parse(&format!("https://{typed}")))
            .ok()?;
        let domain = self.domain_differing_in_www(url.host_str()?)?;
        url.set_host(Some(&domain.host)).ok()?;
        self.locate(url.as_str())
    }

    /// Returns the domain and the route of a short URL, with or without its scheme.
    ///
    /// Any other text is taken for a slug on the default domain.
    pub fn parse_short_link(&self, typed: &str) -> DomainRoute {
        self.locate_typed(typed).unwrap_or_else(|| DomainRoute {
            domain: DomainId::DEFAULT,
            route: format!("/{}", typed.trim()),
        })
    }
}

/// Returns the host in the request's URI, or else its `Host` header, which may include a port.
pub(crate) fn requested_host(request: &Parts) -> Option<&str> {
    if let Some(host) = request.uri.host() {
        return Some(host);
    }
    request.headers.get(header::HOST)?.to_str().ok()
}

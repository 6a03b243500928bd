//! The policy and the domains together, and finding the domain of a URL or a request.

use std::sync::Arc;

use axum::http::header;
use axum::http::request::Parts;
use url::Url;

use super::{Domain, DomainId, Policy, hosts};
use crate::model::accounts::WorkspaceId;
use crate::{Error, Result, message};

pub struct Site {
    pub policy: Policy,
    /// The default one comes first.
    pub domains: Vec<Arc<Domain>>,
}

impl Site {
    pub fn default_domain(&self) -> &Arc<Domain> {
        &self.domains[0]
    }

    pub fn domain(&self, id: DomainId) -> Option<&Arc<Domain>> {
        self.domains.iter().find(|domain| domain.id == id)
    }

    pub(crate) fn domain_named(&self, host: &str) -> Option<&Arc<Domain>> {
        self.domains
            .iter()
            .find(|domain| domain.host.eq_ignore_ascii_case(host.trim_end_matches('.')))
    }

    /// A host that is not configured is served as the default domain.
    pub(crate) fn domain_of_request(&self, request: &Parts) -> &Arc<Domain> {
        let named = || {
            let host = requested_host(request)?.split(':').next()?;
            self.domain_named(host)
                .or_else(|| self.domain_differing_in_www(host))
        };
        (self.domains.len() > 1)
            .then(named)
            .flatten()
            .unwrap_or(self.default_domain())
    }

    /// People add a `www.` to a host, or leave its own out.
    fn domain_differing_in_www(&self, host: &str) -> Option<&Arc<Domain>> {
        let host = host.to_ascii_lowercase();
        match host.strip_prefix("www.") {
            Some(bare) => self.domain_named(bare),
            None => self.domain_named(&format!("www.{host}")),
        }
    }

    /// The domain and the route that an address asks for, if it leads here.
    pub fn locate(&self, address: &str) -> Option<(DomainId, String)> {
        let url = Url::parse(address).ok()?;
        self.domains
            .iter()
            .rev()
            .find_map(|domain| Some((domain.id, domain.url.route_of(&url)?.to_owned())))
    }

    /// As [`Self::locate`], for an address that may lack its scheme.
    pub(crate) fn locate_typed(&self, typed: &str) -> Option<(DomainId, String)> {
        let typed = typed.trim();
        let with_scheme = || {
            typed
                .contains('/')
                .then(|| self.locate(&format!("https://{typed}")))?
        };
        self.locate(typed).or_else(with_scheme)
    }

    /// As [`Self::locate_typed`], for a host that is served as a domain although it differs by `www.`.
    pub(crate) fn locate_differing_in_www(&self, typed: &str) -> Option<(DomainId, String)> {
        let typed = typed.trim();
        let mut url = Url::parse(typed)
            .or_else(|_| Url::parse(&format!("https://{typed}")))
            .ok()?;
        let domain = self.domain_differing_in_www(url.host_str()?)?;
        url.set_host(Some(&domain.host)).ok()?;
        self.locate(url.as_str())
    }

    /// The domain and the route of a short link, with or without its scheme, or of a bare slug.
    pub fn read_short_link(&self, typed: &str) -> (DomainId, String) {
        self.locate_typed(typed)
            .unwrap_or_else(|| (DomainId::DEFAULT, format!("/{}", typed.trim())))
    }

    /// As typed by someone who makes a link. `None` is the default domain.
    pub fn domain_for_new_link(
        &self,
        typed: Option<&str>,
        workspace: WorkspaceId,
    ) -> Result<&Arc<Domain>> {
        let domain = typed.map_or(Some(self.default_domain()), |typed| {
            self.domain_typed(typed)
        });
        domain
            .filter(|domain| domain.is_open_to(workspace))
            .ok_or_else(|| {
                let open =
                    Vec::from_iter(self.open_to(workspace).map(|domain| domain.host.as_str()));
                Error::invalid(
                    "domain",
                    message!("domain-closed", count = open.len(), open = open.join(", ")),
                )
            })
    }

    pub(crate) fn domain_typed(&self, typed: &str) -> Option<&Arc<Domain>> {
        self.domain_named(&hosts::parse("domain", typed).ok()?)
    }

    pub fn open_to(&self, workspace: WorkspaceId) -> impl Iterator<Item = &Arc<Domain>> {
        self.domains
            .iter()
            .filter(move |domain| domain.is_open_to(workspace))
    }
}

/// With its port, if it has one.
pub(crate) fn requested_host(request: &Parts) -> Option<&str> {
    request
        .uri
        .host()
        .or_else(|| request.headers.get(header::HOST)?.to_str().ok())
}

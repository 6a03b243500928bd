//! Guarding against an import that would merge the links of several domains into one.
//!
//! An imported link whose host is not a domain of this server goes to the default domain. If the
//! links of two hosts ended up there, they could take each other's slugs.

use std::collections::BTreeSet;

use crate::model::imports::{Field, Source};
use crate::model::site::Site;
use crate::model::text::line;
use crate::tables::Record;
use crate::{Error, Result, message};

const MAX_HOSTS: usize = 100;
/// Splitting `https://host:port/slug` at `:` and `/` gives `https`, two empty parts, and the host.
const HOST_PART_INDEX: usize = 3;

/// The hosts of the short URLs in one of Duan's own exports.
#[derive(Default)]
pub struct ExportedHosts(BTreeSet<String>);

impl ExportedHosts {
    /// Notes the host of a row's short URL, if the row was exported by Duan.
    pub fn observe(&mut self, record: &Record) {
        if record.source != Source::Duan || self.0.len() >= MAX_HOSTS {
            return;
        }
        let short_url = record.get(Field::ShortUrl);
        if let Some(host) = short_url.split(['/', ':']).nth(HOST_PART_INDEX) {
            self.0.insert(host.to_owned());
        }
    }

    /// Fails if the links of more than one host would go to the site's default domain.
    pub fn check_not_merged(&self, site: &Site) -> Result<()> {
        let mut hosts_on_default = Vec::new();
        for host in &self.0 {
            let domain = site.find_domain_by_host(host);
            if domain.is_none_or(|domain| domain.is_default) {
                hosts_on_default.push(line::excerpt(host));
            }
        }
        if hosts_on_default.len() > 1 {
            let reason = message!("import-domains", hosts = hosts_on_default.join(", "));
            return Err(Error::invalid("domain", reason));
        }
        Ok(())
    }
}

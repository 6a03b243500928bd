//! The domain and the slugs that a row gives its link.

use std::collections::BTreeSet;
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use url::Url;

use super::conversion::{Converter, check_readable};
use crate::i18n::Message;
use crate::model::imports::{Field, Source};
use crate::model::links::slug;
use crate::model::site::Domain;
use crate::model::text::line;
use crate::tables::Record;
use crate::{Error, Result, message};

const MAX_HOSTS_KEPT: usize = 100;

/// The hosts in one of Duan's own exports.
#[derive(Default)]
pub struct ExportedHosts(BTreeSet<String>);

impl ExportedHosts {
    pub fn see(&mut self, record: &Record) {
        if record.source == Source::Duan && self.0.len() < MAX_HOSTS_KEPT {
            self.0.extend(
                record
                    .get(Field::ShortUrl)
                    .split(['/', ':'])
                    .nth(3)
                    .map(str::to_owned),
            );
        }
    }

    /// On one domain, the links of two could take each other's slugs.
    pub fn check_apart(&self, converter: &Converter) -> Result<()> {
        let lands_on_the_default = |host: &&String| {
            converter
                .site
                .domain_named(host)
                .is_none_or(|domain| domain.is_default)
        };
        match Vec::from_iter(
            self.0
                .iter()
                .filter(lands_on_the_default)
                .map(|host| line::excerpt(host)),
        ) {
            hosts if hosts.len() > 1 => Err(Error::invalid(
                "domain",
                message!("import-domains", hosts = hosts.join(", ")),
            )),
            _ => Ok(()),
        }
    }
}

impl Converter<'_> {
    /// The link's domain, and its slugs with the one to show first.
    pub(super) fn names(
        &self,
        record: &Record,
        notes: &mut Vec<Message>,
    ) -> Result<(&Arc<Domain>, Vec<String>)> {
        let links = |field: Field, separators: &[char]| -> Vec<(Option<String>, String)> {
            record
                .get(field)
                .split(separators)
                .map(str::trim)
                .filter(|typed| !typed.is_empty())
                .map(|typed| self.short_link(typed, field, record.source))
                .collect()
        };
        let is_exact = matches!(record.source, Source::Duan);
        let (short, slug) = (
            links(Field::ShortUrl, &['\n']).pop(),
            links(Field::Slug, &['\n']).pop(),
        );
        let (main, other) = match (slug, short) {
            (Some((None, slug)), Some((host, whole))) => {
                // What comes before the slug may be the old server's folder.
                let last = whole.rsplit('/').next().unwrap_or_default();
                if whole.is_empty()
                    || format!("/{}", slug::key(&whole))
                        .ends_with(&format!("/{}", slug::key(&slug)))
                {
                    (Some((host, slug)), None)
                } else if slug
                    .parse::<f64>()
                    .is_ok_and(|number| last.parse() == Ok(number))
                {
                    // A spreadsheet makes 7 of the slug 007, and leaves the whole short link alone.
                    (Some((host, last.to_owned())), None)
                } else {
                    notes.push(message!(
                        "slugs-differ",
                        slug = line::excerpt(&whole),
                        other = line::excerpt(&slug)
                    ));
                    (Some((host, whole)), Some((None, slug)))
                }
            }
            (Some((None, slug)), None)
                if record.source == Source::Sheet && starts_with_a_host(&slug) =>
            {
                notes.push(message!("slug-kept-whole", slug = line::excerpt(&slug)));
                (Some((None, slug)), None)
            }
            (slug, short) => (slug.or(short), None),
        };
        let aliases = links(
            Field::Aliases,
            if is_exact {
                &['\n']
            } else {
                &['\n', ',', '，', ';', '|', ' ']
            },
        );
        let names = Vec::from_iter(
            links(Field::CustomUrl, &['\n', ',', ' '])
                .into_iter()
                .chain(main)
                .chain(other)
                .chain(aliases),
        );
        names
            .iter()
            .try_for_each(|(_, slug)| check_readable("slug", slug))?;

        let named = Some(record.get(Field::Domain))
            .filter(|typed| !typed.is_empty())
            .and_then(|typed| self.site.domain_typed(typed));
        let domain = names
            .iter()
            .find_map(|(host, _)| self.site.domain_named(host.as_deref()?))
            .or(named)
            .unwrap_or(&self.domain);
        if !domain.is_open_to(self.actor.workspace) {
            self.site
                .domain_for_new_link(Some(&domain.host), self.actor.workspace)?;
        }
        Ok((domain, names.into_iter().map(|(_, slug)| slug).collect()))
    }

    /// The host and the slug of a short link, with or without its scheme, or of a bare slug.
    fn short_link(&self, typed: &str, field: Field, source: Source) -> (Option<String>, String) {
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();

        let has_scheme = typed.starts_with("http://") || typed.starts_with("https://");
        let address = if has_scheme {
            typed.to_owned()
        } else {
            format!("https://{typed}")
        };
        // In a column of slugs, `node.js/setup` is one.
        let may_have_host = matches!(field, Field::ShortUrl | Field::CustomUrl)
            || self.site.locate(&address).is_some();
        match Url::parse(&address).ok().filter(|_| {
            has_scheme || (may_have_host && starts_with_a_host(typed) && source != Source::Duan)
        }) {
            Some(url) => {
                let route = self
                    .site
                    .locate(&address)
                    .map_or_else(|| url.path().to_owned(), |(_, route)| route);
                (
                    url.host_str().map(str::to_owned),
                    decoded(route.trim_matches('/')),
                )
            }

            None if source == Source::Duan => (None, typed.to_owned()),
            None if source == Source::Yourls => (None, typed.trim_matches('/').to_owned()),
            None => (None, decoded(typed.trim_matches('/'))),
        }
    }
}

fn starts_with_a_host(typed: &str) -> bool {
    typed
        .split_once('/')
        .is_some_and(|(first, _)| first.contains(['.', ':']) || first == "localhost")
}

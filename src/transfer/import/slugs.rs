//! Working out an imported link's domain and slugs from its row.
//!
//! A row can name a slug in four columns: the slug, the short URL, custom URLs and aliases. Each
//! may hold bare slugs or whole short URLs.

use std::sync::Arc;

use percent_encoding::percent_decode_str;
use url::Url;

use super::cells::check_decoded;
use super::conversion::Converter;
use crate::i18n::Message;
use crate::links::exact;
use crate::model::imports::{Field, Source};
use crate::model::links::slug;
use crate::model::site::Domain;
use crate::model::text::line;
use crate::model::text::respelling::is_respelling;
use crate::tables::Record;
use crate::{Error, Result, message};

/// Where an imported link can be reached.
pub struct DomainAndSlugs<'a> {
    /// `None` if the row names no domain of this server.
    pub domain: Option<&'a Arc<Domain>>,
    /// The main slug, followed by the aliases. If there is none, a code will be generated.
    pub slugs: Vec<String>,
}

/// A slug from a cell, with its host if the cell held a whole short URL.
struct ShortLink {
    host: Option<String>,
    slug: String,
}

impl Converter<'_> {
    /// Reads a row's domain and slugs, and adds a note for anything that the user should check.
    pub(super) fn read_domain_and_slugs(
        &self,
        record: &Record,
        notes: &mut Vec<Message>,
    ) -> Result<DomainAndSlugs<'_>> {
        let from_short_url = self.read_short_links(record, Field::ShortUrl).pop();
        let from_slug = self.read_short_links(record, Field::Slug).pop();

        // The first of these becomes the main slug.
        let mut links = self.read_short_links(record, Field::CustomUrl);
        links.extend(merge_columns(
            from_slug,
            from_short_url,
            record.source(),
            notes,
        ));
        links.extend(self.read_short_links(record, Field::Aliases));
        for link in &links {
            check_decoded("slug", &link.slug)?;
        }

        Ok(DomainAndSlugs {
            domain: self.find_named_domain(record, &links),
            slugs: links.into_iter().map(|link| link.slug).collect(),
        })
    }

    /// Returns whether a row's slug and its short URL name different slugs.
    pub(super) fn has_conflicting_slugs(&self, record: &Record) -> bool {
        if !record.has(Field::ShortUrl) || !record.has(Field::Slug) {
            return false;
        }
        let from_short_url = self.read_short_links(record, Field::ShortUrl).pop();
        let from_slug = self.read_short_links(record, Field::Slug).pop();
        merge_columns(from_slug, from_short_url, record.source(), &mut Vec::new()).len() > 1
    }

    /// Returns the first domain of this server that the short links name, or else the one in the
    /// row's domain column.
    fn find_named_domain(&self, record: &Record, links: &[ShortLink]) -> Option<&Arc<Domain>> {
        let from_links = links
            .iter()
            .find_map(|link| self.site.find_domain_by_host(link.host.as_deref()?));
        let from_column = match record.get(Field::Domain) {
            "" => None,
            text => self.site.find_domain_by_input(text),
        };
        from_links.or(from_column)
    }

    /// Chooses the domain of a row that names none. An update means the link that the workspace
    /// has, which may be on the workspace's own default domain.
    pub(super) async fn choose_unnamed_domain(
        &self,
        slug: Option<&String>,
    ) -> Result<&Arc<Domain>> {
        let (Some(own_domain), Some(slug)) = (&self.workspace_domain, slug) else {
            return Ok(&self.fallback_domain);
        };
        let find_on = |domain: &Domain| exact::find_id(self.duan, self.actor, domain.id, slug);
        if find_on(own_domain).await?.is_none() {
            return Ok(&self.fallback_domain);
        }
        if find_on(&self.fallback_domain).await?.is_none() {
            return Ok(own_domain);
        }
        let reason = message!(
            "slug-on-two-domains",
            slug = line::excerpt(slug),
            one = own_domain.host.as_str(),
            other = self.fallback_domain.host.as_str()
        );
        Err(Error::invalid("slug", reason))
    }

    /// Parses each entry in the row's cell for `field`.
    fn read_short_links(&self, record: &Record, field: Field) -> Vec<ShortLink> {
        let separators: &[char] = match field {
            Field::CustomUrl => &['\n', ',', ' '],
            // Duan's own exports are exact: they have one alias on each line.
            Field::Aliases if record.source() != Source::Duan => &['\n', ',', '，', ';', '|', ' '],
            _ => &['\n'],
        };
        record
            .get(field)
            .split(separators)
            .map(str::trim)
            .filter(|text| !text.is_empty())
            .map(|text| self.parse_short_link(text, field, record.source()))
            .collect()
    }

    /// Parses a short URL, with or without its scheme, or a bare slug.
    fn parse_short_link(&self, text: &str, field: Field, source: Source) -> ShortLink {
        let has_scheme = text.starts_with("http://") || text.starts_with("https://");
        let url_text = if has_scheme {
            text.to_owned()
        } else {
            format!("https://{text}")
        };
        let route_on_this_server = self.site.locate(&url_text).map(|located| located.route);
        // In a column of slugs, `node.js/setup` is a slug, unless `node.js` is one of our domains.
        let may_have_host =
            matches!(field, Field::ShortUrl | Field::CustomUrl) || route_on_this_server.is_some();
        let is_url =
            has_scheme || (may_have_host && starts_with_host(text) && source != Source::Duan);

        if is_url && let Ok(url) = Url::parse(&url_text) {
            let path = route_on_this_server.as_deref().unwrap_or(url.path());
            return ShortLink {
                host: url.host_str().map(str::to_owned),
                slug: percent_decode(path.trim_matches('/')),
            };
        }
        // Duan and YOURLS export slugs as they are, so a `%` in theirs is literal.
        let slug = match source {
            Source::Duan => text.to_owned(),
            Source::Yourls => text.trim_matches('/').to_owned(),
            _ => percent_decode(text.trim_matches('/')),
        };
        ShortLink { host: None, slug }
    }
}

/// Combines a row's slug column and short URL column, which normally name the same slug.
fn merge_columns(
    from_slug: Option<ShortLink>,
    from_short_url: Option<ShortLink>,
    source: Source,
    notes: &mut Vec<Message>,
) -> Vec<ShortLink> {
    let Some(from_slug) = from_slug else {
        return from_short_url.into_iter().collect();
    };
    if from_slug.host.is_some() {
        return vec![from_slug];
    }
    let Some(from_short_url) = from_short_url else {
        if source == Source::Sheet && starts_with_host(&from_slug.slug) {
            let slug = line::excerpt(&from_slug.slug);
            notes.push(message!("slug-kept-whole", slug = slug));
        }
        return vec![from_slug];
    };

    // Dub calls the link at the bare domain `_root`. In a sheet, the column may hold only the host.
    if from_short_url.slug.is_empty() {
        let slug = if source == Source::Sheet {
            from_slug.slug
        } else {
            String::new()
        };
        return vec![ShortLink {
            slug,
            host: from_short_url.host,
        }];
    }
    if let Some(slug) = find_common_slug(&from_slug.slug, &from_short_url.slug) {
        return vec![ShortLink {
            slug: slug.to_owned(),
            host: from_short_url.host,
        }];
    }
    // The columns disagree, so the link gets both slugs.
    notes.push(message!(
        "slugs-differ",
        slug = line::excerpt(&from_short_url.slug),
        other = line::excerpt(&from_slug.slug)
    ));
    vec![from_short_url, from_slug]
}

/// Returns the slug that both a bare slug and a short URL's path stand for, if they agree.
///
/// The path has the better spelling. A spreadsheet turns the slug `007` into 7 and `true` into
/// `TRUE`, and rounds a long number, but leaves the short URL alone.
fn find_common_slug<'a>(bare_slug: &str, path: &'a str) -> Option<&'a str> {
    // What comes before the slug in the path may be the folder that the old server ran in.
    let start_of_slug = path.rmatch_indices('/').nth(bare_slug.matches('/').count());
    let from_path = start_of_slug.map_or(path, |(slash, _)| &path[slash + 1..]);
    let agree = slug::key(from_path) == slug::key(bare_slug) || is_respelling(from_path, bare_slug);
    agree.then_some(from_path)
}

/// Returns whether the text has a slash, and what comes before that looks like a host.
fn starts_with_host(text: &str) -> bool {
    text.split_once('/')
        .is_some_and(|(host, _)| host.contains(['.', ':']) || host == "localhost")
}

fn percent_decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

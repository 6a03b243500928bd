//! Refusing a destination that would come back to its own link.

use std::collections::BTreeSet;

use crate::model::links::options::forwarding;
use crate::model::links::trimming::trimmed_slugs;
use crate::model::links::{Link, LinkId, RequestedSlug, Target, slug};
use crate::model::site::{DomainId, Site};
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, message};

/// Browsers give up at about twice this many redirects.
const MAX_HOPS: usize = 10;

/// Follows each of the link's destinations through our own short links, by all of their ways.
/// None may reach one of its slugs. Expired links count, since they may return.
pub(super) async fn check(db: &mut Connection, site: &Site, link: &Link) -> Result<()> {
    for (field, destination) in link.content.destinations() {
        let is_a_loop = || Error::invalid(&field, message!("url-loop"));
        let mut routes = BTreeSet::from_iter(site.locate(destination));
        for _ in 0..MAX_HOPS {
            for (domain, route) in std::mem::take(&mut routes) {
                if domain == link.domain && leads_to(link, &route) {
                    return Err(is_a_loop());
                }
                let Some((target, rest)) = follow(db, domain, &route).await? else {
                    continue;
                };
                let others = target
                    .options
                    .iter()
                    .flat_map(|options| options.destinations())
                    .map(|(_, url)| url);
                let onward = target.location.to_str().into_iter().chain(others);
                routes.extend(
                    onward.filter_map(|url| site.locate(&forwarding::with_path(url, rest))),
                );
            }
        }
        if !routes.is_empty() {
            return Err(is_a_loop());
        }
    }
    Ok(())
}

fn leads_to(link: &Link, route: &str) -> bool {
    let folders = forwarding::splits(route)
        .filter(|_| link.content.options.forward_path)
        .map(|(folder, _)| folder);
    let whole = folders
        .chain([route])
        .filter_map(|route| RequestedSlug::new(link.domain, route));
    let trimmed = trimmed_slugs(link.domain, route)
        .into_iter()
        .map(|trimmed| trimmed.slug);
    let mut requested = whole.chain(trimmed);
    requested.any(|requested| link.slugs().any(|own| slug::key(own) == requested.key()))
}

/// The link behind a short link as someone pasted it, perhaps with a forwarded path or a plus.
pub(crate) async fn reached_by(duan: &Duan, typed: &str) -> Result<Option<LinkId>> {
    let site = duan.site();
    let on_our_host = site
        .locate_typed(typed)
        .or_else(|| site.locate_differing_in_www(typed));
    // An address on another host must not be read as a slug with text stuck to it.
    if on_our_host.is_none() && typed.contains("://") {
        return Ok(None);
    }
    let (domain, route) = on_our_host.unwrap_or_else(|| site.read_short_link(typed));
    Ok(follow(
        &mut duan.store.read().await?,
        domain,
        route.trim_end_matches('+'),
    )
    .await?
    .map(|(target, _)| target.link))
}

/// The link that a route reaches, and the rest of the path that it forwards.
async fn follow<'a>(
    db: &mut Connection,
    domain: DomainId,
    route: &'a str,
) -> Result<Option<(Target, &'a str)>> {
    for (slug, rest) in [(route, "")].into_iter().chain(forwarding::splits(route)) {
        let Some(requested) = RequestedSlug::new(domain, slug) else {
            continue;
        };
        let entries = store::links::slugs::with_key(db, domain, requested.key()).await?;
        let target = requested
            .choose(&entries)
            .and_then(|entry| entry.target.clone());
        if let Some(target) = target.filter(|target| rest.is_empty() || target.forwards_path()) {
            return Ok(Some((target, rest)));
        }
    }
    for trimmed in trimmed_slugs(domain, route) {
        let entries = store::links::slugs::with_key(db, domain, trimmed.slug.key()).await?;
        if let Some(entry) = trimmed.slug.choose(&entries) {
            return Ok(entry.target.clone().map(|target| (target, "")));
        }
    }
    Ok(None)
}

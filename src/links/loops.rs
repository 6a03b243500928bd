//! Refusing a destination that would come back to its own link.

use std::collections::BTreeSet;

use url::Url;

use super::options::forwarding;
use super::{Link, slug};
use crate::public_url::PublicUrl;
use crate::redirect::{RequestedSlug, Target};
use crate::store::{self, Connection};
use crate::{Error, Result, message};

/// Browsers give up at about twice this many redirects.
const MAX_HOPS: usize = 10;

/// Follows each of the link's destinations through our own short links, by all of their ways.
/// None may reach one of its slugs. Expired links count, since they may return.
pub(super) async fn check(db: &mut Connection, public_url: &PublicUrl, link: &Link) -> Result<()> {
    let own_route = |address: &str| Some(public_url.route_of(&Url::parse(address).ok()?)?.to_owned());
    for (field, destination) in link.content.destinations() {
        let is_a_loop = || Error::invalid(&field, message!("url-loop"));
        let mut routes = BTreeSet::from_iter(own_route(destination));
        for _ in 0..MAX_HOPS {
            for route in std::mem::take(&mut routes) {
                if leads_to(link, &route) {
                    return Err(is_a_loop());
                }
                let Some((target, rest)) = follow(db, &route).await? else { continue };
                let others =
                    target.options.iter().flat_map(|options| options.destinations()).map(|(_, url)| url);
                let onward = target.location.to_str().into_iter().chain(others);
                routes.extend(onward.filter_map(|url| own_route(&forwarding::with_path(url, rest))));
            }
        }
        if !routes.is_empty() {
            return Err(is_a_loop());
        }
    }
    Ok(())
}

fn leads_to(link: &Link, route: &str) -> bool {
    let folders =
        forwarding::splits(route).filter(|_| link.content.options.forward_path).map(|(folder, _)| folder);
    let mut requested = folders.chain([route]).filter_map(RequestedSlug::from_route);
    requested.any(|requested| link.slugs().any(|own| slug::key(own) == requested.key()))
}

/// The link that a route reaches, and the rest of the path that it forwards.
async fn follow<'a>(db: &mut Connection, route: &'a str) -> Result<Option<(Target, &'a str)>> {
    for (slug, rest) in [(route, "")].into_iter().chain(forwarding::splits(route)) {
        let Some(requested) = RequestedSlug::from_route(slug) else { continue };
        let entries = store::slugs::with_key(db, requested.key()).await?;
        let target = requested.choose(&entries).and_then(|entry| entry.target.clone());
        if let Some(target) = target.filter(|target| rest.is_empty() || target.forwards_path()) {
            return Ok(Some((target, rest)));
        }
    }
    Ok(None)
}

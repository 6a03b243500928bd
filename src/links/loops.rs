//! Refusing a destination that would come back to its own link.

use url::Url;

use super::{Destination, LinkId};
use crate::public_url::PublicUrl;
use crate::redirect::RequestedSlug;
use crate::store::{self, Connection};
use crate::{Error, Result, message};

/// Browsers give up at about twice this many redirects.
const MAX_HOPS: usize = 10;

/// Follows `destination` through our own short links. It must reach neither `link` nor a slug
/// with `slug_key`, which the link is about to get. Expired links count, since they may return.
pub(super) async fn check(
    db: &mut Connection,
    public_url: &PublicUrl,
    destination: &Destination,
    slug_key: &str,
    link: Option<LinkId>,
) -> Result<()> {
    let mut next = Url::parse(destination.as_str()).ok();
    for _ in 0..MAX_HOPS {
        let route = next.as_ref().and_then(|url| public_url.route_of(url));
        let Some(requested) = route.and_then(RequestedSlug::from_route) else { return Ok(()) };
        if requested.key() == slug_key {
            break;
        }
        let entries = store::slugs::with_key(db, requested.key()).await?;
        match requested.choose(&entries).and_then(|entry| entry.target.as_ref()) {
            None => return Ok(()),
            Some(target) if Some(target.link) == link => break,
            Some(target) => {
                next = target.location.to_str().ok().and_then(|location| Url::parse(location).ok())
            }
        }
    }
    Err(Error::invalid("url", message!("url-loop")))
}

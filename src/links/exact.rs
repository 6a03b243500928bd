//! Finding a workspace's links by their exact slug, short URL or destination.
//!
//! A visitor's request is forgiven stray punctuation or a further path. A program's is not, since it
//! may go on to change the link.

use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use super::defaults;
use crate::model::accounts::Actor;
use crate::model::links::{Destination, ExactLookup, Link, LinkId, ListRequest, search, slug};
use crate::model::site::{DomainId, DomainRoute};
use crate::{Duan, Result, store};

/// Finds the link that has this slug or alias, even in the trash. Letter case counts only where it
/// does for visitors.
pub async fn find_id(
    duan: &Duan,
    actor: Actor,
    domain: DomainId,
    typed: &str,
) -> Result<Option<LinkId>> {
    let text: String = typed.trim().nfc().collect();
    let mut db = duan.store.read().await?;
    let candidates = store::links::slugs::find_owned(&mut db, domain, &slug::key(&text)).await?;
    let lower_case = text.to_lowercase();
    let same_spelling = candidates.iter().find(|candidate| candidate.slug == text);
    let other_case = candidates
        .iter()
        .find(|candidate| candidate.claims_key && candidate.slug.to_lowercase() == lower_case);
    let own = same_spelling
        .or(other_case)
        .filter(|found| found.workspace == actor.workspace);
    Ok(own.and_then(|found| found.link))
}

/// Works like [`find_id`], and reads the link.
pub async fn find(
    duan: &Duan,
    actor: Actor,
    domain: DomainId,
    typed: &str,
) -> Result<Option<Link>> {
    let id = find_id(duan, actor, domain, typed).await?;
    Ok(super::find_many(duan, actor, id.as_slice()).await?.pop())
}

/// Finds a link by its slug on `host`, or without a host on the workspace's default domain.
pub async fn find_id_on_host(
    duan: &Duan,
    actor: Actor,
    host: Option<&str>,
    typed: &str,
) -> Result<Option<LinkId>> {
    let site = duan.site();
    if let Some(host) = host {
        return match site.find_domain_by_input(host) {
            Some(domain) => find_id(duan, actor, domain.id, typed).await,
            None => Ok(None),
        };
    }
    if let Some(chosen) = defaults::chosen_domain(duan, &site, actor.workspace).await? {
        let found = find_id(duan, actor, chosen.id, typed).await?;
        // Once that domain is closed to the workspace, its newer links are on the site's default.
        if found.is_some() || chosen.is_open_to(actor.workspace) {
            return Ok(found);
        }
    }
    find_id(duan, actor, DomainId::DEFAULT, typed).await
}

/// Finds a link by its short URL, which may lack its scheme.
pub async fn find_id_by_short_url(
    duan: &Duan,
    actor: Actor,
    short_url: &str,
) -> Result<Option<LinkId>> {
    let Some(DomainRoute { domain, route }) = duan.site().locate_typed(short_url) else {
        return Ok(None);
    };
    let text = percent_decode_str(route.trim_start_matches('/')).decode_utf8_lossy();
    find_id(duan, actor, domain, &text).await
}

/// Narrows a request for a list down to the links that the lookup finds.
pub async fn narrow(
    duan: &Duan,
    actor: Actor,
    mut request: ListRequest,
    lookup: ExactLookup,
) -> Result<ListRequest> {
    lookup.check_none_blank()?;
    if let Some(slug) = &lookup.slug {
        let id = find_id_on_host(duan, actor, request.host.as_deref(), slug).await?;
        keep_only(&mut request, id);
    }
    if let Some(short_url) = &lookup.short_url {
        let id = find_id_by_short_url(duan, actor, short_url).await?;
        keep_only(&mut request, id);
    }
    if let Some(typed) = lookup.url {
        // An imported link can have a destination that would be refused today.
        let url = Destination::parse(&typed).map_or(typed, |parsed| parsed.as_str().to_owned());
        request
            .words
            .extend(search::parse_words(&url).unwrap_or_default());
        request.url = Some(url);
    }
    Ok(request)
}

fn keep_only(request: &mut ListRequest, id: Option<LinkId>) {
    let ids = request.ids.get_or_insert_with(|| id.into_iter().collect());
    ids.retain(|kept| Some(*kept) == id);
}

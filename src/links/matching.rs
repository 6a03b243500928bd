//! Editing, expiring or deleting all the links that match a filter.

use super::LinkEdit;
use super::change::edit_each;
use super::list::list_for_change;
use crate::model::accounts::Actor;
use crate::model::links::{Filter, LinkId, ListRequest};
use crate::{Duan, Error, Result, message};

/// Few enough that other writers do not wait long.
const BATCH: usize = 200;
const MAX_FAILURES_KEPT: usize = 1000;

pub enum Deed {
    Edit(Box<LinkEdit>),
    Expire,
    Delete,
}

#[derive(Default)]
pub struct Tally {
    pub matched: usize,
    pub failed_count: usize,
    /// The first of them.
    pub failed: Vec<(LinkId, Error)>,
}

/// A batch at a time, newest first. If it is cut short, it can be run again.
pub async fn apply_to_matching(
    duan: &Duan,
    actor: Actor,
    filter: Filter,
    deed: Deed,
) -> Result<Tally> {
    actor.check_editor()?;
    let empty = filter
        .named()
        .into_iter()
        .find(|(_, value)| value.is_some_and(|text| text.trim().is_empty()))
        .map(|(name, _)| name);
    let (means_all, mut request) = (
        filter.all == "true",
        ListRequest {
            limit: BATCH,
            ..filter.parse()?
        },
    );
    if !request.has_filter() && !means_all {
        return Err(Error::invalid("all", message!("filter-missing")));
    }
    if let Some(name) = empty {
        return Err(Error::invalid(name, message!("filter-empty")));
    }
    let patch = match &deed {
        Deed::Edit(edit) if edit.slug.is_some() || edit.aliases.is_some() => {
            return Err(Error::invalid(
                if edit.slug.is_some() {
                    "slug"
                } else {
                    "aliases"
                },
                message!("one-link-only"),
            ));
        }
        Deed::Edit(edit) => edit.patch.clone(),
        _ => Default::default(),
    };
    let patch = patch.check(duan).await?;
    let mut tally = Tally::default();
    loop {
        let page = list_for_change(duan, actor, &request).await?;
        let (mut ids, mut failed) = (Vec::new(), Vec::new());
        for link in &page.links {
            match link.check_enabled() {
                Err(refusal) if !matches!(deed, Deed::Delete) => failed.push((link.id, refusal)),
                _ => ids.push(link.id),
            }
        }
        match &deed {
            _ if ids.is_empty() => {}
            Deed::Edit(edit) => failed.extend(edit_each(duan, actor, &ids, edit, &patch).await?),
            Deed::Expire => drop(super::expire(duan, actor, &ids).await?),
            Deed::Delete => drop(super::delete(duan, actor, &ids).await?),
        }
        (tally.matched, tally.failed_count) = (
            tally.matched + page.links.len(),
            tally.failed_count + failed.len(),
        );
        tally.failed.extend(
            failed
                .into_iter()
                .take(MAX_FAILURES_KEPT - tally.failed.len()),
        );
        let Some(next) = page.next else {
            return Ok(tally);
        };
        request.cursor = Some(next);
    }
}

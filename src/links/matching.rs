//! Editing, expiring, trashing, restoring or deleting all the links that match a filter.

use super::edit::{RefusedLink, edit_many};
use super::list::list_for_change;
use super::patch::CheckedPatch;
use super::{LinkEdit, LinkPatch};
use crate::model::accounts::Actor;
use crate::model::links::{Filter, Link, ListRequest, Status};
use crate::{Duan, Error, Result, message};

/// How many links one transaction changes. It is small, so that other writers do not wait long.
pub(super) const BATCH_SIZE: usize = 200;
const MAX_REPORTED_FAILURES: usize = 1000;

/// The action to apply to every matching link.
pub enum MatchAction {
    Edit(Box<LinkEdit>),
    Expire,
    Trash,
    Restore,
    Delete,
}

/// The result of applying an action to the matching links.
#[derive(Default)]
pub struct MatchSummary {
    /// How many links matched the filter, including those that failed.
    pub matched: usize,
    /// For how many links the action was refused.
    pub failed_count: usize,
    /// The first [`MAX_REPORTED_FAILURES`] of those links.
    pub failed: Vec<RefusedLink>,
}

impl MatchSummary {
    pub(super) fn record_failure(&mut self, refused: RefusedLink) {
        self.failed_count += 1;
        if self.failed.len() < MAX_REPORTED_FAILURES {
            self.failed.push(refused);
        }
    }
}

/// Applies an action to every link that matches the filter, a batch at a time and newest first.
/// If it is interrupted, it can be run again.
pub async fn apply_to_matching(
    duan: &Duan,
    actor: Actor,
    filter: Filter,
    action: MatchAction,
) -> Result<MatchSummary> {
    actor.check_editor()?;
    let wants_all = filter.all == "true";
    let mut request = parse_filter(filter, wants_all)?;
    if matches!(action, MatchAction::Restore) {
        request.status.get_or_insert(Status::Trashed);
    }
    let patch = check_patch(duan, &action).await?;
    let mut summary = MatchSummary::default();
    loop {
        let page = list_for_change(duan, actor, &request).await?;
        apply_to_batch(duan, actor, &page.links, &action, &patch, &mut summary).await?;
        let Some(next_cursor) = page.next else {
            return Ok(summary);
        };
        request.cursor = Some(next_cursor);
    }
}

/// Turns the filter into the request for the first batch.
///
/// So that no mistake changes more links than was meant, it refuses a blank parameter, and a
/// filter without any condition unless the caller `wants_all` links.
pub(super) fn parse_filter(filter: Filter, wants_all: bool) -> Result<ListRequest> {
    let blank_parameter = filter.find_blank_parameter();
    let request = ListRequest {
        limit: BATCH_SIZE,
        ..filter.parse()?
    };
    if !request.has_filter() && !wants_all {
        return Err(Error::invalid("all", message!("filter-missing")));
    }
    if let Some(name) = blank_parameter {
        return Err(Error::invalid(name, message!("filter-empty")));
    }
    Ok(request)
}

/// Validates an edit's patch once for all links. The other actions get an empty patch.
async fn check_patch(duan: &Duan, action: &MatchAction) -> Result<CheckedPatch> {
    let MatchAction::Edit(edit) = action else {
        return LinkPatch::default().check(duan).await;
    };
    if edit.slug.is_some() {
        return Err(Error::invalid("slug", message!("one-link-only")));
    }
    if edit.aliases.is_some() {
        return Err(Error::invalid("aliases", message!("one-link-only")));
    }
    edit.patch.clone().check(duan).await
}

/// Applies the action to one batch of links in one transaction, and adds the results to `summary`.
async fn apply_to_batch(
    duan: &Duan,
    actor: Actor,
    links: &[Link],
    action: &MatchAction,
    patch: &CheckedPatch,
    summary: &mut MatchSummary,
) -> Result<()> {
    summary.matched += links.len();
    // A link that an admin has disabled can be trashed or deleted, but not changed.
    let is_change = matches!(action, MatchAction::Edit(_) | MatchAction::Expire);
    let mut ids = Vec::new();
    for link in links {
        match link.check_changeable() {
            Err(reason) if is_change => summary.record_failure(RefusedLink {
                id: link.id,
                reason,
            }),
            _ => ids.push(link.id),
        }
    }
    if ids.is_empty() {
        return Ok(());
    }
    match action {
        MatchAction::Edit(edit) => {
            for refused in edit_many(duan, actor, &ids, edit, patch).await? {
                summary.record_failure(refused);
            }
        }
        MatchAction::Expire => {
            super::expire(duan, actor, &ids).await?;
        }
        MatchAction::Trash => {
            super::trash::put(duan, actor, &ids).await?;
        }
        MatchAction::Restore => {
            super::trash::restore(duan, actor, &ids).await?;
        }
        MatchAction::Delete => {
            super::delete(duan, actor, &ids).await?;
        }
    }
    Ok(())
}

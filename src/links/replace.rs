//! Replacing text in the destinations of all the links that match a filter, and undoing that.
//!
//! Each link gets an ordinary edit, which is checked and kept in its history like any other. The
//! edits of one replacement share its id.

use std::collections::BTreeSet;

use super::campaign_urls::PageMove;
use super::edit::{RefusedLink, try_update_locked_link};
use super::list::list_for_change;
use super::matching::{BATCH_SIZE, MatchSummary, parse_filter};
use crate::cache::Changes;
use crate::model::accounts::Actor;
use crate::model::links::job::{Replacement, Sample};
use crate::model::links::options::DestinationField;
use crate::model::links::{Destination, Edit, Filter, Link, LinkId, readable_url};
use crate::model::secret;
use crate::store::links::edits::EditOfLink;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, message};

pub(super) const MAX_SAMPLES: usize = 20;
/// The most bytes of either text, which bounds the size of a destination with every match replaced.
const MAX_TEXT_BYTES: usize = 2048;

/// What a replacement, or undoing one, has done.
#[derive(Default)]
pub struct ReplaceSummary {
    /// The id by which the replacement can be undone, if it has stored any change.
    pub id: Option<String>,
    pub matches: MatchSummary,
    /// How many links got another destination.
    pub changed: usize,
    /// The first few destinations that changed.
    pub samples: Vec<Sample>,
}

/// Refuses a text to find that is blank, and either text if it is too long.
pub(super) fn check(replacement: &Replacement) -> Result<()> {
    if replacement.find.trim().is_empty() {
        return Err(Error::invalid("find", message!("field-missing")));
    }
    for (field, text) in [
        ("find", &replacement.find),
        ("replace", &replacement.replace),
    ] {
        if text.len() > MAX_TEXT_BYTES {
            return Err(Error::invalid(
                field,
                message!("text-too-long", limit = MAX_TEXT_BYTES),
            ));
        }
    }
    Ok(())
}

impl Replacement {
    /// Returns the URL with the text replaced, or `None` if it does not contain that. The text may be
    /// spelled as the URL is stored, or with letters in place of escapes, as pages show it.
    fn apply_to(&self, url: &str) -> Option<String> {
        self.replace_in(url)
            .or_else(|| self.replace_in(&readable_url::readable(url)))
    }

    /// A match does not count if it begins or ends within an escape, as `20` would in `%20`.
    fn replace_in(&self, url: &str) -> Option<String> {
        let is_within_escape = |position: usize| {
            let start = position.saturating_sub(2);
            let is_escape = |at: usize| {
                matches!(
                    url.as_bytes()[at..],
                    [b'%', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit()
                )
            };
            (start..position).any(is_escape)
        };
        let mut replaced = String::new();
        let mut copied_to = 0;
        for (start, _) in url.char_indices() {
            let end = start + self.find.len();
            let is_match = start >= copied_to && url[start..].starts_with(&self.find);
            if is_match && !is_within_escape(start) && !is_within_escape(end) {
                replaced.push_str(&url[copied_to..start]);
                replaced.push_str(&self.replace);
                copied_to = end;
            }
        }
        (copied_to > 0).then(|| replaced + &url[copied_to..])
    }

    fn concerns(&self, link: &Link) -> bool {
        let mut destinations = link.content.destinations();
        destinations.any(|destination| self.apply_to(destination.url).is_some())
    }

    fn apply(&self, link: &mut Link) -> Result<()> {
        link.content
            .replace_destinations(|DestinationField { field, url }| {
                let replaced = self.apply_to(url);
                replaced
                    .map(|url| Destination::parse_field(&field, &url))
                    .transpose()
            })
    }
}

/// Replaces text in every destination of the matching links, a batch at a time and newest first. A
/// link whose result is refused stays as it is, and stops no other.
pub async fn replace(
    duan: &Duan,
    actor: Actor,
    filter: Filter,
    replacement: &Replacement,
) -> Result<ReplaceSummary> {
    actor.check_editor()?;
    check(replacement)?;
    // The text to find is a condition, so no filter is needed.
    let wants_all = true;
    let mut request = parse_filter(filter, wants_all)?;
    let id = secret::random_token()?;
    let mut summary = ReplaceSummary::default();
    loop {
        let page = list_for_change(duan, actor, &request).await?;
        replace_in(duan, actor, &page.links, replacement, &id, &mut summary).await?;
        let Some(next_cursor) = page.next else {
            summary.id = (summary.changed > 0 && !replacement.is_dry_run).then_some(id);
            return Ok(summary);
        };
        request.cursor = Some(next_cursor);
    }
}

/// Makes the replacement with this `id` in one batch of links, and adds the outcome to `summary`.
pub(super) async fn replace_in(
    duan: &Duan,
    actor: Actor,
    links: &[Link],
    replacement: &Replacement,
    id: &str,
    summary: &mut ReplaceSummary,
) -> Result<()> {
    summary.matches.matched += links.len();
    let concerned = links.iter().filter(|link| replacement.concerns(link));
    let ids: Vec<LinkId> = concerned.map(|link| link.id).collect();
    if ids.is_empty() {
        return Ok(());
    }
    let mut batch = Batch::begin(duan, actor, summary).await?;
    let locked = batch.lock(&ids).await?;
    // A job repeats a batch after a crash, and the new text may contain the old.
    let replaced_before = store::links::edits::in_replacement(&mut batch.db, &ids, id).await?;
    for link in locked.into_iter().rev() {
        let link_id = link.id;
        if replaced_before.contains(&link_id) {
            batch.summary.changed += 1;
        } else if batch.edit(link, |link| replacement.apply(link)).await? {
            store::links::edits::mark_replacement(&mut batch.db, link_id, id).await?;
        }
    }
    // A dry run makes the same edits, so that it meets the same refusals, and rolls them back.
    if !replacement.is_dry_run {
        batch.commit().await?;
    }
    Ok(())
}

/// Gives back the destinations that a replacement changed. Other edits since then stay, and a link
/// is refused if one of those destinations has been changed again. It can be run again.
pub async fn undo(duan: &Duan, actor: Actor, id: &str) -> Result<ReplaceSummary> {
    actor.check_editor()?;
    let mut summary = ReplaceSummary::default();
    let mut after = 0;
    while let Some(last_edit) = undo_next(duan, actor, id, after, &mut summary).await? {
        after = last_edit;
    }
    if summary.matches.matched == 0 {
        return Err(Error::not_found());
    }
    Ok(summary)
}

/// Undoes one batch of a replacement's edits, from the one after the id `after`. Returns the id of
/// the last, or `None` if none was left.
pub(super) async fn undo_next(
    duan: &Duan,
    actor: Actor,
    id: &str,
    after: i64,
    summary: &mut ReplaceSummary,
) -> Result<Option<i64>> {
    let mut batch = Batch::begin(duan, actor, summary).await?;
    let limit = BATCH_SIZE as i64;
    let edits =
        store::links::edits::of_replacement(&mut batch.db, actor.workspace, id, after, limit)
            .await?;
    let Some(last) = edits.last() else {
        return Ok(None);
    };
    batch.summary.matches.matched += edits.len();
    let ids: Vec<LinkId> = edits.iter().map(|each| each.link).collect();
    for link in batch.lock(&ids).await? {
        if let Some(EditOfLink { edit, .. }) = edits.iter().find(|each| each.link == link.id) {
            batch.edit(link, |link| revert(link, edit)).await?;
        }
    }
    batch.commit().await?;
    Ok(Some(last.edit.id))
}

/// Sets each destination that `edit` changed to what it was before.
fn revert(link: &mut Link, edit: &Edit) -> Result<()> {
    let old = edit.old.to_content()?;
    let new = edit.new.to_content()?;
    for (old, new) in old.destinations().zip(new.destinations()) {
        if old == new || link.content.destinations().any(|current| current == old) {
            continue;
        }
        if !link.content.destinations().any(|current| current == new) {
            return Err(Error::conflict(message!(
                "replaced-changed-since",
                slug = link.slug.as_str()
            )));
        }
        link.content
            .replace_destinations(|current| Ok((current == new).then(|| old.url.to_owned())))?;
    }
    Ok(())
}

/// One transaction of edits, whose outcomes go into a summary.
struct Batch<'a> {
    duan: &'a Duan,
    actor: Actor,
    db: Connection,
    changes: Changes,
    page_moves: BTreeSet<PageMove>,
    summary: &'a mut ReplaceSummary,
}

impl<'a> Batch<'a> {
    async fn begin(duan: &'a Duan, actor: Actor, summary: &'a mut ReplaceSummary) -> Result<Self> {
        Ok(Self {
            duan,
            actor,
            db: duan.store.write().await?,
            changes: Changes::default(),
            page_moves: BTreeSet::new(),
            summary,
        })
    }

    async fn lock(&mut self, ids: &[LinkId]) -> Result<Vec<Link>> {
        Ok(store::links::find_for_update(&mut self.db, self.actor.workspace, ids).await?)
    }

    /// Applies `change` to a locked link, and returns whether that has changed it.
    async fn edit(
        &mut self,
        before: Link,
        change: impl FnOnce(&mut Link) -> Result<()>,
    ) -> Result<bool> {
        let id = before.id;
        let old = before.content.clone();
        let updated =
            match try_update_locked_link(self.duan, &mut self.db, self.actor, before, change)
                .await?
            {
                Ok(updated) => updated,
                Err(reason) => {
                    self.summary
                        .matches
                        .record_failure(RefusedLink { id, reason });
                    return Ok(false);
                }
            };
        self.changes.changed.extend(updated.stale_keys);
        let new = &updated.link.content;
        self.page_moves.extend(PageMove::of_edit(&old, new));
        for (old, new) in old.destinations().zip(new.destinations()) {
            if old != new && self.summary.samples.len() < MAX_SAMPLES {
                self.summary.samples.push(Sample {
                    link: id,
                    short_url: self.duan.short_url(&updated.link),
                    field: new.field,
                    from: old.url.to_owned(),
                    to: new.url.to_owned(),
                });
            }
        }
        let is_changed = old != *new;
        self.summary.changed += usize::from(is_changed);
        Ok(is_changed)
    }

    async fn commit(self) -> Result<()> {
        self.changes.commit(self.duan, self.db).await?;
        for page_move in self.page_moves {
            page_move.follow(self.duan, self.actor.workspace).await?;
        }
        Ok(())
    }
}

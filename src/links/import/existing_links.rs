//! Planning the rows of an import that stand for links which exist.
//!
//! Such a link gains the row's unused slugs, and the clicks that its source has counted since. It
//! changes in anything else only if the import updates. It never loses a slug, which may be in
//! print.

use jiff::Timestamp;

use super::planning::PlanningRow;
use super::slugs::CaseMatching;
use super::{ExtendedLink, ImportBatch, ImportedLink, PlannedUpdate, RowResult, SourceTotals};
use crate::i18n::Message;
use crate::links::{claim, edit, loops};
use crate::model::imports::RowOutcome;
use crate::model::links::version::Change;
use crate::model::links::{Destination, Link, Slug, Status, Version};
use crate::model::qr_style::QrStyle;
use crate::model::secret;
use crate::model::text::line;
use crate::model::text::respelling::is_respelling;
use crate::store::Connection;
use crate::{Error, Result, message};

impl ImportBatch<'_, '_> {
    /// Plans what the stored link `before` gains from its row, and how it changes.
    pub(super) async fn plan_existing_link(
        &mut self,
        db: &mut Connection,
        row: &PlanningRow<'_>,
        before: &Link,
        result: &mut RowResult,
    ) -> Result<RowOutcome> {
        before.check_not_trashed()?;
        let imported = row.imported;
        // A plain row finds any plain link to its URL, which need not come from an import.
        let url = before.content.destination.as_str();
        if row
            .matching_key
            .is_some_and(|key| key.url_hash == secret::sha256(url))
        {
            result.link = Some(Box::new(before.clone()));
            return Ok(RowOutcome::Unchanged);
        }
        if self.importer.updates {
            check_state_is_clear(imported, before, self.importer.duan.now())?;
        }
        let mut edited = before.clone();
        let respelling_notes = imported.apply(&mut edited, self.importer.duan.now())?;
        result.changes = self.list_changes(before, &edited);
        if !self.importer.updates && !result.changes.is_empty() {
            result
                .notes
                .push(self.check_may_stay(row, before, &edited)?);
            edited = before.clone();
        }

        let new_aliases = self.choose_new_aliases(imported, before, &mut result.notes);
        edited.aliases.extend_from_slice(&new_aliases);
        let outcome = if self.importer.updates && edited != *before {
            check_same_link(imported, &edited, before)?;
            self.check_update(db, &mut edited, before, &new_aliases)
                .await?;
            self.plan_update(row, &edited, before, new_aliases, result);
            RowOutcome::Updated
        } else {
            self.plan_new_aliases(db, &edited, before, &new_aliases, &mut result.notes)
                .await?;
            RowOutcome::Unchanged
        };
        if self.importer.updates {
            result.notes.extend_from_slice(&imported.notes);
            result.notes.extend(respelling_notes);
            result
                .notes
                .extend(self.note_on_state(imported, &edited, before));
            result.notes.extend(list_what_stays(imported, before));
        }
        if row.url_key.is_none() {
            self.plan_click_totals(imported, before);
        }
        if self.importer.updates || edited != *before {
            self.importer
                .earlier_rows
                .record_slugs(&edited, row.fingerprint);
        }
        result.link = Some(Box::new(edited));
        Ok(outcome)
    }

    fn list_changes(&self, before: &Link, edited: &Link) -> Vec<Change> {
        if before.content == edited.content && before.aliases == edited.aliases {
            return Vec::new();
        }
        let from = Version::from_link(before).with_sorted_aliases();
        let to = Version::from_link(edited).with_sorted_aliases();
        from.changes_to(&to, &self.importer.duan.config.public_url)
    }

    /// Decides about a row that differs from its link, when the import does not update. The row is
    /// refused if it may mean another link. Otherwise the link stays, and this returns a note.
    fn check_may_stay(&self, row: &PlanningRow, before: &Link, edited: &Link) -> Result<Message> {
        if edited.content.destination != before.content.destination {
            let slug = row.imported.link.slug.as_str();
            return Err(Error::invalid(
                "slug",
                message!("slug-leads-elsewhere", slug = slug),
            ));
        }
        if row.url_key.is_some() && row.matching_key.is_none() {
            return Err(Error::conflict(message!(
                "row-mended",
                slug = before.slug.as_str()
            )));
        }
        Ok(message!("row-differs"))
    }

    /// Returns those of the row's slugs that no link has ever had. It adds a note on each other
    /// one that the link does not have.
    fn choose_new_aliases(
        &self,
        imported: &ImportedLink,
        before: &Link,
        notes: &mut Vec<Message>,
    ) -> Vec<String> {
        let mut new_aliases: Vec<String> = Vec::new();
        for slug in imported.link.slugs() {
            let is_known = slug.is_empty()
                || new_aliases.contains(slug)
                || before
                    .slugs()
                    .any(|own| own == slug || is_respelling(own, slug));
            if is_known {
                continue;
            }
            if self.is_slug_unused(before, slug) {
                new_aliases.push(slug.clone());
            } else if !self.leads_in_any_case_to(before, slug) {
                notes.push(message!("alias-left-out", slug = line::excerpt(slug)));
            }
        }
        new_aliases
    }

    /// Makes the checks of an edit without writing, so that a dry run foresees their result.
    async fn check_update(
        &self,
        db: &mut Connection,
        edited: &mut Link,
        before: &Link,
        new_aliases: &[String],
    ) -> Result<()> {
        before.check_changeable()?;
        if edited.content.destination != before.content.destination {
            Destination::parse(edited.content.destination.as_str())?;
        }
        edit::check_edited(&self.importer.duan.site(), edited, before)?;
        for alias in new_aliases {
            Slug::custom(alias).map_err(|error| error.with_field("aliases"))?;
        }
        self.check_paths(db, edited, before, new_aliases).await
    }

    /// Checks that the link may have the paths that it gains, and that it makes no loop.
    async fn check_paths(
        &self,
        db: &mut Connection,
        edited: &Link,
        before: &Link,
        new_aliases: &[String],
    ) -> Result<()> {
        if edit::gains_paths(edited, before) {
            self.check_domain_open(edited)?;
        }
        claim::check_total_aliases(edited, before)?;
        for alias in new_aliases {
            self.check_no_forwarding_parent(db, edited, alias).await?;
        }
        if !new_aliases.is_empty() || !before.content.options.forward_path {
            self.check_can_forward_path(db, edited).await?;
        }
        self.check_no_loop(db, edited).await
    }

    fn plan_update(
        &mut self,
        row: &PlanningRow,
        edited: &Link,
        before: &Link,
        new_aliases: Vec<String>,
        result: &mut RowResult,
    ) {
        result.changes = self.list_changes(before, edited);
        for alias in &new_aliases {
            self.reserve_slug(edited, alias, CaseMatching::Any);
        }
        let site = self.importer.duan.site();
        if loops::leads_to_site(&site, before) || loops::leads_to_site(&site, edited) {
            self.importer.planned_targets.insert(edited);
        }
        self.plan.updates.push(PlannedUpdate {
            row_index: row.index,
            link: before.id,
            new_aliases,
            url_key: row.url_key.clone(),
        });
    }

    /// Gives a link that is not updated its new aliases, with a note on each.
    async fn plan_new_aliases(
        &mut self,
        db: &mut Connection,
        extended: &Link,
        before: &Link,
        new_aliases: &[String],
        notes: &mut Vec<Message>,
    ) -> Result<()> {
        if new_aliases.is_empty() {
            return Ok(());
        }
        before.check_changeable()?;
        self.check_paths(db, extended, before, new_aliases).await?;
        let mut reserved = Vec::new();
        for alias in new_aliases {
            reserved.push(self.reserve_slug(extended, alias, CaseMatching::AnyIfUnclaimed));
            notes.push(message!("alias-gained", slug = line::excerpt(alias)));
        }
        if loops::leads_to_site(&self.importer.duan.site(), extended) {
            self.importer.planned_targets.insert(extended);
        }
        self.plan.extended_links.push(ExtendedLink {
            link: extended.clone(),
            new_aliases: reserved,
        });
        Ok(())
    }

    /// Returns a note if an update opens or closes the link, or leaves it closed against its row.
    fn note_on_state(
        &self,
        imported: &ImportedLink,
        edited: &Link,
        before: &Link,
    ) -> Option<Message> {
        let now = self.importer.duan.now();
        let works = |link: &Link| link.status(now) == Status::Active;
        if edited.content.options.awaits_password {
            Some(message!("password-not-in-file"))
        } else if works(before) && !works(edited) {
            Some(message!("update-closes"))
        } else if works(edited) && !works(before) {
            Some(message!("update-opens"))
        } else {
            (imported.is_closed == Some(false) && !works(edited))
                .then(|| message!("update-stays-closed"))
        }
    }

    fn plan_click_totals(&mut self, imported: &ImportedLink, link: &Link) {
        if imported.was_counted_here {
            return;
        }
        self.plan.source_totals.push(SourceTotals {
            link: link.id,
            counts: imported.link.counts,
        });
        if imported.link.content.options.max_clicks.is_some() {
            self.plan.capped_links.push(link.id);
        }
    }
}

/// Refuses a row whose status may either ask to close its link, or tell of a block that has been
/// lifted since. If the link is still disabled or has expired, the status needs no change.
fn check_state_is_clear(imported: &ImportedLink, link: &Link, now: Timestamp) -> Result<()> {
    let is_already_closed = link.status(now) == Status::Disabled || link.has_expired(now);
    if imported.may_have_been_blocked && !is_already_closed {
        return Err(Error::invalid("status", message!("import-maybe-blocked")));
    }
    Ok(())
}

/// Refuses a row that names two links and a new destination. It may be the copy of another link's
/// row, in which someone has changed the slug but not the short URL.
fn check_same_link(imported: &ImportedLink, edited: &Link, before: &Link) -> Result<()> {
    if imported.has_conflicting_slugs && edited.content.destination != before.content.destination {
        return Err(Error::invalid(
            "slug",
            message!("slugs-conflict", slug = before.slug.as_str()),
        ));
    }
    Ok(())
}

/// Returns a note on each thing that the row asks for and that an update does not do.
fn list_what_stays(imported: &ImportedLink, link: &Link) -> Vec<Message> {
    let mut notes = Vec::new();
    if imported.has_aliases {
        for slug in link
            .slugs()
            .filter(|slug| !imported.link.slugs().any(|listed| listed == *slug))
        {
            // A row without a slug has no way to list its generated code.
            if !imported.link.slug.is_empty() || *slug != link.slug {
                notes.push(message!("alias-kept", slug = line::excerpt(slug)));
            }
        }
    }
    let qr_style = &imported.link.qr_style;
    if *qr_style != QrStyle::default() && *qr_style != link.qr_style {
        notes.push(message!("qr-style-kept"));
    }
    notes
}

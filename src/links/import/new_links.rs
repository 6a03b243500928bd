//! Planning the rows of an import that are new links.

use super::earlier_rows::{Fact, parent_keys};
use super::planning::PlanningRow;
use super::slugs::CaseMatching;
use super::{ImportBatch, ImportedLink, PlannedLink, RowResult};
use crate::i18n::Message;
use crate::links::{claim, loops};
use crate::model::image;
use crate::model::imports::RowOutcome;
use crate::model::links::{Link, Slug, Status, slug};
use crate::model::text::line;
use crate::store::{self, Connection};
use crate::{Error, Result, message};

impl ImportBatch<'_, '_> {
    /// Validates a row that is a new link, reserves its slugs, and adds it to the plan.
    pub(super) async fn plan_new_link(
        &mut self,
        db: &mut Connection,
        row: &PlanningRow<'_>,
        result: &mut RowResult,
    ) -> Result<RowOutcome> {
        let imported = row.imported;
        let mut link = imported.link.clone();
        let mut notes = imported.notes.clone();
        if !imported.has_destination {
            let reason = message!("slug-not-here", slug = line::excerpt(&link.slug));
            return Err(Error::invalid("slug", reason));
        }
        self.check_domain_open(&link)?;
        if let Some(code) = &row.code {
            link.slug = code.as_str().to_owned();
        } else if row.url_key.is_none() {
            notes.extend(self.check_slug_available(imported, &link.slug)?);
        }
        self.check_quota()?;
        let max_aliases = if imported.is_exported {
            claim::MAX_ALIASES_WITH_RENAMES
        } else {
            claim::MAX_ALIASES
        };
        claim::normalize_aliases_up_to(&mut link, max_aliases)?;
        self.check_no_forwarding_parent(db, &link, &link.slug)
            .await?;
        match self.check_can_forward_path(db, &link).await {
            // The link itself matters more than the paths beneath it, some of which other links
            // serve.
            Err(error) if error.is_refusal() && imported.is_exported => {
                link.content.options.forward_path = false;
                notes.push(message!("forward-path-left-out"));
            }
            other => other?,
        }
        self.check_no_loop(db, &link).await?;
        remove_missing_images(db, &mut link, &mut notes).await?;

        let slugs = self.reserve_slugs(db, row, &mut link, &mut notes).await?;
        self.settle_state(imported, &mut link, &mut notes);
        let url = link.content.destination.as_str();
        if row.url_key.is_some() && self.importer.slugless_rows.has_link(url) {
            notes.push(message!("destination-has-link"));
        }
        self.importer.planned_count += 1;
        self.importer
            .earlier_rows
            .record_slugs(&link, row.fingerprint);
        if loops::leads_to_site(&self.importer.duan.site(), &link) {
            self.importer.planned_targets.insert(&link);
        }
        result.notes = notes;
        result.link = Some(Box::new(link.clone()));
        self.plan.new_links.push(PlannedLink {
            link,
            url_hash: row.url_key.as_ref().map(|key| key.url_hash.clone()),
            slugs,
        });
        Ok(RowOutcome::Created)
    }

    /// Refuses to take a path on a domain that the workspace may not use.
    pub(super) fn check_domain_open(&self, link: &Link) -> Result<()> {
        let site = self.importer.duan.site();
        site.domain_for_new_link(link.host.as_deref(), link.workspace)?;
        Ok(())
    }

    /// Refuses one more link if those that are planned already use up the quota.
    fn check_quota(&self) -> Result<()> {
        match &self.allowance {
            Some(allowance) if self.importer.planned_count >= allowance.remaining => {
                Err(allowance.refusal.clone())
            }
            _ => Ok(()),
        }
    }

    /// Closes a link whose row says so, and adds a note on each thing that keeps it from working.
    fn settle_state(&self, imported: &ImportedLink, link: &mut Link, notes: &mut Vec<Message>) {
        let now = self.importer.duan.now();
        if link.has_expired(now) {
            notes.push(message!("arrives-expired"));
        } else if imported.is_disabled_without_ban {
            // Each site has its own blocked hosts, and this one's have let the row through.
            if link.status(now) != Status::Disabled {
                notes.push(message!("arrives-unblocked"));
            }
        } else if imported.is_closed == Some(true) {
            link.expire(now);
            notes.push(message!("arrives-closed"));
        }
        if link.disabled_reason.is_some() {
            notes.push(message!("arrives-disabled"));
        }
        if link.content.options.awaits_password {
            notes.push(message!("password-not-in-file"));
        }
    }

    /// Refuses a slug that lies beneath a stored or planned link which forwards its path.
    pub(super) async fn check_no_forwarding_parent(
        &self,
        db: &mut Connection,
        link: &Link,
        slug: &str,
    ) -> Result<()> {
        let key = slug::key(slug);
        for parent in parent_keys(&key) {
            if self
                .importer
                .earlier_rows
                .contains(Fact::ForwardsPath(link.domain, parent))
            {
                return Err(Error::invalid(
                    "slug",
                    message!("slug-forwarded", slug = parent),
                ));
            }
        }
        claim::check_no_forwarding_parent(db, &key, link).await
    }

    /// If the link forwards its path, checks that no stored or planned link lies beneath it.
    pub(super) async fn check_can_forward_path(
        &self,
        db: &mut Connection,
        link: &Link,
    ) -> Result<()> {
        // A dry run generates no codes, and nothing lies beneath a new code.
        if !link.content.options.forward_path || link.slug.is_empty() {
            return Ok(());
        }
        for key in link.slugs().map(|text| slug::key(text)) {
            if self
                .importer
                .earlier_rows
                .contains(Fact::HasSlugBeneath(link.domain, &key))
            {
                let reason = message!("forward-path-blocked", slug = format!("{key}/…"));
                return Err(Error::invalid("forward_path", reason));
            }
        }
        claim::check_can_forward_path(db, link).await
    }

    /// Refuses a link that leads back to itself through stored or planned links.
    pub(super) async fn check_no_loop(&self, db: &mut Connection, link: &Link) -> Result<()> {
        let site = self.importer.duan.site();
        loops::check_no_planned_loop(db, &site, link, &self.importer.planned_targets).await
    }

    /// Reserves and returns the main slug of a new link, and those of its aliases that it can have.
    /// It removes the others from the link, with a note on each.
    async fn reserve_slugs(
        &mut self,
        db: &mut Connection,
        row: &PlanningRow<'_>,
        link: &mut Link,
        notes: &mut Vec<Message>,
    ) -> Result<Vec<Slug>> {
        let imported = row.imported;
        let revived_before = self.plan.revived_slugs.len();
        let alias_case = if imported.is_exported {
            CaseMatching::AnyIfUnclaimed
        } else {
            CaseMatching::Any
        };
        let mut reserved: Vec<Slug> = row.code.iter().cloned().collect();
        if row.url_key.is_none() {
            let case = if imported.is_case_variant {
                CaseMatching::Exact
            } else {
                alias_case
            };
            reserved.push(self.reserve_slug(link, &link.slug, case));
        }
        for alias in std::mem::take(&mut link.aliases) {
            let is_usable = self.check_slug_available(imported, &alias).is_ok()
                && match self.check_no_forwarding_parent(db, link, &alias).await {
                    Ok(()) => true,
                    Err(error) if error.is_refusal() => false,
                    Err(error) => return Err(error),
                };
            if is_usable {
                reserved.push(self.reserve_slug(link, &alias, alias_case));
                link.aliases.push(alias);
            } else {
                notes.push(message!("alias-left-out", slug = line::excerpt(&alias)));
            }
        }
        for revived in self.plan.revived_slugs.iter().skip(revived_before) {
            notes.push(message!(
                "slug-revived",
                slug = line::excerpt(&revived.slug)
            ));
        }
        Ok(reserved)
    }
}

/// Removes the link's preview image and QR logo if they are uploads that this database lacks, with
/// a note on each. An export refers to uploads, but does not contain them.
async fn remove_missing_images(
    db: &mut Connection,
    link: &mut Link,
    notes: &mut Vec<Message>,
) -> Result<()> {
    let card = link.content.options.preview.as_mut();
    let card_image = card.map(|card| &mut card.image);
    let qr_logo = Some(&mut link.qr_style.logo);
    for field in [card_image, qr_logo] {
        let Some(field) = field else { continue };
        let Some(upload_id) = field.as_deref().and_then(image::upload_id_from_route) else {
            continue;
        };
        if !store::links::images::exists(db, upload_id).await? {
            *field = None;
            notes.push(message!("image-left-out"));
        }
    }
    Ok(())
}

//! Deciding what to do with each row of an import. This step reads the database, but does not
//! write to it.

use super::slugs::CaseMatching;
use super::{
    ExtendedLink, ImportBatch, ImportOutcome, ImportedLink, PLANNED_LINK_ID, PlannedLink,
    SourceTotals,
};
use crate::i18n::Message;
use crate::links::{claim, loops};
use crate::model::image;
use crate::model::links::{Link, LinkId, Slug, UrlKey, slug};
use crate::model::text::line;
use crate::store::{self, Connection};
use crate::{Result, message};

impl ImportBatch<'_> {
    /// Adds each row to the plan, and returns its outcome. A refused row does not stop the others.
    ///
    /// `url_hashes` and `codes` have one entry for each row, which is `None` if it has a slug.
    pub(super) async fn plan_rows(
        &mut self,
        db: &mut Connection,
        rows: &mut [ImportedLink],
        url_hashes: &[Option<Vec<u8>>],
        codes: Vec<Option<Slug>>,
    ) -> Result<Vec<Result<ImportOutcome>>> {
        self.load_known_slugs(db, rows).await?;
        let mut outcomes = Vec::with_capacity(rows.len());
        for ((row, url_hash), code) in rows.iter_mut().zip(url_hashes).zip(codes) {
            match self.plan_row(db, row, url_hash.as_deref(), code).await {
                Err(error) if !error.is_refusal() => return Err(error),
                outcome => outcomes.push(outcome),
            }
        }
        Ok(outcomes)
    }

    /// A row without a slug is recognised by its URL hash, and any other by its slugs.
    async fn plan_row(
        &mut self,
        db: &mut Connection,
        row: &mut ImportedLink,
        url_hash: Option<&[u8]>,
        code: Option<Slug>,
    ) -> Result<ImportOutcome> {
        let url_key = url_hash.map(|url_hash| UrlKey {
            domain: row.link.domain,
            url_hash: url_hash.to_vec(),
        });
        if let Some(key) = &url_key {
            if self.is_url_known(key) {
                row.notes.clear();
                return Ok(ImportOutcome::Unchanged);
            }
        } else if let Some(id) = self.find_existing_link(&row.link)? {
            self.plan_existing_link(db, id, row).await?;
            return Ok(ImportOutcome::Unchanged);
        }
        self.plan_new_link(db, row, url_hash, code).await?;
        // A refused row must not get this far, or its duplicates would pass for existing links.
        if let Some(key) = url_key {
            self.record_url(key);
        }
        Ok(ImportOutcome::Created)
    }

    /// Whether a stored link, or an earlier row without a slug, has this URL.
    fn is_url_known(&self, key: &UrlKey) -> bool {
        let is_in_dry_run = self
            .dry_run
            .as_ref()
            .is_some_and(|dry_run| dry_run.has_url(key));
        is_in_dry_run || self.known_urls.contains(key)
    }

    /// Remembers the URL of a new link whose row has no slug.
    fn record_url(&mut self, key: UrlKey) {
        if let Some(dry_run) = &mut self.dry_run {
            dry_run.record_url(&key);
        }
        self.known_urls.insert(key);
    }

    /// Finds the link with the same destination that has the row's slug, or else the stored one
    /// that has one of the row's aliases. It refuses the row only if its main slug is taken.
    fn find_existing_link(&self, link: &Link) -> Result<Option<LinkId>> {
        if let Some(id) = self.find_link_with_slug(link, &link.slug)? {
            return Ok(Some(id));
        }
        for alias in &link.aliases {
            if let Ok(Some(id)) = self.find_link_with_slug(link, alias)
                && id != PLANNED_LINK_ID
            {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }

    /// Plans what an existing link gains from its row: new aliases, and the source's clicks.
    async fn plan_existing_link(
        &mut self,
        db: &mut Connection,
        id: LinkId,
        row: &mut ImportedLink,
    ) -> Result<()> {
        row.notes = self.plan_new_aliases(db, id, row.link.clone()).await?;
        if row.was_counted_here {
            return Ok(());
        }
        self.plan.source_totals.push(SourceTotals {
            link: id,
            counts: row.link.counts,
        });
        if row.link.content.options.max_clicks.is_some() {
            self.plan.capped_links.push(id);
        }
        Ok(())
    }

    /// Gives the stored link `id` those of the imported link's slugs that no link has ever had.
    /// Returns a note on each.
    async fn plan_new_aliases(
        &mut self,
        db: &mut Connection,
        id: LinkId,
        mut imported: Link,
    ) -> Result<Vec<Message>> {
        claim::normalize_aliases(&mut imported, None)?;
        let unused_slugs: Vec<String> = imported
            .slugs()
            .filter(|slug| self.is_slug_unused(&imported, slug))
            .cloned()
            .collect();
        if unused_slugs.is_empty() {
            return Ok(Vec::new());
        }
        let Some(before) = store::links::find(db, imported.workspace, &[id])
            .await?
            .pop()
        else {
            return Ok(Vec::new());
        };
        before.check_enabled()?;

        let mut link = before.clone();
        link.aliases.extend_from_slice(&unused_slugs);
        claim::check_total_aliases(&link, &before)?;
        for alias in &unused_slugs {
            claim::check_no_forwarding_parent(db, &slug::key(alias), &link).await?;
        }
        claim::check_can_forward_path(db, &link).await?;
        loops::check_no_loop(db, &self.duan.site(), &link).await?;

        let mut new_aliases = Vec::new();
        let mut notes = Vec::new();
        for alias in &unused_slugs {
            new_aliases.push(self.reserve_slug(&link, alias, CaseMatching::AnyIfUnclaimed));
            notes.push(message!("alias-gained", slug = line::excerpt(alias)));
        }
        self.plan
            .extended_links
            .push(ExtendedLink { link, new_aliases });
        Ok(notes)
    }

    /// Validates a row that is a new link, reserves its slugs, and adds it to the plan.
    async fn plan_new_link(
        &mut self,
        db: &mut Connection,
        row: &mut ImportedLink,
        url_hash: Option<&[u8]>,
        code: Option<Slug>,
    ) -> Result<()> {
        self.check_quota()?;
        let mut link = row.link.clone();
        if let Some(code) = &code {
            link.slug = code.as_str().to_owned();
        }
        claim::normalize_aliases(&mut link, None)?;
        claim::check_no_forwarding_parent(db, &slug::key(&link.slug), &link).await?;
        claim::check_can_forward_path(db, &link).await?;
        loops::check_no_loop(db, &self.duan.site(), &link).await?;
        remove_missing_images(db, &mut link, &mut row.notes).await?;

        // A dry run generates no codes, so there a row without a slug has no main slug at all.
        let revived_before = self.plan.revived_slugs.len();
        let has_own_slug = url_hash.is_none();
        let mut slugs = Vec::new();
        if let Some(code) = code {
            slugs.push(code);
        } else if has_own_slug {
            let case = if row.is_case_variant {
                CaseMatching::Exact
            } else {
                CaseMatching::AnyIfUnclaimed
            };
            slugs.push(self.reserve_slug(&link, &link.slug, case));
        }
        slugs.extend(self.reserve_aliases(db, &mut link, &mut row.notes).await?);
        for revived in self.plan.revived_slugs.iter().skip(revived_before) {
            let note = message!("slug-revived", slug = line::excerpt(&revived.slug));
            row.notes.push(note);
        }

        if let Some(dry_run) = &mut self.dry_run {
            dry_run.created_count += 1;
        }
        self.plan.new_links.push(PlannedLink {
            link,
            url_hash: url_hash.map(<[u8]>::to_vec),
            slugs,
        });
        Ok(())
    }

    /// Refuses one more link if those that are planned already use up the quota.
    fn check_quota(&self) -> Result<()> {
        // The earlier batches of a dry run are not in the stored usage, so they count here.
        let planned_count = match &self.dry_run {
            Some(dry_run) => dry_run.created_count,
            None => self.plan.new_links.len() as i64,
        };
        match &self.allowance {
            Some(allowance) if planned_count >= allowance.remaining => {
                Err(allowance.refusal.clone())
            }
            _ => Ok(()),
        }
    }

    /// Reserves and returns those of a new link's aliases that it can have. It removes the others
    /// from the link, with a note on each.
    async fn reserve_aliases(
        &mut self,
        db: &mut Connection,
        link: &mut Link,
        notes: &mut Vec<Message>,
    ) -> Result<Vec<Slug>> {
        let mut reserved = Vec::new();
        for alias in std::mem::take(&mut link.aliases) {
            let key = slug::key(&alias);
            let is_usable = self.is_slug_available(link, &alias)
                && match claim::check_no_forwarding_parent(db, &key, link).await {
                    Ok(()) => true,
                    Err(error) if error.is_refusal() => false,
                    Err(error) => return Err(error),
                };
            if is_usable {
                reserved.push(self.reserve_slug(link, &alias, CaseMatching::AnyIfUnclaimed));
                link.aliases.push(alias);
            } else {
                notes.push(message!("alias-left-out", slug = line::excerpt(&alias)));
            }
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

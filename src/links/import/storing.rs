//! Writing the plan for a batch of an import to the database.

use std::collections::{BTreeMap, HashSet};

use super::{ImportBatch, ImportedLink, PlannedLink, RowResult};
use crate::links::edit;
use crate::links::quota::Quota;
use crate::model::clicks::Counts;
use crate::model::links::{Link, LinkId, slug};
use crate::model::qr_style::QrStyle;
use crate::model::site::DomainId;
use crate::store::clicks::imported_counts::ImportedCounts;
use crate::store::links::slugs::SlugToInsert;
use crate::store::links::{LinkToInsert, url_hashes};
use crate::store::{self, Connection};
use crate::{Error, Result, images};

impl ImportBatch<'_, '_> {
    /// Writes the plan and commits. Returns false, with nothing stored, if another process has
    /// removed a link, taken a slug or URL, or used up the quota meanwhile.
    ///
    /// If an update is refused after all, its entry in `results` gets the reason.
    pub(super) async fn try_commit(
        mut self,
        mut db: Connection,
        rows: &[ImportedLink],
        results: &mut [RowResult],
    ) -> Result<bool> {
        let workspace = self.importer.actor.workspace;
        let extended_links = self.plan.extended_links.iter();
        let extended_ids: Vec<LinkId> = extended_links.map(|extended| extended.link.id).collect();

        // Links are always locked before their click totals.
        self.store_updates(&mut db, rows, results).await?;
        let ids_to_lock = [extended_ids.as_slice(), &self.plan.capped_links].concat();
        let locked = store::links::find_for_update(&mut db, workspace, &ids_to_lock).await?;
        let is_locked = |id: &LinkId| locked.iter().any(|link| link.id == *id);
        if !extended_ids.iter().all(is_locked) {
            return Ok(false);
        }

        self.release_revived_slugs(&mut db).await?;
        self.lock_domains(&mut db).await?;
        let are_links_inserted = self.try_insert_links(&mut db).await?;
        if !are_links_inserted {
            return Ok(false);
        }
        let are_slugs_inserted = self.try_insert_slugs(&mut db).await?;
        if !are_slugs_inserted {
            return Ok(false);
        }
        self.suppress_expiry_webhooks(&mut db).await?;
        self.store_details(&mut db).await?;
        // A link's search text must include the new aliases.
        for link in store::links::find(&mut db, workspace, &extended_ids).await? {
            store::links::renew_search_text(&mut db, &link).await?;
        }
        let gains = self.add_click_totals(&mut db).await?;
        self.add_uses(&mut db, &locked, &gains).await?;

        let new_count = self.plan.new_links.len() as i64;
        store::links::add_to_workspace_count(&mut db, workspace, new_count).await?;
        let quota = Quota::for_actor(self.importer.duan, self.importer.actor);
        if !quota.try_consume(&mut db, new_count).await? {
            return Ok(false);
        }
        self.plan.changes.commit(self.importer.duan, db).await?;
        Ok(true)
    }

    /// Changes each link that is updated by an ordinary edit, which its history records.
    async fn store_updates(
        &mut self,
        db: &mut Connection,
        rows: &[ImportedLink],
        results: &mut [RowResult],
    ) -> Result<()> {
        let duan = self.importer.duan;
        let actor = self.importer.actor;
        self.lock_for_updates(db, rows).await?;
        for update in &self.plan.updates {
            let result = &mut results[update.row_index];
            let Some(before) = store::links::find(db, actor.workspace, &[update.link])
                .await?
                .pop()
            else {
                result.outcome = Err(Error::not_found());
                continue;
            };
            let change = |link: &mut Link| {
                link.aliases.extend_from_slice(&update.new_aliases);
                rows[update.row_index].apply(link, duan.now())?;
                Ok(())
            };
            match edit::try_update_locked_link(duan, db, actor, before, change).await? {
                Ok(updated) => {
                    self.plan.changes.changed.extend(updated.stale_keys);
                    if let Some(key) = &update.url_key {
                        url_hashes::set_former(db, update.link, &key.url_hash).await?;
                    }
                }
                Err(refusal) => result.outcome = Err(refusal),
            }
        }
        Ok(())
    }

    /// Takes the locks of all updates beforehand. Other transactions lock links in the order of ids
    /// and then totals, whereas the updates follow the rows, in whose order loops were checked.
    async fn lock_for_updates(&self, db: &mut Connection, rows: &[ImportedLink]) -> Result<()> {
        let updates = &self.plan.updates;
        if updates.is_empty() {
            return Ok(());
        }
        let mut ids: Vec<LinkId> = updates.iter().map(|update| update.link).collect();
        ids.extend(&self.plan.capped_links);
        ids.extend(
            self.plan
                .extended_links
                .iter()
                .map(|extended| extended.link.id),
        );
        store::links::lock(db, &ids).await?;

        // An edit locks a link's totals only to give it a click limit.
        let has_limit = |row: &ImportedLink| row.link.content.options.max_clicks.is_some();
        if rows.iter().any(has_limit) {
            ids.extend(self.plan.source_totals.iter().map(|totals| totals.link));
            ids.sort_unstable();
            ids.dedup();
            store::clicks::totals::lock_statistics(db, &ids).await?;
        }
        Ok(())
    }

    /// Deletes the rows that deleted links left behind for the slugs that are used again.
    async fn release_revived_slugs(&self, db: &mut Connection) -> Result<()> {
        for revived in &self.plan.revived_slugs {
            let key = slug::key(&revived.slug);
            store::links::slugs::release(db, &key, &revived.slug, &revived.link).await?;
        }
        Ok(())
    }

    /// Keeps the new links' domains from being deleted until the transaction ends, and fails if
    /// one is gone already.
    async fn lock_domains(&self, db: &mut Connection) -> Result<()> {
        let new_links = self.plan.new_links.iter();
        let domains: HashSet<DomainId> = new_links.map(|new| new.link.domain).collect();
        for domain in domains {
            let exists = store::site::domains::lock_against_deletion(db, domain).await?;
            if !exists {
                return Err(Error::not_found());
            }
        }
        Ok(())
    }

    /// Inserts the new links and gives them their ids. Returns false if a URL hash was taken.
    async fn try_insert_links(&mut self, db: &mut Connection) -> Result<bool> {
        let new_links = &mut self.plan.new_links;
        let rows: Vec<_> = new_links
            .iter()
            .map(|new| LinkToInsert {
                link: &new.link,
                url_hash: new.url_hash.as_deref(),
            })
            .collect();
        let ids = store::links::insert(db, &rows).await?;
        for (new, id) in new_links.iter_mut().zip(ids) {
            let Some(id) = id else {
                return Ok(false);
            };
            new.link.id = id;
        }
        Ok(true)
    }

    /// Inserts the slugs of new links, and the new aliases of existing ones. Returns false if one
    /// was taken.
    async fn try_insert_slugs(&self, db: &mut Connection) -> Result<bool> {
        let mut rows = Vec::new();
        for new in &self.plan.new_links {
            rows.extend(new.slugs.iter().map(|slug| SlugToInsert {
                slug,
                link: &new.link,
            }));
        }
        for extended in &self.plan.extended_links {
            let aliases = extended.new_aliases.iter();
            rows.extend(aliases.map(|alias| SlugToInsert {
                slug: alias,
                link: &extended.link,
            }));
        }
        Ok(store::links::slugs::insert_all(db, &rows).await?)
    }

    /// Marks the links that arrive expired as announced, so that no webhook reports their expiry.
    async fn suppress_expiry_webhooks(&self, db: &mut Connection) -> Result<()> {
        let now = self.importer.duan.now();
        let expired: Vec<LinkId> = self
            .plan
            .new_links
            .iter()
            .filter(|new| new.link.has_expired(now))
            .map(|new| new.link.id)
            .collect();
        let is_announced = true;
        Ok(store::links::expiries::set_announced(db, &expired, is_announced).await?)
    }

    /// Stores the fields of new links that the insert leaves out, and attaches their images.
    async fn store_details(&self, db: &mut Connection) -> Result<()> {
        for PlannedLink { link, .. } in &self.plan.new_links {
            let has_details = link.qr_style != QrStyle::default()
                || link.uses > 0
                || link.is_blocked
                || link.is_expired_manually
                || link.disabled_reason.is_some()
                || link.import_note.is_some();
            if has_details {
                store::links::update_imported(db, link).await?;
            }
            images::attach(db, link.id, link.content.options.image(), "preview.image").await?;
            images::attach(db, link.id, link.qr_style.logo.as_deref(), "logo").await?;
        }
        Ok(())
    }

    /// Adds the source's clicks to the links' totals, and returns what each link has gained.
    ///
    /// A link from an earlier import gains only what its source has counted since. A link that was
    /// not imported gains nothing.
    async fn add_click_totals(
        &self,
        db: &mut Connection,
    ) -> Result<BTreeMap<LinkId, ImportedCounts>> {
        let source_totals = &self.plan.source_totals;
        let mut existing_ids: Vec<LinkId> = source_totals
            .iter()
            .filter(|totals| totals.counts != Counts::default())
            .map(|totals| totals.link)
            .collect();
        existing_ids.sort_unstable();
        store::clicks::totals::lock_statistics(db, &existing_ids).await?;
        let workspace = self.importer.actor.workspace;
        let imported_before =
            store::clicks::imported_counts::for_links(db, workspace, &existing_ids).await?;

        let mut gains = BTreeMap::new();
        for totals in source_totals {
            if let Some(before) = imported_before.get(&totals.link)
                && let Some(gain) = gain_since(*before, totals.counts)
            {
                gains.insert(totals.link, gain);
            }
        }
        for PlannedLink { link, .. } in &self.plan.new_links {
            if let Some(gain) = gain_since(ImportedCounts::default(), link.counts) {
                gains.insert(link.id, gain);
            }
        }
        store::clicks::imported_counts::add(db, workspace, &gains).await?;
        Ok(gains)
    }

    /// Adds the visits that the locked links have gained to their uses, which is the number that a
    /// click limit is compared with.
    async fn add_uses(
        &mut self,
        db: &mut Connection,
        locked: &[Link],
        gains: &BTreeMap<LinkId, ImportedCounts>,
    ) -> Result<()> {
        for link in locked {
            if let Some(gain) = gains.get(&link.id) {
                store::links::add_imported_uses(db, link.id, gain.visits).await?;
                let keys = link.slugs().map(|text| slug::key(text));
                self.plan.changes.changed.extend(keys);
            }
        }
        Ok(())
    }
}

/// Returns the visits in the source's totals that were not imported `before`, if there are any.
fn gain_since(before: ImportedCounts, source: Counts) -> Option<ImportedCounts> {
    let visits = source.clicks + source.bots - before.visits;
    if visits <= 0 {
        return None;
    }
    let bots = (source.bots - before.undated.bots).clamp(0, visits);
    Some(ImportedCounts {
        undated: Counts {
            clicks: visits - bots,
            bots,
        },
        visits,
        last_click_id: 0,
    })
}

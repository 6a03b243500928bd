//! Writing what a round has decided.

use std::collections::{BTreeMap, HashSet};

use super::ImportBatch;
use crate::links::quota::Quota;
use crate::model::clicks::Counts;
use crate::model::links::{LinkId, slug};
use crate::model::qr_style::QrStyle;
use crate::model::site::DomainId;
use crate::store::clicks::imported_counts::Imported;
use crate::store::{self, Connection};
use crate::{Error, Result, images};

impl ImportBatch<'_> {
    /// False if another process got in the way, and then nothing is stored.
    pub(super) async fn store(
        mut self,
        mut db: Connection,
        hashes: &[Option<Vec<u8>>],
        quota: &Quota,
    ) -> Result<bool> {
        // Links are always locked before their totals.
        let extended = Vec::from_iter(self.extended.iter().map(|(link, _)| link.id));
        let locked = store::links::find_for_change(
            &mut db,
            self.actor.workspace,
            &[extended.as_slice(), &self.capped].concat(),
        )
        .await?;
        if !extended
            .iter()
            .all(|id| locked.iter().any(|link| link.id == *id))
        {
            return Ok(false);
        }
        for (text, link) in &self.regained {
            store::links::slugs::release(&mut db, &slug::key(text), text, link).await?;
        }
        for domain in
            HashSet::<DomainId>::from_iter(self.new.iter().map(|(_, link, _)| link.domain))
        {
            if !store::site::domains::hold(&mut db, domain).await? {
                return Err(Error::not_found());
            }
        }
        let rows = Vec::from_iter(
            self.new
                .iter()
                .map(|(place, link, _)| (link, hashes[*place].as_deref())),
        );
        let Some(ids) = store::links::insert(&mut db, &rows)
            .await?
            .into_iter()
            .collect::<Option<Vec<_>>>()
        else {
            return Ok(false);
        };
        self.new
            .iter_mut()
            .zip(ids)
            .for_each(|((_, link, _), id)| link.id = id);
        let slugs = Vec::from_iter(
            self.new
                .iter()
                .map(|(_, link, slugs)| (link, slugs))
                .chain(self.extended.iter().map(|(link, slugs)| (link, slugs)))
                .flat_map(|(link, slugs)| slugs.iter().map(move |slug| (slug, link))),
        );
        if !store::links::slugs::insert_all(&mut db, &slugs).await? {
            return Ok(false);
        }

        // A link that comes expired is no news for webhooks.
        let now = self.duan.now();
        let expired: Vec<LinkId> = self
            .new
            .iter()
            .filter(|(_, link, _)| link.has_expired(now))
            .map(|(_, link, _)| link.id)
            .collect();
        store::links::expiries::set_announced(&mut db, &expired, true).await?;
        for (_, link, _) in &self.new {
            if link.qr_style != QrStyle::default()
                || link.uses > 0
                || link.is_blocked
                || link.disabled_reason.is_some()
                || link.import_note.is_some()
            {
                store::links::update_imported(&mut db, link).await?;
            }
            images::attach(
                &mut db,
                link.id,
                link.content.options.image(),
                "preview.image",
            )
            .await?;
            images::attach(&mut db, link.id, link.qr_style.logo.as_deref(), "logo").await?;
        }
        for link in store::links::find(&mut db, self.actor.workspace, &extended).await? {
            store::links::update_fetched(&mut db, &link).await?;
        }
        let gains = self.add_totals(&mut db).await?;
        for (link, gain) in locked
            .iter()
            .filter_map(|link| Some((link, gains.get(&link.id)?)))
        {
            store::links::add_uses(&mut db, link.id, gain.visits).await?;
            self.changes
                .changed
                .extend(link.slugs().map(|own| slug::key(own)));
        }
        store::links::add_to_count(&mut db, self.actor.workspace, self.new.len() as i64).await?;
        if !quota.take(&mut db, self.new.len() as i64).await? {
            return Ok(false);
        }
        self.changes.commit(self.duan, db).await.map(|()| true)
    }

    /// A link that an earlier file brought gains what its source has counted since.
    async fn add_totals(&self, db: &mut Connection) -> Result<BTreeMap<LinkId, Imported>> {
        let mut ids = Vec::from_iter(
            self.known
                .iter()
                .filter(|(_, totals)| *totals != Counts::default())
                .map(|(id, _)| *id),
        );
        ids.sort_unstable();
        store::clicks::totals::lock(db, &ids, None).await?;
        let before = store::clicks::imported_counts::of(db, &ids).await?;
        let known = self
            .known
            .iter()
            .filter_map(|(id, totals)| Some((*id, *totals, *before.get(id)?)));
        let new = self
            .new
            .iter()
            .map(|(_, link, _)| (link.id, link.counts, Imported::default()));
        let gains = known.chain(new).filter_map(|(id, totals, before)| {
            let visits =
                Some(totals.clicks + totals.bots - before.visits).filter(|gain| *gain > 0)?;
            let bots = (totals.bots - before.undated.bots).clamp(0, visits);
            Some((
                id,
                Imported {
                    undated: Counts {
                        clicks: visits - bots,
                        bots,
                    },
                    visits,
                    click_id: 0,
                },
            ))
        });
        let gains = BTreeMap::from_iter(gains);
        store::clicks::imported_counts::add(db, self.actor.workspace, &gains).await?;
        Ok(gains)
    }
}

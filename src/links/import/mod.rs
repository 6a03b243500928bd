//! Taking in links that already exist elsewhere, with their slugs exactly as they are.

mod codes;
mod storing;

use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;

use super::quota::Quota;
use super::{claim, loops};
use crate::cache::Changes;
use crate::i18n::Message;
use crate::model::accounts::{Actor, WorkspaceId};
use crate::model::clicks::Counts;
use crate::model::links::{Link, LinkId, Slug, slug};
use crate::model::site::DomainId;
use crate::model::text::line;
use crate::model::{image, secret};
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, message};

/// Stands for a link of this batch, or of a rehearsal.
const UNSTORED: LinkId = LinkId(0);
const KEYS_AT_ONCE: usize = 4096;

/// A link with the totals that its source gives. An empty slug is generated.
pub struct ImportedLink {
    pub link: Link,
    /// What is changed or left out on the way.
    pub notes: Vec<Message>,
    /// Its slug answers only to its own spelling, even if it comes before its twin.
    pub is_case_twin: bool,
    /// It comes from this database's own export.
    pub was_counted_here: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ImportOutcome {
    Created,
    Unchanged,
}

/// What a dry run would have stored so far: hashes of slugs, and of where each leads.
#[derive(Default)]
pub struct DryRun {
    taken: foldhash::HashMap<u64, u64>,
    created: i64,
}

/// A slug that is stored, or that an earlier link of the batch gets.
struct Holder {
    slug: Box<str>,
    claims_key: bool,
    workspace: WorkspaceId,
    /// `None` if its link was deleted.
    leads_to: Option<(LinkId, Box<[u8]>)>,
}

/// One try at a batch, within one transaction.
struct ImportBatch<'a> {
    duan: &'a Duan,
    actor: Actor,
    holders: HashMap<(DomainId, String), Vec<Holder>>,
    url_hashes: HashSet<(DomainId, Vec<u8>)>,
    room: Option<(i64, Error)>,
    rehearsal: Option<&'a mut DryRun>,
    /// Each with its place in the batch.
    new: Vec<(usize, Link, Vec<Slug>)>,
    known: Vec<(LinkId, Counts)>,
    /// Those of them whose source has a cap.
    capped: Vec<LinkId>,
    /// Stored links, with the aliases that they gain.
    extended: Vec<(Link, Vec<Slug>)>,
    /// Slugs of the workspace's deleted links, which come alive again.
    regained: Vec<(String, Link)>,
    changes: Changes,
}

/// Answers each in order. With a `rehearsal` nothing is written.
pub async fn import_batch(
    duan: &Duan,
    actor: Actor,
    batch: &mut [ImportedLink],
    mut rehearsal: Option<&mut DryRun>,
) -> Result<Vec<Result<ImportOutcome>>> {
    let notes_before = Vec::from_iter(batch.iter().map(|adoptee| adoptee.notes.clone()));
    let hashes = Vec::from_iter(batch.iter().map(|adoptee| url_hash(&adoptee.link)));
    if rehearsal.is_none() {
        duan.links.issuer.link_ids.keep_up(duan).await?;
    }
    // Another try is needed only if a generated code, or another process, gets in the way.
    for attempts in 0..20 {
        batch
            .iter_mut()
            .zip(&notes_before)
            .for_each(|(adoptee, notes)| adoptee.notes.clone_from(notes));
        let quota = Quota::of(duan, actor);
        let wanted = Vec::from_iter(hashes.iter().flatten().map(Vec::as_slice));
        let url_hashes = HashSet::from_iter(
            store::links::url_hashes_in_use(
                &mut duan.store.read().await?,
                actor.workspace,
                &wanted,
            )
            .await?,
        );
        let mut round = ImportBatch {
            duan,
            actor,
            url_hashes,
            holders: HashMap::new(),
            room: quota.room_now(duan).await?,
            rehearsal: rehearsal.as_deref_mut(),
            new: Vec::new(),
            known: Vec::new(),
            capped: Vec::new(),
            extended: Vec::new(),
            regained: Vec::new(),
            changes: Changes::default(),
        };
        let codes = round.draw_codes(batch, &hashes, attempts).await?;
        let mut db = if round.rehearsal.is_some() {
            duan.store.read().await?
        } else {
            duan.store.write().await?
        };
        if round.rehearsal.is_none() {
            store::links::take_turn_at_slugs(&mut db).await?;
        }
        round.load_holders(&mut db, batch).await?;
        let mut outcomes = Vec::with_capacity(batch.len());
        for (place, (adoptee, code)) in batch.iter_mut().zip(codes).enumerate() {
            match round
                .place(&mut db, place, adoptee, hashes[place].as_ref(), code)
                .await
            {
                Err(failure) if !failure.is_refusal() => return Err(failure),
                outcome => outcomes.push(outcome),
            }
        }
        if round.rehearsal.is_some() || round.store(db, &hashes, &quota).await? {
            return Ok(outcomes);
        }
    }
    Err(Error::busy())
}

/// By this a row without a slug is known when it comes again. For a bare address it is that of a plain link.
fn url_hash(link: &Link) -> Option<Vec<u8>> {
    let content = link.slug.is_empty().then_some(&link.content)?;
    let is_bare = content.is_bare() && link.aliases.is_empty() && link.disabled_reason.is_none();
    let details = serde_json::json!([
        content.title,
        content.tags,
        content.external_id,
        content.expires_at,
        link.aliases
    ]);
    Some(secret::sha256(format!(
        "{}{}",
        content.destination.as_str(),
        if is_bare {
            String::new()
        } else {
            format!(" {details}")
        }
    )))
}

impl ImportBatch<'_> {
    async fn load_holders(&mut self, db: &mut Connection, batch: &[ImportedLink]) -> Result<()> {
        let keys = HashSet::<String>::from_iter(
            batch
                .iter()
                .flat_map(|adoptee| adoptee.link.slugs())
                .map(|own| slug::key(own)),
        );
        for keys in Vec::from_iter(keys.iter().map(String::as_str)).chunks(KEYS_AT_ONCE) {
            for (key, entry) in store::links::slugs::with_keys(db, keys).await? {
                let leads_to = entry
                    .target
                    .map(|target| (target.link, target.location.as_bytes().into()));
                let holder = Holder {
                    slug: entry.slug,
                    claims_key: entry.claims_key,
                    workspace: entry.workspace,
                    leads_to,
                };
                self.holders
                    .entry((entry.domain, key))
                    .or_default()
                    .push(holder);
            }
        }
        Ok(())
    }

    /// The link that `text` leads to, if that is the workspace's and has the same destination.
    /// A twin in other case may stand only beside the workspace's own slugs, or it would take others' visitors.
    fn holder(&self, link: &Link, text: &str) -> Result<Option<LinkId>> {
        let twins = self
            .holders
            .get(&(link.domain, slug::key(text)))
            .map_or(&[][..], Vec::as_slice);
        let url = link.content.destination.as_str();
        let rehearsed = self.rehearsal.as_ref().and_then(|DryRun { taken, .. }| {
            Some(
                *taken.get(&taken.hasher().hash_one((link.domain, text)))?
                    == taken.hasher().hash_one(url),
            )
        });
        let exact = twins
            .iter()
            .find(|twin| *twin.slug == *text && twin.workspace == link.workspace)
            .and_then(|twin| twin.leads_to.as_ref());
        match (exact, rehearsed) {
            (Some((id, location)), _) if **location == *url.as_bytes() => Ok(Some(*id)),
            (None, Some(true)) => Ok(Some(UNSTORED)),
            (None, None) if twins.iter().all(|twin| twin.workspace == link.workspace) => Ok(None),
            (None, None) => Err(Error::invalid(
                "slug",
                message!("slug-of-another", slug = text),
            )),
            _ => Err(Error::invalid(
                "slug",
                message!("slug-leads-elsewhere", slug = text),
            )),
        }
    }

    fn take(&mut self, link: &Link, text: &str, may_claim: bool) -> Slug {
        let (key, url) = (slug::key(text), link.content.destination.as_str());
        let twins = self.holders.entry((link.domain, key.clone())).or_default();
        if twins.is_empty() {
            self.changes.created.push(key)
        } else {
            self.changes.changed.push(key)
        }
        if twins.extract_if(.., |twin| *twin.slug == *text).count() > 0 {
            self.regained.push((text.to_owned(), link.clone()));
        }
        let claims_key = may_claim && twins.iter().all(|twin| !twin.claims_key);
        twins.push(Holder {
            slug: text.into(),
            claims_key,
            workspace: link.workspace,
            leads_to: Some((UNSTORED, url.as_bytes().into())),
        });
        if let Some(DryRun { taken, .. }) = self.rehearsal.as_deref_mut() {
            taken.insert(
                taken.hasher().hash_one((link.domain, text)),
                taken.hasher().hash_one(url),
            );
        }
        Slug::imported(text.to_owned(), claims_key)
    }

    async fn place(
        &mut self,
        db: &mut Connection,
        place: usize,
        adoptee: &mut ImportedLink,
        hash: Option<&Vec<u8>>,
        code: Option<Slug>,
    ) -> Result<ImportOutcome> {
        let mut link = adoptee.link.clone();
        if let Some(hash) = hash {
            let was_rehearsed =
                self.rehearsal
                    .as_deref_mut()
                    .is_some_and(|DryRun { taken, .. }| {
                        taken
                            .insert(taken.hasher().hash_one((link.domain, hash)), 0)
                            .is_some()
                    });
            if was_rehearsed || !self.url_hashes.insert((link.domain, hash.clone())) {
                adoptee.notes.clear();
                return Ok(ImportOutcome::Unchanged);
            }
        } else if let Some(id) = self.holder(&link, &link.slug)?.or_else(|| {
            link.aliases
                .iter()
                .find_map(|alias| self.holder(&link, alias).ok()?.filter(|id| *id != UNSTORED))
        }) {
            adoptee.notes = self.extend(db, id, link).await?;
            if !adoptee.was_counted_here {
                self.known.push((id, adoptee.link.counts));
                self.capped
                    .extend(adoptee.link.content.options.max_clicks.map(|_| id));
            }
            return Ok(ImportOutcome::Unchanged);
        }
        let made = self
            .rehearsal
            .as_ref()
            .map_or(self.new.len() as i64, |rehearsal| rehearsal.created);
        if let Some((_, refusal)) = self.room.as_ref().filter(|(room, _)| made >= *room) {
            return Err(refusal.clone());
        }
        if let Some(code) = &code {
            code.as_str().clone_into(&mut link.slug);
        }
        claim::tidy_aliases(&mut link, 0)?;
        claim::check_above(db, &slug::key(&link.slug), &link).await?;
        claim::check_beneath(db, &link).await?;
        loops::check(db, &self.duan.site(), &link).await?;
        drop_absent_images(db, &mut link, &mut adoptee.notes).await?;

        let regained_before = self.regained.len();
        let mut slugs = Vec::from_iter(code.or_else(|| {
            hash.is_none()
                .then(|| self.take(&link, &link.slug, !adoptee.is_case_twin))
        }));
        for alias in std::mem::take(&mut link.aliases) {
            if matches!(self.holder(&link, &alias), Ok(None))
                && claim::check_above(db, &slug::key(&alias), &link)
                    .await
                    .is_ok()
            {
                slugs.push(self.take(&link, &alias, true));
                link.aliases.push(alias);
            } else {
                adoptee
                    .notes
                    .push(message!("alias-left-out", slug = line::excerpt(&alias)));
            }
        }
        adoptee.notes.extend(
            self.regained[regained_before..]
                .iter()
                .map(|(slug, _)| message!("slug-revived", slug = line::excerpt(slug))),
        );
        self.rehearsal
            .iter_mut()
            .for_each(|rehearsal| rehearsal.created += 1);
        self.new.push((place, link, slugs));
        Ok(ImportOutcome::Created)
    }

    /// Gives a stored link those of its row's slugs that no link has ever had. Returns a note on each.
    async fn extend(
        &mut self,
        db: &mut Connection,
        id: LinkId,
        mut row: Link,
    ) -> Result<Vec<Message>> {
        claim::tidy_aliases(&mut row, 0)?;
        let is_unused = |text: &&String| {
            !self.holders.contains_key(&(row.domain, slug::key(text)))
                && matches!(self.holder(&row, text), Ok(None))
        };
        let gained = Vec::from_iter(row.slugs().filter(is_unused).cloned());
        if gained.is_empty() {
            return Ok(Vec::new());
        }
        let Some(mut link) = store::links::find(db, row.workspace, &[id]).await?.pop() else {
            return Ok(Vec::new());
        };
        let before = link.clone();
        link.check_enabled()?;
        link.aliases.extend_from_slice(&gained);
        claim::check_renamings(&link, &before)?;
        for text in &gained {
            claim::check_above(db, &slug::key(text), &link).await?;
        }
        claim::check_beneath(db, &link).await?;
        loops::check(db, &self.duan.site(), &link).await?;
        let slugs = Vec::from_iter(gained.iter().map(|text| self.take(&link, text, true)));
        self.extended.push((link, slugs));
        Ok(Vec::from_iter(gained.iter().map(|text| {
            message!("alias-gained", slug = line::excerpt(text))
        })))
    }
}

/// An export names uploads, and does not hold them.
async fn drop_absent_images(
    db: &mut Connection,
    link: &mut Link,
    notes: &mut Vec<Message>,
) -> Result<()> {
    for image in link
        .content
        .options
        .preview
        .iter_mut()
        .map(|card| &mut card.image)
        .chain([&mut link.qr_style.logo])
    {
        if let Some(id) = image.as_deref().and_then(image::id_in)
            && !store::links::images::exists(db, id).await?
        {
            *image = None;
            notes.push(message!("image-left-out"));
        }
    }
    Ok(())
}

//! Finds the roll-ups and the individual clicks of some links, wherever they are at this moment:
//! compacted or in the tail, and in their own workspace or in one that they have not been swept out
//! of yet. The connection must be a snapshot, so that each click is found exactly once.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};

use super::link_set::LinkSet;
use crate::Result;
use crate::clicks::sightings;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::Subject;
use crate::model::clicks::batch::{EnrichedClick, Interner};
use crate::model::clicks::block::{Block, Dictionaries};
use crate::model::clicks::removal::{Place, Removals};
use crate::model::clicks::rollup::{Addition, PackedRollups, PageReader, Rollup, RollupPage};
use crate::model::links::LinkId;
use crate::store::clicks::link_rollups::{self, DayPage};
use crate::store::clicks::tail::{self, TailBlock};
use crate::store::clicks::visitors::Access;
use crate::store::clicks::{KEYS_PER_READ, blocks, removals, workspace_rollups};
use crate::store::{self, Connection};

/// How much of the roll-ups is read. Each level includes the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Detail {
    /// The metrics of each quarter of an hour.
    Metrics,
    /// Also how often each value of each dimension occurs.
    Values,
    /// Also the clicks of each link on whole days.
    Links,
    /// The roll-up of each link, even where the workspace's would do.
    LinkRollups,
}

/// Where the clicks of some of a workspace's links are.
pub(super) struct ClickSource {
    workspace: WorkspaceId,
    /// The wanted links, or `None` for all.
    links: Option<LinkSet>,
    removals: Removals,
    /// The marked links by the workspaces that they have left. The own workspace is always listed.
    marked_links: BTreeMap<WorkspaceId, Vec<LinkId>>,
    /// The tail's blocks in all of those workspaces.
    tail: Vec<TailBlock>,
    /// The roll-ups that compaction would make of the wanted clicks in `tail`, by day.
    tail_pages: BTreeMap<i64, Vec<PackedRollups>>,
}

/// Some roll-ups of one day, which share their dictionaries.
pub(super) struct DayRollups<'a> {
    pub day: i64,
    /// The packed clicks of each link, if this is a workspace's roll-up and they were asked for.
    pub by_link: Option<&'a [u8]>,
    reader: PageReader<'a>,
    source: &'a ClickSource,
    /// Where the page is stored, or `None` if it has only wanted roll-ups.
    place: Option<Place>,
}

impl DayRollups<'_> {
    pub fn dictionaries(&self) -> &Dictionaries<'_> {
        &self.reader.dictionaries
    }

    /// Decodes the next wanted roll-up into `rollup` and returns its link, or `None` at the end.
    pub fn read_next(&mut self, rollup: &mut Rollup) -> Result<Option<LinkId>> {
        let is_wanted = |link| {
            self.place
                .is_none_or(|place| self.source.includes(link, place))
        };
        Ok(self.reader.read_next(is_wanted, rollup)?)
    }
}

impl ClickSource {
    /// Finds the clicks of a subject. Of the tail, it has only these days.
    pub async fn of_subject(
        db: &mut Connection,
        subject: &Subject,
        days: RangeInclusive<i64>,
    ) -> Result<Self> {
        let links = store::clicks::totals::link_ids(db, subject).await?;
        Self::of_links(db, subject.workspace, links, days).await
    }

    /// Finds the clicks of these sorted links, or of all of the workspace's if there is no list.
    pub async fn of_links(
        db: &mut Connection,
        workspace: WorkspaceId,
        links: Option<Vec<LinkId>>,
        days: RangeInclusive<i64>,
    ) -> Result<Self> {
        let removals = removals::of_workspace(db, workspace).await?;
        let mut marked_links: BTreeMap<WorkspaceId, Vec<LinkId>> = removals
            .links_by_source()
            .into_iter()
            .map(|(source, links)| (source, links.into_iter().collect()))
            .collect();
        marked_links.entry(workspace).or_default();

        let mut tail = Vec::new();
        for workspace in marked_links.keys() {
            tail.extend(tail::of_days(db, *workspace, &days).await?);
        }
        tail.sort_by_key(|block| (block.row.partition.day, block.row.id));
        let mut source = Self {
            workspace,
            links: links.map(LinkSet::new),
            removals,
            marked_links,
            tail,
            tail_pages: BTreeMap::new(),
        };
        source.tail_pages = source.roll_up_tail(db).await?;
        Ok(source)
    }

    /// Returns the wanted links in order of id, or `None` if all of the workspace's are wanted.
    pub fn links(&self) -> Option<&[LinkId]> {
        self.links.as_ref().map(LinkSet::as_slice)
    }

    /// Whether a link's clicks in this place are wanted.
    #[inline]
    pub fn includes(&self, link: LinkId, place: Place) -> bool {
        let is_listed = self.links.as_ref().is_none_or(|set| set.contains(link));
        is_listed && self.removals.owner(link, place) == Some(self.workspace)
    }

    /// Returns the workspaces in whose blocks wanted clicks may lie.
    pub fn workspaces(&self) -> impl Iterator<Item = WorkspaceId> {
        self.marked_links.keys().copied()
    }

    /// Returns the blocks of the tail, by day and then in order of arrival.
    pub fn tail(&self) -> &[TailBlock] {
        &self.tail
    }

    /// Frees the memory of the tail, whose clicks are no longer found afterwards.
    pub fn drop_tail(&mut self) {
        self.tail = Vec::new();
        self.tail_pages.clear();
    }

    /// Passes the wanted roll-ups of some days to `visit`, a page at a time and in no order.
    pub async fn for_each_rollup(
        &self,
        db: &mut Connection,
        days: RangeInclusive<i64>,
        detail: Detail,
        mut visit: impl FnMut(DayRollups) -> Result<()> + Send,
    ) -> Result<()> {
        if days.is_empty() {
            return Ok(());
        }
        let with_values = detail >= Detail::Values;
        let mut visit_page = |page: DayPage, by_link: Option<&[u8]>, place: Option<Place>| {
            visit(DayRollups {
                day: page.day,
                by_link,
                reader: PageReader::open(page.timelines, page.value_counts)?,
                source: self,
                place,
            })
        };

        for (&workspace, marked_links) in &self.marked_links {
            let mut days = workspace_rollups::days(db, workspace, &days).await?;
            let is_own = workspace == self.workspace;
            if is_own && self.links.is_none() && detail < Detail::LinkRollups {
                // The workspace's roll-up is wrong on the days on which marked links had visits.
                let marked_days = self.days_with_marks(db, &days, marked_links).await?;
                let intact: Vec<i64> = days
                    .extract_if(.., |day| !marked_days.contains(day))
                    .collect();
                let with_links = detail == Detail::Links;
                let visit_day =
                    |page: DayPage, by_link: Option<&[u8]>| visit_page(page, by_link, None);
                workspace_rollups::for_each(
                    db,
                    workspace,
                    &intact,
                    with_values,
                    with_links,
                    visit_day,
                )
                .await?;
            }
            let links = match &self.links {
                _ if !is_own => Some(marked_links.as_slice()),
                Some(set) => Some(set.as_slice()),
                None => None,
            };
            let place = Some(Place::compacted(workspace));
            let visit_links = |page: DayPage| visit_page(page, None, place);
            link_rollups::for_each_page(db, workspace, &days, links, with_values, visit_links)
                .await?;
        }

        for (&day, pages) in self.tail_pages.range(days) {
            for packed in pages {
                let page = DayPage {
                    day,
                    timelines: &packed.timelines,
                    value_counts: with_values.then_some(&packed.value_counts),
                };
                visit_page(page, None, None)?;
            }
        }
        Ok(())
    }

    /// Passes each block of a day that may hold wanted clicks within `seconds` to `visit`.
    pub async fn for_each_block(
        &self,
        db: &mut Connection,
        day: i64,
        seconds: &Range<i64>,
        mut visit: impl FnMut(&Block, Place) + Send,
    ) -> Result<()> {
        for workspace in self.workspaces() {
            blocks::for_each(db, workspace, day, seconds, |data| {
                visit(&Block::read(data)?, Place::compacted(workspace));
                Ok(())
            })
            .await?;
        }
        for block in self
            .tail
            .iter()
            .filter(|block| block.row.partition.day == day)
        {
            visit(&Block::read(&block.data)?, block.row.place());
        }
        Ok(())
    }

    /// Returns those of the days on which the own workspace has roll-ups that are not its own.
    async fn days_with_marks(
        &self,
        db: &mut Connection,
        days: &[i64],
        marked_links: &[LinkId],
    ) -> Result<BTreeSet<i64>> {
        let has_left = |link| !self.includes(link, Place::compacted(self.workspace));
        let mut marked_days = BTreeSet::new();
        let mut rollup = Rollup::default();
        link_rollups::for_each_page(
            db,
            self.workspace,
            days,
            Some(marked_links),
            false,
            |page| {
                let mut reader = PageReader::open(page.timelines, None)?;
                if reader.read_next(has_left, &mut rollup)?.is_some() {
                    marked_days.insert(page.day);
                }
                Ok(())
            },
        )
        .await?;
        Ok(marked_days)
    }

    /// Does in memory what compaction will do with the wanted clicks in the tail.
    async fn roll_up_tail(&self, db: &mut Connection) -> Result<BTreeMap<i64, Vec<PackedRollups>>> {
        let mut pages_by_day = BTreeMap::new();
        let by_day = self
            .tail
            .chunk_by(|one, next| one.row.partition.day == next.row.partition.day);
        for blocks in by_day {
            let day = blocks[0].row.partition.day;
            let mut interner = Interner::default();
            let mut clicks = Vec::new();
            for TailBlock { row, data } in blocks {
                let block = Block::read(data)?;
                if block
                    .rows()
                    .any(|click| self.includes(click.link(), row.place()))
                {
                    let all = block.clicks(&mut interner).into_iter();
                    clicks.extend(all.filter(|click| self.includes(click.link, row.place())));
                }
            }
            // The stored sightings of an erased link stay until the sweep, and no longer count.
            let (on_erased_links, others) = clicks
                .iter_mut()
                .partition(|click| self.removals.is_being_erased(click.link));
            sightings::mark(db, day, on_erased_links, Access::Ignore).await?;
            sightings::mark(db, day, others, Access::Read).await?;
            pages_by_day.insert(day, pack_rollups(&clicks, &interner));
        }
        Ok(pages_by_day)
    }
}

/// Adds up clicks of one day by link, and keeps all of their values.
fn pack_rollups(clicks: &[EnrichedClick], interner: &Interner) -> Vec<PackedRollups> {
    let mut pages = Vec::new();
    let mut additions = Addition::by_link(clicks, interner).peekable();
    while additions.peek().is_some() {
        let mut page = RollupPage::new(usize::MAX);
        for each in additions.by_ref().take(KEYS_PER_READ) {
            page.add(each.link, &each.addition);
        }
        pages.extend(page.pack());
    }
    pages
}

//! Reading the single clicks that a view is about.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use foldhash::HashSet;

use crate::Result;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::click::DAY_SECONDS;
use crate::model::clicks::{Block, Click, Dimension, Row, Scope, Subject};
use crate::model::links::LinkId;
use crate::store::clicks::blocks::{Order, StoredBlock};
use crate::store::{self, Connection, ReportConnection};

/// For each UTC day worth reading, the seconds within which the wanted clicks lie.
pub(super) type Spans = BTreeMap<i64, Range<i64>>;

/// Picks the wanted rows out of a workspace's blocks.
pub(super) struct Sieve {
    pub subject: Subject,
    pub seconds: Range<i64>,
    pub filters: Vec<(Dimension, String)>,
    tagged_links: HashSet<LinkId>,
}

impl Sieve {
    pub async fn new(
        db: &mut ReportConnection,
        subject: &Subject,
        seconds: Range<i64>,
        filters: &[(Dimension, String)],
    ) -> Result<Self> {
        let tagged_links = match &subject.scope {
            Scope::Tag(tag) => store::links::list::ids_with_tag(db, subject.workspace, tag)
                .await?
                .into_iter()
                .collect(),
            _ => HashSet::default(),
        };
        Ok(Self {
            subject: subject.clone(),
            seconds,
            filters: filters.to_vec(),
            tagged_links,
        })
    }

    pub fn rows<'b>(&self, block: &'b Block, day: i64) -> impl Iterator<Item = Row<'b>> {
        let wanted_names = self.filters.iter().map(|(dimension, filter)| {
            let mut is_wanted = [false; 256];
            let names = &block.names[*dimension as usize];
            is_wanted
                .iter_mut()
                .zip(names)
                .for_each(|(is_wanted, name)| *is_wanted = dimension.matches(name, filter));
            (*dimension as usize, is_wanted)
        });
        let wanted_names: Vec<(usize, [bool; 256])> = wanted_names.collect();
        block.rows().filter(move |row| {
            wanted_names
                .iter()
                .all(|(dimension, is_wanted)| is_wanted[row.name(*dimension)])
                && self
                    .seconds
                    .contains(&(day * DAY_SECONDS + row.second_of_day()))
                && match self.subject.scope {
                    Scope::Workspace => true,
                    Scope::Tag(_) => self.tagged_links.contains(&row.link()),
                    Scope::Link(link) => row.link() == link,
                }
        })
    }

    /// The wanted clicks of some blocks of one day, oldest first.
    pub fn singles(&self, blocks: &[StoredBlock], day: i64) -> Result<Vec<Click>> {
        let mut singles = Vec::new();
        for stored in blocks {
            let block = Block::read(&stored.data)?;
            let mut rows = self.rows(&block, day).peekable();
            if rows.peek().is_some() {
                singles.extend(rows.map(block.unpacker(day)));
            }
        }
        singles.sort_by_key(|single| single.second);
        Ok(singles)
    }
}

/// Goes through the blocks of some days, a page at a time, holding no connection in between.
pub(super) struct BlockPages {
    workspace: WorkspaceId,
    spans: Spans,
    order: Order,
    after: Option<i64>,
}

impl BlockPages {
    pub fn new(workspace: WorkspaceId, spans: Spans, order: Order) -> Self {
        Self {
            workspace,
            spans,
            order,
            after: None,
        }
    }

    /// Some blocks, and their day.
    pub async fn next(
        &mut self,
        db: &mut ReportConnection,
    ) -> Result<Option<(i64, Vec<StoredBlock>)>> {
        let entry = if self.order == Order::OldestFirst {
            self.spans.first_entry()
        } else {
            self.spans.last_entry()
        };
        let Some(entry) = entry else { return Ok(None) };
        let day = *entry.key();
        let page = store::clicks::blocks::page(
            db,
            self.workspace,
            day,
            entry.get(),
            self.after,
            self.order,
        )
        .await?;
        self.after = page.get(self.order.page_size() - 1).map(|last| last.number);
        if self.after.is_none() {
            entry.remove();
        }
        Ok(Some((day, page)))
    }
}

/// Each click with its link's slug.
pub(super) async fn with_slugs(
    db: &mut Connection,
    singles: Vec<Click>,
) -> Result<Vec<(Click, String)>> {
    let links: HashSet<LinkId> = singles.iter().map(|single| single.link).collect();
    let slugs: HashMap<LinkId, String> = store::links::slugs_of(db, &Vec::from_iter(links)).await?;
    Ok(singles
        .into_iter()
        .filter_map(|single| slugs.get(&single.link).cloned().map(|slug| (single, slug)))
        .collect())
}

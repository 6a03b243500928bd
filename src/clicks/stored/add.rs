//! Adding a batch of clicks.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::visitors;
use crate::Result;
use crate::model::accounts::WorkspaceId;
use crate::model::clicks::batch::{ClickBatch, EnrichedClick, Interner, Symbol};
use crate::model::clicks::click::{DAY_SECONDS, day_of};
use crate::model::clicks::packing::{pack, unpack};
use crate::model::clicks::{Block, ClickMetrics, ClicksByLink, Summary};
use crate::model::links::LinkId;
use crate::store::clicks::blocks::StoredBlock;
use crate::store::webhooks::cursors::Appended;
use crate::store::{self, Connection};

/// Distinct values that a dimension may have in one day. Endless referrers end here.
const VALUES_PER_LINK: usize = 500;
const VALUES_PER_WORKSPACE: usize = 2000;
/// Links whose stored rows are in memory at one time.
const LINKS_AT_ONCE: usize = 1024;

/// The clicks of one link on one day, as their places in the batch, in order.
pub(super) type Run<'a> = &'a [(LinkId, usize)];

/// Clicks on links that were deleted meanwhile are left out. Returns where the others were stored.
pub async fn add(
    db: &mut Connection,
    ClickBatch { names, mut clicks }: ClickBatch,
    now: Timestamp,
) -> Result<Vec<Appended>> {
    let mut links = Vec::from_iter(HashSet::from_iter(clicks.iter().map(|click| click.link)));
    links.sort_unstable();
    let workspaces = store::clicks::totals::lock(db, &links, None).await?;
    clicks.retain_mut(|click| {
        workspaces
            .get(&click.link)
            .map(|workspace| click.workspace = *workspace)
            .is_some()
    });
    let group = |click: &EnrichedClick| (day_of(click.second), click.workspace);
    if !clicks.is_sorted_by_key(group) {
        clicks.sort_by_key(group);
    }
    let mut totals = BTreeMap::new();
    let mut appended = Vec::new();
    for clicks in Vec::from_iter(clicks.chunk_by_mut(|one, other| group(one) == group(other))) {
        let (day, workspace) = group(&clicks[0]);
        let mut by_link = Vec::from_iter(
            clicks
                .iter()
                .enumerate()
                .map(|(place, click)| (click.link, place)),
        );
        by_link.sort_unstable();
        let runs: Vec<Run> = by_link.chunk_by(|one, other| one.0 == other.0).collect();
        for runs in runs.chunks(LINKS_AT_ONCE) {
            visitors::mark_first_clicks(db, day, runs, clicks, now).await?;
        }
        for (link, figures) in add_to_summaries(db, day, &runs, clicks, &names).await? {
            *totals.entry((workspace, link)).or_default() += figures;
        }
        appended.extend(add_to_blocks(db, workspace, day, clicks, &names).await?);
    }
    store::clicks::totals::add(db, &totals).await?;
    Ok(appended)
}

/// Returns what each link has gained.
async fn add_to_summaries(
    db: &mut Connection,
    day: i64,
    runs: &[Run<'_>],
    clicks: &mut [EnrichedClick],
    names: &Interner,
) -> Result<Vec<(LinkId, ClickMetrics)>> {
    let (workspace, mut gains) = (clicks[0].workspace, Vec::with_capacity(runs.len()));
    let stored = store::clicks::days::of_workspace(db, workspace, day).await?;
    let (summary, mut by_link) = match &stored {
        Some((summary, by_link)) => (Summary::read(summary)?, unpack::<ClicksByLink>(by_link)?.0),
        None => Default::default(),
    };
    let mut whole = Whole {
        summary,
        names,
        repeats: HashMap::default(),
    };
    for runs in runs.chunks(LINKS_AT_ONCE) {
        let links = Vec::from_iter(runs.iter().map(|run| run[0].0));
        let (stored, mut parts) = (
            HashMap::from_iter(store::clicks::days::of_links(db, &links, day).await?),
            Vec::new(),
        );
        for (link, run) in links.into_iter().zip(runs) {
            let mut part = stored
                .get(&link)
                .map(|bytes| Summary::read(bytes))
                .transpose()?
                .unwrap_or_default();
            gains.push((
                link,
                run.iter()
                    .map(|(_, place)| whole.add(&mut part, &mut clicks[*place]))
                    .sum::<ClickMetrics>(),
            ));
            parts.push((link, part.to_bytes()?));
        }
        store::clicks::days::put_links(db, day, parts).await?;
    }
    by_link.extend(
        gains
            .iter()
            .filter(|(_, gain)| gain.clicks > 0)
            .map(|(link, gain)| (link.0, gain.clicks)),
    );
    by_link.sort_by_key(|(link, _)| *link);
    by_link.dedup_by(|later, kept| (later.0 == kept.0).then(|| kept.1 += later.1).is_some());
    store::clicks::days::put_workspace(
        db,
        workspace,
        day,
        &whole.finish().to_bytes()?,
        &pack(&by_link)?,
    )
    .await?;
    Ok(gains)
}

/// A workspace's summary while a batch is added to it.
struct Whole<'a, 'names> {
    summary: Summary<'a>,
    names: &'names Interner,
    /// How often each value has come again since it was added, which is quicker to count here.
    repeats: HashMap<(usize, Symbol), i64>,
}

impl<'a, 'names: 'a> Whole<'a, 'names> {
    /// A value that finds no room becomes "other" in the click itself, so that every view agrees.
    fn add<'part>(&mut self, part: &mut Summary<'part>, click: &mut EnrichedClick) -> ClickMetrics
    where
        'names: 'part,
    {
        for (dimension, name) in click
            .values
            .iter_mut()
            .enumerate()
            .filter(|(_, name)| **name != Interner::NONE)
        {
            let text = self.names.text(*name);
            let fits_whole = self
                .summary
                .has_room_for(dimension, text, VALUES_PER_WORKSPACE);
            if !fits_whole || !part.has_room_for(dimension, text, VALUES_PER_LINK) {
                *name = Interner::OTHER;
            }
            let text = self.names.text(*name);
            part.add_value(dimension, text, 1);
            *self.repeats.entry((dimension, *name)).or_insert_with(|| {
                self.summary.add_value(dimension, text, 1);
                -1
            }) += 1;
        }
        part.add_figures(click.second, click.figures());
        self.summary.add_figures(click.second, click.figures());
        click.figures()
    }

    fn finish(mut self) -> Summary<'a> {
        for ((dimension, name), count) in self.repeats {
            self.summary
                .add_value(dimension, self.names.text(name), count);
        }
        self.summary
    }
}

pub(super) async fn add_to_blocks(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    singles: &[EnrichedClick],
    names: &Interner,
) -> Result<Vec<Appended>> {
    let last = store::clicks::blocks::last(db, workspace, day).await?;
    let (mut number, mut block) = match &last {
        Some(last) => (last.number, Block::read(&last.data)?),
        None => (0, Block::default()),
    };
    let mut rest = singles.iter().peekable();
    let mut appended = Vec::new();
    while rest.peek().is_some() {
        if block.is_full() {
            (number, block) = (number + 1, Block::default());
        }
        let first_row = block.rows().len();
        let mut clicks = 0;
        while let Some(single) = rest.next_if(|_| !block.is_full()) {
            block.push(single, names);
            clicks += i64::from(!single.is_bot);
        }
        put_block(db, workspace, day, number, &block).await?;
        appended.push(Appended {
            workspace,
            day,
            block: number,
            rows: first_row..block.rows().len(),
            clicks,
        });
    }
    Ok(appended)
}

/// An empty block is deleted.
pub(super) async fn put_block(
    db: &mut Connection,
    workspace: WorkspaceId,
    day: i64,
    number: i64,
    block: &Block<'_>,
) -> Result<()> {
    let seconds = || {
        block
            .rows()
            .map(|row| day * DAY_SECONDS + row.second_of_day())
    };
    match seconds().min().zip(seconds().max()) {
        Some((first, last)) => {
            let stored = StoredBlock {
                number,
                data: block.to_bytes()?,
            };
            Ok(store::clicks::blocks::put(db, workspace, day, &stored, first..last + 1).await?)
        }
        None => Ok(store::clicks::blocks::delete(db, workspace, day, number).await?),
    }
}

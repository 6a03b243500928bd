//! Blocks of sequence numbers that this process has taken from the database's counters.
//!
//! A block is ours once its counter has moved past it, so a crash only leaves a gap.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::time::{Duration, Instant};

use crate::codes::{Codes, Lifetime, MAX_NUMBER, Ranges};
use crate::store::{Store, code_counters};
use crate::{Duan, Result};

const LARGEST_BLOCK: usize = 1024;
/// How many numbers of a temporary range one query looks at.
const STRETCH: u64 = 10_000;
/// How long a large range that was found full is left alone, since finding that reads all of it.
const FULL_RANGE_PAUSE: Duration = Duration::from_secs(60);
const LARGE_RANGE: u64 = 1000;
const RAISE_SEQUENCE: &str = "if tonumber(redis.call('GET', KEYS[1]) or 0) < tonumber(ARGV[1]) then redis.call('SET', KEYS[1], ARGV[1]) end";

#[derive(Default)]
pub(super) struct Leases {
    permanent: Block,
    temporary: HashMap<Lifetime, Block>,
}

#[derive(Default)]
struct Block {
    numbers: VecDeque<u64>,
    last_size: usize,
    found_full_at: Option<Instant>,
}

impl Block {
    /// Doubles from one, so that a command wastes no number and a busy server seldom asks.
    fn next_size(&mut self) -> usize {
        self.last_size = (2 * self.last_size).clamp(1, LARGEST_BLOCK);
        self.last_size
    }

    fn was_just_full(&self) -> bool {
        self.found_full_at.is_some_and(|time| time.elapsed() < FULL_RANGE_PAUSE)
    }
}

impl Leases {
    pub async fn next_permanent(&mut self, duan: &Duan, lowest: u64) -> Result<u64> {
        loop {
            if let Some(number) = self.permanent.numbers.pop_front() {
                return Ok(number);
            }
            let size = self.permanent.next_size() as u64;
            self.permanent.numbers.extend(lease_permanent(duan, lowest, size).await?);
        }
    }

    /// `None` if the lifetime has no range, or its range is full.
    pub async fn next_temporary(
        &mut self,
        store: &Store,
        codes: &Codes,
        lifetime: Lifetime,
    ) -> Result<Option<u64>> {
        let Some(range) = codes.shape().ranges.get(lifetime) else { return Ok(None) };
        let block = self.temporary.entry(lifetime).or_default();
        if block.numbers.is_empty() && !(block.was_just_full() && range.end - range.start > LARGE_RANGE) {
            block.numbers = lease_free(store, codes, lifetime, &range, block.next_size()).await?;
        }
        let number = block.numbers.pop_front();
        if number.is_none() {
            self.give_up_on(lifetime);
        }
        Ok(number)
    }

    pub fn give_up_on(&mut self, lifetime: Lifetime) {
        let block = self.temporary.entry(lifetime).or_default();
        if !block.was_just_full() {
            tracing::warn!(
                range = lifetime.name(),
                "a range of temporary codes is full; new links get permanent codes"
            );
            block.found_full_at = Some(Instant::now());
        }
    }
}

/// Redis only proposes a block. Where the database's mark has passed it, the block above the mark is taken.
async fn lease_permanent(duan: &Duan, lowest: u64, size: u64) -> Result<Range<u64>> {
    let key = duan.redis.key("sequence");
    let proposed_end: Option<(u64,)> = duan.redis.run(|commands| _ = commands.incr(&key, size)).await;
    let proposed =
        proposed_end.map(|(end,)| end.saturating_sub(size)).filter(|start| *start < MAX_NUMBER / 2);
    let mut db = duan.store.write().await?;
    let numbers = code_counters::lease_permanent(&mut db, lowest, proposed.unwrap_or(0), size).await?;
    db.commit().await?;
    if proposed != Some(numbers.start) {
        duan.redis
            .run::<()>(|commands| {
                _ = commands.cmd("EVAL").arg(RAISE_SEQUENCE).arg(1).arg(&key).arg(numbers.end).ignore()
            })
            .await;
    }
    Ok(numbers)
}

/// Up to `size` numbers that no slug has, from where the range's counter stands, wrapping around.
async fn lease_free(
    store: &Store,
    codes: &Codes,
    lifetime: Lifetime,
    range: &Range<u64>,
    size: usize,
) -> Result<VecDeque<u64>> {
    loop {
        let position = code_counters::position(&mut store.read().await?, lifetime.name()).await?;
        let Some((numbers, next_position)) = find_free(store, codes, range, position, size).await? else {
            return Ok(VecDeque::new());
        };
        let mut db = store.write().await?;
        if code_counters::advance(&mut db, lifetime.name(), position, next_position).await? {
            db.commit().await?;
            return Ok(numbers);
        }
    }
}

/// Also gives the position after the last of them. Outside any transaction: a lap can be long.
async fn find_free(
    store: &Store,
    codes: &Codes,
    range: &Range<u64>,
    position: u64,
    size: usize,
) -> Result<Option<(VecDeque<u64>, u64)>> {
    let jumped_over = code_counters::jumped_over(&mut store.read().await?).await?;
    for (first_position, stretch) in Ranges::lap(range, position, STRETCH) {
        let taken = code_counters::numbers_in_use(&mut store.read().await?, &stretch).await?;
        let is_free = |number: &u64| {
            !taken.contains(number)
                && !jumped_over.iter().any(|jump| jump.contains(number))
                && !codes.always_passes_over(*number)
        };
        let free: VecDeque<u64> = stretch.clone().filter(is_free).take(size).collect();
        if let Some(&last) = free.back() {
            return Ok(Some((free, first_position + (last - stretch.start) + 1)));
        }
    }
    Ok(None)
}

//! Blocks of sequence numbers that this process has taken from the database's counters.
//!
//! A block is ours once its counter has moved past it, so a crash only leaves a gap.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::time::{Duration, Instant};

use crate::Result;
use crate::codes::{Codes, Lifetime, Ranges};
use crate::store::{Store, code_counters};

const LARGEST_BLOCK: usize = 1024;
/// How many numbers of a temporary range one query looks at.
const STRETCH: u64 = 10_000;
/// How long a large range that was found full is left alone, since finding that reads all of it.
const FULL_RANGE_PAUSE: Duration = Duration::from_secs(60);
const LARGE_RANGE: u64 = 1000;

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
    pub async fn next_permanent(&mut self, store: &Store, lowest: u64) -> Result<u64> {
        loop {
            if let Some(number) = self.permanent.numbers.pop_front() {
                return Ok(number);
            }
            let mut db = store.write().await?;
            let numbers =
                code_counters::lease_permanent(&mut db, lowest, self.permanent.next_size() as u64).await?;
            db.commit().await?;
            self.permanent.numbers.extend(numbers);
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

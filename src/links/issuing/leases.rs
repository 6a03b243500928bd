//! Blocks of sequence numbers that this process has taken from the database's counters.
//!
//! A block is ours once its counter has moved past it, so a crash only leaves a gap.
//!
//! A database that was put back from a copy has counters that have gone back too, and nothing
//! tells a starting process so. Moving them past all that may have been issued since would use up
//! the short codes within hours. So each process shifts its permanent numbers by a random amount,
//! and starts at a random place in each temporary range.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::time::{Duration, Instant};

use crate::codes::{Codes, Lifetime, MAX_NUMBER, Ranges, SHIFT_LIMIT};
use crate::model::secret;
use crate::store::Store;
use crate::store::links::code_counters;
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
    /// Decides the shift of permanent numbers. `None` until the first is needed.
    shift: Option<u64>,
}

#[derive(Default)]
struct Block {
    numbers: VecDeque<u64>,
    last_size: usize,
    found_full_at: Option<Instant>,
    /// Where this process last left the counter. It goes on from there even if the counter goes back.
    reached: Option<u64>,
}

impl Block {
    /// Doubles from one, so that a command wastes no number and a busy server seldom asks.
    fn next_size(&mut self) -> usize {
        self.last_size = (2 * self.last_size).clamp(1, LARGEST_BLOCK);
        self.last_size
    }

    fn was_just_full(&self) -> bool {
        self.found_full_at
            .is_some_and(|time| time.elapsed() < FULL_RANGE_PAUSE)
    }
}

impl Leases {
    /// Gives up the numbers that are left.
    pub fn release(&mut self) {
        self.permanent = Block {
            reached: self.permanent.reached,
            ..Block::default()
        };
        self.temporary.clear();
    }

    /// This process's shift. It is replaced if it has `failed`, that is, has led to a code that was
    /// taken: the next ones are then likely to be taken too, by the same earlier run.
    pub fn shift(&mut self, failed: Option<u64>) -> Result<u64> {
        match self.shift {
            Some(shift) if Some(shift) != failed => Ok(shift),
            _ => Ok(*self.shift.insert(random_number()?)),
        }
    }

    pub async fn next_permanent(&mut self, duan: &Duan, lowest: u64) -> Result<u64> {
        let block = &mut self.permanent;
        loop {
            if let Some(number) = block.numbers.pop_front() {
                return Ok(number);
            }
            let size = block.next_size() as u64;
            let numbers = lease_permanent(duan, lowest, block.reached.unwrap_or(0), size).await?;
            block.reached = Some(numbers.end);
            block.numbers.extend(numbers);
        }
    }

    /// `None` if the lifetime has no range, or its range is full.
    pub async fn next_temporary(
        &mut self,
        store: &Store,
        codes: &Codes,
        lifetime: Lifetime,
    ) -> Result<Option<u64>> {
        let Some(range) = codes.shape().ranges.get(lifetime) else {
            return Ok(None);
        };
        let block = self.temporary.entry(lifetime).or_default();
        if block.numbers.is_empty()
            && !(block.was_just_full() && range.end - range.start > LARGE_RANGE)
        {
            lease_free(store, codes, lifetime, &range, block).await?;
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

fn random_number() -> Result<u64> {
    secret::random_bytes().map(u64::from_le_bytes)
}

/// Redis only proposes a block. Where the database's mark has passed it, the block above the mark is taken.
async fn lease_permanent(duan: &Duan, lowest: u64, reached: u64, size: u64) -> Result<Range<u64>> {
    let key = duan.redis.key("sequence");
    let proposed_end: Option<(u64,)> = duan
        .redis
        .run(|commands| _ = commands.incr(&key, size))
        .await;
    let proposed = proposed_end
        .map(|(end,)| end.saturating_sub(size))
        .filter(|start| *start < MAX_NUMBER / 2);
    let earliest = proposed.unwrap_or(0).max(reached);
    let mut db = duan.store.write().await?;
    let numbers = code_counters::lease_permanent(&mut db, lowest, earliest, size).await?;
    db.commit().await?;
    if proposed != Some(numbers.start) {
        duan.redis
            .run::<()>(|commands| {
                _ = commands
                    .cmd("EVAL")
                    .arg(RAISE_SEQUENCE)
                    .arg(1)
                    .arg(&key)
                    .arg(numbers.end)
                    .ignore()
            })
            .await;
    }
    Ok(numbers)
}

/// Fills the block with numbers that no slug has, wrapping around the range. It stays empty if there are none.
async fn lease_free(
    store: &Store,
    codes: &Codes,
    lifetime: Lifetime,
    range: &Range<u64>,
    block: &mut Block,
) -> Result<()> {
    let size = block.next_size();
    loop {
        let position = code_counters::position(&mut store.read().await?, lifetime.name()).await?;
        let mut start = position.max(block.reached.unwrap_or(0));
        let may_have_gone_back = block.reached.is_none_or(|reached| position < reached);
        if may_have_gone_back && codes.shape().scramble {
            start += random_number()? % (range.end - range.start).min(SHIFT_LIMIT);
        }
        let Some((numbers, next_position)) = find_free(store, codes, range, start, size).await?
        else {
            return Ok(());
        };
        let mut db = store.write().await?;
        if code_counters::advance(&mut db, lifetime.name(), position, next_position).await? {
            db.commit().await?;
            block.numbers = numbers;
            block.reached = Some(next_position);
            return Ok(());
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

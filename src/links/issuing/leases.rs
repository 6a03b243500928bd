//! Blocks of sequence numbers that this process has leased from the database's counters.
//!
//! A block belongs to the process once its counter has moved past it, so a crash only leaves a gap.
//!
//! A database that was restored from a backup has counters that have gone back too, and nothing
//! tells a starting process so. Moving them past all that may have been issued since would use up
//! the short codes within hours. So each process adds a random *shift* to its permanent numbers,
//! and starts at a random place in each temporary range.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::time::{Duration, Instant};

use crate::codes::{Codes, Lifetime, MAX_NUMBER, Ranges, SHIFT_LIMIT};
use crate::model::secret;
use crate::store::Store;
use crate::store::links::code_counters;
use crate::{Duan, Result};

const MAX_BLOCK_SIZE: usize = 1024;
/// How many numbers of a temporary range one query looks at.
const NUMBERS_PER_QUERY: u64 = 10_000;
/// How long a large range that was found full is not searched, since a search reads all of it.
const FULL_RANGE_PAUSE: Duration = Duration::from_secs(60);
/// A range with more numbers than this counts as large.
const LARGE_RANGE_SIZE: u64 = 1000;
/// A Redis script that raises the counter at its key to its argument, and never lowers it.
const RAISE_COUNTER_SCRIPT: &str = "\
    if tonumber(redis.call('GET', KEYS[1]) or 0) < tonumber(ARGV[1]) then \
    redis.call('SET', KEYS[1], ARGV[1]) \
    end";

/// The blocks that this process holds: one of permanent numbers, and one for each temporary range.
#[derive(Default)]
pub(super) struct Leases {
    permanent: Block,
    temporary: HashMap<Lifetime, Block>,
    /// The random value that decides the shift of permanent numbers. `None` until it is needed.
    shift: Option<u64>,
}

#[derive(Default)]
struct Block {
    /// The leased numbers that have not been used yet.
    numbers: VecDeque<u64>,
    /// How many numbers the previous lease asked for.
    last_size: usize,
    /// When the block's temporary range was last found to have no free number.
    found_full_at: Option<Instant>,
    /// Where this process last left the counter. It continues from there even if the counter goes
    /// back.
    last_position: Option<u64>,
}

/// Numbers of a temporary range that no slug has.
struct FreeNumbers {
    numbers: VecDeque<u64>,
    /// The position of the range's counter after the last of the numbers.
    next_position: u64,
}

impl Block {
    /// Returns the size of the next lease. It doubles from one, so that a short-lived command
    /// wastes no number and a busy server seldom needs a new lease.
    fn next_size(&mut self) -> usize {
        self.last_size = (2 * self.last_size).clamp(1, MAX_BLOCK_SIZE);
        self.last_size
    }

    fn was_recently_full(&self) -> bool {
        self.found_full_at
            .is_some_and(|time| time.elapsed() < FULL_RANGE_PAUSE)
    }
}

impl Leases {
    /// Gives up the numbers that are left.
    pub fn release(&mut self) {
        self.permanent = Block {
            last_position: self.permanent.last_position,
            ..Block::default()
        };
        self.temporary.clear();
    }

    /// Returns this process's shift.
    ///
    /// `failed` is a shift that has led to a code which was taken. If that is the current one, it
    /// is replaced: an earlier run of the server has probably taken its next codes too.
    pub fn shift(&mut self, failed: Option<u64>) -> Result<u64> {
        if let Some(shift) = self.shift
            && Some(shift) != failed
        {
            return Ok(shift);
        }
        let shift = random_number()?;
        self.shift = Some(shift);
        Ok(shift)
    }

    /// Takes the next permanent number. A new block, if one is needed, starts at `lowest` or above.
    pub async fn next_permanent(&mut self, duan: &Duan, lowest: u64) -> Result<u64> {
        let block = &mut self.permanent;
        loop {
            if let Some(number) = block.numbers.pop_front() {
                return Ok(number);
            }
            let size = block.next_size() as u64;
            let last_position = block.last_position.unwrap_or(0);
            let numbers = lease_permanent(duan, lowest, last_position, size).await?;
            block.last_position = Some(numbers.end);
            block.numbers.extend(numbers);
        }
    }

    /// Takes the next free number of the lifetime's range. Returns `None` if the lifetime has no
    /// range, or if its range is full.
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
        let is_paused = block.was_recently_full() && range.end - range.start > LARGE_RANGE_SIZE;
        if block.numbers.is_empty() && !is_paused {
            lease_temporary(store, codes, lifetime, &range, block).await?;
        }
        let number = block.numbers.pop_front();
        if number.is_none() {
            self.mark_full(lifetime);
        }
        Ok(number)
    }

    /// Notes that the lifetime's range is full, and logs that once per [`FULL_RANGE_PAUSE`].
    pub fn mark_full(&mut self, lifetime: Lifetime) {
        let block = self.temporary.entry(lifetime).or_default();
        if !block.was_recently_full() {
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

/// Leases `size` permanent numbers, none of them below `lowest` or `last_position`.
///
/// Redis only proposes a block. If the database's counter has passed the proposal, the block above
/// that counter is taken, and the counter in Redis is raised to match.
async fn lease_permanent(
    duan: &Duan,
    lowest: u64,
    last_position: u64,
    size: u64,
) -> Result<Range<u64>> {
    let redis_key = duan.redis.key("sequence");
    let proposed_start = propose_block_start(duan, &redis_key, size).await;
    let earliest = proposed_start.unwrap_or(0).max(last_position);
    let mut db = duan.store.write().await?;
    let numbers = code_counters::lease_permanent(&mut db, lowest, earliest, size).await?;
    db.commit().await?;
    if proposed_start != Some(numbers.start) {
        raise_redis_counter(duan, &redis_key, numbers.end).await;
    }
    Ok(numbers)
}

/// Advances the counter in Redis by `size`, and returns its previous value. Returns `None` without
/// Redis, or if the value is so high that following it could use up all numbers.
async fn propose_block_start(duan: &Duan, redis_key: &str, size: u64) -> Option<u64> {
    let response: Option<(u64,)> = duan
        .redis
        .run(|commands| {
            commands.incr(redis_key, size);
        })
        .await;
    let (end,) = response?;
    let start = end.saturating_sub(size);
    (start < MAX_NUMBER / 2).then_some(start)
}

async fn raise_redis_counter(duan: &Duan, redis_key: &str, value: u64) {
    let key_count = 1;
    duan.redis
        .run::<()>(|commands| {
            commands
                .cmd("EVAL")
                .arg(RAISE_COUNTER_SCRIPT)
                .arg(key_count)
                .arg(redis_key)
                .arg(value)
                .ignore();
        })
        .await;
}

/// Fills the block with numbers of a temporary range that no slug has. The block stays empty if
/// there are none.
///
/// The range's counter holds a position that only grows, and is taken modulo the range's size.
async fn lease_temporary(
    store: &Store,
    codes: &Codes,
    lifetime: Lifetime,
    range: &Range<u64>,
    block: &mut Block,
) -> Result<()> {
    let size = block.next_size();
    let counter = lifetime.name();
    // The loop repeats only if another process moves the counter during the search.
    loop {
        let position = code_counters::position(&mut store.read().await?, counter).await?;
        let mut start = position.max(block.last_position.unwrap_or(0));
        let may_have_gone_back = block.last_position.is_none_or(|last| position < last);
        if may_have_gone_back && codes.shape().scramble {
            start += random_number()? % (range.end - range.start).min(SHIFT_LIMIT);
        }
        let Some(free) = find_free_numbers(store, codes, range, start, size).await? else {
            return Ok(());
        };
        let mut db = store.write().await?;
        let has_advanced =
            code_counters::advance(&mut db, counter, position, free.next_position).await?;
        if has_advanced {
            db.commit().await?;
            block.numbers = free.numbers;
            block.last_position = Some(free.next_position);
            return Ok(());
        }
    }
}

/// Finds up to `size` free numbers, going once around the range from `position`. It runs outside
/// any transaction, since that can take long.
async fn find_free_numbers(
    store: &Store,
    codes: &Codes,
    range: &Range<u64>,
    position: u64,
    size: usize,
) -> Result<Option<FreeNumbers>> {
    let skipped_ranges = code_counters::skipped_ranges(&mut store.read().await?).await?;
    for chunk in Ranges::chunks_of_one_cycle(range, position, NUMBERS_PER_QUERY) {
        let taken = code_counters::numbers_in_use(&mut store.read().await?, &chunk.numbers).await?;
        let is_free = |number: &u64| {
            !taken.contains(number)
                && !skipped_ranges.iter().any(|range| range.contains(number))
                && !codes.always_skips(*number)
        };
        let numbers: VecDeque<u64> = chunk.numbers.clone().filter(is_free).take(size).collect();
        if let Some(&last) = numbers.back() {
            return Ok(Some(FreeNumbers {
                numbers,
                next_position: chunk.position + (last - chunk.numbers.start) + 1,
            }));
        }
    }
    Ok(None)
}

//! The settings for short codes: the format that is stored in the database, and the operator's
//! flags that override it.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Alphabet, MAX_LENGTH, Ranges, Strategy};

/// The largest sequence number that an operator may set, or skip ahead by. It is far below what
/// the database can count to.
pub const MAX_NUMBER: u64 = 1_000_000_000_000_000;

/// The settings that determine the format of codes. They are stored in the database, so that all
/// nodes and restored backups agree. The type has no `Debug`, which would show the secret.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct CodeFormat {
    /// The key for scrambling, which is also mixed into the hashes of URLs.
    pub secret: String,
    pub alphabet: Alphabet,
    /// Whether the alphabet is shuffled, and sequence numbers are shifted and permuted.
    pub scramble: bool,
    /// The lowest permanent sequence number that the operator allows.
    pub offset: u64,
    pub random_positions: RandomPositions,
    pub ranges: Ranges,
}

impl CodeFormat {
    /// Returns the default format with the given secret.
    pub fn new(secret: String) -> Self {
        Self {
            secret,
            alphabet: Alphabet::default(),
            scramble: true,
            offset: 0,
            random_positions: RandomPositions::default(),
            ranges: Ranges::default(),
        }
    }

    /// Returns the lowest sequence number for codes that are never reused. It lies above the
    /// ranges that are reserved for expiring links.
    pub fn first_permanent_number(&self) -> u64 {
        self.offset.max(self.ranges.end())
    }
}

/// The operator's `--code-*` flags. Where one is `None`, the stored setting stays in force.
#[derive(Clone, Debug, Default)]
pub struct CodeSettings {
    pub strategy: Strategy,
    pub length: Option<usize>,
    pub alphabet: Option<Alphabet>,
    pub scramble: Option<bool>,
    pub offset: Option<u64>,
    pub random_positions: Option<RandomPositions>,
    pub ranges: Option<Ranges>,
}

impl CodeSettings {
    /// Returns the stored format, overridden by the flags that were given.
    pub fn apply_to(&self, stored: CodeFormat) -> CodeFormat {
        CodeFormat {
            secret: stored.secret,
            alphabet: self.alphabet.clone().unwrap_or(stored.alphabet),
            scramble: self.scramble.unwrap_or(stored.scramble),
            offset: self.offset.unwrap_or(stored.offset),
            random_positions: self
                .random_positions
                .clone()
                .unwrap_or(stored.random_positions),
            ranges: self.ranges.clone().unwrap_or(stored.ranges),
        }
    }
}

/// The positions at which a sequence code has extra, random characters. They are in ascending
/// order and count from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RandomPositions(Vec<usize>);

impl RandomPositions {
    /// Returns how many random characters a sequence code has.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Returns the positions counted from 0.
    pub(super) fn indexes(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.0.iter().map(|position| position - 1)
    }
}

/// Parses `none`, or a list such as `1,3,5`.
impl FromStr for RandomPositions {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if matches!(text, "none" | "") {
            return Ok(Self::default());
        }
        let mut positions = text
            .split(',')
            .map(parse_position)
            .collect::<Option<Vec<usize>>>()
            .ok_or("expected none, or positions from 1 to 64 such as 1,3,5")?;
        positions.sort_unstable();
        let are_distinct = positions.is_sorted_by(|earlier, later| earlier < later);
        if !are_distinct {
            return Err("a position is repeated");
        }
        Ok(Self(positions))
    }
}

fn parse_position(text: &str) -> Option<usize> {
    let position = text.trim().parse().ok()?;
    (1..=MAX_LENGTH).contains(&position).then_some(position)
}

//! Short codes, as pure functions of their settings. docs/short-codes.md explains the choices.

mod alphabet;
mod hash;
mod ranges;
mod recipe;
mod sequence;
mod shape;
mod words;

pub use alphabet::Alphabet;
pub use hash::CANDIDATES as HASH_CANDIDATES;
pub use ranges::{Lifetime, Ranges};
pub use recipe::{CodeRequest, Recipe, Strategy};
pub use shape::{CodeSettings, MAX_NUMBER, RandomPositions, Shape};
pub use words::is_offensive;

use self::sequence::Sequence;
use crate::Result;

const DEFAULT_LENGTH: usize = 6;
const MAX_LENGTH: usize = 64;
/// Random codes grow before more than one in this many of their length could be taken.
const RANDOM_SPARSENESS: u128 = 100;

/// No shift reaches this, so a counter that jumps so far has passed every code that was issued.
pub const SHIFT_LIMIT: u64 = 250_000_000;
/// Shifts stay within one in so many of a length's codes, which leaves the rest for the counter.
const SHIFT_SHARE: u128 = 4;

/// Only so much of an unscrambled code is checked for words. One further left would block
/// millions of numbers in a row.
const UNSCRAMBLED_TAIL: usize = 6;

/// Makes and reads codes. Every length counts the check character.
pub struct Codes {
    shape: Shape,
    /// Shuffled, unless scrambling is off.
    alphabet: Alphabet,
    sequence: Sequence,
    strategy: Strategy,
    length: usize,
}

impl Codes {
    /// Fails, with the reason, if the settings cannot work together.
    pub fn new(shape: Shape, strategy: Strategy, length: Option<usize>) -> Result<Self, String> {
        let secret = shape.scramble.then_some(shape.secret.as_bytes());
        let alphabet = secret.map_or_else(
            || shape.alphabet.clone(),
            |secret| shape.alphabet.shuffled(secret),
        );
        let sequence = Sequence::new(alphabet.radix(), secret, shape.random_positions.clone())?;
        let shortest = sequence.shortest_length();
        let fitting = (DEFAULT_LENGTH.max(shortest)..MAX_LENGTH)
            .find(|length| sequence.fits_random_positions(*length));
        let length = length.or(fitting).unwrap_or(MAX_LENGTH);
        if !(shortest..=MAX_LENGTH).contains(&length) {
            let hint = if shape.scramble && length < shortest {
                "; shorter codes need --code-scramble off"
            } else {
                ""
            };
            return Err(format!(
                "--code-length must be from {shortest} to {MAX_LENGTH} with this alphabet{hint}"
            ));
        }
        if !sequence.fits_random_positions(length) {
            return Err(
                "--code-random-positions must lie before the code's last character".to_owned(),
            );
        }
        if strategy == Strategy::Hash && alphabet.radix() != hash::RADIX {
            return Err(format!(
                "--code-strategy hash needs a --code-alphabet of {} characters",
                hash::RADIX
            ));
        }
        Ok(Self {
            shape,
            alphabet,
            sequence,
            strategy,
            length,
        })
    }

    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The code of a sequence number. `random` gives one value for each random position.
    pub fn of_number(&self, number: u64, length: usize, random: &[u32]) -> Result<String> {
        let random_digits = random.iter().map(|value| self.alphabet.digit_from(*value));
        Ok(self
            .alphabet
            .write_checked(&self.sequence.encode(number, length, random_digits)?))
    }

    /// The number to write for a permanent sequence number: with scrambling, one that lies further
    /// on by chance. Two processes that count from the same number thus give different codes.
    pub fn shifted(&self, number: u64, length: usize, chance: u64) -> u64 {
        if !self.shape.scramble {
            return number;
        }
        let digits = self
            .alphabet
            .digits_for(u128::from(number) + 1)
            .max(length - 1);
        let codes_of_length = u128::from(self.alphabet.radix()).saturating_pow(digits as u32);
        let limit = (codes_of_length / SHIFT_SHARE).min(SHIFT_LIMIT.into()) as u64;
        number + chance % limit
    }

    /// The number that a code spells, with any shift, if its check character is right.
    pub fn number_of(&self, code: &str) -> Option<u64> {
        self.sequence.decode(self.alphabet.read_checked(code)?)
    }

    /// Whether a sequence code is left out for what it spells.
    pub fn passes_over(&self, code: &str) -> bool {
        is_offensive(if self.shape.scramble {
            code
        } else {
            &code[code.len().saturating_sub(UNSCRAMBLED_TAIL)..]
        })
    }

    /// Whether the number is left out at the usual length, whatever chance brings.
    pub fn always_passes_over(&self, number: u64) -> bool {
        self.shape.random_positions.count() == 0
            && self
                .of_number(number, self.length, &[])
                .is_ok_and(|code| self.passes_over(&code))
    }

    /// How long the code of this sequence number is, and how many numbers fit that length.
    pub fn space_at(&self, number: u64) -> (usize, f64) {
        let digits = self
            .alphabet
            .digits_for(u128::from(number) + 1)
            .max(self.length - 1);
        (
            digits + 1 + self.shape.random_positions.count(),
            f64::from(self.alphabet.radix()).powi(digits as i32),
        )
    }

    pub fn can_hash(&self) -> bool {
        self.alphabet.radix() == hash::RADIX
    }

    /// The codes that the hash strategy tries for a URL, in order.
    pub fn of_url(&self, url: &str) -> [String; HASH_CANDIDATES] {
        hash::candidates(url, &self.shape.secret).map(|digits| self.alphabet.write_checked(&digits))
    }

    /// A character for each random value, and the check character.
    pub fn of_random(&self, random: &[u32]) -> String {
        self.alphabet.write_checked(&Vec::from_iter(
            random.iter().map(|value| self.alphabet.digit_from(*value)),
        ))
    }

    /// How long a random code must be, at least `shortest`, once there are so many links.
    pub fn random_length(&self, shortest: usize, links: u64) -> usize {
        shortest.max(
            self.alphabet
                .digits_for(u128::from(links) * RANDOM_SPARSENESS)
                + 1,
        )
    }

    pub fn is_checked(&self, code: &str) -> bool {
        self.alphabet
            .read_checked(code)
            .is_some_and(|digits| !digits.is_empty())
    }

    /// Whether the text has the form of one of our codes, but not the right check character.
    pub fn looks_mistyped(&self, text: &str) -> bool {
        let sequence_length = self.length + self.shape.random_positions.count();
        let lengths = [
            self.length,
            sequence_length,
            sequence_length + 1,
            hash::LENGTH,
            self.unguessable_length(),
        ];
        // More likely a custom slug that does not exist: few mixed-case codes read like this.
        let is_a_word = !self.alphabet.ignores_case()
            && text.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
        !is_a_word
            && lengths.contains(&text.len())
            && self.alphabet.read(text).is_some()
            && !self.is_checked(text)
    }
}

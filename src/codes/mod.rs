//! Generating and decoding short codes, the slugs of links whose creator chose none.
//!
//! Everything here is a pure function of the settings: callers supply counters and randomness. A
//! code comes from a sequence number, a URL's hash or random values, and always ends in a check
//! character. docs/short-codes.md explains the choices.

mod alphabet;
mod hash;
mod ranges;
mod recipe;
mod sequence;
mod shape;
mod words;

pub use alphabet::Alphabet;
pub use hash::CANDIDATES as HASH_CANDIDATES;
pub use ranges::{Chunk, Lifetime, Ranges};
pub use recipe::{CodeRequest, CodeSpec, Strategy};
pub use shape::{CodeFormat, CodeSettings, MAX_NUMBER, RandomPositions};
pub use words::is_offensive;

use self::alphabet::Digit;
use self::sequence::Sequence;
use crate::Result;

const DEFAULT_LENGTH: usize = 6;
const MAX_LENGTH: usize = 64;
/// Random codes get longer before there are fewer than this many possible codes for each link.
const MIN_RANDOM_CODES_PER_LINK: u128 = 100;

/// The exclusive upper bound of the random shift that is added to a sequence number. A counter
/// that jumps this far has therefore passed every code that was issued.
pub const SHIFT_LIMIT: u64 = 250_000_000;
/// A shift stays below the number of codes of one length divided by this, which leaves the other
/// codes for the counter.
const SHIFT_DIVISOR: u128 = 4;

/// Only this many characters at the end of an unscrambled code are checked for offensive words. A
/// word further left would block millions of consecutive numbers.
const UNSCRAMBLED_TAIL_LENGTH: usize = 6;

/// Generates and decodes short codes. Every length in its methods includes the check character.
pub struct Codes {
    format: CodeFormat,
    /// The configured alphabet, which is shuffled unless scrambling is off.
    alphabet: Alphabet,
    sequence: Sequence,
    /// The strategy for links that do not request one.
    default_strategy: Strategy,
    /// The minimum code length for links that do not request one.
    default_length: usize,
}

impl Codes {
    /// Fails, with a message for the operator, if the settings cannot work together.
    pub fn new(
        shape: CodeFormat,
        strategy: Strategy,
        length: Option<usize>,
    ) -> Result<Self, String> {
        let secret = shape.scramble.then_some(shape.secret.as_bytes());
        let alphabet = match secret {
            Some(secret) => shape.alphabet.shuffled(secret),
            None => shape.alphabet.clone(),
        };
        let sequence = Sequence::new(alphabet.radix(), secret, shape.random_positions.clone())?;
        let length = length.unwrap_or_else(|| choose_default_length(&sequence));
        check_length(length, &shape, &sequence)?;
        if strategy == Strategy::Hash && alphabet.radix() != hash::RADIX {
            return Err(format!(
                "--code-strategy hash needs a --code-alphabet of {} characters",
                hash::RADIX
            ));
        }
        Ok(Self {
            format: shape,
            alphabet,
            sequence,
            default_strategy: strategy,
            default_length: length,
        })
    }

    /// Returns the settings that determine the format of codes.
    pub fn shape(&self) -> &CodeFormat {
        &self.format
    }

    /// Encodes a sequence number as a code of at least `length` characters. `random` supplies one
    /// value for each of the configured random positions.
    pub fn encode_number(&self, number: u64, length: usize, random: &[u32]) -> Result<String> {
        let random_digits = random
            .iter()
            .map(|value| self.alphabet.scale_to_digit(*value));
        let digits = self.sequence.encode(number, length, random_digits)?;
        Ok(self.alphabet.encode_with_check(&digits))
    }

    /// Adds a shift, derived from `random`, to a permanent sequence number if scrambling is on.
    /// Two processes that count from the same number thus issue different codes.
    pub fn shift_number(&self, number: u64, length: usize, random: u64) -> u64 {
        if !self.format.scramble {
            return number;
        }
        let digit_count = self.sequence.digit_count(number, length);
        let capacity = u128::from(self.alphabet.radix()).saturating_pow(digit_count as u32);
        let limit = (capacity / SHIFT_DIVISOR).min(SHIFT_LIMIT.into()) as u64;
        number + random % limit
    }

    /// Decodes a code to its sequence number, which includes any shift. Returns `None` if the
    /// check character is wrong.
    pub fn decode_number(&self, code: &str) -> Option<u64> {
        let digits = self.alphabet.decode_with_check(code)?;
        self.sequence.decode(digits)
    }

    /// Returns whether a sequence code must be skipped because it contains an offensive word.
    pub fn should_skip(&self, code: &str) -> bool {
        if self.format.scramble {
            return is_offensive(code);
        }
        let tail_start = code.len().saturating_sub(UNSCRAMBLED_TAIL_LENGTH);
        is_offensive(&code[tail_start..])
    }

    /// Returns whether this number's code, at the default length, is certain to be skipped as
    /// offensive. With random positions, no number's is.
    pub fn always_skips(&self, number: u64) -> bool {
        self.format.random_positions.count() == 0
            && self
                .encode_number(number, self.default_length, &[])
                .is_ok_and(|code| self.should_skip(&code))
    }

    /// Returns the length of this sequence number's code.
    pub fn code_length(&self, number: u64) -> usize {
        let digit_count = self.sequence.digit_count(number, self.default_length);
        digit_count + 1 + self.format.random_positions.count()
    }

    /// Returns how many numbers fit into codes that are as long as this sequence number's.
    pub fn capacity_at(&self, number: u64) -> f64 {
        let digit_count = self.sequence.digit_count(number, self.default_length);
        f64::from(self.alphabet.radix()).powi(digit_count as i32)
    }

    /// Returns whether the alphabet has the size that the hash strategy needs.
    pub fn can_hash(&self) -> bool {
        self.alphabet.radix() == hash::RADIX
    }

    /// Returns the codes that the hash strategy tries for a URL, in order.
    pub fn hash_candidates(&self, url: &str) -> [String; HASH_CANDIDATES] {
        let candidates = hash::candidates(url, &self.format.secret);
        candidates.map(|digits| self.alphabet.encode_with_check(&digits))
    }

    /// Builds a code of one character for each random value, followed by the check character.
    pub fn encode_random(&self, random: &[u32]) -> String {
        let digits: Vec<Digit> = random
            .iter()
            .map(|value| self.alphabet.scale_to_digit(*value))
            .collect();
        self.alphabet.encode_with_check(&digits)
    }

    /// Returns how long a random code must be, and at least `min_length`, so that collisions stay
    /// rare among `link_count` links.
    pub fn random_length(&self, min_length: usize, link_count: u64) -> usize {
        let codes_needed = u128::from(link_count) * MIN_RANDOM_CODES_PER_LINK;
        min_length.max(self.alphabet.digits_needed(codes_needed) + 1)
    }

    /// Returns whether the code consists of one or more digits and their correct check character.
    pub fn has_valid_check_character(&self, code: &str) -> bool {
        self.alphabet
            .decode_with_check(code)
            .is_some_and(|digits| !digits.is_empty())
    }

    /// Returns whether the text has the form of a generated code, but a wrong check character.
    pub fn looks_mistyped(&self, text: &str) -> bool {
        let sequence_length = self.default_length + self.format.random_positions.count();
        let usual_lengths = [
            self.default_length,
            sequence_length,
            sequence_length + 1,
            hash::LENGTH,
            self.unguessable_length(),
        ];
        // Few mixed-case codes are all lower case after their first character, so such a text is
        // more likely a custom slug that does not exist.
        let looks_like_word = !self.alphabet.ignores_case()
            && text.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
        !looks_like_word
            && usual_lengths.contains(&text.len())
            && self.alphabet.decode(text).is_some()
            && !self.has_valid_check_character(text)
    }
}

/// Returns the shortest length, from `DEFAULT_LENGTH` up, that the other settings allow.
fn choose_default_length(sequence: &Sequence) -> usize {
    let min_length = DEFAULT_LENGTH.max(sequence.min_length());
    (min_length..MAX_LENGTH)
        .find(|length| sequence.fits_random_positions(*length))
        .unwrap_or(MAX_LENGTH)
}

/// Fails, with a message for the operator, if sequence codes cannot have this length.
fn check_length(length: usize, shape: &CodeFormat, sequence: &Sequence) -> Result<(), String> {
    let min_length = sequence.min_length();
    if !(min_length..=MAX_LENGTH).contains(&length) {
        let hint = if shape.scramble && length < min_length {
            "; shorter codes need --code-scramble off"
        } else {
            ""
        };
        return Err(format!(
            "--code-length must be from {min_length} to {MAX_LENGTH} with this alphabet{hint}"
        ));
    }
    if !sequence.fits_random_positions(length) {
        return Err("--code-random-positions must lie before the code's last character".to_owned());
    }
    Ok(())
}

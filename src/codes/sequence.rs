//! The sequence strategy, which converts a counter's numbers to the digits of short codes and back.
//!
//! With scrambling on, the digits are encrypted with FF1, a format-preserving cipher. Because that
//! is a permutation, no two numbers share a code, and consecutive numbers look unrelated.

use aes::Aes256;
use fpe::ff1::{FF1, FlexibleNumeralString};
use sha2::{Digest, Sha256};

use super::RandomPositions;
use super::alphabet::{Digit, digits_needed};
use crate::{Error, Result};

/// FF1 is defined only for domains of at least this many values.
const FF1_MIN_DOMAIN_SIZE: u128 = 1_000_000;
const MIN_UNSCRAMBLED_LENGTH: usize = 4;

/// Converts between sequence numbers and digits. A `length` in its methods is that of a whole code
/// with its check character, but without its random characters.
pub(super) struct Sequence {
    radix: u16,
    /// The cipher that scrambles the digits, or `None` if scrambling is off.
    permutation: Option<FF1<Aes256>>,
    random_positions: RandomPositions,
}

impl Sequence {
    /// Derives the cipher's key from `secret`. Without a secret, numbers are not scrambled.
    pub fn new(
        radix: u16,
        secret: Option<&[u8]>,
        random_positions: RandomPositions,
    ) -> Result<Self, String> {
        let permutation = match secret {
            Some(secret) => Some(new_permutation(radix, secret)?),
            None => None,
        };
        Ok(Self {
            radix,
            permutation,
            random_positions,
        })
    }

    /// Returns the length of the shortest code that can be encoded.
    pub fn min_length(&self) -> usize {
        match self.permutation {
            Some(_) => digits_needed(self.radix, FF1_MIN_DOMAIN_SIZE) + 1,
            None => MIN_UNSCRAMBLED_LENGTH,
        }
    }

    /// Returns whether every random position lies before the check character, which stays last.
    pub fn fits_random_positions(&self, length: usize) -> bool {
        let total_length = length + self.random_positions.count();
        self.random_positions
            .indexes()
            .all(|index| index + 1 < total_length)
    }

    /// Returns how many digits encode `number`: as many as a code of `length` has before its check
    /// character, or more if the number needs them.
    pub fn digit_count(&self, number: u64, length: usize) -> usize {
        digits_needed(self.radix, u128::from(number) + 1).max(length - 1)
    }

    /// Converts a number to digits, scrambles them, and inserts the random digits. Each count of
    /// digits has a permutation of its own.
    pub fn encode(
        &self,
        number: u64,
        length: usize,
        random_digits: impl Iterator<Item = Digit>,
    ) -> Result<Vec<Digit>> {
        let radix = u64::from(self.radix);
        let mut digits = vec![0; self.digit_count(number, length)];
        let mut rest = number;
        for digit in digits.iter_mut().rev() {
            *digit = (rest % radix) as Digit;
            rest /= radix;
        }
        if let Some(permutation) = &self.permutation {
            digits = permutation
                .encrypt(&[], &FlexibleNumeralString::from(digits))
                .map_err(|error| Error::with_context("cannot scramble a short code", error))?
                .into();
        }
        for (index, digit) in self.random_positions.indexes().zip(random_digits) {
            digits.insert(index, digit);
        }
        Ok(digits)
    }

    /// Reverses [`Self::encode`]. Returns `None` if there are too few digits or the number
    /// overflows.
    pub fn decode(&self, mut digits: Vec<Digit>) -> Option<u64> {
        for index in self.random_positions.indexes().rev() {
            if index >= digits.len() {
                return None;
            }
            digits.remove(index);
        }
        if digits.len() + 1 < self.min_length() {
            return None;
        }
        if let Some(permutation) = &self.permutation {
            digits = permutation
                .decrypt(&[], &FlexibleNumeralString::from(digits))
                .ok()?
                .into();
        }
        digits.into_iter().try_fold(0_u64, |number, digit| {
            number
                .checked_mul(self.radix.into())?
                .checked_add(digit.into())
        })
    }
}

fn new_permutation(radix: u16, secret: &[u8]) -> Result<FF1<Aes256>, String> {
    let key = Sha256::new()
        .chain_update(b"permutation")
        .chain_update(secret)
        .finalize();
    FF1::new(&key, radix.into()).map_err(|error| error.to_string())
}

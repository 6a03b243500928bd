//! The characters that codes are written in, and their check character.

use sha2::{Digest, Sha256};

const BASE_62: &str = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// A character's place in the alphabet.
pub type Digit = u16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alphabet {
    characters: Vec<u8>,
}

impl Alphabet {
    pub fn base_62() -> Self {
        Self { characters: BASE_62.into() }
    }

    /// The same characters in an order that only the holder of `secret` knows.
    pub fn shuffled(mut self, secret: &[u8]) -> Self {
        self.characters.sort_by_cached_key(|character| {
            Sha256::new()
                .chain_update(b"alphabet")
                .chain_update(secret)
                .chain_update([*character])
                .finalize()
                .to_vec()
        });
        self
    }

    pub fn radix(&self) -> u16 {
        self.characters.len() as u16
    }

    /// Writes the digits, followed by their check character.
    pub fn write_checked(&self, digits: &[Digit]) -> String {
        let check = self.check_digit(digits);
        digits.iter().chain([&check]).map(|digit| char::from(self.characters[usize::from(*digit)])).collect()
    }

    /// Luhn mod N.
    fn check_digit(&self, digits: &[Digit]) -> Digit {
        let radix = u32::from(self.radix());
        let sum: u32 = (digits.iter().rev().zip([2, 1].into_iter().cycle()))
            .map(|(digit, factor)| u32::from(*digit) * factor)
            .map(|product| product / radix + product % radix)
            .sum();
        ((radix - sum % radix) % radix) as Digit
    }
}

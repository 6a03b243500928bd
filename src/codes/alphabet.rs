//! The alphabet that short codes are written in, and the check character that ends each code.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const BASE_62: &str = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
/// An alphabet for printed codes. It leaves out the lookalikes 0 and O, 1, I and L, and U (beside
/// V). Upper case suits a QR code's alphanumeric mode.
const PRINT: &str = "23456789ABCDEFGHJKMNPQRSTVWXYZ";
const MIN_CHARACTERS: usize = 10;

/// A character's index in the alphabet.
pub type Digit = u16;

/// An ordered set of distinct ASCII letters and digits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Alphabet {
    characters: Vec<u8>,
    ignores_case: bool,
}

impl Default for Alphabet {
    fn default() -> Self {
        Self {
            characters: BASE_62.into(),
            ignores_case: false,
        }
    }
}

/// Parses `base62`, `print`, or a list of the characters themselves.
impl FromStr for Alphabet {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let characters = match text {
            "base62" => BASE_62,
            "print" => PRINT,
            other => other,
        };
        let is_alphanumeric = characters.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if characters.len() < MIN_CHARACTERS || !is_alphanumeric {
            return Err(format!(
                "expected base62, print, or {MIN_CHARACTERS} or more ASCII letters and digits"
            ));
        }
        if let Some(character) = find_repeated_character(characters) {
            return Err(format!("{character} is repeated"));
        }
        Ok(Self {
            characters: characters.into(),
            ignores_case: find_repeated_character(&characters.to_ascii_lowercase()).is_none(),
        })
    }
}

impl TryFrom<String> for Alphabet {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Alphabet> for String {
    fn from(alphabet: Alphabet) -> Self {
        alphabet.characters.into_iter().map(char::from).collect()
    }
}

impl Alphabet {
    /// Returns the same characters in an order that only the holder of `secret` knows.
    pub(super) fn shuffled(&self, secret: &[u8]) -> Self {
        let mut shuffled = self.clone();
        shuffled.characters.sort_by_cached_key(|character| {
            Sha256::new()
                .chain_update(b"alphabet")
                .chain_update(secret)
                .chain_update([*character])
                .finalize()
                .to_vec()
        });
        shuffled
    }

    /// Returns the number of characters, which is the base that codes are written in.
    pub fn radix(&self) -> u16 {
        self.characters.len() as u16
    }

    /// Returns whether a code can be typed in either case, because no letter occurs in both.
    pub fn ignores_case(&self) -> bool {
        self.ignores_case
    }

    /// Returns the smallest number of digits that has `value_count` or more combinations.
    pub(super) fn digits_needed(&self, value_count: u128) -> usize {
        digits_needed(self.radix(), value_count)
    }

    /// Scales a random value to a digit. The bias is below one in 60 million.
    pub(super) fn scale_to_digit(&self, random: u32) -> Digit {
        ((u64::from(random) * u64::from(self.radix())) >> u32::BITS) as Digit
    }

    /// Converts digits to characters, and appends their check character.
    pub(super) fn encode_with_check(&self, digits: &[Digit]) -> String {
        let check_digit = self.check_digit(digits);
        digits
            .iter()
            .chain([&check_digit])
            .map(|digit| char::from(self.characters[usize::from(*digit)]))
            .collect()
    }

    /// Converts characters to digits. Returns `None` if one of them is not in the alphabet.
    pub(super) fn decode(&self, text: &str) -> Option<Vec<Digit>> {
        text.bytes().map(|byte| self.find_digit(byte)).collect()
    }

    /// Returns the digits before the check character, or `None` if that character is wrong.
    pub(super) fn decode_with_check(&self, text: &str) -> Option<Vec<Digit>> {
        let mut digits = self.decode(text)?;
        let last_digit = digits.pop()?;
        (last_digit == self.check_digit(&digits)).then_some(digits)
    }

    fn find_digit(&self, byte: u8) -> Option<Digit> {
        let index = self.characters.iter().position(|character| {
            *character == byte || (self.ignores_case && character.eq_ignore_ascii_case(&byte))
        })?;
        Some(index as Digit)
    }

    /// Computes the check digit with the Luhn mod N algorithm.
    fn check_digit(&self, digits: &[Digit]) -> Digit {
        let radix = u32::from(self.radix());
        let mut sum = 0;
        for (index_from_end, digit) in digits.iter().rev().enumerate() {
            let factor = if index_from_end % 2 == 0 { 2 } else { 1 };
            let product = u32::from(*digit) * factor;
            sum += product;
            // Adding the carry keeps doubled digits distinct in an even radix. In an odd radix
            // they are distinct already, and the carry would make some of them equal.
            if radix.is_multiple_of(2) {
                sum += product / radix;
            }
        }
        ((radix - sum % radix) % radix) as Digit
    }
}

/// Returns the smallest number of digits in base `radix` with `value_count` or more combinations.
pub(super) fn digits_needed(radix: u16, value_count: u128) -> usize {
    let largest_value = value_count.saturating_sub(1);
    largest_value
        .checked_ilog(radix.into())
        .map_or(0, |power| power as usize + 1)
}

fn find_repeated_character(text: &str) -> Option<char> {
    text.char_indices()
        .find(|(index, character)| text[..*index].contains(*character))
        .map(|(_, character)| character)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn in_base_ten_the_check_character_is_luhns() {
        let decimal: Alphabet = "0123456789".parse().unwrap();
        assert_eq!(
            decimal.encode_with_check(&decimal.decode("7992739871").unwrap()),
            "79927398713"
        );
    }
}

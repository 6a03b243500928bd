//! The hash strategy, which derives the digits of a short code from the MD5 of the link's URL.

use std::array;

use md5::{Digest, Md5};

use super::alphabet::Digit;

/// The number of codes that one URL's hash gives. Each is tried if the ones before it are taken.
pub const CANDIDATES: usize = 4;
/// The size of the alphabet that this strategy needs.
pub(super) const RADIX: u16 = 62;
/// The length of a hash code, including its check character.
pub(super) const LENGTH: usize = DIGITS + 1;
const DIGITS: usize = 6;
const BITS_PER_DIGIT: usize = 5;
const THIRTY_BITS: u32 = 0x3FFF_FFFF;
/// This mask keeps a digit below 62, but reaches only 32 digits, and so only 2^24 codes.
const DIGIT_MASK: u32 = 0x3D;

/// Cuts the MD5 of the URL and the secret into four 32-bit words, and makes digits of each word.
pub(super) fn candidates(url: &str, secret: &str) -> [[Digit; DIGITS]; CANDIDATES] {
    let digest = Md5::new().chain_update(url).chain_update(secret).finalize();
    let (words, _) = digest.as_chunks();
    array::from_fn(|candidate| word_to_digits(u32::from_be_bytes(words[candidate])))
}

fn word_to_digits(word: u32) -> [Digit; DIGITS] {
    let bits = word & THIRTY_BITS;
    array::from_fn(|index| ((bits >> (BITS_PER_DIGIT * index)) & DIGIT_MASK) as Digit)
}

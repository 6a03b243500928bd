//! Digits from a URL's MD5.

use std::array;

use md5::{Digest, Md5};

use super::alphabet::Digit;

pub const CANDIDATES: usize = 4;
pub(super) const RADIX: u16 = 62;
pub(super) const LENGTH: usize = DIGITS + 1;
const DIGITS: usize = 6;
const THIRTY_BITS: u32 = 0x3FFF_FFFF;
/// Keeps an index below 62, but reaches only 32 of them, and so 2^24 codes.
const INDEX_MASK: u32 = 0x3D;

pub(super) fn candidates(url: &str, secret: &str) -> [[Digit; DIGITS]; CANDIDATES] {
    let digest = Md5::new().chain_update(url).chain_update(secret).finalize();
    let (parts, _) = digest.as_chunks();
    array::from_fn(|part| {
        let value = u32::from_be_bytes(parts[part]) & THIRTY_BITS;
        array::from_fn(|place| ((value >> (5 * place)) & INDEX_MASK) as Digit)
    })
}

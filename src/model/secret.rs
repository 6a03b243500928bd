//! Random secrets, and the hashes under which they are stored.

use sha2::{Digest, Sha256};

use crate::{Error, Result};

/// The length of a random token: 160 bits.
const TOKEN_BYTES: usize = 20;
const HEX_DIGITS: &[u8; 16] = b"0123456789abcdef";

/// Returns `N` bytes from the operating system's secure random generator.
pub fn random_bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    fill_with_random(&mut bytes)?;
    Ok(bytes)
}

/// Returns `count` numbers from the operating system's secure random generator.
pub fn random_values(count: usize) -> Result<Vec<u32>> {
    let mut bytes = vec![0; size_of::<u32>() * count];
    fill_with_random(&mut bytes)?;
    let (chunks, _remainder) = bytes.as_chunks();
    Ok(chunks.iter().copied().map(u32::from_le_bytes).collect())
}

/// Returns a new secret token. It is hexadecimal, so that a double click selects all of it.
pub fn random_token() -> Result<String> {
    Ok(hex(&random_bytes::<TOKEN_BYTES>()?))
}

/// Encodes `bytes` as lower-case hexadecimal.
pub fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 0x0F])
        .map(|nibble| char::from(HEX_DIGITS[usize::from(nibble)]))
        .collect()
}

/// Returns the 32 bytes of the SHA-256 hash of `bytes`.
pub fn sha256(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    Sha256::digest(bytes).to_vec()
}

fn fill_with_random(bytes: &mut [u8]) -> Result<()> {
    getrandom::fill(bytes).map_err(|error| Error::with_context("generating random bytes", error))
}

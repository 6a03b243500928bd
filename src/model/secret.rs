//! Random secrets, and the hashes under which they are stored.

use sha2::{Digest, Sha256};

use crate::{Error, Result};

/// Bytes from the operating system's generator.
pub fn random_bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(Error::internal)?;
    Ok(bytes)
}

/// 160 random bits in hexadecimal, which a double click selects whole.
pub fn random_token() -> Result<String> {
    Ok(hex(&random_bytes::<20>()?))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)]))
        .collect()
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    Sha256::digest(bytes).to_vec()
}

pub fn random_values(count: usize) -> Result<Vec<u32>> {
    let mut bytes = vec![0; 4 * count];
    getrandom::fill(&mut bytes).map_err(Error::internal)?;
    Ok(bytes
        .as_chunks()
        .0
        .iter()
        .map(|chunk| u32::from_le_bytes(*chunk))
        .collect())
}

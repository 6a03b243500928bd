//! The encoding of the binary statistics columns: one byte of format version, then the value as
//! postcard.

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The first byte of every packed value.
const FORMAT_VERSION: u8 = 1;

/// A value that was decoded from the start of a column.
pub(super) struct Unpacked<'a, T> {
    pub value: T,
    /// The bytes that follow the value.
    pub rest: &'a [u8],
}

/// Encodes a value for storing.
pub(super) fn pack(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_extend(value, vec![FORMAT_VERSION])
        .map_err(|error| Error::with_context("encoding statistics", error))
}

/// Decodes the value that `bytes` start with.
pub(super) fn unpack<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<Unpacked<'a, T>> {
    let packed = bytes
        .strip_prefix(&[FORMAT_VERSION])
        .ok_or_else(|| Error::internal("statistics in an unknown format"))?;
    let (value, rest) = postcard::take_from_bytes(packed)
        .map_err(|error| Error::with_context("damaged statistics", error))?;
    Ok(Unpacked { value, rest })
}

//! The framing of packed columns: a format version, then postcard.

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The first byte of every packed value.
const FORMAT_VERSION: u8 = 1;

pub(crate) fn pack(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_extend(value, vec![FORMAT_VERSION]).map_err(Error::internal)
}

/// The value that the bytes start with, and what follows it.
pub(crate) fn unpack<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<(T, &'a [u8])> {
    let packed = bytes
        .strip_prefix(&[FORMAT_VERSION])
        .ok_or_else(|| Error::internal("statistics in an unknown format"))?;
    postcard::take_from_bytes(packed)
        .map_err(|error| Error::with_context("damaged statistics", error))
}

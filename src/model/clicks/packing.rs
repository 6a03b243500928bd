//! The encoding of the binary statistics columns: one byte of format version, and then a series of
//! values as [postcard](https://docs.rs/postcard), which writes small numbers in few bytes.

use std::mem;

use serde::{Deserialize, Serialize};

use crate::Error;

/// The first byte of every packed value.
const FORMAT_VERSION: u8 = 2;
/// A byte of a number is at least this high if another follows.
const MULTI_BYTE: u8 = 0x80;

/// Why stored statistics cannot be decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum FormatError {
    #[error("the stored statistics are damaged")]
    Damaged,
    #[error("the stored statistics have a format of a newer release")]
    Unknown,
}

pub(crate) type Unpacked<T> = Result<T, FormatError>;

impl From<FormatError> for Error {
    fn from(error: FormatError) -> Self {
        Self::internal(error)
    }
}

/// Takes values off the front of some bytes.
#[derive(Clone, Copy, Default)]
pub(super) struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    /// Starts to read a column of the current format.
    pub fn open(column: &'a [u8]) -> Unpacked<Self> {
        Self::open_version(column, FORMAT_VERSION)
    }

    pub fn open_version(column: &'a [u8], version: u8) -> Unpacked<Self> {
        match column.strip_prefix(&[version]) {
            Some(rest) => Ok(Self(rest)),
            None => Err(FormatError::Unknown),
        }
    }

    #[inline]
    pub fn read<T: Deserialize<'a>>(&mut self) -> Unpacked<T> {
        let (value, rest) = postcard::take_from_bytes(self.0).map_err(|_| FormatError::Damaged)?;
        self.0 = rest;
        Ok(value)
    }

    /// Reads a `u64`. Most numbers in roll-ups take one byte, and reports read many millions.
    #[inline]
    pub fn unsigned(&mut self) -> Unpacked<u64> {
        match self.0 {
            [byte, rest @ ..] if *byte < MULTI_BYTE => {
                self.0 = rest;
                Ok(u64::from(*byte))
            }
            _ => self.read(),
        }
    }

    /// Reads an `i64`, which postcard writes with its sign in the lowest bit.
    #[inline]
    pub fn signed(&mut self) -> Unpacked<i64> {
        let number = self.unsigned()?;
        Ok((number >> 1) as i64 ^ -((number & 1) as i64))
    }

    /// Takes a section whole, without decoding it.
    #[inline]
    pub fn section(&mut self) -> Unpacked<Self> {
        let length = self.unsigned()? as usize;
        let section = self.0.split_off(..length);
        section.map(Self).ok_or(FormatError::Damaged)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the bytes that have not been read.
    pub fn rest(self) -> &'a [u8] {
        self.0
    }
}

/// Collects encoded values. The default has no format version, and serves for a section.
#[derive(Default)]
pub(super) struct Writer(Vec<u8>);

impl Writer {
    /// Starts a column of the current format.
    pub fn column() -> Self {
        Self(vec![FORMAT_VERSION])
    }

    #[inline]
    pub fn write(&mut self, value: &(impl Serialize + ?Sized)) {
        self.0 = postcard::to_extend(value, mem::take(&mut self.0))
            .expect("numbers, texts and lists can always be encoded");
    }

    /// Writes what [`Reader::unsigned`] reads.
    #[inline]
    pub fn unsigned(&mut self, number: u64) {
        if number < u64::from(MULTI_BYTE) {
            self.0.push(number as u8);
        } else {
            self.write(&number);
        }
    }

    /// Writes what [`Reader::signed`] reads.
    #[inline]
    pub fn signed(&mut self, number: i64) {
        self.unsigned((number << 1 ^ number >> 63) as u64);
    }

    /// Appends bytes as they are.
    pub fn write_raw(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    /// Appends a section after its length, so that a reader can skip it, and empties `section`.
    pub fn write_section(&mut self, section: &mut Self) {
        self.unsigned(section.0.len() as u64);
        self.0.append(&mut section.0);
    }

    /// Appends a section as it was read.
    #[inline]
    pub fn copy_section(&mut self, section: Reader) {
        self.unsigned(section.0.len() as u64);
        self.0.extend_from_slice(section.0);
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn finish(self) -> Vec<u8> {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_as_postcard_writes_them() {
        for number in [0, 1, -1, 63, 64, -64, -65, 1 << 40, i64::MAX, i64::MIN] {
            let mut writer = Writer::default();
            writer.signed(number);
            let bytes = writer.finish();
            assert_eq!(bytes, postcard::to_allocvec(&number).unwrap());
            assert_eq!(Reader(&bytes).signed(), Ok(number));
        }
    }
}

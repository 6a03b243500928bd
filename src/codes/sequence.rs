//! Codes from sequence numbers: no two alike, and neighbours look unrelated.

use aes::Aes256;
use fpe::ff1::{FF1, FlexibleNumeralString};
use sha2::{Digest, Sha256};

use super::alphabet::{Alphabet, Digit};
use crate::{Error, Result};

/// With the check character, codes have six.
const SHORTEST_BODY: usize = 5;

pub struct Sequence {
    alphabet: Alphabet,
    permutation: FF1<Aes256>,
}

impl Sequence {
    pub fn new(secret: &[u8]) -> Result<Self> {
        let alphabet = Alphabet::base_62().shuffled(secret);
        let key = Sha256::new().chain_update(b"permutation").chain_update(secret).finalize();
        let permutation = FF1::new(&key, alphabet.radix().into()).map_err(Error::internal)?;
        Ok(Self { alphabet, permutation })
    }

    pub fn encode(&self, number: u64) -> Result<String> {
        let radix = u64::from(self.alphabet.radix());
        let mut digits: Vec<Digit> = Vec::new();
        let mut rest = number;
        while rest > 0 || digits.len() < SHORTEST_BODY {
            digits.insert(0, (rest % radix) as Digit);
            rest /= radix;
        }
        let permuted =
            self.permutation.encrypt(&[], &FlexibleNumeralString::from(digits)).map_err(Error::internal)?;
        Ok(self.alphabet.write_checked(&Vec::from(permuted)))
    }
}

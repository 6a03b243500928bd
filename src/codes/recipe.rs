//! Choosing the strategy and length of one link's short code, from the request and the settings.

use super::{Codes, MAX_LENGTH, hash};
use crate::model::macros::choice_type;
use crate::{Error, Result, message};

/// The minimum entropy of a code that was requested as hard to guess.
const UNGUESSABLE_BITS: u32 = 96;

choice_type! {
    /// How a code is generated: from a counter, from the hash of the link's URL, or at random.
    #[derive(Default)]
    Strategy in "code.strategy" {
        #[default]
        Sequence = "sequence",
        Hash = "hash",
        Random = "random",
    }
}

/// What a user requested for one link's code. The settings decide whatever is left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CodeRequest {
    pub strategy: Option<Strategy>,
    pub length: Option<i64>,
    pub hard_to_guess: bool,
}

/// The validated strategy and length with which one link's code is generated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CodeSpec {
    pub strategy: Strategy,
    /// The minimum length of a sequence or random code. The hash strategy needs it too, since it
    /// falls back on a sequence code if all its candidates are taken.
    pub length: usize,
}

impl Codes {
    /// Validates a request, and fills in what it leaves out from the settings.
    pub fn resolve_request(&self, request: CodeRequest) -> Result<CodeSpec> {
        let strategy = self.resolve_strategy(request)?;
        let length = match strategy {
            Strategy::Hash => {
                check_hash_length(request.length)?;
                self.default_length
            }
            Strategy::Random if request.hard_to_guess => {
                self.resolve_length(request.length, self.unguessable_length())?
            }
            Strategy::Random => self.resolve_length(request.length, self.sequence.min_length())?,
            Strategy::Sequence => {
                self.resolve_length(request.length, self.min_sequence_length())?
            }
        };
        Ok(CodeSpec { strategy, length })
    }

    /// Returns the shortest length of a sequence code that has room for the random positions.
    pub fn min_sequence_length(&self) -> usize {
        (self.sequence.min_length()..self.default_length)
            .find(|length| self.sequence.fits_random_positions(*length))
            .unwrap_or(self.default_length)
    }

    /// Returns the minimum length of a code that is hard to guess.
    pub(super) fn unguessable_length(&self) -> usize {
        // One spare bit makes up for the codes that are skipped as offensive.
        let codes_needed = 1 << (UNGUESSABLE_BITS + 1);
        self.alphabet.digits_needed(codes_needed) + 1
    }

    fn resolve_strategy(&self, request: CodeRequest) -> Result<Strategy> {
        let strategy = match request.strategy {
            Some(strategy) => strategy,
            None if request.hard_to_guess => Strategy::Random,
            None => self.default_strategy,
        };
        if request.hard_to_guess && strategy != Strategy::Random {
            return Err(Error::invalid("code.strategy", message!("code-not-random")));
        }
        if strategy == Strategy::Hash && !self.can_hash() {
            let reason = message!("code-hash-alphabet");
            return Err(Error::invalid("code.strategy", reason));
        }
        Ok(strategy)
    }

    /// Validates the requested length. Without one, it raises the default to `min_length`.
    fn resolve_length(&self, requested: Option<i64>, min_length: usize) -> Result<usize> {
        let Some(requested) = requested else {
            return Ok(self.default_length.max(min_length));
        };
        match usize::try_from(requested) {
            Ok(length) if (min_length..=MAX_LENGTH).contains(&length) => Ok(length),
            _ => {
                let reason = message!("number-range", min = min_length, max = MAX_LENGTH);
                Err(Error::invalid("code.length", reason))
            }
        }
    }
}

/// Refuses any requested length but the one that all hash codes have.
fn check_hash_length(requested: Option<i64>) -> Result<()> {
    if requested.is_some_and(|length| length != hash::LENGTH as i64) {
        let reason = message!("code-hash-length", length = hash::LENGTH);
        return Err(Error::invalid("code.length", reason));
    }
    Ok(())
}

//! Dividing visitors among destinations by weight.

use serde::{Deserialize, Serialize};

use super::rules::MAX_RULES;
use crate::model::links::Destination;
use crate::{Error, Result, message};

const MAX_WEIGHT: i64 = 1_000_000;

/// One side of a split, which gets its share of the total weight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct SplitPart {
    pub url: String,
    /// From 0, which pauses this side, to 1,000,000.
    pub weight: i64,
}

pub(crate) fn check(parts: &mut [SplitPart]) -> Result<()> {
    if parts.len() > MAX_RULES {
        return Err(Error::invalid(
            "split",
            message!("too-many-entries", limit = MAX_RULES),
        ));
    }
    for (index, part) in parts.iter_mut().enumerate() {
        part.url = Destination::parse_at(&format!("split[{index}].url"), &part.url)?;
        if !(0..=MAX_WEIGHT).contains(&part.weight) {
            return Err(Error::invalid(
                &format!("split[{index}].weight"),
                message!("number-range", min = 0_i64, max = MAX_WEIGHT),
            ));
        }
    }
    if !parts.is_empty() && parts.iter().all(|part| part.weight == 0) {
        return Err(Error::invalid(
            "split[0].weight",
            message!("split-weightless"),
        ));
    }
    Ok(())
}

/// A lot is a point on a line that the parts divide, so a small change of weights moves few visitors.
pub(super) fn side(parts: &[SplitPart], lot: u32) -> Option<usize> {
    let mut point =
        (i64::from(lot) * parts.iter().map(|part| part.weight).sum::<i64>()) >> u32::BITS;
    parts.iter().position(|part| {
        point -= part.weight;
        point < 0
    })
}

//! Splitting a link's visitors among several destinations by weight, as in an A/B test.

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

/// Validates the parts of a split, and normalizes their URLs in place.
pub(crate) fn check(parts: &mut [SplitPart]) -> Result<()> {
    if parts.len() > MAX_RULES {
        return Err(Error::invalid(
            "split",
            message!("too-many-entries", limit = MAX_RULES),
        ));
    }
    for (index, part) in parts.iter_mut().enumerate() {
        part.url = Destination::parse_field(&format!("split[{index}].url"), &part.url)?;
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

/// Returns the index of the part that a visitor gets, or `None` if there are no parts.
///
/// The parts lie side by side on a line, each as long as its weight, and the visitor's split bucket
/// is a fixed point on that line. A small change of weights therefore moves only a few visitors.
pub(super) fn choose_part(parts: &[SplitPart], split_bucket: u32) -> Option<usize> {
    let total_weight: i64 = parts.iter().map(|part| part.weight).sum();
    // This scales the bucket from the range of a `u32` to `0..total_weight`.
    let point = (i64::from(split_bucket) * total_weight) >> u32::BITS;
    let mut part_end = 0;
    for (index, part) in parts.iter().enumerate() {
        part_end += part.weight;
        if point < part_end {
            return Some(index);
        }
    }
    None
}

//! A/B tests. A link runs one while it tracks conversions and splits its visitors between at least
//! two sides.
//!
//! The doc comments of the result's fields are published in the OpenAPI document.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::verdict::{self, SideCounts};
use crate::model::links::Options;
use crate::model::links::options::SplitPart;
use crate::model::macros::choice_type;
use crate::model::time;

/// Tells a link's tests apart. It is a checksum of the sides and their weights, so a change to
/// either begins another test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TestKey(pub u32);

impl TestKey {
    /// Returns the key of the test that a link with these options runs, if any.
    pub fn of(options: &Options) -> Option<Self> {
        let open_sides = options.split.iter().filter(|side| side.weight > 0);
        if !options.track_conversions || open_sides.count() < 2 {
            return None;
        }
        let mut hasher = crc32fast::Hasher::new();
        for side in &options.split {
            hasher.update(side.url.as_bytes());
            hasher.update(&side.weight.to_le_bytes());
        }
        Some(Self(hasher.finalize()))
    }
}

/// A visitor who takes part in a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TestVisitor {
    pub test: TestKey,
    /// The visitor's split bucket, which is the same on each of their visits.
    pub bucket: u32,
    /// The index of their side.
    pub side: u8,
}

choice_type! {
    Verdict in "verdict" {
        TooEarly = "too_early",
        Winner = "winner",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TestResult {
    pub sides: Vec<SideResult>,
    pub verdict: Verdict,
    /// The URL of the side that converts better than every other.
    #[schema(required)]
    pub winner: Option<String>,
    /// When the first visitor came.
    #[serde(with = "time::rfc3339")]
    #[schema(required, value_type = Option<String>, format = DateTime)]
    pub started_at: Option<Timestamp>,
    /// `null` while the test runs.
    #[serde(with = "time::rfc3339")]
    #[schema(required, value_type = Option<String>, format = DateTime)]
    pub ended_at: Option<Timestamp>,
    /// The URL to which everyone was sent when the test ended. `null` if another edit ended it.
    #[schema(required)]
    pub chosen: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SideResult {
    pub url: String,
    pub weight: i64,
    /// Each counts once in the whole test.
    pub visitors: i64,
    /// The visitors with at least one conversion.
    pub converted: i64,
    /// From 0 to 1.
    pub rate: f64,
    /// The true rate lies between these two with 95% confidence, however often you look.
    pub interval: [f64; 2],
}

impl TestResult {
    /// Judges a running test. `counts` has an entry for each of the sides.
    pub(crate) fn new(
        sides: &[SplitPart],
        counts: &[SideCounts],
        started_at: Option<Timestamp>,
    ) -> Self {
        let winner = verdict::find_winner(counts).map(|index| sides[index].url.clone());
        let to_result = |(side, counts): (&SplitPart, &SideCounts)| SideResult {
            url: side.url.clone(),
            weight: side.weight,
            visitors: counts.visitors,
            converted: counts.converted,
            rate: counts.rate(),
            interval: verdict::rate_interval(*counts),
        };
        Self {
            sides: sides.iter().zip(counts).map(to_result).collect(),
            verdict: if winner.is_some() {
                Verdict::Winner
            } else {
                Verdict::TooEarly
            },
            winner,
            started_at,
            ended_at: None,
            chosen: None,
        }
    }
}

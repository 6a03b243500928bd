//! SQL for counted clicks and statistics.

pub mod blocks;
pub mod days;
pub mod imported_counts;
pub mod journal_segments;
pub mod shares;
pub mod totals;
pub mod visitors;

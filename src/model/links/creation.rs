//! What creating links takes and gives.

use super::Link;

/// The most links that one operation creates or changes.
pub const MAX_BATCH: usize = 1000;

/// Names a request within a call that may be repeated, so that its link is made only once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IdempotencyRecord {
    pub call: i64,
    pub position: i64,
}

#[derive(Clone, Debug)]
pub struct Created {
    pub link: Link,
    pub reused: bool,
}

//! A request for links by their position in a list, for clients that count pages.

use std::ops::Range;

use jiff::Timestamp;

use super::ListRequest;

pub struct NumberedRequest {
    /// The usual filters. Its own order and paging are not used.
    pub filters: ListRequest,
    pub with_tags: TagCondition,
    pub without_tags: TagCondition,
    /// This and the next bound the time of creation, and both are included.
    pub created_from: Option<Timestamp>,
    pub created_until: Option<Timestamp>,
    pub hides_used_up: bool,
    pub hides_expired: bool,
    pub order: OrderField,
    pub is_descending: bool,
    /// The wanted positions, counted from 0.
    pub positions: Range<usize>,
}

/// A condition on a link's tags. Without any tag, it is not applied.
pub struct TagCondition {
    pub tags: Vec<String>,
    /// Whether it takes all of the tags to meet the condition, or only one.
    pub needs_all: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OrderField {
    CreatedAt,
    Slug,
    Url,
    Title,
    Clicks,
    /// The visits of people and bots together.
    Visits,
}

//! Lists that come newest first, a page at a time.

use serde::Serialize;
use utoipa::ToSchema;

use crate::{Error, Result, message};

const PAGE_SIZE: usize = 50;

#[derive(Serialize, ToSchema)]
pub struct Paged<T> {
    /// Up to 50, newest first.
    pub items: Vec<T>,
    /// The `cursor` of the next page, or `null` on the last.
    #[schema(required)]
    pub next: Option<String>,
}

/// The rows to read for a page: from the id `latest` backwards.
#[derive(Clone, Copy)]
pub struct Window {
    pub latest: i64,
}

impl Window {
    /// One more than a page, to learn whether another follows.
    pub const ROWS: i64 = PAGE_SIZE as i64 + 1;

    /// An empty cursor starts at the newest.
    pub fn at(cursor: &str) -> Result<Self> {
        let latest = if cursor.is_empty() { Ok(i64::MAX) } else { cursor.parse() };
        Ok(Self { latest: latest.map_err(|_| Error::invalid("cursor", message!("cursor-invalid")))? })
    }
}

impl<T> Paged<T> {
    pub(crate) fn of(mut items: Vec<T>, id: impl Fn(&T) -> i64) -> Self {
        let next = items.get(PAGE_SIZE).map(|item| id(item).to_string());
        items.truncate(PAGE_SIZE);
        Self { items, next }
    }

    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Paged<U> {
        Paged { items: self.items.into_iter().map(convert).collect(), next: self.next }
    }
}

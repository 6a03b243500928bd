//! Cursor-based pagination.
//!
//! A query reads one row more than a page holds. If that row exists, its sort key becomes the
//! cursor at which the next page starts. [`IdWindow`] is for lists that always come in pages,
//! newest first, and [`PageRequest`] is for lists that can also be read whole.

use std::fmt;
use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Error, Result, message};

/// The number of items on a page, unless the client requests another.
pub(crate) const PAGE_SIZE: usize = 50;
/// The largest page that a client may request.
pub const MAX_LIMIT: usize = 1000;

// One page of a list.
#[derive(Serialize, ToSchema)]
pub struct Paged<T> {
    /// Up to 50, newest first, unless the call says otherwise.
    pub items: Vec<T>,
    /// The `cursor` of the next page, or `null` on the last.
    #[schema(required)]
    pub next: Option<String>,
}

impl<T> Paged<T> {
    /// Builds a page from the rows that were read for a [`IdWindow`]. `id` returns a row's id.
    pub(crate) fn from_rows(mut items: Vec<T>, id: impl Fn(&T) -> i64) -> Self {
        let next = items.get(PAGE_SIZE).map(|item| id(item).to_string());
        items.truncate(PAGE_SIZE);
        Self { items, next }
    }

    /// Converts each item, and keeps the cursor.
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Paged<U> {
        Paged {
            items: self.items.into_iter().map(convert).collect(),
            next: self.next,
        }
    }
}

impl<T> IntoIterator for Paged<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.items.into_iter()
    }
}

/// The rows to read for one page of a list that is ordered by descending id.
#[derive(Clone, Copy)]
pub struct IdWindow {
    /// The highest id that the page may contain.
    pub max_id: i64,
}

impl IdWindow {
    /// How many rows to read: one more than a page, to learn whether another page follows.
    pub const ROWS: i64 = PAGE_SIZE as i64 + 1;

    /// Returns the window that starts at `cursor`, or at the newest row if `cursor` is empty.
    pub fn from_cursor(cursor: &str) -> Result<Self> {
        let latest = parse_cursor(cursor)?.unwrap_or(i64::MAX);
        Ok(Self { max_id: latest })
    }
}

/// The requested part of a list: one page, or all of it. The list is ordered by `Key`.
pub struct PageRequest<Key> {
    /// The key at which the page starts, or `None` for the start of the list.
    pub start_key: Option<Key>,
    /// The most items on the page, or `None` for no limit.
    limit: Option<usize>,
}

impl<Key: FromStr + ToString> PageRequest<Key> {
    /// The request for the whole list.
    pub const WHOLE: Self = Self {
        start_key: None,
        limit: None,
    };

    /// Requests a page of the default size at `cursor`, or the first page if `cursor` is empty.
    pub fn from_cursor(cursor: &str) -> Result<Self> {
        Ok(Self {
            start_key: parse_cursor(cursor)?,
            limit: Some(PAGE_SIZE),
        })
    }

    /// Returns how many rows to read: one more than the page, to learn whether another follows.
    pub(crate) fn row_limit(&self) -> i64 {
        self.limit.map_or(i64::MAX, |limit| limit as i64 + 1)
    }

    /// Builds the page from the rows that were read. `key` returns a row's sort key.
    pub(crate) fn build_page<T>(&self, mut items: Vec<T>, key: impl Fn(&T) -> Key) -> Paged<T> {
        let limit = self.limit.unwrap_or(items.len());
        let next = items.get(limit).map(|item| key(item).to_string());
        items.truncate(limit);
        Paged { items, next }
    }
}

/// The parameters of an API call that gives its whole list unless it is asked for a page.
#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct PageParameters {
    /// 1 to 1,000. Without it or a `cursor`, the list comes whole.
    #[param(value_type = Option<u32>)]
    limit: String,
    /// The `next` of the page before.
    cursor: String,
}

impl PageParameters {
    /// Validates the parameters. Without a limit or a cursor, they request the whole list.
    pub fn parse<Key: FromStr + ToString>(&self) -> Result<PageRequest<Key>> {
        if self.limit.is_empty() && self.cursor.is_empty() {
            return Ok(PageRequest::WHOLE);
        }
        let limit = if self.limit.is_empty() {
            PAGE_SIZE
        } else {
            parse_limit(&self.limit)?
        };
        Ok(PageRequest {
            start_key: parse_cursor(&self.cursor)?,
            limit: Some(limit),
        })
    }
}

/// A sort key that is text. Its cursor is URL-safe Base64, so that it needs no escaping.
pub struct TextKey(pub String);

impl FromStr for TextKey {
    type Err = ();

    fn from_str(cursor: &str) -> Result<Self, ()> {
        let bytes = URL_SAFE_NO_PAD.decode(cursor).map_err(|_| ())?;
        String::from_utf8(bytes).map(Self).map_err(|_| ())
    }
}

impl fmt::Display for TextKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&URL_SAFE_NO_PAD.encode(&self.0))
    }
}

/// Parses the `limit` query parameter: a page size from 1 to [`MAX_LIMIT`].
pub(super) fn parse_limit(text: &str) -> Result<usize> {
    match text.parse() {
        Ok(limit) if (1..=MAX_LIMIT).contains(&limit) => Ok(limit),
        _ => Err(Error::invalid(
            "limit",
            message!("number-range", min = 1_usize, max = MAX_LIMIT),
        )),
    }
}

/// Parses the `cursor` query parameter. Returns `None` if it is empty.
fn parse_cursor<Key: FromStr>(cursor: &str) -> Result<Option<Key>> {
    if cursor.is_empty() {
        return Ok(None);
    }
    match cursor.parse() {
        Ok(key) => Ok(Some(key)),
        Err(_) => Err(Error::invalid("cursor", message!("cursor-invalid"))),
    }
}

/// Some items from the middle of a list.
pub struct Excerpt<T> {
    pub items: Vec<T>,
    /// The length of the whole list.
    pub total: usize,
}

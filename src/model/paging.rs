//! Lists that come a page at a time.

use std::fmt;
use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Error, Result, message};

pub(crate) const PAGE_SIZE: usize = 50;
const MAX_LIMIT: usize = 1000;

#[derive(Serialize, ToSchema)]
pub struct Paged<T> {
    /// Up to 50, newest first, unless the call says otherwise.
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
        let latest = if cursor.is_empty() {
            Ok(i64::MAX)
        } else {
            cursor.parse()
        };
        Ok(Self {
            latest: latest.map_err(|_| Error::invalid("cursor", message!("cursor-invalid")))?,
        })
    }
}

impl<T> Paged<T> {
    pub(crate) fn of(mut items: Vec<T>, id: impl Fn(&T) -> i64) -> Self {
        let next = items.get(PAGE_SIZE).map(|item| id(item).to_string());
        items.truncate(PAGE_SIZE);
        Self { items, next }
    }

    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Paged<U> {
        Paged {
            items: self.items.into_iter().map(convert).collect(),
            next: self.next,
        }
    }
}

/// The wanted part of a list that can also be read whole. `Key` is what the list is ordered by.
pub struct PageRequest<Key> {
    /// Where the page starts, or `None` at the start of the list.
    pub first: Option<Key>,
    /// `None` for all the rest.
    limit: Option<usize>,
}

impl<Key: FromStr + ToString> PageRequest<Key> {
    pub const WHOLE: Self = Self {
        first: None,
        limit: None,
    };

    /// A page of the usual size. An empty cursor is the first page.
    pub fn at(cursor: &str) -> Result<Self> {
        let first = (!cursor.is_empty()).then(|| cursor.parse()).transpose();
        let first = first.map_err(|_| Error::invalid("cursor", message!("cursor-invalid")))?;
        Ok(Self {
            first,
            limit: Some(PAGE_SIZE),
        })
    }

    /// How many rows to read: one more than the page, to learn whether another follows.
    pub(crate) fn rows(&self) -> i64 {
        self.limit.map_or(i64::MAX, |limit| limit as i64 + 1)
    }

    /// Makes the rows that were read into the page.
    pub(crate) fn cut<T>(&self, mut items: Vec<T>, key: impl Fn(&T) -> Key) -> Paged<T> {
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
    pub fn parse<Key: FromStr + ToString>(&self) -> Result<PageRequest<Key>> {
        if self.limit.is_empty() {
            return if self.cursor.is_empty() {
                Ok(PageRequest::WHOLE)
            } else {
                PageRequest::at(&self.cursor)
            };
        }
        let limit = self
            .limit
            .parse()
            .ok()
            .filter(|limit| (1..=MAX_LIMIT).contains(limit));
        if limit.is_none() {
            return Err(Error::invalid(
                "limit",
                message!("number-range", min = 1_usize, max = MAX_LIMIT),
            ));
        }
        Ok(PageRequest {
            limit,
            ..PageRequest::at(&self.cursor)?
        })
    }
}

impl<T> IntoIterator for Paged<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.items.into_iter()
    }
}

/// A key that is text. As a cursor it is encoded, so that it can be put into an address as it is.
pub struct TextKey(pub String);

impl FromStr for TextKey {
    type Err = ();

    fn from_str(cursor: &str) -> Result<Self, ()> {
        let bytes = URL_SAFE_NO_PAD.decode(cursor).map_err(drop)?;
        String::from_utf8(bytes).map(Self).map_err(drop)
    }
}

impl fmt::Display for TextKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&URL_SAFE_NO_PAD.encode(&self.0))
    }
}

//! Shlink's pages, which are numbered from 1.

use std::ops::Range;

use serde_json::{Value, json};

use super::extract::Query;
use super::{Problem, Result};
use crate::model::paging::Excerpt;

/// The value of `itemsPerPage` that asks for the whole list.
pub(super) const ALL: i64 = -1;
/// Shlink's web client asks for half of this.
const MAX_ITEMS: usize = 10_000;

/// The page that a request asks for.
pub(super) struct Paging {
    number: usize,
    /// `None` for the whole list.
    size: Option<usize>,
}

impl Paging {
    pub fn parse(query: &Query, default_size: i64) -> Result<Self> {
        let number = match query.get("page").map_or(Ok(1), str::parse::<u32>) {
            Ok(number @ 1..) => number as usize,
            _ => return Err(Problem::invalid("page", "Give a whole number from 1.")),
        };
        let size = match query
            .get("itemsPerPage")
            .map_or(Ok(default_size), str::parse)
        {
            Ok(ALL) => None,
            Ok(size @ 1..) => Some(size as usize),
            _ => {
                return Err(Problem::invalid(
                    "itemsPerPage",
                    "Give a whole number from 1, or -1 for all.",
                ));
            }
        };
        Ok(Self { number, size })
    }

    /// Returns the positions to read, counted from 0. They are never more than a page may hold.
    pub fn positions(&self) -> Range<usize> {
        let start = self.start().min(i32::MAX as usize);
        start..start + self.size.unwrap_or(MAX_ITEMS).min(MAX_ITEMS)
    }

    fn start(&self) -> usize {
        (self.number - 1).saturating_mul(self.size.unwrap_or(usize::MAX))
    }

    /// Builds the page from what was read at [`Self::positions`]. It refuses one that would be cut short.
    pub fn page<T>(&self, excerpt: Excerpt<T>, to_json: impl Fn(T) -> Value) -> Result<Value> {
        let Excerpt { items, total } = excerpt;
        let size = self.size.unwrap_or(total);
        if size.min(total.saturating_sub(self.start())) > MAX_ITEMS {
            let reason = format!(
                "There are {total} items, and a page holds up to {MAX_ITEMS}. Ask for them in pages."
            );
            return Err(Problem::invalid("itemsPerPage", &reason));
        }
        let pagination = json!({
            "currentPage": self.number,
            "pagesCount": total.div_ceil(size.max(1)).max(1),
            "itemsPerPage": size,
            "itemsInCurrentPage": items.len(),
            "totalItems": total,
        });
        let data: Vec<Value> = items.into_iter().map(to_json).collect();
        Ok(json!({"data": data, "pagination": pagination}))
    }

    /// Builds the page from a whole list.
    pub fn page_of_all<T>(&self, all: Vec<T>, to_json: impl Fn(T) -> Value) -> Result<Value> {
        let total = all.len();
        let positions = self.positions();
        let items = all
            .into_iter()
            .skip(positions.start)
            .take(positions.len())
            .collect();
        self.page(Excerpt { items, total }, to_json)
    }
}

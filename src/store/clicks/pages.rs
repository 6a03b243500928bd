//! Finds pages in the tables that hold numbered, sorted lists: a workspace's roll-ups of links have
//! a list for each day, and a day's visitors have one for each generation.
//!
//! A row is a *page* of a few kilobytes. It has the keys after those of the page before it, up to
//! its `last_key`. So a thousand neighbours cost a few rows, and a single key costs one small row.

use crate::model::accounts::WorkspaceId;
use crate::store::db::query::{Query, Value, query};
use crate::store::{Connection, Result};

/// The `last_key` of a list's last page, which takes all keys that no other page has.
pub(super) const END_KEY: i64 = i64::MAX;
/// Whoever changes pages does so for this many keys at a time, which bounds the pages in memory.
pub const KEYS_PER_READ: usize = 1024;

/// The part of a table of pages that belongs to one workspace or day.
#[derive(Clone, Copy)]
pub(super) enum PagedTable {
    LinkRollups(WorkspaceId),
    Visitors { day: i64 },
}

impl PagedTable {
    /// Returns the table's name, with the start of a `WHERE` clause for the list `lists.value`.
    fn pages_of_list(self) -> &'static str {
        match self {
            Self::LinkRollups(_) => "link_rollups WHERE workspace_id = $1 AND day = lists.value",
            Self::Visitors { .. } => "visitor_pages WHERE day = $1 AND generation = lists.value",
        }
    }

    /// Returns an expression for the `last_key` of the page that has `key`.
    fn page_with(self, key: &str) -> String {
        let pages = self.pages_of_list();
        format!("(SELECT MIN(last_key) FROM {pages} AND last_key >= {key})")
    }

    /// Builds a query for `columns` of the pages that meet `condition`. That is given `$3` onwards.
    fn select_where(self, db: &Connection, columns: &str, lists: &[i64], condition: &str) -> Query {
        let list_table = db.integer_table("$2", "lists");
        let pages = format!("{} AND {condition}", self.pages_of_list());
        // Both forms leave the planner no choice but to look up one list after the other.
        let sql = if db.is_postgres() {
            format!(
                "SELECT page.* FROM {list_table}
                 CROSS JOIN LATERAL (SELECT {columns} FROM {pages} OFFSET 0) AS page"
            )
        } else {
            format!("SELECT {columns} FROM {list_table} CROSS JOIN {pages}")
        };
        let owner = match self {
            Self::LinkRollups(workspace) => workspace.0,
            Self::Visitors { day } => day,
        };
        query(sql)
            .bind(owner)
            .bind(Value::integers(lists.iter().copied()))
    }

    /// Builds a query for the pages from the one that has the key `first` to the one with `last`.
    pub fn select_range(
        self,
        db: &Connection,
        columns: &str,
        lists: &[i64],
        first: i64,
        last: i64,
    ) -> Query {
        let condition = format!("last_key BETWEEN $3 AND {}", self.page_with("$4"));
        self.select_where(db, columns, lists, &condition)
            .bind(first)
            .bind(last)
    }

    /// Builds a query for at least those pages that have one of the sorted keys in one of the lists.
    /// It takes all pages from the first key to the last, unless those outnumber the keys.
    pub async fn select(
        self,
        db: &mut Connection,
        columns: &str,
        lists: &[i64],
        keys: &[i64],
    ) -> Result<Query> {
        let first = keys.first().copied().unwrap_or(END_KEY);
        let last = keys.last().copied().unwrap_or(END_KEY);
        let lookups = (keys.len() * lists.len()) as i64;
        let has_more_pages = first != last && {
            let pages = self.select_range(db, "last_key", lists, first, last);
            pages.sql(" LIMIT 1 OFFSET ").value(lookups).any(db).await?
        };
        if !has_more_pages {
            return Ok(self.select_range(db, columns, lists, first, last));
        }
        let key_table = db.integer_table("$3", "keys");
        let wanted = format!("SELECT {} FROM {key_table}", self.page_with("keys.value"));
        let condition = if db.is_postgres() {
            format!("last_key = ANY(ARRAY({wanted}))")
        } else {
            format!("last_key IN ({wanted})")
        };
        let select = self.select_where(db, columns, lists, &condition);
        Ok(select.bind(Value::integers(keys.iter().copied())))
    }
}

/// A page together with the items whose keys belong into it.
pub(super) struct PageItems<'a, Page, Item> {
    /// The stored page, or `None` if the list has none yet.
    pub page: Option<&'a Page>,
    pub last_key: i64,
    pub items: &'a [Item],
}

/// Divides sorted items among the sorted pages that were selected for their keys. Pages that get no
/// item are left out.
pub(super) fn divide<'a, Page, Item>(
    pages: &'a [Page],
    last_key_of: impl Fn(&Page) -> i64,
    mut items: &'a [Item],
    key_of: impl Fn(&Item) -> i64,
) -> Vec<PageItems<'a, Page, Item>> {
    let mut divided = Vec::new();
    while let Some(first) = items.first() {
        let page = pages.get(pages.partition_point(|page| last_key_of(page) < key_of(first)));
        let last_key = page.map_or(END_KEY, &last_key_of);
        let (in_page, rest) =
            items.split_at(items.partition_point(|item| key_of(item) <= last_key));
        divided.push(PageItems {
            page,
            last_key,
            items: in_page,
        });
        items = rest;
    }
    divided
}

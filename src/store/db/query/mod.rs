//! A small SQL builder. A statement is written once, with `$1` placeholders, and runs on either
//! SQLite or Postgres.

mod insert;
mod row;
mod run;
mod value;

use std::fmt::Write;

pub use self::insert::{insert_rows, insert_statements, named_insert_statements};
pub use self::row::Row;
pub use self::run::statements_run;
pub use self::value::{Column, Value, column};

/// The most values in an `IN` list, and the most rows in one `INSERT`. Both are sized in powers of
/// two, so that there are few distinct statements and they stay prepared.
pub const MAX_ROWS: usize = 256;

/// A SQL statement together with the values for its placeholders.
///
/// The text must only ever be put together from literals and placeholders, never from user input.
pub struct Query {
    sql: String,
    values: Vec<Value>,
}

/// Starts a statement with the given text.
pub fn query(sql: impl Into<String>) -> Query {
    Query {
        sql: sql.into(),
        values: Vec::new(),
    }
}

impl Query {
    /// Supplies the value for the next placeholder number: first `$1`, then `$2`, and so on.
    pub fn bind(mut self, value: impl Into<Value>) -> Self {
        self.values.push(value.into());
        self
    }

    /// Appends SQL text as it is, without adding a space.
    pub fn sql(mut self, sql: &str) -> Self {
        self.sql.push_str(sql);
        self
    }

    /// Appends a new placeholder and binds `value` to it.
    pub fn value(self, value: impl Into<Value>) -> Self {
        let mut query = self.bind(value);
        // Writing to a `String` cannot fail.
        let _ = write!(query.sql, "${}", query.values.len());
        query
    }

    /// Appends the parenthesised list for an `IN`. An empty list matches nothing.
    ///
    /// The last value is repeated until the length is a power of two (see [`MAX_ROWS`]).
    pub fn list<V: Into<Value> + Clone>(self, values: impl IntoIterator<Item = V>) -> Self {
        let mut values: Vec<V> = values.into_iter().collect();
        let Some(last) = values.last().cloned() else {
            return self.sql("(NULL)");
        };
        values.resize(values.len().next_power_of_two(), last);
        self.tuple(values)
    }

    /// Appends `($1, $2, …)`.
    pub fn tuple(mut self, values: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        let mut separator = "(";
        for value in values {
            self = self.sql(separator).value(value);
            separator = ", ";
        }
        self.sql(")")
    }

    /// Appends `a = $1, b = $2, …`.
    pub fn assignments(mut self, columns: Vec<Column>) -> Self {
        let mut separator = "";
        for Column { name, value } in columns {
            self = self.sql(separator).sql(name).sql(" = ").value(value);
            separator = ", ";
        }
        self
    }

    /// Appends ` VALUES (…), (…)`.
    pub(super) fn values_clause(
        mut self,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Into<Value>>>,
    ) -> Self {
        let mut separator = " VALUES ";
        for row in rows {
            self = self.sql(separator).tuple(row);
            separator = ", ";
        }
        self
    }
}

//! Reading the columns of a result row, whichever database it came from.

use std::str::FromStr;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{Decode, Postgres, Row as _, Sqlite, Type};

use crate::model::time;
use crate::store::Result;

/// A result row from either database.
pub enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
}

impl Row {
    /// Reads a column as any type that both databases can decode.
    pub fn get<T>(&self, column: &str) -> Result<T>
    where
        T: Type<Sqlite>
            + Type<Postgres>
            + for<'r> Decode<'r, Sqlite>
            + for<'r> Decode<'r, Postgres>,
    {
        match self {
            Self::Sqlite(row) => row.try_get(column),
            Self::Postgres(row) => row.try_get(column),
        }
    }

    /// Borrows a binary column without copying it.
    pub fn bytes(&self, column: &str) -> Result<&[u8]> {
        match self {
            Self::Sqlite(row) => row.try_get(column),
            Self::Postgres(row) => row.try_get(column),
        }
    }

    /// Deserializes a column of JSON text. NULL becomes `None`.
    pub fn json<T: DeserializeOwned>(&self, column: &str) -> Result<Option<T>> {
        self.get::<Option<String>>(column)?
            .map(|text| serde_json::from_str(&text).map_err(sqlx::Error::decode))
            .transpose()
    }

    /// Splits a column of integers that `string_agg` has joined with commas. That is far cheaper
    /// than a row for each. NULL stands for the empty list.
    pub fn integers(&self, column: &str) -> Result<Vec<i64>> {
        let joined = self.get::<Option<String>>(column)?.unwrap_or_default();
        joined
            .split_terminator(',')
            .map(|number| number.parse().map_err(sqlx::Error::decode))
            .collect()
    }

    /// Parses a text column, typically the name of an enum variant.
    pub fn parse<T: FromStr<Err = crate::Error>>(&self, column: &str) -> Result<T> {
        self.get::<String>(column)?
            .parse()
            .map_err(sqlx::Error::decode)
    }

    /// Reads a column of Unix seconds.
    pub fn time(&self, column: &str) -> Result<Timestamp> {
        self.get(column).map(time::from_second)
    }

    /// Reads a column of Unix seconds that may be NULL.
    pub fn optional_time(&self, column: &str) -> Result<Option<Timestamp>> {
        Ok(self.get::<Option<i64>>(column)?.map(time::from_second))
    }
}

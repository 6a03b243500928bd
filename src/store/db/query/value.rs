//! The values that can be bound to a statement's placeholders.

use std::fmt::Write;

use jiff::Timestamp;
use serde::Serialize;

use crate::store::Result;

/// A value for a placeholder. NULL has a type, since Postgres needs one.
#[derive(Clone, Debug)]
pub enum Value {
    Integer(Option<i64>),
    Boolean(bool),
    Text(Option<String>),
    Bytes(Option<Vec<u8>>),
}

impl Value {
    /// Serializes `value` as JSON text. `None` becomes NULL.
    pub fn json(value: Option<&impl Serialize>) -> Result<Self> {
        value
            .map(serde_json::to_string)
            .transpose()
            .map(Self::Text)
            .map_err(|error| sqlx::Error::Encode(error.into()))
    }

    /// Joins any number of integers into one value, for `Connection::integer_table`. That is far
    /// cheaper than a placeholder for each.
    pub fn integers(numbers: impl IntoIterator<Item = i64>) -> Self {
        let mut text = String::new();
        for number in numbers {
            // Writing to a `String` cannot fail.
            let _ = write!(text, "{number},");
        }
        text.pop();
        Self::Text(Some(text))
    }

    /// Serializes `value` as JSON text, but stores NULL for the default, which most rows have.
    pub fn json_unless_default<T: Serialize + Default + PartialEq>(value: &T) -> Result<Self> {
        if *value == T::default() {
            return Ok(Self::Text(None));
        }
        Self::json(Some(value))
    }
}

/// Implements `From<$source> for Value` once for each line.
macro_rules! value_from {
    ($($source:ty => |$value:ident| $conversion:expr;)*) => {$(
        impl From<$source> for Value {
            fn from($value: $source) -> Self {
                $conversion
            }
        }
    )*};
}

value_from! {
    i64 => |number| Self::Integer(Some(number));
    Option<i64> => |number| Self::Integer(number);
    bool => |flag| Self::Boolean(flag);
    Timestamp => |time| Some(time).into();
    Option<Timestamp> => |time| Self::Integer(time.map(Timestamp::as_second));
    &str => |text| Some(text).into();
    // Postgres rejects text that contains NUL, so it is replaced by another control character. No
    // stored text contains a NUL, so a lookup for such text rightly finds nothing.
    Option<&str> => |text| Self::Text(text.map(|text| text.replace('\0', "\u{1}")));
    Vec<u8> => |bytes| Self::Bytes(Some(bytes));
    &[u8] => |bytes| Some(bytes).into();
    Option<&[u8]> => |bytes| Self::Bytes(bytes.map(<[u8]>::to_vec));
}

/// A value together with the name of its column, so that the two cannot get out of step.
pub struct Column {
    pub(super) name: &'static str,
    pub(super) value: Value,
}

/// Pairs a column's name with the value to write to it.
pub fn column(name: &'static str, value: impl Into<Value>) -> Column {
    Column {
        name,
        value: value.into(),
    }
}

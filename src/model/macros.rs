//! Macros that define two common kinds of small type: row ids, and enums of named choices.
//!
//! Both derive `ToSchema`, so a doc comment that is passed to them appears in the OpenAPI document.

/// Defines a newtype for a table's integer id, which the API reads and writes as a string.
///
/// Text that is not a number parses to a "not found" error, since no row can have it as its id.
macro_rules! id_type {
    ($(#[$attribute:meta])* $name:ident) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        #[serde(into = "String", try_from = "String")]
        #[schema(value_type = String)]
        pub struct $name(pub i64);

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(formatter)
            }
        }

        impl std::str::FromStr for $name {
            type Err = crate::Error;

            fn from_str(text: &str) -> crate::Result<Self> {
                text.parse().map(Self).map_err(|_| crate::Error::not_found())
            }
        }

        impl From<$name> for String {
            fn from(id: $name) -> Self {
                id.to_string()
            }
        }

        impl TryFrom<String> for $name {
            type Error = &'static str;

            fn try_from(text: String) -> std::result::Result<Self, Self::Error> {
                text.parse().map_err(|_| "an id")
            }
        }
    };
}

/// Defines an enum whose variants have the same names in forms, the API and the database.
///
/// For example, `Role in "role" { Viewer = "viewer", }` defines `Role::Viewer`. Parsing an unknown
/// name fails with an error about the input `role`. Variants compare in the order of definition.
macro_rules! choice_type {
    (
        $(#[$attribute:meta])*
        $name:ident in $field:literal {
            $($(#[$variant_attribute:meta])* $variant:ident = $text:tt,)*
        }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        $(#[$attribute])*
        pub enum $name {
            $($(#[$variant_attribute])* #[serde(rename = $text)] $variant,)*
        }

        impl $name {
            /// Every variant, in the order of definition.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Returns the variant's name in forms, the API and the database.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl std::str::FromStr for $name {
            type Err = crate::Error;

            fn from_str(text: &str) -> crate::Result<Self> {
                match text {
                    $($text => Ok(Self::$variant),)*
                    _ => {
                        let choices = [$($text),*].join(", ");
                        Err(crate::Error::not_a_choice($field, &choices))
                    }
                }
            }
        }
    };
}

pub(crate) use {choice_type, id_type};

//! Macros for the two kinds of small type that many subjects have: ids and choices.

/// A row's number, which the API reads and writes as a string.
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

/// An enum whose variants have the same names in forms, the API and the database. A wrong name is
/// refused as a fault of the input `$field`.
macro_rules! choice_type {
    ($(#[$attribute:meta])* $name:ident in $field:literal { $($(#[$note:meta])* $variant:ident = $text:tt,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        $(#[$attribute])*
        pub enum $name {
            $($(#[$note])* #[serde(rename = $text)] $variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl std::str::FromStr for $name {
            type Err = crate::Error;

            fn from_str(text: &str) -> crate::Result<Self> {
                let unknown = || crate::message!("not-a-choice", choices = [$($text),*].join(", "));
                (Self::ALL.iter().copied().find(|choice| choice.name() == text))
                    .ok_or_else(|| crate::Error::invalid($field, unknown()))
            }
        }
    };
}

pub(crate) use {choice_type, id_type};

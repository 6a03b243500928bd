//! Where the database is, as the setting `--database-url` gives it.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use sqlx::postgres::PgConnectOptions;

/// The SQLite file or the Postgres server that holds the data.
#[derive(Clone)]
pub enum DatabaseLocation {
    Sqlite(PathBuf),
    Postgres {
        options: Box<PgConnectOptions>,
        /// The most connections that this process may open. `None` chooses a number.
        max_connections: Option<u32>,
    },
}

impl FromStr for DatabaseLocation {
    type Err = String;

    /// Parses a database URL. The error never quotes the text, which may hold a password.
    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once(':') {
            Some(("postgres" | "postgresql", _)) => match text.parse::<PgConnectOptions>() {
                Ok(options) => Ok(Self::Postgres {
                    options: Box::new(options),
                    max_connections: None,
                }),
                Err(error) => Err(error.to_string()),
            },
            Some(("sqlite", path)) if is_plain_file_path(path) => {
                Ok(Self::Sqlite(path.strip_prefix("//").unwrap_or(path).into()))
            }
            _ => Err("expected postgres://USER:PASSWORD@HOST/DATABASE or sqlite:FILE".to_owned()),
        }
    }
}

/// Returns whether the text after `sqlite:` names a file, and has no query parameters.
fn is_plain_file_path(path: &str) -> bool {
    !matches!(path, "" | "//" | ":memory:") && !path.contains('?')
}

/// The location is shown without the password.
impl fmt::Display for DatabaseLocation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => {
                let absolute = std::path::absolute(path);
                write!(formatter, "{}", absolute.as_ref().unwrap_or(path).display())
            }
            Self::Postgres { options, .. } => {
                let host = options.get_host();
                let port = options.get_port();
                let database = options.get_database().unwrap_or_default();
                write!(formatter, "postgres://{host}:{port}/{database}")
            }
        }
    }
}

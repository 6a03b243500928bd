//! Finding, connecting to and migrating the database.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::{fmt, io};

use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection as _, SqlSafeStr};

use super::errors::{explain, obstacle_behind};
use super::postgres::Postgres;
use super::sqlite::{self, SqliteFile};
use super::{ACQUIRE_TIMEOUT, Backend};
use crate::store::Store;

/// Each migration's name, and its text for SQLite and for Postgres. Its version is its place here.
const MIGRATIONS: &[(&str, &str, &str)] = &[
    (
        "initial",
        include_str!("../../../migrations/sqlite/0001_initial.sql"),
        include_str!("../../../migrations/postgres/0001_initial.sql"),
    ),
    (
        "right results",
        include_str!("../../../migrations/sqlite/0002_right_results.sql"),
        include_str!("../../../migrations/postgres/0002_right_results.sql"),
    ),
];

const SELECT_APPLIED: &str =
    "SELECT version, checksum FROM _sqlx_migrations WHERE success ORDER BY version";

/// The version and the checksum of each migration that a database has had, in order.
type Applied = Vec<(i64, Vec<u8>)>;

#[derive(Clone)]
pub enum DatabaseLocation {
    Sqlite(PathBuf),
    Postgres(Box<PgConnectOptions>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfMissing {
    Create,
    Fail,
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("there is no Duan database; `duan serve` or `duan user add` creates one")]
    Missing,
    #[error(
        "it was written by a newer release of Duan (schema {found}; this release knows up to {known}) \
         and was left untouched. Upgrade Duan to open it"
    )]
    Newer { found: i64, known: usize },
    #[error(
        "it must be set up or upgraded for this release of Duan, which needs to write to it, but {}",
        explain(.0)
    )]
    CannotMigrate(sqlx::Error),
    #[error("{0}")]
    Files(io::Error),
    #[error("{}", explain(.0))]
    Database(sqlx::Error),
    #[error("{0}")]
    Migration(MigrateError),
}

impl From<MigrateError> for OpenError {
    fn from(error: MigrateError) -> Self {
        match error {
            MigrateError::Execute(cause) | MigrateError::ExecuteMigration(cause, _)
                if obstacle_behind(&cause).is_some() =>
            {
                Self::CannotMigrate(cause)
            }
            other => Self::Migration(other),
        }
    }
}

impl FromStr for DatabaseLocation {
    type Err = String;

    /// The error never quotes the text, which may hold a password.
    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once(':') {
            Some(("postgres" | "postgresql", _)) => match text.parse::<PgConnectOptions>() {
                Ok(options) => Ok(Self::Postgres(Box::new(options))),
                Err(error) => Err(error.to_string()),
            },
            Some(("sqlite", path))
                if !matches!(path, "" | "//" | ":memory:") && !path.contains('?') =>
            {
                Ok(Self::Sqlite(path.strip_prefix("//").unwrap_or(path).into()))
            }
            _ => Err("expected postgres://USER:PASSWORD@HOST/DATABASE or sqlite:FILE".to_owned()),
        }
    }
}

/// Without the password.
impl fmt::Display for DatabaseLocation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => {
                write!(
                    formatter,
                    "{}",
                    std::path::absolute(path).as_ref().unwrap_or(path).display()
                )
            }
            Self::Postgres(options) => {
                let (host, port) = (options.get_host(), options.get_port());
                write!(
                    formatter,
                    "postgres://{host}:{port}/{}",
                    options.get_database().unwrap_or_default()
                )
            }
        }
    }
}

impl Store {
    /// Connects, and brings the schema up to date. If it is so already, nothing needs to be writable.
    pub async fn open(
        location: &DatabaseLocation,
        if_missing: IfMissing,
    ) -> Result<Self, OpenError> {
        let backend = match location {
            DatabaseLocation::Sqlite(path) => {
                Backend::Sqlite(Arc::new(open_sqlite(path, if_missing).await?))
            }
            DatabaseLocation::Postgres(options) => {
                Backend::Postgres(open_postgres(options, if_missing).await?)
            }
        };
        Ok(Self::new(backend))
    }
}

async fn open_sqlite(path: &Path, if_missing: IfMissing) -> Result<SqliteFile, OpenError> {
    if !path.exists() {
        if if_missing == IfMissing::Fail {
            return Err(OpenError::Missing);
        }
        sqlite::open_private_file(path).map_err(OpenError::Files)?;
    }
    let migrator = migrator(|(_, sqlite, _)| sqlite);
    if let Err(cause) = sqlite::check_room(path) {
        return open_sqlite_without_room(path, &migrator, if_missing, cause.into()).await;
    }

    let file = SqliteFile::new(path);
    let options = sqlite::options(path);
    // Reading an empty file could get in the way of a process that is just setting it up.
    let is_empty = fs::metadata(path).map_err(OpenError::Files)?.len() == 0;
    if is_empty || !is_current(&applied_in_sqlite(&options).await?, &migrator, if_missing)? {
        // sqlx takes no lock on SQLite, and a server and a command may start at the same moment.
        let _lock = lock_beside(path).await.map_err(OpenError::Files)?;
        if !is_current(&applied_in_sqlite(&options).await?, &migrator, if_missing)? {
            migrator.run(&file.writer.pool).await?;
        }
    }
    // Connecting puts the file into WAL mode, and claims the room for the log's index.
    file.writer
        .pool
        .acquire()
        .await
        .map_err(OpenError::Database)?;
    Ok(file)
}

async fn open_sqlite_without_room(
    path: &Path,
    migrator: &Migrator,
    if_missing: IfMissing,
    cause: sqlx::Error,
) -> Result<SqliteFile, OpenError> {
    sqlite::create_missing_index(path).map_err(|error| OpenError::Database(error.into()))?;
    let applied = applied_in_sqlite(&sqlite::fallback_options(path)).await?;
    if !is_current(&applied, migrator, if_missing)? {
        return Err(OpenError::CannotMigrate(cause));
    }
    tracing::warn!(
        cause = explain(&cause),
        "the database can only be read for now"
    );
    Ok(SqliteFile::without_room(path))
}

async fn open_postgres(
    options: &PgConnectOptions,
    if_missing: IfMissing,
) -> Result<Postgres, OpenError> {
    let options = options.clone().disable_statement_logging();
    let migrator = migrator(|(_, _, postgres)| postgres);
    let applied = applied_in_postgres(&options)
        .await
        .map_err(OpenError::Database)?;
    if !is_current(&applied, &migrator, if_missing)? {
        // On a connection that waits for as long as another node's migration takes.
        let patient = PgPoolOptions::new()
            .max_connections(1)
            .connect_lazy_with(options.clone());
        migrator.run(&patient).await?;
        patient.close().await;
    }
    Ok(Postgres::new(&options))
}

async fn applied_in_sqlite(options: &SqliteConnectOptions) -> Result<Applied, OpenError> {
    let read = async {
        let mut connection = options.connect().await?;
        let has_table =
            "SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = '_sqlx_migrations')";
        let applied: Applied = match sqlx::query_scalar(has_table)
            .fetch_one(&mut connection)
            .await?
        {
            true => {
                sqlx::query_as(SELECT_APPLIED)
                    .fetch_all(&mut connection)
                    .await?
            }
            false => Vec::new(),
        };
        connection.close().await.map(|()| applied)
    };
    read.await.map_err(OpenError::Database)
}

/// On a connection of its own: a pool would hide the cause of a failure behind its timeout.
async fn applied_in_postgres(options: &PgConnectOptions) -> sqlx::Result<Applied> {
    let connecting = tokio::time::timeout(ACQUIRE_TIMEOUT, options.connect()).await;
    let mut connection = connecting.map_err(|_| io::Error::from(io::ErrorKind::TimedOut))??;
    let has_table = "SELECT to_regclass('_sqlx_migrations') IS NOT NULL";
    let applied: Applied = match sqlx::query_scalar(has_table)
        .fetch_one(&mut connection)
        .await?
    {
        true => {
            sqlx::query_as(SELECT_APPLIED)
                .fetch_all(&mut connection)
                .await?
        }
        false => Vec::new(),
    };
    connection.close().await.map(|()| applied)
}

/// Whether the database has had exactly this release's migrations. Fails if it must be left alone.
fn is_current(
    applied: &Applied,
    migrator: &Migrator,
    if_missing: IfMissing,
) -> Result<bool, OpenError> {
    let known = MIGRATIONS.len();
    match applied.last() {
        None if if_missing == IfMissing::Fail => Err(OpenError::Missing),
        Some(&(found, _)) if found > known as i64 => Err(OpenError::Newer { found, known }),
        _ => {
            let wanted = migrator
                .iter()
                .map(|migration| (migration.version, &*migration.checksum));
            Ok(wanted.eq(applied
                .iter()
                .map(|(version, checksum)| (*version, checksum.as_slice()))))
        }
    }
}

fn migrator(dialect: fn((&str, &'static str, &'static str)) -> &'static str) -> Migrator {
    let migrations = (1..).zip(MIGRATIONS).map(|(version, &migration)| {
        Migration::new(
            version,
            migration.0.into(),
            MigrationType::Simple,
            dialect(migration).into_sql_str(),
            false,
        )
    });
    Migrator::with_migrations(migrations.collect())
}

/// The lock lasts until the file is dropped.
async fn lock_beside(path: &Path) -> io::Result<File> {
    let file = sqlite::open_private_file(&sqlite::lock_path(path))?;
    tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await?
}

//! Opening the database: connecting to it, and bringing its schema up to date.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use sqlx::ConnectOptions;
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};

use super::errors::{describe_error, is_postgres_away, obstacle_behind};
use super::location::DatabaseLocation;
use super::migrations::{
    Dialect, is_sqlite_up_to_date, is_up_to_date, lock_for_migration, migrate, migrator,
    read_postgres_schema,
};
use super::postgres::{self, FirstConnection, PostgresBackend};
use super::purpose::{MIN_CONNECTIONS, PoolSizes};
use super::sqlite::{self, SqliteBackend};
use super::{Backend, sqlite_files};
use crate::store::Store;

/// What [`Store::open`] does if there is no Duan database at the location, or one of an earlier
/// release. Such a database may still be in use by that release, and may have no backup yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpenMode {
    /// Fails in both cases.
    AsItIs,
    /// Creates a missing database. It fails for an earlier release's, unless that has no users.
    Create,
    /// Upgrades an earlier release's database, and fails if there is none.
    Upgrade,
    CreateOrUpgrade,
}

impl OpenMode {
    pub(super) fn creates(self) -> bool {
        matches!(self, Self::Create | Self::CreateOrUpgrade)
    }
}

/// The reason why the database could not be opened, worded for the operator.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("there is no Duan database; `duan serve` or `duan user add` creates one")]
    Missing,
    #[error(
        "it is from an earlier release of Duan, and was left untouched. \
         Back it up with that release, and then let `duan serve` upgrade it"
    )]
    Outdated,
    #[error(
        "it was written by a newer release of Duan \
         (schema {found}; this release knows up to {known}) \
         and was left untouched. Upgrade Duan to open it"
    )]
    Newer { found: i64, known: usize },
    #[error(
        "it must be set up or upgraded for this release of Duan, \
         which needs to write to it, but {}",
        describe_error(.0)
    )]
    CannotMigrate(sqlx::Error),
    #[error("{0}")]
    Files(io::Error),
    #[error("{}", describe_error(.0))]
    Database(sqlx::Error),
    #[error("{0}")]
    Migration(MigrateError),
    #[error("its statistics could not be converted, which goes on at the next start: {0}")]
    Conversion(crate::Error),
}

impl OpenError {
    /// Whether Postgres did not answer or was not ready, so that a later attempt may succeed.
    pub fn is_postgres_away(&self) -> bool {
        match self {
            Self::Database(cause)
            | Self::Migration(
                MigrateError::Execute(cause) | MigrateError::ExecuteMigration(cause, _),
            ) => is_postgres_away(cause),
            _ => false,
        }
    }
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

impl Store {
    /// Connects, and brings the schema up to date. If it already is, the database need not be
    /// writable.
    pub async fn open(location: &DatabaseLocation, mode: OpenMode) -> Result<Self, OpenError> {
        match location {
            DatabaseLocation::Sqlite(path) => open_sqlite(path, mode).await,
            DatabaseLocation::Postgres {
                options,
                max_connections,
            } => open_postgres(options, *max_connections, mode).await,
        }
    }
}

async fn open_sqlite(path: &Path, mode: OpenMode) -> Result<Store, OpenError> {
    if !path.exists() {
        if !mode.creates() {
            return Err(OpenError::Missing);
        }
        sqlite_files::open_private_file(path).map_err(OpenError::Files)?;
    }
    let migrator = migrator(Dialect::Sqlite);
    if let Err(cause) = sqlite_files::check_free_space(path) {
        let backend = open_sqlite_read_only(path, &migrator, mode, cause.into()).await?;
        return Ok(Store::new(Backend::Sqlite(Arc::new(backend))));
    }

    let backend = Arc::new(SqliteBackend::new(path));
    let store = Store::new(Backend::Sqlite(backend.clone()));
    let options = sqlite::connect_options(path);
    // An empty file is not read without the lock, since that could get in the way of a process that
    // is just setting it up.
    let is_empty = fs::metadata(path).map_err(OpenError::Files)?.len() == 0;
    if is_empty || !is_sqlite_up_to_date(&options, &migrator, mode).await? {
        let writer_pool = &backend.writer.pool;
        migrate(&store, migrator, |migrator| async move {
            // sqlx takes no lock on SQLite, and a server and a command may start at one moment.
            let _lock = lock_for_migration(path).await.map_err(OpenError::Files)?;
            Ok(migrator.run(writer_pool).await?)
        })
        .await?;
    }
    // Connecting puts the file into WAL mode, and claims the disk space for the WAL index.
    let writer_pool = &backend.writer.pool;
    writer_pool.acquire().await.map_err(OpenError::Database)?;
    Ok(store)
}

/// Opens a database on a disk that is full or read-only, as `cause` tells. This fails if the schema
/// needs a migration.
async fn open_sqlite_read_only(
    path: &Path,
    migrator: &Migrator,
    mode: OpenMode,
    cause: sqlx::Error,
) -> Result<SqliteBackend, OpenError> {
    sqlite_files::create_missing_wal_index(path)
        .map_err(|error| OpenError::Database(error.into()))?;
    if !is_sqlite_up_to_date(&sqlite::fallback_options(path), migrator, mode).await? {
        return Err(OpenError::CannotMigrate(cause));
    }
    tracing::warn!(
        cause = describe_error(&cause),
        "the database can only be read for now"
    );
    Ok(SqliteBackend::with_fallback(path))
}

async fn open_postgres(
    options: &PgConnectOptions,
    max_connections: Option<u32>,
    mode: OpenMode,
) -> Result<Store, OpenError> {
    // PgBouncer refuses `extra_float_digits`, which has made no difference since Postgres 12.
    let options = options
        .clone()
        .extra_float_digits(None)
        .disable_statement_logging();
    let migrator = migrator(Dialect::Postgres);
    let FirstConnection {
        connection,
        is_pooled,
    } = postgres::connect_first(&options)
        .await
        .map_err(OpenError::Database)?;
    let schema = read_postgres_schema(connection)
        .await
        .map_err(OpenError::Database)?;
    let sizes = match max_connections {
        Some(limit) => PoolSizes::within(limit),
        None if is_pooled => PoolSizes::within(MIN_CONNECTIONS),
        None => PoolSizes::default(),
    };
    let store = Store::new(Backend::Postgres(PostgresBackend::new(
        &options, sizes, is_pooled,
    )));
    if !is_up_to_date(&schema, &migrator, mode)? {
        // Unlike the usual pools, this one sets no lock timeout, so it waits for as long as another
        // node's migration takes.
        let migration_pool = PgPoolOptions::new()
            .max_connections(1)
            .connect_lazy_with(options.clone());
        let pool = &migration_pool;
        let run = |migrator: Migrator| async move { Ok(migrator.run(pool).await?) };
        migrate(&store, migrator, run).await?;
        migration_pool.close().await;
    }
    Ok(store)
}

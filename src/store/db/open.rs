//! Opening the database: parsing its location, connecting to it, and migrating its schema.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::{fmt, io};

use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::postgres::{PgConnectOptions, PgConnection, PgPoolOptions};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection as _, SqlSafeStr};

use super::errors::{describe_error, is_postgres_away, obstacle_behind};
use super::postgres::{self, FirstConnection, PostgresBackend};
use super::purpose::{MIN_CONNECTIONS, PoolSizes};
use super::query::Row;
use super::sqlite::{self, SqliteBackend};
use super::{Backend, sqlite_files};
use crate::store::Store;
use crate::store::clicks::upgrade;
use crate::store::links::search_upgrade;

/// All migrations, oldest first. A migration's version is its position here, counted from 1.
const MIGRATIONS: &[MigrationSource] = &[
    MigrationSource {
        name: "initial",
        sqlite: include_str!("../../../migrations/sqlite/0001_initial.sql"),
        postgres: include_str!("../../../migrations/postgres/0001_initial.sql"),
    },
    MigrationSource {
        name: "right results",
        sqlite: include_str!("../../../migrations/sqlite/0002_right_results.sql"),
        postgres: include_str!("../../../migrations/postgres/0002_right_results.sql"),
    },
    MigrationSource {
        name: "import rows",
        sqlite: include_str!("../../../migrations/sqlite/0003_import_rows.sql"),
        postgres: include_str!("../../../migrations/postgres/0003_import_rows.sql"),
    },
    MigrationSource {
        name: "statistics",
        sqlite: include_str!("../../../migrations/sqlite/0004_statistics.sql"),
        postgres: include_str!("../../../migrations/postgres/0004_statistics.sql"),
    },
    MigrationSource {
        name: "drop old statistics",
        sqlite: include_str!("../../../migrations/sqlite/0005_drop_old_statistics.sql"),
        postgres: include_str!("../../../migrations/postgres/0005_drop_old_statistics.sql"),
    },
    MigrationSource {
        name: "managing links",
        sqlite: include_str!("../../../migrations/sqlite/0006_managing_links.sql"),
        postgres: include_str!("../../../migrations/postgres/0006_managing_links.sql"),
    },
    MigrationSource {
        name: "campaigns",
        sqlite: include_str!("../../../migrations/sqlite/0007_campaigns.sql"),
        postgres: include_str!("../../../migrations/postgres/0007_campaigns.sql"),
    },
    MigrationSource {
        name: "on the internet",
        sqlite: include_str!("../../../migrations/sqlite/0008_on_the_internet.sql"),
        postgres: include_str!("../../../migrations/postgres/0008_on_the_internet.sql"),
    },
];

/// The statistics of release 0.1.0 are converted just before the migration with this version.
const DROP_OLD_STATISTICS: i64 = 5;

const SELECT_APPLIED: &str = "
    SELECT version, checksum
    FROM _sqlx_migrations
    WHERE success
    ORDER BY version";

/// A migration's name, and its SQL for each database.
struct MigrationSource {
    name: &'static str,
    sqlite: &'static str,
    postgres: &'static str,
}

/// A migration that the database has recorded as applied.
struct AppliedMigration {
    version: i64,
    checksum: Vec<u8>,
}

#[derive(Clone, Copy)]
enum Dialect {
    Sqlite,
    Postgres,
}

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

/// What [`Store::open`] does if there is no Duan database at the location yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfMissing {
    Create,
    Fail,
    /// This also fails for a database of an earlier release, which may still be in use by that.
    FailAndNeverUpgrade,
}

/// The reason why the database could not be opened, worded for the operator.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("there is no Duan database; `duan serve` or `duan user add` creates one")]
    Missing,
    #[error(
        "it is from an earlier release of Duan, and was left untouched. Back it up, and `duan serve` upgrades it"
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

impl Store {
    /// Connects, and brings the schema up to date. If it already is, the database need not be
    /// writable.
    pub async fn open(
        location: &DatabaseLocation,
        if_missing: IfMissing,
    ) -> Result<Self, OpenError> {
        match location {
            DatabaseLocation::Sqlite(path) => open_sqlite(path, if_missing).await,
            DatabaseLocation::Postgres {
                options,
                max_connections,
            } => open_postgres(options, *max_connections, if_missing).await,
        }
    }
}

async fn open_sqlite(path: &Path, if_missing: IfMissing) -> Result<Store, OpenError> {
    if !path.exists() {
        if if_missing != IfMissing::Create {
            return Err(OpenError::Missing);
        }
        sqlite_files::open_private_file(path).map_err(OpenError::Files)?;
    }
    let migrator = migrator(Dialect::Sqlite);
    if let Err(cause) = sqlite_files::check_free_space(path) {
        let backend = open_sqlite_read_only(path, &migrator, if_missing, cause.into()).await?;
        return Ok(Store::new(Backend::Sqlite(Arc::new(backend))));
    }

    let backend = Arc::new(SqliteBackend::new(path));
    let store = Store::new(Backend::Sqlite(backend.clone()));
    let options = sqlite::connect_options(path);
    // An empty file is not read without the lock, since that could get in the way of a process that
    // is just setting it up.
    let is_empty = fs::metadata(path).map_err(OpenError::Files)?.len() == 0;
    if is_empty || !is_sqlite_up_to_date(&options, &migrator, if_missing).await? {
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

/// Applies the missing migrations with `run`, and converts the data of release 0.1.0 on the way.
async fn migrate<Run: Future<Output = Result<(), OpenError>>>(
    store: &Store,
    migrator: Migrator,
    run: impl Fn(Migrator) -> Run,
) -> Result<(), OpenError> {
    let earlier = migrator
        .iter()
        .filter(|each| each.version < DROP_OLD_STATISTICS);
    let mut before_conversion = Migrator::with_migrations(earlier.cloned().collect());
    // The database may have had the later ones already.
    before_conversion.set_ignore_missing(true);
    run(before_conversion).await?;
    upgrade::convert(store, DROP_OLD_STATISTICS)
        .await
        .map_err(OpenError::Conversion)?;
    search_upgrade::add_missing_destinations(store)
        .await
        .map_err(OpenError::Database)?;
    run(migrator).await
}

/// Opens a database on a disk that is full or read-only, as `cause` tells. This fails if the schema
/// needs a migration.
async fn open_sqlite_read_only(
    path: &Path,
    migrator: &Migrator,
    if_missing: IfMissing,
    cause: sqlx::Error,
) -> Result<SqliteBackend, OpenError> {
    sqlite_files::create_missing_wal_index(path)
        .map_err(|error| OpenError::Database(error.into()))?;
    if !is_sqlite_up_to_date(&sqlite::fallback_options(path), migrator, if_missing).await? {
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
    if_missing: IfMissing,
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
    let applied = applied_in_postgres(connection)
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
    if !is_up_to_date(&applied, &migrator, if_missing)? {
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

async fn is_sqlite_up_to_date(
    options: &SqliteConnectOptions,
    migrator: &Migrator,
    if_missing: IfMissing,
) -> Result<bool, OpenError> {
    let applied = applied_in_sqlite(options)
        .await
        .map_err(OpenError::Database)?;
    is_up_to_date(&applied, migrator, if_missing)
}

/// Lists the migrations that a SQLite database has had, in order.
async fn applied_in_sqlite(options: &SqliteConnectOptions) -> sqlx::Result<Vec<AppliedMigration>> {
    let mut connection = options.connect().await?;
    let select = "SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = '_sqlx_migrations')";
    let has_table: bool = sqlx::query_scalar(select)
        .fetch_one(&mut connection)
        .await?;
    let mut applied = Vec::new();
    if has_table {
        applied = sqlx::query(SELECT_APPLIED)
            .try_map(|row| read_applied(&Row::Sqlite(row)))
            .fetch_all(&mut connection)
            .await?;
    }
    connection.close().await?;
    Ok(applied)
}

/// Lists the migrations that a Postgres database has had, in order.
async fn applied_in_postgres(mut connection: PgConnection) -> sqlx::Result<Vec<AppliedMigration>> {
    let has_table: bool = sqlx::query_scalar("SELECT to_regclass('_sqlx_migrations') IS NOT NULL")
        .fetch_one(&mut connection)
        .await?;
    let mut applied = Vec::new();
    if has_table {
        applied = sqlx::query(SELECT_APPLIED)
            .try_map(|row| read_applied(&Row::Postgres(row)))
            .fetch_all(&mut connection)
            .await?;
    }
    connection.close().await?;
    Ok(applied)
}

fn read_applied(row: &Row) -> sqlx::Result<AppliedMigration> {
    Ok(AppliedMigration {
        version: row.get("version")?,
        checksum: row.get("checksum")?,
    })
}

/// Returns whether the database has had exactly this release's migrations. Fails if it must be left
/// alone, because it is newer than this release, or is empty and must not be created.
fn is_up_to_date(
    applied: &[AppliedMigration],
    migrator: &Migrator,
    if_missing: IfMissing,
) -> Result<bool, OpenError> {
    if applied.is_empty() && if_missing != IfMissing::Create {
        return Err(OpenError::Missing);
    }
    let known = MIGRATIONS.len();
    if let Some(newest) = applied.last()
        && newest.version > known as i64
    {
        return Err(OpenError::Newer {
            found: newest.version,
            known,
        });
    }
    if applied.len() < known && if_missing == IfMissing::FailAndNeverUpgrade {
        return Err(OpenError::Outdated);
    }
    let all_match = migrator.iter().zip(applied).all(|(expected, actual)| {
        expected.version == actual.version && *expected.checksum == *actual.checksum
    });
    Ok(applied.len() == known && all_match)
}

fn migrator(dialect: Dialect) -> Migrator {
    let migrations = (1..).zip(MIGRATIONS).map(|(version, source)| {
        let sql = match dialect {
            Dialect::Sqlite => source.sqlite,
            Dialect::Postgres => source.postgres,
        };
        let runs_outside_transaction = false;
        Migration::new(
            version,
            source.name.into(),
            MigrationType::Simple,
            sql.into_sql_str(),
            runs_outside_transaction,
        )
    });
    Migrator::with_migrations(migrations.collect())
}

/// Waits for the lock file beside a SQLite database. The lock lasts until the file is dropped.
async fn lock_for_migration(path: &Path) -> io::Result<File> {
    let file = sqlite_files::open_private_file(&sqlite_files::lock_path(path))?;
    tokio::task::spawn_blocking(move || {
        file.lock()?;
        Ok(file)
    })
    .await?
}

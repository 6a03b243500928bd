//! The migrations: which there are, which a database has had, and applying the rest.

use std::fs::File;
use std::io;
use std::path::Path;

use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::postgres::PgConnection;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection as _, SqlSafeStr};

use super::open::{OpenError, OpenMode};
use super::query::Row;
use super::sqlite_files;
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
        name: "forms and webhooks",
        sqlite: include_str!("../../../migrations/sqlite/0002_forms_and_webhooks.sql"),
        postgres: include_str!("../../../migrations/postgres/0002_forms_and_webhooks.sql"),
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
        name: "certificates and alerts",
        sqlite: include_str!("../../../migrations/sqlite/0008_certificates_and_alerts.sql"),
        postgres: include_str!("../../../migrations/postgres/0008_certificates_and_alerts.sql"),
    },
];

/// The statistics of release 0.1.0 are converted just before the migration with this version.
const DROP_OLD_STATISTICS: i64 = 5;

const SELECT_APPLIED: &str = "
    SELECT version, checksum
    FROM _sqlx_migrations
    WHERE success
    ORDER BY version";

const SELECT_HAS_USERS: &str = "SELECT EXISTS (SELECT 1 FROM users)";

/// A migration's name, and its SQL for each database.
struct MigrationSource {
    name: &'static str,
    sqlite: &'static str,
    postgres: &'static str,
}

/// How far a database has been set up.
#[derive(Default)]
pub(super) struct Schema {
    /// The migrations that it has had, in order.
    applied: Vec<AppliedMigration>,
    has_users: bool,
}

/// A migration that the database has recorded as applied.
struct AppliedMigration {
    version: i64,
    checksum: Vec<u8>,
}

#[derive(Clone, Copy)]
pub(super) enum Dialect {
    Sqlite,
    Postgres,
}

/// Applies the missing migrations with `run`, and converts the data of release 0.1.0 on the way.
pub(super) async fn migrate<Run: Future<Output = Result<(), OpenError>>>(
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

pub(super) async fn is_sqlite_up_to_date(
    options: &SqliteConnectOptions,
    migrator: &Migrator,
    mode: OpenMode,
) -> Result<bool, OpenError> {
    let schema = read_sqlite_schema(options)
        .await
        .map_err(OpenError::Database)?;
    is_up_to_date(&schema, migrator, mode)
}

async fn read_sqlite_schema(options: &SqliteConnectOptions) -> sqlx::Result<Schema> {
    let mut connection = options.connect().await?;
    let select = "SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = '_sqlx_migrations')";
    let has_table: bool = sqlx::query_scalar(select)
        .fetch_one(&mut connection)
        .await?;
    let mut schema = Schema::default();
    if has_table {
        schema.applied = sqlx::query(SELECT_APPLIED)
            .try_map(|row| read_applied(&Row::Sqlite(row)))
            .fetch_all(&mut connection)
            .await?;
    }
    if !schema.applied.is_empty() {
        schema.has_users = sqlx::query_scalar(SELECT_HAS_USERS)
            .fetch_one(&mut connection)
            .await?;
    }
    connection.close().await?;
    Ok(schema)
}

pub(super) async fn read_postgres_schema(mut connection: PgConnection) -> sqlx::Result<Schema> {
    let has_table: bool = sqlx::query_scalar("SELECT to_regclass('_sqlx_migrations') IS NOT NULL")
        .fetch_one(&mut connection)
        .await?;
    let mut schema = Schema::default();
    if has_table {
        schema.applied = sqlx::query(SELECT_APPLIED)
            .try_map(|row| read_applied(&Row::Postgres(row)))
            .fetch_all(&mut connection)
            .await?;
    }
    if !schema.applied.is_empty() {
        schema.has_users = sqlx::query_scalar(SELECT_HAS_USERS)
            .fetch_one(&mut connection)
            .await?;
    }
    connection.close().await?;
    Ok(schema)
}

fn read_applied(row: &Row) -> sqlx::Result<AppliedMigration> {
    Ok(AppliedMigration {
        version: row.get("version")?,
        checksum: row.get("checksum")?,
    })
}

/// Returns whether the database has had exactly this release's migrations. Fails if it must be left
/// alone, because it is newer than this release, or because `mode` says so.
pub(super) fn is_up_to_date(
    schema: &Schema,
    migrator: &Migrator,
    mode: OpenMode,
) -> Result<bool, OpenError> {
    let applied = &schema.applied;
    if applied.is_empty() && !mode.creates() {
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
    let may_migrate = match mode {
        OpenMode::AsItIs => false,
        // Another process may be in the middle of creating it.
        OpenMode::Create => !schema.has_users,
        OpenMode::Upgrade | OpenMode::CreateOrUpgrade => true,
    };
    if applied.len() < known && !may_migrate {
        return Err(OpenError::Outdated);
    }
    let all_match = migrator.iter().zip(applied).all(|(expected, actual)| {
        expected.version == actual.version && *expected.checksum == *actual.checksum
    });
    Ok(applied.len() == known && all_match)
}

pub(super) fn migrator(dialect: Dialect) -> Migrator {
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
pub(super) async fn lock_for_migration(path: &Path) -> io::Result<File> {
    let file = sqlite_files::open_private_file(&sqlite_files::lock_path(path))?;
    tokio::task::spawn_blocking(move || {
        file.lock()?;
        Ok(file)
    })
    .await?
}

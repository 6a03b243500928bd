//! Makes a database as release 0.1.0 left it.

use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{PgPool, SqlSafeStr, SqlitePool};

use super::database::{Database, Engine};

/// Creates an empty database with only the first migration applied.
pub async fn first_schema(engine: Engine) -> Database {
    let database = Database::create(engine).await;
    let sql = match engine {
        Engine::Sqlite => include_str!("../../../migrations/sqlite/0001_initial.sql"),
        Engine::Postgres => include_str!("../../../migrations/postgres/0001_initial.sql"),
    };
    let skips_transaction = false;
    let first = Migration::new(
        1,
        "initial".into(),
        MigrationType::Simple,
        sql.into_sql_str(),
        skips_transaction,
    );
    let migrator = Migrator::with_migrations(vec![first]);
    if engine == Engine::Sqlite {
        let pool = SqlitePool::connect(&format!("{}?mode=rwc", database.url))
            .await
            .unwrap();
        migrator.run(&pool).await.unwrap();
        pool.close().await;
    } else {
        migrator
            .run(&PgPool::connect(&database.url).await.unwrap())
            .await
            .unwrap();
    }
    database
}

//! Gives each test an empty SQLite or Postgres database. The binary's tests use this file too.

use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection, SqliteConnection};
use tempfile::TempDir;

/// Declares a SQLite test and a Postgres test for each named function. The function takes what
/// `crate::support::start` returns. Attributes before a name go on both of its tests.
macro_rules! on_both_databases {
    ($($(#[$attribute:meta])* $test:ident),* $(,)?) => {$(
        mod $test {
            use crate::support::{database::Engine, start};

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            $(#[$attribute])*
            async fn sqlite() {
                super::$test(start(Engine::Sqlite).await).await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            $(#[$attribute])*
            async fn postgres() {
                super::$test(start(Engine::Postgres).await).await;
            }
        }
    )*};
}
pub(crate) use on_both_databases;

/// The kind of database that a test runs on.
#[derive(Clone, Copy, PartialEq)]
pub enum Engine {
    Sqlite,
    Postgres,
}

/// A database that belongs to one test: a SQLite file, or a schema on a shared Postgres server.
pub struct Database {
    pub engine: Engine,
    pub url: String,
    /// A temporary folder for the SQLite file and for any other files of the test.
    pub folder: TempDir,
}

impl Database {
    /// Creates a database without any tables.
    pub async fn create(engine: Engine) -> Self {
        let folder = TempDir::with_prefix("duan").unwrap();
        if engine == Engine::Sqlite {
            return Self {
                engine,
                url: format!("sqlite:{}", folder.path().join("duan.db").display()),
                folder,
            };
        }
        let server = std::env::var("DUAN_TEST_POSTGRES").expect(
            "DUAN_TEST_POSTGRES must name a throwaway Postgres; \
             scripts/test and scripts/with-postgres start one",
        );
        // The folder's random name makes the schema's name unique.
        let schema = folder
            .path()
            .file_name()
            .unwrap()
            .to_string_lossy()
            .to_lowercase();
        let database = Self {
            engine,
            url: format!("{server}?options=-c%20search_path%3D{schema}"),
            folder,
        };
        database.execute(&format!("CREATE SCHEMA {schema}")).await;
        database
    }

    /// Runs SQL directly, bypassing the product, to set up a state that a test needs.
    pub async fn execute(&self, sql: &str) {
        let sql = sqlx::raw_sql(AssertSqlSafe(sql));
        match self.engine {
            Engine::Sqlite => {
                let mut connection = SqliteConnection::connect(&self.url).await.unwrap();
                connection.execute(sql).await.unwrap();
                close_now(connection).await;
            }
            Engine::Postgres => {
                let mut connection = PgConnection::connect(&self.url).await.unwrap();
                connection.execute(sql).await.unwrap();
            }
        }
    }

    /// Runs a query that returns a single integer.
    pub async fn query_number(&self, sql: &str) -> i64 {
        let sql = AssertSqlSafe(sql);
        match self.engine {
            Engine::Sqlite => {
                let mut connection = SqliteConnection::connect(&self.url).await.unwrap();
                let number = sqlx::query_scalar(sql)
                    .fetch_one(&mut connection)
                    .await
                    .unwrap();
                close_now(connection).await;
                number
            }
            Engine::Postgres => {
                let mut connection = PgConnection::connect(&self.url).await.unwrap();
                sqlx::query_scalar(sql)
                    .fetch_one(&mut connection)
                    .await
                    .unwrap()
            }
        }
    }
}

/// Closes the connection and waits for that. A dropped connection would close later, on its own
/// thread. If it were the last one, SQLite would then remove its side files while the test is
/// already at its next step.
async fn close_now(connection: SqliteConnection) {
    connection.close().await.unwrap();
}

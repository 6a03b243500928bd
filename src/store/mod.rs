//! All of Duan's SQL, for SQLite and Postgres alike.
//!
//! `db` manages connections and builds statements. Each other module holds one subject's queries.

pub mod accounts;
pub mod campaigns;
pub mod clicks;
pub mod conversions;
pub mod db;
pub mod links;
pub mod site;
pub mod webhooks;

pub use db::errors::is_database_error;
pub use db::location::DatabaseLocation;
pub use db::open::{OpenError, OpenMode};
pub(crate) use db::purpose::run_read_only;
pub use db::purpose::{MIN_CONNECTIONS, Purpose};
pub use db::query::{MAX_ROWS, statements_run};
pub use db::report_queue::{MAX_WAITING_REPORTS, ReportConnection, ReportQuery};
pub use db::{Connection, Store};

type Result<T, E = sqlx::Error> = std::result::Result<T, E>;

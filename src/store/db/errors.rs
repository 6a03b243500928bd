//! Classifying database errors: whether the database is unavailable or the statement is wrong, and
//! which [`WriteFailure`] (a full disk, a lock, a read-only database) prevented a write.

use std::error::Error as _;
use std::io::{self, ErrorKind};
use std::sync::Arc;

use sqlx::error::DatabaseError;
use sqlx::sqlite::SqliteError;

use crate::Error;
use crate::model::error::WriteFailure;

// The result codes of SQLite: https://www.sqlite.org/rescode.html
const SQLITE_PERM: i32 = 3;
const SQLITE_BUSY: i32 = 5;
const SQLITE_LOCKED: i32 = 6;
const SQLITE_NOMEM: i32 = 7;
const SQLITE_READONLY: i32 = 8;
const SQLITE_INTERRUPT: i32 = 9;
const SQLITE_IOERR: i32 = 10;
const SQLITE_FULL: i32 = 13;
const SQLITE_CANTOPEN: i32 = 14;
const SQLITE_PROTOCOL: i32 = 15;
// SQLite reports an exhausted quota with these two, as it does a failing disk.
const SQLITE_IOERR_WRITE: i32 = 778;
const SQLITE_IOERR_SHMSIZE: i32 = 4874;

const POSTGRES_DISK_FULL: &str = "53100";
const POSTGRES_LOCK_NOT_AVAILABLE: &str = "55P03";
const POSTGRES_READ_ONLY: &str = "25006";
/// The SQLSTATE codes, or their two-character classes, that blame the server and not the statement.
const POSTGRES_UNAVAILABLE: [&str; 10] = [
    "08",    // connection exception
    "25P03", // idle for too long in a transaction
    "28",    // the login was refused
    "3D",    // the database does not exist
    "40",    // deadlock or serialisation failure
    "53",    // insufficient resources
    "57",    // shutdown, or a cancelled statement
    "58",    // input or output error
    POSTGRES_LOCK_NOT_AVAILABLE,
    POSTGRES_READ_ONLY,
];
/// Those among them that pass by themselves. A refused password or a missing database does not.
const POSTGRES_AWAY: [&str; 3] = [
    "08",    // connection exception, which is also how PgBouncer reports a server that is down
    "53300", // too many connections
    "57P",   // starting up, recovering or shutting down
];

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        if is_unavailable(&error) {
            Self::Unavailable {
                obstacle: obstacle_behind(&error),
                cause: Arc::new(error),
            }
        } else {
            Self::with_context("database", error)
        }
    }
}

/// Returns whether the database gave this error, be it an outage or a failed statement.
pub fn is_database_error(error: &Error) -> bool {
    error
        .source()
        .is_some_and(|cause| cause.is::<sqlx::Error>())
}

/// Returns whether the same statement may work later. If not, the statement or the stored data is
/// wrong.
fn is_unavailable(error: &sqlx::Error) -> bool {
    match error {
        sqlx::Error::Io(_)
        | sqlx::Error::Tls(_)
        | sqlx::Error::Protocol(_)
        | sqlx::Error::PoolTimedOut
        | sqlx::Error::PoolClosed
        | sqlx::Error::WorkerCrashed => true,
        sqlx::Error::Database(error) => match sqlite_code(error.as_ref()) {
            Some(code) => matches!(
                primary_code(code),
                SQLITE_PERM
                    | SQLITE_BUSY
                    | SQLITE_LOCKED
                    | SQLITE_NOMEM
                    | SQLITE_READONLY
                    | SQLITE_INTERRUPT
                    | SQLITE_IOERR
                    | SQLITE_FULL
                    | SQLITE_CANTOPEN
                    | SQLITE_PROTOCOL
            ),
            None => {
                let code = error.code().unwrap_or_default();
                POSTGRES_UNAVAILABLE
                    .iter()
                    .any(|prefix| code.starts_with(prefix))
            }
        },
        _ => false,
    }
}

/// Returns whether the error says that Postgres cannot be reached for now, as opposed to a wrong
/// setting.
pub(super) fn is_postgres_away(error: &sqlx::Error) -> bool {
    match error {
        // A certificate that is not trusted is reported as invalid data.
        sqlx::Error::Io(error) => error.kind() != ErrorKind::InvalidData,
        sqlx::Error::PoolTimedOut => true,
        sqlx::Error::Database(error) => {
            let code = error.code().unwrap_or_default();
            POSTGRES_AWAY.iter().any(|prefix| code.starts_with(prefix))
        }
        _ => false,
    }
}

/// Returns the obstacle to writing that caused a database error, if one did.
pub(super) fn obstacle_behind(error: &sqlx::Error) -> Option<WriteFailure> {
    match error {
        sqlx::Error::Io(error) => obstacle_behind_io(error),
        sqlx::Error::Database(error) => match sqlite_code(error.as_ref()) {
            Some(code) => sqlite_obstacle(code),
            None => postgres_obstacle(&error.code()?),
        },
        _ => None,
    }
}

/// Returns the obstacle to writing that caused an I/O error, if one did.
pub(crate) fn obstacle_behind_io(error: &io::Error) -> Option<WriteFailure> {
    match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            Some(WriteFailure::DiskFull)
        }
        ErrorKind::ResourceBusy => Some(WriteFailure::Locked),
        ErrorKind::ReadOnlyFilesystem => Some(WriteFailure::ReadOnly),
        _ => None,
    }
}

/// Returns SQLite's extended result code, or `None` for an error from Postgres.
fn sqlite_code(error: &(dyn DatabaseError + 'static)) -> Option<i32> {
    error
        .try_downcast_ref::<SqliteError>()?
        .code()?
        .parse()
        .ok()
}

/// Returns the low byte of an extended result code, which names its general kind.
fn primary_code(extended_code: i32) -> i32 {
    extended_code & 0xff
}

fn sqlite_obstacle(code: i32) -> Option<WriteFailure> {
    if matches!(code, SQLITE_IOERR_WRITE | SQLITE_IOERR_SHMSIZE) {
        return Some(WriteFailure::DiskFull);
    }
    match primary_code(code) {
        SQLITE_FULL => Some(WriteFailure::DiskFull),
        SQLITE_BUSY => Some(WriteFailure::Locked),
        SQLITE_READONLY => Some(WriteFailure::ReadOnly),
        _ => None,
    }
}

fn postgres_obstacle(code: &str) -> Option<WriteFailure> {
    match code {
        POSTGRES_DISK_FULL => Some(WriteFailure::DiskFull),
        POSTGRES_LOCK_NOT_AVAILABLE => Some(WriteFailure::Locked),
        POSTGRES_READ_ONLY => Some(WriteFailure::ReadOnly),
        _ => None,
    }
}

/// Describes an error for the operator: its obstacle in plain words, if any, and then its own text.
pub(super) fn describe_error(error: &sqlx::Error) -> String {
    let text = match error {
        sqlx::Error::Io(cause) => cause.to_string(),
        other => other.to_string(),
    };
    match obstacle_behind(error) {
        Some(obstacle) => format!("{obstacle}: {text}"),
        None => text,
    }
}

//! The certificates that are ordered by ACME, and the challenges of the orders that are under way.

use jiff::Timestamp;

use crate::store::db::query::{Row, query};
use crate::store::{Connection, Result};

/// How the ordering of a host's certificate stands.
#[derive(Clone, Debug)]
pub struct OrderRecord {
    pub host: String,
    /// `None` until the host has had a certificate.
    pub expires_at: Option<Timestamp>,
    /// The ACME directory of the last attempt.
    pub directory: String,
    pub attempted_at: Timestamp,
    pub next_attempt_at: Timestamp,
    /// How many attempts in a row have brought no certificate.
    pub failures: i64,
    pub last_error: Option<String>,
}

/// A certificate chain and its private key, both as PEM.
pub struct PemPair {
    pub chain: String,
    pub private_key: String,
}

/// What proves to an authority that this installation controls a host.
pub struct Challenge {
    pub token: String,
    pub key_authorization: String,
}

fn read_record(row: &Row) -> Result<OrderRecord> {
    Ok(OrderRecord {
        host: row.get("host")?,
        expires_at: row.optional_time("expires_at")?,
        directory: row.get("directory")?,
        attempted_at: row.time("attempted_at")?,
        next_attempt_at: row.time("next_attempt_at")?,
        failures: row.get("failures")?,
        last_error: row.get("last_error")?,
    })
}

/// Returns the records of all hosts, without their certificates.
pub async fn records(db: &mut Connection) -> Result<Vec<OrderRecord>> {
    query(
        "SELECT host, expires_at, directory, attempted_at, next_attempt_at, failures, last_error
         FROM certificates
         ORDER BY host",
    )
    .all(db, read_record)
    .await
}

/// Returns a host's certificate, if it has had one.
pub async fn find_pem(db: &mut Connection, host: &str) -> Result<Option<PemPair>> {
    query("SELECT chain, private_key FROM certificates WHERE host = $1 AND chain IS NOT NULL")
        .bind(host)
        .optional(db, |row| {
            Ok(PemPair {
                chain: row.get("chain")?,
                private_key: row.get("private_key")?,
            })
        })
        .await
}

/// Stores the outcome of an attempt. Without `issued`, the host keeps the certificate that it has.
pub async fn put(
    db: &mut Connection,
    record: &OrderRecord,
    issued: Option<&PemPair>,
) -> Result<()> {
    query(
        "INSERT INTO certificates AS old
             (host, expires_at, directory, attempted_at, next_attempt_at, failures, last_error, chain, private_key)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
         ON CONFLICT (host) DO UPDATE
         SET expires_at = $2, directory = $3, attempted_at = $4, next_attempt_at = $5, failures = $6, last_error = $7,
             chain = COALESCE($8, old.chain), private_key = COALESCE($9, old.private_key)",
    )
    .bind(record.host.as_str())
    .bind(record.expires_at)
    .bind(record.directory.as_str())
    .bind(record.attempted_at)
    .bind(record.next_attempt_at)
    .bind(record.failures)
    .bind(record.last_error.as_deref())
    .bind(issued.map(|pem| pem.chain.as_str()))
    .bind(issued.map(|pem| pem.private_key.as_str()))
    .execute(db)
    .await?;
    Ok(())
}

/// Brings the next attempt for a host without success forward, to so many seconds after the last.
pub async fn hasten(db: &mut Connection, host: &str, seconds: i64) -> Result<()> {
    query("UPDATE certificates SET next_attempt_at = attempted_at + $2 WHERE host = $1 AND failures > 0")
        .bind(host)
        .bind(seconds)
        .execute(db)
        .await?;
    Ok(())
}

/// Deletes the records that have not been attempted since `time`, and have had no certificate since.
pub async fn delete_abandoned(db: &mut Connection, time: Timestamp) -> Result<()> {
    query("DELETE FROM certificates WHERE attempted_at < $1 AND COALESCE(expires_at, 0) < $1")
        .bind(time)
        .execute(db)
        .await?;
    Ok(())
}

pub async fn put_challenge(db: &mut Connection, host: &str, challenge: &Challenge) -> Result<()> {
    query(
        "INSERT INTO acme_challenges (host, token, key_authorization)
         VALUES ($1, $2, $3)
         ON CONFLICT (host) DO UPDATE SET token = $2, key_authorization = $3",
    )
    .bind(host)
    .bind(challenge.token.as_str())
    .bind(challenge.key_authorization.as_str())
    .execute(db)
    .await?;
    Ok(())
}

pub async fn find_challenge(db: &mut Connection, host: &str) -> Result<Option<Challenge>> {
    query("SELECT token, key_authorization FROM acme_challenges WHERE host = $1")
        .bind(host)
        .optional(db, |row| {
            Ok(Challenge {
                token: row.get("token")?,
                key_authorization: row.get("key_authorization")?,
            })
        })
        .await
}

pub async fn delete_challenge(db: &mut Connection, host: &str) -> Result<()> {
    query("DELETE FROM acme_challenges WHERE host = $1")
        .bind(host)
        .execute(db)
        .await?;
    Ok(())
}

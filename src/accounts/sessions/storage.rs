//! The session cookie, and a tower-sessions store that keeps sessions in Duan's database.

use std::sync::Arc;

use serde::Deserialize;
use tower_sessions::cookie::SameSite;
use tower_sessions::cookie::time::{Duration, OffsetDateTime};
use tower_sessions::session::{self, Id, Record};
use tower_sessions::{Expiry, SessionManagerLayer, SessionStore, session_store};

use super::{SIGNED_IN_KEY, SignedInSession};
use crate::model::accounts::UserId;
use crate::model::error::format_with_sources;
use crate::model::secret;
use crate::model::time::from_second;
use crate::store::accounts::sessions::StoredSession;
use crate::{Duan, Error, Result, store};

/// The name of the session cookie.
pub const COOKIE_NAME: &str = "duan_login";
const IDLE_LIFETIME: Duration = Duration::days(30);

/// Builds the middleware that gives each request its session.
pub fn layer(duan: &Arc<Duan>) -> SessionManagerLayer<DatabaseSessions> {
    let public_url = &duan.config.public_url;
    SessionManagerLayer::new(DatabaseSessions { duan: duan.clone() })
        .with_name(COOKIE_NAME)
        .with_path(public_url.path("/-"))
        // The defaults, Secure and Strict, would break plain http and links from other sites.
        .with_secure(public_url.is_https())
        .with_same_site(SameSite::Lax)
        .with_expiry(Expiry::OnInactivity(IDLE_LIFETIME))
}

/// The session store, backed by the database.
#[derive(Clone)]
pub struct DatabaseSessions {
    duan: Arc<Duan>,
}

impl std::fmt::Debug for DatabaseSessions {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("LoginStore")
    }
}

#[async_trait::async_trait]
impl SessionStore for DatabaseSessions {
    async fn create(&self, record: &mut Record) -> session_store::Result<()> {
        insert(&self.duan, record).await.map_err(to_store_error)
    }

    async fn save(&self, record: &Record) -> session_store::Result<()> {
        update(&self.duan, record).await.map_err(to_store_error)
    }

    async fn load(&self, id: &Id) -> session_store::Result<Option<Record>> {
        find(&self.duan, id).await.map_err(to_store_error)
    }

    async fn delete(&self, id: &Id) -> session_store::Result<()> {
        delete(&self.duan, id).await.map_err(to_store_error)
    }
}

/// Stores a new session, and takes the opportunity to delete all expired ones.
async fn insert(duan: &Duan, record: &Record) -> Result<()> {
    let user = signed_in_user(record);
    let stored = to_stored(record)?;
    let mut db = duan.store.write().await?;
    store::accounts::sessions::delete_expired(&mut db, duan.now()).await?;
    store::accounts::sessions::insert(&mut db, &id_hash(&record.id), user, &stored).await?;
    db.commit().await?;
    Ok(())
}

async fn update(duan: &Duan, record: &Record) -> Result<()> {
    let mut db = duan.store.write().await?;
    let stored = to_stored(record)?;
    store::accounts::sessions::update(&mut db, &id_hash(&record.id), &stored).await?;
    db.commit().await?;
    Ok(())
}

async fn find(duan: &Duan, id: &Id) -> Result<Option<Record>> {
    let mut db = duan.store.read().await?;
    let stored = store::accounts::sessions::find(&mut db, &id_hash(id), duan.now()).await?;
    stored.map(|stored| to_record(*id, &stored)).transpose()
}

async fn delete(duan: &Duan, id: &Id) -> Result<()> {
    let mut db = duan.store.write().await?;
    store::accounts::sessions::delete(&mut db, &id_hash(id)).await?;
    db.commit().await?;
    Ok(())
}

/// Hashes a session id for storage, so that a reader of the database learns no working cookie.
pub(super) fn id_hash(id: &Id) -> Vec<u8> {
    secret::sha256(id.0.to_le_bytes())
}

/// Returns the user who is signed in to the session, if anyone is.
fn signed_in_user(record: &Record) -> Option<UserId> {
    let signed_in = SignedInSession::deserialize(record.data.get(SIGNED_IN_KEY)?).ok()?;
    Some(signed_in.holder.user)
}

fn to_stored(record: &Record) -> Result<StoredSession> {
    let data = serde_json::to_string(&record.data)
        .map_err(|error| Error::with_context("encoding a session", error))?;
    Ok(StoredSession {
        data,
        expires_at: from_second(record.expiry_date.unix_timestamp()),
    })
}

fn to_record(id: Id, stored: &StoredSession) -> Result<Record> {
    let data = serde_json::from_str(&stored.data)
        .map_err(|error| Error::with_context("decoding a session", error))?;
    let expiry_date = OffsetDateTime::from_unix_timestamp(stored.expires_at.as_second())
        .map_err(|error| Error::with_context("decoding a session's expiry", error))?;
    Ok(Record {
        id,
        data,
        expiry_date,
    })
}

/// Converts an error for tower-sessions, whose errors carry only a text. The variant `Backend` is
/// reserved for an unavailable database, so that the conversion below can recognize that case.
fn to_store_error(error: Error) -> session_store::Error {
    match error {
        Error::Unavailable { cause, .. } => {
            session_store::Error::Backend(format_with_sources(&cause))
        }
        other => session_store::Error::Decode(other.to_string()),
    }
}

impl From<session::Error> for Error {
    fn from(error: session::Error) -> Self {
        match error {
            // A protocol error converts to `Error::Unavailable`, which this was to begin with.
            session::Error::Store(session_store::Error::Backend(cause)) => {
                sqlx::Error::Protocol(cause).into()
            }
            other => Self::internal(other),
        }
    }
}

//! tower-sessions over our own table.

use std::sync::Arc;

use serde::Deserialize;
use time::OffsetDateTime;
use tower_sessions::cookie::SameSite;
use tower_sessions::session::{self, Id, Record};
use tower_sessions::{Expiry, SessionManagerLayer, SessionStore, session_store};

use super::{LOGIN_KEY, Login};
use crate::model::error::describe;
use crate::model::secret;
use crate::model::time::from_second;
use crate::store::accounts::sessions::StoredSession;
use crate::{Duan, Error, store};

/// The name of the cookie that holds a login.
pub const COOKIE: &str = "duan_login";
const IDLE_LIFETIME: time::Duration = time::Duration::days(30);

pub fn layer(duan: &Arc<Duan>) -> SessionManagerLayer<DatabaseSessions> {
    let public_url = &duan.config.public_url;
    SessionManagerLayer::new(DatabaseSessions(duan.clone()))
        .with_name(COOKIE)
        .with_path(public_url.path("/-"))
        // The defaults, Secure and Strict, would break plain http and links from other sites.
        .with_secure(public_url.is_https())
        .with_same_site(SameSite::Lax)
        .with_expiry(Expiry::OnInactivity(IDLE_LIFETIME))
}

impl From<session::Error> for Error {
    fn from(error: session::Error) -> Self {
        match error {
            session::Error::Store(session_store::Error::Backend(cause)) => {
                sqlx::Error::Protocol(cause).into()
            }
            other => Self::internal(other),
        }
    }
}

#[derive(Clone)]
pub struct DatabaseSessions(Arc<Duan>);

impl std::fmt::Debug for DatabaseSessions {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("LoginStore")
    }
}

#[async_trait::async_trait]
impl SessionStore for DatabaseSessions {
    async fn create(&self, record: &mut Record) -> session_store::Result<()> {
        let login = record
            .data
            .get(LOGIN_KEY)
            .and_then(|login| Login::deserialize(login).ok());
        let (user, stored) = (login.map(|login| login.holder.user), to_stored(record)?);
        let mut db = self.0.store.write().await.map_err(backend)?;
        store::accounts::sessions::delete_expired(&mut db, self.0.now())
            .await
            .map_err(backend)?;
        store::accounts::sessions::insert(&mut db, &id_hash(&record.id), user, &stored)
            .await
            .map_err(backend)?;
        db.commit().await.map_err(backend)
    }

    async fn save(&self, record: &Record) -> session_store::Result<()> {
        let mut db = self.0.store.write().await.map_err(backend)?;
        store::accounts::sessions::update(&mut db, &id_hash(&record.id), &to_stored(record)?)
            .await
            .map_err(backend)?;
        db.commit().await.map_err(backend)
    }

    async fn load(&self, id: &Id) -> session_store::Result<Option<Record>> {
        let mut db = self.0.store.read().await.map_err(backend)?;
        let stored = store::accounts::sessions::find(&mut db, &id_hash(id), self.0.now())
            .await
            .map_err(backend)?;
        let Some(stored) = stored else {
            return Ok(None);
        };
        Ok(Some(Record {
            id: *id,
            data: serde_json::from_str(&stored.data)
                .map_err(|error| backend(Error::internal(error)))?,
            expiry_date: OffsetDateTime::from_unix_timestamp(stored.expires_at.as_second())
                .map_err(|error| backend(Error::internal(error)))?,
        }))
    }

    async fn delete(&self, id: &Id) -> session_store::Result<()> {
        let mut db = self.0.store.write().await.map_err(backend)?;
        store::accounts::sessions::delete(&mut db, &id_hash(id))
            .await
            .map_err(backend)?;
        db.commit().await.map_err(backend)
    }
}

/// Someone who reads the database must not learn a working cookie.
pub(super) fn id_hash(id: &Id) -> Vec<u8> {
    secret::sha256(id.0.to_le_bytes())
}

fn to_stored(record: &Record) -> session_store::Result<StoredSession> {
    let data =
        serde_json::to_string(&record.data).map_err(|error| backend(Error::internal(error)))?;
    Ok(StoredSession {
        data,
        expires_at: from_second(record.expiry_date.unix_timestamp()),
    })
}

/// tower-sessions carries only a text, so the variant has to say whether the database is away.
fn backend(cause: impl Into<Error>) -> session_store::Error {
    match cause.into() {
        Error::Unavailable { cause, .. } => session_store::Error::Backend(describe(&cause)),
        other => session_store::Error::Decode(other.to_string()),
    }
}

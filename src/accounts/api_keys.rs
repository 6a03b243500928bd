//! API keys: shown once, stored hashed.

use jiff::Timestamp;

use super::Actor;
use crate::error::RefusalKind;
use crate::text::line;
use crate::{Duan, Error, Result, message, secret, store};

const PREFIX: &str = "duan_";
const MAX_NAME_CHARACTERS: usize = 100;

#[derive(Clone, Debug)]
pub struct ApiKey {
    pub id: i64,
    /// May be empty.
    pub name: String,
    /// The key's first characters, to tell it from others.
    pub hint: String,
    pub created_at: Timestamp,
}

/// Returns the key, which cannot be learned again.
pub async fn create(duan: &Duan, actor: Actor, name: &str) -> Result<String> {
    let name = line::parse("name", name, MAX_NAME_CHARACTERS)?.unwrap_or_default();
    let key = format!("{PREFIX}{}", secret::random_token()?);
    let mut db = duan.store.write().await?;
    store::api_keys::insert(
        &mut db,
        actor,
        &name,
        &key[..PREFIX.len() + 4],
        &secret::sha256(&key),
        duan.now(),
    )
    .await?;
    db.commit().await?;
    Ok(key)
}

pub async fn list(duan: &Duan, actor: Actor) -> Result<Vec<ApiKey>> {
    Ok(store::api_keys::of_user(&mut duan.store.read().await?, actor.user).await?)
}

pub async fn revoke(duan: &Duan, actor: Actor, id: i64) -> Result<()> {
    let mut db = duan.store.write().await?;
    if !store::api_keys::delete(&mut db, actor.user, id).await? {
        return Err(Error::not_found());
    }
    Ok(db.commit().await?)
}

/// Whom a key acts as. The call counts towards that user's rate limit.
pub async fn authenticate(duan: &Duan, key: &str) -> Result<Actor> {
    let actor = store::api_keys::actor(&mut duan.store.read().await?, &secret::sha256(key)).await?;
    let actor = actor.ok_or_else(|| Error::refused(RefusalKind::Unauthenticated, message!("key-unknown")))?;
    duan.throttles.api_calls.take(actor.user, duan.now())?;
    Ok(actor)
}

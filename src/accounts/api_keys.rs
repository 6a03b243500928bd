//! API keys: shown once, stored hashed.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use crate::model::accounts::{Access, Actor, ApiKey, NewKey, Role};
use crate::model::audit::Action;
use crate::model::error::RefusalKind;
use crate::model::secret;
use crate::model::text::line;
use crate::{Duan, Error, Result, audit, message, store};

pub(super) const PREFIX: &str = "duan_";
const MAX_NAME_CHARACTERS: usize = 100;
const MAX_KEYS: usize = 1000;
/// How exactly the last use is known. Noting every one would make each call a write.
const USE_PRECISION: SignedDuration = SignedDuration::from_mins(1);

/// Returns the key, which cannot be learned again.
pub async fn create(duan: &Duan, actor: Actor, mut request: NewKey) -> Result<String> {
    request.name = line::parse("name", &request.name, MAX_NAME_CHARACTERS)?.unwrap_or_default();
    let key = format!("{PREFIX}{}", secret::random_token()?);
    let hint = &key[..PREFIX.len() + 4];
    let mut db = store::accounts::begin_change(&duan.store).await?;
    // A key made while its user is being suspended or removed would come alive when they return.
    if super::users::stored(&mut db, actor.user)
        .await?
        .is_suspended
    {
        return Err(super::sessions::suspended());
    }
    store::accounts::members::role(&mut db, actor.workspace, actor.user)
        .await?
        .ok_or_else(Error::not_found)?;
    if store::accounts::api_keys::of_user(&mut db, actor.user)
        .await?
        .len()
        >= MAX_KEYS
    {
        return Err(Error::invalid(
            "name",
            message!("too-many-entries", limit = MAX_KEYS),
        ));
    }
    store::accounts::api_keys::insert(
        &mut db,
        actor,
        &request,
        hint,
        &secret::sha256(&key),
        duan.now(),
    )
    .await?;
    let detail = format!("{} {}", request.access.name(), request.name);
    audit::record(
        duan,
        &mut db,
        Some(actor.user),
        Action::KeyCreated,
        &format!("{hint}…"),
        detail.trim(),
    )
    .await?;
    Ok(db.commit().await.map(|()| key)?)
}

/// In all of the user's workspaces.
pub async fn list(duan: &Duan, actor: Actor) -> Result<Vec<ApiKey>> {
    Ok(store::accounts::api_keys::of_user(&mut duan.store.read().await?, actor.user).await?)
}

pub async fn revoke(duan: &Duan, actor: Actor, id: i64) -> Result<()> {
    let mut db = duan.store.write().await?;
    let key = store::accounts::api_keys::delete(&mut db, actor.user, id)
        .await?
        .ok_or_else(Error::not_found)?;
    audit::record(
        duan,
        &mut db,
        Some(actor.user),
        Action::KeyRevoked,
        &format!("{}…", key.hint),
        &key.name,
    )
    .await?;
    Ok(db.commit().await?)
}

/// Whom a key acts as. The call counts towards that user's rate limit.
pub async fn authenticate(duan: &Arc<Duan>, key: &str) -> Result<Actor> {
    let (found, now) = (
        store::accounts::api_keys::find(&mut duan.store.read().await?, &secret::sha256(key))
            .await?,
        duan.now(),
    );
    let (key, actor) = found
        .ok_or_else(|| Error::refused(RefusalKind::Unauthenticated, message!("key-unknown")))?;
    if key.expires_at.is_some_and(|expiry| expiry <= now) {
        return Err(Error::refused(
            RefusalKind::Unauthenticated,
            message!("key-expired"),
        ));
    }
    count_call(duan, actor).await?;
    if key
        .last_used_at
        .is_none_or(|last| last + USE_PRECISION <= now)
        && duan
            .limits
            .throttles
            .noted_uses
            .take(key.id, now)
            .await
            .is_ok()
    {
        // In a task of its own, so that a call which only reads never waits for a writer.
        tokio::spawn(note_use(duan.clone(), key.id, now));
    }
    Ok(match key.access {
        Access::Read => Actor {
            role: Role::Viewer,
            is_confined: true,
            ..actor
        },
        Access::Write => Actor {
            role: actor.role.min(Role::Editor),
            is_confined: true,
            ..actor
        },
        Access::Full => actor,
    })
}

pub(super) async fn count_call(duan: &Duan, actor: Actor) -> Result<()> {
    let limit = duan
        .site()
        .policy
        .api_calls_per_minute
        .and_then(|limit| limit.try_into().ok());
    duan.limits
        .throttles
        .api_calls
        .take_up_to(limit, actor.user, duan.now())
        .await
}

async fn note_use(duan: Arc<Duan>, key: i64, now: Timestamp) -> Result<()> {
    let mut db = duan.store.write().await?;
    store::accounts::api_keys::note_use(&mut db, key, now).await?;
    Ok(db.commit().await?)
}

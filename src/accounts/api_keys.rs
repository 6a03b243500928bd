//! Creates, revokes and authenticates API keys. A key is shown once, and only its hash is stored.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::{sessions, users};
use crate::model::accounts::{Access, Actor, ApiKey, NewKey, Role};
use crate::model::audit::Action;
use crate::model::error::RefusalKind;
use crate::model::secret;
use crate::model::text::line;
use crate::runtime::spawn_and_log;
use crate::store::accounts::api_keys::KeyWithOwner;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, message};

/// Every API key starts with this.
pub(super) const PREFIX: &str = "duan_";
/// This many leading characters of a key are stored in the clear, to tell it from other keys.
const HINT_LENGTH: usize = PREFIX.len() + 4;
const MAX_NAME_CHARACTERS: usize = 100;
const MAX_KEYS_PER_USER: usize = 1000;
/// A key's last use is stored at most this often, since otherwise every request would be a write.
const LAST_USE_PRECISION: SignedDuration = SignedDuration::from_mins(1);

/// Creates a key for the actor's workspace and returns its secret, which cannot be shown again.
pub async fn create(duan: &Duan, actor: Actor, mut request: NewKey) -> Result<String> {
    request.name = line::parse("name", &request.name, MAX_NAME_CHARACTERS)?.unwrap_or_default();
    let key = format!("{PREFIX}{}", secret::random_token()?);
    let hint = &key[..HINT_LENGTH];
    let key_hash = secret::sha256(&key);

    let mut db = store::accounts::begin_change(&duan.store).await?;
    check_may_create(&mut db, actor).await?;
    store::accounts::api_keys::insert(&mut db, actor, &request, hint, &key_hash, duan.now())
        .await?;
    let subject = format!("{hint}…");
    let detail = format!("{} {}", request.access.name(), request.name);
    audit::record(
        duan,
        &mut db,
        Some(actor.user),
        Action::KeyCreated,
        &subject,
        detail.trim(),
    )
    .await?;
    db.commit().await?;
    Ok(key)
}

/// Refuses an actor who has been suspended, has left the workspace, or has too many keys.
///
/// The first two are checked again within the transaction, because a key that was created during
/// its user's suspension or removal would start to work when the user returns.
async fn check_may_create(db: &mut Connection, actor: Actor) -> Result<()> {
    let user = users::load(db, actor.user).await?;
    if user.is_suspended {
        return Err(sessions::suspended_error());
    }
    let role = store::accounts::members::find_role(db, actor.workspace, actor.user).await?;
    if role.is_none() {
        return Err(Error::not_found());
    }
    let keys = store::accounts::api_keys::of_user(db, actor.user).await?;
    if keys.len() >= MAX_KEYS_PER_USER {
        let message = message!("too-many-entries", limit = MAX_KEYS_PER_USER);
        return Err(Error::invalid("name", message));
    }
    Ok(())
}

/// Lists the user's keys in all of their workspaces, newest first.
pub async fn list(duan: &Duan, actor: Actor) -> Result<Vec<ApiKey>> {
    let mut db = duan.store.read().await?;
    Ok(store::accounts::api_keys::of_user(&mut db, actor.user).await?)
}

/// Deletes one of the user's keys.
pub async fn revoke(duan: &Duan, actor: Actor, id: i64) -> Result<()> {
    let mut db = duan.store.write().await?;
    let key = store::accounts::api_keys::delete(&mut db, actor.user, id)
        .await?
        .ok_or_else(Error::not_found)?;
    let subject = format!("{}…", key.hint);
    audit::record(
        duan,
        &mut db,
        Some(actor.user),
        Action::KeyRevoked,
        &subject,
        &key.name,
    )
    .await?;
    db.commit().await?;
    Ok(())
}

/// Returns the actor that a key acts as, and counts the request against that user's rate limit.
pub async fn authenticate(duan: &Arc<Duan>, key: &str) -> Result<Actor> {
    let mut db = duan.store.read().await?;
    let found = store::accounts::api_keys::find(&mut db, &secret::sha256(key)).await?;
    drop(db);

    let now = duan.now();
    let KeyWithOwner { key, owner } = found
        .ok_or_else(|| Error::refused(RefusalKind::Unauthenticated, message!("key-unknown")))?;
    if key.expires_at.is_some_and(|expiry| expiry <= now) {
        let message = message!("key-expired");
        return Err(Error::refused(RefusalKind::Unauthenticated, message));
    }
    count_request(duan, owner).await?;
    record_use_if_due(duan, &key, now).await;
    Ok(limit_to_access(owner, key.access))
}

/// Counts an API request against the user's rate limit, and refuses it if that is exhausted.
pub(super) async fn count_request(duan: &Duan, actor: Actor) -> Result<()> {
    let configured_limit = duan.site().policy.api_calls_per_minute;
    let limit = configured_limit.and_then(|limit| limit.try_into().ok());
    let throttle = &duan.limits.throttles.api_calls;
    throttle.take_up_to(limit, actor.user, duan.now()).await
}

/// Reduces the rights of a key's owner to those that the key grants.
fn limit_to_access(owner: Actor, access: Access) -> Actor {
    match access {
        Access::Read => Actor {
            role: Role::Viewer,
            is_confined_to_workspace: true,
            ..owner
        },
        Access::Write => Actor {
            role: owner.role.min(Role::Editor),
            is_confined_to_workspace: true,
            ..owner
        },
        Access::Full => owner,
    }
}

/// Updates the key's last use, unless the stored time is recent enough. The write happens in the
/// background, so that a request which only reads never waits for the database's writer.
async fn record_use_if_due(duan: &Arc<Duan>, key: &ApiKey, now: Timestamp) {
    let is_due = key
        .last_used_at
        .is_none_or(|last_use| last_use + LAST_USE_PRECISION <= now);
    if !is_due {
        return;
    }
    // Concurrent requests all see the same old time. The throttle lets only one of them write.
    let permit = duan
        .limits
        .throttles
        .api_key_last_used_writes
        .take(key.id, now)
        .await;
    if permit.is_ok() {
        spawn_and_log(
            "noting the use of a key",
            record_use(duan.clone(), key.id, now),
        );
    }
}

async fn record_use(duan: Arc<Duan>, key_id: i64, now: Timestamp) -> Result<()> {
    let mut db = duan.store.write().await?;
    store::accounts::api_keys::record_use(&mut db, key_id, now).await?;
    db.commit().await?;
    Ok(())
}

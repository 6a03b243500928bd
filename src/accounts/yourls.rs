//! The ways in which a YOURLS client says who it is.

use std::ops::RangeInclusive;
use std::sync::Arc;

use sha2::Digest;
use subtle::ConstantTimeEq;

use super::api_keys;
use crate::http::client_address::ClientAddress;
use crate::model::accounts::{Actor, Role, WorkspaceId};
use crate::model::audit::Action;
use crate::model::error::RefusalKind;
use crate::model::secret;
use crate::{Duan, Error, Result, audit, message, store};

const TOKEN_CHARACTERS: RangeInclusive<usize> = 10..=128;
/// Either way, as in YOURLS.
const WINDOW_SECONDS: u64 = 12 * 60 * 60;
const AUDIT_SUBJECT: &str = "YOURLS token";

/// Gives the user a token for this workspace, in place of any other: the one typed, or a new one. Returns it.
pub async fn set_token(
    duan: &Duan,
    actor: Actor,
    typed: &str,
    client: ClientAddress,
) -> Result<String> {
    let token = if typed.trim().is_empty() {
        secret::hex(&secret::random_bytes::<16>()?)
    } else {
        typed.trim().to_owned()
    };
    if !TOKEN_CHARACTERS.contains(&token.len())
        || !token.bytes().all(|byte| byte.is_ascii_alphanumeric())
    {
        let (min, max) = TOKEN_CHARACTERS.into_inner();
        return Err(Error::invalid(
            "token",
            message!("token-format", min = min, max = max),
        ));
    }
    // Learning that one is taken is as good as guessing it.
    duan.limits
        .throttles
        .failures_by_address
        .take(client.subscriber(), duan.now())
        .await?;
    let mut db = duan.store.write().await?;
    if !store::accounts::yourls::put_token(&mut db, actor, &token).await? {
        return Err(Error::invalid("token", message!("token-taken")));
    }
    audit::record(
        duan,
        &mut db,
        Some(actor.user),
        Action::KeyCreated,
        AUDIT_SUBJECT,
        "",
    )
    .await?;
    duan.limits
        .throttles
        .failures_by_address
        .give_back(&client.subscriber())
        .await;
    Ok(db.commit().await.map(|()| token)?)
}

pub async fn remove_token(duan: &Duan, actor: Actor) -> Result<()> {
    let mut db = duan.store.write().await?;
    if store::accounts::yourls::delete_token(&mut db, actor.user).await? {
        audit::record(
            duan,
            &mut db,
            Some(actor.user),
            Action::KeyRevoked,
            AUDIT_SUBJECT,
            "",
        )
        .await?;
    }
    Ok(db.commit().await?)
}

/// The workspace of the user's token, if they have one.
pub async fn token_workspace(duan: &Duan, actor: Actor) -> Result<Option<WorkspaceId>> {
    let tokens = store::accounts::yourls::tokens(&mut duan.store.read().await?).await?;
    Ok(tokens
        .into_iter()
        .find(|(_, holder)| holder.user == actor.user)
        .map(|(_, holder)| holder.workspace))
}

/// In their personal workspace. A password alone is not enough for anyone who needs a second step.
pub async fn by_password(
    duan: &Arc<Duan>,
    email: &str,
    password: &str,
    client: ClientAddress,
) -> Result<Actor> {
    let user = super::check_password(duan, email, password, client).await?;
    if user.is_suspended {
        return Err(super::sessions::suspended());
    }
    if user.has_two_factor || duan.site().policy.require_two_factor {
        return Err(Error::forbidden(message!("password-not-enough")));
    }
    let actor = Actor {
        role: Role::Editor,
        is_confined: true,
        ..user.actor()
    };
    api_keys::count_call(duan, actor).await.map(|()| actor)
}

/// An API key, a token, or with a `timestamp` the digest of that and a token. `hash` may be empty.
pub async fn by_signature(
    duan: &Arc<Duan>,
    signature: &str,
    timestamp: &str,
    hash: &str,
    client: ClientAddress,
) -> Result<Actor> {
    if signature.starts_with(api_keys::PREFIX) && timestamp.is_empty() {
        return api_keys::authenticate(duan, signature).await;
    }
    let tokens = store::accounts::yourls::tokens(&mut duan.store.read().await?).await?;
    duan.limits
        .throttles
        .failures_by_address
        .take(client.subscriber(), duan.now())
        .await?;
    let is_timely = timestamp
        .parse::<i64>()
        .is_ok_and(|second| second.abs_diff(duan.now().as_second()) <= WINDOW_SECONDS);
    let is = |expected: &str, given: &str| bool::from(expected.as_bytes().ct_eq(given.as_bytes()));
    let signs = |token: &str| match timestamp {
        "" => is(token, signature),
        _ => {
            is_timely
                && [[timestamp, token], [token, timestamp]]
                    .iter()
                    .filter_map(|parts| digest(hash, signature.len(), &parts.concat()))
                    .any(|expected| is(&expected, &signature.to_ascii_lowercase()))
        }
    };
    let found = tokens.into_iter().find(|(token, _)| signs(token));
    let (_, actor) = found
        .ok_or_else(|| Error::refused(RefusalKind::Unauthenticated, message!("key-unknown")))?;
    duan.limits
        .throttles
        .failures_by_address
        .give_back(&client.subscriber())
        .await;
    api_keys::count_call(duan, actor).await.map(|()| actor)
}

/// Without a name, the length tells: older releases of YOURLS mean md5, and newer ones sha256.
fn digest(name: &str, hex_length: usize, text: &str) -> Option<String> {
    Some(match (name, hex_length) {
        ("md5", _) | ("", 32) => secret::hex(&md5::Md5::digest(text)),
        ("sha1", _) => secret::hex(&sha1::Sha1::digest(text)),
        ("sha256" | "", _) => secret::hex(&sha2::Sha256::digest(text)),
        ("sha384", _) => secret::hex(&sha2::Sha384::digest(text)),
        ("sha512", _) => secret::hex(&sha2::Sha512::digest(text)),
        _ => return None,
    })
}

//! Authentication for the YOURLS-compatible API, by password, API key or signature token, and the
//! management of those tokens. Each user has at most one token, for one workspace.

use std::ops::RangeInclusive;
use std::sync::Arc;

use sha2::Digest;
use subtle::ConstantTimeEq;

use super::{api_keys, sessions};
use crate::http::client_address::ClientAddress;
use crate::model::accounts::{Actor, Role, WorkspaceId};
use crate::model::audit::Action;
use crate::model::error::RefusalKind;
use crate::model::secret;
use crate::{Duan, Error, Result, audit, message, store};

const TOKEN_LENGTH: RangeInclusive<usize> = 10..=128;
const GENERATED_TOKEN_BYTES: usize = 16;
/// A signed timestamp may be this far in the past or in the future, as in YOURLS.
const TIMESTAMP_TOLERANCE_SECONDS: u64 = 12 * 60 * 60;
const MD5_HEX_LENGTH: usize = 32;
const AUDIT_SUBJECT: &str = "YOURLS token";

/// Replaces the user's token with one for the actor's workspace, and returns it. The new token is
/// `input`, or a random one if `input` is blank.
pub async fn set_token(
    duan: &Duan,
    actor: Actor,
    input: &str,
    client: ClientAddress,
) -> Result<String> {
    let token = parse_or_generate_token(input)?;
    // Learning that a token is taken is as good as guessing it, so that counts as a failed sign-in.
    let failures = &duan.limits.throttles.failures_by_ip;
    failures.take(client.subscriber(), duan.now()).await?;

    let mut db = duan.store.write().await?;
    let was_stored = store::accounts::yourls::replace_token(&mut db, actor, &token).await?;
    if !was_stored {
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
    failures.give_back(&client.subscriber()).await;
    db.commit().await?;
    Ok(token)
}

fn parse_or_generate_token(input: &str) -> Result<String> {
    let token = input.trim();
    if token.is_empty() {
        let bytes = secret::random_bytes::<GENERATED_TOKEN_BYTES>()?;
        return Ok(secret::hex(&bytes));
    }
    let is_alphanumeric = token.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if !TOKEN_LENGTH.contains(&token.len()) || !is_alphanumeric {
        let (min, max) = TOKEN_LENGTH.into_inner();
        let message = message!("token-format", min = min, max = max);
        return Err(Error::invalid("token", message));
    }
    Ok(token.to_owned())
}

/// Revokes the user's token, if they have one.
pub async fn remove_token(duan: &Duan, actor: Actor) -> Result<()> {
    let mut db = duan.store.write().await?;
    let had_token = store::accounts::yourls::delete_token(&mut db, actor.user).await?;
    if had_token {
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
    db.commit().await?;
    Ok(())
}

/// Returns the workspace of the user's token, if they have a token.
pub async fn token_workspace(duan: &Duan, actor: Actor) -> Result<Option<WorkspaceId>> {
    let tokens = store::accounts::yourls::tokens(&mut duan.store.read().await?).await?;
    Ok(tokens
        .into_iter()
        .find(|token| token.actor.user == actor.user)
        .map(|token| token.actor.workspace))
}

/// Authenticates a request by email address and password, as an editor of the user's personal
/// workspace. It refuses users who need a second factor, since the request cannot carry one.
pub async fn authenticate_by_password(
    duan: &Arc<Duan>,
    email: &str,
    password: &str,
    client: ClientAddress,
) -> Result<Actor> {
    let user = super::check_password(duan, email, password, client).await?;
    if user.is_suspended {
        return Err(sessions::suspended_error());
    }
    if user.has_two_factor || duan.site().policy.require_two_factor {
        return Err(Error::forbidden(message!("password-not-enough")));
    }
    let actor = Actor {
        role: Role::Editor,
        is_confined_to_workspace: true,
        ..user.actor()
    };
    api_keys::count_request(duan, actor).await?;
    Ok(actor)
}

/// Authenticates a request by its `signature` parameter.
///
/// Without a `timestamp`, the signature is an API key or a token. With one, it is a digest of the
/// timestamp and a token, and `algorithm`, which may be empty, names the hash function.
pub async fn authenticate_by_signature(
    duan: &Arc<Duan>,
    signature: &str,
    timestamp: &str,
    algorithm: &str,
    client: ClientAddress,
) -> Result<Actor> {
    if signature.starts_with(api_keys::PREFIX) && timestamp.is_empty() {
        return api_keys::authenticate(duan, signature).await;
    }
    let tokens = store::accounts::yourls::tokens(&mut duan.store.read().await?).await?;
    // The request counts as a failed sign-in until it has turned out to be right.
    let failures = &duan.limits.throttles.failures_by_ip;
    failures.take(client.subscriber(), duan.now()).await?;

    let is_recent = is_recent(duan, timestamp);
    let matches_signature = |token: &str| {
        if timestamp.is_empty() {
            constant_time_eq(token, signature)
        } else {
            is_recent && is_signed_with(token, signature, timestamp, algorithm)
        }
    };
    let actor = tokens
        .into_iter()
        .find(|token| matches_signature(&token.secret))
        .map(|token| token.actor)
        .ok_or_else(|| Error::refused(RefusalKind::Unauthenticated, message!("key-unknown")))?;

    failures.give_back(&client.subscriber()).await;
    api_keys::count_request(duan, actor).await?;
    Ok(actor)
}

/// Returns whether `timestamp` is a Unix time that is close enough to the present.
fn is_recent(duan: &Duan, timestamp: &str) -> bool {
    let Ok(second) = timestamp.parse::<i64>() else {
        return false;
    };
    second.abs_diff(duan.now().as_second()) <= TIMESTAMP_TOLERANCE_SECONDS
}

/// Returns whether `signature` is the digest of the timestamp and the token, in either order.
fn is_signed_with(token: &str, signature: &str, timestamp: &str, algorithm: &str) -> bool {
    let signature = signature.to_ascii_lowercase();
    [[timestamp, token], [token, timestamp]]
        .iter()
        .filter_map(|parts| hex_digest(algorithm, signature.len(), &parts.concat()))
        .any(|expected| constant_time_eq(&expected, &signature))
}

fn constant_time_eq(expected: &str, given: &str) -> bool {
    expected.as_bytes().ct_eq(given.as_bytes()).into()
}

/// Hashes `text`, or returns `None` for an unknown algorithm. If no algorithm is named, the length
/// of the signature decides: older releases of YOURLS mean MD5, and newer ones SHA-256.
fn hex_digest(algorithm: &str, signature_length: usize, text: &str) -> Option<String> {
    Some(match (algorithm, signature_length) {
        ("md5", _) | ("", MD5_HEX_LENGTH) => secret::hex(&md5::Md5::digest(text)),
        ("sha1", _) => secret::hex(&sha1::Sha1::digest(text)),
        ("sha256" | "", _) => secret::hex(&sha2::Sha256::digest(text)),
        ("sha384", _) => secret::hex(&sha2::Sha384::digest(text)),
        ("sha512", _) => secret::hex(&sha2::Sha512::digest(text)),
        _ => return None,
    })
}

/// Returns whether the YOURLS API refuses a second link to a URL in the actor's workspace.
pub(crate) async fn has_unique_urls(duan: &Duan, actor: Actor) -> Result<bool> {
    let mut db = duan.store.read().await?;
    Ok(store::accounts::yourls::has_unique_urls(&mut db, actor.workspace).await?)
}

/// Sets what YOURLS calls `YOURLS_UNIQUE_URLS` for the actor's workspace.
pub async fn set_unique_urls(duan: &Duan, actor: Actor, is_on: bool) -> Result<()> {
    actor.check_owner()?;
    let mut db = duan.store.write().await?;
    store::accounts::yourls::set_unique_urls(&mut db, actor.workspace, is_on).await?;
    Ok(db.commit().await?)
}

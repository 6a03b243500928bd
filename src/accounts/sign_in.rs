//! Checks the passwords of users and of protected links, under rate limits that make guessing
//! useless.

use std::fmt::Debug;
use std::hash::Hash;
use std::sync::Arc;

use super::users::{self, normalize_email};
use crate::http::client_address::ClientAddress;
use crate::model::accounts::User;
use crate::model::audit::Action;
use crate::model::links::LinkId;
use crate::model::secret;
use crate::runtime::spawn_and_log;
use crate::runtime::throttle::Throttle;
use crate::store::accounts::users::Credentials;
use crate::{Duan, Error, Result, audit, message, store};

/// A rate limit, and the key under which it counts a guess.
struct GuessLimit<'a, Key> {
    throttle: &'a Throttle<Key>,
    key: Key,
}

/// Returns the user with this email address and password. An unknown email address fails in the
/// same way as a wrong password.
pub async fn check_password(
    duan: &Arc<Duan>,
    email: &str,
    password: &str,
    client: ClientAddress,
) -> Result<User> {
    if let Some(user) = verify_user_throttled(duan, email, password, client).await? {
        return Ok(user);
    }
    // The audit entry is written in the background, so that the response time does not reveal who
    // has an account.
    spawn_and_log(
        "adding a wrong password to the audit log",
        audit_failure(duan.clone(), normalize_email(email), client),
    );
    Err(Error::invalid("password", message!("sign-in-failed")))
}

/// Replaces the user's password if `current` is right. This ends all of the user's sessions,
/// including the one that made the request.
pub async fn change_password(
    duan: &Duan,
    user: &User,
    current: &str,
    new: &str,
    client: ClientAddress,
) -> Result<User> {
    confirm_password(duan, user, "current_password", current, client).await?;
    users::set_password(duan, Some(user.id), user.id, "new_password", new).await
}

/// Fails with an error about the input `field` unless `password` is that of the signed-in user.
pub(super) async fn confirm_password(
    duan: &Duan,
    user: &User,
    field: &str,
    password: &str,
    client: ClientAddress,
) -> Result<()> {
    match verify_user_throttled(duan, &user.email, password, client).await? {
        Some(_) => Ok(()),
        None => Err(Error::invalid(field, message!("password-wrong"))),
    }
}

/// Returns whether a visitor has given the password of a protected link.
pub(crate) async fn check_link_password(
    duan: &Duan,
    link: LinkId,
    hash: &str,
    password: &str,
    client: ClientAddress,
) -> Result<bool> {
    let throttles = &duan.limits.throttles;
    let per_client = GuessLimit {
        throttle: &throttles.unlocks_by_ip,
        key: (link, client.subscriber()),
    };
    let per_link = GuessLimit {
        throttle: &throttles.unlocks_by_link,
        key: link,
    };
    let guess = async {
        let is_correct = verify_link_password(duan, hash, password).await?;
        Ok(is_correct.then_some(()))
    };
    let outcome = throttle_guess(duan, per_client, per_link, guess).await?;
    Ok(outcome.is_some())
}

/// Tries the password without whitespace at its ends, which is how link passwords are stored, and
/// then as it was typed, since an older or imported hash may include that whitespace.
async fn verify_link_password(duan: &Duan, hash: &str, password: &str) -> Result<bool> {
    let passwords = &duan.limits.passwords;
    let trimmed = password.trim();
    if passwords.verify(trimmed, Some(hash.to_owned())).await? {
        return Ok(true);
    }
    if trimmed == password {
        return Ok(false);
    }
    passwords.verify(password, Some(hash.to_owned())).await
}

/// Runs [`verify_user`] under the rate limits for the client's IP address and for the account.
async fn verify_user_throttled(
    duan: &Duan,
    email: &str,
    password: &str,
    client: ClientAddress,
) -> Result<Option<User>> {
    let email = normalize_email(email);
    let throttles = &duan.limits.throttles;
    let per_client = GuessLimit {
        throttle: &throttles.failures_by_ip,
        key: client.subscriber(),
    };
    let per_account = GuessLimit {
        throttle: &throttles.failures_by_account,
        key: secret::sha256(&email),
    };
    let guess = verify_user(duan, &email, password);
    throttle_guess(duan, per_client, per_account, guess).await
}

/// Returns the user with this normalized email address, if the password is theirs.
async fn verify_user(duan: &Duan, email: &str, password: &str) -> Result<Option<User>> {
    let mut db = duan.store.read().await?;
    let credentials = store::accounts::users::find_credentials(&mut db, email).await?;
    drop(db);

    // The password is hashed even for an unknown user, so that both cases take equally long.
    let (user, hash) = match credentials {
        Some(Credentials {
            user,
            password_hash,
        }) => (Some(user), password_hash),
        None => (None, None),
    };
    let is_correct = duan.limits.passwords.verify(password, hash).await?;
    Ok(if is_correct { user } else { None })
}

/// Runs `guess` unless one of the two limits is exhausted. A guess gives `None` if it is wrong.
///
/// The attempt is counted beforehand, so that concurrent guesses cannot exceed a limit, and is
/// refunded unless the guess was wrong.
async fn throttle_guess<ClientKey, TargetKey, T>(
    duan: &Duan,
    client: GuessLimit<'_, ClientKey>,
    target: GuessLimit<'_, TargetKey>,
    guess: impl Future<Output = Result<Option<T>>>,
) -> Result<Option<T>>
where
    ClientKey: Hash + Eq + Clone + Debug,
    TargetKey: Hash + Eq + Clone + Debug,
{
    client.throttle.take(client.key.clone(), duan.now()).await?;
    if let Err(refusal) = target.throttle.take(target.key.clone(), duan.now()).await {
        client.throttle.give_back(&client.key).await;
        return Err(refusal);
    }
    let outcome = guess.await;
    let was_wrong = matches!(outcome, Ok(None));
    if !was_wrong {
        client.throttle.give_back(&client.key).await;
        target.throttle.give_back(&target.key).await;
    }
    outcome
}

/// Records a wrong password in the audit log, but only for an account that exists: any other text
/// in the email field may be a password that was typed there by mistake.
async fn audit_failure(duan: Arc<Duan>, email: String, client: ClientAddress) -> Result<()> {
    if users::by_email(&duan, &email).await?.is_none() {
        return Ok(());
    }
    let detail = format!("password, {}", client.0);
    let mut db = duan.store.write().await?;
    audit::record(&duan, &mut db, None, Action::SignInFailed, &email, &detail).await?;
    db.commit().await?;
    Ok(())
}

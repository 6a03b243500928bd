//! Checking a password, at a pace that makes guessing useless.

use std::fmt::Debug;
use std::hash::Hash;
use std::sync::Arc;

use super::users::{self, email_key};
use crate::http::client_address::ClientAddress;
use crate::model::accounts::User;
use crate::model::audit::Action;
use crate::model::links::LinkId;
use crate::model::secret;
use crate::runtime::rate_limits::Throttles;
use crate::runtime::throttle::Throttle;
use crate::{Duan, Error, Result, audit, message, store};

/// The user with this address and password. An unknown address fails just as a wrong password does.
pub async fn check_password(
    duan: &Arc<Duan>,
    email: &str,
    password: &str,
    client: ClientAddress,
) -> Result<User> {
    if let Some(user) = attempt(duan, email, password, client).await? {
        return Ok(user);
    }
    // In a task of its own, so that the time does not tell who has an account.
    tokio::spawn(note_failure(duan.clone(), email_key(email), client));
    Err(Error::invalid("password", message!("sign-in-failed")))
}

/// Only for an account that exists: anything else that was typed may be a password.
async fn note_failure(duan: Arc<Duan>, email: String, client: ClientAddress) -> Result<()> {
    if users::by_email(&duan, &email).await?.is_none() {
        return Ok(());
    }
    let mut db = duan.store.write().await?;
    audit::record(
        &duan,
        &mut db,
        None,
        Action::SignInFailed,
        &email,
        &format!("password, {}", client.0),
    )
    .await?;
    Ok(db.commit().await?)
}

/// Ends all of the user's logins, this one too.
pub async fn change_password(
    duan: &Duan,
    user: &User,
    current: &str,
    new: &str,
    client: ClientAddress,
) -> Result<User> {
    match attempt(duan, &user.email, current, client).await? {
        Some(user) => users::set_password(duan, Some(user.id), user.id, "new_password", new).await,
        None => Err(Error::invalid(
            "current_password",
            message!("password-wrong"),
        )),
    }
}

/// Whether a visitor has given a link's password.
pub(crate) async fn check_link_password(
    duan: &Duan,
    link: LinkId,
    hash: &str,
    password: &str,
    client: ClientAddress,
) -> Result<bool> {
    let Throttles {
        unlocks_by_link,
        unlocks_by_address,
        ..
    } = &duan.limits.throttles;
    let verify = |password| {
        duan.limits
            .passwords
            .verify(password, Some(hash.to_owned()))
    };
    let guess = async {
        // Passwords are stored without spaces at their ends, but an older or imported hash may include them.
        let trimmed = password.trim();
        let is_right = verify(trimmed).await? || (trimmed != password && verify(password).await?);
        Ok(is_right.then_some(()))
    };
    Ok(throttled(
        duan,
        (unlocks_by_address, (link, client.subscriber())),
        (unlocks_by_link, link),
        guess,
    )
    .await?
    .is_some())
}

async fn attempt(
    duan: &Duan,
    email: &str,
    password: &str,
    client: ClientAddress,
) -> Result<Option<User>> {
    let (
        Throttles {
            failures_by_account,
            failures_by_address,
            ..
        },
        email,
    ) = (&duan.limits.throttles, email_key(email));
    let guess = verify(duan, &email, password);
    throttled(
        duan,
        (failures_by_address, client.subscriber()),
        (failures_by_account, secret::sha256(&email)),
        guess,
    )
    .await
}

/// Runs `guess` unless either throttle is spent. Only a wrong guess, which gives `None`, counts.
async fn throttled<A: Hash + Eq + Clone + Debug, B: Hash + Eq + Clone + Debug, T>(
    duan: &Duan,
    (by_guesser, guesser): (&Throttle<A>, A),
    (by_target, target): (&Throttle<B>, B),
    guess: impl Future<Output = Result<Option<T>>>,
) -> Result<Option<T>> {
    by_guesser.take(guesser.clone(), duan.now()).await?;
    if let Err(refusal) = by_target.take(target.clone(), duan.now()).await {
        by_guesser.give_back(&guesser).await;
        return Err(refusal);
    }
    let outcome = guess.await;
    if !matches!(outcome, Ok(None)) {
        by_guesser.give_back(&guesser).await;
        by_target.give_back(&target).await;
    }
    outcome
}

async fn verify(duan: &Duan, email: &str, password: &str) -> Result<Option<User>> {
    let (user, hash) = store::accounts::users::by_email(&mut duan.store.read().await?, email)
        .await?
        .unzip();
    Ok(duan
        .limits
        .passwords
        .verify(password, hash.flatten())
        .await?
        .then_some(user)
        .flatten())
}

//! Checking a password, at a pace that makes guessing useless.

use std::hash::Hash;
use std::net::IpAddr;

use super::users::{self, email_key};
use super::{User, UserId};
use crate::front::ClientAddress;
use crate::links::LinkId;
use crate::throttle::Throttle;
use crate::{Duan, Error, Result, message, secret, store};

const FAILURE_WINDOW_SECONDS: i64 = 5 * 60;
const FAILURES_PER_ACCOUNT: u32 = 10;
const FAILURES_PER_ADDRESS: u32 = 30;
/// Higher, since a whole audience shares one link.
const FAILURES_PER_LINK: u32 = 200;
const API_CALLS_PER_MINUTE: u32 = 6000;

pub struct Throttles {
    /// By the hash of what was typed, whether or not such an account exists.
    failures_by_account: Throttle<Vec<u8>>,
    failures_by_address: Throttle<IpAddr>,
    pub(super) api_calls: Throttle<UserId>,
    unlocks_by_link: Throttle<LinkId>,
    unlocks_by_address: Throttle<(LinkId, IpAddr)>,
}

impl Throttles {
    pub fn new(is_on: bool) -> Self {
        Self {
            failures_by_account: Throttle::new(is_on.then_some(FAILURES_PER_ACCOUNT), FAILURE_WINDOW_SECONDS),
            failures_by_address: Throttle::new(is_on.then_some(FAILURES_PER_ADDRESS), FAILURE_WINDOW_SECONDS),
            api_calls: Throttle::new(is_on.then_some(API_CALLS_PER_MINUTE), 60),
            unlocks_by_link: Throttle::new(is_on.then_some(FAILURES_PER_LINK), FAILURE_WINDOW_SECONDS),
            unlocks_by_address: Throttle::new(is_on.then_some(FAILURES_PER_ACCOUNT), FAILURE_WINDOW_SECONDS),
        }
    }
}

/// The user with this address and password. An unknown address fails just as a wrong password does.
pub async fn check_password(duan: &Duan, email: &str, password: &str, client: ClientAddress) -> Result<User> {
    (attempt(duan, email, password, client).await?)
        .ok_or_else(|| Error::invalid("password", message!("sign-in-failed")))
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
        Some(user) => users::set_password(duan, user.id, "new_password", new).await,
        None => Err(Error::invalid("current_password", message!("password-wrong"))),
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
    let Throttles { unlocks_by_link, unlocks_by_address, .. } = &duan.throttles;
    let guess = async { Ok(duan.passwords.verify(password, Some(hash.to_owned())).await?.then_some(())) };
    Ok(throttled(duan, (unlocks_by_address, (link, client.subscriber())), (unlocks_by_link, link), guess)
        .await?
        .is_some())
}

async fn attempt(duan: &Duan, email: &str, password: &str, client: ClientAddress) -> Result<Option<User>> {
    let (Throttles { failures_by_account, failures_by_address, .. }, email) =
        (&duan.throttles, email_key(email));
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
async fn throttled<A: Hash + Eq + Clone, B: Hash + Eq + Clone, T>(
    duan: &Duan,
    (by_guesser, guesser): (&Throttle<A>, A),
    (by_target, target): (&Throttle<B>, B),
    guess: impl Future<Output = Result<Option<T>>>,
) -> Result<Option<T>> {
    by_guesser.take(guesser.clone(), duan.now())?;
    by_target.take(target.clone(), duan.now()).inspect_err(|_| by_guesser.give_back(&guesser))?;
    let outcome = guess.await;
    if !matches!(outcome, Ok(None)) {
        by_guesser.give_back(&guesser);
        by_target.give_back(&target);
    }
    outcome
}

async fn verify(duan: &Duan, email: &str, password: &str) -> Result<Option<User>> {
    let (user, hash) = store::users::by_email(&mut duan.store.read().await?, email).await?.unzip();
    Ok(duan.passwords.verify(password, hash).await?.then_some(user).flatten())
}

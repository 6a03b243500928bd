//! Checking a password, at a pace that makes guessing useless.

use std::net::IpAddr;

use ipnet::Ipv6Net;

use super::users::{self, email_key};
use super::{User, UserId};
use crate::front::ClientAddress;
use crate::throttle::Throttle;
use crate::{Duan, Error, Result, message, secret, store};

const FAILURE_WINDOW_SECONDS: i64 = 5 * 60;
const FAILURES_PER_ACCOUNT: u32 = 10;
const FAILURES_PER_ADDRESS: u32 = 30;
const API_CALLS_PER_MINUTE: u32 = 6000;

pub struct Throttles {
    /// By the hash of what was typed, whether or not such an account exists.
    failures_by_account: Throttle<Vec<u8>>,
    failures_by_address: Throttle<IpAddr>,
    pub(super) api_calls: Throttle<UserId>,
}

impl Throttles {
    pub fn new(is_on: bool) -> Self {
        Self {
            failures_by_account: Throttle::new(is_on.then_some(FAILURES_PER_ACCOUNT), FAILURE_WINDOW_SECONDS),
            failures_by_address: Throttle::new(is_on.then_some(FAILURES_PER_ADDRESS), FAILURE_WINDOW_SECONDS),
            api_calls: Throttle::new(is_on.then_some(API_CALLS_PER_MINUTE), 60),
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

async fn attempt(duan: &Duan, email: &str, password: &str, client: ClientAddress) -> Result<Option<User>> {
    let Throttles { failures_by_account, failures_by_address, .. } = &duan.throttles;
    let (email, address) = (email_key(email), subscriber(client.0));
    let account = secret::sha256(&email);
    failures_by_address.take(address, duan.now())?;
    failures_by_account
        .take(account.clone(), duan.now())
        .inspect_err(|_| failures_by_address.give_back(&address))?;

    let outcome = verify(duan, &email, password).await;
    if !matches!(outcome, Ok(None)) {
        failures_by_address.give_back(&address);
        failures_by_account.give_back(&account);
    }
    outcome
}

async fn verify(duan: &Duan, email: &str, password: &str) -> Result<Option<User>> {
    let (user, hash) = store::users::by_email(&mut duan.store.read().await?, email).await?.unzip();
    Ok(duan.passwords.verify(password, hash).await?.then_some(user).flatten())
}

/// One IPv6 subscriber has a whole /64 to pick addresses from.
fn subscriber(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V4(_) => address,
        IpAddr::V6(address) => Ipv6Net::new_assert(address, 64).network().into(),
    }
}

//! Every limit on how often something may be tried.

use std::net::IpAddr;

use super::throttle::Throttle;
use crate::clients::redis::Redis;
use crate::model::accounts::UserId;
use crate::model::links::LinkId;
use crate::model::site::policy::DEFAULT_API_CALLS;

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;

pub struct Throttles {
    /// By the hash of what was typed, whether or not such an account exists.
    pub failures_by_account: Throttle<Vec<u8>>,
    pub failures_by_address: Throttle<IpAddr>,
    pub wrong_codes: Throttle<UserId>,
    pub api_calls: Throttle<UserId>,
    /// Higher, since a whole audience shares one link.
    pub unlocks_by_link: Throttle<LinkId>,
    pub unlocks_by_address: Throttle<(LinkId, IpAddr)>,
    /// Signing up, and asking for a new password.
    pub requests_by_address: Throttle<IpAddr>,
    /// The mails that those send, and invitations by users who are no admins.
    pub mails_by_recipient: Throttle<String>,
    pub invitations: Throttle<UserId>,
    pub uploads: Throttle<UserId>,
    pub reports: Throttle<IpAddr>,
    pub imports: Throttle<UserId>,
    pub webhook_tests: Throttle<UserId>,
    /// The forms of strangers whose answers are recorded. It bounds a table, and so is never off.
    pub recorded_forms: Throttle<IpAddr>,
    /// By key. It spares the database, and so is never off.
    pub noted_uses: Throttle<i64>,
}

impl Throttles {
    pub fn new(is_on: bool, redis: &Redis) -> Self {
        let up_to = |attempts: u32| is_on.then_some(attempts);
        Self {
            failures_by_account: Throttle::new("failures_by_account", up_to(10), 5 * MINUTE, redis),
            failures_by_address: Throttle::new("failures_by_address", up_to(30), 5 * MINUTE, redis),
            wrong_codes: Throttle::new("wrong_codes", up_to(10), 30 * MINUTE, redis),
            api_calls: Throttle::new("api_calls", up_to(DEFAULT_API_CALLS), MINUTE, redis),
            unlocks_by_link: Throttle::new("unlocks_by_link", up_to(200), 5 * MINUTE, redis),
            unlocks_by_address: Throttle::new("unlocks_by_address", up_to(10), 5 * MINUTE, redis),
            requests_by_address: Throttle::new("requests_by_address", up_to(10), HOUR, redis),
            mails_by_recipient: Throttle::new("mails_by_recipient", up_to(3), HOUR, redis),
            invitations: Throttle::new("invitations", up_to(50), 24 * HOUR, redis),
            uploads: Throttle::new("uploads", up_to(100), HOUR, redis),
            reports: Throttle::new("reports", up_to(10), HOUR, redis),
            imports: Throttle::new("imports", up_to(100), HOUR, redis),
            webhook_tests: Throttle::new("webhook_tests", up_to(10), MINUTE, redis),
            recorded_forms: Throttle::new("recorded_forms", Some(60), MINUTE, &Redis::default()),
            noted_uses: Throttle::new("noted_uses", Some(1), MINUTE, &Redis::default()),
        }
    }
}

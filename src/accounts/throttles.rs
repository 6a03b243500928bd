//! Every limit on how often something may be tried. Each process counts for itself.

use std::net::IpAddr;

use super::UserId;
use crate::links::LinkId;
use crate::site::policy::DEFAULT_API_CALLS;
use crate::throttle::Throttle;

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
    /// By key. It spares the database, and so is never off.
    pub noted_uses: Throttle<i64>,
}

impl Throttles {
    pub fn new(is_on: bool) -> Self {
        let up_to = |attempts: u32| is_on.then_some(attempts);
        Self {
            failures_by_account: Throttle::new(up_to(10), 5 * MINUTE),
            failures_by_address: Throttle::new(up_to(30), 5 * MINUTE),
            wrong_codes: Throttle::new(up_to(10), 30 * MINUTE),
            api_calls: Throttle::new(up_to(DEFAULT_API_CALLS), MINUTE),
            unlocks_by_link: Throttle::new(up_to(200), 5 * MINUTE),
            unlocks_by_address: Throttle::new(up_to(10), 5 * MINUTE),
            requests_by_address: Throttle::new(up_to(10), HOUR),
            mails_by_recipient: Throttle::new(up_to(3), HOUR),
            invitations: Throttle::new(up_to(50), 24 * HOUR),
            uploads: Throttle::new(up_to(100), HOUR),
            reports: Throttle::new(up_to(10), HOUR),
            imports: Throttle::new(up_to(100), HOUR),
            webhook_tests: Throttle::new(up_to(10), MINUTE),
            noted_uses: Throttle::new(Some(1), MINUTE),
        }
    }
}

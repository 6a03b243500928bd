//! Lists all of the server's rate limits, with their numbers of attempts and their windows.

use std::net::IpAddr;

use super::throttle::Throttle;
use crate::clients::redis::Redis;
use crate::model::accounts::UserId;
use crate::model::links::LinkId;
use crate::model::site::policy::DEFAULT_API_CALLS_PER_MINUTE;

// The lengths of windows are in seconds.
const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;

/// One throttle for each thing that is rate limited.
pub struct Throttles {
    /// Limits failed sign-ins by the hash of the email address that was typed, whether or not such
    /// an account exists.
    pub failures_by_account: Throttle<Vec<u8>>,
    /// Limits failed sign-ins by the client's IP address.
    pub failures_by_ip: Throttle<IpAddr>,
    /// Limits wrong two-factor codes.
    pub wrong_codes: Throttle<UserId>,
    pub api_calls: Throttle<UserId>,
    /// Limits wrong passwords for a link from all visitors together. The limit is high, since a
    /// whole audience shares one link.
    pub unlocks_by_link: Throttle<LinkId>,
    /// Limits wrong passwords for a link from one IP address.
    pub unlocks_by_ip: Throttle<(LinkId, IpAddr)>,
    /// Limits sign-ups and requests for a password reset.
    pub account_requests_by_ip: Throttle<IpAddr>,
    /// Limits the mails to one email address that sign-ups, password resets and invitations by
    /// users other than admins cause.
    pub mails_by_recipient: Throttle<String>,
    pub invitations: Throttle<UserId>,
    /// Limits uploads of images.
    pub uploads: Throttle<UserId>,
    /// Limits abuse reports.
    pub reports: Throttle<IpAddr>,
    pub imports: Throttle<UserId>,
    pub webhook_tests: Throttle<UserId>,
    /// Limits the lookups by which owners prove their domains.
    pub domain_proofs: Throttle<UserId>,
    /// Limits the events that browsers report.
    pub browser_events: Throttle<IpAddr>,
    /// Limits wrong passwords for shared reports from one IP address.
    pub report_unlocks: Throttle<IpAddr>,
    /// Limits how many form responses are stored for clients that are not signed in. It bounds the
    /// size of a table, and so is never switched off.
    pub anonymous_form_claims: Throttle<IpAddr>,
    /// Limits, by the id of an API key, how often the time of its last use is written. It spares
    /// the database, and so is never switched off.
    pub api_key_last_used_writes: Throttle<i64>,
}

impl Throttles {
    /// Creates the throttles. Unless `is_enabled`, all but the last two allow every attempt.
    pub fn new(is_enabled: bool, redis: &Redis) -> Self {
        let up_to = |attempts: u32| is_enabled.then_some(attempts);
        // A throttle without Redis counts in each process separately.
        let no_redis = Redis::default();
        Self {
            failures_by_account: Throttle::new("failures_by_account", up_to(10), 5 * MINUTE, redis),
            failures_by_ip: Throttle::new("failures_by_address", up_to(30), 5 * MINUTE, redis),
            wrong_codes: Throttle::new("wrong_codes", up_to(10), 30 * MINUTE, redis),
            api_calls: Throttle::new(
                "api_calls",
                up_to(DEFAULT_API_CALLS_PER_MINUTE),
                MINUTE,
                redis,
            ),
            unlocks_by_link: Throttle::new("unlocks_by_link", up_to(200), 5 * MINUTE, redis),
            unlocks_by_ip: Throttle::new("unlocks_by_address", up_to(10), 5 * MINUTE, redis),
            account_requests_by_ip: Throttle::new("requests_by_address", up_to(10), HOUR, redis),
            mails_by_recipient: Throttle::new("mails_by_recipient", up_to(3), HOUR, redis),
            invitations: Throttle::new("invitations", up_to(50), 24 * HOUR, redis),
            uploads: Throttle::new("uploads", up_to(100), HOUR, redis),
            reports: Throttle::new("reports", up_to(10), HOUR, redis),
            imports: Throttle::new("imports", up_to(100), HOUR, redis),
            webhook_tests: Throttle::new("webhook_tests", up_to(10), MINUTE, redis),
            domain_proofs: Throttle::new("domain_proofs", up_to(30), HOUR, redis),
            browser_events: Throttle::new("browser_events", up_to(60), MINUTE, redis),
            report_unlocks: Throttle::new("report_unlocks", up_to(10), 5 * MINUTE, redis),
            anonymous_form_claims: Throttle::new("recorded_forms", Some(60), MINUTE, &no_redis),
            api_key_last_used_writes: Throttle::new("noted_uses", Some(1), MINUTE, &no_redis),
        }
    }
}

//! The site policy's limits on how many links a user may have, and may create in an hour.

use crate::model::accounts::Actor;
use crate::model::error::RefusalKind;
use crate::store::links::quotas::Usage;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, message};

const SECONDS_PER_MINUTE: i64 = 60;
const SECONDS_PER_HOUR: i64 = 60 * SECONDS_PER_MINUTE;

/// The limits that apply to one user at one moment. `None` means unlimited.
pub(super) struct Quota {
    actor: Actor,
    max_links: Option<i64>,
    max_per_hour: Option<i64>,
    /// The moment, in Unix seconds. The hourly limit starts again at each full hour.
    now_seconds: i64,
}

/// What is left under the tightest limit.
pub(super) struct Allowance {
    /// How many more links the user may create. It is negative if they are over the limit.
    pub remaining: i64,
    /// The error for any link beyond those.
    pub refusal: Error,
}

impl Quota {
    /// Returns the limits that apply to the actor now. Admins have none.
    pub fn for_actor(duan: &Duan, actor: Actor) -> Self {
        let policy = &duan.site().policy;
        let unless_admin = |limit| if actor.is_admin { None } else { limit };
        Self {
            actor,
            max_links: unless_admin(policy.max_links),
            max_per_hour: unless_admin(policy.links_per_hour),
            now_seconds: duan.now().as_second(),
        }
    }

    /// Reads how much of the quota is left, or returns `None` if there is no limit.
    ///
    /// Callers ask before they generate codes, so that a refused link uses up no code.
    pub async fn load_allowance(&self, duan: &Duan) -> Result<Option<Allowance>> {
        if self.max_links.is_none() && self.max_per_hour.is_none() {
            return Ok(None);
        }
        let mut db = duan.store.read().await?;
        let usage = store::links::quotas::usage(&mut db, self.actor.user, self.hour()).await?;
        Ok(self.allowance(usage))
    }

    /// Counts new links against the quota. Returns false if concurrent requests have used it up
    /// meanwhile, and then the transaction must not be committed.
    pub async fn try_consume(&self, db: &mut Connection, count: i64) -> Result<bool> {
        let usage =
            store::links::quotas::add_creations(db, self.actor.user, self.hour(), count).await?;
        if count == 0 {
            return Ok(true);
        }
        // There is no usage if the user has been deleted meanwhile.
        let usage = usage.ok_or_else(Error::not_found)?;
        let allowance = self.allowance(usage);
        Ok(allowance.is_none_or(|allowance| allowance.remaining >= 0))
    }

    /// The number of the current hour, counted from 1970.
    fn hour(&self) -> i64 {
        self.now_seconds / SECONDS_PER_HOUR
    }

    /// What is left under the tighter of the two limits, or `None` if there is no limit.
    fn allowance(&self, usage: Usage) -> Option<Allowance> {
        let total = self.max_links.map(|limit| Allowance {
            remaining: limit - usage.links,
            refusal: Error::refused(
                RefusalKind::OverQuota,
                message!("over-quota", limit = limit),
            ),
        });
        let hourly = self.max_per_hour.map(|limit| Allowance {
            remaining: limit - usage.this_hour,
            refusal: self.hourly_refusal(limit),
        });
        [total, hourly]
            .into_iter()
            .flatten()
            .min_by_key(|allowance| allowance.remaining)
    }

    /// Builds the error that tells the user to wait until the next full hour.
    fn hourly_refusal(&self, limit: i64) -> Error {
        let retry_after_seconds = SECONDS_PER_HOUR - self.now_seconds % SECONDS_PER_HOUR;
        let minutes_rounded_up =
            (retry_after_seconds + SECONDS_PER_MINUTE - 1) / SECONDS_PER_MINUTE;
        Error::refused(
            RefusalKind::RateLimited {
                retry_after_seconds,
            },
            message!(
                "over-hourly-quota",
                limit = limit,
                minutes = minutes_rounded_up
            ),
        )
    }
}

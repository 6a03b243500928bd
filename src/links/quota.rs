//! The policy's limits on how many links a user makes.

use crate::model::accounts::Actor;
use crate::model::error::RefusalKind;
use crate::store::links::quotas::Usage;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, message};

const HOUR_SECONDS: i64 = 60 * 60;

pub(super) struct Quota {
    actor: Actor,
    max_links: Option<i64>,
    per_hour: Option<i64>,
    second: i64,
}

impl Quota {
    pub fn of(duan: &Duan, actor: Actor) -> Self {
        let (policy, limit) = (&duan.site().policy, |limit: Option<i64>| {
            limit.filter(|_| !actor.is_admin)
        });
        Self {
            actor,
            max_links: limit(policy.max_links),
            per_hour: limit(policy.links_per_hour),
            second: duan.now().as_second(),
        }
    }

    /// How many more may be made, and why not one beyond that. `None` if there is no limit.
    fn room(&self, usage: Usage) -> Option<(i64, Error)> {
        let in_all = self.max_links.map(|limit| {
            (
                limit - usage.links,
                Error::refused(
                    RefusalKind::OverQuota,
                    message!("over-quota", limit = limit),
                ),
            )
        });
        let this_hour = self.per_hour.map(|limit| {
            let seconds = HOUR_SECONDS - self.second % HOUR_SECONDS;
            let reason = message!(
                "over-hourly-quota",
                limit = limit,
                minutes = (seconds + 59) / 60
            );
            (
                limit - usage.this_hour,
                Error::refused(
                    RefusalKind::RateLimited {
                        retry_after_seconds: seconds,
                    },
                    reason,
                ),
            )
        });
        in_all
            .into_iter()
            .chain(this_hour)
            .min_by_key(|(room, _)| *room)
    }

    /// Asked beforehand, so that a refused link uses up no code.
    pub async fn room_now(&self, duan: &Duan) -> Result<Option<(i64, Error)>> {
        if self.max_links.is_none() && self.per_hour.is_none() {
            return Ok(None);
        }
        Ok(self.room(
            store::links::quotas::usage(
                &mut duan.store.read().await?,
                self.actor.user,
                self.second / HOUR_SECONDS,
            )
            .await?,
        ))
    }

    /// False if others took the room meanwhile, and then the transaction must not be committed.
    pub async fn take(&self, db: &mut Connection, count: i64) -> Result<bool> {
        let usage = store::links::quotas::add_creations(
            db,
            self.actor.user,
            self.second / HOUR_SECONDS,
            count,
        )
        .await?;
        Ok(count == 0
            || self
                .room(usage.ok_or_else(Error::not_found)?)
                .is_none_or(|(room, _)| room >= 0))
    }
}

//! Gives each visitor an id that lasts for one link and UTC day.
//!
//! The id is a hash under a random salt, which all nodes share through the database and which is
//! deleted soon after its day. From then on, nobody can tell whose id it was.

use std::collections::BTreeMap;

use jiff::Timestamp;
use siphasher::sip::SipHasher24;

use super::JournalRecord;
use crate::model::clicks::batch::EnrichedClick;
use crate::model::clicks::click::day_of;
use crate::model::clicks::version1;
use crate::model::clicks::visitors::{Sighting, VisitorId};
use crate::model::secret;
use crate::store::clicks::visitors::{self, Access, StoredSalt};
use crate::store::{Connection, Purpose};
use crate::{Duan, Error, Result};

/// A salt outlives its day by this much, for the sake of clicks that are still in a journal.
const GRACE_SECONDS: i64 = 60 * 60;
const SALT_BYTES: usize = 16;
/// The format that this release gives its salts.
const FORMAT: i64 = 2;

/// The first bytes of the SHA-256 hash of a user agent.
pub(super) type AgentDigest = [u8; 16];

/// Returns the earliest UTC day whose salt is still retained.
pub(super) fn first_day_with_salt(now: Timestamp) -> i64 {
    day_of(now.as_second() - GRACE_SECONDS)
}

/// The salts for one batch of clicks.
pub(super) struct Salts {
    by_day: BTreeMap<i64, Salt>,
    /// A salt of this batch alone, for the days whose salts are gone. Their visitors are then told
    /// apart from each other, but not from those of other batches.
    temporary: SipHasher24,
}

enum Salt {
    Current(SipHasher24),
    /// Release 0.1.0 made this salt, on the day of the upgrade.
    Version1(Vec<u8>),
}

impl Salts {
    /// Returns salts that nobody shares, for clicks of the past.
    pub fn temporary() -> Result<Self> {
        Ok(Self {
            by_day: BTreeMap::new(),
            temporary: SipHasher24::new_with_key(&secret::random_bytes()?),
        })
    }

    /// Reads the shared salts, and first makes those of the current days that are missing.
    pub async fn load(duan: &Duan) -> Result<Self> {
        let now = duan.now();
        let current_days = first_day_with_salt(now)..=day_of(now.as_second());
        let mut db = duan.store.read_for(Purpose::Counting).await?;
        let salts = Self::read(&mut db).await?;
        drop(db);
        if current_days
            .clone()
            .all(|day| salts.by_day.contains_key(&day))
        {
            return Ok(salts);
        }

        let mut db = duan.store.write_for(Purpose::Counting).await?;
        for day in current_days {
            let salt = StoredSalt {
                day,
                salt: secret::random_bytes::<SALT_BYTES>()?.to_vec(),
                format: FORMAT,
            };
            visitors::insert_salt(&mut db, salt).await?;
        }
        let salts = Self::read(&mut db).await?;
        db.commit().await?;
        Ok(salts)
    }

    async fn read(db: &mut Connection) -> Result<Self> {
        let mut salts = Self::temporary()?;
        for StoredSalt { day, salt, format } in visitors::salts(db).await? {
            let salt = if format == FORMAT {
                let key = salt.as_slice().try_into().map_err(Error::internal)?;
                Salt::Current(SipHasher24::new_with_key(key))
            } else {
                Salt::Version1(salt)
            };
            salts.by_day.insert(day, salt);
        }
        Ok(salts)
    }

    /// Identifies a visitor by IP address and user agent. The link and the day are hashed in too, so
    /// that ids cannot be used to follow a person from one to another.
    pub fn visitor_id(&self, record: &JournalRecord, agent: &AgentDigest) -> VisitorId {
        let day = day_of(record.time.as_second());
        let address = record.address_bytes();
        let hasher = match self.by_day.get(&day) {
            Some(Salt::Current(hasher)) => hasher,
            Some(Salt::Version1(salt)) => {
                return version1::visitor_id(salt, record.link, &address, agent);
            }
            None => &self.temporary,
        };
        let link_and_day = (i128::from(record.link.0) << 64 | i128::from(day)).to_le_bytes();
        VisitorId::from_hash(hasher.hash([link_and_day, address, *agent].as_flattened()))
    }

    /// Takes the ids off the clicks of those visitors whom release 0.1.0 has counted on the same
    /// day. Their earlier clicks have no ids, so they would be counted a second time.
    pub async fn forget_visitors_from_before_upgrade(
        &self,
        db: &mut Connection,
        clicks: &mut [EnrichedClick],
    ) -> Result<()> {
        for (&day, salt) in &self.by_day {
            if !matches!(salt, Salt::Version1(_)) {
                continue;
            }
            let mut of_day: Vec<(Sighting, &mut EnrichedClick)> = clicks
                .iter_mut()
                .filter(|click| day_of(click.second) == day)
                .filter_map(|click| Some((version1::counted_sighting(click.visitor?), click)))
                .collect();
            of_day.sort_unstable_by_key(|(sighting, _)| *sighting);
            let mut sightings: Vec<Sighting> = of_day.iter().map(|(each, _)| *each).collect();
            sightings.dedup();
            let outcomes = visitors::merge(db, day, &sightings, Access::Read).await?;

            let by_visitor = of_day.chunk_by_mut(|(one, _), (next, _)| one == next);
            for (clicks, outcome) in by_visitor.zip(outcomes) {
                if outcome.is_none() {
                    for (_, click) in clicks {
                        click.visitor = None;
                    }
                }
            }
        }
        Ok(())
    }
}

//! Hands out generated codes, from sequence numbers that it leases from the database.

use std::ops::Range;

use tokio::sync::Mutex;

use super::{Slug, SlugOrigin};
use crate::codes::Sequence;
use crate::store::{self, Store};
use crate::{Result, secret};

pub struct CodeIssuer {
    sequence: Sequence,
    leased: Mutex<Range<u64>>,
}

impl CodeIssuer {
    pub async fn load(store: &Store) -> Result<Self> {
        let stored = store::settings::get(&mut store.read().await?, "code_secret").await?;
        let secret = match stored {
            Some(secret) => secret,
            None => {
                let mut db = store.write().await?;
                let secret =
                    store::settings::set_once(&mut db, "code_secret", &secret::random_token()?).await?;
                db.commit().await.map(|()| secret)?
            }
        };
        Ok(Self { sequence: Sequence::new(secret.as_bytes())?, leased: Mutex::new(0..0) })
    }

    /// May write to the database, so the caller must hold no transaction.
    pub async fn next(&self, store: &Store) -> Result<Slug> {
        let mut leased = self.leased.lock().await;
        loop {
            if let Some(number) = leased.next() {
                return Ok(Slug::generated(self.sequence.encode(number)?, SlugOrigin::Sequence(number)));
            }
            let mut db = store.write().await?;
            let first = store::code_counters::lease(&mut db, "permanent", 100).await? as u64;
            db.commit().await?;
            *leased = first..first + 100;
        }
    }
}

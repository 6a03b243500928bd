//! Generating the short codes of new links.
//!
//! The pure functions in [`crate::codes`] turn a sequence number, a URL or random values into a
//! code. This module supplies those inputs. The *shape* is the stored part of the code settings,
//! such as the alphabet. A link with an expiry may get its number from a *temporary* range, whose
//! numbers are recycled. All other sequence numbers are *permanent*.

mod leases;
mod link_ids;
mod operator;
mod stored_shape;

pub use operator::{CodeInspection, inspect_code, skip_numbers};
pub use stored_shape::save_code_settings;

use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use self::leases::Leases;
use self::link_ids::LinkIds;
use crate::codes::{
    CodeSettings, CodeSpec, Codes, HASH_CANDIDATES, Lifetime, Strategy, is_offensive,
};
use crate::model::links::{Destination, Slug, SlugOrigin};
use crate::model::secret;
use crate::store::{self, Store};
use crate::{Duan, Result};

/// After this many temporary codes turned out to be taken, the link gets a permanent one.
const MAX_TEMPORARY_ATTEMPTS: usize = 16;
/// A random code grows by a character after this many collisions.
const COLLISIONS_PER_CHARACTER: usize = 4;
/// How long the number of links, which decides the length of random codes, is cached.
const LINK_COUNT_LIFETIME: Duration = Duration::from_secs(1);

/// A process's source of generated codes.
pub struct CodeIssuer {
    codes: RwLock<Arc<Codes>>,
    leases: tokio::sync::Mutex<Leases>,
    link_count: tokio::sync::Mutex<Option<CachedLinkCount>>,
    pub(super) link_ids: LinkIds,
}

struct CachedLinkCount {
    count: u64,
    read_at: Instant,
}

/// The state of one link's search for a free code.
pub(super) struct CodeSearch {
    /// The strategy and length of the code.
    recipe: CodeSpec,
    /// How soon the link expires, which selects a temporary range. `None` if it has no expiry.
    lifetime: Option<Lifetime>,
    /// How many candidates have been tried so far.
    pub attempts: usize,
    /// The shift of the last candidate, if that had a permanent number. See [`leases`].
    last_shift: Option<u64>,
}

/// A generated code that has not been checked for offensive words yet.
struct Candidate {
    text: String,
    origin: SlugOrigin,
}

impl CodeSearch {
    /// Starts a search in which nothing has been tried.
    pub fn new(recipe: CodeSpec, lifetime: Option<Lifetime>) -> Self {
        Self {
            recipe,
            lifetime,
            attempts: 0,
            last_shift: None,
        }
    }
}

impl CodeIssuer {
    /// Reads the stored shape, and applies this process's settings to it.
    pub async fn load(store: &Store, settings: &CodeSettings) -> Result<Self> {
        let codes = stored_shape::load(store, settings).await?;
        Ok(Self {
            codes: RwLock::new(Arc::new(codes)),
            leases: Default::default(),
            link_count: Default::default(),
            link_ids: LinkIds::default(),
        })
    }

    /// Gives up the leased numbers and reads the shape again, for when another process has changed
    /// the counters or the shape.
    pub async fn reload(&self, store: &Store, settings: &CodeSettings) -> Result<()> {
        let mut leases = self.leases.lock().await;
        // A shape that was stored since this process started outranks the process's own flags.
        let settings = CodeSettings {
            strategy: settings.strategy,
            length: settings.length,
            ..CodeSettings::default()
        };
        match stored_shape::load(store, &settings).await {
            Ok(codes) => {
                *self.codes.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(codes);
            }
            Err(error) if store::is_database_error(&error) => return Err(error),
            Err(error) => tracing::warn!(
                %error,
                "the stored code settings do not suit this process; it keeps its own"
            ),
        }
        leases.release();
        self.link_ids.force_next_check();
        Ok(())
    }

    /// Returns the code generator for the current settings.
    pub fn codes(&self) -> Arc<Codes> {
        let codes = self.codes.read().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(&codes)
    }

    /// Returns the search's next code that is not offensive. The code may be taken, in which case
    /// the caller asks again. This may write, so the caller must hold no transaction.
    pub(super) async fn next_candidate(
        &self,
        duan: &Duan,
        search: &mut CodeSearch,
        destination: &Destination,
    ) -> Result<Slug> {
        let codes = self.codes();
        // If the search has had a candidate before, that candidate was taken.
        let mut failed_shift = search.last_shift.take();
        loop {
            let candidate = match search.recipe.strategy {
                Strategy::Hash if search.attempts < HASH_CANDIDATES && codes.can_hash() => {
                    let hash_codes = codes.hash_candidates(destination.as_str());
                    Candidate {
                        text: hash_codes[search.attempts].clone(),
                        origin: SlugOrigin::Hash,
                    }
                }
                Strategy::Hash | Strategy::Sequence => {
                    self.sequence_candidate(duan, &codes, search, failed_shift.take())
                        .await?
                }
                Strategy::Random => self.random_candidate(duan, &codes, search).await?,
            };
            if !candidate.is_offensive(&codes) {
                search.attempts += 1;
                let ignores_case = codes.shape().alphabet.ignores_case();
                return Ok(Slug::generated(
                    candidate.text,
                    candidate.origin,
                    ignores_case,
                ));
            }
            // Skipping an offensive random code is no sign that codes of its length are running
            // out, so it must not make the next one longer.
            if candidate.origin != SlugOrigin::Random {
                search.attempts += 1;
            }
        }
    }

    /// Generates a random code, whose length grows with the number of links and of collisions.
    async fn random_candidate(
        &self,
        duan: &Duan,
        codes: &Codes,
        search: &CodeSearch,
    ) -> Result<Candidate> {
        let link_count = self.link_count(duan).await?;
        let base_length = codes.random_length(search.recipe.length, link_count);
        let length = base_length + search.attempts / COLLISIONS_PER_CHARACTER;
        // One of the characters is the check character, which is not random.
        let random_values = secret::random_values(length - 1)?;
        Ok(Candidate {
            text: codes.encode_random(&random_values),
            origin: SlugOrigin::Random,
        })
    }

    /// Returns the number of links in all workspaces, from a short-lived cache.
    async fn link_count(&self, duan: &Duan) -> Result<u64> {
        let mut cache = self.link_count.lock().await;
        if let Some(cached) = &*cache
            && cached.read_at.elapsed() < LINK_COUNT_LIFETIME
        {
            return Ok(cached.count);
        }
        let count = store::links::code_counters::link_count(&mut duan.store.read().await?).await?;
        *cache = Some(CachedLinkCount {
            count,
            read_at: Instant::now(),
        });
        Ok(count)
    }

    /// Generates the code of the next temporary number, or else of the next permanent one.
    async fn sequence_candidate(
        &self,
        duan: &Duan,
        codes: &Codes,
        search: &mut CodeSearch,
        failed_shift: Option<u64>,
    ) -> Result<Candidate> {
        let shape = codes.shape();
        // The length was validated against a shape that may have been replaced since.
        let length = search.recipe.length.max(codes.min_sequence_length());

        let mut leases = self.leases.lock().await;
        let temporary_number = next_temporary_number(&mut leases, duan, codes, search).await?;
        let number;
        let number_to_encode;
        if let Some(temporary_number) = temporary_number {
            number = temporary_number;
            number_to_encode = temporary_number;
        } else {
            number = leases
                .next_permanent(duan, shape.first_permanent_number())
                .await?;
            let shift = leases.shift(failed_shift)?;
            search.last_shift = Some(shift);
            number_to_encode = codes.shift_number(number, length, shift);
        }
        drop(leases);

        let random_values = secret::random_values(shape.random_positions.count())?;
        Ok(Candidate {
            text: codes.encode_number(number_to_encode, length, &random_values)?,
            origin: SlugOrigin::Sequence {
                number,
                is_recyclable: temporary_number.is_some(),
            },
        })
    }
}

impl Candidate {
    fn is_offensive(&self, codes: &Codes) -> bool {
        match self.origin {
            // Without scrambling, only the end of a sequence code is checked.
            SlugOrigin::Sequence { .. } => codes.should_skip(&self.text),
            _ => is_offensive(&self.text),
        }
    }
}

/// Takes a number from the temporary range for the link's lifetime. Returns `None` if there is no
/// such range, or if it is full.
async fn next_temporary_number(
    leases: &mut Leases,
    duan: &Duan,
    codes: &Codes,
    search: &CodeSearch,
) -> Result<Option<u64>> {
    let Some(lifetime) = search.lifetime else {
        return Ok(None);
    };
    if codes.shape().ranges.get(lifetime).is_none() {
        return Ok(None);
    }
    if search.attempts >= MAX_TEMPORARY_ATTEMPTS {
        leases.mark_full(lifetime);
        return Ok(None);
    }
    leases.next_temporary(&duan.store, codes, lifetime).await
}

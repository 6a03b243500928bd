//! Handing out generated codes: the pure functions of `codes`, fed with numbers and randomness.

mod leases;
mod link_ids;
mod operator;
mod stored_shape;

pub use operator::{Inspection, inspect_code, skip_numbers};
pub use stored_shape::keep_code_settings;

use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use self::leases::Leases;
use self::link_ids::LinkIds;
use crate::codes::{
    CodeSettings, Codes, HASH_CANDIDATES, Lifetime, Recipe, Strategy, is_offensive,
};
use crate::model::links::{Destination, Slug, SlugOrigin};
use crate::model::secret;
use crate::store::{self, Store};
use crate::{Duan, Result};

/// After so many codes of a temporary range were taken by other slugs, the link gets a permanent one.
const TEMPORARY_ATTEMPTS: usize = 16;
/// A random code grows by a character after this many collisions.
const COLLISIONS_PER_CHARACTER: usize = 4;
/// How long the number of links, which decides the length of random codes, is kept before it is read again.
const LINK_COUNT_LIFETIME: Duration = Duration::from_secs(1);

pub struct CodeIssuer {
    codes: RwLock<Arc<Codes>>,
    leases: tokio::sync::Mutex<Leases>,
    link_count: tokio::sync::Mutex<Option<(u64, Instant)>>,
    pub(super) link_ids: LinkIds,
}

/// One link's search for a free code.
pub(super) struct CodeOrder {
    pub recipe: Recipe,
    /// `None` for a link without an expiry.
    pub lifetime: Option<Lifetime>,
    /// Candidates that were drawn so far.
    pub attempts: usize,
    /// The shift of the last candidate, if that had a permanent number.
    pub last_shift: Option<u64>,
}

impl CodeIssuer {
    pub async fn load(store: &Store, settings: &CodeSettings) -> Result<Self> {
        let codes = stored_shape::load(store, settings).await?;
        Ok(Self {
            codes: RwLock::new(Arc::new(codes)),
            leases: Default::default(),
            link_count: Default::default(),
            link_ids: LinkIds::default(),
        })
    }

    /// Gives up leased numbers and reads the shape again, since another process changed either.
    pub async fn reload(&self, store: &Store, settings: &CodeSettings) -> Result<()> {
        let mut leases = self.leases.lock().await;
        // What was stored since this process started outranks its own flags.
        let settings = CodeSettings {
            strategy: settings.strategy,
            length: settings.length,
            ..CodeSettings::default()
        };
        match stored_shape::load(store, &settings).await {
            Ok(codes) => {
                *self.codes.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(codes)
            }
            Err(error) if store::is_database_error(&error) => return Err(error),
            Err(error) => {
                tracing::warn!(%error, "the stored code settings do not suit this process; it keeps its own")
            }
        }
        leases.release();
        self.link_ids.check_again();
        Ok(())
    }

    pub fn codes(&self) -> Arc<Codes> {
        self.codes
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    /// The order's next candidate. It may write, so the caller must hold no transaction.
    pub(super) async fn draw(
        &self,
        duan: &Duan,
        order: &mut CodeOrder,
        destination: &Destination,
    ) -> Result<Slug> {
        let codes = self.codes();
        // An order comes back because its last candidate was taken.
        let mut failed_shift = order.last_shift.take();
        loop {
            let (text, origin) = match order.recipe.strategy {
                Strategy::Hash if order.attempts < HASH_CANDIDATES && codes.can_hash() => (
                    codes.of_url(destination.as_str())[order.attempts].clone(),
                    SlugOrigin::Hash,
                ),
                Strategy::Hash | Strategy::Sequence => {
                    self.draw_from_sequence(duan, &codes, order, failed_shift.take())
                        .await?
                }
                Strategy::Random => {
                    let length = codes
                        .random_length(order.recipe.length, self.link_count(duan).await?)
                        + order.attempts / COLLISIONS_PER_CHARACTER;
                    (
                        codes.of_random(&secret::random_values(length - 1)?),
                        SlugOrigin::Random,
                    )
                }
            };
            let is_offensive = if matches!(origin, SlugOrigin::Sequence { .. }) {
                codes.passes_over(&text)
            } else {
                is_offensive(&text)
            };
            // Passing over a random code is no sign that its space is filling up.
            order.attempts += usize::from(!is_offensive || origin != SlugOrigin::Random);
            if !is_offensive {
                return Ok(Slug::generated(
                    text,
                    origin,
                    codes.shape().alphabet.ignores_case(),
                ));
            }
        }
    }

    async fn link_count(&self, duan: &Duan) -> Result<u64> {
        let mut known = self.link_count.lock().await;
        if let Some((count, read_at)) = *known
            && read_at.elapsed() < LINK_COUNT_LIFETIME
        {
            return Ok(count);
        }
        let count = store::links::code_counters::link_count(&mut duan.store.read().await?).await?;
        *known = Some((count, Instant::now()));
        Ok(count)
    }

    async fn draw_from_sequence(
        &self,
        duan: &Duan,
        codes: &Codes,
        order: &mut CodeOrder,
        failed_shift: Option<u64>,
    ) -> Result<(String, SlugOrigin)> {
        let shape = codes.shape();
        let mut leases = self.leases.lock().await;
        let temporary = match order
            .lifetime
            .filter(|lifetime| shape.ranges.get(*lifetime).is_some())
        {
            Some(lifetime) if order.attempts < TEMPORARY_ATTEMPTS => {
                leases.next_temporary(&duan.store, codes, lifetime).await?
            }
            Some(lifetime) => {
                leases.give_up_on(lifetime);
                None
            }
            None => None,
        };
        // A length that was checked against an earlier shape may not suit this one.
        let length = order.recipe.length.max(codes.shortest_sequence_length());
        let (number, written) = match temporary {
            Some(number) => (number, number),
            None => {
                let number = leases
                    .next_permanent(duan, shape.first_permanent_number())
                    .await?;
                let shift = leases.shift(failed_shift)?;
                order.last_shift = Some(shift);
                (number, codes.shifted(number, length, shift))
            }
        };
        drop(leases);

        let code = codes.of_number(
            written,
            length,
            &secret::random_values(shape.random_positions.count())?,
        )?;
        Ok((
            code,
            SlugOrigin::Sequence {
                number,
                is_recyclable: temporary.is_some(),
            },
        ))
    }
}

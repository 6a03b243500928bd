//! Handing out generated codes: the pure functions of `codes`, fed with numbers and randomness.

mod leases;
mod operator;
mod stored_shape;

use std::sync::{Arc, PoisonError, RwLock};

use leases::Leases;
pub use operator::{Inspection, inspect_code, skip_numbers};
pub use stored_shape::keep_code_settings;

use super::{Destination, Slug, SlugOrigin};
use crate::codes::{CodeSettings, Codes, HASH_CANDIDATES, Lifetime, Recipe, Strategy, is_offensive};
use crate::store::{self, Store};
use crate::{Duan, Result, secret};

/// After so many codes of a temporary range were taken by other slugs, the link gets a permanent one.
const TEMPORARY_ATTEMPTS: usize = 16;
/// A random code grows by a character after this many collisions.
const COLLISIONS_PER_CHARACTER: usize = 4;

pub struct CodeIssuer {
    codes: RwLock<Arc<Codes>>,
    leases: tokio::sync::Mutex<Leases>,
}

/// One link's search for a free code.
pub(super) struct CodeOrder {
    pub recipe: Recipe,
    /// `None` for a link without an expiry.
    pub lifetime: Option<Lifetime>,
    /// Candidates that were drawn so far.
    pub attempts: usize,
}

impl CodeIssuer {
    pub async fn load(store: &Store, settings: &CodeSettings) -> Result<Self> {
        let codes = stored_shape::load(store, settings).await?;
        Ok(Self { codes: RwLock::new(Arc::new(codes)), leases: Default::default() })
    }

    /// Gives up leased numbers and reads the shape again, since another process changed either.
    pub async fn reload(&self, store: &Store, settings: &CodeSettings) -> Result<()> {
        let mut leases = self.leases.lock().await;
        // What was stored since this process started outranks its own flags.
        let settings =
            CodeSettings { strategy: settings.strategy, length: settings.length, ..CodeSettings::default() };
        match stored_shape::load(store, &settings).await {
            Ok(codes) => *self.codes.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(codes),
            Err(error @ crate::Error::Database(_)) => return Err(error),
            Err(error) => {
                tracing::warn!(%error, "the stored code settings do not suit this process; it keeps its own")
            }
        }
        *leases = Leases::default();
        Ok(())
    }

    pub fn codes(&self) -> Arc<Codes> {
        self.codes.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The order's next candidate. It may write, so the caller must hold no transaction.
    pub(super) async fn draw(
        &self,
        duan: &Duan,
        order: &mut CodeOrder,
        destination: &Destination,
    ) -> Result<Slug> {
        let codes = self.codes();
        loop {
            let (text, origin) = match order.recipe.strategy {
                Strategy::Hash if order.attempts < HASH_CANDIDATES && codes.can_hash() => {
                    (codes.of_url(destination.as_str())[order.attempts].clone(), SlugOrigin::Hash)
                }
                Strategy::Hash | Strategy::Sequence => self.draw_from_sequence(duan, &codes, order).await?,
                Strategy::Random => {
                    let links_made = store::links::highest_id(&mut duan.store.read().await?).await?;
                    let length = codes.random_length(order.recipe.length, links_made)
                        + order.attempts / COLLISIONS_PER_CHARACTER;
                    (codes.of_random(&secret::random_values(length - 1)?), SlugOrigin::Random)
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
                return Ok(Slug::generated(text, origin, codes.shape().alphabet.ignores_case()));
            }
        }
    }

    async fn draw_from_sequence(
        &self,
        duan: &Duan,
        codes: &Codes,
        order: &CodeOrder,
    ) -> Result<(String, SlugOrigin)> {
        let shape = codes.shape();
        let mut leases = self.leases.lock().await;
        let temporary = match order.lifetime.filter(|lifetime| shape.ranges.get(*lifetime).is_some()) {
            Some(lifetime) if order.attempts < TEMPORARY_ATTEMPTS => {
                leases.next_temporary(&duan.store, codes, lifetime).await?
            }
            Some(lifetime) => {
                leases.give_up_on(lifetime);
                None
            }
            None => None,
        };
        let number = match temporary {
            Some(number) => number,
            None => leases.next_permanent(duan, shape.first_permanent_number()).await?,
        };
        drop(leases);

        // A length that was checked against an earlier shape may not suit this one.
        let length = order.recipe.length.max(codes.shortest_sequence_length());
        let code =
            codes.of_number(number, length, &secret::random_values(shape.random_positions.count())?)?;
        Ok((code, SlugOrigin::Sequence { number, is_recyclable: temporary.is_some() }))
    }
}

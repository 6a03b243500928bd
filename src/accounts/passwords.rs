//! Hashing passwords with Argon2id.

use std::ops::RangeInclusive;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use unicode_normalization::UnicodeNormalization;

use crate::runtime::cpu_limiter::CpuLimiter;
use crate::{Error, Result, message};

const CHARACTERS: RangeInclusive<usize> = 8..=1024;

pub struct Passwords {
    /// Each hash takes 19 MiB and a core, which redirects need too.
    turns: CpuLimiter,
}

impl Default for Passwords {
    fn default() -> Self {
        Self {
            turns: CpuLimiter::new(),
        }
    }
}

impl Passwords {
    /// Whether a hash is such as Duan makes. Checking one with other costs could take any amount of memory.
    pub fn is_own(hash: &str) -> bool {
        let costs = argon2::Params::DEFAULT;
        hash.starts_with(&format!(
            "$argon2id$v=19$m={},t={},p={}$",
            costs.m_cost(),
            costs.t_cost(),
            costs.p_cost()
        )) && PasswordHash::new(hash).is_ok()
    }

    /// Checks the length of a new password, given in the input `field`, and hashes it.
    pub async fn hash(&self, field: &str, password: &str) -> Result<String> {
        if !CHARACTERS.contains(&password.chars().count()) {
            let (min, max) = CHARACTERS.into_inner();
            return Err(Error::invalid(
                field,
                message!("password-length", min = min, max = max),
            ));
        }
        let hash = self.run(password, |password| {
            Argon2::default()
                .hash_password(password)
                .map(|hash| hash.to_string())
        });
        hash.await?.map_err(Error::internal)
    }

    /// Without a hash it takes just as long, so that the time does not tell who has an account.
    pub async fn verify(&self, password: &str, hash: Option<String>) -> Result<bool> {
        if password.chars().count() > *CHARACTERS.end() {
            return Ok(false);
        }
        self.run(password, move |password| {
            match hash.as_deref().map(PasswordHash::new) {
                Some(Ok(hash)) => Argon2::default().verify_password(password, &hash).is_ok(),
                _ => {
                    std::hint::black_box(Argon2::default().hash_password(password)).ok();
                    false
                }
            }
        })
        .await
    }

    async fn run<T: Send + 'static>(
        &self,
        password: &str,
        work: impl FnOnce(&[u8]) -> T + Send + 'static,
    ) -> Result<T> {
        // Keyboards differ in how they spell an accented letter.
        let password: String = password.nfc().collect();
        self.turns.run(move || work(password.as_bytes())).await
    }
}

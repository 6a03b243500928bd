//! Hashes and verifies passwords with Argon2id, a limited number at a time.

use std::ops::RangeInclusive;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use unicode_normalization::UnicodeNormalization;

use crate::runtime::cpu_limiter::CpuLimiter;
use crate::{Error, Result, message};

/// The allowed length of a password, in characters.
const PASSWORD_LENGTH: RangeInclusive<usize> = 8..=1024;

/// The password hasher that the whole process shares.
pub struct Passwords {
    /// Limits concurrent hashing: each hash takes 19 MiB and a core, which redirects need too.
    limiter: CpuLimiter,
}

impl Default for Passwords {
    fn default() -> Self {
        Self {
            limiter: CpuLimiter::new(),
        }
    }
}

impl Passwords {
    /// Returns whether a hash is well formed and has the algorithm and costs that Duan uses.
    /// Verifying a hash with other costs could take any amount of memory.
    pub fn is_supported_hash(hash: &str) -> bool {
        let costs = argon2::Params::DEFAULT;
        let expected_prefix = format!(
            "$argon2id$v=19$m={},t={},p={}$",
            costs.m_cost(),
            costs.t_cost(),
            costs.p_cost()
        );
        hash.starts_with(&expected_prefix) && PasswordHash::new(hash).is_ok()
    }

    /// Checks the length of a new password and hashes it. An error names the input `field`.
    pub async fn hash(&self, field: &str, password: &str) -> Result<String> {
        if !PASSWORD_LENGTH.contains(&password.chars().count()) {
            let (min, max) = PASSWORD_LENGTH.into_inner();
            let message = message!("password-length", min = min, max = max);
            return Err(Error::invalid(field, message));
        }
        let password = normalize(password);
        let compute_hash = move || {
            Argon2::default()
                .hash_password(password.as_bytes())
                .map(|hash| hash.to_string())
        };
        let hashed = self.limiter.run(compute_hash).await?;
        hashed.map_err(|error| Error::with_context("hashing a password", error))
    }

    /// Returns whether the password matches the hash. Without a hash it returns false, but takes
    /// just as long, so that the response time does not reveal who has an account.
    pub async fn verify(&self, password: &str, hash: Option<String>) -> Result<bool> {
        if password.chars().count() > *PASSWORD_LENGTH.end() {
            return Ok(false);
        }
        let password = normalize(password);
        self.limiter
            .run(move || verify_blocking(password.as_bytes(), hash.as_deref()))
            .await
    }
}

/// Converts a password to Unicode NFC, since keyboards differ in how they encode accented letters.
fn normalize(password: &str) -> String {
    password.nfc().collect()
}

fn verify_blocking(password: &[u8], hash: Option<&str>) -> bool {
    if let Some(hash) = hash
        && let Ok(hash) = PasswordHash::new(hash)
    {
        return Argon2::default().verify_password(password, &hash).is_ok();
    }
    // This hash is computed only to use up as much time as a real verification.
    let _ = std::hint::black_box(Argon2::default().hash_password(password));
    false
}

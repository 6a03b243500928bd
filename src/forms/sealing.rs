//! Encrypts the stored response to a form, so that only a repeat of the request can read it.
//! The response may hold a new session cookie or API key.

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

use crate::model::secret;
use crate::{Error, Result};

/// The encryption key for one response. It is derived from the request, and is never stored.
pub(super) struct ResponseKey(Vec<u8>);

impl ResponseKey {
    /// Derives the key from the hash of the request's URL and fields, and from its session cookie.
    pub fn derive(content_hash: &[u8], session_cookie: &str) -> Self {
        let input = [content_hash, session_cookie.as_bytes()].concat();
        Self(secret::sha256(input))
    }

    /// Returns the id of the response in the database. It is a hash, so it does not reveal the key.
    pub fn row_id(&self) -> Vec<u8> {
        secret::sha256(&self.0)
    }

    /// Encrypts `buffer`, and returns a random nonce followed by the ciphertext.
    pub fn encrypt(&self, mut buffer: Vec<u8>) -> Result<Vec<u8>> {
        let nonce_bytes = secret::random_bytes::<NONCE_LEN>()?;
        let nonce = Nonce::assume_unique_for_key(nonce_bytes);
        self.cipher()?
            .seal_in_place_append_tag(nonce, Aad::empty(), &mut buffer)
            .map_err(|_| Error::internal("cannot encrypt the answer to a form"))?;
        Ok([nonce_bytes.as_slice(), buffer.as_slice()].concat())
    }

    /// Decrypts what [`Self::encrypt`] returned, and fails if it has been altered.
    pub fn decrypt(&self, encrypted: &[u8]) -> Result<Vec<u8>> {
        let damaged = || Error::internal("the stored answer to a form is damaged");
        let (nonce_bytes, ciphertext) = encrypted
            .split_first_chunk::<NONCE_LEN>()
            .ok_or_else(damaged)?;
        let nonce = Nonce::assume_unique_for_key(*nonce_bytes);
        let mut buffer = ciphertext.to_vec();
        let plaintext = self
            .cipher()?
            .open_in_place(nonce, Aad::empty(), &mut buffer)
            .map_err(|_| damaged())?;
        Ok(plaintext.to_vec())
    }

    fn cipher(&self) -> Result<LessSafeKey> {
        UnboundKey::new(&CHACHA20_POLY1305, &self.0)
            .map(LessSafeKey::new)
            .map_err(|_| Error::internal("a key of the wrong length"))
    }
}

//! Encrypting a form's answer, so that only a repeat of the request can read it.

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

use crate::model::secret;
use crate::{Error, Result};

/// Derived from a request, and never stored.
pub(super) struct AnswerKey(Vec<u8>);

impl AnswerKey {
    pub fn derive(content_hash: &[u8], login_cookie: &str) -> Self {
        Self(secret::sha256(
            [content_hash, login_cookie.as_bytes()].concat(),
        ))
    }

    /// Names the answer in the database, without giving the key away.
    pub fn id(&self) -> Vec<u8> {
        secret::sha256(&self.0)
    }

    /// Returns a random nonce, followed by the ciphertext.
    pub fn seal(&self, mut text: Vec<u8>) -> Result<Vec<u8>> {
        let nonce = secret::random_bytes::<NONCE_LEN>()?;
        self.cipher()?
            .seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut text)
            .map_err(|_| Error::internal("cannot encrypt the answer to a form"))?;
        Ok([nonce.as_slice(), text.as_slice()].concat())
    }

    pub fn open(&self, sealed: &[u8]) -> Result<Vec<u8>> {
        let damaged = || Error::internal("the stored answer to a form is damaged");
        let (nonce, ciphertext) = sealed
            .split_first_chunk::<NONCE_LEN>()
            .ok_or_else(damaged)?;
        let mut buffer = ciphertext.to_vec();
        let text = self
            .cipher()?
            .open_in_place(
                Nonce::assume_unique_for_key(*nonce),
                Aad::empty(),
                &mut buffer,
            )
            .map_err(|_| damaged())?;
        Ok(text.to_vec())
    }

    fn cipher(&self) -> Result<LessSafeKey> {
        UnboundKey::new(&CHACHA20_POLY1305, &self.0)
            .map(LessSafeKey::new)
            .map_err(|_| Error::internal("a key of the wrong length"))
    }
}

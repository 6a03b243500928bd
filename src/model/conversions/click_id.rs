//! Click ids. Each holds all that is needed to attribute a conversion, encrypted and authenticated,
//! so the redirect stores nothing for it and any node can read it.
//!
//! An id is a nonce, the facts in [postcard] under AES-256-GCM, and the tag, in URL-safe Base64.

use std::sync::atomic::{AtomicU64, Ordering};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use serde::{Deserialize, Serialize};
use siphasher::sip128::SipHasher13;

use super::split_test::TestVisitor;
use crate::model::secret;
use crate::{Error, Result, message};

/// The query parameter in which a destination gets its click id.
pub const PARAMETER: &str = "duan_id";
/// Ids are good for months, so any change to [`ClickFacts`] needs another version beside this one.
const VERSION: &[u8] = b"click id 1";
/// Most ids fit into this before they are encoded.
const USUAL_BYTES: usize = 192;

/// What a click id says about its click. It has no IP address.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ClickFacts<'a> {
    pub link: i64,
    /// The time of the click, in Unix seconds.
    pub second: i64,
    /// The referrer's host. Like the other texts, it is empty if it is not known.
    pub referrer: &'a str,
    pub country: &'a str,
    pub city: &'a str,
    pub device: &'a str,
    pub browser: &'a str,
    /// Whether the browser is part of an app.
    pub is_app: bool,
    pub system: &'a str,
    pub language: &'a str,
    /// The source, the medium and the campaign.
    #[serde(borrow)]
    pub utm: [&'a str; 3],
    /// The CRC-32 of the destination that rules or a split chose.
    pub destination_checksum: Option<u32>,
    pub test_visitor: Option<TestVisitor>,
    /// The number of a click through a password or confirmation form. Each post of that form gets
    /// another id, though they are one click.
    pub gated_click: Option<i64>,
}

/// A click id that was found to be genuine.
pub(crate) struct OpenedId {
    /// A number that tells this id from all others.
    pub number: i64,
    plaintext: Vec<u8>,
}

impl OpenedId {
    pub fn facts(&self) -> Result<ClickFacts<'_>> {
        postcard::from_bytes(&self.plaintext).map_err(Error::internal)
    }
}

/// Seals and opens the click ids of one installation.
pub struct ClickIdKey {
    key: LessSafeKey,
    /// Nonces are hashes of a counter under a random key. That takes no system call, and does not
    /// tell a visitor how many clicks there have been.
    nonce_hasher: SipHasher13,
    sealed_count: AtomicU64,
}

impl ClickIdKey {
    pub(crate) fn new(stored_secret: &str) -> Result<Self> {
        let key = UnboundKey::new(&AES_256_GCM, &secret::sha256(stored_secret))
            .map_err(|_| Error::internal("a key of the wrong length"))?;
        Ok(Self {
            key: LessSafeKey::new(key),
            nonce_hasher: SipHasher13::new_with_key(&secret::random_bytes()?),
            sealed_count: AtomicU64::new(0),
        })
    }

    /// Appends a new id for these facts to `output`.
    pub(crate) fn seal(&self, facts: &ClickFacts, output: &mut String) -> Result<()> {
        let number = self.sealed_count.fetch_add(1, Ordering::Relaxed);
        let hash = self.nonce_hasher.hash(&number.to_le_bytes()).as_bytes();
        let nonce: [u8; NONCE_LEN] = std::array::from_fn(|index| hash[index]);

        let mut bytes = Vec::with_capacity(USUAL_BYTES);
        bytes.extend(nonce);
        let mut bytes = postcard::to_extend(facts, bytes).map_err(Error::internal)?;
        let nonce = Nonce::assume_unique_for_key(nonce);
        let tag = self
            .key
            .seal_in_place_separate_tag(nonce, Aad::from(VERSION), &mut bytes[NONCE_LEN..])
            .map_err(|_| Error::internal("cannot encrypt a click id"))?;
        bytes.extend_from_slice(tag.as_ref());
        URL_SAFE_NO_PAD.encode_string(bytes, output);
        Ok(())
    }

    /// Decrypts an id, and refuses one that this installation has not issued.
    pub(crate) fn open(&self, id: &str) -> Result<OpenedId> {
        let try_open = || {
            let mut bytes = URL_SAFE_NO_PAD.decode(id.trim()).ok()?;
            let (nonce, sealed) = bytes.split_first_chunk_mut::<NONCE_LEN>()?;
            let number = i64::from_le_bytes(*nonce.first_chunk()?);
            let nonce = Nonce::assume_unique_for_key(*nonce);
            let plaintext = self
                .key
                .open_in_place(nonce, Aad::from(VERSION), sealed)
                .ok()?;
            Some(OpenedId {
                number,
                plaintext: plaintext.to_vec(),
            })
        };
        try_open().ok_or_else(|| Error::invalid("click_id", message!("click-id-invalid")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_opens_only_unchanged_and_under_its_own_key() {
        let facts = ClickFacts {
            link: 7,
            country: "DE",
            ..ClickFacts::default()
        };
        let key = ClickIdKey::new("secret").unwrap();
        let [id, second_id] = [(); 2].map(|()| {
            let mut id = String::new();
            key.seal(&facts, &mut id).unwrap();
            id
        });

        let opened = ClickIdKey::new("secret").unwrap().open(&id).unwrap();
        assert_eq!(opened.facts().unwrap(), facts);
        assert_ne!(opened.number, key.open(&second_id).unwrap().number);
        assert!(ClickIdKey::new("other").unwrap().open(&id).is_err());
        for position in 0..id.len() {
            let mut changed = id.clone().into_bytes();
            changed[position] = if changed[position] == b'A' {
                b'B'
            } else {
                b'A'
            };
            assert!(key.open(str::from_utf8(&changed).unwrap()).is_err());
            assert!(key.open(&id[..position]).is_err());
        }
    }
}

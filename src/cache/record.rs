//! The compact form in which the slug cache holds a key.
//!
//! Nearly every key has one slug, which leads to a link without options. Such an entry is *packed*
//! into about 30 bytes besides its URL. Any other key keeps its entries as they are.

use axum::http::HeaderValue;
use serde::{Deserialize, Serialize};

use crate::model::accounts::WorkspaceId;
use crate::model::links::{LinkId, RedirectStatus, SlugEntry, Target};
use crate::model::site::DomainId;
use crate::model::time;

/// Most URLs start with this, so it is stored as a flag.
const HTTPS: &str = "https://";
/// An estimate of what the allocator and reference counts add to an entry that is not packed.
const ENTRY_OVERHEAD_BYTES: usize = 64;

/// How a key came into the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Source {
    /// A visitor asked for it, and all slugs with that key were read.
    Lookup,
    /// Warming read one slug. Others may share its key, so it answers only to its exact spelling.
    Warming,
}

/// A key and its entry, borrowed from their encoding in [postcard].
#[derive(Serialize, Deserialize)]
pub(super) struct Record<'a> {
    /// The key must come first, since [`Record::decode_key`] reads no further.
    pub key: &'a str,
    pub source: Source,
    /// This is `None` if the entries are kept as [`UnpackedEntries`].
    #[serde(borrow)]
    pub packed: Option<PackedEntry<'a>>,
}

/// A slug that leads to a link without options.
#[derive(Serialize, Deserialize)]
pub(super) struct PackedEntry<'a> {
    domain: i64,
    slug: &'a str,
    claims_key: bool,
    workspace: i64,
    link: i64,
    is_https: bool,
    url_without_https: &'a str,
    /// This is `None` if all of them have their defaults.
    rare_fields: Option<RareFields>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct RareFields {
    status: u16,
    expires_at: Option<i64>,
    uses: i64,
    is_disabled: bool,
}

impl Default for RareFields {
    fn default() -> Self {
        Self {
            status: RedirectStatus::default().code(),
            expires_at: None,
            uses: 0,
            is_disabled: false,
        }
    }
}

/// The entries of a key that cannot be packed.
pub(super) struct UnpackedEntries {
    pub entries: Box<[SlugEntry]>,
    /// An estimate of the memory that they take.
    pub heap_bytes: usize,
}

/// An encoded [`Record`], with the entries that it could not take in.
pub(super) struct EncodedRecord {
    pub bytes: Vec<u8>,
    pub unpacked: Option<UnpackedEntries>,
}

impl<'a> Record<'a> {
    /// Encodes a key with its entries, which are packed if that is possible.
    pub fn encode(key: &str, source: Source, entries: &[SlugEntry]) -> Option<EncodedRecord> {
        let packed = match entries {
            [entry] => PackedEntry::pack(entry),
            _ => None,
        };
        let unpacked = packed.is_none().then(|| UnpackedEntries {
            entries: entries.into(),
            heap_bytes: heap_bytes_of(entries),
        });
        let record = Record {
            key,
            source,
            packed,
        };
        // Most records fit into this, so that the vector need not grow.
        let buffer = Vec::with_capacity(256);
        let bytes = postcard::to_extend(&record, buffer).ok()?;
        Some(EncodedRecord { bytes, unpacked })
    }

    /// Decodes the record at the front of `bytes`, and takes it off them.
    pub fn take_from(bytes: &mut &'a [u8]) -> Option<Self> {
        let (record, rest) = postcard::take_from_bytes(bytes).ok()?;
        *bytes = rest;
        Some(record)
    }

    /// Returns only the key of the record at the front of `bytes`.
    pub fn decode_key(bytes: &[u8]) -> &[u8] {
        postcard::from_bytes(bytes).unwrap_or_default()
    }
}

impl<'a> PackedEntry<'a> {
    fn pack(entry: &'a SlugEntry) -> Option<Self> {
        let target = entry.target.as_ref()?;
        if target.options.is_some() {
            return None;
        }
        let url = target.location.to_str().ok()?;
        let after_https = url.strip_prefix(HTTPS);
        let rare_fields = RareFields {
            status: target.status.code(),
            expires_at: target.expires_at.map(|time| time.as_second()),
            uses: target.uses,
            is_disabled: target.is_disabled,
        };
        Some(Self {
            domain: entry.domain.0,
            slug: &entry.slug,
            claims_key: entry.claims_key,
            workspace: entry.workspace.0,
            link: target.link.0,
            is_https: after_https.is_some(),
            url_without_https: after_https.unwrap_or(url),
            rare_fields: (rare_fields != RareFields::default()).then_some(rare_fields),
        })
    }

    /// Returns the entry that was packed.
    pub fn unpack(&self) -> Option<SlugEntry> {
        let scheme = if self.is_https { HTTPS } else { "" };
        let url = [scheme, self.url_without_https].concat();
        let rare_fields = self.rare_fields.unwrap_or_default();
        let target = Target {
            link: LinkId(self.link),
            location: HeaderValue::try_from(url).ok()?,
            status: RedirectStatus::from_code(rare_fields.status.into()).ok()?,
            expires_at: rare_fields.expires_at.map(time::from_second),
            options: None,
            uses: rare_fields.uses,
            is_disabled: rare_fields.is_disabled,
        };
        Some(SlugEntry {
            domain: DomainId(self.domain),
            slug: self.slug.into(),
            claims_key: self.claims_key,
            workspace: WorkspaceId(self.workspace),
            target: Some(target),
        })
    }
}

/// Estimates the memory that entries take when they are not packed.
pub(super) fn heap_bytes_of(entries: &[SlugEntry]) -> usize {
    entries
        .iter()
        .map(|entry| {
            let target_bytes = entry.target.as_ref().map_or(0, Target::heap_bytes);
            size_of::<SlugEntry>() + ENTRY_OVERHEAD_BYTES + entry.slug.len() + target_bytes
        })
        .sum()
}

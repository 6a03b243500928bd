//! Statistics as release 0.1.0 stored them. Only the upgrade reads this format.
//!
//! Every column starts with the byte 1, and goes on as postcard. Dimensions and metrics have no
//! ids, and are known by their order.

use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::batch::{ClickBatch, EnrichedClick, Interner};
use super::click::{DAY_SECONDS, Quarter};
use super::link_counts::{LinkCount, LinkCounts};
use super::packing::{Reader, Unpacked};
use super::rollup::{Addition, ValueCount};
use super::visitors::{Sighting, VisitorId};
use super::{ClickMetrics, Counts, DIMENSIONS, Dimension};
use crate::model::links::LinkId;

const VERSION: u8 = 1;

const STORED_DIMENSIONS: [Dimension; 10] = [
    Dimension::Source,
    Dimension::Referrer,
    Dimension::Country,
    Dimension::City,
    Dimension::Device,
    Dimension::Browser,
    Dimension::System,
    Dimension::Language,
    Dimension::Bot,
    Dimension::Destination,
];

/// A block's row has the link's id, the second of the day with three flags, and for each dimension
/// an index into the block's dictionary. Numbers are little-endian.
const ROW_BYTES: usize = 19;
const LINK_BYTES: usize = 6;
const TIME_AND_FLAGS_BYTES: usize = 3;
const SECOND_MASK: i64 = (1 << 17) - 1;
const IS_BOT: i64 = 1 << 17;
const IS_SCAN: i64 = 1 << 18;
const IS_FIRST: i64 = 1 << 19;

/// The format has no time for a visitor, so their sighting gets a quarter that no day has.
const UNKNOWN_QUARTER: Quarter = Quarter::MAX;
/// This many bytes of a first hash were salted and hashed again.
const FINGERPRINT_BYTES: usize = 12;

#[derive(Deserialize)]
struct StoredQuarter {
    quarter: Quarter,
    clicks: i64,
    /// Each visitor counts only in the quarter of their first click, so there are no returns.
    visitors: i64,
    qr_scans: i64,
    bots: i64,
}

#[derive(Deserialize)]
struct StoredValue<'a> {
    value: &'a str,
    count: i64,
}

#[derive(Deserialize)]
struct StoredLinkClicks {
    link: i64,
    clicks: i64,
}

/// Decodes the summary of a link's or a workspace's day.
pub(crate) fn read_summary(bytes: &[u8]) -> Unpacked<Addition<'_>> {
    let mut reader = Reader::open_version(bytes, VERSION)?;
    let mut addition = Addition::default();
    for stored in reader.read::<Vec<StoredQuarter>>()? {
        let metrics = ClickMetrics {
            clicks: stored.clicks,
            visitors: stored.visitors,
            qr_scans: stored.qr_scans,
            bots: stored.bots,
        };
        addition.timeline.add_metrics(stored.quarter, metrics);
    }
    for dimension in STORED_DIMENSIONS {
        for StoredValue { value, count } in reader.read::<Vec<StoredValue>>()? {
            addition.values.push(ValueCount {
                dimension,
                value,
                count,
            });
        }
    }
    Ok(addition)
}

/// Decodes the clicks of each link on a workspace's day.
pub(crate) fn read_clicks_by_link(bytes: &[u8]) -> Unpacked<LinkCounts> {
    let stored: Vec<StoredLinkClicks> = Reader::open_version(bytes, VERSION)?.read()?;
    let entries = stored.into_iter().map(|entry| LinkCount {
        last_click: 0,
        link: LinkId(entry.link),
        counts: Counts {
            clicks: entry.clicks,
            bots: 0,
        },
    });
    Ok(LinkCounts::new(entries.collect()))
}

/// Decodes a block of individual clicks, given its UTC day. The clicks have no visitor ids.
pub(crate) fn read_block(bytes: &[u8], day: i64) -> Unpacked<ClickBatch> {
    let mut reader = Reader::open_version(bytes, VERSION)?;
    let mut batch = ClickBatch::default();
    let mut dictionaries = Vec::new();
    for _ in STORED_DIMENSIONS {
        let values: Vec<&str> = reader.read()?;
        let symbols = values.iter().map(|value| batch.interner.intern(value));
        dictionaries.push(symbols.collect::<Vec<_>>());
    }

    let (rows, _remainder) = reader.rest().as_chunks::<ROW_BYTES>();
    for row in rows {
        let (link, rest) = row.split_at(LINK_BYTES);
        let (time_and_flags, indexes) = rest.split_at(TIME_AND_FLAGS_BYTES);
        let link = LinkId(little_endian(link));
        let time_and_flags = little_endian(time_and_flags);
        let second = day * DAY_SECONDS + (time_and_flags & SECOND_MASK) % DAY_SECONDS;

        let mut values = [Interner::NONE; DIMENSIONS];
        for (position, dimension) in STORED_DIMENSIONS.into_iter().enumerate() {
            let symbol = dictionaries[position].get(usize::from(indexes[position]));
            values[dimension as usize] = symbol.copied().unwrap_or(Interner::NONE);
        }
        batch.clicks.push(EnrichedClick {
            is_scan: time_and_flags & IS_SCAN != 0,
            is_first: time_and_flags & IS_FIRST != 0,
            ..EnrichedClick::new(link, second, time_and_flags & IS_BOT != 0, values)
        });
    }
    Ok(batch)
}

/// Decodes a bucket of visitor hashes, each a little-endian `u64`.
pub(crate) fn read_visitors(bytes: &[u8]) -> impl Iterator<Item = Sighting> {
    let (hashes, _remainder) = bytes.as_chunks();
    hashes
        .iter()
        .map(|hash| counted_sighting(VisitorId::from_hash(u64::from_le_bytes(*hash))))
}

/// Returns the sighting which says that a visitor was counted before the upgrade.
pub(crate) fn counted_sighting(visitor: VisitorId) -> Sighting {
    Sighting::new(visitor, UNKNOWN_QUARTER)
}

/// Hashes a visitor as the release did. This serves for the rest of the day of the upgrade, so that
/// the visitors from before are known again.
pub(crate) fn visitor_id(salt: &[u8], link: LinkId, address: &[u8], agent: &[u8]) -> VisitorId {
    let fingerprint = Sha256::new()
        .chain_update(link.0.to_le_bytes())
        .chain_update(address)
        .chain_update(agent)
        .finalize();
    let hash = Sha256::new()
        .chain_update(salt)
        .chain_update(&fingerprint[..FINGERPRINT_BYTES])
        .finalize();
    VisitorId::from_hash(little_endian(&hash[..size_of::<u64>()]) as u64)
}

/// Reads a number of up to eight bytes.
fn little_endian(bytes: &[u8]) -> i64 {
    let mut padded = [0; size_of::<i64>()];
    padded[..bytes.len()].copy_from_slice(bytes);
    i64::from_le_bytes(padded)
}

//! A click as the journal stores it. docs/architecture.md gives the format.

use std::net::{IpAddr, Ipv6Addr};

use axum::http::request::Parts;
use axum::http::{HeaderName, Method, header};
use jiff::Timestamp;

use crate::model::links::LinkId;
use crate::model::qr_style::SCAN_MARK;
use crate::model::time;

/// A longer header is cut, so that no visitor can fill the journal faster than another.
const MAX_TEXT_BYTES: usize = 512;
const FRAME_BYTES: usize = 8;
/// No record, of this version or a later one, is longer.
pub const MAX_RECORD_BYTES: usize = 8 * 1024;
const IS_HEAD: u8 = 1;
const IS_SCAN: u8 = 2;
const IS_SPENT: u8 = 4;
const IS_UNSPENT: u8 = 8;

/// How a click relates to its link's cap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CapUse {
    /// It took one of the cap's uses before its redirect.
    Spent,
    /// It met no cap. If the link has one by the time the click is counted, it takes a use then.
    Unspent,
    /// Its record does not say, so counting it takes no use.
    Unknown,
}

impl CapUse {
    fn flag(self) -> u8 {
        match self {
            Self::Spent => IS_SPENT,
            Self::Unspent => IS_UNSPENT,
            Self::Unknown => 0,
        }
    }

    fn from_flags(flags: u8) -> Self {
        match flags & (IS_SPENT | IS_UNSPENT) {
            IS_SPENT => Self::Spent,
            IS_UNSPENT => Self::Unspent,
            _ => Self::Unknown,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JournalRecord<'a> {
    pub link: LinkId,
    pub time: Timestamp,
    pub address: IpAddr,
    pub is_head: bool,
    /// It came through a QR code.
    pub is_scan: bool,
    pub cap_use: CapUse,
    pub user_agent: &'a [u8],
    pub referrer: &'a [u8],
    pub languages: &'a [u8],
    /// As a trusted proxy named it.
    pub country: &'a [u8],
    /// Where rules or a split sent it.
    pub destination: &'a [u8],
}

impl<'a> JournalRecord<'a> {
    pub fn of_request(
        link: LinkId,
        time: Timestamp,
        address: IpAddr,
        country: &'a [u8],
        request: &'a Parts,
    ) -> Self {
        let text = |name: HeaderName| {
            request
                .headers
                .get(name)
                .map_or(&[][..], |value| value.as_bytes())
        };
        Self {
            link,
            time,
            address,
            is_head: request.method == Method::HEAD,
            is_scan: request.uri.query().is_some_and(|query| {
                query
                    .split('&')
                    .any(|pair| pair.split('=').next() == Some(SCAN_MARK))
            }),
            cap_use: CapUse::Unspent,
            country,
            destination: &[],
            // Cut already, so that the visitor's path and the statistics judge the same text.
            user_agent: text(header::USER_AGENT)
                .chunks(MAX_TEXT_BYTES)
                .next()
                .unwrap_or_default(),
            referrer: text(header::REFERER)
                .split(|byte| b"?#".contains(byte))
                .next()
                .unwrap_or_default(),
            languages: text(header::ACCEPT_LANGUAGE),
        }
    }

    /// A destination as statistics name it. A checksum keeps apart long ones that start alike.
    pub fn label(destination: &str) -> String {
        const KEPT_BYTES: usize = 400;
        match destination.get(..KEPT_BYTES) {
            Some(start) => format!("{start}…{:08x}", crc32fast::hash(destination.as_bytes())),
            None => destination.to_owned(),
        }
    }

    pub fn address_bytes(&self) -> [u8; 16] {
        match self.address {
            IpAddr::V4(address) => address.to_ipv6_mapped().octets(),
            IpAddr::V6(address) => address.octets(),
        }
    }

    /// Appends its record to `record`.
    pub(super) fn encode(&self, record: &mut Vec<u8>) {
        let start = record.len();
        record.extend([0; FRAME_BYTES]);
        record.extend(self.link.0.to_le_bytes());
        record.extend(self.time.as_second().to_le_bytes());
        record.extend(self.address_bytes());
        record.push(
            u8::from(self.is_head) * IS_HEAD
                + u8::from(self.is_scan) * IS_SCAN
                + self.cap_use.flag(),
        );
        for text in [
            self.user_agent,
            self.referrer,
            self.languages,
            self.country,
            self.destination,
        ] {
            let text = &text[..text.len().min(MAX_TEXT_BYTES)];
            record.extend((text.len() as u16).to_le_bytes());
            record.extend(text);
        }
        let (frame, payload) = record[start..].split_at_mut(FRAME_BYTES);
        frame[..4].copy_from_slice(&(payload.len() as u32).to_le_bytes());
        frame[4..].copy_from_slice(&crc32fast::hash(payload).to_le_bytes());
    }

    /// The click that `bytes` start with, and its length. `None` if it is torn or damaged.
    pub(super) fn decode(mut bytes: &'a [u8]) -> Option<(Self, usize)> {
        let length = u32::from_le_bytes(take(&mut bytes)?) as usize;
        let checksum = u32::from_le_bytes(take(&mut bytes)?);
        let mut payload = bytes
            .get(..length)
            .filter(|_| length <= MAX_RECORD_BYTES - FRAME_BYTES)?;
        if crc32fast::hash(payload) != checksum {
            return None;
        }
        let link = LinkId(i64::from_le_bytes(take(&mut payload)?));
        let time = time::from_second(i64::from_le_bytes(take(&mut payload)?));
        let address = Ipv6Addr::from(take::<16>(&mut payload)?).to_canonical();
        let [flags] = take(&mut payload)?;
        let click = Self {
            link,
            time,
            address,
            is_head: flags & IS_HEAD != 0,
            is_scan: flags & IS_SCAN != 0,
            cap_use: CapUse::from_flags(flags),
            user_agent: take_text(&mut payload)?,
            referrer: take_text(&mut payload)?,
            languages: take_text(&mut payload)?,
            country: take_text(&mut payload)?,
            destination: take_text(&mut payload)?,
        };
        Some((click, FRAME_BYTES + length))
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

fn take_text<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u16::from_le_bytes(take(bytes)?);
    bytes.split_off(..usize::from(length))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn click() -> JournalRecord<'static> {
        JournalRecord {
            link: LinkId(7),
            time: time::from_second(1_900_000_000),
            address: "203.0.113.7".parse().unwrap(),
            is_head: false,
            is_scan: true,
            cap_use: CapUse::Spent,
            country: b"CN",
            destination: b"https://example.com/b",
            user_agent: b"Agent \xFF",
            referrer: b"",
            languages: b"zh-CN",
        }
    }

    fn record() -> Vec<u8> {
        let mut record = Vec::new();
        click().encode(&mut record);
        record
    }

    #[test]
    fn a_record_reads_back_as_written() {
        let record = record();
        assert_eq!(
            JournalRecord::decode(&record),
            Some((click(), record.len()))
        );
    }

    #[test]
    fn any_cut_or_flipped_bit_is_noticed() {
        let record = record();
        for index in 0..record.len() {
            assert_eq!(JournalRecord::decode(&record[..index]), None);
            let mut damaged = record.clone();
            damaged[index] ^= 1;
            assert_eq!(JournalRecord::decode(&damaged), None);
        }
        assert_eq!(JournalRecord::decode(&[0; 64]), None);
    }
}

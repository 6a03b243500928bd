//! A click as the journal stores it. Numbers are little-endian.
//!
//! | Part    | Content                                                                        |
//! |---------|--------------------------------------------------------------------------------|
//! | Record  | The payload's length (`u32`), its CRC-32 (`u32`), and the payload              |
//! | Payload | Its kind (`u8`), and what that kind has                                        |
//! | A click | Link id (`i64`), Unix time (`i64`), IPv6 address, flags (`u8`), and some texts |
//! | Text    | Its id (`u8`), its length (`u16`), and its bytes. Empty ones are left out.     |

use std::net::{IpAddr, Ipv6Addr};

use axum::http::request::Parts;
use axum::http::{HeaderName, Method, header};
use jiff::Timestamp;

use super::version1;
use crate::model::links::LinkId;
use crate::model::qr_style::SCAN_QUERY;
use crate::model::time;

/// A longer header is cut, so that no visitor can fill the journal faster than another.
pub(crate) const MAX_TEXT_BYTES: usize = 512;
/// A destination URL of this length or more is shortened for statistics.
const MAX_DESTINATION_BYTES: usize = 400;
/// The size of the length and the checksum that precede the payload.
const FRAME_BYTES: usize = 2 * size_of::<u32>();
/// No record, of this version or a later one, is longer.
pub(super) const MAX_RECORD_BYTES: usize = 8 * 1024;

/// The kind of record that holds a click.
const CLICK_KIND: u8 = 1;
/// The number of texts that a click has. Their ids count from 1, in the order of `texts_mut`.
const TEXTS: usize = 7;

// The bits of the flags byte.
const IS_HEAD: u8 = 1;
const IS_SCAN: u8 = 2;
const IS_SPENT: u8 = 4;
const IS_UNSPENT: u8 = 8;

/// Whether a click has been charged to its link's click cap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CapUse {
    /// The click took one of the cap's uses before its redirect.
    Spent,
    /// The link had no cap at the time. If it has one when the click is counted, a use is taken.
    Unspent,
    /// The record does not say, so counting the click takes no use.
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

/// The raw data of one visit. Its texts are bytes, because headers need not be UTF-8.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JournalRecord<'a> {
    pub link: LinkId,
    pub time: Timestamp,
    /// The visitor's IP address.
    pub ip_address: IpAddr,
    /// Whether the request's method was `HEAD`.
    pub is_head: bool,
    /// Whether the visit came from a QR code.
    pub is_scan: bool,
    pub cap_use: CapUse,
    pub user_agent: &'a [u8],
    /// The `Referer` header without its query and fragment.
    pub referrer: &'a [u8],
    /// The `Accept-Language` header.
    pub languages: &'a [u8],
    /// The visitor's country as a trusted proxy named it, or empty.
    pub country: &'a [u8],
    /// The URL that the link's rules or split chose, or empty if it has neither.
    pub destination: &'a [u8],
    /// The part of the query with the UTM parameters of the URL that the visitor was sent to.
    pub utm_query: &'a [u8],
    /// The visitor's part in an A/B test, in postcard, or empty.
    pub test_visitor: &'a [u8],
}

/// A record that was read from a segment.
#[derive(Debug, PartialEq)]
pub(super) struct Decoded<'a> {
    pub record: JournalRecord<'a>,
    /// The number of bytes that the record took up.
    pub length: usize,
}

impl<'a> JournalRecord<'a> {
    /// Builds the record of a request. The caller sets `cap_use`, and all about the destination.
    pub fn from_request(
        link: LinkId,
        time: Timestamp,
        address: IpAddr,
        country: &'a [u8],
        request: &'a Parts,
    ) -> Self {
        Self {
            link,
            time,
            ip_address: address,
            is_head: request.method == Method::HEAD,
            is_scan: request.uri.query().is_some_and(has_scan_mark),
            cap_use: CapUse::Unspent,
            // The user agent is cut here already, so that the redirect and the statistics classify
            // the same text.
            user_agent: truncate_text(header_bytes(request, header::USER_AGENT)),
            referrer: without_query_and_fragment(header_bytes(request, header::REFERER)),
            languages: header_bytes(request, header::ACCEPT_LANGUAGE),
            country,
            destination: &[],
            utm_query: &[],
            test_visitor: &[],
        }
    }

    /// Returns a destination URL as statistics name it. A long one is shortened, and gets a
    /// checksum that keeps it apart from others with the same start.
    pub fn destination_label(destination: &str) -> String {
        match destination.get(..MAX_DESTINATION_BYTES) {
            Some(start) => format!("{start}…{:08x}", crc32fast::hash(destination.as_bytes())),
            None => destination.to_owned(),
        }
    }

    /// Returns the IP address as IPv6, into which an IPv4 address is mapped.
    pub fn address_bytes(&self) -> [u8; 16] {
        match self.ip_address {
            IpAddr::V4(address) => address.to_ipv6_mapped().octets(),
            IpAddr::V6(address) => address.octets(),
        }
    }

    /// Appends the encoded record to `buffer`.
    pub(super) fn encode(&self, buffer: &mut Vec<u8>) {
        // The frame depends on the payload, so its space is reserved first and filled in last.
        let start = buffer.len();
        buffer.extend([0; FRAME_BYTES]);
        self.encode_payload(buffer);

        let (frame, payload) = buffer[start..].split_at_mut(FRAME_BYTES);
        let (length, checksum) = frame.split_at_mut(size_of::<u32>());
        length.copy_from_slice(&(payload.len() as u32).to_le_bytes());
        checksum.copy_from_slice(&crc32fast::hash(payload).to_le_bytes());
    }

    /// Decodes the record that `bytes` start with, in a segment of this format version. Returns
    /// `None` if it is incomplete or damaged.
    pub(super) fn decode(mut bytes: &'a [u8], version: u8) -> Option<Decoded<'a>> {
        let payload_length = u32::from_le_bytes(take_array(&mut bytes)?) as usize;
        let checksum = u32::from_le_bytes(take_array(&mut bytes)?);
        if payload_length > MAX_RECORD_BYTES - FRAME_BYTES {
            return None;
        }
        let payload = bytes.get(..payload_length)?;
        if crc32fast::hash(payload) != checksum {
            return None;
        }
        let record = match version {
            version1::VERSION => version1::decode_payload(payload)?,
            _ => Self::decode_payload(payload)?,
        };
        Some(Decoded {
            record,
            length: FRAME_BYTES + payload_length,
        })
    }

    fn encode_payload(&self, buffer: &mut Vec<u8>) {
        buffer.push(CLICK_KIND);
        buffer.extend(self.link.0.to_le_bytes());
        buffer.extend(self.time.as_second().to_le_bytes());
        buffer.extend(self.address_bytes());
        buffer.push(self.flags());
        for (id, text) in (1..).zip(self.clone().texts_mut()) {
            let text = truncate_text(text);
            if !text.is_empty() {
                buffer.push(id);
                buffer.extend((text.len() as u16).to_le_bytes());
                buffer.extend(text);
            }
        }
    }

    fn decode_payload(payload: &'a [u8]) -> Option<Self> {
        let mut payload = payload.strip_prefix(&[CLICK_KIND])?;
        let mut record = Self::take_fixed_fields(&mut payload)?;
        let mut texts = record.texts_mut();
        while let Some(&id) = payload.split_off_first() {
            let index = usize::from(id).checked_sub(1)?;
            **texts.get_mut(index)? = take_text(&mut payload)?;
        }
        Some(record)
    }

    /// Takes all that precedes the texts off the front of a payload, and leaves the texts empty.
    pub(super) fn take_fixed_fields(payload: &mut &[u8]) -> Option<Self> {
        let link = LinkId(i64::from_le_bytes(take_array(payload)?));
        let time = time::from_second(i64::from_le_bytes(take_array(payload)?));
        let address_bytes: [u8; 16] = take_array(payload)?;
        let [flags] = take_array(payload)?;
        Some(Self {
            link,
            time,
            ip_address: Ipv6Addr::from(address_bytes).to_canonical(),
            is_head: flags & IS_HEAD != 0,
            is_scan: flags & IS_SCAN != 0,
            cap_use: CapUse::from_flags(flags),
            user_agent: &[],
            referrer: &[],
            languages: &[],
            country: &[],
            destination: &[],
            utm_query: &[],
            test_visitor: &[],
        })
    }

    /// Returns the texts in the order of their ids. A new one must be added at the end.
    fn texts_mut(&mut self) -> [&mut &'a [u8]; TEXTS] {
        [
            &mut self.user_agent,
            &mut self.referrer,
            &mut self.languages,
            &mut self.country,
            &mut self.destination,
            &mut self.utm_query,
            &mut self.test_visitor,
        ]
    }

    fn flags(&self) -> u8 {
        let mut flags = self.cap_use.flag();
        if self.is_head {
            flags |= IS_HEAD;
        }
        if self.is_scan {
            flags |= IS_SCAN;
        }
        flags
    }
}

/// Returns the value of a header, which is empty if the request lacks it.
fn header_bytes(request: &Parts, name: HeaderName) -> &[u8] {
    match request.headers.get(name) {
        Some(value) => value.as_bytes(),
        None => &[],
    }
}

/// Whether a query string has the parameter that QR codes add to a short URL.
fn has_scan_mark(query: &str) -> bool {
    query
        .split('&')
        .any(|parameter| parameter.split('=').next() == Some(SCAN_QUERY))
}

fn without_query_and_fragment(url: &[u8]) -> &[u8] {
    url.split(|byte| matches!(byte, b'?' | b'#'))
        .next()
        .unwrap_or_default()
}

fn truncate_text(text: &[u8]) -> &[u8] {
    text.get(..MAX_TEXT_BYTES).unwrap_or(text)
}

/// Takes `N` bytes off the front of `bytes`.
fn take_array<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

/// Takes a text, with the length that precedes it, off the front of `bytes`.
pub(super) fn take_text<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u16::from_le_bytes(take_array(bytes)?);
    bytes.split_off(..usize::from(length))
}

#[cfg(test)]
mod tests {
    use super::super::segment::FORMAT_VERSION;
    use super::*;

    fn sample_record() -> JournalRecord<'static> {
        JournalRecord {
            link: LinkId(7),
            time: time::from_second(1_900_000_000),
            ip_address: "203.0.113.7".parse().unwrap(),
            is_head: false,
            is_scan: true,
            cap_use: CapUse::Spent,
            country: b"CN",
            destination: b"https://example.com/b",
            user_agent: b"Agent \xFF",
            referrer: b"",
            languages: b"zh-CN",
            utm_query: b"utm_source=poster",
            test_visitor: b"",
        }
    }

    fn encoded_sample() -> Vec<u8> {
        let mut bytes = Vec::new();
        sample_record().encode(&mut bytes);
        bytes
    }

    #[test]
    fn a_record_reads_back_as_written() {
        let bytes = encoded_sample();
        let expected = Decoded {
            record: sample_record(),
            length: bytes.len(),
        };
        assert_eq!(
            JournalRecord::decode(&bytes, FORMAT_VERSION),
            Some(expected)
        );
    }

    #[test]
    fn any_cut_or_flipped_bit_is_noticed() {
        let bytes = encoded_sample();
        for index in 0..bytes.len() {
            assert_eq!(JournalRecord::decode(&bytes[..index], FORMAT_VERSION), None);
            let mut damaged = bytes.clone();
            damaged[index] ^= 1;
            assert_eq!(JournalRecord::decode(&damaged, FORMAT_VERSION), None);
        }
        assert_eq!(JournalRecord::decode(&[0; 64], FORMAT_VERSION), None);
    }
}

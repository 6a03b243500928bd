//! Reads the records that release 0.1.0 has left in a journal. They have no kind, and always five
//! texts without ids.

use super::record::{JournalRecord, take_text};

/// The format version in the header of such a segment.
pub(super) const VERSION: u8 = 1;

pub(super) fn decode_payload(mut payload: &[u8]) -> Option<JournalRecord<'_>> {
    let fixed_fields = JournalRecord::take_fixed_fields(&mut payload)?;
    Some(JournalRecord {
        user_agent: take_text(&mut payload)?,
        referrer: take_text(&mut payload)?,
        languages: take_text(&mut payload)?,
        country: take_text(&mut payload)?,
        destination: take_text(&mut payload)?,
        ..fixed_fields
    })
}

//! The operator's commands for short codes: inspecting a code, and skipping sequence numbers.

use crate::codes::Lifetime;
use crate::model::links::slug;
use crate::model::site::DomainRoute;
use crate::store::links::code_counters;
use crate::store::links::slugs::SlugRecord;
use crate::{Duan, Result, store};

/// What is known about a code.
pub struct CodeInspection {
    /// The code's sequence number: the stored one if the slug exists, and otherwise the one that
    /// the code decodes to under the current settings.
    pub number: Option<u64>,
    /// Whether `number` was decoded, and so includes the unknown random shift that a process adds
    /// to permanent numbers.
    pub is_shifted: bool,
    /// The temporary range that holds the number, or `None` for a permanent number.
    pub range: Option<Lifetime>,
    pub has_right_check_character: bool,
    /// The stored slug, or `None` if no link has, or had, this code.
    pub record: Option<SlugRecord>,
}

/// Looks up and decodes a code. `input` is the code alone, or a whole short URL.
pub async fn inspect_code(duan: &Duan, input: &str) -> Result<CodeInspection> {
    let codes = duan.codes();
    let DomainRoute { domain, route } = duan.site().parse_short_link(input);
    let code = route.strip_prefix('/').unwrap_or(&route);
    let mut db = duan.store.read().await?;
    let record = store::links::slugs::find_record(&mut db, domain, &slug::key(code), code).await?;
    let number = match &record {
        Some(record) => record.sequence_number,
        None => codes.decode_number(code),
    };
    let range = number.and_then(|number| codes.shape().ranges.find_lifetime(number));
    Ok(CodeInspection {
        number,
        is_shifted: record.is_none() && range.is_none() && codes.shape().scramble,
        range,
        has_right_check_character: codes.has_valid_check_character(code),
        record,
    })
}

/// Moves every sequence counter ahead by `count`, and returns the next permanent number.
pub async fn skip_numbers(duan: &Duan, count: u64) -> Result<u64> {
    let lowest = duan.codes().shape().first_permanent_number();
    let mut db = duan.store.write().await?;
    let no_proposal = 0;
    let skipped = code_counters::lease_permanent(&mut db, lowest, no_proposal, count).await?;
    code_counters::record_jump(&mut db, lowest..skipped.end, count).await?;
    for lifetime in Lifetime::ALL {
        code_counters::skip(&mut db, lifetime.name(), count).await?;
    }
    // A new epoch makes running servers give up the numbers that they have leased.
    store::site::changes::begin_epoch(&mut db).await?;
    db.commit().await?;
    Ok(skipped.end)
}

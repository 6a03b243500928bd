//! What an operator can do about codes.

use crate::codes::Lifetime;
use crate::model::links::slug;
use crate::store::links::code_counters;
use crate::store::links::slugs::SlugRecord;
use crate::{Duan, Result, store};

pub struct Inspection {
    /// As stored with the slug, or else as the code itself gives it under today's settings.
    pub number: Option<u64>,
    /// Whether `number` was read from the code and so includes a shift, which is not known.
    pub is_shifted: bool,
    /// `None` for a permanent number.
    pub range: Option<Lifetime>,
    pub has_right_check_character: bool,
    /// `None` if no link has, or had, this code.
    pub record: Option<SlugRecord>,
}

/// Takes a code or a whole short link.
pub async fn inspect_code(duan: &Duan, typed: &str) -> Result<Inspection> {
    let (codes, (domain, route)) = (duan.codes(), duan.site().read_short_link(typed));
    let code = &route[1..];
    let record = store::links::slugs::record(
        &mut duan.store.read().await?,
        domain,
        &slug::key(code),
        code,
    )
    .await?;
    let number = record
        .as_ref()
        .map_or_else(|| codes.number_of(code), |record| record.sequence_number);
    let range = number.and_then(|number| codes.shape().ranges.holding(number));
    Ok(Inspection {
        number,
        is_shifted: record.is_none() && range.is_none() && codes.shape().scramble,
        range,
        has_right_check_character: codes.is_checked(code),
        record,
    })
}

/// Moves every counter ahead, and has running servers give up the numbers that they hold.
/// Returns the next permanent number.
pub async fn skip_numbers(duan: &Duan, count: u64) -> Result<u64> {
    let lowest = duan.codes().shape().first_permanent_number();
    let mut db = duan.store.write().await?;
    let skipped = code_counters::lease_permanent(&mut db, lowest, 0, count).await?;
    code_counters::record_jump(&mut db, lowest..skipped.end, count).await?;
    for lifetime in Lifetime::ALL {
        code_counters::skip(&mut db, lifetime.name(), count).await?;
    }
    store::site::changes::begin_epoch(&mut db).await?;
    db.commit().await?;
    Ok(skipped.end)
}

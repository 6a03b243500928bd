//! Clicks as the database holds them: totals, a summary for each UTC day, and blocks of single
//! clicks. All three change in one transaction, so they always agree.

mod add;
mod take_out;
mod visitors;

pub(crate) use add::add;
pub(crate) use take_out::{erase, relocate};
pub(super) use visitors::first_day_with_salt;

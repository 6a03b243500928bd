//! Writes clicks to the database, which holds them in three forms: all-time totals, a summary for
//! each UTC day, and blocks of individual clicks. All three change in one transaction, so they
//! always agree.

mod add;
mod blocks;
mod link_group;
mod remove;
mod summaries;
mod visitors;

pub(crate) use add::add;
pub(crate) use remove::{erase, move_to_workspace};
pub(super) use visitors::first_day_with_salt;

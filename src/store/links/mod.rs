//! The SQL for links. Reading and writing links themselves is re-exported here, and each public
//! module covers one thing that belongs to links, such as their slugs or their click caps.

pub mod caps;
pub mod checks;
pub mod code_counters;
pub mod edits;
pub mod expiries;
pub mod gate_passes;
pub mod idempotency;
pub mod ids;
pub mod images;
pub mod jobs;
pub mod list;
pub mod moderation;
pub mod moves;
pub mod purge;
pub mod quotas;
mod read;
pub mod search_index;
pub(super) mod search_upgrade;
pub mod site_icons;
pub mod sizes;
pub mod slugs;
pub mod tags;
pub mod trash;
pub mod unknown_slugs;
pub mod url_hashes;
pub mod warming;
mod write;

pub use self::read::{
    find, find_for_update, find_reusable, find_reusable_among, has_later_with_destination, lock,
    short_names, two_with_external_id,
};
pub use self::write::{
    LinkToInsert, add_imported_uses, add_to_workspace_count, copy_qr_style, delete, fetched_title,
    insert, lock_slugs, renew_search_text, set_qr_style, update, update_fetched, update_imported,
};

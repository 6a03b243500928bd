//! Records clicks. A redirect writes its click to a journal on the local disk. In the background,
//! the ingester reads the journal, enriches each click, and appends it to the tail in the database.
//! Compaction later turns the tail into roll-ups.

mod append;
mod caps;
pub mod compaction;
pub(crate) mod enrich;
mod history;
mod ingest;
mod journal;
mod placement_cache;
mod removal;
mod salts;
pub(crate) mod sightings;
mod test_visitors;
mod thread;
mod upkeep;

pub(crate) use caps::{AddedCap, AddedCaps, settle_cap};
pub use enrich::GeoIp;
pub(crate) use history::{add_imported_clicks, add_past_clicks};
pub use ingest::Ingester;
pub(crate) use ingest::try_to_count_journal;
pub(crate) use journal::MAX_TEXT_BYTES;
pub use journal::{CapUse, Journal, JournalError, JournalRecord};
pub(crate) use removal::{erase, move_to_workspace};
pub use upkeep::{delete_expired, delete_expired_regularly};

use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};

use tokio::sync::{Mutex, Notify};

use self::placement_cache::PlacementCache;

/// What a process needs to record and enrich clicks.
pub struct ClickState {
    pub geoip: GeoIp,
    pub(crate) added_caps: AddedCaps,
    /// Tells the compactor that this process has appended clicks.
    appended: Notify,
    /// A download holds this while it has the tail compacted.
    compacting_for_download: Mutex<()>,
    placements: Mutex<PlacementCache>,
    journal: RwLock<Option<Arc<Journal>>>,
}

impl ClickState {
    pub(crate) fn new(geoip_file: Option<PathBuf>) -> Self {
        Self {
            geoip: GeoIp::new(geoip_file),
            added_caps: AddedCaps::default(),
            appended: Notify::new(),
            compacting_for_download: Mutex::default(),
            placements: Mutex::default(),
            journal: RwLock::default(),
        }
    }

    /// Returns the server's journal. A command that serves no visitors has none.
    pub(crate) fn journal(&self) -> Option<Arc<Journal>> {
        self.journal
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    /// Makes the journal that the server has opened available to the rest of the process.
    pub(crate) fn set_journal(&self, journal: Arc<Journal>) {
        *self.journal.write().unwrap_or_else(PoisonError::into_inner) = Some(journal);
    }
}

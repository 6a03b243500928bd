//! Records clicks. A redirect appends its click to a journal on the local disk. In the background,
//! the ingester reads the journal, enriches each click, and stores it as statistics.

mod caps;
pub(crate) mod enrich;
mod history;
mod ingest;
mod journal;
pub(crate) mod stored;
mod upkeep;

pub(crate) use caps::{AddedCap, AddedCaps, settle_cap};
pub use enrich::GeoIp;
pub(crate) use history::add_imported_clicks;
pub use ingest::Ingester;
pub use journal::{CapUse, Journal, JournalError, JournalRecord};
pub(crate) use stored::{erase, move_to_workspace};
pub use upkeep::{delete_expired, delete_expired_regularly};

use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};

/// What a process needs to record and enrich clicks.
pub struct ClickState {
    pub geoip: GeoIp,
    pub(crate) added_caps: AddedCaps,
    journal: RwLock<Option<Arc<Journal>>>,
}

impl ClickState {
    pub(crate) fn new(geoip_file: Option<PathBuf>) -> Self {
        Self {
            geoip: GeoIp::new(geoip_file),
            added_caps: AddedCaps::default(),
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

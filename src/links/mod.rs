//! The operations on links.
//!
//! Every operation takes the acting user, and treats another workspace's link as absent.

mod change;
mod claim;
mod create;
mod fetching;
pub mod health;
pub mod history;
mod import;
mod insert;
mod issuing;
mod list;
mod loops;
mod matching;
mod moving;
mod patch;
mod purge;
pub mod qr;
mod quota;
mod reuse;
pub mod search_index;

pub use change::{LinkEdit, Selection, bring_back, delete, edit, expire, foresee, retag};
pub use create::{NewLink, create, create_many};
pub(crate) use fetching::FetchQueue;
pub use fetching::fetch_pages;
pub(crate) use import::{DryRun, ImportOutcome, ImportedLink, import_batch};
pub(crate) use issuing::CodeIssuer;
pub use issuing::{Inspection, inspect_code, keep_code_settings, skip_numbers};
pub(crate) use list::PageQuery;
pub use list::{find, find_many, leading_to, list, locate, tag_names};
pub(crate) use loops::reached_by;
pub use matching::{Deed, Tally, apply_to_matching};
pub(crate) use moving::relocate;
pub use moving::{check_move, move_to};
pub use patch::LinkPatch;
pub use purge::{Purge, purge_regularly};

use crate::Result;
use crate::codes::CodeSettings;
use crate::model::accounts::Actor;
use crate::model::links::Created;
use crate::model::links::creation::MAX_BATCH;
use crate::runtime::batcher::Batcher;
use crate::store::Store;

/// What a process needs to create links.
pub(crate) struct LinkState {
    pub issuer: CodeIssuer,
    /// Joins creations that arrive together into one transaction.
    creations: Batcher<(Actor, NewLink), Result<Created>>,
    /// The links whose destination is to be fetched for its title and card.
    fetches: FetchQueue,
}

impl LinkState {
    pub async fn load(store: &Store, settings: &CodeSettings) -> Result<Self> {
        Ok(Self {
            issuer: CodeIssuer::load(store, settings).await?,
            creations: Batcher::new(MAX_BATCH),
            fetches: FetchQueue::default(),
        })
    }
}

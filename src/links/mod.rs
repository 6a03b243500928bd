//! The operations on links, which pages, the API and commands all call.
//!
//! An operation that takes an [`Actor`](crate::model::accounts::Actor), which is a user in one of
//! their workspaces, treats the links of other workspaces as if they did not exist.

mod batching;
pub mod broken_mail;
mod bulk;
mod campaign_urls;
mod channel_links;
mod claim;
mod create;
pub mod defaults;
mod draft;
mod duplicate;
mod edit;
pub mod exact;
mod fetching;
pub mod health;
pub mod history;
mod import;
mod insert;
mod issuing;
pub mod jobs;
mod joining;
mod list;
mod loops;
mod matching;
mod moving;
pub mod numbered;
mod patch;
mod purge;
pub mod qr;
mod quota;
pub mod replace;
mod reuse;
mod save;
pub mod search_index;
pub mod split_tests;
pub mod tagging;
pub mod trash;
mod uniqueness;
pub mod upsert;

pub(crate) use bulk::commit_with_tracking;
pub use bulk::{BulkOutcome, change_many, delete, expire, reactivate, retag, set_archived};
pub(crate) use channel_links::{ChannelLink, TargetCampaign, create_channel_links};
pub use claim::check_slug;
pub use create::{create, create_many};
pub use draft::{NewLink, sketch};
pub use duplicate::duplicate;
pub use edit::{LinkEdit, RefusedLink, edit, preview_edit};
pub(crate) use fetching::FetchQueue;
pub use fetching::{fetch_pages, site_icons};
pub(crate) use import::{
    Coverage, ImportedLink, ImportedPassword, Importer, RowResult, RuleKind, SluglessRows,
};
pub(crate) use issuing::CodeIssuer;
pub use issuing::{CodeInspection, inspect_code, save_code_settings, skip_numbers};
pub(crate) use list::PageQuery;
pub use list::{
    MAX_SUGGESTED_TAGS, ReachedLink, count, count_archived, find, find_by_destination,
    find_by_route, find_many, list, previous_cursor, tag_names,
};
pub(crate) use loops::find_by_short_url;
pub use matching::{MatchAction, MatchSummary, apply_to_matching};
pub(crate) use moving::move_locked;
pub use moving::{check_move, move_to};
pub(crate) use patch::CheckedPatch;
pub use patch::LinkPatch;
pub use purge::{Purge, purge_regularly};
pub use uniqueness::Uniqueness;

use self::create::QueuedCreation;
use crate::Result;
use crate::codes::CodeSettings;
use crate::model::links::CreatedLink;
use crate::model::links::creation::MAX_BATCH;
use crate::runtime::batcher::Batcher;
use crate::store::Store;

/// The in-memory state that a process needs to create links.
pub(crate) struct LinkState {
    /// Generates short codes.
    pub issuer: CodeIssuer,
    /// Joins creations that arrive together into one transaction.
    creations: Batcher<QueuedCreation, Result<CreatedLink>>,
    /// The links whose destination is to be fetched for its title and preview card.
    fetches: FetchQueue,
}

impl LinkState {
    /// Reads the stored code settings, and starts with empty queues.
    pub async fn load(store: &Store, settings: &CodeSettings) -> Result<Self> {
        Ok(Self {
            issuer: CodeIssuer::load(store, settings).await?,
            creations: Batcher::new(MAX_BATCH),
            fetches: FetchQueue::default(),
        })
    }
}

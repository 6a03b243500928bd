//! A short link, and the validated values that it is made of.

pub mod creation;
pub mod destination;
pub mod etag;
pub mod filter;
pub mod job;
pub mod json;
pub mod link;
pub mod listing;
pub mod lookup;
pub mod numbered;
pub mod options;
pub mod readable_url;
pub mod search;
pub mod search_tokens;
pub mod slug;
pub mod status;
pub mod tags;
pub mod trigrams;
pub mod trimming;
pub mod utm;
pub mod version;

pub use creation::{CreatedLink, IdempotencyRecord, UrlKey};
pub use destination::Destination;
pub use etag::Precondition;
pub use filter::{ExactLookup, Filter, Horizon, ListParameters, ListRequest};
pub use json::LinkJson;
pub use link::{Link, LinkContent, LinkId, PurgedLink};
pub use listing::{ClickedLink, Cursor, LinkSummary, Page, ShortName, Sort};
pub use lookup::{RequestedSlug, SlugEntry, Target, UnknownSlug};
pub use options::{DestinationSource, Options};
pub use slug::{Slug, SlugOrigin};
pub use status::{RedirectStatus, Status};
pub use trigrams::Trigram;
pub use trimming::TrimmedSlug;
pub use utm::Utm;
pub use version::{Change, Edit, Version};

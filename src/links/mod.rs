//! Links: what they are made of, and the operations on them.
//!
//! Every operation takes the acting user, and treats another workspace's link as absent.

mod change;
mod claim;
mod code_issuer;
mod create;
mod destination;
mod link;
mod list;
mod loops;
mod readable_url;
pub mod search;
pub mod slug;
pub mod tags;

pub use change::{LinkEdit, Selection, bring_back, delete, edit, expire, retag};
pub(crate) use code_issuer::CodeIssuer;
pub use create::{Created, MAX_BATCH, NewLink, create, create_many};
pub use destination::Destination;
pub use link::{Link, LinkContent, LinkId, RedirectStatus, Status};
pub use list::{Cursor, ListParameters, ListRequest, Page, Sort, find, find_many, list, locate, tag_names};
pub use slug::{Slug, SlugOrigin};

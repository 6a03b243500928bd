//! The plumbing that all dashboard pages share: who is viewing, reading and merging forms,
//! rendering, routes and static assets.

pub mod assets;
pub mod cookies;
mod fields;
mod flash;
mod form;
pub mod geography;
pub mod merge;
pub mod once;
pub mod page_query;
mod pending_form;
mod render;
pub mod routes;
pub mod text;
mod viewer;

pub use fields::{Asked, Fields, unreadable};
pub use flash::Flash;
pub use form::{Form, FormError, Part, Query};
pub use pending_form::KeptForm;
pub use render::{Failure, PageResult};
pub use viewer::{SignedIn, Viewer, viewer, with_viewer};

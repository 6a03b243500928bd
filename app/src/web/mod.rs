//! The plumbing that all dashboard pages share: who is viewing, reading and merging forms,
//! rendering, routes and static assets.

pub mod assets;
pub mod cookies;
mod fields;
mod flash;
mod form;
pub mod form_values;
pub mod geography;
pub mod idempotency;
pub mod local_time;
pub mod merge;
pub mod page_query;
mod pending_form;
mod render;
pub mod routes;
pub mod text;
mod viewer;

pub use fields::{Fields, QueryFields, malformed_form_error};
pub use flash::{Changed, Flash, Undo};
pub use form::{Checked, Form, FormError, PathParameter, Query};
pub use pending_form::PendingForm;
pub use render::{PageError, PageResult};
pub use viewer::{SignedIn, Viewer, viewer, with_viewer};

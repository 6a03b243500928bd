//! What all pages stand on: the viewer, forms, rendering, addresses and assets.

pub mod assets;
mod fields;
mod flash;
mod form;
pub mod geography;
mod render;
pub mod routes;
pub mod text;
mod viewer;

pub use fields::Fields;
pub use flash::Flash;
pub use form::{Form, FormError, Query};
pub use render::{Failure, PageResult};
pub use viewer::{SignedIn, Viewer, viewer, with_viewer};

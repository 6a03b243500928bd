//! The domain model: entities, ids and validated values.
//!
//! Nothing here reads or writes a database, a file or a socket.

pub mod abuse;
pub mod accounts;
pub mod audit;
pub mod campaigns;
pub mod clicks;
pub mod conversions;
pub mod error;
pub mod image;
pub mod imports;
pub mod links;
pub mod macros;
pub mod paging;
pub mod public_url;
pub mod qr_style;
pub mod reserved_paths;
pub mod secret;
pub mod site;
pub mod text;
pub mod time;
pub mod webhook;

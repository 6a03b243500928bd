//! The test harness: the real router over a real database, with a stopped clock and no background
//! tasks.
//!
//! Tests drive it through an [`App`], whose methods are spread over `app`, `accounts`, `links` and
//! `requests`. The other modules hold helpers that need no server.

mod accounts;
mod app;
pub mod database;
pub mod first_release;
mod fixtures;
mod json;
mod links;
mod mail_server;
pub mod openid;
mod receiver;
mod reply;
mod requests;

pub use app::{App, start};
pub use fixtures::{gzip, read_test_data, red_image, seeded_config, test_data_path};
pub use json::{column, import_counts, invitation_token, link_route, ranking, remarks, slug, text};
pub use mail_server::MailServer;
pub use receiver::Receiver;
pub use reply::TestResponse;

/// The user agent of Firefox on a Linux desktop, which visits send by default.
pub const BROWSER: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";
/// The user agent of Safari on an iPhone.
pub const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) \
    AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1";
/// The password of every user that the harness creates.
pub const PASSWORD: &str = "correct horse";
/// The time that the clock shows until a test calls [`App::set_time`].
pub const START: &str = "2029-06-01T12:00:00Z";

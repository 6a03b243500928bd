//! Operations on accounts: users, their ways of authenticating, and the workspaces that they share.

pub mod api_keys;
pub mod invitations;
pub mod keepers;
pub mod members;
pub mod oidc;
pub mod password_resets;
mod passwords;
pub mod sessions;
pub mod setup;
mod sign_in;
pub mod sign_up;
pub mod two_factor;
pub mod users;
pub mod workspaces;
pub mod yourls;

pub(crate) use passwords::Passwords;
pub(crate) use sign_in::check_link_password;
pub use sign_in::{change_password, check_password};

use jiff::Timestamp;

/// A link that works once, for someone who is invited or has lost their password.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
pub struct Ticket {
    pub email: String,
    /// It cannot be learned again. `null` if only the mail has it.
    #[schema(required)]
    pub url: Option<String>,
    pub was_mailed: bool,
    #[schema(value_type = String, format = DateTime)]
    pub expires_at: Timestamp,
}

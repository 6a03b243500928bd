//! The ways in: signing in, signing up, joining, and getting a new password.

pub mod code;
pub mod join;
pub mod provider;
pub mod reset;
pub mod setup;
pub mod sign_in;
pub mod sign_up;

use axum::response::Response;
use duan_core::Error;
use duan_core::accounts::logins::{self, Admission};
use duan_core::accounts::{self, User, users};

use crate::web::{Fields, Viewer, routes};

/// Begins the login, or asks for the code first. It goes on to the form's `next`. A user who has no
/// time zone yet gets their browser's.
async fn welcome(viewer: &Viewer, mut user: User, means: &str, form: &Fields) -> Result<Response, Error> {
    let admission = logins::admit(&viewer.duan, &viewer.session, &user, viewer.whence.clone(), means).await?;
    if user.preferences.time_zone.is_none()
        && let Ok(zone) = accounts::parse_time_zone("time_zone", form.get("time_zone"))
    {
        user.preferences.time_zone = Some(zone);
        users::set_preferences(&viewer.duan, user.id, &user.preferences).await?;
    }
    Ok(match admission {
        Admission::SignedIn => viewer.go_to(routes::within_dashboard(form.get("next"))),
        Admission::NeedsCode => {
            viewer.go_to(&routes::with_query(routes::LOGIN_CODE, &[("next", form.get("next"))]))
        }
    })
}

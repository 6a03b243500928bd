//! The authentication pages: signing in, signing up, accepting an invitation and resetting a
//! password. This file holds the last step that they share, which starts the session.

pub mod join;
pub mod oidc;
pub mod reset;
pub mod resume;
pub mod setup;
pub mod sign_in;
pub mod sign_up;
pub mod two_factor;

use axum::response::{IntoResponse, Redirect, Response};
use duan_core::Error;
use duan_core::accounts::sessions::{self, SignInOutcome};
use duan_core::accounts::users;
use duan_core::model::accounts::User;
use duan_core::model::time;
use serde::Deserialize;

use crate::web::{Viewer, routes};

/// The hidden fields that any step of signing in may carry.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StepFields {
    /// The browser opens this route after signing in.
    next: String,
    /// The time zone that the browser has detected.
    time_zone: String,
    /// An encoded [`crate::web::PendingForm`], under the name of its `FIELD`.
    kept: String,
}

impl StepFields {
    /// Returns the encoded form that waits to be sent after signing in, if there is one.
    fn pending_form(&self) -> Option<String> {
        let is_blank = self.kept.trim().is_empty();
        (!is_blank).then(|| self.kept.clone())
    }
}

/// The query of a one-time link, such as an invitation.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TokenQuery {
    token: String,
}

/// The form that chooses a password on the page that a one-time link opens.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NewPasswordForm {
    token: String,
    password: String,
    #[serde(flatten)]
    step: StepFields,
}

/// The form that signs in or signs up with a password.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CredentialsForm {
    email: String,
    password: String,
    #[serde(flatten)]
    step: StepFields,
}

/// The query of a page whose form mails a link.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct MailQuery {
    /// Whether the form has just been sent, so that the page confirms that.
    sent: bool,
}

/// Signs in a user who has proved who they are, and redirects to the route in the step's `next`.
/// A user with two-factor authentication is sent to enter a code first.
///
/// `auth_method` names the proof, such as a password, for the audit log.
async fn sign_in_user(
    viewer: &Viewer,
    user: User,
    auth_method: &str,
    step: &StepFields,
) -> Result<Response, Error> {
    let duan = &viewer.duan;
    let client_info = viewer.client_info.clone();
    let admission =
        sessions::sign_in(duan, &viewer.session, &user, client_info, auth_method).await?;
    default_to_browser_time_zone(viewer, user, step).await?;
    let next = step.next.as_str();
    let route = match admission {
        SignInOutcome::SignedIn => routes::safe_return_route(next).to_owned(),
        SignInOutcome::NeedsCode => routes::with_query(routes::LOGIN_CODE, &[("next", next)]),
    };
    Ok(redirect_after_step(viewer, step, &route))
}

/// Gives a user who has no time zone yet the one that their browser put into the form.
async fn default_to_browser_time_zone(
    viewer: &Viewer,
    mut user: User,
    step: &StepFields,
) -> Result<(), Error> {
    if user.preferences.time_zone.is_none()
        && let Ok(zone) = time::parse_time_zone("time_zone", &step.time_zone)
    {
        user.preferences.time_zone = Some(zone);
        users::set_preferences(&viewer.duan, user.id, &user.preferences).await?;
    }
    Ok(())
}

/// Redirects to `route` after a step of signing in.
///
/// If the step carried a pending form (one that was posted after its session had ended), the
/// redirect goes to the page that resumes it. That is a 307, which makes the browser post the same
/// fields again, so the pending form comes along.
fn redirect_after_step(viewer: &Viewer, step: &StepFields, route: &str) -> Response {
    if step.pending_form().is_some() {
        let resume_url = viewer.duan.config.public_url.path(routes::RESUME);
        Redirect::temporary(&resume_url).into_response()
    } else {
        viewer.redirect_to(route)
    }
}

//! The section of the settings page that lists a user's sessions, and ends them.

use duan_core::accounts::sessions::{self, ListedSession};
use duan_core::model::clicks::Dimension;
use leptos::prelude::*;
use serde::Deserialize;

use crate::components::ActionForm;
use crate::pages::stats::labels;
use crate::web::routes;
use crate::web::text::{self, t};
use crate::web::{Flash, Form, PageResult, SignedIn};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SessionsForm {
    intent: String,
    subject: String,
}

/// Ends the session that the form's `subject` names, or with the intent `all` every session but
/// the current one.
pub async fn revoke(viewer: SignedIn, Form(form): Form<SessionsForm>) -> PageResult {
    let session_id = match form.intent.as_str() {
        "all" => None,
        _ => Some(form.subject.as_str()),
    };
    sessions::revoke(&viewer.duan, &viewer.session, &viewer.user, session_id).await?;
    Ok(viewer.redirect_with_flash(routes::SETTINGS, Flash::Done))
}

/// The list of the browsers in which the user is signed in.
#[component]
pub fn SessionsSection(sessions: Vec<ListedSession>) -> impl IntoView {
    // One of the sessions is the current one, and a single other one has its own button.
    let other_sessions = sessions.len().saturating_sub(1);
    let end_others_form = (other_sessions > 1).then(|| {
        view! {
            <ActionForm route=routes::SESSIONS intent="all">
                <button>{t!("end-other-logins")}</button>
            </ActionForm>
        }
    });
    let rows = sessions.into_iter().map(render_row).collect_view();
    view! {
        <section class="card stack">
            <h2>{t!("logins")}</h2>
            <ul class="rows">{rows}</ul>
            {end_others_form}
        </section>
    }
}

fn render_row(listed: ListedSession) -> AnyView {
    let session = listed.session;
    let client_info = session.client;
    let device = text::join_with_dots([
        label_if_known(Dimension::Browser, &client_info.browser),
        label_if_known(Dimension::System, &client_info.system),
    ]);
    let began = t!("login-began", time = text::date_and_time(session.began_at));
    let last_used = t!("last-used", time = text::date_and_time(session.used_at));
    let badge_or_form = if listed.is_current {
        view! { <span class="badge plain">{t!("this-login")}</span> }.into_any()
    } else {
        view! {
            <ActionForm route=routes::SESSIONS intent="one" subject=listed.id>
                <button>{t!("end-login")}</button>
            </ActionForm>
        }
        .into_any()
    };
    view! {
        <li class="spread">
            <div>
                <p>{device}" · "{client_info.address}</p>
                <p class="hint">{format!("{began} · {last_used}")}</p>
            </div>
            {badge_or_form}
        </li>
    }
    .into_any()
}

/// Labels a browser or an operating system as the statistics do, unless its name is empty.
fn label_if_known(dimension: Dimension, name: &str) -> Option<String> {
    (!name.is_empty()).then(|| labels::value(dimension, name))
}

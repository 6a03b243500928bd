//! The page that turns two-factor authentication on and off, and its section of the settings page.

use duan_core::Error;
use duan_core::accounts::sessions;
use duan_core::accounts::two_factor::{self, Enrollment};
use leptos::prelude::*;
use serde::Deserialize;

use crate::components::{ActionForm, CopyButton, Dashboard, Field, FormAlert, PostForm, Section};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Fields, Flash, PageResult, SignedIn, viewer};

/// Scanners need a blank margin of this many modules (the small squares) around a QR code.
const QUIET_ZONE: usize = 4;

/// Whether the user has two-factor authentication, with what the page shows in each case.
enum Status {
    On { recovery_codes_left: i64 },
    Off { pairing: Enrollment },
}

/// What each form of the page posts.
#[derive(Deserialize)]
struct CodeForm {
    intent: Intent,
    #[serde(default)]
    code: String,
}

/// What the user wants to do with their code.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Intent {
    On,
    Renew,
    Off,
}

/// Shows the form that sets up an authenticator app, or the form that manages one.
pub async fn show(viewer: SignedIn) -> PageResult {
    render_page(&viewer, None).await
}

/// Turns two-factor authentication on or off, or renews the recovery codes. Each needs a code.
pub async fn submit(viewer: SignedIn, form: Fields) -> PageResult {
    match apply_form(&viewer, &form).await {
        Ok(flash) => Ok(viewer.redirect_with_flash(routes::SETTINGS, flash)),
        Err(error) => render_page(&viewer, Some(error)).await,
    }
}

/// Carries out the form's `intent`, and returns the flash message that reports success.
async fn apply_form(viewer: &SignedIn, form: &Fields) -> Result<Flash, Error> {
    let duan = &viewer.duan;
    let user = &viewer.user;
    let form: CodeForm = form.parse()?;
    let code = form.code.as_str();
    match form.intent {
        Intent::On => {
            let enrollment = two_factor::turn_on(duan, &viewer.session, user, code).await?;
            // The change has ended all of the user's sessions, so this browser needs a new one.
            sessions::begin(
                duan,
                &viewer.session,
                &enrollment.user,
                viewer.client_info.clone(),
            )
            .await?;
            Ok(Flash::RecoveryCodes(enrollment.recovery_codes))
        }
        Intent::Renew => {
            let recovery_codes = two_factor::renew_recovery_codes(duan, user, code).await?;
            Ok(Flash::RecoveryCodes(recovery_codes))
        }
        Intent::Off => {
            two_factor::turn_off(duan, user, code).await?;
            Ok(Flash::Done)
        }
    }
}

async fn render_page(viewer: &SignedIn, error: Option<Error>) -> PageResult {
    let status = if viewer.user.has_two_factor {
        Status::On {
            recovery_codes_left: two_factor::recovery_codes_left(&viewer.duan, &viewer.user)
                .await?,
        }
    } else {
        Status::Off {
            pairing: two_factor::begin_enrollment(&viewer.duan, &viewer.session, &viewer.user)
                .await?,
        }
    };
    let page = move || view! { <TwoFactorPage status /> };
    viewer.show_form(error, page).await
}

#[component]
fn TwoFactorPage(status: Status) -> impl IntoView {
    let form = match status {
        Status::On {
            recovery_codes_left,
        } => render_manage_form(recovery_codes_left),
        Status::Off { pairing } => render_setup_form(pairing),
    };
    view! {
        <Dashboard title=t!("two-factor") section=Section::Account>
            <h1>{t!("two-factor")}</h1>
            <FormAlert />
            {form}
        </Dashboard>
    }
}

/// Renders the secret for the authenticator app, as text and as a QR code, with the field for the
/// first code that the app generates.
fn render_setup_form(pairing: Enrollment) -> AnyView {
    let is_required = viewer().duan.site().policy.require_two_factor;
    let required_notice =
        is_required.then(|| view! { <p class="notice warning">{t!("two-factor-required")}</p> });
    let qr_code = render_qr_code(&pairing.qr_modules);
    let secret = pairing.key;
    view! {
        {required_notice}
        <div class="card share">
            <ActionForm route=routes::TWO_FACTOR intent="on" class="stack">
                <p>{t!("two-factor-pair")}</p>
                <div class="spread">
                    <code class="secret">{secret.clone()}</code>
                    <CopyButton text=secret />
                </div>
                <Field
                    name="code"
                    label=t!("code")
                    hint=t!("two-factor-confirm")
                    autocomplete="one-time-code"
                    keyboard="numeric"
                    required=true
                />
                <div><button class="primary">{t!("turn-on")}</button></div>
            </ActionForm>
            {qr_code}
        </div>
    }
    .into_any()
}

/// Draws a QR code, given as rows of modules, as an SVG path with a unit square for each dark one.
fn render_qr_code(modules: &[Vec<bool>]) -> AnyView {
    let mut path = String::new();
    for (y, row) in (QUIET_ZONE..).zip(modules) {
        for (x, &is_dark) in (QUIET_ZONE..).zip(row) {
            if is_dark {
                path.push_str(&format!("M{x} {y}h1v1h-1z"));
            }
        }
    }
    let side = modules.len() + 2 * QUIET_ZONE;
    let view_box = format!("0 0 {side} {side}");
    view! {
        <svg class="pairing" viewBox=view_box role="img" aria-label=t!("qr-code")>
            <path d=path />
        </svg>
    }
    .into_any()
}

/// Renders the form that renews the recovery codes or turns two-factor authentication off.
///
/// While the policy requires it, turning it off leads straight to setting it up again. That is how
/// a user moves to another phone, so the button says so.
fn render_manage_form(recovery_codes_left: i64) -> AnyView {
    let is_required = viewer().duan.site().policy.require_two_factor;
    let required_hint =
        is_required.then(|| view! { <p class="muted">{t!("two-factor-stays-on")}</p> });
    let off_label = if is_required {
        t!("two-factor-replace")
    } else {
        t!("turn-off")
    };
    view! {
        <PostForm route=routes::TWO_FACTOR class="card stack">
            <p>{t!("two-factor-is-on", count = recovery_codes_left)}</p>
            {required_hint}
            <Field
                name="code"
                label=t!("code")
                hint=t!("code-hint")
                autocomplete="one-time-code"
                keyboard="text"
                required=true
            />
            <div class="actions">
                <button name="intent" value="renew">{t!("renew-recovery-codes")}</button>
                <button name="intent" value="off" class="danger">{off_label}</button>
            </div>
        </PostForm>
    }
    .into_any()
}

/// The section of the settings page that says whether two-factor authentication is on.
#[component]
pub fn TwoFactorSection(is_on: bool) -> impl IntoView {
    let status = if is_on { t!("on") } else { t!("off") };
    let button_label = if is_on { t!("manage") } else { t!("set-up") };
    view! {
        <section class="card spread">
            <div class="stack tight">
                <h2>{t!("two-factor")}" "<span class="badge plain">{status}</span></h2>
                <p class="muted">{t!("two-factor-intro")}</p>
            </div>
            <a class="button" href=href(routes::TWO_FACTOR)>{button_label}</a>
        </section>
    }
}

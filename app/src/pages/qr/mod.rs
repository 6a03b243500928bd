//! The pages for QR codes.

mod presets;
mod preview;
mod saving;
pub mod selection;
pub mod start;
pub mod style;
mod style_fields;
mod style_form;
pub mod workspace_style;

use leptos::prelude::*;

use crate::web::text::t;
use crate::web::viewer;

/// Warns that other devices cannot open the short links, if the public URL only works on the
/// server's own computer.
#[component]
pub fn LocalUrlWarning() -> impl IntoView {
    let viewer = viewer();
    let public_url = &viewer.duan.config.public_url;
    if !public_url.is_local() {
        return None;
    }
    let address = public_url.origin();
    let warning = if viewer.user.as_ref().is_some_and(|user| user.is_admin) {
        t!("qr-unreachable-for-admin", address = address)
    } else {
        t!("qr-unreachable", address = address)
    };
    Some(view! { <p class="notice warning">{warning}</p> })
}

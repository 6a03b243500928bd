//! The pages for QR codes.

mod preview;
mod saving;
pub mod selection;
pub mod start;
pub mod style;
mod style_form;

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
    let warning = t!("qr-unreachable", address = public_url.origin());
    Some(view! { <p class="notice warning">{warning}</p> })
}

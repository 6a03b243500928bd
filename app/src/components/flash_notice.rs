//! The line that says what a form just did.

use leptos::prelude::*;

use super::Hidden;
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Flash, viewer};

#[component]
pub(super) fn FlashNotice(here: String) -> impl IntoView {
    let (text, undo) = match viewer().flash.clone()? {
        Flash::Saved => (t!("saved"), None),
        Flash::Expired { count, undo } => {
            (t!("links-expired", count = count), Some((routes::BRING_BACK_LINKS, undo)))
        }
        Flash::BroughtBack { count, undo } => {
            (t!("links-brought-back", count = count), Some((routes::EXPIRE_LINKS, undo)))
        }
        Flash::Tagged { count } => (t!("links-tagged", count = count), None),
        Flash::Deleted { count } => (t!("links-deleted", count = count), None),
        Flash::Restored => (t!("restored"), None),
        Flash::Erased => (t!("erased"), None),
        Flash::PasswordChanged => (t!("password-changed"), None),
        Flash::KeyRevoked => (t!("key-revoked"), None),
        // Their pages show these in their own place.
        Flash::Created { .. } | Flash::KeyCreated { .. } => return None,
    };
    let undo = undo.filter(|(_, ids)| !ids.is_empty()).map(|(route, ids)| {
        view! {
            <form method="post" action=href(route)>
                {ids.iter().map(|id| view! { <Hidden name="id" value=id.to_string() /> }).collect_view()}
                <Hidden name="back" value=here />
                <button>{t!("undo")}</button>
            </form>
        }
    });
    Some(view! {
        <div class="notice success spread" role="status">
            <p>{text}</p>
            {undo}
        </div>
    })
}

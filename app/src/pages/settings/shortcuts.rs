//! The dialog that lists the keyboard shortcuts, and turns those of a single key off or on.

use duan_core::accounts::users;
use duan_core::model::accounts::Preferences;
use leptos::prelude::*;
use serde::Deserialize;

use crate::components::{Dialog, DialogButtons, Hidden, PostForm, Section};
use crate::pages::links::Back;
use crate::web::text::t;
use crate::web::{Checked, Fields, Flash, PageResult, Query, SignedIn, routes};

#[derive(Default, Deserialize)]
#[serde(default)]
struct ShortcutsForm {
    turn_off: Checked,
}

pub async fn show(viewer: SignedIn, Query(back): Query<Back>) -> PageResult {
    let are_off = viewer.user.preferences.has_shortcuts_off;
    let back = back.or(routes::SETTINGS);
    viewer
        .show(move || view! { <ShortcutsDialog are_off back /> })
        .await
}

pub async fn submit(viewer: SignedIn, fields: Fields) -> PageResult {
    let form: ShortcutsForm = fields.parse()?;
    let change = |stored: Preferences| {
        Ok(Preferences {
            has_shortcuts_off: form.turn_off.0,
            ..stored
        })
    };
    users::change_preferences(&viewer.duan, viewer.user.id, change).await?;
    Ok(viewer.redirect_with_flash(&fields.parse::<Back>()?.or(routes::SETTINGS), Flash::Saved))
}

#[component]
fn ShortcutsDialog(are_off: bool, back: String) -> impl IntoView {
    let shortcuts = [
        ("Ctrl K", t!("shortcut-palette")),
        ("/", t!("search")),
        ("c", t!("new-link")),
        ("j", t!("shortcut-next")),
        ("k", t!("shortcut-previous")),
        ("x", t!("shortcut-select")),
        ("e", t!("edit")),
        ("q", t!("qr-code")),
        ("z", t!("undo")),
        ("Esc", t!("shortcut-escape")),
        ("?", t!("shortcut-help")),
    ];
    let rows = shortcuts
        .map(|(key, action)| view! { <div><dt><kbd>{key}</kbd></dt><dd>{action}</dd></div> });
    let (state, button_label) = if are_off {
        (t!("shortcuts-are-off"), t!("turn-on"))
    } else {
        (t!("shortcuts-are-on"), t!("turn-off"))
    };
    view! {
        <Dialog title=t!("shortcuts") section=Section::Other back=back.clone()>
            <PostForm route=routes::SHORTCUTS class="stack">
                <dl class="shortcuts">{rows}</dl>
                <p class="muted">{state}</p>
                <Hidden name="turn_off" value=Checked(!are_off) />
                <DialogButtons back><button>{button_label}</button></DialogButtons>
            </PostForm>
        </Dialog>
    }
}

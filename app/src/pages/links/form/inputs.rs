//! How each input of a link's edit form is merged with changes that someone else saved while the
//! form was open. The merging itself is in [`crate::web::merge`].

use duan_core::model::links::tags;

use super::times::{EXPIRY_KEEP, EXPIRY_NEVER, EXPIRY_ON_DATE};
use super::{LinkForm, campaign, if_changed, non_blank, split_list};
use crate::web::Fields;
use crate::web::merge::{Input, ListFormat};

pub const STORED_EXPIRY: &str = "stored_expiry";
pub const STORED_PASSWORD: &str = "stored_password";

/// Every input that takes part in a merge.
pub(super) const ALL: &[Input] = &[
    Input::compound("url", campaign::merge_destinations),
    Input::value("slug"),
    Input::value("title"),
    Input::value("notes"),
    Input::list(
        "tags",
        ListFormat {
            split: tags::split,
            separator: ", ",
            empty_allows_all: false,
        },
    ),
    Input::list(
        "aliases",
        ListFormat {
            split: split_list,
            separator: ", ",
            empty_allows_all: false,
        },
    ),
    Input::write_only(STORED_EXPIRY, replaces_expiry),
    Input::value("redirect_status"),
    Input::value("campaign"),
    Input::checkbox("track_conversions"),
    Input::value("utm_source"),
    Input::value("utm_medium"),
    Input::value("utm_campaign"),
    Input::value("utm_term"),
    Input::value("utm_content"),
    Input::value("starts_at"),
    Input::value("max_clicks"),
    Input::value("expired_url"),
    Input::write_only(STORED_PASSWORD, replaces_password),
    Input::checkbox("confirm"),
    Input::checkbox("forward_query"),
    Input::checkbox("forward_path"),
    Input::value("preview.title"),
    Input::value("preview.description"),
    Input::value("preview.image"),
    Input::rows("rules"),
    Input::rows("split"),
];

/// Whether saving the typed form would change the stored expiry.
fn replaces_expiry(typed: &Fields, stored: &Fields) -> bool {
    let typed = LinkForm::from_merged(typed);
    let stored = LinkForm::from_merged(stored);
    match typed.expiry.as_str() {
        EXPIRY_KEEP => false,
        EXPIRY_NEVER => !stored.stored_expiry.is_empty(),
        "" if typed.expires_at.trim().is_empty() => false,
        "" | EXPIRY_ON_DATE => if_changed(&typed.expires_at, &stored.expires_at).is_some(),
        // Any other value is a preset, which counts from now and so always gives a new time.
        _ => true,
    }
}

/// Whether saving the typed form would set a password, or remove the stored one.
fn replaces_password(typed: &Fields, stored: &Fields) -> bool {
    let typed = LinkForm::from_merged(typed);
    let has_password = !LinkForm::from_merged(stored).stored_password.is_empty();
    (typed.remove_password.0 && has_password) || non_blank(&typed.password).is_some()
}

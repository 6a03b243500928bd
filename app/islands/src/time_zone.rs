//! A hidden form field that tells the server the browser's time zone.

use js_sys::{Array, Intl, Object, Reflect};
use leptos::prelude::*;

/// The hidden field `time_zone`, which stays empty where scripts do not run.
#[island]
pub fn TimeZoneField() -> impl IntoView {
    let (zone, set_zone) = signal(String::new());
    Effect::new(move || set_zone.set(browser_time_zone().unwrap_or_default()));
    view! { <input type="hidden" name="time_zone" value=zone /> }
}

/// Returns the IANA name of the browser's time zone, such as `Europe/Berlin`.
fn browser_time_zone() -> Option<String> {
    let options = Intl::DateTimeFormat::new(&Array::new(), &Object::new()).resolved_options();
    Reflect::get(&options, &"timeZone".into()).ok()?.as_string()
}

//! The checkbox that turns live updates of counts on and off.

use leptos::prelude::*;

use crate::web::routes::href;
use crate::web::text::t;
use crate::web::viewer;

/// `events_url` sends the totals as events, and `totals` are those that the page is rendered with.
#[component]
pub fn LiveSwitch(events_url: String, totals: String) -> impl IntoView {
    // This URL names the workspace. The one in the address bar may not, and would then lead to
    // whichever workspace another tab has switched to.
    let page_url = href(&viewer().current_route());
    view! {
        <label class="live needs-script">
            <input
                id="live"
                type="checkbox"
                checked
                autocomplete="off"
                data-events=events_url
                data-page=page_url
                data-totals=totals
            />
            {t!("live")}
        </label>
    }
}

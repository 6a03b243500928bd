//! The calendar, and the field for a time that opens one.

use leptos::prelude::*;

use super::{Field, Icon, Symbol};
use crate::web::text::t;
use crate::web::viewer;

/// A month whose days the browser draws. `today` is a date such as `2030-01-31`.
#[component]
pub fn Calendar(today: String) -> impl IntoView {
    view! {
        <div class="calendar needs-script">
            <button type="button" class="quiet icon-only" data-months="-1">
                <Icon symbol=Symbol::Left />
                <span>{t!("previous-month")}</span>
            </button>
            <button type="button" class="quiet icon-only" data-months="1">
                <Icon symbol=Symbol::Right />
                <span>{t!("next-month")}</span>
            </button>
            <div data-calendar=today data-drawn></div>
        </div>
    }
}

/// A field for a date with a time, which can be typed or chosen in a calendar.
#[component]
pub fn TimeField(#[prop(into)] name: String, label: String, value: String) -> impl IntoView {
    let viewer = viewer();
    let today = viewer
        .time_zone()
        .to_datetime(viewer.duan.now())
        .date()
        .to_string();
    let id = format!("calendar-{name}").replace(|letter: char| !letter.is_alphanumeric(), "-");
    view! {
        <div class="time-field" data-picker>
            <Field name label value kind="datetime-local" />
            <button type="button" class="quiet icon-only needs-script" popovertarget=id.clone()>
                <Icon symbol=Symbol::Calendar />
                <span>{t!("open-calendar")}</span>
            </button>
            <div id=id class="menu date-range" popover="auto"><Calendar today /></div>
        </div>
    }
}

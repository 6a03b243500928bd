//! Small line icons, drawn as inline SVG on a 16-pixel grid.

use leptos::prelude::*;

/// What an [`Icon`] shows.
#[derive(Clone, Copy)]
pub enum Symbol {
    Archive,
    Back,
    Reactivate,
    Copy,
    Delete,
    Download,
    Duplicate,
    Edit,
    Expire,
    History,
    Move,
    Qr,
    Share,
    Tag,
}

/// Draws an icon. Screen readers skip it, so the control that holds it needs a name of its own.
#[component]
pub fn Icon(symbol: Symbol) -> impl IntoView {
    let path = match symbol {
        Symbol::Archive => "M2 3h12v3H2zm1 3v7h10V6M6.5 8.5h3",
        Symbol::Back => "M13 8H3m4-4L3 8l4 4",
        Symbol::Reactivate => "M5.5 2.5l-3 3 3 3m-3-3h7a4 4 0 0 1 0 8H6",
        Symbol::Copy => {
            "M6.5 5.5h6a1 1 0 0 1 1 1v6a1 1 0 0 1-1 1h-6a1 1 0 0 1-1-1v-6a1 1 0 0 1 1-1z\
             M2.5 10V3.5a1 1 0 0 1 1-1H10"
        }
        Symbol::Delete => "M2.5 4.5h11M6 4.5v-2h4v2m-6 0l.5 9h7l.5-9",
        Symbol::Download => "M8 2.5v8m-3.5-3L8 10.5l3.5-3M2.5 13.5h11",
        Symbol::Duplicate => "M5.5 5.5h8v8h-8zM2.5 10V2.5H10M9.5 7.5v4m-2-2h4",
        Symbol::Edit => "M2.5 13.5l.5-3 8-8L13.5 5l-8 8zM9.5 4L12 6.5",
        Symbol::Expire => "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zm0 3v3l2 1.5",
        Symbol::Qr => "M2.5 2.5h4v4h-4zm7 0h4v4h-4zm-7 7h4v4h-4zm7 0H11V11m2.5-1.5v4h-4",
        Symbol::History => "M2.5 8a5.5 5.5 0 1 0 1.7-4L2.5 5.5m0-3v3h3M8 5v3l2 1.5",
        Symbol::Move => "M2.5 8h8M7.5 5l3 3-3 3M13.5 3v10",
        Symbol::Share => "M8 10V2.5m-3 3l3-3 3 3M3 9v4.5h10V9",
        Symbol::Tag => "M2.5 2.5h5l6 6-5 5-6-6zM5.5 5.5h.01",
    };
    view! {
        <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
            <path d=path />
        </svg>
    }
}

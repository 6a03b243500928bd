//! Small line icons, drawn as inline SVG on a 16-pixel grid.

use leptos::prelude::*;

/// What an [`Icon`] shows.
#[derive(Clone, Copy)]
pub enum Symbol {
    Account,
    Admin,
    Alias,
    Archive,
    Calendar,
    Campaign,
    Chart,
    Close,
    Copy,
    Delete,
    Download,
    Duplicate,
    Edit,
    Expand,
    Expire,
    Filter,
    History,
    Key,
    Keyboard,
    Left,
    Link,
    Lock,
    Manual,
    More,
    Move,
    Picture,
    Plus,
    Qr,
    Reactivate,
    Redirect,
    Replace,
    Right,
    Rules,
    Search,
    Settings,
    Share,
    SignOut,
    Sort,
    Tag,
    Upload,
}

impl Symbol {
    /// Returns the SVG path data of the icon.
    fn outline(self) -> &'static str {
        match self {
            Self::Account => {
                "M8 2.5a2.7 2.7 0 1 0 0 5.4 2.7 2.7 0 0 0 0-5.4zM2.8 13.5c.8-4 9.6-4 10.4 0"
            }
            Self::Admin => "M8 2l5 1.8v4c0 3-2 5-5 6.2-3-1.2-5-3.2-5-6.2v-4z",
            Self::Alias => "M2.5 3.5h3l3 4.5h5m-11 4.5h3l3-4.5M11 5.5L13.5 8 11 10.5",
            Self::Archive => "M2 3h12v3H2zm1 3v7h10V6M6.5 8.5h3",
            Self::Calendar => "M2.5 3.5h11v10h-11zm0 3h11M5.5 2v3m5-3v3",
            Self::Campaign => "M3.5 14V2.5h9L10.5 6l2 3.5h-9",
            Self::Chart => "M3.5 13.5v-4m4.5 4v-11m4.5 11v-7",
            Self::Close => "M4 4l8 8m0-8l-8 8",
            Self::Copy => "M5.5 5.5h8v8h-8zM2.5 10V2.5H10",
            Self::Delete => "M2.5 4.5h11M6 4.5v-2h4v2m-6 0l.5 9h7l.5-9",
            Self::Download => "M8 2.5v8m-3.5-3L8 10.5l3.5-3M2.5 13.5h11",
            Self::Duplicate => "M5.5 5.5h8v8h-8zM2.5 10V2.5H10M9.5 7.5v4m-2-2h4",
            Self::Edit => "M2.5 13.5l.5-3 8-8L13.5 5l-8 8zM9.5 4L12 6.5",
            Self::Expand => "M4.5 6.5L8 10l3.5-3.5",
            Self::Expire => "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zm0 3v3l2 1.5",
            Self::Filter => "M2.5 4h11m-9 4h7m-5 4h3",
            Self::History => "M2.5 8a5.5 5.5 0 1 0 1.7-4L2.5 5.5m0-3v3h3M8 5v3l2 1.5",
            Self::Key => "M5.5 7.5a3 3 0 1 0 0 6 3 3 0 0 0 0-6zm2.2.8L13 3m-1.8 1.8L13 6.6",
            Self::Keyboard => "M1.5 4h13v8h-13zm3 2.7h.01m2.3 0h.01m2.4 0h.01m2.3 0h.01M5 9.5h6",
            Self::Left => "M9.5 4.5L6 8l3.5 3.5",
            Self::Link => {
                "M6.5 9.5l3-3M7.5 4.5l1-1a2.8 2.8 0 0 1 4 4l-1 1m-3 3l-1 1a2.8 2.8 0 0 1-4-4l1-1"
            }
            Self::Lock => "M3.5 7h9v6.5h-9zm2 0V5a2.5 2.5 0 0 1 5 0v2",
            Self::Manual => "M5.5 5L2.5 8l3 3m5-6l3 3-3 3",
            Self::More => "M3 7.6v.8m5-.8v.8m5-.8v.8M2.6 8h.8m4.2 0h.8m4.2 0h.8",
            Self::Move => "M2.5 8h8M7.5 5l3 3-3 3M13.5 3v10",
            Self::Picture => "M2 3h12v10H2zm0 8l3.5-3.5L11 13m-2-2l2-2 3 3M10.5 6h.01",
            Self::Plus => "M8 3v10M3 8h10",
            Self::Qr => "M2.5 2.5h4v4h-4zm7 0h4v4h-4zm-7 7h4v4h-4zm7 0H11V11m2.5-1.5v4h-4",
            Self::Reactivate => "M5.5 2.5l-3 3 3 3m-3-3h7a4 4 0 0 1 0 8H6",
            Self::Redirect => "M2.5 13v-3a3.5 3.5 0 0 1 3.5-3.5h7.5m-3-3l3 3-3 3",
            Self::Replace => "M2.5 5h11M11 2.5L13.5 5 11 7.5m2.5 3.5h-11M5 8.5L2.5 11 5 13.5",
            Self::Right => "M6.5 4.5L10 8l-3.5 3.5",
            Self::Rules => "M8 14V8.5L3 3m0 3.5V3h3.5M10 6.3L13 3m0 3.5V3H9.5",
            Self::Search => "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zm3.3 7.8l3.2 3.2",
            Self::Settings => "M2.5 5H9m3 0h1.5m-11 6H4m3 0h6.5M9 3v4h3V3zM4 9v4h3V9z",
            Self::Share => "M8 10V2.5m-3 3l3-3 3 3M3 9v4.5h10V9",
            Self::SignOut => "M6.5 2.5h-4v11h4M6 8h7.5m-3-3l3 3-3 3",
            Self::Sort => "M5 2.5v11M2.5 11L5 13.5 7.5 11m3.5 2.5v-11M8.5 5L11 2.5 13.5 5",
            Self::Tag => "M2.5 2.5h5l6 6-5 5-6-6zM5.5 5.5h.01",
            Self::Upload => "M8 10.5v-8M4.5 6L8 2.5 11.5 6m-9 7.5h11",
        }
    }
}

/// Draws an icon. Screen readers skip it, so the control that holds it needs a name of its own.
#[component]
pub fn Icon(symbol: Symbol) -> impl IntoView {
    view! {
        <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
            <path d=symbol.outline() />
        </svg>
    }
}

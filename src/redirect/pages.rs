//! The small pages for visitors who are not redirected.

use std::collections::HashMap;

use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::i18n::Language;
use crate::model::links::options::Card;
use crate::model::public_url::PublicUrl;

/// Without `form-action`, which browsers also apply to where a form's answer redirects.
const POLICY: &str =
    "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; frame-ancestors 'none'";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Notice {
    NotFound,
    /// Not found, and it looks like a code with a wrong character.
    Mistyped,
    NotStarted,
    Expired,
    UsedUp,
    Deleted,
    Disabled,
    Unavailable,
    /// The link works, but this is not how to learn where it leads.
    Withheld,
}

impl Notice {
    const ALL: [Self; 9] = [
        Self::NotStarted,
        Self::NotFound,
        Self::Mistyped,
        Self::Expired,
        Self::UsedUp,
        Self::Deleted,
        Self::Disabled,
        Self::Unavailable,
        Self::Withheld,
    ];

    fn status(self) -> StatusCode {
        match self {
            Self::NotFound | Self::Mistyped | Self::NotStarted => StatusCode::NOT_FOUND,
            Self::Expired | Self::UsedUp | Self::Deleted | Self::Disabled => StatusCode::GONE,
            Self::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            Self::Withheld => StatusCode::OK,
        }
    }
}

/// The form that a visitor posts before the redirect.
#[derive(Clone, Debug, PartialEq)]
pub struct GateForm {
    pub asks_password: bool,
    /// Different in every form that is shown, so that a second post of one is known for a repeat.
    pub token: String,
    /// Carried along, since the post would lose it.
    pub referrer: String,
    pub error: Option<String>,
}

impl GateForm {
    /// The name of the token's field. It also tells this form from others that are posted to a link.
    pub const TOKEN_FIELD: &str = "duan_token";
}

#[derive(Clone, Debug, PartialEq)]
pub enum VisitorPage {
    Notice(Notice),
    Gate(GateForm),
    /// For a crawler. A person who was taken for one goes on by `onward`, or by `form` if the destination is secret.
    Card {
        card: Card,
        base: PublicUrl,
        slug: String,
        onward: Option<String>,
        form: Option<GateForm>,
    },
    /// A page that moves on by itself, for a program that opens the browser only once it has found a page.
    HandOver {
        destination: String,
    },
    /// Where a link may lead. `query` is the visit's, for going on.
    Peek {
        base: PublicUrl,
        slug: String,
        query: String,
        destinations: Vec<String>,
    },
}

type Render = dyn Fn(&VisitorPage, Language) -> String + Send + Sync;

pub struct VisitorPages {
    /// Rendered once, since a scanner asks for them without end.
    notices: HashMap<(Notice, Language), Bytes>,
    render: Box<Render>,
}

impl VisitorPages {
    pub fn new(render: impl Fn(&VisitorPage, Language) -> String + Send + Sync + 'static) -> Self {
        let keys = Notice::ALL
            .into_iter()
            .flat_map(|notice| Language::all().map(move |language| (notice, language)));
        let notices = keys
            .map(|key| (key, render(&VisitorPage::Notice(key.0), key.1).into()))
            .collect();
        Self {
            notices,
            render: Box::new(render),
        }
    }

    pub fn notice(&self, notice: Notice, request_headers: &HeaderMap) -> Response {
        self.reply(&VisitorPage::Notice(notice), request_headers)
    }

    pub fn reply(&self, page: &VisitorPage, request_headers: &HeaderMap) -> Response {
        let language = Language::preferred(request_headers);
        let (status, html) = match page {
            VisitorPage::Notice(notice) => {
                (notice.status(), self.notices[&(*notice, language)].clone())
            }
            _ => (StatusCode::OK, (self.render)(page, language).into()),
        };
        let headers = [
            (header::CONTENT_TYPE, "text/html; charset=utf-8"),
            (header::CACHE_CONTROL, "no-store"),
            (header::CONTENT_SECURITY_POLICY, POLICY),
        ];
        (status, headers, html).into_response()
    }
}

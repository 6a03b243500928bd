//! Describes the pages that a visitor sees instead of a redirect, and turns them into responses.
//! The HTML comes from a function that the binary supplies, since this crate has no templates.

use std::collections::HashMap;

use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::i18n::Language;
use crate::model::links::options::Card;
use crate::model::public_url::PublicUrl;

/// The policy has no `form-action`, because browsers also apply that to the redirect that follows
/// a form, which leads to another site.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; \
    base-uri 'none'; frame-ancestors 'none'";

/// The dashboard sets this cookie for the whole host while its user is signed in, since the session's
/// cookie is not sent to short links. It proves nothing, and only decides which page an unknown slug gets.
pub const EDITOR_COOKIE: &str = "duan_editor";

/// Whether the request comes from a browser in which someone is signed in to the dashboard.
pub(super) fn has_editor_cookie(request_headers: &HeaderMap) -> bool {
    let mut lines = request_headers.get_all(header::COOKIE).iter();
    lines.any(|line| line.to_str().is_ok_and(|line| line.contains(EDITOR_COOKIE)))
}

/// A page with a fixed text that says why the visitor is not redirected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Notice {
    NotFound,
    /// The slug was not found, and looks like a generated code with one wrong character.
    Mistyped,
    /// The link is scheduled to start later.
    NotStarted,
    Expired,
    /// The link has reached its maximum number of clicks.
    UsedUp,
    Deleted,
    Disabled,
    /// The server failed, for example because the database is unreachable.
    Unavailable,
    /// The visitor asked where the link leads, but its destination is secret.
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

/// The password or confirmation form that a visitor posts before the redirect.
#[derive(Clone, Debug, PartialEq)]
pub struct GateForm {
    pub asks_password: bool,
    /// The token differs in every form that is shown, so that a second post of one form is
    /// recognised as a repeat.
    pub token: String,
    /// The visit's referrer. The form carries it, since the post has the form's page as referrer.
    pub referrer: String,
    /// Why the previous post was refused, in the visitor's language.
    pub error: Option<String>,
}

impl GateForm {
    /// The name of the token's field. It also tells this form from others posted to a link.
    pub const TOKEN_FIELD: &str = "duan_token";
}

/// A page for a visitor, with the data that is needed to render it.
#[derive(Clone, Debug, PartialEq)]
pub enum VisitorPage {
    Notice(Notice),
    /// The notice that a slug is unknown, with an offer to create it.
    Vacancy {
        /// The host of the domain.
        host: String,
        slug: String,
    },
    Gate(GateForm),
    /// The link's preview card, for a crawler.
    Card {
        card: Card,
        /// The URL that precedes the slug.
        base: PublicUrl,
        slug: String,
        /// The destination, so that a person who was mistaken for a crawler can continue.
        destination: Option<String>,
        /// The form by which such a person continues if the destination is secret.
        form: Option<GateForm>,
    },
    /// A page that moves on to the destination by itself. It is for Microsoft Office, which opens
    /// the browser only once it has found a page.
    HandOver {
        destination: String,
    },
    /// The page at `/slug+`, which lists where the link may lead.
    Peek {
        /// The URL that precedes the slug.
        base: PublicUrl,
        slug: String,
        /// The visit's query string, which the page keeps in its link for continuing.
        query: String,
        destinations: Vec<String>,
    },
}

type RenderHtml = dyn Fn(&VisitorPage, Language) -> String + Send + Sync;

/// Builds the responses for visitor pages.
pub struct VisitorPages {
    /// The HTML of every notice in every language. It is rendered in advance, because scanners
    /// request unknown slugs without end.
    notices: HashMap<NoticeKey, Bytes>,
    render: Box<RenderHtml>,
}

#[derive(PartialEq, Eq, Hash)]
struct NoticeKey {
    notice: Notice,
    language: Language,
}

impl VisitorPages {
    /// Takes the function that renders a page as HTML, and renders all notices with it.
    pub fn new(render: impl Fn(&VisitorPage, Language) -> String + Send + Sync + 'static) -> Self {
        let mut notices = HashMap::new();
        for notice in Notice::ALL {
            for language in Language::all() {
                let html = render(&VisitorPage::Notice(notice), language);
                notices.insert(NoticeKey { notice, language }, html.into());
            }
        }
        Self {
            notices,
            render: Box::new(render),
        }
    }

    /// Builds the response for a notice, in the language that the request prefers.
    pub fn notice(&self, notice: Notice, request_headers: &HeaderMap) -> Response {
        self.response(&VisitorPage::Notice(notice), request_headers)
    }

    /// Builds the response for any page, in the language that the request prefers.
    pub(super) fn response(&self, page: &VisitorPage, request_headers: &HeaderMap) -> Response {
        let language = Language::preferred(request_headers);
        let status = match page {
            VisitorPage::Notice(notice) => notice.status(),
            VisitorPage::Vacancy { .. } => StatusCode::NOT_FOUND,
            _ => StatusCode::OK,
        };
        let headers = [
            (header::CONTENT_TYPE, "text/html; charset=utf-8"),
            (header::CACHE_CONTROL, "no-store"),
            (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        ];
        (status, headers, self.html(page, language)).into_response()
    }

    fn html(&self, page: &VisitorPage, language: Language) -> Bytes {
        if let VisitorPage::Notice(notice) = *page
            && let Some(html) = self.notices.get(&NoticeKey { notice, language })
        {
            return html.clone();
        }
        (self.render)(page, language).into()
    }
}

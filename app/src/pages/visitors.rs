//! The pages that a visitor of a short link sees instead of a redirect.
//!
//! They are tiny and have no scripts. They are rendered outside the dashboard's request context, so
//! the language is passed in and the `t!` macro is not available.

use duan_core::i18n::{Language, Message};
use duan_core::model::links::Destination;
use duan_core::model::links::options::Card;
use duan_core::model::public_url::PublicUrl;
use duan_core::redirect::{GateForm, Notice, VisitorPage, VisitorPages};
use duan_core::{Duan, message};
use leptos::prelude::*;

use crate::components::Title;
use crate::web::text::CATALOGUE;
use crate::web::{assets, routes};

/// Builds the renderer that the backend, which has no Leptos, calls for a visitor's page.
pub fn visitor_pages(duan: &Duan) -> VisitorPages {
    let public_url = duan.config.public_url.clone();
    VisitorPages::new(move |page, language| {
        let renderer = Renderer {
            public_url: &public_url,
            language,
        };
        renderer.render(page.clone())
    })
}

/// Renders visitors' pages to HTML in one language.
struct Renderer<'a> {
    /// The main domain's URL, which serves the assets and the report form.
    public_url: &'a PublicUrl,
    language: Language,
}

impl Renderer<'_> {
    fn render(&self, page: VisitorPage) -> String {
        match page {
            VisitorPage::Notice(notice) => self.notice_page(notice),
            VisitorPage::Vacancy { host, slug } => self.vacancy_page(&host, &slug),
            VisitorPage::Gate(form) => self.gate_page(form),
            VisitorPage::Card {
                card,
                base,
                slug,
                destination,
                form,
            } => self.card_page(card, &base, &slug, destination, form),
            VisitorPage::HandOver { destination } => self.meta_refresh_page(destination),
            VisitorPage::Peek {
                base,
                slug,
                query,
                destinations,
            } => self.destinations_page(&base, &slug, &query, destinations),
        }
    }

    fn translate(&self, message: Message) -> String {
        CATALOGUE.format(self.language, &message)
    }

    /// The page that says why the link does not redirect.
    fn notice_page(&self, notice: Notice) -> String {
        let title = self.translate(notice_title(notice));
        let advice = self.translate(notice_advice(notice));
        self.document(title, no_index(), view! { <p>{advice}</p> }.into_any())
    }

    /// The page that offers a signed-in user to create the link which they did not find.
    fn vacancy_page(&self, host: &str, slug: &str) -> String {
        let route = routes::with_query(routes::NEW_LINK, &[("domain", host), ("slug", slug)]);
        let url = format!("{}{route}", self.public_url);
        let content = view! {
            <p>{self.translate(message!("visitor-vacancy", slug = slug))}</p>
            <a class="button" href=url>{self.translate(message!("visitor-create"))}</a>
        };
        let title = self.translate(notice_title(Notice::NotFound));
        self.document(title, no_index(), content.into_any())
    }

    /// The page that asks for the link's password, or for a confirmation, before the redirect.
    fn gate_page(&self, form: GateForm) -> String {
        let title = if form.asks_password {
            message!("visitor-password")
        } else {
            message!("visitor-confirm")
        };
        self.document(self.translate(title), no_index(), self.gate_form(form))
    }

    /// The password or confirmation form. It has no `action`, so it posts to the URL that was
    /// visited, including its query.
    fn gate_form(&self, form: GateForm) -> AnyView {
        let password_field = form.asks_password.then(|| {
            view! {
                <label for="password">{self.translate(message!("password"))}</label>
                <input
                    id="password"
                    name="password"
                    type="password"
                    autocomplete="off"
                    required
                    autofocus
                />
            }
        });
        let error = form
            .error
            .map(|text| view! { <p class="error" role="alert">{text}</p> });
        view! {
            <form method="post">
                <input type="hidden" name=GateForm::TOKEN_FIELD value=form.token />
                <input type="hidden" name="referrer" value=form.referrer />
                {password_field}
                {error}
                <button>{self.translate(message!("visitor-continue"))}</button>
            </form>
        }
        .into_any()
    }

    /// The page for Microsoft Office, which only checks that a link gives a page, and then opens
    /// the short link in the browser. Any client that shows this page moves on to the destination.
    fn meta_refresh_page(&self, destination: String) -> String {
        let refresh = leptos::html::meta()
            .attr("http-equiv", "refresh")
            .attr("content", format!("0; url={destination}"));
        let title = self.translate(message!("visitor-opening"));
        let head = (no_index(), refresh).into_any();
        self.document(title, head, self.continue_button(destination))
    }

    /// The page for a social network's crawler, with the link's preview card in its meta tags.
    ///
    /// A person who was mistaken for a crawler goes on by `continue_url`, or by `gate_form` if the
    /// destination is secret. `base` is the URL of the link's domain.
    fn card_page(
        &self,
        card: Card,
        base: &PublicUrl,
        slug: &str,
        continue_url: Option<String>,
        gate_form: Option<GateForm>,
    ) -> String {
        let title = card.title.unwrap_or_else(|| base.display_prefix() + slug);
        let twitter_layout = if card.image.is_some() {
            "summary_large_image"
        } else {
            "summary"
        };
        let meta_tags = [
            open_graph_tag("og:type", Some("website".to_owned())),
            open_graph_tag("og:url", Some(base.short_url(slug))),
            open_graph_tag("og:title", Some(title.clone())),
            open_graph_tag("og:description", card.description.clone()),
            open_graph_tag("og:image", card.image.clone()),
            twitter_tag("twitter:card", Some(twitter_layout.to_owned())),
            twitter_tag("twitter:title", Some(title.clone())),
            twitter_tag("twitter:description", card.description.clone()),
            twitter_tag("twitter:image", card.image),
        ];
        let continue_button = continue_url.map(|url| self.continue_button(url));
        let gate_form = gate_form.map(|form| self.gate_form(form));
        let content = view! {
            <p>{card.description}</p>
            {continue_button}
            {gate_form}
        };
        self.document(title, meta_tags.into_any(), content.into_any())
    }

    /// The page that lists where a link may lead, for a visitor who wants to look before going.
    ///
    /// `base` is the URL of the link's domain. The visit's `query` is passed on if they continue.
    fn destinations_page(
        &self,
        base: &PublicUrl,
        slug: &str,
        query: &str,
        destinations: Vec<String>,
    ) -> String {
        let link_label = base.display_prefix() + slug;
        let title = if destinations.len() == 1 {
            message!("visitor-leads-to", link = link_label)
        } else {
            message!("visitor-leads-to-one-of", link = link_label)
        };
        let destination_lines = destinations
            .into_iter()
            .map(|url| view! { <p dir="ltr">{Destination::from_stored(url).readable()}</p> })
            .collect_view();

        let short_url = base.short_url(slug);
        let report_route = routes::with_query(routes::REPORT, &[("link", &short_url)]);
        let report_url = format!("{}{report_route}", self.public_url);
        let continue_url = if query.is_empty() {
            short_url
        } else {
            format!("{short_url}?{query}")
        };
        let continue_button = self.continue_button(continue_url);
        let report_link = view! {
            <p><a class="aside" href=report_url>{self.translate(message!("report-link"))}</a></p>
        };
        let content = (destination_lines, continue_button, report_link);
        self.document(self.translate(title), no_index(), content.into_any())
    }

    fn continue_button(&self, url: String) -> AnyView {
        let label = self.translate(message!("visitor-continue"));
        view! { <a class="button" href=url>{label}</a> }.into_any()
    }

    /// Renders a whole HTML document, with further tags for its head and with `title` as a heading.
    fn document(&self, title: String, head: AnyView, content: AnyView) -> String {
        let icon_url = self.public_url.path(&assets::ICON.route());
        let stylesheet_url = self.public_url.path(&assets::NOTICE_STYLE.route());
        let page = view! {
            <!DOCTYPE html>
            <html lang=self.language.tag()>
                <head>
                    <meta charset="utf-8" />
                    {head}
                    <meta name="viewport" content="width=device-width, initial-scale=1" />
                    <Title text=title.clone() />
                    <link rel="icon" href=icon_url />
                    <link rel="stylesheet" href=stylesheet_url />
                </head>
                <body>
                    <main><h1>{title}</h1>{content}</main>
                </body>
            </html>
        };
        page.to_html()
    }
}

fn notice_title(notice: Notice) -> Message {
    match notice {
        Notice::NotFound => message!("visitor-not-found"),
        Notice::Mistyped => message!("visitor-mistyped"),
        Notice::NotStarted => message!("visitor-not-started"),
        Notice::Expired => message!("visitor-expired"),
        Notice::UsedUp => message!("visitor-used-up"),
        Notice::Deleted => message!("visitor-deleted"),
        Notice::Disabled => message!("visitor-disabled"),
        Notice::Unavailable => message!("visitor-unavailable"),
        Notice::Withheld => message!("visitor-withheld"),
    }
}

fn notice_advice(notice: Notice) -> Message {
    match notice {
        Notice::NotFound => message!("visitor-not-found-advice"),
        Notice::Mistyped => message!("visitor-mistyped-advice"),
        Notice::NotStarted => message!("visitor-not-started-advice"),
        Notice::Expired | Notice::UsedUp | Notice::Deleted => message!("visitor-gone-advice"),
        Notice::Disabled => message!("visitor-disabled-advice"),
        Notice::Unavailable => message!("visitor-unavailable-advice"),
        Notice::Withheld => message!("visitor-withheld-advice"),
    }
}

/// An Open Graph meta tag, or `None` if there is no content for it.
fn open_graph_tag(property: &'static str, content: Option<String>) -> Option<AnyView> {
    let tag = leptos::html::meta()
        .attr("property", property)
        .attr("content", content?);
    Some(tag.into_any())
}

/// A meta tag for X (Twitter), or `None` if there is no content for it.
fn twitter_tag(name: &'static str, content: Option<String>) -> Option<AnyView> {
    let content = content?;
    Some(view! { <meta name=name content=content /> }.into_any())
}

/// The meta tag that keeps search engines from listing the page.
fn no_index() -> AnyView {
    view! { <meta name="robots" content="noindex" /> }.into_any()
}

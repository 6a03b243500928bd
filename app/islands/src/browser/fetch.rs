//! Builds the request that a link or a form stands for, and loads its page in the background.

use std::time::Duration;

use leptos::prelude::window;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    DomParser, Element, FormData, HtmlFormElement, RequestInit, Response, SupportedType, Url,
    UrlSearchParams,
};

use super::dom;

const FIRST_ERROR_STATUS: u16 = 400;

#[derive(Clone)]
pub struct Request {
    pub url: String,
    /// The fields of a post, or `None` for a GET.
    pub body: Option<JsValue>,
}

/// A response whose body has been parsed as HTML.
pub struct LoadedPage {
    /// The `html` element.
    pub root: Element,
    /// The URL after all redirects.
    pub url: String,
    pub is_redirected: bool,
    pub is_error: bool,
    /// After how long the server wants the page to be loaded again.
    pub refresh_after: Option<Duration>,
}

pub enum Failure {
    /// No page of the dashboard came, but perhaps a proxy's error.
    Unreachable,
    /// The response is a file, or some other page than the dashboard's.
    NotAPage,
}

impl Request {
    pub fn get(url: String) -> Self {
        Self { url, body: None }
    }

    /// Builds what the browser would send if `button` submitted the form.
    pub fn of_form(form: &Element, button: Option<&Element>) -> Option<Self> {
        let setting = |name: &str| {
            let of_button = button.and_then(|button| button.get_attribute(&format!("form{name}")));
            of_button.unwrap_or_else(|| dom::attribute(form, name))
        };
        let fields = FormData::new_with_form(form.unchecked_ref::<HtmlFormElement>()).ok()?;
        if let Some(button) = button.filter(|button| button.has_attribute("name")) {
            let name = dom::attribute(button, "name");
            fields
                .append_with_str(&name, &dom::attribute(button, "value"))
                .ok()?;
        }
        let url = parse_url(&setting("action"))?;
        if setting("method") != "post" {
            url.set_search(&query_without_blanks(&fields)?);
            return Some(Self::get(url.href()));
        }
        let body = if setting("enctype") == "multipart/form-data" {
            fields.into()
        } else {
            UrlSearchParams::new_with_str_sequence_sequence(&fields)
                .ok()?
                .into()
        };
        Some(Self {
            url: url.href(),
            body: Some(body),
        })
    }

    /// Returns a text that is the same for two requests if one repeats the other.
    pub fn signature(&self) -> String {
        let fields = self.body.as_ref().and_then(|body| {
            let fields = UrlSearchParams::new_with_str_sequence_sequence(body).ok()?;
            Some(String::from(fields.to_string()))
        });
        format!("{} {}", self.url, fields.unwrap_or_default())
    }

    pub async fn send(&self) -> Result<LoadedPage, Failure> {
        let options = RequestInit::new();
        if let Some(body) = &self.body {
            options.set_method("POST");
            options.set_body(body);
        }
        let fetching = JsFuture::from(window().fetch_with_str_and_init(&self.url, &options));
        let response: Response = fetching
            .await
            .map_err(|_| Failure::Unreachable)?
            .unchecked_into();
        let header = |name: &str| {
            response
                .headers()
                .get(name)
                .ok()
                .flatten()
                .unwrap_or_default()
        };
        let is_error = response.status() >= FIRST_ERROR_STATUS;
        let other_response = if is_error {
            Failure::Unreachable
        } else {
            Failure::NotAPage
        };
        if !header("content-type").starts_with("text/html") {
            return Err(other_response);
        }
        let root = read_html(&response).await.ok_or(Failure::Unreachable)?;
        dom::find_in(&root, "#page").ok_or(other_response)?;
        Ok(LoadedPage {
            root,
            url: response.url(),
            is_redirected: response.redirected(),
            is_error,
            refresh_after: header("refresh").parse().ok().map(Duration::from_secs),
        })
    }
}

/// Resolves a URL against that of the page.
pub fn parse_url(url: &str) -> Option<Url> {
    Url::new_with_base(url, &window().location().href().ok()?).ok()
}

async fn read_html(response: &Response) -> Option<Element> {
    let html = JsFuture::from(response.text().ok()?)
        .await
        .ok()?
        .as_string()?;
    let page = DomParser::new()
        .ok()?
        .parse_from_string(&html, SupportedType::TextHtml);
    page.ok()?.document_element()
}

/// Leaves out the fields that are empty, so that the address bar shows only what was chosen.
fn query_without_blanks(fields: &FormData) -> Option<String> {
    let query = String::from(
        UrlSearchParams::new_with_str_sequence_sequence(fields)
            .ok()?
            .to_string(),
    );
    let filled: Vec<&str> = query
        .split('&')
        .filter(|pair| !pair.ends_with('='))
        .collect();
    Some(filled.join("&"))
}

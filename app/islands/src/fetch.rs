//! Loads a page in the background, and swaps parts of it into the page that is shown.

use leptos::prelude::{document, window};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    Document, DomParser, Element, HtmlElement, RequestInit, Response, SupportedType,
    UrlSearchParams,
};

const STATUS_OK: u16 = 200;

/// A URL, split so that its query parameters can be changed.
pub struct SplitUrl<'a> {
    /// Everything before the query.
    pub base: &'a str,
    pub query: UrlSearchParams,
}

/// A response whose body has been parsed as HTML.
pub struct HtmlResponse {
    status: u16,
    pub page: Document,
}

/// Splits a URL at its query, and drops its fragment.
pub fn split_url(url: &str) -> Option<SplitUrl<'_>> {
    let without_fragment = url.split('#').next()?;
    let (base, query) = without_fragment
        .split_once('?')
        .unwrap_or((without_fragment, ""));
    let query = UrlSearchParams::new_with_str(query).ok()?;
    Some(SplitUrl { base, query })
}

/// Appends `query` to a URL that has none.
pub fn join_url(base: &str, query: &UrlSearchParams) -> String {
    format!("{base}?{}", String::from(query.to_string()))
}

/// Loads a page with GET. Returns `None` unless the status is 200.
pub async fn fetch_page(url: &str) -> Option<Document> {
    let response = send(url, &RequestInit::new()).await?;
    (response.status == STATUS_OK).then_some(response.page)
}

/// Sends a request, and parses the response as HTML whatever its status.
pub async fn send(url: &str, request: &RequestInit) -> Option<HtmlResponse> {
    let fetching = JsFuture::from(window().fetch_with_str_and_init(url, request));
    let response: Response = fetching.await.ok()?.unchecked_into();
    let reading = JsFuture::from(response.text().ok()?);
    let html = reading.await.ok()?.as_string()?;
    let parser = DomParser::new().ok()?;
    let page = parser
        .parse_from_string(&html, SupportedType::TextHtml)
        .ok()?;
    Some(HtmlResponse {
        status: response.status(),
        page,
    })
}

/// Replaces each `data-live` element that has changed by the element with its id in `new_page`.
/// Returns `None` if a DOM call fails.
pub fn replace_live_parts(new_page: &Document) -> Option<()> {
    let parts = document().query_selector_all("[data-live]").ok()?;
    for node in (0..parts.length()).filter_map(|index| parts.item(index)) {
        let old: Element = node.unchecked_into();
        if let Some(new) = new_page.get_element_by_id(&old.id())
            && !old.is_equal_node(Some(&new))
        {
            replace_part(&old, &new)?;
        }
    }
    Some(())
}

/// Replaces `old` by `new`. An open `details` element stays open, and the focus stays where it was.
fn replace_part(old: &Element, new: &Element) -> Option<()> {
    let was_open = matches!(old.query_selector("details[open]"), Ok(Some(_)));
    if was_open && let Ok(Some(details)) = new.query_selector("details") {
        details.set_attribute("open", "").ok()?;
    }
    let focused = old.query_selector(":focus").ok()?;
    let focus_selector = focused.as_ref().map(selector_for_control);
    old.replace_with_with_node_1(new).ok()?;
    if let Some(selector) = focus_selector
        && let Ok(Some(control)) = new.query_selector(&selector)
    {
        focus_without_scrolling(control.unchecked_ref())?;
    }
    Some(())
}

/// Returns a CSS selector that finds the same control in the new part. The control is taken to be
/// either a link or the `summary` of a `details` element.
fn selector_for_control(control: &Element) -> String {
    match control.get_attribute("href") {
        // The map repeats the links of the country list, with a `tabindex` that skips them.
        Some(url) => format!("a[href=\"{url}\"]:not([tabindex])"),
        None => "summary".to_owned(),
    }
}

fn focus_without_scrolling(control: &HtmlElement) -> Option<()> {
    let options = web_sys::FocusOptions::new();
    options.set_prevent_scroll(true);
    control.focus_with_options(&options).ok()
}

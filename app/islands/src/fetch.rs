//! Loading a page in the background, to take parts from it.

use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Document, DomParser, Response, SupportedType};

/// `None` unless the page loads without an error.
pub async fn fetch_page(address: &str) -> Option<Document> {
    let response: Response =
        JsFuture::from(leptos::prelude::window().fetch_with_str(address)).await.ok()?.unchecked_into();
    response.ok().then_some(())?;
    let html = JsFuture::from(response.text().ok()?).await.ok()?.as_string()?;
    DomParser::new().ok()?.parse_from_string(&html, SupportedType::TextHtml).ok()
}

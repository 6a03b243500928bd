//! The preview of a QR code in the style that its form holds, which need not be saved yet.

use duan_core::links::qr;
use duan_core::model::links::Link;
use duan_core::model::qr_style::Warning;
use duan_core::{Error, Result};
use leptos::prelude::*;

use super::style_form::{read_style, style_to_pairs};
use crate::web::routes::href;
use crate::web::text::t;
use crate::web::{Fields, FormError, SignedIn};

/// What the page shows about a code that was drawn and then scanned successfully.
pub struct Preview {
    /// The style as a query string, for the URL of the code's image.
    style_query: String,
    /// The text that the code encodes.
    content: String,
    /// What may make the code hard to scan.
    warnings: Vec<Warning>,
}

impl Preview {
    /// Checks the link's code in the form's style. It fails if the style is invalid or if the code
    /// does not scan.
    async fn build(viewer: &SignedIn, link: &Link, form: &Fields) -> Result<Self> {
        let style = read_style(viewer, &link.qr_style, form)?;
        let style_query =
            serde_html_form::to_string(style_to_pairs(viewer, &style)).map_err(Error::internal)?;
        let content = qr::encoded_url(&viewer.duan, link, &style).await?;
        let warnings = qr::check_style(&viewer.duan, link, style).await?;
        Ok(Self {
            style_query,
            content,
            warnings,
        })
    }

    /// Builds the preview. If that fails, `error` becomes the reason, unless there is an error already.
    pub async fn build_or_explain(
        viewer: &SignedIn,
        link: &Link,
        form: &Fields,
        error: &mut Option<Error>,
    ) -> Option<Self> {
        match Self::build(viewer, link, form).await {
            Ok(preview) => Some(preview),
            Err(reason) => {
                error.get_or_insert(reason);
                None
            }
        }
    }
}

/// The preview, or the form's error if there is none. It is redrawn as the user types.
/// `image_route` draws the code in the style that its query names.
#[component]
pub fn PreviewPanel(image_route: String, preview: Option<Preview>) -> impl IntoView {
    let content = match preview {
        Some(preview) => render_preview(&image_route, preview),
        None => {
            let message = use_context::<FormError>().map(|error| error.text);
            view! { <p class="notice danger">{message}</p> }.into_any()
        }
    };
    view! {
        <div class="qr-preview" role="status">
            <div id="preview" class="stack tight" data-live>{content}</div>
        </div>
    }
}

fn render_preview(image_route: &str, preview: Preview) -> AnyView {
    // The base URL already has a query, which names the workspace.
    let base_url = href(image_route);
    let image_url = format!("{base_url}&{}", preview.style_query);
    let content = preview.content.as_str();
    let warnings = preview
        .warnings
        .into_iter()
        .map(render_warning)
        .collect_view();
    view! {
        <img src=image_url alt=t!("qr-alt", link = content) width="300" />
        <p class="hint">{t!("qr-read-back", content = content)}</p>
        {warnings}
    }
    .into_any()
}

fn render_warning(warning: Warning) -> AnyView {
    let text = match warning {
        Warning::LowContrast => t!("qr-low-contrast"),
        Warning::NarrowMargin => t!("qr-narrow-margin"),
        Warning::SmallPrint => t!("qr-small-print"),
    };
    view! { <p class="notice warning">{text}</p> }.into_any()
}

//! Ways to use a key that has just been made, with the key filled in. docs/clients.md has the same.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use leptos::prelude::*;
use serde_json::json;

use crate::components::Snippet;
use crate::web::text::t;
use crate::web::viewer;

/// The recipes that only create links are left out unless the key `may_write`.
#[component]
pub(super) fn Recipes(secret: String, may_write: bool) -> impl IntoView {
    let base = viewer().duan.config.public_url.to_string();
    let links_url = format!("{base}/api/v1/links");
    let authorization = format!("Bearer {secret}");
    let curl = curl_command(&links_url, &authorization, may_write);
    let mcp = json!({"mcpServers": {"duan": {
        "type": "http",
        "url": format!("{base}/api/mcp"),
        "headers": {"Authorization": authorization},
    }}});
    let for_writers = may_write.then(|| render_shorteners(links_url, authorization));
    let curl_for_n8n = curl.clone();
    view! {
        <section class="card stack" id="recipes">
            <h2>{t!("recipes")}</h2>
            <Recipe name="curl".to_owned() intro=t!("recipe-curl") is_open=true><Snippet code=curl /></Recipe>
            {for_writers}
            <Recipe name="n8n".to_owned() intro=t!("recipe-n8n")><Snippet code=curl_for_n8n /></Recipe>
            <Recipe name=t!("recipe-shlink-name") intro=t!("recipe-shlink")><Snippet code=base /></Recipe>
            <Recipe name=t!("recipe-mcp-name") intro=t!("recipe-mcp")>
                <Snippet code=format!("{mcp:#}") />
            </Recipe>
        </section>
    }
}

fn render_shorteners(links_url: String, authorization: String) -> AnyView {
    let file = sharex_file_url(&links_url, &authorization);
    view! {
        <Recipe name="ShareX".to_owned() intro=t!("recipe-sharex")>
            <div><a class="button" href=file download="duan.sxcu">{t!("recipe-sharex-download")}</a></div>
        </Recipe>
        <Recipe name=t!("recipe-shortcut-name") intro=t!("recipe-shortcut")>
            <p class="muted">{t!("recipe-shortcut-request")}</p>
            <Snippet code=links_url />
            <p class="muted">{t!("recipe-shortcut-header")}</p>
            <Snippet code=authorization />
            <p class="muted">{t!("recipe-shortcut-result")}</p>
        </Recipe>
    }
    .into_any()
}

#[component]
fn Recipe(
    name: String,
    intro: String,
    #[prop(optional)] is_open: bool,
    children: Children,
) -> impl IntoView {
    view! {
        <details open=is_open>
            <summary>{name}</summary>
            <div class="stack tight"><p class="muted">{intro}</p>{children()}</div>
        </details>
    }
}

/// Returns a command that creates a link, or else one that lists them.
fn curl_command(links_url: &str, authorization: &str, may_write: bool) -> String {
    let mut lines = vec![
        format!("curl {links_url}"),
        format!("-H 'Authorization: {authorization}'"),
    ];
    if may_write {
        lines.push("-H 'Content-Type: application/json'".to_owned());
        lines.push(r#"-d '{"url": "https://example.com/"}'"#.to_owned());
    }
    lines.join(" \\\n  ")
}

/// Returns ShareX's settings as a `data:` URL, since the server does not keep the key to send it again.
fn sharex_file_url(links_url: &str, authorization: &str) -> String {
    let settings = json!({
        "Version": "15.0.0",
        "Name": "Duan",
        "DestinationType": "URLShortener",
        "RequestMethod": "POST",
        "RequestURL": links_url,
        "Headers": {"Authorization": authorization},
        "Body": "JSON",
        "Data": r#"{"url": "{input}"}"#,
        "URL": "{json:short_url}",
        "ErrorMessage": "{json:detail}",
    });
    format!(
        "data:application/octet-stream;base64,{}",
        STANDARD.encode(format!("{settings:#}"))
    )
}

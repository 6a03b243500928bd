//! The API reference page, rendered from the OpenAPI document.
//!
//! The document is walked as JSON. Indexing a [`Value`] with a key that it lacks gives `null`, so
//! a part that is absent renders as empty.

use duan_core::{Error, api};
use leptos::prelude::*;
use serde_json::Value;

use crate::components::{Dashboard, Section};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{PageResult, Viewer, viewer};

/// Shows the reference. It needs no sign-in.
pub async fn show(viewer: Viewer) -> PageResult {
    let document = api::v1::document(&viewer.duan.config.public_url);
    let document = serde_json::to_value(document).map_err(Error::internal)?;
    viewer
        .show(move || view! { <ApiDocsPage document /> })
        .await
}

#[component]
fn ApiDocsPage(document: Value) -> impl IntoView {
    let introduction = render_description(&document["info"]["description"]);
    let operations = object_entries(&document["paths"])
        .flat_map(|(path, methods)| {
            object_entries(methods)
                .map(move |(method, operation)| render_operation(method, path, operation))
        })
        .collect_view();
    let schemas = object_entries(&document["components"]["schemas"])
        .map(|(name, schema)| render_schema(name, schema))
        .collect_view();
    view! {
        <Dashboard title=t!("api-docs") section=Section::Other>
            <div class="spread">
                <h1>{t!("api-docs")}</h1>
                <a href=href(routes::OPENAPI)>"openapi.json"</a>
            </div>
            <div class="stack" lang="en">
                <p>{introduction}</p>
                <pre class="card">{curl_example()}</pre>
                {operations}
                {schemas}
            </div>
        </Dashboard>
    }
}

/// A shell command that creates a link on this server.
fn curl_example() -> String {
    let public_url = viewer().duan.config.public_url.to_string();
    let lines = [
        &format!(r"curl {public_url}/api/v1/links \"),
        r#"  -H "Authorization: Bearer $KEY" \"#,
        r#"  -d '{"url": "https://example.com/page"}'"#,
    ];
    lines.join("\n")
}

/// Renders one operation with its parameters, its request body and its responses.
fn render_operation(method: &str, path: &str, operation: &Value) -> AnyView {
    let request_line = format!("{} {path}", method.to_uppercase());
    // Path parameters get no row, since the request line shows them.
    let parameter_rows = array_items(&operation["parameters"])
        .filter(|parameter| parameter["in"] != "path")
        .map(render_parameter);
    let body_row = body_schema(&operation["requestBody"])
        .map(|schema| render_row(t!("api-body"), schema, &Value::Null));
    let response_rows = object_entries(&operation["responses"])
        .map(|(status, response)| render_response(status, response));
    let rows = parameter_rows
        .chain(body_row)
        .chain(response_rows)
        .collect_view();
    view! {
        <section class="card stack tight">
            <h2>{string_or_empty(&operation["summary"])}</h2>
            <p><code>{request_line}</code></p>
            <p class="muted">{render_description(&operation["description"])}</p>
            <dl class="particulars">{rows}</dl>
        </section>
    }
    .into_any()
}

/// Renders a header, or a query parameter with a `?` before its name.
fn render_parameter(parameter: &Value) -> AnyView {
    let prefix = if parameter["in"] == "query" { "?" } else { "" };
    let name = format!("{prefix}{}", string_or_empty(&parameter["name"]));
    render_row(name, &parameter["schema"], &parameter["description"])
}

fn render_response(status: &str, response: &Value) -> AnyView {
    // The document describes all errors as the default response.
    let label = match status {
        "default" => "4xx, 5xx",
        code => code,
    };
    let schema = body_schema(response).unwrap_or(&Value::Null);
    render_row(label.to_owned(), schema, &response["description"])
}

/// Renders a named schema: its properties if it has any, and otherwise its type.
fn render_schema(name: &str, schema: &Value) -> AnyView {
    let property_rows = object_entries(&schema["properties"])
        .map(|(name, property)| render_property(schema, name, property))
        .collect_view();
    let type_line = schema["properties"]
        .is_null()
        .then(|| view! { <p><code>{type_name(schema)}</code></p> });
    view! {
        <section class="card stack tight">
            <h2><code>{name.to_owned()}</code></h2>
            <p class="muted">{render_description(&schema["description"])}</p>
            {type_line}
            <dl class="particulars">{property_rows}</dl>
        </section>
    }
    .into_any()
}

/// Renders a property of `object_schema`, with a `?` after its name if it is optional.
fn render_property(object_schema: &Value, name: &str, property: &Value) -> AnyView {
    let is_required = array_items(&object_schema["required"]).any(|required| required == name);
    let label = if is_required {
        name.to_owned()
    } else {
        format!("{name}?")
    };
    render_row(label, property, &property["description"])
}

/// Renders one entry of a description list: a label, a type and a description.
fn render_row(label: String, schema: &Value, description: &Value) -> AnyView {
    view! {
        <dt><code>{label}</code></dt>
        <dd>
            <p class="muted"><code>{type_name(schema)}</code></p>
            <p>{render_description(description)}</p>
        </dd>
    }
    .into_any()
}

/// Writes a schema's type briefly, such as `[Link]`, `string | null` or `{id: integer}`.
fn type_name(schema: &Value) -> String {
    if let Some(reference) = schema["$ref"].as_str() {
        // A reference looks like `#/components/schemas/Link`.
        reference.rsplit('/').next().unwrap_or_default().to_owned()
    } else if let Some(values) = schema["enum"].as_array() {
        join_alternatives(values, string_or_empty)
    } else if let Some(variants) = schema["oneOf"].as_array() {
        join_alternatives(variants, type_name)
    } else if schema["items"].is_object() {
        format!("[{}]", type_name(&schema["items"]))
    } else if schema["properties"].is_object() {
        let properties: Vec<String> = object_entries(&schema["properties"])
            .map(|(name, property)| format!("{name}: {}", type_name(property)))
            .collect();
        format!("{{{}}}", properties.join(", "))
    } else if let Some(types) = schema["type"].as_array() {
        join_alternatives(types, string_or_empty)
    } else {
        string_or_empty(&schema["type"])
    }
}

fn join_alternatives(alternatives: &[Value], to_name: fn(&Value) -> String) -> String {
    let names: Vec<String> = alternatives.iter().map(to_name).collect();
    names.join(" | ")
}

/// Renders a description, with whatever stands between backticks as code.
fn render_description(description: &Value) -> AnyView {
    string_or_empty(description)
        .split('`')
        .enumerate()
        .map(|(index, piece)| {
            let piece = piece.to_owned();
            let is_between_backticks = index % 2 == 1;
            if is_between_backticks {
                view! { <code>{piece}</code> }.into_any()
            } else {
                piece.into_any()
            }
        })
        .collect_view()
        .into_any()
}

/// The schema of a request's or response's body, for the first media type that it lists.
fn body_schema(request_or_response: &Value) -> Option<&Value> {
    let (_media_type, content) = object_entries(&request_or_response["content"]).next()?;
    Some(&content["schema"])
}

/// The keys and values of a JSON object. Any other JSON value has none.
fn object_entries(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    object
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.as_str(), value))
}

/// The items of a JSON array. Any other JSON value has none.
fn array_items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn string_or_empty(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

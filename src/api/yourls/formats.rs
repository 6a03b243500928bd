//! Writes a response of the YOURLS API in the format that the request's `format` parameter names:
//! XML (the default), JSON, JSONP or plain text.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::parameters::Parameters;

const XML_DECLARATION: &str = r#"<?xml version="1.0" encoding="UTF-8"?>"#;

/// The content of a response, before it is put into a format.
#[derive(Default)]
pub(super) struct Payload {
    /// The object that XML, JSON and JSONP show. Its `statusCode` or `errorCode` field also sets
    /// the HTTP status.
    pub fields: Value,
    /// The single value that plain text shows. YOURLS calls that format `simple`.
    pub plain_text: String,
}

/// Builds the HTTP response for a payload. If the JSONP callback is invalid, an error in JSON takes
/// the payload's place.
pub(super) fn respond(mut payload: Payload, parameters: &Parameters) -> Response {
    let mut format = parameters.get("format");
    let callback = callback_name(parameters);
    if has_invalid_callback(parameters) {
        format = "json";
        payload.fields = json!({"errorCode": "400", "error": "Invalid callback parameter"});
    } else if !callback.is_empty() {
        payload.fields["callback"] = callback.into();
    }

    let status = http_status(&payload.fields);
    let (media_type, body) = match format {
        "json" => ("application/json", php_style_json(&payload.fields)),
        "jsonp" => {
            let json = php_style_json(&payload.fields);
            ("application/javascript", format!("{callback}({json})"))
        }
        "xml" | "" => {
            let root = xml_element("root", &payload.fields);
            ("application/xml", format!("{XML_DECLARATION}\n{root}"))
        }
        _ => ("text/plain", payload.plain_text),
    };
    let content_type = format!("{media_type}; charset=utf-8");
    (status, [(header::CONTENT_TYPE, content_type)], body).into_response()
}

/// Whether the request asks for JSONP with a callback that is more than a function's name. Such a
/// callback would let the client inject code into the script that it gets back.
pub(super) fn has_invalid_callback(parameters: &Parameters) -> bool {
    let is_name_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte);
    parameters.get("format") == "jsonp" && !callback_name(parameters).bytes().all(is_name_byte)
}

/// Writes a time as YOURLS does, in UTC.
pub(super) fn format_time(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S").to_string()
}

/// Returns the JSONP callback, which either of two parameters can give, or the empty string.
fn callback_name(parameters: &Parameters) -> &str {
    parameters
        .non_empty("callback")
        .unwrap_or(parameters.get("jsonp"))
}

/// Returns the status that a payload's fields name, or 200 if they name none.
fn http_status(fields: &Value) -> StatusCode {
    ["statusCode", "errorCode"]
        .into_iter()
        .find_map(|name| fields.get(name)?.as_str()?.parse().ok())
        .unwrap_or(StatusCode::OK)
}

/// Writes JSON as PHP does, with slashes and all non-ASCII characters escaped. Some scripts cut
/// what they need out of the raw text, and rely on those escapes.
fn php_style_json(fields: &Value) -> String {
    let mut escaped = String::new();
    for unit in fields.to_string().encode_utf16() {
        match u8::try_from(unit) {
            Ok(b'/') => escaped.push_str("\\/"),
            Ok(byte) if byte.is_ascii() => escaped.push(byte.into()),
            _ => escaped.push_str(&format!("\\u{unit:04x}")),
        }
    }
    escaped
}

/// Writes a JSON value as an XML element. Each field of an object becomes a child element.
fn xml_element(name: &str, value: &Value) -> String {
    let content = match value {
        Value::Object(fields) => fields
            .iter()
            .map(|(name, value)| xml_element(name, value))
            .collect(),
        Value::String(text) => escape_xml(text),
        other => other.to_string(),
    };
    format!("<{name}>{content}</{name}>")
}

/// Escapes markup, and drops control characters and the two noncharacters that XML forbids.
fn escape_xml(text: &str) -> String {
    let is_forbidden =
        |character: char| character.is_control() || matches!(character, '\u{FFFE}' | '\u{FFFF}');
    text.replace(is_forbidden, "")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

//! Picks values out of the JSON that the API returns.

use serde_json::Value;

/// Returns the text of a value that must be a JSON string.
#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// Returns the link's API route, such as `/links/1`.
pub fn link_route(link: &Value) -> String {
    format!("/links/{}", text(&link["id"]))
}

/// Returns the link's slug, which is the path of its short URL.
pub fn slug(link: &Value) -> &str {
    text(&link["slug"])
}

/// Returns the secret token from the URL in the response to creating an invitation.
pub fn invitation_token(ticket: &Value) -> &str {
    let (_, token) = text(&ticket["url"]).split_once("token=").unwrap();
    token
}

/// Returns the items on one page of a list.
pub(super) fn items(list: &Value) -> &[Value] {
    list["items"].as_array().unwrap()
}

/// Returns one text field of each item of a list.
pub fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    let entries = list.as_array().map_or_else(|| items(list), Vec::as_slice);
    entries.iter().map(|entry| text(&entry[field])).collect()
}

/// Returns the numbers of links in an import's report, as `[created, unchanged, failed]`.
pub fn import_counts(report: &Value) -> [i64; 3] {
    ["created", "unchanged", "failed_count"].map(|field| report[field].as_i64().unwrap())
}

/// Writes a ranked list of statistics in one line of names and clicks, such as `DE 2, FR 1`.
pub fn ranking(list: &Value) -> String {
    let entries: Vec<String> = list
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| format!("{} {}", text(&entry["name"]), entry["clicks"]))
        .collect();
    entries.join(", ")
}

/// Writes an import's failures or notes as lines such as `3: Its title is cut.`
pub fn remarks(list: &Value) -> String {
    let entries = list.as_array().unwrap().iter();
    let lines: Vec<String> = entries
        .map(|entry| format!("{}: {}", entry["row"], text(&entry["reason"])))
        .collect();
    lines.join("\n")
}

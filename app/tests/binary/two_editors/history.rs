//! Reverting a link to an earlier version from its history, while someone else edits it.

use serde_json::json;

use super::Editor;
use crate::support::Site;
use crate::support::database::on_both_databases;
use crate::support::open_form::OpenForm;

on_both_databases!(going_back_first_shows_all_that_will_change,);

async fn going_back_first_shows_all_that_will_change(site: Site) {
    let editor = Editor::start(&site, json!({"title": "First edit"}));
    let history = editor.browser.get("/-/links/1/history");
    let first_entry = history.between("history-entry\"", "</a>");
    let from_href = first_entry.split("href=\"").nth(1).unwrap();
    let preview_path = from_href.split('"').next().unwrap().replace("&amp;", "&");
    editor.patch(json!({"password": "open sesame", "max_clicks": 77, "slug": "lunch"}));

    let preview = editor.browser.get(&preview_path);
    let changes = preview.between("<dl", "</dl>");
    for words in [
        "First edit",
        "Password",
        "Click limit",
        "77",
        "Slug",
        "Also reached by",
    ] {
        assert!(changes.contains(words), "{words} in {changes}");
    }
    assert_eq!(editor.link()["has_password"], true);

    editor.patch(json!({"confirm": true, "expired_url": "example.com/late"}));
    let refused = OpenForm::on(&editor.browser, &preview, "name=\"etag\"").send();
    assert!(refused.status == 422 && refused.between("<dl", "</dl>").contains("example.com/late"));
    assert_eq!(editor.link()["has_password"], true);

    OpenForm::on(&editor.browser, &refused, "name=\"etag\"").save();
    let link = editor.link();
    let expected = json!({
        "title": null,
        "has_password": false,
        "max_clicks": null,
        "slug": "menu",
        "aliases": ["lunch"],
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(link[field], *value, "{field}");
    }
    assert!(
        editor
            .browser
            .get(&preview_path)
            .html
            .contains("already as it was then")
    );
}

//! Two edits of a link's fields merge, unless both set the same field. Then the form comes back
//! with a conflict that shows both values.

use std::sync::Barrier;
use std::thread;

use serde_json::json;

use super::{Editor, rules};
use crate::support::database::on_both_databases;
use crate::support::open_form::{Conflict, OpenForm};
use crate::support::{Browser, Site};

on_both_databases!(
    a_renamed_slug_survives_an_alias_from_an_older_form,
    additions_and_removals_in_lists_merge,
    saves_at_one_moment_on_two_nodes_all_count,
    a_conflict_shows_both_values_and_the_next_save_takes_the_typed_one,
    a_fetched_title_gives_way_to_a_typed_one,
    a_form_whose_fingerprints_cannot_be_read_asks_about_each_difference,
    an_expiry_and_a_password_conflict_only_when_both_sides_set_them,
);

async fn a_renamed_slug_survives_an_alias_from_an_older_form(site: Site) {
    let editor = Editor::start(&site, json!({}));
    let first = editor.open();
    let second = editor.open();
    first.fill(&[("slug", "lunch")]).save();
    second.fill(&[("aliases", "carte")]).save();
    assert_eq!(editor.link()["slug"], "lunch");
    for path in ["/menu", "/lunch", "/carte"] {
        assert_eq!(
            editor.browser.get(path).header("location"),
            "https://example.com/menu",
            "{path}"
        );
    }
}

async fn additions_and_removals_in_lists_merge(site: Site) {
    let editor = Editor::start(
        &site,
        json!({"aliases": ["kept", "old"], "tags": ["kept", "spring sale"]}),
    );
    let first = editor.open();
    let second = editor.open();
    first
        .fill(&[
            ("aliases", "kept, a"),
            ("tags", "kept, spring sale, a"),
            ("preview.title", "Menu"),
        ])
        .save();
    second
        .fill(&[
            ("aliases", "kept, old, b"),
            ("tags", "kept，b"),
            ("preview.description", "Today"),
        ])
        .save();
    let link = editor.link();
    assert_eq!(link["aliases"], json!(["a", "b", "kept"]));
    assert_eq!(link["tags"], json!(["kept", "a", "b"]));
    assert_eq!(
        link["preview"],
        json!({"title": "Menu", "description": "Today", "image": null})
    );
}

async fn saves_at_one_moment_on_two_nodes_all_count(site: Site) {
    let editor = Editor::start(&site, json!({}));
    let other_node = site.serve(&["--data-dir", "other"]);
    let browsers = [
        editor.browser.clone(),
        editor.browser.at(&other_node.origin),
    ];
    let names = ["a", "b", "c", "d", "e", "f"];
    let open = |(name, browser): (&str, &Browser)| {
        OpenForm::at(browser, "/-/links/1/edit", "name=\"slug\"")
            .fill(&[("aliases", name), ("tags", name)])
    };
    let forms: Vec<OpenForm> = names
        .into_iter()
        .zip(browsers.iter().cycle())
        .map(open)
        .collect();
    let start = &Barrier::new(forms.len());
    thread::scope(|scope| {
        for form in forms {
            scope.spawn(move || {
                start.wait();
                form.save();
            });
        }
    });
    let link = editor.link();
    let mut tags: Vec<String> = serde_json::from_value(link["tags"].clone()).unwrap();
    tags.sort();
    assert_eq!(tags, names);
    assert_eq!(link["aliases"], json!(names));
}

async fn a_conflict_shows_both_values_and_the_next_save_takes_the_typed_one(site: Site) {
    let editor = Editor::start(&site, json!({}));
    let form = editor.open();
    editor.patch(
        json!({"title": "Theirs", "redirect_status": 301, "max_clicks": 9, "tags": ["theirs"]}),
    );
    let before = editor.link();
    let typed = [
        ("title", "Mine"),
        ("redirect_status", "307"),
        ("tags", "mine"),
        ("password", "open sesame"),
    ];
    let form = form.fill(&typed);

    let conflict = form.conflict_at("title");
    assert_eq!(conflict.stored, "Theirs");
    assert_eq!(conflict.typed, "Mine");
    let Conflict {
        stored,
        typed,
        form,
    } = form.conflict_at("redirect_status");
    assert!(
        stored.contains("301") && stored.contains("ermanent") && typed.contains("307"),
        "{stored}, {typed}"
    );
    assert_eq!(editor.link(), before);

    editor.patch(json!({"confirm": true}));
    form.save();
    let link = editor.link();
    let expected = json!({
        "title": "Mine", "redirect_status": 307, "has_password": true,
        "tags": ["theirs", "mine"], "max_clicks": 9, "confirm": true,
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(link[field], *value, "{field}");
    }
}

async fn a_fetched_title_gives_way_to_a_typed_one(site: Site) {
    let editor = Editor::start(&site, json!({}));
    let untouched = editor.open();
    let titled = editor.open();
    // A title that is fetched from the destination is stored like this, without an edit.
    site.database
        .execute("UPDATE links SET title = 'Fetched'")
        .await;
    untouched.fill(&[("tags", "print")]).save();
    assert_eq!(editor.link()["title"], "Fetched");
    titled.fill(&[("title", "Typed")]).save();
    assert_eq!(editor.link()["title"], "Typed");
}

async fn a_form_whose_fingerprints_cannot_be_read_asks_about_each_difference(site: Site) {
    let editor = Editor::start(
        &site,
        json!({"aliases": ["a", "b"], "rules": rules(&["DE"])}),
    );
    let typed = [
        ("shown", "0123456789ab.0123456789ab"),
        ("aliases", "a"),
        ("rules[0].url", "example.com/new"),
    ];
    let conflict = editor.open().fill(&typed).conflict_at("aliases");
    assert_eq!(conflict.stored, "a, b");
    assert_eq!(conflict.typed, "a");
    conflict.form.save();
    assert_eq!(editor.link()["aliases"], json!(["a"]));
    assert_eq!(editor.destinations("rules"), ["new"]);
}

async fn an_expiry_and_a_password_conflict_only_when_both_sides_set_them(site: Site) {
    let editor = Editor::start(&site, json!({"password": "first password"}));
    let untouched = editor.open();
    let extending = editor.open();
    let removing_password = editor.open();
    editor.patch(json!({"expires_at": "2100-01-01T00:00:30Z", "password": "second password"}));
    assert!(
        !editor
            .browser
            .get("/-/links/1/edit")
            .html
            .contains("argon2")
    );

    untouched.fill(&[("title", "Menu")]).save();
    assert_eq!(editor.link()["expires_at"], "2100-01-01T00:00:30Z");
    let Conflict { stored, typed, .. } = extending
        .fill(&[("expiry", "never")])
        .conflict_at("stored_expiry");
    assert!(
        stored.contains("2100") && typed == "Never",
        "{stored}, {typed}"
    );

    let conflict = removing_password
        .fill(&[("remove_password", "true")])
        .conflict_at("stored_password");
    assert_eq!(conflict.stored, "Another password");
    assert_eq!(conflict.typed, "None");
    conflict.form.save();
    let link = editor.link();
    assert_eq!(link["has_password"], false);
    assert_eq!(link["expires_at"], "2100-01-01T00:00:30Z");
}

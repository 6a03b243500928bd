//! How the edit form's campaign fields (`utm_source` and the like) combine with a link's
//! destinations, including the "sides" of its split.

use serde_json::json;

use super::{Editor, rules, sides};
use crate::support::Site;
use crate::support::database::on_both_databases;
use crate::support::open_form::OpenForm;

on_both_databases!(
    campaign_parameters_edited_by_hand_are_saved_as_typed,
    a_new_destination_and_a_new_campaign_merge,
    the_campaign_goes_into_every_web_url_and_into_later_ones,
    an_unrelated_edit_leaves_sides_without_the_campaign_alone,
);

async fn campaign_parameters_edited_by_hand_are_saved_as_typed(site: Site) {
    let editor = Editor::start(&site, json!({}));
    let stored = "https://example.com/p?id=1&utm_source=mail&utm_medium=x#top";
    for typed in [
        "https://example.com/p?id=1#top",
        "https://example.com/p",
        "https://example.com/p?id=1&utm_source=mail#top",
        "https://example.com/p?utm_source=a+b&id=1&utm_medium=x",
        "https://example.com/other?utm_campaign=own",
    ] {
        editor.patch(json!({"url": stored, "split": [{"url": stored, "weight": 1}]}));
        editor.open().fill(&[("url", typed)]).save();
        assert_eq!(editor.link()["url"], typed);
        assert_eq!(editor.link()["split"][0]["url"], stored);
    }
    editor.patch(json!({"url": stored}));
    editor
        .open()
        .fill(&[("split[0].url", "https://example.com/p?id=1")])
        .save();
    assert_eq!(editor.destinations("split"), ["p?id=1"]);
}

async fn a_new_destination_and_a_new_campaign_merge(site: Site) {
    let editor = Editor::start(&site, json!({}));
    let destination = ("url", "https://example.com/new");
    let destination_with_old_campaign = ("url", "https://example.com/new?utm_source=mail");
    let campaign = ("utm_source", "poster");
    for [first, second] in [
        [destination, campaign],
        [campaign, destination],
        [campaign, destination_with_old_campaign],
    ] {
        editor.patch(json!({"url": "https://example.com/old?utm_source=mail"}));
        let forms = [editor.open().fill(&[first]), editor.open().fill(&[second])];
        for form in &forms {
            form.save();
        }
        assert_eq!(
            editor.link()["url"],
            "https://example.com/new?utm_source=poster",
            "{first:?}, {second:?}"
        );
    }
    let form = editor.open().fill(&[("url", "example.com/mine")]);
    editor.patch(json!({"url": "https://example.com/theirs"}));
    let conflict = form.conflict_at("url");
    assert_eq!(conflict.stored, "https://example.com/theirs");
    assert_eq!(conflict.typed, "example.com/mine");
}

async fn the_campaign_goes_into_every_web_url_and_into_later_ones(site: Site) {
    let mail = json!({"url": "mailto:team@example.com", "weight": 1});
    let split = json!([{"url": "example.com/a", "weight": 1}, mail]);
    let editor = Editor::start(&site, json!({"rules": rules(&["DE"]), "split": split}));
    editor.open().fill(&[("utm_source", "poster")]).save();
    assert_eq!(editor.destinations("rules"), ["DE?utm_source=poster"]);

    let form = editor
        .open()
        .press("add split")
        .fill(&[("split[2].url", "example.com/b?utm_content=b")]);
    form.press("add rules")
        .fill(&[
            ("rules[1].when.country", "FR"),
            ("rules[1].url", "example.com/FR"),
        ])
        .save();
    assert_eq!(
        editor.destinations("rules"),
        ["DE?utm_source=poster", "FR?utm_source=poster"]
    );
    let expected = [
        "a?utm_source=poster",
        "mailto:team@example.com",
        "b?utm_content=b&utm_source=poster",
    ];
    assert_eq!(editor.destinations("split"), expected);

    editor.open().fill(&[("utm_source", "")]).save();
    assert_eq!(
        editor.destinations("split"),
        ["a", "mailto:team@example.com", "b?utm_content=b"]
    );

    let new_link = [
        ("url", "example.com/new"),
        ("expired_url", "example.com/late"),
        ("utm_source", "home"),
    ];
    OpenForm::at(&editor.browser, "/-/links/new", "name=\"slug\"")
        .fill(&new_link)
        .save();
    let made = editor
        .browser
        .call_api(&editor.key, "GET", "/api/v1/links/2", "")
        .html;
    assert!(
        made.contains("/new?utm_source=home") && made.contains("/late?utm_source=home"),
        "{made}"
    );
}

async fn an_unrelated_edit_leaves_sides_without_the_campaign_alone(site: Site) {
    let fields = json!({"url": "example.com/?utm_source=mail", "split": sides(&["a", "b"])});
    let editor = Editor::start(&site, fields);
    editor
        .open()
        .fill(&[("title", "Menu"), ("split[0].weight", "3")])
        .save();
    assert_eq!(editor.destinations("split"), ["a", "b"]);

    assert!(
        editor
            .browser
            .get("/-/links/1/edit")
            .html
            .contains("2 destinations of this link lack")
    );
    editor.open().fill(&[("complete_campaign", "true")]).save();
    assert_eq!(
        editor.destinations("split"),
        ["a?utm_source=mail", "b?utm_source=mail"]
    );
    assert!(
        !editor
            .browser
            .get("/-/links/1/edit")
            .html
            .contains("complete_campaign")
    );
}

//! A link's rules and the destinations ("sides") of its split merge row by row, also after the form
//! has been to the server and back to add, move or remove a row.

use serde_json::json;

use super::{Editor, rules, sides};
use crate::support::Site;
use crate::support::database::on_both_databases;
use crate::support::open_form::{Conflict, OpenForm};

on_both_databases!(
    rules_and_sides_merge_row_by_row_through_round_trips,
    remove_takes_only_its_own_row_even_if_that_was_emptied,
    times_stay_put_when_the_zone_changes_or_another_field_does,
);

async fn rules_and_sides_merge_row_by_row_through_round_trips(site: Site) {
    let editor = Editor::start(
        &site,
        json!({"rules": rules(&["DE", "FR"]), "split": sides(&["a", "b"])}),
    );
    let form = editor.open().press("add rules");
    editor.patch(
        json!({"rules": rules(&["FR", "IT"]), "split": sides(&["a", "b", "c"]), "title": "Theirs"}),
    );
    let form = form.fill(&[
        ("rules[2].when.country", "Atlantis"),
        ("rules[2].url", "example.com/JP"),
    ]);
    let refused = form.press("remove split 0").send();
    assert!(
        refused
            .error_at("rules[2].when.country")
            .contains("Atlantis")
    );

    editor.patch(json!({"max_clicks": 9}));
    OpenForm::on(&editor.browser, &refused, "name=\"slug\"")
        .fill(&[("rules[2].when.country", "JP")])
        .save();
    assert_eq!(editor.destinations("rules"), ["FR", "IT", "JP"]);
    assert_eq!(editor.destinations("split"), ["b", "c"]);
    assert_eq!(editor.link()["title"], "Theirs");
    assert_eq!(editor.link()["max_clicks"], 9);

    let form = editor.open().fill(&[("rules[0].url", "example.com/mine")]);
    editor.patch(json!({"rules": rules(&["ES", "IT", "JP", "US"])}));
    let Conflict {
        stored,
        typed,
        form,
    } = form.conflict_at("rules");
    assert!(
        stored.starts_with("1. Country or region: Spain → https://example.com/ES\n"),
        "{stored}"
    );
    assert!(
        typed.starts_with("1. Country or region: France → example.com/mine\n"),
        "{typed}"
    );
    form.save();
    assert_eq!(editor.destinations("rules"), ["mine", "IT", "JP", "US"]);
}

async fn remove_takes_only_its_own_row_even_if_that_was_emptied(site: Site) {
    let fields = json!({"rules": rules(&["DE", "FR", "IT"]), "split": sides(&["a", "b", "c"])});
    let editor = Editor::start(&site, fields);
    let form = editor
        .open()
        .fill(&[("split[1].url", ""), ("split[1].weight", "")])
        .press("remove split 1");
    form.fill(&[("rules[1].url", ""), ("rules[1].when.country", "")])
        .press("remove rules 1")
        .save();
    assert_eq!(editor.destinations("split"), ["a", "c"]);
    assert_eq!(editor.destinations("rules"), ["DE", "IT"]);

    editor.patch(json!({"rules": rules(&["DE", "FR", "IT"])}));
    editor
        .open()
        .fill(&[("rules[0].url", ""), ("rules[0].when.country", "")])
        .press("raise rules 2")
        .save();
    assert_eq!(editor.destinations("rules"), ["IT", "FR"]);
}

async fn times_stay_put_when_the_zone_changes_or_another_field_does(site: Site) {
    let rule = json!({"when": {"before": "2100-01-01T23:59:59Z"}, "url": "example.com/early"});
    let editor = Editor::start(
        &site,
        json!({"starts_at": "2020-01-01T00:00:30Z", "rules": [rule]}),
    );
    editor
        .browser
        .submit("/-/settings", &[("time_zone", "Asia/Shanghai")]);
    let form = editor.open();
    editor
        .browser
        .submit("/-/settings", &[("time_zone", "America/Lima")]);

    let typed = [
        ("rules[0].url", "example.com/other"),
        ("expiry", "date"),
        ("expires_at", "2100-06-01T08:00"),
    ];
    form.press("add rules").fill(&typed).save();
    let link = editor.link();
    assert_eq!(link["starts_at"], "2020-01-01T00:00:30Z");
    assert_eq!(link["rules"][0]["when"]["before"], "2100-01-01T23:59:59Z");
    assert_eq!(link["expires_at"], "2100-06-01T00:00:00Z");
}

//! The forms and pages for links, as a browser without scripts uses them.

use crate::support::database::on_both_databases;
use crate::support::open_form::OpenForm;
use crate::support::{PASSWORD, Site};

on_both_databases!(
    saving_the_edit_form_changes_nothing_by_itself,
    a_form_left_open_does_not_undo_a_later_edit,
    a_refused_form_keeps_what_was_typed,
    the_search_form_keeps_every_filter_of_its_address,
    an_international_url_is_readable_unless_it_mixes_scripts,
    dates_are_typed_and_shown_in_the_users_zone_and_language,
    markup_stays_text_on_every_page,
    anothers_link_is_not_found_on_any_page,
    bad_urls_and_bodies_get_a_page_that_explains,
);

async fn saving_the_edit_form_changes_nothing_by_itself(site: Site) {
    let server = site.add_owner().serve(&[]);
    let browser = server.signed_in();
    browser.submit(
        "/-/links",
        &[
            ("url", "https://example.com/my%20file"),
            ("slug", "a"),
            ("tags", "x，y"),
            ("expiry", "24"),
        ],
    );
    let expiry = site
        .database
        .query_number("SELECT expires_at FROM links")
        .await;
    let created_at = site
        .database
        .query_number("SELECT created_at FROM links")
        .await;
    let one_day = 24 * 60 * 60;
    assert!((expiry - created_at - one_day).abs() < 60);

    for _ in 0..2 {
        let form = OpenForm::at(&browser, "/-/links/1/edit", "name=\"slug\"");
        assert_eq!(form.values("tags"), ["x", "y"]);
        assert_eq!(form.value("expiry"), "keep");
        form.fill(&[("title", "Edited")]).save();
    }
    assert_eq!(
        browser.get("/a").header("location"),
        "https://example.com/my%20file"
    );
    assert_eq!(
        site.database
            .query_number("SELECT expires_at FROM links")
            .await,
        expiry
    );
}

async fn a_form_left_open_does_not_undo_a_later_edit(site: Site) {
    let server = site.add_owner().add_link("a").serve(&[]);
    let browser = server.signed_in();
    let left_open = browser.get("/-/links/1/edit");
    browser.submit(
        "/-/links/1/edit",
        &[("url", "https://example.com/corrected"), ("slug", "b")],
    );

    let shown = left_open.value("shown").replace("&amp;", "&");
    let fields = [
        ("url", left_open.value("url")),
        ("slug", "a"),
        ("title", "A new title"),
        ("shown", &shown),
    ];
    let page = browser.submit("/-/links/1/edit", &fields);
    assert!(page.html.contains("A new title") && page.between("<bdi>", "<") == "b");
    assert!(page.between("Also reached by", "</dd>").contains("<bdi>a<"));
    assert_eq!(
        browser.get("/a").header("location"),
        "https://example.com/corrected"
    );
}

async fn a_refused_form_keeps_what_was_typed(site: Site) {
    let server = site
        .add_owner()
        .add_link("taken")
        .add_link("edited")
        .serve(&[]);
    let browser = server.signed_in();
    let valid_fields = [
        ("url", "example.com"),
        ("slug", "free"),
        ("title", "Kept"),
        ("tags", "a, b"),
        ("expires_at", "2999-01-01T10:00"),
    ];
    for (field, typed) in [
        ("url", "not an address"),
        ("slug", "TAKEN"),
        ("slug", "a b"),
        ("expires_at", "2001-01-01T10:00"),
        ("expires_at", "soon"),
    ] {
        let fields =
            valid_fields.map(|(name, value)| (name, if name == field { typed } else { value }));
        for path in ["/-/links", "/-/links/2/edit"] {
            let page = browser.post(path, &[fields.as_slice(), &[("expiry", "date")]].concat());
            page.error_at(field);
            let form = OpenForm::on(&browser, &page, "name=\"slug\"");
            for (name, value) in fields {
                assert_eq!(form.values(name).join(", "), value);
            }
        }
    }
    assert_eq!(
        browser.post("/-/qr", &[("url", "nonsense")]).value("url"),
        "nonsense"
    );
    browser.get("/-/links/1/qr.png?size=9").error_at("size");
    assert_eq!(browser.get("/free").status, 404);
}

async fn an_international_url_is_readable_unless_it_mixes_scripts(site: Site) {
    let server = site.add_owner().serve(&[]);
    let browser = server.signed_in();
    browser.submit("/-/links", &[("url", "https://bücher.example/a b/春")]);
    let list = browser
        .submit("/-/links", &[("url", "https://p\u{430}ypal.example/")])
        .html;
    assert!(
        list.contains(">bücher.example/a%20b/春<") && list.contains(">xn--pypal-4ve.example/<"),
        "{list}"
    );
}

async fn dates_are_typed_and_shown_in_the_users_zone_and_language(site: Site) {
    let server = site.add_owner().serve(&[]);
    let browser = server.signed_in();
    browser
        .post("/-/settings", &[("time_zone", "Mars/Olympus")])
        .error_at("time_zone");
    browser.submit(
        "/-/settings",
        &[("language", "zh-CN"), ("time_zone", "Asia/Kathmandu")],
    );
    browser.submit(
        "/-/links",
        &[
            ("url", "example.com"),
            ("expiry", "date"),
            ("expires_at", "2100-01-01T05:45"),
        ],
    );
    // Kathmandu is 5:45 ahead, so the stored time is 2100-01-01T00:00:00Z.
    assert_eq!(
        site.database
            .query_number("SELECT expires_at FROM links")
            .await,
        4_102_444_800
    );
    assert!(
        browser
            .get("/-/links/1")
            .html
            .contains("2100年1月1日 05:45")
    );
    assert!(
        server
            .browser()
            .send("GET", "/nothing", &[("accept-language", "zh")], "")
            .html
            .contains("链接不存在")
    );
}

async fn markup_stays_text_on_every_page(site: Site) {
    let markup = "\"'></title></textarea></script><img/src=x>";
    let email = format!("{markup}@example.com");
    // Validation refuses such an email address, but pages must not depend on that.
    site.add_owner()
        .database
        .execute(&format!(
            "UPDATE users SET email = '{}'",
            email.replace('\'', "''")
        ))
        .await;
    let server = site.serve(&[]);
    let browser = server.browser();
    let mut pages = vec![browser.post("/-/login", &[("email", markup), ("next", markup)])];
    browser.sign_in(&email, PASSWORD);
    let url = format!("https://example.com/?{markup}");
    pages.push(browser.submit(
        "/-/links",
        &[("url", &url), ("title", markup), ("tags", markup)],
    ));
    pages.push(browser.post("/-/links", &[("url", markup), ("slug", markup)]));
    pages.push(browser.submit("/-/settings/keys", &[("name", markup)]));
    let options = [
        ("url", &*url),
        ("slug", "a"),
        ("title", markup),
        ("tags", markup),
        ("preview.title", markup),
        ("preview.description", markup),
        ("preview.image", &url),
        ("rules[0].url", &url),
        ("rules[0].when.query", markup),
    ];
    pages.push(browser.submit("/-/links/1/edit", &options));
    pages.extend([
        browser.send("GET", "/a", &[("user-agent", "Twitterbot/1.0")], ""),
        browser.get("/a+"),
    ]);
    let query = serde_html_form::to_string([("q", markup), ("tag", markup)]).unwrap();
    let list = format!("/-/links?{query}");
    pages.extend(
        [
            "/-/links/1",
            "/-/links/1/edit",
            "/-/links/1/history",
            "/-/links/1/qr",
            "/-/links/qr?id=1",
            "/-/links/delete?id=1",
            "/-/links/tags?id=1",
            &list,
        ]
        .map(|path| browser.get(path)),
    );
    for page in pages {
        assert!(
            page.html.contains("&lt;img/src=x&gt;") && !page.html.contains("<img/src"),
            "{}",
            page.html
        );
    }
}

async fn anothers_link_is_not_found_on_any_page(site: Site) {
    site.add_owner()
        .add_link("private")
        .output("user add stranger@example.com --admin --password-stdin");
    let server = site.serve(&[]);
    let browser = server.browser();
    let before = site.output("link list");
    browser.sign_in("stranger@example.com", PASSWORD);
    for path in [
        "1",
        "1/edit",
        "1/qr",
        "1/qr.png",
        "1/qr.svg",
        "delete?id=1",
        "tags?id=1",
    ] {
        assert_eq!(
            browser.get(&format!("/-/links/{path}")).status,
            404,
            "{path}"
        );
    }
    for path in ["1/edit", "expire", "bring-back", "delete", "tags"] {
        let fields = [
            ("id", "1"),
            ("url", "example.org"),
            ("slug", "private"),
            ("tags", "mine"),
        ];
        assert_eq!(
            browser.post(&format!("/-/links/{path}"), &fields).status,
            404,
            "{path}"
        );
    }
    assert!(!browser.get("/-/links").html.contains("private"));
    assert_eq!(site.output("link list"), before);
}

async fn bad_urls_and_bodies_get_a_page_that_explains(site: Site) {
    let server = site.add_owner().add_link("a").serve(&[]);
    let browser = server.signed_in();
    for (path, status, cause) in [
        ("/-/links?sort=colour", 422, "created, clicks"),
        ("/-/links/%C0", 404, "no such thing"),
        ("/-/nothing", 404, "no such thing"),
        ("/-/links/delete?id=x", 400, "could not be read"),
    ] {
        let page = browser.get(path);
        assert!(
            page.status == status && page.html.contains(cause),
            "{path}: {page:?}"
        );
    }
    browser
        .get(&format!("/-/links?q={}", "a+".repeat(51)))
        .error_at("q");
    assert_eq!(browser.get("/-/logout").header("location"), "/-/links");
    assert_eq!(browser.get("/-/links?q=%00%FF&tag=%00").status, 200);
}

async fn the_search_form_keeps_every_filter_of_its_address(site: Site) {
    let server = site.add_owner().serve(&[]);
    let browser = server.signed_in();
    browser.submit("/-/links", &[("url", "example.com"), ("tags", "a, b")]);
    let page = browser.get("/-/links?tag=a&tag=b&domain=go.example&created_by=1&clicked=false");
    let form = OpenForm::on(&browser, &page, "role=\"search\"");
    for (name, value) in [
        ("tag", "b"),
        ("domain", "go.example"),
        ("created_by", "1"),
        ("clicked", "false"),
    ] {
        assert!(form.values(name).contains(&value), "{name}");
    }
}

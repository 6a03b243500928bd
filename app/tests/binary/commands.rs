//! The commands for users, keys and links, both without a server and beside a running one.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::database::on_both_databases;
use crate::support::{OWNER, Site, run, wait_until};

on_both_databases!(
    commands_work_without_a_server,
    only_some_commands_create_a_database,
    a_running_server_follows_the_command_line,
    commands_write_during_a_stream_of_clicks,
);

async fn commands_work_without_a_server(site: Site) {
    site.add_owner()
        .output("user add Admin@example.com --admin --password-stdin");
    let users = site.output("user list");
    assert!(
        users.starts_with("owner@example.com\tuser\t")
            && users.contains("\nadmin@example.com\tadmin\t"),
        "{users}"
    );

    let short_url = site.output(&format!(
        "link add example.com/page --owner {OWNER} --public-url https://short.example/s"
    ));
    let code = short_url.strip_prefix("https://short.example/s/").unwrap();
    assert_eq!(
        site.output(&format!(
            "link expire {short_url} --public-url https://short.example/s"
        )),
        ""
    );
    assert_eq!(
        site.output("link list"),
        format!("http://127.0.0.1:8080/{code}\texpired\t0\t{OWNER}\thttps://example.com/page")
    );
    assert_eq!(site.output("link list --owner admin@example.com"), "");

    for (arguments, cause) in [
        (
            "user add owner@example.com --password-stdin",
            "already has an account",
        ),
        ("user add new@example.com", "--password-stdin"),
        ("key add nobody@example.com", "no user nobody@example.com"),
        (
            "link add javascript:x --owner owner@example.com",
            "never allowed",
        ),
        ("link expire nothing", "no link has the slug nothing"),
    ] {
        assert!(site.failure(arguments).contains(cause), "{arguments}");
    }
}

async fn only_some_commands_create_a_database(site: Site) {
    // The message must name the SQLite file, or what follows the host in the Postgres URL.
    let url_tail = site.database.url.rsplit(['@', ':']).next().unwrap();
    let location = url_tail.split('?').next().unwrap();
    for arguments in [
        "user list",
        "user passwd a@example.com --password-stdin",
        "key add a@example.com",
        "link list",
    ] {
        let message = site.failure(arguments);
        assert!(
            message.contains("no Duan database") && message.contains(location),
            "{message}"
        );
    }
    assert_eq!(site.database.folder.path().read_dir().unwrap().count(), 0);
}

async fn a_running_server_follows_the_command_line(site: Site) {
    let server = site.add_owner().serve(&[]);
    let browser = server.signed_in();
    assert_eq!(browser.get("/menu").status, 404);
    site.add_link("menu");
    wait_until("the link leads somewhere", || {
        browser.get("/menu").status == 302
    });
    site.output("link expire MENU");
    wait_until("the link has expired", || {
        browser.get("/menu").status == 410
    });

    let key = site.output(&format!("key add {OWNER} --name script"));
    let links = browser.call_api(&key, "GET", "/api/v1/links", "");
    assert!(links.html.contains("\"menu\""));

    let arguments = ["user", "passwd", OWNER, "--password-stdin"];
    let outcome = run(site.command().args(arguments), " new password ");
    assert!(outcome.succeeded);
    assert!(!browser.is_signed_in());
    assert_eq!(browser.sign_in(OWNER, " new password ").status, 303);
}

async fn commands_write_during_a_stream_of_clicks(site: Site) {
    const MAX_VISITS: usize = 20_000;
    let server = site.add_owner().add_link("busy").serve(&[]);
    let is_writing = AtomicBool::new(true);
    let visits = std::thread::scope(|scope| {
        let visitor = scope.spawn(|| {
            let browser = server.browser();
            let mut visits = 0;
            while visits < MAX_VISITS && is_writing.load(Ordering::SeqCst) {
                assert_eq!(browser.get("/busy").status, 302);
                visits += 1;
            }
            visits
        });
        let site = &site;
        let writers = ["a", "b"].map(|name| {
            scope.spawn(move || {
                for number in 0..10 {
                    site.add_link(&format!("{name}{number}"));
                }
            })
        });
        let outcomes = writers.map(|writer| writer.join());
        is_writing.store(false, Ordering::SeqCst);
        assert!(outcomes.iter().all(Result::is_ok));
        visitor.join().unwrap()
    });
    wait_until("every visit is counted", || site.clicks() == visits);
    assert!(
        !server.log().contains("WARN") && !server.log().contains("ERROR"),
        "{}",
        server.log()
    );
}

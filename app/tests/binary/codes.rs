//! Generated short codes: their settings, their commands, and two processes making them at once.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::{Browser, OWNER, Site, wait_until};

on_both_databases!(
    a_code_can_be_inspected_and_the_counter_skipped,
    impossible_settings_stop_start_up_and_are_not_stored,
    serve_remembers_the_shape_for_every_command,
    purging_is_off_until_a_quarantine_is_set,
    two_processes_make_100_000_links_while_one_is_killed,
);

/// Adds a link by command with these extra flags, and returns its generated code.
fn new_code(site: &Site, path: &str, flags: &str) -> String {
    let short_url =
        site.output(format!("link add example.com/{path} --owner {OWNER} {flags}").trim());
    short_url.rsplit('/').next().unwrap().to_owned()
}

async fn a_code_can_be_inspected_and_the_counter_skipped(site: Site) {
    site.output(&format!(
        "user add {OWNER} --password-stdin --code-scramble off --code-offset 10000"
    ));
    let code = new_code(&site, "a", "--code-length 4");
    assert!(code.starts_with("2Bi"));
    assert_eq!(
        site.output(&format!("code inspect {code}")),
        "number: 10000\nrange: permanent\norigin: sequence\nlink: 1"
    );
    assert!(
        site.failure(&format!("code inspect 3{}", &code[1..]))
            .contains("a character is wrong")
    );

    site.output("code skip 500");
    let code_after_skip = new_code(&site, "b", "");
    assert!(
        site.output(&format!("code inspect {code_after_skip}"))
            .starts_with("number: 10501\n")
    );
    site.database.execute("DELETE FROM slugs").await;
    assert_eq!(
        site.output(&format!("code inspect {code}")),
        "number: 10000\nrange: permanent\nlink: none"
    );
    assert_eq!(new_code(&site, "c", "--hard-to-guess").len(), 18);
}

async fn impossible_settings_stop_start_up_and_are_not_stored(site: Site) {
    for (flags, reason) in [
        ("--code-alphabet 0123456789abca", "a is repeated"),
        ("--code-alphabet abc", "10 or more"),
        ("--code-alphabet 0123456789/", "letters and digits"),
        ("--code-ranges 5d=0-99,30d=99-200", "5d and 30d overlap"),
        ("--code-ranges 5d=9-1", "ends before it starts"),
        ("--code-ranges 7d=0-9", "such as 5d=0-"),
        ("--code-length 4", "from 5 to 64"),
        ("--code-length 3 --code-scramble off", "from 4 to 64"),
        ("--code-length 5 --code-alphabet print", "from 6 to 64"),
        (
            "--code-strategy hash --code-alphabet print",
            "62 characters",
        ),
        ("--code-strategy uuid", "sequence, hash, random"),
        ("--code-random-positions 1,1", "repeated"),
        (
            "--code-random-positions 7 --code-length 6",
            "before the code's last character",
        ),
        ("--purge-after 30", "such as 90d"),
        ("--purge-after 40000d", "100 years"),
    ] {
        let message = site.failure(&format!("serve --listen 127.0.0.1:0 {flags}"));
        assert!(
            message.contains(reason) && message.contains(flags.split(' ').next().unwrap()),
            "{message}"
        );
    }
    assert_eq!(
        site.database
            .query_number("SELECT COUNT(*) FROM settings WHERE name <> 'click_id_key'")
            .await,
        0
    );
}

async fn serve_remembers_the_shape_for_every_command(site: Site) {
    let is_numeric =
        |code: String| code.len() == 7 && code.bytes().all(|byte| byte.is_ascii_digit());
    site.add_owner();
    assert!(is_numeric(new_code(
        &site,
        "a",
        "--code-alphabet 0123456789"
    )));
    assert!(
        !is_numeric(new_code(&site, "b", "")),
        "only serve changes what is stored"
    );
    drop(site.serve(&["--code-alphabet", "0123456789"]));
    let server = site.serve(&[]);
    assert!(is_numeric(new_code(&site, "c", "")));

    let page = server.signed_in().submit(
        "/-/links",
        &[("url", "example.com"), ("hard_to_guess", "true")],
    );
    assert_eq!(page.between("<bdi>", "<").len(), 31);
}

async fn purging_is_off_until_a_quarantine_is_set(site: Site) {
    site.add_owner()
        .add_link("a")
        .add_link("b")
        .output("link expire a");
    assert!(site.failure("purge").contains("--purge-after"));
    assert_eq!(site.output("purge --purge-after 1h"), "");
    let dry_run = site.output("purge --purge-after 0s --dry-run");
    assert!(
        dry_run.starts_with("http://127.0.0.1:8080/a\t") && dry_run.ends_with("\tgone"),
        "{dry_run}"
    );
    assert_eq!(site.output("purge --purge-after 0s"), dry_run);

    site.output("link expire b");
    let server = site.serve(&["--purge-after", "0s"]);
    wait_until("the server has purged by itself", || {
        site.output("link list").is_empty()
    });
    assert_eq!(server.browser().get("/b").status, 410);
}

/// The columns of `duan link list` that this file reads, counted from zero.
const SHORT_URL_COLUMN: usize = 0;
const DESTINATION_COLUMN: usize = 4;

/// A link's code and its destination.
#[derive(PartialEq, Eq, Hash)]
struct Link {
    slug: String,
    url: String,
}

/// Lists the links that are in the database.
fn stored_links(site: &Site) -> HashSet<Link> {
    let parse = |line: &str| {
        let columns: Vec<&str> = line.split('\t').collect();
        let slug = columns[SHORT_URL_COLUMN].rsplit('/').next().unwrap();
        Link {
            slug: slug.to_owned(),
            url: columns[DESTINATION_COLUMN].to_owned(),
        }
    };
    site.output("link list").lines().map(parse).collect()
}

/// Creates a batch of links through the API, and returns them as the response lists them.
fn create_batch(
    client: &Browser,
    key: &str,
    batch: usize,
    size: usize,
) -> Result<Vec<Link>, ureq::Error> {
    let links: Vec<Value> = (0..size)
        .map(|index| json!({"url": format!("https://example.com/{batch}/{index}")}))
        .collect();
    let body = json!({"links": links}).to_string();
    let response = client.try_send(
        "POST",
        "/api/v1/links/bulk",
        &[("authorization", &format!("Bearer {key}"))],
        &body,
    )?;
    assert_eq!(response.status, 200, "{}", response.html);
    let outcomes: Value = serde_json::from_str(&response.html).unwrap();
    let text = |link: &Value, field: &str| {
        link[field]
            .as_str()
            .unwrap_or_else(|| panic!("{link}"))
            .to_owned()
    };
    Ok(outcomes["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|link| Link {
            slug: text(link, "slug"),
            url: text(link, "url"),
        })
        .collect())
}

async fn two_processes_make_100_000_links_while_one_is_killed(site: Site) {
    const LINKS: usize = 100_000;
    const BATCH_SIZE: usize = 100;
    const BATCHES: usize = LINKS / BATCH_SIZE;
    let key = site.add_owner().output(&format!("key add {OWNER}"));
    let survivor = site.serve(&[]);
    let victim = site.serve(&["--data-dir", "second"]);
    let victim_origin = victim.origin.clone();
    let victim = Mutex::new(Some(victim));
    let next_batch = AtomicUsize::new(0);
    let created_by_victim = AtomicUsize::new(0);

    // Each client takes batches until none is left. The one that takes the middle batch kills the
    // victim, whose clients then fall back to the survivor.
    let run_client = |origin: &str| {
        let uses_victim = origin == victim_origin;
        let client = Browser::new(origin);
        let fallback = survivor.browser();
        let mut made = Vec::new();
        loop {
            let batch = next_batch.fetch_add(1, Ordering::SeqCst);
            if batch >= BATCHES {
                return made;
            }
            if batch == BATCHES / 2 {
                drop(victim.lock().unwrap().take());
            }
            match create_batch(&client, &key, batch, BATCH_SIZE) {
                Ok(links) => {
                    if uses_victim {
                        created_by_victim.fetch_add(links.len(), Ordering::SeqCst);
                    }
                    made.extend(links);
                }
                Err(error) if !uses_victim => panic!("the survivor failed: {error}"),
                Err(_) => made.extend(create_batch(&fallback, &key, batch, BATCH_SIZE).unwrap()),
            }
        }
    };
    let origins = [
        &survivor.origin,
        &victim_origin,
        &survivor.origin,
        &victim_origin,
    ];
    let acknowledged: HashSet<Link> = thread::scope(|scope| {
        let clients = origins.map(|origin| scope.spawn(move || run_client(origin)));
        clients
            .into_iter()
            .flat_map(|client| client.join().unwrap())
            .collect()
    });

    assert!(
        created_by_victim.into_inner() > LINKS / 10,
        "the two did not work side by side"
    );
    let distinct_slugs: HashSet<&String> = acknowledged.iter().map(|link| &link.slug).collect();
    assert_eq!(distinct_slugs.len(), LINKS);
    assert!(stored_links(&site) == acknowledged);
    assert_eq!(
        site.database
            .query_number("SELECT COUNT(DISTINCT sequence_number) FROM slugs")
            .await,
        LINKS as i64
    );
    assert!(!survivor.log().contains("ERROR"), "{}", survivor.log());
}

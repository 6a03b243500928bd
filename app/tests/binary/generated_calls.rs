//! schemathesis makes up calls from the OpenAPI document, valid and not, and none may get a 5xx.

use std::path::Path;
use std::process::Command;

use crate::support::Site;
use crate::support::database::on_both_databases;

on_both_databases!(no_generated_call_fails_the_server);

async fn no_generated_call_fails_the_server(site: Site) {
    let python = std::env::var("DUAN_TEST_PYTHON")
        .expect("DUAN_TEST_PYTHON must name a Python with schemathesis; scripts/test makes one");
    let key = site.add_admin();
    let server = site.serve(&["--rate-limits", "off"]);
    let browser = server.browser();
    let campaign = r#"{"name": "A", "url": "example.com", "channels": [{"source": "a"}]}"#;
    assert_eq!(
        browser
            .call_api(&key, "POST", "/api/v1/campaigns", campaign)
            .status,
        201
    );

    // Most calls name the link, campaign and workspace that exist, or they would end at a 404.
    let folder = site.database.folder.path();
    let settings = "[dictionaries.ids]\nvalues = [\"1\"]\n[parameters]\n".to_owned()
        + &["id", "campaign", "workspace"]
            .map(|name| {
                format!("\"path.{name}\" = {{ dictionary = \"ids\", probability = 0.8 }}\n")
            })
            .concat();
    std::fs::write(folder.join("schemathesis.toml"), settings).unwrap();
    let examples = std::env::var("DUAN_TEST_EXAMPLES").unwrap_or("8".to_owned());

    // What deletes comes last, so that the other calls have something to work on.
    for selection in [
        ["--exclude-method", "DELETE"],
        ["--include-method", "DELETE"],
    ] {
        let output = Command::new(Path::new(&python).with_file_name("schemathesis"))
            .env_clear()
            .current_dir(folder)
            .args(["run", &format!("{}/api/v1/openapi.json", server.origin)])
            .args([
                "--url",
                &server.origin,
                "--header",
                &format!("Authorization: Bearer {key}"),
            ])
            .args([
                "--checks",
                "not_a_server_error",
                "--phases",
                "examples,fuzzing",
            ])
            .args([
                "--seed",
                "1",
                "--max-examples",
                &examples,
                "--max-redirects",
                "0",
            ])
            .args(["--suppress-health-check", "all"])
            .args(selection)
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(
            output.status.success(),
            "{report}\n{}\n{}",
            String::from_utf8_lossy(&output.stderr),
            server.log()
        );
    }
    // The key has worked throughout, so the calls were not all turned away at the door.
    assert_eq!(
        browser
            .call_api(&key, "GET", "/api/v1/admin/overview", "")
            .status,
        200
    );
}

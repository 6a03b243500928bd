//! How settings are read from flags, environment variables and the configuration file.

use std::fs;

use crate::support::database::Engine;
use crate::support::{OWNER, run, start};

#[tokio::test]
async fn a_flag_beats_a_variable_which_beats_the_file() {
    let site = start(Engine::Sqlite).await;
    // The file has a byte order mark and CRLF line ends, as an editor on Windows writes it.
    let file = "\u{FEFF}public_url = \"https://file.example\"\r\n\
                trusted-proxies = [\"10.0.0.0/8\", \"::1\"]\r\n\
                rate-limits = false\r\n";
    site.add_owner();
    fs::write(site.database.folder.path().join("duan.toml"), file).unwrap();
    for (variable, flag, host) in [
        ("", None, "file"),
        ("https://variable.example", None, "variable"),
        (
            "https://variable.example",
            Some("--public-url=https://flag.example"),
            "flag",
        ),
    ] {
        let mut command = site.command();
        command
            .env("DUAN_CONFIG", "duan.toml")
            .env("DUAN_PUBLIC_URL", variable)
            .args(flag);
        let outcome = run(
            command.args(["link", "add", "example.com", "--owner", OWNER]),
            "",
        );
        assert!(
            outcome
                .stdout
                .starts_with(&format!("https://{host}.example/")),
            "{outcome:?}"
        );
    }
}

#[tokio::test]
async fn a_wrong_value_stops_start_up_and_is_named() {
    let site = start(Engine::Sqlite).await;
    for flag in [
        "--listen=8080",
        "--public-url=example.com",
        "--lan=maybe",
        "--database-url=mysql://root:hunter2@localhost/duan",
        "--trusted-proxies=10.0.0.0/8,proxy",
        "--rate-limits=sometimes",
        "--outbound=all",
        "--outbound-allow=10.0.0.0/33",
        "--journal-limit=0",
        "--cache-size=0",
        "--mail-from=nobody",
        "--smtp-url=smtp://root:hunter2@localhost",
        "--oidc-issuer=http://login.example",
        "--oidc-client-secret=hunter2",
    ] {
        let message = site.failure(&format!("user list {flag}"));
        assert!(
            message.contains(flag.split('=').next().unwrap()) && !message.contains("hunter2"),
            "{message}"
        );
    }
    let outcome = run(
        site.command()
            .env("DUAN_LISTEN", "x")
            .args(["user", "list"]),
        "",
    );
    assert!(outcome.stderr.contains("DUAN_LISTEN"));

    assert!(
        site.failure("user list --smtp-url smtp://localhost --mail-from a@example.com")
            .contains("--outbound services")
    );
    for (file, cause) in [
        ("lisen = 1", "lisen is not a setting"),
        ("listen = 1", "listen in duan.toml"),
        ("\nlan = on", "line 2"),
    ] {
        fs::write(site.database.folder.path().join("duan.toml"), file).unwrap();
        assert!(
            site.failure("user list --config duan.toml").contains(cause),
            "{file}"
        );
    }
    assert!(
        site.failure("user list --config absent.toml")
            .contains("absent.toml")
    );
}

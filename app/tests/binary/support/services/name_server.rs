//! A name server whose records a test sets. It is the stand-in that comes with Pebble.

use std::process::Command;

use serde_json::{Value, json};

use super::{Daemon, free_port};
use crate::support::Browser;

/// A running name server that knows no name at first.
pub struct NameServer {
    /// Where it answers, as `--dns-server` takes it.
    pub address: String,
    management: Browser,
    _process: Daemon,
}

impl NameServer {
    pub fn start() -> Self {
        let address = format!("127.0.0.1:{}", free_port());
        let management_port = free_port();
        let mut command = Command::new("pebble-challtestsrv");
        command
            .args([
                "-http01=",
                "-https01=",
                "-tlsalpn01=",
                "-defaultIPv4=",
                "-defaultIPv6=",
            ])
            .args([
                "-dns01",
                &address,
                "-management",
                &format!("127.0.0.1:{management_port}"),
            ]);
        Self {
            _process: Daemon::start(&mut command, management_port),
            address,
            management: Browser::new(&format!("http://127.0.0.1:{management_port}")),
        }
    }

    /// Gives a host the address 127.0.0.1.
    pub fn point_here(&self, host: &str) {
        self.point_at(host, "127.0.0.1");
    }

    pub fn point_at(&self, host: &str, address: &str) {
        self.manage("/add-a", json!({"host": host, "addresses": [address]}));
    }

    pub fn add_text(&self, name: &str, value: &str) {
        self.manage(
            "/set-txt",
            json!({"host": format!("{name}."), "value": value}),
        );
    }

    /// Sets the TXT record that the dashboard shows an owner for `host` in this workspace.
    pub fn prove(&self, owner: &Browser, workspace: i64, host: &str) {
        let page = owner.get(&format!(
            "/-/settings/domains?host={host}&workspace={workspace}"
        ));
        let proof = page.between(">duan-verification=", "<");
        self.add_text(
            &format!("_duan.{host}"),
            &format!("duan-verification={proof}"),
        );
    }

    fn manage(&self, path: &str, body: Value) {
        assert_eq!(
            self.management
                .send("POST", path, &[], &body.to_string())
                .status,
            200
        );
    }
}

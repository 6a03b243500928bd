//! Pebble, the certificate authority that Let's Encrypt makes for tests, with a name server.

use std::fs;
use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

use super::{Daemon, NameServer, free_port, make_certificates};
use crate::support::curl::Curl;
use crate::support::wait_until;

/// A running authority. It sends its challenges to two ports, which stand for 80 and 443.
pub struct Pebble {
    pub dns: NameServer,
    pub http_port: u16,
    pub tls_port: u16,
    /// A client that trusts the certificates that it issues.
    pub curl: Curl,
    directory: String,
    _process: Daemon,
    folder: TempDir,
}

impl Pebble {
    /// Starts an authority whose certificates last this long.
    pub fn start(lifetime_seconds: u32) -> Self {
        let folder = tempfile::tempdir().unwrap();
        make_certificates(folder.path());
        let dns = NameServer::start();
        let [port, management_port, http_port, tls_port] = [(); 4].map(|()| free_port());
        let configuration = json!({"pebble": {
            "listenAddress": format!("127.0.0.1:{port}"),
            "managementListenAddress": format!("127.0.0.1:{management_port}"),
            "certificate": "cert.pem",
            "privateKey": "key.pem",
            "httpPort": http_port,
            "tlsPort": tls_port,
            "certificateValidityPeriod": lifetime_seconds,
        }});
        fs::write(folder.path().join("pebble.json"), configuration.to_string()).unwrap();
        let mut command = Command::new("pebble");
        command
            .args([
                "-config",
                "pebble.json",
                "-strict",
                "-dnsserver",
                &dns.address,
            ])
            // These turn off its random delays, refusals and shortcuts.
            .envs([
                ("PEBBLE_VA_NOSLEEP", "1"),
                ("PEBBLE_WFE_NONCEREJECT", "0"),
                ("PEBBLE_AUTHZREUSE", "0"),
            ])
            .current_dir(folder.path());
        let process = Daemon::start(&mut command, port);

        let root = folder.path().join("root.pem");
        wait_until("Pebble gives its root certificate", || {
            let reply = Curl::trusting(&folder.path().join("ca.pem"))
                .get(&format!("https://127.0.0.1:{management_port}/roots/0"));
            fs::write(&root, reply.body).unwrap();
            reply.status == 200
        });
        Self {
            dns,
            http_port,
            tls_port,
            curl: Curl::trusting(&root),
            directory: format!("https://127.0.0.1:{port}/dir"),
            _process: process,
            folder,
        }
    }

    /// Makes a `duan` command get its certificates here for `short.test`, and listen at the two ports.
    pub fn configure(&self, command: &mut Command) {
        command
            .env("DUAN_TLS", "auto")
            .env("DUAN_PUBLIC_URL", self.url("short.test"))
            .env("DUAN_HTTP_LISTEN", format!("127.0.0.1:{}", self.http_port))
            .env("DUAN_ACME_DIRECTORY", &self.directory)
            .env("DUAN_ACME_CA", self.folder.path().join("ca.pem"))
            .env("DUAN_ACME_EMAIL", "operator@example.com")
            .env("DUAN_DNS_SERVER", &self.dns.address)
            .env("DUAN_OUTBOUND", "public")
            .env("DUAN_OUTBOUND_ALLOW", "127.0.0.1");
    }

    /// Returns the https origin of a host.
    pub fn url(&self, host: &str) -> String {
        format!("https://{host}:{}", self.tls_port)
    }
}

//! A Caddy in front of a test's server, with the Caddyfile in `deploy/` and an authority of its own.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use super::Daemon;
use super::free_port;
use crate::support::curl::Curl;
use crate::support::wait_until;

/// A running Caddy.
pub struct Caddy {
    /// A client that trusts its certificates.
    pub curl: Curl,
    _process: Daemon,
    _folder: TempDir,
}

impl Caddy {
    /// Starts Caddy at `https_port`, for `short.test` and the server at `origin`.
    pub fn start(https_port: u16, origin: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let options = format!(
            "admin off\nlocal_certs\nskip_install_trust\nocsp_stapling off\ndefault_bind 127.0.0.1\n\
             http_port {}\nhttps_port {https_port}\non_demand_tls {{",
            free_port()
        );
        let caddyfile = include_str!("../../../../../deploy/Caddyfile")
            .replace("on_demand_tls {", &options)
            .replace("example.com", "short.test")
            .replace("127.0.0.1:8080", origin.trim_start_matches("http://"));
        fs::write(folder.path().join("Caddyfile"), caddyfile).unwrap();
        let mut command = Command::new("caddy");
        command
            .arg("run")
            .env("XDG_DATA_HOME", folder.path())
            .env("XDG_CONFIG_HOME", folder.path())
            .current_dir(folder.path());
        let process = Daemon::start(&mut command, https_port);

        let curl = Curl::trusting(&folder.path().join("caddy/pki/authorities/local/root.crt"));
        wait_until("Caddy has a certificate", || {
            curl.get(&format!("https://short.test:{https_port}/-/ready"))
                .status
                == 200
        });
        Self {
            curl,
            _process: process,
            _folder: folder,
        }
    }
}

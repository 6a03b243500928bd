//! An nginx that balances requests over a test's servers, using the configuration in `deploy/`.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use super::{Daemon, free_port};

/// A running nginx. Dropping it kills it.
pub struct Nginx {
    /// The scheme, host and port at which nginx listens.
    pub origin: String,
    /// The origin that stands for port 80.
    pub plain_origin: String,
    _process: Daemon,
    _folder: TempDir,
}

impl Nginx {
    /// Starts nginx in front of the servers at these ports, and waits until it listens.
    pub fn start(node_ports: &[u16]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let port = free_port();
        let plain_port = free_port();
        fs::write(
            folder.path().join("nginx.conf"),
            configuration(port, plain_port, node_ports),
        )
        .unwrap();
        let process = Daemon::start(
            Command::new("nginx")
                .args(["-e", "stderr", "-c", "nginx.conf", "-p"])
                .arg(folder.path()),
            port,
        );
        Self {
            origin: format!("http://127.0.0.1:{port}"),
            plain_origin: format!("http://127.0.0.1:{plain_port}"),
            _process: process,
            _folder: folder,
        }
    }
}

/// Turns the example site into a whole configuration: one process in the foreground, without TLS,
/// that writes only into its own folder.
fn configuration(port: u16, plain_port: u16, node_ports: &[u16]) -> String {
    let upstreams: String = node_ports
        .iter()
        .map(|node_port| format!("server 127.0.0.1:{node_port} max_fails=0;"))
        .collect();
    let site = include_str!("../../../../../deploy/nginx.conf")
        .replace("server 127.0.0.1:8080 max_fails=0;", &upstreams)
        .replace("listen 443 ssl;", &format!("listen 127.0.0.1:{port};"))
        .replace("listen 80;", &format!("listen 127.0.0.1:{plain_port};"))
        .replace("listen [::]", "#")
        .replace("ssl_certificate", "#");
    let temp_paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path .;"))
        .concat();
    format!(
        "daemon off; master_process off; pid pid; events {{}} \
         http {{ access_log off; {temp_paths}\n{site} }}"
    )
}

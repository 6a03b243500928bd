//! A Redis server that belongs to one test, which may freeze, kill and restart it.

use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command};

use tempfile::TempDir;

use super::{SECRET, free_port, make_certificates, signal, spawn_quietly, successful_output};
use crate::support::wait_until;

/// A running Redis that requires a password and offers TLS on a second port. Dropping it kills it.
pub struct Redis {
    port: u16,
    pub tls_port: u16,
    /// Holds the certificates, and the data that `SAVE` writes.
    pub folder: TempDir,
    process: Child,
}

impl Redis {
    /// Starts an empty server, and waits until it accepts connections.
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let port = free_port();
        let tls_port = free_port();
        make_certificates(folder.path());
        Self {
            process: Self::launch(folder.path(), port, tls_port),
            port,
            tls_port,
            folder,
        }
    }

    /// Starts the server process, which never saves by itself, and waits until it listens.
    fn launch(folder: &Path, port: u16, tls_port: u16) -> Child {
        let arguments = format!(
            "--bind 127.0.0.1 --port {port} --requirepass {SECRET} --tls-port {tls_port} \
             --tls-cert-file cert.pem --tls-key-file key.pem --tls-auth-clients no"
        );
        let process = spawn_quietly(
            Command::new("redis-server")
                .args(arguments.split(' '))
                .args(["--save", ""])
                .current_dir(folder),
        );
        wait_until("Redis is up", || {
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        process
    }

    /// Returns the URL of the port without TLS, including the password.
    pub fn url(&self) -> String {
        format!("redis://:{SECRET}@127.0.0.1:{}", self.port)
    }

    /// Runs a space-separated command through `redis-cli`, and returns its output.
    pub fn execute(&self, command: &str) -> String {
        let mut client = Command::new("redis-cli");
        client
            .args(["-p", &self.port.to_string()])
            .args(command.split(' '))
            .env("REDISCLI_AUTH", SECRET);
        successful_output(&mut client).unwrap()
    }

    /// Sends a signal, such as `STOP` or `CONT`, to the server.
    pub fn signal(&self, name: &str) {
        signal(name, self.process.id());
    }

    /// Kills the server, and waits for it to end.
    pub fn kill(&mut self) {
        let _ = self.process.kill();
        self.process.wait().unwrap();
    }

    /// Restarts a killed server on the same ports, with the data of its last `SAVE`.
    pub fn start_again(&mut self) {
        self.process = Self::launch(self.folder.path(), self.port, self.tls_port);
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        self.kill();
    }
}

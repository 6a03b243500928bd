//! A Postgres server that belongs to one test, which may freeze, stop and restart it.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use tempfile::TempDir;

use super::{SECRET, free_port, make_certificates, signal, spawn_quietly, successful_output};
use crate::support::wait_until;

const ROOT_UID: u32 = 0;
const NOBODY_UID: u32 = 65534;

/// A running Postgres that requires a password and offers TLS. Dropping it stops it.
pub struct Postgres {
    pub port: u16,
    /// Holds the data directory and the certificates.
    pub folder: TempDir,
    process: Child,
}

impl Postgres {
    /// Creates an empty database, and waits until its server accepts connections.
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let port = free_port();
        make_certificates(folder.path());
        fs::write(folder.path().join("password"), SECRET).unwrap();
        let key_file = folder.path().join("key.pem");
        fs::set_permissions(&key_file, fs::Permissions::from_mode(0o600)).unwrap();
        // Postgres refuses to run as root.
        if folder.path().metadata().unwrap().uid() == ROOT_UID {
            chown(folder.path(), Some(NOBODY_UID), None).unwrap();
            chown(&key_file, Some(NOBODY_UID), None).unwrap();
        }
        let arguments =
            "-D data -U duan --auth scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync";
        successful_output(Self::program(folder.path(), "initdb").args(arguments.split(' ')))
            .unwrap();
        Self {
            process: Self::launch(folder.path(), port),
            port,
            folder,
        }
    }

    /// Builds a command for one of Postgres's programs, to run in `folder` as the folder's owner.
    fn program(folder: &Path, name: &str) -> Command {
        let programs = std::env::var("DUAN_TEST_POSTGRES_PROGRAMS")
            .expect("scripts/with-postgres sets DUAN_TEST_POSTGRES_PROGRAMS");
        let mut command = Command::new(PathBuf::from(programs).join(name));
        command
            .current_dir(folder)
            .uid(folder.metadata().unwrap().uid());
        command
    }

    /// Starts the server process, and waits until it accepts connections.
    fn launch(folder: &Path, port: u16) -> Child {
        let arguments = format!(
            "-D data -h 127.0.0.1 -p {port} -k . -F -l \
             -c ssl_cert_file=../cert.pem -c ssl_key_file=../key.pem"
        );
        let process = spawn_quietly(Self::program(folder, "postgres").args(arguments.split(' ')));
        wait_until("Postgres is up", || {
            let mut probe = Self::program(folder, "pg_isready");
            probe.args(["-h", "127.0.0.1", "-U", "duan", "-p", &port.to_string()]);
            successful_output(&mut probe).is_some()
        });
        process
    }

    /// Returns the database URL for `port`, which is the server's own or that of a proxy to it.
    pub fn url_at(port: u16) -> String {
        format!("postgres://duan:{SECRET}@127.0.0.1:{port}/postgres")
    }

    /// Sends a signal to the server and to each of its child processes.
    pub fn signal(&self, name: &str) {
        signal(name, self.process.id());
        let mut pgrep = Command::new("pgrep");
        pgrep.args(["-P", &self.process.id().to_string()]);
        let children = successful_output(&mut pgrep).unwrap_or_default();
        for child in children.lines() {
            signal(name, child.parse().unwrap());
        }
    }

    /// Stops the server without a clean shutdown, as in a crash, even if it is frozen.
    pub fn stop(&mut self) {
        let is_running = self.process.try_wait().unwrap().is_none();
        if is_running {
            self.signal("CONT");
            signal("QUIT", self.process.id());
            self.process.wait().unwrap();
        }
    }

    /// Restarts a stopped server with the same port and data.
    pub fn start_again(&mut self) {
        self.process = Self::launch(self.folder.path(), self.port);
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}

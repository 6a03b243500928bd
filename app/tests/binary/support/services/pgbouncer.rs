//! A PgBouncer with its default settings, in front of a test's Postgres.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::Command;

use super::{Daemon, Postgres, SECRET, free_port};

/// A running PgBouncer, which pools sessions.
pub struct PgBouncer {
    pub port: u16,
    _process: Daemon,
}

impl PgBouncer {
    pub fn start(postgres: &Postgres) -> Self {
        let port = free_port();
        let folder = postgres.folder.path();
        let configuration = format!(
            "[databases]\npostgres = host=127.0.0.1 port={}\n\
             [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
             auth_type = scram-sha-256\nauth_file = users.txt\n",
            postgres.port
        );
        for (name, content) in [
            ("pgbouncer.ini", configuration),
            ("users.txt", format!("\"duan\" \"{SECRET}\"\n")),
        ] {
            fs::write(folder.join(name), content).unwrap();
            fs::set_permissions(folder.join(name), fs::Permissions::from_mode(0o644)).unwrap();
        }
        // Like Postgres, it refuses to run as root.
        let mut command = Command::new("pgbouncer");
        command
            .arg("pgbouncer.ini")
            .current_dir(folder)
            .uid(folder.metadata().unwrap().uid());
        Self {
            _process: Daemon::start(&mut command, port),
            port,
        }
    }
}

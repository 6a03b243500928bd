//! Servers that a test starts for itself on loopback, so that it may kill, freeze or cut them off.

mod caddy;
mod name_server;
mod nginx;
mod pebble;
mod pgbouncer;
mod postgres;
mod redis;
mod tcp_proxy;

use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

pub use self::caddy::Caddy;
pub use self::name_server::NameServer;
pub use self::nginx::Nginx;
pub use self::pebble::Pebble;
pub use self::pgbouncer::PgBouncer;
pub use self::postgres::Postgres;
pub use self::redis::Redis;
pub use self::tcp_proxy::TcpProxy;

/// The password of every Postgres and Redis that a test starts.
pub const SECRET: &str = "s3cret";

/// Sends a signal, such as `TERM` or `STOP`, to a process. A process that has ended is no error.
pub fn signal(name: &str, process_id: u32) {
    Command::new("sh")
        .args(["-c", &format!("kill -{name} {process_id}")])
        .stderr(Stdio::null())
        .status()
        .unwrap();
}

/// Finds a free port below the range from which the system gives out ports, so that it stays free
/// while its server is down.
pub fn free_port() -> u16 {
    const FIRST_PORT: u32 = 10_000;
    const PORT_COUNT: u32 = 10_000;
    /// Test processes with neighbouring ids start their search this many ports apart.
    const PROCESS_SPACING: u32 = 97;
    static PORTS_TRIED: AtomicU32 = AtomicU32::new(0);

    loop {
        let tried = PORTS_TRIED.fetch_add(1, Ordering::SeqCst);
        let offset = (std::process::id() * PROCESS_SPACING + tried) % PORT_COUNT;
        let port = (FIRST_PORT + offset) as u16;
        if TcpListener::bind(("127.0.0.1", port)).is_ok() {
            return port;
        }
    }
}

/// Runs a command to its end, and returns its trimmed output if it succeeded.
fn successful_output(command: &mut Command) -> Option<String> {
    let output = command.output().unwrap();
    if !output.status.success() {
        return None;
    }
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// Starts a command in the background, and discards its output.
fn spawn_quietly(command: &mut Command) -> Child {
    command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

/// A program in the background. Dropping this kills it.
struct Daemon(Child);

impl Daemon {
    /// Starts a command, and waits until it listens at this port of loopback.
    fn start(command: &mut Command, port: u16) -> Self {
        let daemon = Self(spawn_quietly(command));
        super::wait_until(&format!("{:?} is up", command.get_program()), || {
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        daemon
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Writes a certificate authority's `ca.pem`, and a `cert.pem` and `key.pem` for 127.0.0.1 and
/// short.test.
pub fn make_certificates(folder: &Path) {
    let common = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";
    let authority = "-keyout ca.key -out ca.pem -subj /CN=tests";
    let server = "-keyout key.pem -out cert.pem -subj /CN=server -CA ca.pem -CAkey ca.key \
                  -addext subjectAltName=IP:127.0.0.1,DNS:short.test -addext basicConstraints=CA:FALSE";
    for certificate in [authority, server] {
        let mut openssl = Command::new("openssl");
        openssl
            .args(common.split(' '))
            .args(certificate.split(' '))
            .current_dir(folder);
        successful_output(&mut openssl).unwrap();
    }
}

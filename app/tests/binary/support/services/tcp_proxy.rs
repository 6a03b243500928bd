//! A TCP proxy on loopback that can drop data without closing connections, as a broken network
//! does.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

/// A proxy to another local port. A connection that it has silenced never recovers.
pub struct TcpProxy {
    /// The port at which the proxy listens.
    pub port: u16,
    state: Arc<State>,
}

/// The switches that a test shares with the proxy's threads.
#[derive(Default)]
struct State {
    /// The number of cuts and restorations so far, which is odd while the network is cut.
    generation: AtomicU32,
    /// The text that silences the next connection to carry it.
    trigger: Mutex<Option<&'static str>>,
}

impl TcpProxy {
    /// Starts a proxy that forwards each connection to `target_port`.
    pub fn to(target_port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let state = Arc::new(State::default());
        let shared_state = state.clone();
        thread::spawn(move || accept_connections(&listener, target_port, &shared_state));
        Self { port, state }
    }

    /// Silences only the next connection that carries this text, in the direction that carries it.
    pub fn silence_at(&self, text: &'static str) {
        *self.state.trigger.lock().unwrap() = Some(text);
    }

    /// Silences all open connections, and all that are opened before [`Self::restore`].
    pub fn cut(&self) {
        self.state.generation.fetch_add(1, Ordering::SeqCst);
    }

    /// Lets new connections through again after [`Self::cut`].
    pub fn restore(&self) {
        self.state.generation.fetch_add(1, Ordering::SeqCst);
    }
}

impl State {
    /// Clears the trigger if `data` holds its text, and tells whether it did.
    fn take_trigger_in(&self, data: &[u8]) -> bool {
        let mut trigger = self.trigger.lock().unwrap();
        let is_found = trigger.is_some_and(|text| String::from_utf8_lossy(data).contains(text));
        if is_found {
            *trigger = None;
        }
        is_found
    }

    /// Tells whether the network has been up ever since a connection was opened in `generation`.
    fn is_uncut_since(&self, generation: u32) -> bool {
        generation.is_multiple_of(2) && self.generation.load(Ordering::SeqCst) == generation
    }
}

/// Connects each client to the target, with a forwarding thread for each direction.
fn accept_connections(listener: &TcpListener, target_port: u16, state: &Arc<State>) {
    for client in listener.incoming().flatten() {
        let Ok(target) = TcpStream::connect(("127.0.0.1", target_port)) else {
            continue;
        };
        let generation = state.generation.load(Ordering::SeqCst);
        for (from, to) in [
            (client.try_clone().unwrap(), target.try_clone().unwrap()),
            (target, client),
        ] {
            let state = state.clone();
            thread::spawn(move || forward(from, to, generation, &state));
        }
    }
}

/// Copies data until `from` closes. Once the connection is silenced, data is read and discarded.
fn forward(mut from: TcpStream, mut to: TcpStream, generation: u32, state: &State) {
    let mut buffer = [0; 8192];
    let mut is_silenced = false;
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        let data = &buffer[..length];
        is_silenced |= state.take_trigger_in(data);
        if !is_silenced && state.is_uncut_since(generation) {
            let _ = to.set_nodelay(true).and_then(|()| to.write_all(data));
        }
    }
    let _ = to.shutdown(Shutdown::Both);
}

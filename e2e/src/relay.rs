//! A loopback TCP relay that plays a bad network: it can cut, stall and release connections.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread;

/// Runs on threads of its own, so it serves async and blocking tests alike.
pub struct Relay {
    port: u16,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    target: u16,
    /// Both ends of every connection since the last cut.
    streams: Vec<TcpStream>,
    /// How many connections there have been. Each one's number is the count before it.
    accepted: u64,
    /// Connections with a lower number carry nothing.
    stalled_below: u64,
    refusing: bool,
    refusing_sockets: bool,
    sockets: u64,
    closed: bool,
}

impl Relay {
    /// Listens on a free port and forwards to `target` on loopback.
    pub fn start(target: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self { port: listener.local_addr().unwrap().port(), shared: Arc::default() };
        relay.shared.state().target = target;
        let shared = relay.shared.clone();
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                if shared.state().closed {
                    return;
                }
                let shared = shared.clone();
                thread::spawn(move || shared.carry(near));
            }
        });
        relay
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The same URL, through the relay.
    pub fn via(&self, url: &str) -> String {
        let mut url = reqwest::Url::parse(url).unwrap();
        url.set_port(Some(self.port)).unwrap();
        url.into()
    }

    /// Closes every open connection, and loses what a stall was holding.
    pub fn cut(&self) {
        for stream in self.shared.state().streams.drain(..) {
            let _ = stream.shutdown(Shutdown::Both);
        }
    }

    /// Cuts, and closes new connections at once until [`Self::release`].
    pub fn go_down(&self) {
        self.shared.state().refusing = true;
        self.cut();
    }

    /// Holds everything on open and new connections, closing none, until [`Self::release`].
    pub fn stall(&self) {
        self.shared.state().stalled_below = u64::MAX;
    }

    /// Stalls the open connections and lets new ones work, as a change of networks does.
    pub fn stall_open(&self) {
        let mut state = self.shared.state();
        state.stalled_below = state.accepted;
    }

    /// Passes HTTP but refuses new WebSockets, as some proxies do, until [`Self::release`].
    pub fn refuse_sockets(&self) {
        self.shared.state().refusing_sockets = true;
    }

    /// Ends every fault and delivers what was held.
    pub fn release(&self) {
        let mut state = self.shared.state();
        (state.stalled_below, state.refusing, state.refusing_sockets) = (0, false, false);
        self.shared.changed.notify_all();
    }

    /// How many WebSockets have been asked for, refused ones included.
    pub fn sockets(&self) -> u64 {
        self.shared.state().sockets
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.shared.state().closed = true;
        self.cut();
        self.release();
        // Wakes the listener, to see that it is closed.
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn carry(&self, near: TcpStream) -> std::io::Result<()> {
        let mut state = self.state();
        let number = state.accepted;
        state.accepted += 1;
        let far = (!state.refusing && !state.closed).then(|| TcpStream::connect(("127.0.0.1", state.target)));
        let Some(Ok(far)) = far else {
            drop(state);
            // Reads the request, so that a refused socket is counted too.
            let mut start = [0; 16];
            let length = (&near).read(&mut start)?;
            self.admits(&start[..length]);
            return Ok(());
        };
        for stream in [&near, &far] {
            stream.set_nodelay(true)?;
            state.streams.push(stream.try_clone()?);
        }
        drop(state);
        thread::scope(|scope| {
            scope.spawn(|| self.pump(number, &far, &near));
            self.pump(number, &near, &far);
        });
        Ok(())
    }

    fn admits(&self, chunk: &[u8]) -> bool {
        let mut state = self.state();
        let socket = chunk.starts_with(b"GET /ws");
        state.sockets += u64::from(socket);
        !(socket && state.refusing_sockets)
    }

    fn pump(&self, number: u64, mut from: &TcpStream, mut to: &TcpStream) {
        let mut buffer = vec![0; 1 << 16];
        loop {
            let length = from.read(&mut buffer).unwrap_or(0);
            let admitted = self.admits(&buffer[..length]);
            // A stall holds back the end of a stream as it does its bytes.
            drop(self.changed.wait_while(self.state(), |state| number < state.stalled_below));
            if length == 0 || !admitted || to.write_all(&buffer[..length]).is_err() {
                let _ = to.shutdown(Shutdown::Both);
                return;
            }
        }
    }
}

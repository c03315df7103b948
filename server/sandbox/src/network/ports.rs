//! Joins a sandbox's loopback to the machine's: outwards for allowed ports, and inwards for whatever listens.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex};

use overpane_base::host_pattern::Target;
use overpane_base::platform::ports::Listeners;
use overpane_base::sync::locked;
use overpane_shared::sandbox::Forward;
use rustix::fs::{Mode, OFlags};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::JoinSet;

use super::gate::Gate;
use super::relay;
use crate::channel::{self, Channel};

const LOOPBACK: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];

/// In each direction.
const MOST_PORTS: usize = 64;

/// The tables are slow to read. Unless the count of sockets has changed, that is done only in one round of these.
const ROUNDS: u32 = 10;

/// The sandbox's network. A socket stays in the network in which it was made, so `init` makes them.
pub struct Inside {
    sockets: Mutex<Channel>,
    /// Its `/proc/net`.
    tables: OwnedFd,
    /// The ports on which the supervisor itself listens there.
    own: Mutex<BTreeSet<u16>>,
}

impl Inside {
    pub fn new(sockets: Channel, tables: OwnedFd) -> Self {
        Self { sockets: sockets.into(), tables, own: Mutex::default() }
    }

    pub fn listen(&self, address: SocketAddr) -> io::Result<TcpListener> {
        let socket = self.socket(address)?;
        socket.set_reuseaddr(true).and_then(|()| socket.bind(address))?;
        locked(&self.own).insert(address.port());
        socket.listen(1024)
    }

    /// To one of the sandbox's own programs.
    pub async fn connect(&self, port: u16) -> io::Result<TcpStream> {
        let is_theirs = !locked(&self.own).contains(&port);
        for address in LOOPBACK.map(|ip| SocketAddr::new(ip, port)).into_iter().filter(|_| is_theirs) {
            if let Ok(stream) = async { self.socket(address)?.connect(address).await }.await {
                let _ = stream.set_nodelay(true);
                return Ok(stream);
            }
        }
        Err(ErrorKind::ConnectionRefused.into())
    }

    fn socket(&self, address: SocketAddr) -> io::Result<TcpSocket> {
        let sockets = locked(&self.sockets);
        sockets.send(if address.is_ipv4() { channel::IPV4 } else { channel::IPV6 }, None)?;
        let socket = sockets.receive()?.1.ok_or(ErrorKind::AddrNotAvailable)?;
        Ok(TcpSocket::from_std_stream(socket.into()))
    }

    fn table(&self, name: &str) -> String {
        let file = rustix::fs::openat(&self.tables, name, OFlags::CLOEXEC, Mode::empty());
        file.ok().and_then(|file| io::read_to_string(File::from(file)).ok()).unwrap_or_default()
    }

    fn socket_counts(&self) -> Vec<String> {
        let tables = self.table("sockstat") + &self.table("sockstat6");
        let counts =
            tables.lines().filter(|line| line.starts_with("TCP")).filter_map(|line| line.split(' ').nth(2));
        counts.map(str::to_owned).collect()
    }

    fn listening(&self) -> BTreeSet<u16> {
        let all = Listeners::in_tables(&[self.table("tcp"), self.table("tcp6")]).all();
        all.iter().map(|listener| listener.port).filter(|port| !locked(&self.own).contains(port)).collect()
    }
}

/// Each listener closes with its set.
#[derive(Default)]
pub struct Forwards {
    outwards: BTreeMap<u16, JoinSet<()>>,
    /// By the port inside.
    inwards: BTreeMap<u16, (u16, JoinSet<()>)>,
    socket_counts: Vec<String>,
    round: u32,
}

impl Forwards {
    pub fn update(&mut self, gate: &Arc<Gate>) {
        self.lead_outwards(gate, &gate.review());
        let counts = gate.inside.socket_counts();
        self.round = (self.round + 1) % ROUNDS;
        if std::mem::replace(&mut self.socket_counts, counts) != self.socket_counts || self.round == 0 {
            self.lead_inwards(gate, &gate.inside.listening());
        }
    }

    /// For programs that take no proxy for loopback, or none at all.
    fn lead_outwards(&mut self, gate: &Arc<Gate>, allowed: &[u16]) {
        for (port, _) in self.outwards.extract_if(.., |port, _| !allowed.contains(port)) {
            locked(&gate.inside.own).remove(&port);
        }
        for &port in allowed.iter().take(MOST_PORTS) {
            // It fails for a port that is taken inside, or is below 1024. The proxy still leads there.
            let listen = |ip| gate.inside.listen(SocketAddr::new(ip, port)).ok();
            if !self.outwards.contains_key(&port)
                && let Some(first) = listen(LOOPBACK[0])
            {
                let connect = move |gate: Arc<Gate>| async move {
                    Some(gate.connect_outside(&Target::at(LOOPBACK[0], port), "http").await.ok()?.stream)
                };
                self.outwards.insert(port, forward([Some(first), listen(LOOPBACK[1])], gate, connect));
            }
        }
    }

    fn lead_inwards(&mut self, gate: &Arc<Gate>, listening: &BTreeSet<u16>) {
        self.inwards.retain(|port, _| listening.contains(port));
        for &port in listening.iter().take(MOST_PORTS) {
            if !self.inwards.contains_key(&port)
                && let Some((outside, listeners)) = Some(port)
                    .filter(|port| !gate.is_reserved(*port))
                    .and_then(listen_outside)
                    .or_else(|| listen_outside(0))
            {
                let connect = move |gate: Arc<Gate>| async move { gate.inside.connect(port).await.ok() };
                self.inwards.insert(port, (outside, forward(listeners, gate, connect)));
            }
        }
        let ports = self.inwards.iter().map(|(&inside, &(outside, _))| Forward { inside, outside });
        gate.reporter.change(|report| report.doings.ports = ports.collect());
    }
}

/// On both of the machine's loopback addresses. To take one alone would split `localhost` with another program.
fn listen_outside(port: u16) -> Option<(u16, [Option<TcpListener>; 2])> {
    let listen = |ip, port| {
        let listener = std::net::TcpListener::bind((ip, port))?;
        listener.set_nonblocking(true).and_then(|()| TcpListener::from_std(listener))
    };
    let first = listen(LOOPBACK[0], port).ok()?;
    let port = first.local_addr().ok()?.port();
    match listen(LOOPBACK[1], port) {
        Err(error) if error.kind() == ErrorKind::AddrInUse => None,
        second => Some((port, [Some(first), second.ok()])),
    }
}

fn forward<F: Future<Output = Option<TcpStream>> + Send + 'static>(
    listeners: [Option<TcpListener>; 2],
    gate: &Arc<Gate>,
    connect: impl Fn(Arc<Gate>) -> F + Copy + Send + 'static,
) -> JoinSet<()> {
    let serve = |listener: TcpListener| {
        let gate = gate.clone();
        async move {
            loop {
                let (stream, Some(room)) = relay::accept(&listener).await else { continue };
                let other = connect(gate.clone());
                tokio::spawn(
                    async move { relay::join(stream, other.await?).await.ok().map(|()| drop(room)) },
                );
            }
        }
    };
    listeners.into_iter().flatten().map(serve).collect()
}

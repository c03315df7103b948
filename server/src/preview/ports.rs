//! Which ports panes listen on, here and on the hosts, and the way to each.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::http::Method;
use futures_util::future::join_all;
use overpane_base::Error;
use overpane_base::platform::ports::{Held, Listeners};
use overpane_base::sync::locked;
use overpane_shared::pane::{Pane, PaneId, Status};
use overpane_shared::people::Person;
use overpane_shared::preview::PanePort;
use overpane_shared::routes;
use overpane_shared::routes::queries::PortQuery;
use overpane_shared::sandbox::Forward;
use overpane_workspace::blocking;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::tunnel;
use crate::activity::Monitor;
use crate::hosts::{Host, Hosts, Link, ids};
use crate::panes::Panes;

/// A pane's further ports are not listed, but can be opened by their number.
const MOST_LISTED: usize = 32;

const ASKING: Duration = Duration::from_secs(3);
const CONNECTING: Duration = Duration::from_secs(10);
const MAX_ANSWER: usize = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    pub pane: PaneId,
    pub port: u16,
}

pub trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

pub struct Ports {
    panes: Arc<Panes>,
    hosts: Arc<Hosts>,
    monitor: Monitor,
    last: Mutex<Scan>,
}

#[derive(Default)]
struct Scan {
    print: BTreeSet<(u64, u16)>,
    found: Vec<(PaneId, Held)>,
}

impl Ports {
    pub fn new(panes: Arc<Panes>, hosts: Arc<Hosts>, monitor: Monitor) -> Self {
        Self { panes, hosts, monitor, last: Mutex::default() }
    }

    pub async fn own(&self) -> Result<BTreeSet<Target>, Error> {
        self.scan(false).await?;
        let (mut all, last) = (BTreeSet::new(), locked(&self.last));
        for pane in self.panes.all().into_iter().map(|pane| pane.info()) {
            let forwards = forwards(&pane);
            let held =
                last.found.iter().filter(|(holder, _)| *holder == pane.id).map(|(_, held)| held.port.port);
            let held = held.filter(|port| forwards.iter().all(|forward| forward.outside != *port));
            let ports: BTreeSet<u16> = held.chain(forwards.iter().map(|forward| forward.inside)).collect();
            all.extend(ports.into_iter().take(MOST_LISTED).map(|port| Target { pane: pane.id, port }));
        }
        Ok(all)
    }

    /// A host that does not answer soon has none.
    pub async fn everywhere(&self) -> Result<BTreeSet<Target>, Error> {
        let hosts = self.hosts.each();
        let theirs = join_all(hosts.iter().map(|host| timeout(ASKING, ports_of(host)))).await;
        Ok(self.own().await?.into_iter().chain(theirs.into_iter().flatten().flatten().flatten()).collect())
    }

    /// Only if one of that pane's processes listens there at this moment.
    pub async fn connect(&self, target: Target) -> Result<Box<dyn Stream>, Error> {
        let Target { pane, port } = target;
        let failed = |why: String| Error::Conflict(format!("port {port} of {pane} cannot be reached: {why}"));
        let connecting = async {
            if let Some(host) = self.hosts.get(pane.host()) {
                let path = routes::TUNNEL.of(pane.on(0)).query(&PortQuery { port }).into_request().target();
                let link = host.link(&Person::owner()).await.map_err(failed)?;
                let socket = link.socket(&path, &Person::owner()).await;
                let socket = socket.map_err(|error| {
                    Error::Conflict(format!(
                        "{}: {}",
                        host.name,
                        ids::retold(&error.to_string(), host.number)
                    ))
                })?;
                return Ok(Box::new(tunnel::as_stream(socket)) as Box<dyn Stream>);
            }
            let stream = TcpStream::connect(self.address(target).await?).await;
            let stream = stream.map_err(|error| failed(error.to_string()))?;
            let _ = stream.set_nodelay(true);
            Ok(Box::new(stream))
        };
        timeout(CONNECTING, connecting).await.unwrap_or_else(|_| Err(failed("it does not answer".to_owned())))
    }

    async fn address(&self, Target { pane, port }: Target) -> Result<SocketAddr, Error> {
        let info = self.panes.info(pane).ok_or_else(|| Error::NoPane(pane.to_string()))?;
        if let Some(forward) = forwards(&info).iter().find(|forward| forward.inside == port) {
            return Ok((Ipv4Addr::LOCALHOST, forward.outside).into());
        }
        let known = || {
            let last = locked(&self.last);
            last.found
                .iter()
                .find(|(holder, held)| *holder == pane && held.port.port == port)
                .map(|(_, held)| held.clone())
        };
        let mut held = known();
        if let Some(doubted) = held.clone()
            && !blocking(move || Ok(doubted.is_still_held())).await?
        {
            self.scan(true).await?;
            held = known();
        } else if held.is_none() {
            self.scan(false).await?;
            held = known();
        }
        let held =
            held.ok_or_else(|| Error::Conflict(format!("no process of {pane} listens on port {port}")))?;
        let ip = match held.port.address {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
            ip => ip,
        };
        Ok(SocketAddr::new(ip, port))
    }

    /// The processes are read only if a port has been opened or closed, unless `anew`.
    async fn scan(&self, anew: bool) -> Result<(), Error> {
        let listeners = blocking(|| Ok(Listeners::now())).await?;
        let print = listeners.print();
        if anew || locked(&self.last).print != print {
            let found = self.monitor.ports(&self.panes, listeners).await?;
            *locked(&self.last) = Scan { print, found };
        }
        Ok(())
    }
}

fn forwards(pane: &Pane) -> &[Forward] {
    pane.sandbox
        .as_ref()
        .filter(|_| pane.status == Status::Running)
        .map_or(&[], |sandbox| &sandbox.doings.ports)
}

async fn ports_of(host: &Host) -> Option<Vec<Target>> {
    let owner = Person::owner();
    let link = host.describe(&owner).reachable.then(|| host.link(&owner))?.await.ok()?;
    let request = Link::request(Method::GET, &routes::LIST_PORTS.into_request().target(), &owner);
    let answer = link.send(request.body(Body::empty()).ok()?).await.ok()?;
    let all: Vec<PanePort> =
        serde_json::from_slice(&to_bytes(answer.into_body(), MAX_ANSWER).await.ok()?).ok()?;
    let own = all.into_iter().filter(|it| it.pane.host() == 0);
    Some(own.map(|it| Target { pane: it.pane.on(host.number), port: it.port }).collect())
}

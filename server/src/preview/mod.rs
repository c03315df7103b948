//! Shows the apps that panes serve to signed-in devices. Each port gets an origin of its own, so that the app needs no base
//! path, and its scripts are strangers to overpane's page and to every other app.

mod early_answer;
mod headers;
mod origin;
mod passes;
mod ports;
pub mod tunnel;
mod upstream;

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::Response;
use overpane_base::sync::locked;
use overpane_base::{Error, clock, secrets};
use overpane_shared::pane::PaneId;
use overpane_shared::people::{Person, Right};
use overpane_shared::preview::{PanePort, PreviewLink};
pub use ports::{Ports, Target};
use tokio::net::TcpListener;
use tokio::sync::{Notify, watch};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use self::origin::{Address, Origin};
use self::passes::{LINK_LIFE, Pass};
use self::upstream::Upstream;
use crate::config::Config;
use crate::panes::Panes;
use crate::people::Access;
use crate::remote::{self, Site};
use crate::request_head::asked_host;

/// How often ports are looked for while a page is open.
const LOOKING: Duration = Duration::from_secs(2);

/// Beyond this many, the one that has been unused for longest is closed.
const MOST_OPEN: usize = 64;
const MOST_SHARED: usize = 1000;

pub struct Previews {
    pub ports: Arc<Ports>,
    config: Arc<Config>,
    panes: Arc<Panes>,
    cookie_name: String,
    listed: watch::Sender<BTreeSet<Target>>,
    has_lookers: Notify,
    /// Each token ends the passes of viewers.
    shared: Mutex<BTreeMap<Target, CancellationToken>>,
    open: tokio::sync::Mutex<Vec<Open>>,
}

struct Open {
    origin: Arc<Origin>,
    /// The site whose address and TLS it has, and its listener. `None` for a name.
    port: Option<(Arc<Site>, JoinHandle<()>)>,
}

/// How the person who asks has reached the server.
pub struct Visit {
    pub site: Arc<Site>,
    /// The name in their address bar. `None` if that is the public address.
    pub host: Option<String>,
    /// Their page's origin.
    pub page: Option<String>,
}

impl Previews {
    pub fn start(config: Arc<Config>, panes: Arc<Panes>, ports: Ports, cookie_name: String) -> Arc<Self> {
        let (listed, has_lookers, shared, open) = Default::default();
        let previews = Arc::new(Self {
            ports: Arc::new(ports),
            config,
            panes,
            cookie_name,
            listed,
            has_lookers,
            shared,
            open,
        });
        tokio::spawn(previews.clone().keep_looking());
        previews
    }

    /// Ports are looked for as long as one of these is kept.
    pub fn subscribe(&self) -> watch::Receiver<BTreeSet<Target>> {
        let mut listed = self.listed.subscribe();
        listed.mark_changed();
        self.has_lookers.notify_one();
        listed
    }

    async fn keep_looking(self: Arc<Self>) {
        loop {
            if self.listed.is_closed() {
                self.listed.send_replace(BTreeSet::new());
                self.has_lookers.notified().await;
            }
            if let Ok(all) = self.ports.everywhere().await {
                self.listed.send_if_modified(|listed| std::mem::replace(listed, all) != *listed);
            }
            tokio::time::sleep(LOOKING).await;
        }
    }

    /// Those that a person may open, if their panes are in reach.
    pub fn allowed(&self, all: &BTreeSet<Target>, person: &Person) -> Vec<PanePort> {
        let shared = locked(&self.shared);
        let described = all.iter().map(|it| PanePort {
            pane: it.pane,
            port: it.port,
            is_shared: shared.contains_key(it),
        });
        described
            .filter(|it| person.may(if it.is_shared { Right::ReadHistory } else { Right::Operate }))
            .collect()
    }

    pub fn share(&self, target: Target, on: bool) -> Result<(), Error> {
        let mut shared = locked(&self.shared);
        shared.retain(|other, _| self.panes.info(other.pane).is_some());
        if !on {
            shared.remove(&target).inspect(|passes| passes.cancel());
        } else if shared.len() >= MOST_SHARED {
            return Err(Error::Conflict(format!("{MOST_SHARED} ports are shared already")));
        } else {
            shared.entry(target).or_default();
        }
        self.listed.send_modify(|_| ());
        Ok(())
    }

    /// `None` if the person may not open it.
    pub fn pass(&self, target: Target, access: &Access, visit: &Visit) -> Option<Pass> {
        let mut ends = vec![access.revoked.clone()];
        if !access.person.may(Right::Operate) {
            ends.push(locked(&self.shared).get(&target)?.clone());
        }
        Some(Pass { ends, framer: visit.page.clone() })
    }

    pub async fn link(
        &self,
        target: Target,
        pass: Pass,
        visit: Visit,
        path: String,
    ) -> Result<PreviewLink, Error> {
        let (origin, host) = match (visit.host, &visit.site.public) {
            (Some(host), _) => (self.origin(target, Some(&visit.site)).await?, host),
            (None, _) if self.config.preview.url.is_some() => {
                (self.origin(target, None).await?, String::new())
            }
            (None, Some(public)) if !visit.site.address.ip().is_loopback() => {
                (self.origin(target, Some(&visit.site)).await?, public.host.clone())
            }
            (None, _) => {
                let why = "behind a proxy a preview needs a name of its own. Have the proxy pass a wildcard name to this \
                           server with its Host header, and put that in the configuration, as in \
                           `preview.url = \"https://*.preview.example.com\"`";
                return Err(Error::Conflict(why.to_owned()));
            }
        };
        let Target { pane, port } = target;
        Ok(PreviewLink {
            url: origin.link(&host, pass, path),
            pane,
            port,
            expires_at: clock::after(LINK_LIFE),
        })
    }

    /// On a port of that site, or else by a name. It stays the same while the server runs.
    async fn origin(&self, target: Target, site: Option<&Arc<Site>>) -> Result<Arc<Origin>, Error> {
        let mut open = self.open.lock().await;
        let is_over = |it: &mut Open| it.origin.closed.is_cancelled();
        for over in open.extract_if(.., is_over).collect::<Vec<_>>() {
            over.close().await;
        }
        let is_on_site =
            |it: &Open| it.port.as_ref().map(|(own, _)| own.address) == site.map(|site| site.address);
        if let Some(found) = open.iter().find(|it| it.origin.target() == target && is_on_site(it)) {
            return Ok(found.origin.clone());
        }
        loop {
            let failure = match open.len() < MOST_OPEN {
                true => match self.make(target, site).await {
                    Ok(made) => {
                        tokio::spawn(close_with_pane(
                            self.panes.clone(),
                            target.pane,
                            made.origin.closed.clone(),
                        ));
                        return Ok(open.push_mut(made).origin.clone());
                    }
                    Err(error) => Some(error),
                },
                false => None,
            };
            let in_the_way = (0..open.len()).filter(|at| failure.is_none() || is_on_site(&open[*at]));
            match in_the_way.min_by_key(|at| open[*at].origin.last_used()) {
                Some(oldest) => open.remove(oldest).close().await,
                None => {
                    return Err(
                        failure.unwrap_or_else(|| Error::Conflict("too many previews are open".to_owned()))
                    );
                }
            }
        }
    }

    async fn make(&self, target: Target, site: Option<&Arc<Site>>) -> Result<Open, Error> {
        let upstream = Upstream::new(target, self.ports.clone());
        let origin = |address, closed| Arc::new(Origin::new(address, &self.cookie_name, upstream, closed));
        let Some(site) = site.cloned() else {
            let label = format!("{}-{}-{}", target.pane, target.port, secrets::random::<4>());
            let name = self.config.preview.url.as_ref().map(|url| url.origin(&label)).unwrap_or_default();
            return Ok(Open { origin: origin(Address::Name(name), CancellationToken::new()), port: None });
        };
        let range = self.config.preview.ports_beside(site.address.port());
        for port in range.clone() {
            let Ok(tcp) = TcpListener::bind(SocketAddr::new(site.address.ip(), port)).await else { continue };
            let origin = origin(
                Address::Port { port, is_secure: site.certificate.is_some() },
                site.closed.child_token(),
            );
            let (routes, closed, own) = (
                Router::new().fallback(origin::serve).with_state(origin.clone()),
                origin.closed.clone(),
                site.clone(),
            );
            let listener = tokio::spawn(async move {
                closed.run_until_cancelled(remote::serve(&own, tcp, routes)).await.unwrap_or(())
            });
            return Ok(Open { origin, port: Some((site, listener)) });
        }
        let (first, last) = range.into_inner();
        Err(Error::Conflict(format!(
            "the ports {first} to {last} are all in use. Name others with `preview.ports` in the configuration"
        )))
    }
}

async fn close_with_pane(panes: Arc<Panes>, pane: PaneId, closed: CancellationToken) {
    let mut changes = panes.subscribe();
    while panes.info(pane).is_some() && closed.run_until_cancelled(changes.recv()).await.is_some() {}
    closed.cancel();
}

impl Open {
    /// Returns once its port is free.
    async fn close(self) {
        self.origin.closed.cancel();
        if let Some((_, listener)) = self.port {
            let _ = listener.await;
        }
    }
}

/// Takes the requests for the wildcard name away from the server's own routes.
pub async fn by_name(State(previews): State<Arc<Previews>>, request: Request, next: Next) -> Response {
    let (url, host) = (previews.config.preview.url.as_ref(), asked_host(&request));
    let wanted = url.and_then(|url| {
        Some(url.origin(&url.label_in(host).filter(|label| label.matches('-').count() == 2)?))
    });
    let Some(wanted) = wanted else { return next.run(request).await };
    let is_it = |it: &&Open| matches!(&it.origin.address, Address::Name(name) if *name == wanted);
    let found = previews.open.lock().await.iter().find(is_it).map(|it| it.origin.clone());
    match found {
        Some(origin) => origin::serve(State(origin), request).await,
        None => {
            origin::refusal(StatusCode::NOT_FOUND, "This preview has ended. Open it from overpane again.")
        }
    }
}

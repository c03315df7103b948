//! Carries one client's terminals to and from each host, on a socket there in that person's name.
//!
//! So the host knows who watches, drives and types, and the hub rate_limits frames as it does its own.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use futures_util::{SinkExt, StreamExt};
use overpane_base::Error;
use overpane_shared::pane::PaneId;
use overpane_shared::routes;
use overpane_shared::screen::Screen;
use overpane_shared::socket::{Driver, Fit, Notice, Request, Rows};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_tungstenite::tungstenite::Message;

use super::link::{Link, Socket};
use super::{Host, Hosts, ids};
use crate::panes::viewers::Viewer;

const PATIENCE: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(250);

/// With the time at which the client made it.
type Dated = (Request, Instant);

/// Dropping it closes them all.
#[derive(Default)]
pub struct Taps(BTreeMap<u32, mpsc::UnboundedSender<Dated>>);

impl Taps {
    /// For a request about a pane of a host, once the hub has allowed it.
    pub fn send(
        &mut self,
        hosts: &Hosts,
        viewer: &Arc<Viewer>,
        pane: PaneId,
        request: Request,
    ) -> Result<(), Error> {
        let host = hosts.get(pane.host()).ok_or_else(|| Error::NoPane(pane.to_string()))?;
        let tap = self.0.entry(host.number).or_insert_with(|| {
            let (sender, requests) = mpsc::unbounded_channel();
            let (viewer, watches) = (viewer.clone(), BTreeMap::new());
            tokio::spawn(Tap { host, viewer, requests, watches, open_queries: 0 }.run());
            sender
        });
        let _ = tap.send((request, Instant::now()));
        Ok(())
    }

    /// To one host, or to each, if the client has a socket there.
    pub fn pass(&self, host: Option<u32>, request: Request) {
        for (_, tap) in self.0.iter().filter(|(number, _)| host.is_none_or(|host| host == **number)) {
            let _ = tap.send((request.clone(), Instant::now()));
        }
    }
}

struct Tap {
    host: Arc<Host>,
    viewer: Arc<Viewer>,
    requests: mpsc::UnboundedReceiver<Dated>,
    watches: BTreeMap<PaneId, Watch>,
    open_queries: usize,
}

/// What a new link must be told again.
#[derive(Default)]
struct Watch {
    interval_ms: u16,
    fit: Option<Fit>,
    screen: Option<Arc<Screen>>,
}

impl Tap {
    async fn run(mut self) {
        let (host, mut state) = (self.host.clone(), self.host.state.subscribe());
        let carrying = async {
            let mut resting = Instant::now();
            loop {
                let link = async {
                    if resting > Instant::now() {
                        sleep_until(resting).await;
                    }
                    state.wait_for(|state| state.link.is_some()).await.ok()?.link.clone()
                };
                let link = tokio::select! {
                    biased;
                    link = link => link?,
                    request = self.requests.recv() => {
                        self.hold(request?.0);
                        continue;
                    }
                };
                match link.ended.run_until_cancelled(self.carry(&link)).await {
                    Some(Ok(())) => return Some(()),
                    Some(Err(error)) => tracing::debug!("a socket on {} ended: {error:#}", host.name),
                    None => {}
                }
                resting = Instant::now() + PAUSE;
            }
        };
        host.removed.run_until_cancelled(carrying).await;
    }

    /// While there is no socket. Keys are never kept for later.
    fn hold(&mut self, mut request: Request) {
        self.remember(&request);
        if matches!(request, Request::Input { .. } | Request::Search { .. }) {
            let pane = request.pane_mut().copied();
            self.viewer.refuse(pane, format!("Not sent: {} is unreachable.", self.host.name));
        }
    }

    fn remember(&mut self, request: &Request) {
        match *request {
            Request::Watch { pane, interval_ms } => {
                self.watches.entry(pane).or_default().interval_ms = interval_ms
            }
            Request::Unwatch { pane } => drop(self.watches.remove(&pane)),
            Request::Drive { pane, fit } | Request::TakeOver { pane, fit } => {
                self.watches.entry(pane).and_modify(|watch| watch.fit = Some(fit));
            }
            _ => {}
        }
    }

    /// It succeeds when the client has gone.
    async fn carry(&mut self, link: &Link) -> Result<()> {
        let person = self.host.guest(&self.viewer.person).context("nothing there is in reach")?;
        let mut socket =
            timeout(PATIENCE, link.socket(&routes::SOCKET.into_request().target(), &person)).await??;
        let greeting = timeout(PATIENCE, socket.next()).await?.context("it was closed")??;
        let Notice::Hello(hello) = serde_json::from_str(greeting.to_text()?)? else {
            bail!("it did not greet")
        };
        // The host's clock as last heard, and the hub's at that moment.
        let mut clock = (hello.now, Instant::now());
        let mut again = vec![Request::Presence { present: self.viewer.present.load(Ordering::Relaxed) }];
        for (&pane, watch) in &self.watches {
            again.push(Request::Watch { pane, interval_ms: watch.interval_ms });
            again.extend(watch.fit.map(|fit| Request::Drive { pane, fit }));
        }
        for request in again {
            send(&mut socket, request).await?;
        }
        loop {
            let reply = tokio::select! {
                biased;
                request = self.requests.recv() => {
                    let Some((mut request, made)) = request else { return Ok(()) };
                    self.remember(&request);
                    match &mut request {
                        // So the host refuses keys that a stalled link held up.
                        Request::Input { at, .. } => {
                            let (later, earlier) = ((made - clock.1).as_millis(), (clock.1 - made).as_millis());
                            *at = clock.0.saturating_add(later as u64).saturating_sub(earlier as u64);
                        }
                        Request::History { .. } | Request::Search { .. } | Request::Locate { .. } => self.open_queries += 1,
                        _ => {}
                    }
                    Some(request)
                }
                message = socket.next() => match message.context("it was closed")?? {
                    Message::Binary(bytes) => self.rows(postcard::from_bytes(&bytes)?),
                    Message::Text(text) => match serde_json::from_str(&text)? {
                        Notice::Beat { now } => {
                            clock = (now, Instant::now());
                            Some(Request::Pong)
                        }
                        notice => self.notice(notice).and(None),
                    },
                    _ => None,
                },
            };
            if let Some(request) = reply {
                send(&mut socket, request).await?;
            }
        }
    }

    fn rows(&mut self, mut rows: Rows) -> Option<Request> {
        let (Rows::Frame { pane, .. }
        | Rows::History { pane, .. }
        | Rows::Found { pane, .. }
        | Rows::Located { pane, .. }) = &mut rows;
        *pane = pane.on(self.host.number);
        let Rows::Frame { pane, frame } = rows else {
            self.open_queries = self.open_queries.checked_sub(1)?;
            self.viewer.answer(rows);
            return None;
        };
        if let Some(watch) = self.watches.get_mut(&pane) {
            // One that was on its way when a watch ended has no base. A whole one follows it.
            watch.screen = Screen::after(watch.screen.as_deref(), frame).ok().map(Arc::new);
            watch.screen.iter().for_each(|screen| self.viewer.show(pane, screen));
        }
        Some(Request::Ack)
    }

    /// Only what a pane tells its viewers is passed on.
    fn notice(&mut self, mut notice: Notice) -> Option<()> {
        let host = self.host.number;
        match &mut notice {
            Notice::Driver { pane, driver } => {
                *pane = pane.on(host);
                let watch = self.watches.get_mut(pane)?;
                watch.fit.take_if(|_| *driver == Driver::Dismissed);
            }
            Notice::TakenOver { pane, .. } => {
                *pane = pane.on(host);
                self.watches.get_mut(pane)?.fit = None;
            }
            Notice::Clipboard { pane, .. } => {
                *pane = pane.on(host);
                self.watches.get(pane)?.fit?;
            }
            Notice::Refused { pane, message } => {
                (*pane, *message) = (pane.map(|pane| pane.on(host)), ids::retold(message, host));
            }
            _ => return None,
        }
        self.viewer.tell(notice);
        Some(())
    }
}

async fn send(socket: &mut Socket, mut request: Request) -> Result<()> {
    request.pane_mut().into_iter().for_each(|pane| *pane = pane.on(0));
    Ok(timeout(PATIENCE, socket.send(Message::binary(postcard::to_stdvec(&request)?))).await??)
}

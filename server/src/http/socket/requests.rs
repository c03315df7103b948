//! Carries out what a client asks for on its WebSocket.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use overpane_agents::machine::has_key;
use overpane_base::Error;
use overpane_keeper::protocol::{Answer, Query};
use overpane_shared::pane::PaneId;
use overpane_shared::people::Person;
use overpane_shared::socket::{FASTEST_MS, MAX_INPUT, Notice, Request, Rows};
use tokio::time::Instant;

use super::outbox::Outbox;
use super::presence::Seat;
use super::rights;
use crate::hosts::Taps;
use crate::http::App;
use crate::http::guard::insist;
use crate::panes::Handle;
use crate::panes::viewers::Viewer;
use crate::people::Visibility;

/// Input older than this was held up by a stalled link, and its sender has long stopped expecting it.
const MAX_INPUT_AGE_MS: u64 = 3000;

/// A large paste may take longer, at this many bytes a millisecond, and so may the keys behind it.
const SLOWEST_LINK: u64 = 20;

const MAX_OPEN_QUERIES: usize = 1024;

/// Counts the open sockets, and those with a person there.
#[derive(Default)]
pub struct Audience {
    connected: AtomicUsize,
    present: AtomicUsize,
}

impl Audience {
    pub fn count(&self) -> (usize, usize) {
        (self.connected.load(Ordering::Relaxed), self.present.load(Ordering::Relaxed))
    }
}

pub struct Client {
    pub app: Arc<App>,
    pub viewer: Arc<Viewer>,
    pub visibility: Visibility,
    pub seat: Seat,
    pub outbox: Outbox,
    pub answers: FuturesUnordered<BoxFuture<'static, Option<Rows>>>,
    taps: Taps,
    /// Until when, on the server's clock, late input may be put down to a large paste.
    paste_excuse: u64,
}

impl Client {
    pub fn new(app: Arc<App>, person: Person) -> Self {
        app.audience.connected.fetch_add(1, Ordering::Relaxed);
        let (visibility, (outbox, answers, taps)) =
            (Visibility::new(&person, &app.panes), Default::default());
        let viewer = Arc::new(Viewer::new(person));
        Self {
            seat: app.presence.seat(viewer.clone()),
            app,
            viewer,
            visibility,
            outbox,
            answers,
            taps,
            paste_excuse: 0,
        }
    }

    pub fn handle(&mut self, bytes: &[u8]) {
        match postcard::from_bytes(bytes) {
            Ok(request) => {
                if let Err(error) = self.carry_out(request) {
                    self.viewer.refuse(None, error);
                }
            }
            Err(error) => self.viewer.refuse(None, format!("a request was malformed: {error}")),
        }
    }

    fn carry_out(&mut self, request: Request) -> Result<(), Error> {
        let (right, pane) = rights::needed(&request);
        if let Err(refusal) = insist(&self.viewer.person, right) {
            self.viewer.refuse(pane, format!("Not allowed: {}.", refusal.1));
            return Ok(());
        }
        if let Some(pane) = pane.filter(|pane| !self.visibility.reaches(*pane)) {
            return Err(Error::NoPane(pane.to_string()));
        }
        let remote = pane.filter(|pane| pane.host() != 0);
        match request {
            Request::Watch { pane, interval_ms } => {
                match remote {
                    Some(_) => self.relay(pane, request)?,
                    None => self.pane(pane)?.watch(&self.viewer, interval_ms),
                }
                self.outbox.watch(pane, interval_ms, Instant::now());
                self.seat.set_watching(pane, interval_ms <= FASTEST_MS);
            }
            Request::Unwatch { pane } => self.unwatch(pane),
            Request::Ack => self.outbox.acknowledge(),
            Request::Input { pane, bytes, .. } if bytes.len() > MAX_INPUT => {
                self.viewer
                    .refuse(Some(pane), "Not sent: one paste may take 8 MiB at most. Drop it as a file.");
            }
            Request::Input { pane, at, bytes } => {
                let now = self.app.clock();
                self.paste_excuse = self.paste_excuse.max(at.min(now) + bytes.len() as u64 / SLOWEST_LINK);
                if now > self.paste_excuse + MAX_INPUT_AGE_MS {
                    self.viewer
                        .refuse(Some(pane), "Keys typed while the connection was stalled were not sent.");
                } else {
                    if has_key(&bytes) {
                        self.seat.typed(pane);
                    }
                    match remote {
                        Some(_) => self.relay(pane, Request::Input { pane, at, bytes })?,
                        None => self.pane(pane)?.type_in(&self.viewer, bytes),
                    }
                }
            }
            _ if let Some(pane) = remote => self.relay(pane, request)?,
            Request::Drive { pane, fit } => self.pane(pane)?.drive(&self.viewer, fit, false),
            Request::TakeOver { pane, fit } => self.pane(pane)?.drive(&self.viewer, fit, true),
            Request::Focus { pane } => self.seat.change(|own| own.focus = pane),
            Request::History { pane, range } => {
                self.ask(pane, Query::History(range), move |answer| match answer {
                    Answer::History(history) => Some(Rows::History { pane, history }),
                    _ => None,
                })?
            }
            Request::Search { pane, id, search } => {
                self.ask(pane, Query::Search(search), move |answer| match answer {
                    Answer::Found(found) => Some(Rows::Found { pane, id, result: Ok(found) }),
                    Answer::Refused(reason) => Some(Rows::Found { pane, id, result: Err(reason) }),
                    _ => None,
                })?
            }
            Request::Locate { pane, locate } => {
                self.ask(pane, Query::Locate(locate), move |answer| match answer {
                    Answer::Located(located) => Some(Rows::Located { pane, located }),
                    _ => None,
                })?
            }
            Request::Presence { present } => self.set_present(present),
            Request::Ping => self.viewer.tell(Notice::Beat { now: self.app.clock() }),
            Request::Pong => {}
        }
        Ok(())
    }

    pub fn unwatch(&mut self, pane: PaneId) {
        self.outbox.unwatch(pane);
        self.seat.set_watching(pane, false);
        if let Some(handle) = self.app.panes.get(pane) {
            handle.unwatch(&self.viewer);
        }
        self.taps.pass(Some(pane.host()), Request::Unwatch { pane });
    }

    fn relay(&mut self, pane: PaneId, request: Request) -> Result<(), Error> {
        self.taps.send(&self.app.hosts, &self.viewer, pane, request)
    }

    fn ask(
        &self,
        pane: PaneId,
        query: Query,
        wrap: impl FnOnce(Answer) -> Option<Rows> + Send + 'static,
    ) -> Result<(), Error> {
        if self.answers.len() >= MAX_OPEN_QUERIES {
            return Err(Error::Invalid("too many requests for history are open at once".to_owned()));
        }
        let (handle, viewer) = (self.pane(pane)?, self.viewer.clone());
        let answer = async move {
            wrap(handle.ask(query).await.map_err(|error| viewer.refuse(Some(pane), error)).ok()?)
        };
        self.answers.push(answer.boxed());
        Ok(())
    }

    fn pane(&self, id: PaneId) -> Result<Handle, Error> {
        self.app.panes.get(id).ok_or_else(|| Error::NoPane(id.to_string()))
    }

    fn set_present(&mut self, present: bool) {
        self.seat.change(|own| own.present = present);
        let count = &self.app.audience.present;
        match (self.viewer.present.swap(present, Ordering::Relaxed), present) {
            (false, true) => drop(count.fetch_add(1, Ordering::Relaxed)),
            (true, false) => drop(count.fetch_sub(1, Ordering::Relaxed)),
            _ => return,
        }
        self.taps.pass(None, Request::Presence { present });
        self.app.alerts.note_presence(&self.viewer.person.name, present);
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let watched: Vec<PaneId> = self.outbox.watched().collect();
        watched.into_iter().for_each(|pane| self.unwatch(pane));
        self.set_present(false);
        self.app.audience.connected.fetch_sub(1, Ordering::Relaxed);
    }
}

//! The WebSocket: one per page, for events and any number of panes.

mod outbox;
mod presence;
mod requests;
mod rights;

use std::collections::BTreeSet;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use axum::Extension;
use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use futures_util::{FutureExt, StreamExt, TryStreamExt};
use overpane_base::home::user_home;
use overpane_shared::pane::{Event, Happening, PaneId};
use overpane_shared::people::Right;
use overpane_shared::routes::queries::AfterQuery;
use overpane_shared::socket::{BEAT_MS, Hello, MAX_INPUT, Notice, PROTOCOL};
pub use presence::Presence;
pub use requests::Audience;
use requests::Client;
use tokio::sync::watch;
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep_until, timeout};
use tokio_tungstenite::tungstenite::Error::Capacity;
use tokio_tungstenite::tungstenite::error::CapacityError::MessageTooLong;

use super::error::Query;
use super::openapi::{Prepared, Upgraded};
use super::{App, BUILD, Shared, bodies};
use crate::connections::Stay;
use crate::people::Access;
use crate::preview::Target;

const BEAT: Duration = Duration::from_millis(BEAT_MS as u64);
const SILENCE: Duration = BEAT.saturating_mul(6);

/// From a person who cannot paste.
const MAX_WATCHER_MESSAGE: usize = 64 << 10;

pub async fn upgrade(
    State(app): Shared,
    Extension(access): Extension<Access>,
    Extension(stay): Extension<Arc<Stay>>,
    Query(resume): Query<AfterQuery>,
    upgrade: WebSocketUpgrade,
) -> Prepared<Upgraded> {
    let most = if access.person.may(Right::Operate) { MAX_INPUT * 2 } else { MAX_WATCHER_MESSAGE };
    // The read buffer is cleared for each read, so a large one would cost every key.
    let upgrade =
        upgrade.protocols([PROTOCOL]).max_message_size(most).max_frame_size(most).read_buffer_size(8 << 10);
    Prepared::new(upgrade.on_upgrade(move |socket| async move {
        let conversation =
            converse(Client::new(app, access.person), Wire(socket), resume.after, access.is_from_hub);
        let ended = tokio::select! {
            biased;
            () = access.revoked.cancelled() => Err(anyhow!("its sign-in was revoked")),
            () = stay.evicted() => Err(anyhow!("too many connections are open")),
            ended = conversation => ended,
        };
        if let Err(error) = ended {
            tracing::debug!("a WebSocket ended: {error:#}");
        }
    }))
}

/// A hub has the panes and the events from its feed, and wants only terminals here.
async fn converse(mut client: Client, mut wire: Wire, after: Option<String>, is_hub: bool) -> Result<()> {
    let (app, viewer) = (client.app.clone(), client.viewer.clone());
    let (mut changes, mut problems) = (app.panes.subscribe(), app.services.problems.subscribe());
    let (mut hosts, mut told_hosts) = (app.hosts.subscribe(), Vec::new());
    hosts.mark_changed();
    let hello = hello(&mut client, after).await?;
    let events = app.panes.clone().follow(Some(hello.cursor.clone()));
    let mut events = pin!(events.and_then(|event| after_its_pane(&app, event).map(Ok)));
    wire.notice(&Notice::Hello(hello)).await?;
    let mut beats = interval_at(Instant::now() + BEAT, BEAT);
    beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut heard = Instant::now();
    let mut projects =
        (viewer.person.may(Right::Operate) && !is_hub).then(|| app.hosts.watch_projects(&app.workspace));
    let mut ports = (viewer.person.may(Right::ReadHistory) && !is_hub).then(|| app.previews.subscribe());
    let mut told_ports = Vec::new();

    loop {
        let frame_due = client.outbox.due();
        tokio::select! {
            biased;
            message = wire.0.recv() => {
                heard = Instant::now();
                match wire.checked(message.transpose()).await? {
                    None | Some(Message::Close(_)) => return Ok(()),
                    Some(Message::Binary(bytes)) => client.handle(&bytes),
                    Some(Message::Text(_)) => viewer.refuse(None, "a request was malformed: requests are binary"),
                    Some(Message::Ping(_) | Message::Pong(_)) => {}
                }
            }
            // One that has missed changes is dropped, and gets them all with its next hello.
            changed = changes.recv() => {
                if let Some(notice) = describe(&mut client, changed?).filter(|_| !is_hub) {
                    wire.notice(&notice).await?;
                }
            }
            event = events.next(), if !is_hub => {
                let Some(event) = event.transpose()? else { bail!("the event log ended") };
                if let Some(event) = client.visibility.event(event) {
                    wire.notice(&Notice::Event(event)).await?;
                }
            }
            _ = problems.changed() => wire.notice(&Notice::Problems(client.visibility.problems(&app.services.problems))).await?,
            Some(all) = async { Some(projects.as_mut()?.next().await) } => wire.notice(&Notice::Projects(all)).await?,
            _ = hosts.changed(), if !is_hub => {
                if std::mem::replace(&mut told_hosts, app.hosts.list(&viewer.person)) != told_hosts {
                    wire.notice(&Notice::Hosts(told_hosts.clone())).await?;
                }
            }
            Some(all) = async { next_ports(ports.as_mut()?).await } => {
                let mut allowed = app.previews.allowed(&all, &viewer.person);
                allowed.retain(|it| client.visibility.reaches(it.pane));
                if std::mem::replace(&mut told_ports, allowed) != told_ports {
                    wire.notice(&Notice::Ports(told_ports.clone())).await?;
                }
            }
            _ = beats.tick() => {
                ensure!(heard.elapsed() < SILENCE, "the client went silent");
                wire.notice(&Notice::Beat { now: app.clock() }).await?;
            }
            mail = viewer.take() => {
                for notice in mail.notices {
                    client.seat.overhear(&notice);
                    wire.notice(&notice).await?;
                }
                for rows in mail.answers {
                    wire.send(Message::binary(postcard::to_stdvec(&rows)?)).await?;
                }
                mail.screens.into_iter().for_each(|(pane, screen)| client.outbox.offer(pane, screen));
            }
            () = client.seat.stirred() => {
                if let Some(notice) = client.seat.news(&mut client.visibility) {
                    wire.notice(&notice).await?;
                }
            }
            Some(answer) = client.answers.next() => {
                if let Some(rows) = answer {
                    wire.send(Message::binary(postcard::to_stdvec(&rows)?)).await?;
                }
            }
            () = async { sleep_until(frame_due.unwrap_or(heard)).await }, if frame_due.is_some() => {}
        }
        while let Some(frame) = client.outbox.take(Instant::now()) {
            wire.send(Message::binary(frame)).await?;
        }
    }
}

async fn next_ports(ports: &mut watch::Receiver<BTreeSet<Target>>) -> Option<BTreeSet<Target>> {
    ports.changed().await.ok().map(|()| ports.borrow_and_update().clone())
}

/// A page makes a notification from an alert and its pane, so the change of the pane must be on its way first. Changes
/// are sent before events whenever both are ready.
async fn after_its_pane(app: &App, event: Event) -> Event {
    if let (Some(pane), Happening::Alert { .. } | Happening::Stopped { .. } | Happening::Assigned { .. }) =
        (event.pane, &event.what)
    {
        app.panes.settled(pane).await;
    }
    event
}

async fn hello(client: &mut Client, after: Option<String>) -> Result<Hello> {
    let Client { app, viewer, visibility, .. } = client;
    let store = &app.services.store;
    Ok(Hello {
        build: BUILD.to_owned(),
        cursor: match after {
            Some(after) => after,
            None => store.cursor().await?,
        },
        layout: store.layout(viewer.person.name.clone()).await?,
        now: app.clock(),
        panes: visibility.all(),
        appearance: app.services.config.appearance(),
        home: if viewer.person.may(Right::ReadScreens) {
            user_home().to_string_lossy().into_owned()
        } else {
            String::new()
        },
        problems: visibility.problems(&app.services.problems),
        you: viewer.person.clone(),
    })
}

fn describe(client: &mut Client, pane: PaneId) -> Option<Notice> {
    match client.app.panes.info(pane) {
        Some(pane) => client.visibility.pane(pane).map(|pane| Notice::Pane(pane.into())),
        None => {
            client.unwatch(pane);
            client.visibility.reaches(pane).then_some(Notice::Gone { pane })
        }
    }
}

struct Wire(WebSocket);

impl Wire {
    /// Nothing can be read after a message that is too large, so its sender is told why the socket closes.
    async fn checked<T>(&mut self, received: Result<T, axum::Error>) -> Result<T> {
        let error = match received {
            Ok(message) => return Ok(message),
            Err(error) => error.into_inner(),
        };
        if let Some(Capacity(MessageTooLong { max_size, .. })) = error.downcast_ref() {
            let message = format!("Not sent: a message may take {} at most.", bodies::in_units(*max_size));
            self.notice(&Notice::Refused { pane: None, message }).await?;
        }
        Err(anyhow!(error))
    }

    async fn notice(&mut self, notice: &Notice) -> Result<()> {
        self.send(Message::text(serde_json::to_string(notice)?)).await
    }

    async fn send(&mut self, message: Message) -> Result<()> {
        Ok(timeout(SILENCE, self.0.send(message)).await??)
    }
}

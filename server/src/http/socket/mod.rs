//! The WebSocket: one per page, for events and any number of panes.

mod outbox;
mod requests;

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use futures_util::StreamExt;
use overpane_shared::pane::PaneId;
use overpane_shared::socket::{BEAT_MS, Hello, MAX_INPUT, Notice, PROTOCOL};
pub use requests::Audience;
use requests::Client;
use serde::Deserialize;
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep_until, timeout};

use super::error::Query;
use super::server::LAYOUT;
use super::{App, BUILD, Shared};
use crate::home::user_home;

const BEAT: Duration = Duration::from_millis(BEAT_MS as u64);
const SILENCE: Duration = BEAT.saturating_mul(6);

#[derive(Deserialize)]
pub struct Resume {
    after: Option<String>,
}

pub async fn upgrade(
    State(app): Shared,
    Query(resume): Query<Resume>,
    upgrade: WebSocketUpgrade,
) -> Response {
    // The read buffer is cleared for each read, so a large one would cost every key.
    let upgrade = upgrade.protocols([PROTOCOL]).max_message_size(MAX_INPUT * 2).read_buffer_size(8 << 10);
    upgrade.on_upgrade(|socket| async move {
        if let Err(error) = converse(app, Wire(socket), resume.after).await {
            tracing::debug!("a WebSocket ended: {error:#}");
        }
    })
}

async fn converse(app: Arc<App>, mut wire: Wire, after: Option<String>) -> Result<()> {
    let mut client = Client::new(app.clone());
    let viewer = client.viewer.clone();
    let (mut changes, mut problems) = (app.panes.subscribe(), app.panes.problems.subscribe());
    let hello = hello(&app, after).await?;
    let mut events = pin!(app.panes.clone().follow(Some(hello.cursor.clone())));
    wire.notice(&Notice::Hello(hello)).await?;
    let mut beats = interval_at(Instant::now() + BEAT, BEAT);
    beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut heard = Instant::now();

    loop {
        let frame_due = client.outbox.due();
        tokio::select! {
            biased;
            message = wire.0.recv() => {
                heard = Instant::now();
                match message.transpose()? {
                    None | Some(Message::Close(_)) => return Ok(()),
                    Some(Message::Binary(bytes)) => client.handle(&bytes),
                    Some(Message::Text(_)) => viewer.refuse(None, "a request was malformed: requests are binary"),
                    Some(Message::Ping(_) | Message::Pong(_)) => {}
                }
            }
            // One that has missed changes is dropped, and gets them all with its next hello.
            changed = changes.recv() => wire.notice(&describe(&mut client, changed?)).await?,
            event = events.next() => {
                let Some(event) = event.transpose()? else { bail!("the event log ended") };
                wire.notice(&Notice::Event(event)).await?;
            }
            _ = problems.changed() => wire.notice(&Notice::Problems(app.panes.problems.list())).await?,
            _ = beats.tick() => {
                ensure!(heard.elapsed() < SILENCE, "the client went silent");
                wire.notice(&Notice::Beat { now: app.clock() }).await?;
            }
            mail = viewer.take() => {
                for notice in mail.notices {
                    wire.notice(&notice).await?;
                }
                mail.screens.into_iter().for_each(|(pane, screen)| client.outbox.offer(pane, screen));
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

async fn hello(app: &App, after: Option<String>) -> Result<Hello> {
    let store = &app.panes.store;
    Ok(Hello {
        build: BUILD.to_owned(),
        cursor: match after {
            Some(after) => after,
            None => store.cursor().await?,
        },
        layout: store.setting(LAYOUT).await?,
        now: app.clock(),
        panes: app.panes.all().iter().map(|pane| pane.info()).collect(),
        appearance: app.panes.config.appearance(),
        home: user_home().to_string_lossy().into_owned(),
        problems: app.panes.problems.list(),
    })
}

fn describe(client: &mut Client, pane: PaneId) -> Notice {
    match client.app.panes.get(pane) {
        Some(handle) => Notice::Pane(handle.info().into()),
        None => {
            client.unwatch(pane);
            Notice::Gone { pane }
        }
    }
}

struct Wire(WebSocket);

impl Wire {
    async fn notice(&mut self, notice: &Notice) -> Result<()> {
        self.send(Message::text(serde_json::to_string(notice)?)).await
    }

    async fn send(&mut self, message: Message) -> Result<()> {
        Ok(timeout(SILENCE, self.0.send(message)).await??)
    }
}

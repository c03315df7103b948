//! What a host tells its hub unasked: its own panes, projects and events. This is the host's side.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::Result;
use axum::extract::ws::{Message, WebSocket};
use overpane_base::home::user_home;
use overpane_shared::api::Events;
use overpane_shared::hosts::Mirrored;
use overpane_shared::pane::{Event, Happening, Pane, PaneId};
use overpane_shared::workspace::Project;
use overpane_store::Store;
use overpane_workspace::Workspace;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::{Instant, sleep_until};

use super::ids::Schema;
use crate::panes::Panes;
use crate::panes::log::PAGE;

/// Changes that come faster than this share a report.
const SPACING: Duration = Duration::from_millis(25);

/// Its panes are at least as new as its events.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// Names the state folder.
    pub instance: String,
    pub home: String,
    /// All that there are.
    pub panes: Vec<PaneId>,
    /// Those that differ from what the last report said.
    pub changed: Vec<Mirrored>,
    /// Null if they are as before.
    pub projects: Option<Vec<Project>>,
    /// Events are missing before these.
    pub gap: bool,
    pub events: Vec<Event>,
    pub cursor: String,
    /// The last number that the hub sent. All that happened before it has now been reported.
    pub synced: u64,
}

impl Report {
    pub fn schema() -> Schema<'static> {
        static DOCUMENT: LazyLock<Value> = LazyLock::new(|| schemars::schema_for!(Report).to_value());
        Schema { document: &DOCUMENT, at: &DOCUMENT }
    }
}

/// All that a hub says on the feed.
#[derive(Serialize, Deserialize)]
pub struct Wish {
    /// To be repeated in [`Report::synced`].
    pub asked: u64,
    /// A page is open, so tasks should be kept measured.
    pub looks: bool,
}

/// With no cursor it begins at the end of the log. It says nothing of this server's own hosts.
pub async fn feed(
    store: &Store,
    panes: &Arc<Panes>,
    workspace: &Arc<Workspace>,
    mut socket: WebSocket,
    after: Option<String>,
) -> Result<()> {
    let (mut changes, mut written) = (panes.subscribe(), store.subscribe());
    let instance = store.setting("instance").await?.unwrap_or_default();
    let mut cursor = if let Some(after) = after { after } else { store.cursor().await? };
    let (mut told, mut told_synced) = (BTreeMap::<PaneId, Pane>::new(), None);
    let (mut asked, mut synced) = (0, 0);
    let (mut listing, mut lookout) = (workspace.changes(), None);
    let mut told_projects = None;
    loop {
        changes = changes.resubscribe();
        written.mark_unchanged();
        let Events { mut events, more } = panes.events(Some(cursor.clone()), PAGE).await?;
        cursor = events.last().map_or(cursor, |last| last.cursor.clone());
        let gap = events.first().is_some_and(|first| matches!(first.what, Happening::Gap { .. }));
        events.retain(|event| event.pane.is_some_and(|pane| pane.host() == 0));
        synced = if more { synced } else { asked };
        let now: BTreeMap<_, _> = panes.list().await.into_iter().map(|pane| (pane.id, pane)).collect();
        let changed = now.values().filter(|pane| told.get(&pane.id) != Some(pane));
        let mirrored =
            |pane: &Pane| Mirrored { pane: pane.clone(), seen: pane.seen_by.clone().into_iter().collect() };
        let projects = Some(listing.borrow_and_update().clone());
        let projects = projects.filter(|now| told_projects.replace(now.clone()).as_ref() != Some(now));
        if gap || !events.is_empty() || now != told || projects.is_some() || told_synced != Some(synced) {
            let report = Report {
                instance: instance.clone(),
                home: user_home().to_string_lossy().into_owned(),
                panes: now.keys().copied().collect(),
                changed: changed.map(mirrored).collect(),
                projects,
                gap,
                events,
                cursor: cursor.clone(),
                synced,
            };
            socket.send(Message::text(serde_json::to_string(&report)?)).await?;
            (told, told_synced) = (now, Some(synced));
        }
        let next = Instant::now() + SPACING;
        let news = async {
            tokio::select! {
                _ = changes.recv() => {}
                _ = written.changed() => {}
                _ = listing.changed() => {}
            }
            sleep_until(next).await;
        };
        tokio::select! {
            () = async {}, if more => {}
            () = news => {}
            message = socket.recv() => match message.transpose()? {
                Some(Message::Text(text)) => {
                    let wish: Wish = serde_json::from_str(&text)?;
                    asked = wish.asked;
                    lookout = wish.looks.then(|| lookout.take().unwrap_or_else(|| workspace.subscribe()));
                }
                _ => return Ok(()),
            },
        }
    }
}

//! Reads the event log for clients, with a gap and a snapshot wherever it cannot go on from their cursor.

use std::sync::Arc;

use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use overpane_base::{clock, secrets};
use overpane_shared::api::Events;
use overpane_shared::pane::{Event, Happening};
use overpane_store::{Page, StoreError};

use super::Panes;

pub const PAGE: u32 = 500;

impl Panes {
    pub async fn events(&self, after: Option<String>, limit: u32) -> Result<Events, StoreError> {
        if let Page::Events(mut events) = self.services.store.events(after, limit + 1).await? {
            let more = events.len() > limit as usize;
            events.truncate(limit as usize);
            return Ok(Events { events, more });
        }
        // The cursor first: an event that comes meanwhile is then seen twice, not never.
        let now = self.services.store.cursor().await?;
        let panes = self.everywhere().await;
        let unique = secrets::random::<6>();
        let event = |cursor, what| Event { cursor, at: clock::now(), pane: None, what };
        let reason = "the cursor is older than the events that are kept, or from another database".to_owned();
        // The gap's own cursor is in no log, so a client that stops there gets the gap again.
        let gap = event(format!("gap.{unique}"), Happening::Gap { reason });
        Ok(Events {
            events: vec![gap, event(format!("{now}.{unique}"), Happening::Snapshot { panes })],
            more: false,
        })
    }

    /// Every event from the cursor on, for ever. It reads from the database at its reader's pace, so a slow
    /// reader costs no memory, and one that falls behind what is kept meets a gap.
    pub fn follow(
        self: Arc<Self>,
        after: Option<String>,
    ) -> impl Stream<Item = Result<Event, StoreError>> + Send {
        let written = self.services.store.subscribe();
        let pages =
            stream::try_unfold((self, after, written), |(panes, mut after, mut written)| async move {
                loop {
                    written.mark_unchanged();
                    let end = panes.services.store.cursor().await?;
                    let Events { events, .. } = panes.events(after.clone(), PAGE).await?;
                    if let Some(last) = events.last() {
                        let after = Some(last.cursor.clone());
                        return Ok::<_, StoreError>(Some((
                            stream::iter(events).map(Ok),
                            (panes, after, written),
                        )));
                    }
                    after.get_or_insert(end);
                    let _ = written.changed().await;
                }
            });
        pages.try_flatten()
    }
}

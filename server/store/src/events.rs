//! The event log's table.
//!
//! A cursor is `RUN-SEQ`: the server run that wrote the event, and its row. It is good only while that very
//! row is there, so one from pruned history or from another database is noticed. Anything after a `.` is
//! ignored, which lets a snapshot have a cursor of its own.

use overpane_base::clock;
use overpane_shared::pane::{Event, Happening, PaneId};
use rusqlite::{Connection, OptionalExtension, Params};

use super::{Store, StoreError, json, to_json};

/// The place before the first event.
const START: &str = "start";

pub enum Page {
    Events(Vec<Event>),
    /// The log does not reach back to the cursor.
    Gap,
}

impl Store {
    pub(super) fn append(&self, db: &Connection, pane: PaneId, what: &Happening) -> rusqlite::Result<()> {
        self.append_at(db, &clock::now(), Some(pane), what)
    }

    pub(super) fn append_at(
        &self,
        db: &Connection,
        at: &str,
        pane: Option<PaneId>,
        what: &Happening,
    ) -> rusqlite::Result<()> {
        let insert = "INSERT INTO events (run, at, pane, what) VALUES (?, ?, ?, ?)";
        db.prepare_cached(insert)?.execute((&self.0.run, at, pane.map(|pane| pane.0), to_json(what)?))?;
        let oldest_dropped = db.last_insert_rowid() - i64::from(self.0.events_kept);
        db.prepare_cached("DELETE FROM events WHERE seq <= ?")?.execute([oldest_dropped]).map(drop)
    }

    /// The place after the last event.
    pub async fn cursor(&self) -> Result<String, StoreError> {
        self.read(last_cursor).await
    }

    /// The place after the writes that have been asked for, and before any that are asked for later.
    pub fn cursor_between_writes(&self) -> impl Future<Output = Result<String, StoreError>> + use<> {
        let (store, in_order) = (self.clone(), self.write(last_cursor));
        // It fails with the writes of its group, whose events are then in no log.
        async move {
            match in_order.await {
                Err(_) => store.cursor().await,
                cursor => cursor,
            }
        }
    }

    /// From the oldest that is kept, if there is no cursor.
    pub async fn events(&self, after: Option<String>, limit: u32) -> Result<Page, StoreError> {
        self.read(move |db| {
            let Some(seq) = after.map_or(Ok(Some(0)), |cursor| locate(db, &cursor))? else {
                return Ok(Page::Gap);
            };
            read_events(db, "seq > ? ORDER BY seq LIMIT ?", (seq, limit)).map(Page::Events)
        })
        .await
    }

    /// All that is kept of panes' and agents' comings, states and goings. With it, the time of the oldest
    /// event, if older ones were dropped.
    pub async fn lives(&self) -> Result<(Vec<Event>, Option<String>), StoreError> {
        self.read(|db| {
            let which =
                "what ->> 'type' IN ('state', 'launched', 'renamed', 'exited', 'dormant', 'removed', 'host')";
            let oldest = "SELECT at FROM events WHERE seq > 1 AND seq = (SELECT min(seq) FROM events)";
            let kept_from = db.query_row(oldest, [], |row| row.get(0)).optional()?;
            Ok((read_events(db, &format!("{which} ORDER BY seq"), [])?, kept_from))
        })
        .await
    }

    /// The events that name who did them, newest first, from before a cursor if there is one.
    pub async fn audit(&self, before: Option<String>, limit: u32) -> Result<Vec<Event>, StoreError> {
        self.read(move |db| {
            let seq = before.map_or(Ok(Some(i64::MAX)), |cursor| locate(db, &cursor))?;
            read_events(db, "seq < ? AND what ->> 'by' IS NOT NULL ORDER BY seq DESC LIMIT ?", (seq, limit))
        })
        .await
    }
}

fn last_cursor(db: &Connection) -> rusqlite::Result<String> {
    let query = "SELECT run || '-' || seq FROM events ORDER BY seq DESC LIMIT 1";
    Ok(db.query_row(query, [], |row| row.get(0)).optional()?.unwrap_or_else(|| START.to_owned()))
}

fn read_events(db: &Connection, which: &str, values: impl Params) -> rusqlite::Result<Vec<Event>> {
    let mut query =
        db.prepare_cached(&format!("SELECT run || '-' || seq, at, pane, what FROM events WHERE {which}"))?;
    let events = query.query_map(values, |row| {
        let pane = row.get::<_, Option<u32>>(2)?.map(PaneId);
        Ok(Event { cursor: row.get(0)?, at: row.get(1)?, pane, what: json(row, "what")? })
    })?;
    events.collect()
}

fn locate(db: &Connection, cursor: &str) -> rusqlite::Result<Option<i64>> {
    let cursor = cursor.split('.').next().unwrap_or_default();
    if cursor == START {
        let oldest: Option<i64> = db.query_row("SELECT min(seq) FROM events", [], |row| row.get(0))?;
        return Ok(oldest.is_none_or(|oldest| oldest == 1).then_some(0));
    }
    let (run, seq) = cursor.split_once('-').unwrap_or_default();
    let place = (run, seq.parse::<i64>().ok());
    db.prepare_cached("SELECT seq FROM events WHERE run = ? AND seq = ?")?
        .query_row(place, |row| row.get(0))
        .optional()
}

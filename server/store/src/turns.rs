//! Each agent's prompts and answers, since full-screen agents leave no history on their terminal.

use overpane_shared::agent::{Turn, TurnChange, TurnStep};
use overpane_shared::inbox::Exchange;
use overpane_shared::pane::PaneId;
use rusqlite::Connection;

use super::{Store, StoreError};

const TURNS_KEPT: u32 = 1000;

pub(super) fn apply(db: &Connection, pane: PaneId, change: &TurnChange) -> rusqlite::Result<()> {
    const LAST: &str = "id = (SELECT max(id) FROM turns WHERE pane = ?1 AND entry = ?2)";
    let (pane, entry) = (pane.0, change.entry as i64);
    match &change.step {
        TurnStep::Began(prompt) => {
            let insert = "INSERT INTO turns (pane, entry, kind, prompt, began_at) VALUES (?, ?, ?, ?, ?)";
            db.execute(insert, (pane, entry, &change.kind, prompt, &change.at))?;
            let oldest_dropped = "SELECT id FROM turns WHERE pane = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2";
            db.execute(
                &format!("DELETE FROM turns WHERE pane = ?1 AND id <= ({oldest_dropped})"),
                (pane, TURNS_KEPT),
            )
        }
        TurnStep::Prompt(prompt) => {
            let joined = "prompt = coalesce(prompt || char(10, 10), '') || ?3";
            db.execute(&format!("UPDATE turns SET {joined} WHERE {LAST}"), (pane, entry, prompt))
        }
        TurnStep::Ended(answer) => {
            let ended = "answer = coalesce(?3, answer), ended_at = ?4";
            db.execute(&format!("UPDATE turns SET {ended} WHERE {LAST}"), (pane, entry, answer, &change.at))
        }
    }
    .map(drop)
}

impl Store {
    /// Oldest first: those whose prompt or answer holds `search`, in any case.
    pub async fn turns(&self, pane: PaneId, search: String) -> Result<Vec<Turn>, StoreError> {
        let search = search.to_lowercase();
        self.read(move |db| {
            let query = "SELECT id, entry, kind, prompt, answer, began_at, ended_at FROM turns WHERE pane = ? ORDER BY id";
            let mut turns: Vec<Turn> = (db.prepare(query)?)
                .query_map([pane.0], |row| {
                    Ok(Turn {
                        id: row.get::<_, i64>(0)? as u64,
                        entry: row.get::<_, i64>(1)? as u64,
                        kind: row.get(2)?,
                        prompt: row.get(3)?,
                        answer: row.get(4)?,
                        began_at: row.get(5)?,
                        ended_at: row.get(6)?,
                    })
                })?
                .collect::<Result<_, _>>()?;
            let holds = |text: &Option<String>| text.as_deref().unwrap_or_default().to_lowercase().contains(&search);
            turns.retain(|turn| holds(&turn.prompt) || holds(&turn.answer));
            Ok(turns)
        })
        .await
    }

    /// The last ones that have ended since a time, oldest first, each text cut to `longest` characters.
    pub async fn exchanges(
        &self,
        pane: PaneId,
        since: String,
        most: u32,
        longest: u32,
    ) -> Result<Vec<Exchange>, StoreError> {
        self.read(move |db| {
            let mut query = db.prepare_cached(
                "SELECT substr(prompt, 1, ?4), substr(answer, 1, ?4) FROM turns WHERE id IN
                 (SELECT id FROM turns WHERE pane = ?1 AND ended_at > ?2 ORDER BY id DESC LIMIT ?3) ORDER BY id",
            )?;
            let exchange = |row: &rusqlite::Row<'_>| Ok(Exchange { prompt: row.get(0)?, answer: row.get(1)? });
            query.query_map((pane.0, since, most, longest), exchange)?.collect()
        })
        .await
    }
}

//! Reads entries back, a page at a time.

use std::collections::BTreeSet;

use overpane_base::clock;
use overpane_shared::conversation::{Entry, MAX_ENTRIES, Page, Role, ToolCall, TurnSummary};
use overpane_shared::pane::PaneId;
use overpane_shared::routes::queries::ConversationQuery;
use overpane_shared::usage::Usage;
use rusqlite::Row;

use super::{Index, Result, SUMS, counts, number, signed, variant};
use crate::Prices;

const USUAL_ENTRIES: u32 = 50;

/// A page ends early once its texts take this many bytes.
const MAX_PAGE: usize = 2 << 20;

impl Index {
    pub fn page(&self, pane: PaneId, query: &ConversationQuery, prices: &Prices) -> Result<Page> {
        let progress = self.progress(pane)?;
        let mut page =
            Page { revision: Some(progress.revision), skipped: progress.skipped, ..Page::default() };
        if let Some(after) = query.after {
            let which = "INDEXED BY entries_by_revision WHERE pane = ?1 AND thread = ?2 AND revision > ?3 ORDER BY id DESC";
            (page.entries, page.is_new_start) = self.entries(which, pane, after, MAX_ENTRIES, query)?;
            // The index has been made anew.
            page.is_new_start |= after > progress.revision;
        }
        if query.after.is_none() || page.is_new_start {
            let which = "WHERE pane = ?1 AND thread = ?2 AND id < ?3 AND NOT is_rewound ORDER BY id DESC";
            let limit = query.limit.unwrap_or(USUAL_ENTRIES).clamp(1, MAX_ENTRIES);
            page.later =
                query.around.map(|around| self.later(pane, around, limit / 2, query)).transpose()?.flatten();
            let before = page.later.or(query.before).unwrap_or(u64::MAX);
            let (entries, has_more) = self.entries(which, pane, before, limit, query)?;
            (page.earlier, page.entries) =
                (entries.first().map(|first| first.id).filter(|_| has_more), entries);
        }
        // A request can be counted after the last entry of its turn.
        let last = query.after.map(|_| [progress.turn.saturating_sub(1), progress.turn]);
        let turns: BTreeSet<u32> =
            page.entries.iter().map(|entry| entry.turn).chain(last.into_iter().flatten()).collect();
        for turn in turns {
            page.turns.extend(self.turn(pane, turn, prices)?);
        }
        Ok(page)
    }

    /// The id of the entry that follows so many after another.
    fn later(&self, pane: PaneId, id: u64, count: u32, query: &ConversationQuery) -> Result<Option<u64>> {
        let sql = "SELECT id FROM entries WHERE pane = ? AND thread = ? AND id > ? AND NOT is_rewound ORDER BY id LIMIT 1 OFFSET ?";
        self.one(sql, (pane.0, query.subagent.as_deref().unwrap_or_default(), signed(id), count), |row| {
            number(row, 0)
        })
    }

    /// Oldest first, and whether earlier ones are left.
    fn entries(
        &self,
        which: &str,
        pane: PaneId,
        bound: u64,
        limit: u32,
        query: &ConversationQuery,
    ) -> Result<(Vec<Entry>, bool)> {
        let mut statement = self.db.prepare_cached(&format!("SELECT * FROM entries {which}"))?;
        let mut rows =
            statement.query((pane.0, query.subagent.as_deref().unwrap_or_default(), signed(bound)))?;
        let (mut entries, mut bytes) = (Vec::new(), 0);
        while let Some(row) = rows.next()? {
            if entries.len() == limit as usize || bytes > MAX_PAGE {
                entries.reverse();
                return Ok((entries, true));
            }
            let entry = self.entry(row, query)?;
            let details =
                entry.tool.iter().flat_map(|tool| [&tool.input, &tool.output, &tool.diff]).flatten();
            bytes += details.chain(&entry.pictures).chain([&entry.text]).map(String::len).sum::<usize>();
            entries.push(entry);
        }
        entries.reverse();
        Ok((entries, false))
    }

    fn entry(&self, row: &Row<'_>, query: &ConversationQuery) -> Result<Entry> {
        let (id, role, picture_count) =
            (row.get::<_, i64>("id")?, variant(row, "role")?, row.get("pictures")?);
        let pictures = match query.pictures && picture_count > 0 {
            true => {
                self.all("SELECT url FROM pictures WHERE entry = ? ORDER BY rowid", [id], |row| row.get(0))?
            }
            false => Vec::new(),
        };
        Ok(Entry {
            id: id as u64,
            turn: row.get("turn")?,
            at: clock::text(number(row, "at")?),
            role,
            text: row.get("text")?,
            tool: (role == Role::Tool).then(|| self.tool(id, row, query.details)).transpose()?,
            picture_count,
            pictures,
            is_rewound: row.get("is_rewound")?,
        })
    }

    fn tool(&self, id: i64, row: &Row<'_>, has_details: bool) -> Result<ToolCall> {
        let sql = "SELECT input, output, diff FROM details WHERE entry = ?";
        let details = has_details.then(|| self.one(sql, [id], |row| row.try_into())).transpose()?.flatten();
        let (input, output, diff) = details.unwrap_or_default();
        let plan: Option<String> = row.get("plan")?;
        Ok(ToolCall {
            name: row.get::<_, Option<String>>("name")?.unwrap_or_default(),
            status: variant(row, "status")?,
            ended_at: row.get::<_, Option<i64>>("ended_at")?.map(|at| clock::text(at as u64)),
            added: row.get("added")?,
            removed: row.get("removed")?,
            plan: plan.and_then(|plan| serde_json::from_str(&plan).ok()).unwrap_or_default(),
            subagent: row.get("subagent")?,
            input,
            output,
            diff,
        })
    }

    fn turn(&self, pane: PaneId, turn: u32, prices: &Prices) -> Result<Option<TurnSummary>> {
        let mut usage = Usage::default();
        let sql = format!(
            "SELECT model, {SUMS} FROM requests INDEXED BY requests_of_turn WHERE pane = ? AND turn = ? GROUP BY model"
        );
        let priced = |row: &Row<'_>| Ok(prices.usage(row.get_ref(0)?.as_str()?, counts(row, 1)?));
        self.all(&sql, (pane.0, turn), priced)?.into_iter().for_each(|each| usage += each);
        self.one(
            "SELECT began_at, ended_at FROM turns WHERE pane = ? AND turn = ? AND turn > 0",
            (pane.0, turn),
            |row| {
                Ok(TurnSummary {
                    turn,
                    began_at: clock::text(number(row, 0)?),
                    ended_at: clock::text(number(row, 1)?),
                    usage,
                })
            },
        )
    }

    /// The start of the last answer of the pane's last turn.
    pub fn latest_words(&self, pane: PaneId) -> Result<Option<String>> {
        let sql = "SELECT iif(role = 'assistant', substr(text, 1, 600), NULL) FROM entries
                   WHERE pane = ? AND thread = '' AND role IN ('user', 'assistant') AND NOT is_rewound ORDER BY id DESC";
        Ok(self.one(sql, [pane.0], |row| row.get(0))?.flatten())
    }

    /// With its time, if no prompt or tool has followed it.
    pub fn last_answer(&self, pane: PaneId) -> Result<Option<(u64, String)>> {
        let sql = "SELECT at, iif(role = 'assistant', text, NULL) FROM entries
                   WHERE pane = ? AND thread = '' AND role IN ('user', 'assistant', 'tool') AND NOT is_rewound ORDER BY id DESC";
        let last = self.one(sql, [pane.0], |row| Ok((number(row, 0)?, row.get::<_, Option<String>>(1)?)))?;
        Ok(last.and_then(|(at, text)| Some((at, text?))))
    }

    /// Enough of them to reach past messages that went into a running turn.
    pub fn last_prompts(&self, pane: PaneId) -> Result<Vec<String>> {
        let sql = "SELECT text FROM entries WHERE pane = ? AND thread = '' AND role = 'user' ORDER BY id DESC LIMIT 10";
        self.all(sql, [pane.0], |row| row.get(0))
    }

    /// Oldest first, each with its time: those from this time on.
    pub fn prompts_since(&self, pane: PaneId, at: u64) -> Result<Vec<(u64, String)>> {
        let sql = "SELECT at, text FROM (SELECT * FROM entries WHERE pane = ? AND thread = '' ORDER BY id DESC LIMIT 2000)
                   WHERE role = 'user' AND at >= ? ORDER BY id";
        self.all(sql, (pane.0, signed(at)), |row| Ok((number(row, 0)?, row.get(1)?)))
    }

    pub fn first_prompt(&self, pane: PaneId, conversation: &str) -> Result<Option<String>> {
        let sql = "SELECT text FROM entries
                   WHERE pane = ? AND thread = '' AND conversation = ? AND role = 'user' AND NOT is_rewound ORDER BY id";
        self.one(sql, (pane.0, conversation), |row| row.get(0))
    }

    /// The subagents that a conversation's calls have started.
    pub fn subagents(&self, pane: PaneId, conversation: &str) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT subagent FROM entries INDEXED BY entries_by_subagent
                   WHERE pane = ? AND subagent IS NOT NULL AND conversation = ?";
        self.all(sql, (pane.0, conversation), |row| row.get(0))
    }

    /// The id of the first prompt of a conversation.
    pub fn start_of(&self, pane: PaneId, conversation: &str) -> Result<Option<u64>> {
        let sql = "SELECT id FROM entries WHERE pane = ? AND thread = '' AND conversation = ? AND role = 'user' ORDER BY id";
        self.one(sql, (pane.0, conversation), |row| number(row, 0))
    }
}

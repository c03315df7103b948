//! Stores what a reader has found. The same events may come again, and then change nothing.

use std::sync::LazyLock;

use overpane_agents::conversation::is_plain_id;
use overpane_agents::request::one_line;
use overpane_shared::conversation::{Role, Step, ToolStatus};
use overpane_shared::pane::PaneId;
use overpane_shared::review::counted;
use regex::Regex;
use rusqlite::params;
use serde_json::Value;

use super::{Index, Progress, Result, signed, to_json, word};
use crate::event::{Counts, Event, Outcome, Prompt, Target, Timed};
use crate::readers::Place;
use crate::tools;

// In bytes. The middle of anything longer is left out.
const MAX_TEXT: usize = 256 << 10;
const MAX_DETAIL: usize = 32 << 10;
const MAX_NAME: usize = 200;

const MAX_PICTURES: usize = 20;

/// No script can be in these.
const PICTURE_TYPES: [&str; 4] = [
    "data:image/png;base64,",
    "data:image/jpeg;base64,",
    "data:image/gif;base64,",
    "data:image/webp;base64,",
];

/// Events from one record.
pub struct Batch<'a> {
    pub pane: PaneId,
    pub kind: &'a str,
    pub label: &'a str,
    pub conversation: &'a str,
    /// A subagent's id, or empty.
    pub thread: &'a str,
    /// Requests from before this are not the pane's own.
    pub since: u64,
    /// With this, an entry's id is this plus its line's offset, whichever part of the record is read.
    pub first_id: Option<u64>,
    /// The record's name, and how far it has been read with these.
    pub place: Option<(&'a str, &'a Place)>,
}

struct Writer<'a> {
    index: &'a Index,
    batch: &'a Batch<'a>,
    progress: Progress,
    at: u64,
    next_id: Option<u64>,
    has_changed: bool,
}

impl Index {
    /// Says whether anything has changed that a person could see.
    pub fn store(&self, batch: &Batch<'_>, events: Vec<Timed>) -> Result<bool> {
        let transaction = self.db.unchecked_transaction()?;
        let mut progress = self.progress(batch.pane)?;
        let before = to_json(&progress)?;
        progress.revision += 1;
        let after_last = |row: &rusqlite::Row<'_>| Ok(super::number(row, 0)? + 1);
        let next_id =
            batch.first_id.map(|_| self.one("SELECT id FROM entries ORDER BY id DESC", [], after_last));
        let next_id = next_id.transpose()?.flatten();
        let mut writer = Writer { index: self, batch, progress, at: 0, next_id, has_changed: false };
        for Timed { at, offset, event } in events {
            writer.at = at;
            writer.next_id = writer.next_id.max(batch.first_id.map(|first| first + offset));
            writer.take(event)?;
        }
        let Writer { progress, has_changed, .. } = writer;
        let has_changed = has_changed
            || to_json(&Progress { revision: progress.revision - 1, ..progress.clone() })? != before;
        if has_changed {
            self.set_progress(batch.pane, &progress)?;
        }
        if let Some((record, place)) = batch.place {
            let sql = "INSERT INTO places VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET place = ?3 WHERE place != ?3";
            self.run(sql, (batch.pane.0, record, to_json(place)?))?;
        }
        transaction.commit().map(|()| has_changed)
    }

    /// For a change that is in no entry.
    pub fn raise_revision(&self, pane: PaneId) -> Result<()> {
        let progress = self.progress(pane)?;
        self.set_progress(pane, &Progress { revision: progress.revision + 1, ..progress })
    }

    fn set_progress(&self, pane: PaneId, progress: &Progress) -> Result<()> {
        let sql =
            "INSERT INTO panes (pane, progress) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET progress = ?2";
        self.run(sql, (pane.0, to_json(progress)?)).map(drop)
    }
}

impl Writer<'_> {
    fn take(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Prompt(prompt) => self.prompt(prompt)?,
            Event::Text { text, .. } if text.trim().is_empty() => {}
            Event::Text { key, role, text } => drop(self.put(&key, role, &cut(text.trim_end(), MAX_TEXT))?),
            Event::Call { key, name, input } => self.call(&key, &name, &input)?,
            Event::Outcome(outcome) => self.outcome(outcome)?,
            Event::Plan { key, steps } => self.plan(&key, &steps)?,
            Event::Request { counts, .. } if counts == Counts::default() => {}
            Event::Request { key, model, counts } => self.request(&key, &cut(&model, MAX_NAME), counts)?,
            Event::Window(tokens) if self.is_main() => self.progress.window = Some(tokens),
            Event::Quotas(quotas) if self.is_main() => self.progress.quotas = quotas,
            Event::Window(_) | Event::Quotas(_) => {}
            Event::Rewind { key, to_before } => self.rewind(&key, &to_before)?,
            Event::Skipped => self.progress.skipped += 1,
        }
        Ok(())
    }

    fn is_main(&self) -> bool {
        self.batch.thread.is_empty()
    }

    fn find(&self, key: &str) -> Result<Option<i64>> {
        let sql = "SELECT id FROM entries WHERE pane = ? AND key = ?";
        self.index.one(sql, (self.batch.pane.0, self.key(key)), |row| row.get(0))
    }

    /// A subagent may begin with a copy of its parent's history.
    fn key(&self, key: &str) -> String {
        format!("{}{}", self.batch.thread, cut(key, MAX_NAME))
    }

    /// A subagent's work belongs to the turn in which it was done.
    fn turn(&self) -> Result<u32> {
        let sql = "SELECT turn FROM turns WHERE pane = ? AND began_at <= ? ORDER BY turn DESC";
        match self.is_main() {
            true => Ok(self.progress.turn),
            false => {
                Ok(self.index.one(sql, (self.batch.pane.0, signed(self.at)), |row| row.get(0))?.unwrap_or(0))
            }
        }
    }

    fn change(&mut self, sql: &str, values: impl rusqlite::Params) -> Result<bool> {
        let has_changed = self.index.run(sql, values)? > 0;
        self.has_changed |= has_changed;
        Ok(has_changed)
    }

    fn put(&mut self, key: &str, role: Role, text: &str) -> Result<i64> {
        let (Batch { pane, conversation, thread, .. }, revision) =
            (self.batch, signed(self.progress.revision));
        if let Some(id) = self.find(key)? {
            self.change(
                "UPDATE entries SET text = ?2, revision = ?3 WHERE id = ?1 AND text != ?2",
                (id, text, revision),
            )?;
            return Ok(id);
        }
        let (id, turn) = (self.next_id.map(signed), self.turn()?);
        self.next_id = self.next_id.map(|id| id + 1);
        self.change(
            "INSERT INTO entries (id, pane, conversation, thread, key, revision, turn, at, role, text)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                id,
                pane.0,
                conversation,
                thread,
                self.key(key),
                revision,
                turn,
                signed(self.at),
                word(role)?,
                text
            ],
        )?;
        let id = self.index.db.last_insert_rowid();
        // A compaction or a rewind may come long after the turn.
        if role != Role::Note {
            self.extend_turn(turn)?;
        }
        Ok(id)
    }

    fn extend_turn(&self, turn: u32) -> Result<()> {
        let sql = "INSERT INTO turns VALUES (?1, ?2, ?3, ?3) ON CONFLICT DO UPDATE SET ended_at = ?3 WHERE ended_at < ?3";
        self.index.run(sql, (self.batch.pane.0, turn, signed(self.at))).map(drop)
    }

    fn prompt(&mut self, Prompt { key, text, mut pictures, anchor, is_interjection }: Prompt) -> Result<()> {
        pictures.retain(|url| PICTURE_TYPES.iter().any(|start| url.starts_with(start)));
        pictures.truncate(MAX_PICTURES);
        if text.trim().is_empty() && pictures.is_empty() {
            return Ok(());
        }
        if self.is_main() && self.find(&key)?.is_none() {
            self.begin_turn(&key, anchor.as_deref(), is_interjection)?;
        }
        let id = self.put(&key, Role::User, &cut(text.trim_end(), MAX_TEXT))?;
        let sql = "UPDATE entries SET anchor = ?2, pictures = ?3, revision = ?4
                   WHERE id = ?1 AND (anchor, pictures) IS NOT (?2, ?3)";
        let anchor = anchor.map(|anchor| cut(&anchor, MAX_NAME));
        if self.change(sql, (id, anchor, pictures.len() as u32, signed(self.progress.revision)))? {
            self.index.run("DELETE FROM pictures WHERE entry = ?", [id])?;
            for url in &pictures {
                self.index.run("INSERT INTO pictures VALUES (?, ?)", (id, url))?;
            }
        }
        Ok(())
    }

    fn begin_turn(&mut self, key: &str, anchor: Option<&str>, is_interjection: bool) -> Result<()> {
        let Batch { pane, conversation, label, .. } = self.batch;
        let sql = "SELECT id FROM entries WHERE pane = ? AND anchor = ? AND conversation = ? AND thread = '' AND NOT is_rewound";
        if let Some(first) = self.index.one(sql, (pane.0, anchor, conversation), |row| row.get(0))? {
            self.take_back(&format!("rewind {key}"), first)?;
        }
        let before = std::mem::replace(&mut self.progress.conversation, (*conversation).to_owned());
        if !before.is_empty() && before != *conversation {
            self.progress.window = None;
            self.put(
                &format!("start {key}"),
                Role::Note,
                &format!("{label} went on in another conversation."),
            )?;
        }
        self.progress.turn += u32::from(!is_interjection || self.progress.turn == 0);
        Ok(())
    }

    fn rewind(&mut self, key: &str, target: &Target) -> Result<()> {
        let prompts = "SELECT id FROM entries
                       WHERE pane = ?1 AND conversation = ?2 AND thread = '' AND role = 'user' AND NOT is_rewound";
        let (index, Batch { pane, conversation, .. }) = (self.index, self.batch);
        let find = |rest: &str, value: &dyn rusqlite::ToSql| {
            index.one(&format!("{prompts} {rest}"), params![pane.0, conversation, value], |row| row.get(0))
        };
        let first = match target {
            _ if !self.is_main() || self.find(key)?.is_some() => None,
            Target::Key(key) => self.find(key)?,
            Target::Anchor(anchor) => find("AND anchor >= ?3 ORDER BY id", anchor)?,
            Target::Last(0) => None,
            Target::Last(turns) => find("ORDER BY id DESC LIMIT 1 OFFSET ?3", &signed(turns - 1))?,
        };
        first.map_or(Ok(()), |first| self.take_back(key, first))
    }

    fn take_back(&mut self, key: &str, first: i64) -> Result<()> {
        let sql = "UPDATE entries SET is_rewound = 1, revision = ?
                   WHERE pane = ? AND conversation = ? AND id >= ? AND NOT is_rewound RETURNING role = 'user' AND thread = ''";
        let values = (signed(self.progress.revision), self.batch.pane.0, self.batch.conversation, first);
        let prompts =
            self.index.all(sql, values, |row| row.get::<_, bool>(0))?.into_iter().filter(|is| *is).count();
        self.put(key, Role::Note, &format!("Rewound by {}.", counted(prompts, "prompt"))).map(drop)
    }

    fn call(&mut self, key: &str, name: &str, input: &Value) -> Result<()> {
        let sql = "SELECT 1 FROM entries WHERE pane = ? AND key = ? AND NOT is_second_best";
        if self.index.one(sql, (self.batch.pane.0, self.key(key)), |_| Ok(()))?.is_some() {
            return Ok(());
        }
        let id = self.put(key, Role::Tool, &one_line(tools::argument(input)))?;
        let sql = "UPDATE entries SET name = ?2, revision = ?3 WHERE id = ?1 AND name IS NOT ?2";
        self.change(sql, (id, cut(name, MAX_NAME), signed(self.progress.revision)))?;
        let sql = "INSERT INTO details (entry, input) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET input = ?2 WHERE input != ?2";
        if self.index.run(sql, (id, cut(&tools::input_text(input), MAX_DETAIL)))? > 0 {
            tools::diff(input).map_or(Ok(()), |diff| self.set_diff(id, &diff))?;
        }
        tools::plan(input).map_or(Ok(()), |steps| self.plan(key, &steps))
    }

    fn plan(&mut self, key: &str, steps: &[Step]) -> Result<()> {
        let sql =
            "UPDATE entries SET plan = ?3, revision = ?4 WHERE pane = ?1 AND key = ?2 AND plan IS NOT ?3";
        self.change(sql, (self.batch.pane.0, self.key(key), to_json(&steps)?, signed(self.progress.revision)))
            .map(drop)
    }

    fn outcome(&mut self, outcome: Outcome) -> Result<()> {
        let Some(id) = self.find(&outcome.key)? else { return Ok(()) };
        let sql =
            "UPDATE entries SET status = ?2, is_second_best = ?3, ended_at = ?4, subagent = coalesce(?5, subagent),
                   revision = ?6
                   WHERE id = ?1 AND role = 'tool' AND (status = 'open' OR is_second_best AND NOT ?3)";
        let status = word(if outcome.is_failure { ToolStatus::Failed } else { ToolStatus::Done })?;
        let subagent = outcome.subagent.filter(|id| is_plain_id(id));
        if self.change(
            sql,
            (id, status, outcome.is_second_best, signed(self.at), subagent, signed(self.progress.revision)),
        )? {
            self.index.run(
                "UPDATE details SET output = ?2 WHERE entry = ?1",
                (id, cut(&outcome.output, MAX_DETAIL)),
            )?;
            outcome.diff.map_or(Ok(()), |diff| self.set_diff(id, &diff))?;
            self.extend_turn(self.turn()?)?;
        }
        Ok(())
    }

    fn set_diff(&mut self, id: i64, diff: &str) -> Result<()> {
        let lines = |mark: char| diff.lines().filter(|line| line.starts_with(mark)).count() as u32;
        let sql = "UPDATE entries SET added = ?2, removed = ?3, revision = ?4 WHERE id = ?1";
        self.change(sql, (id, lines('+'), lines('-'), signed(self.progress.revision)))?;
        self.index.run("UPDATE details SET diff = ?2 WHERE entry = ?1", (id, cut(diff, MAX_DETAIL))).map(drop)
    }

    fn request(&mut self, key: &str, model: &str, counts: Counts) -> Result<()> {
        const GROWN: &str =
            "ON CONFLICT DO UPDATE SET input = ?5, output = ?6, cache_read = ?7, cache_write = ?8,
            cache_write_1h = ?9 WHERE input + output + cache_read + cache_write < ?5 + ?6 + ?7 + ?8";
        let Counts { input, output, cache_read, cache_write, cache_write_1h } = counts;
        let (pane, key) = (self.batch.pane.0, format!("{} {}", self.batch.kind, cut(key, MAX_NAME)));
        let [a, b, c, d, e] = [input, output, cache_read, cache_write, cache_write_1h].map(signed);
        let sql = format!("INSERT INTO requests VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) {GROWN}");
        if !self.change(&sql, (pane, &key, self.turn()?, model, a, b, c, d, e))? {
            return Ok(());
        }
        if self.at >= self.batch.since {
            let sql = format!("INSERT INTO usage VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) {GROWN}");
            self.index.run(&sql, (&key, pane, signed(self.at), model, a, b, c, d, e))?;
        }
        if self.is_main() {
            self.progress.model = Some(model.to_owned());
            self.progress.context_tokens = Some(input + output + cache_read + cache_write);
        }
        Ok(())
    }
}

/// Without the sequences by which a program has coloured its output.
fn cut(text: &str, bytes: usize) -> String {
    static STYLING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("\x1b\\[[0-?]*[ -/]*[@-~]").expect("it is valid"));
    let text = STYLING.replace_all(text, "");
    if text.len() <= bytes {
        return text.into_owned();
    }
    let (end, start) = (text.floor_char_boundary(bytes / 2), text.ceil_char_boundary(text.len() - bytes / 2));
    format!("{}\n… {} bytes are left out …\n{}", &text[..end], start - end, &text[start..])
}

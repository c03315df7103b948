//! opencode: the sessions and messages in `opencode.db`. Each major version has tables of its own, and a database may
//! have both sets. Its other tables hold credentials, and the connection is not allowed to read them.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use overpane_base::files;
use overpane_shared::conversation::Role;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::{Connection, OpenFlags, Row};
use serde_json::{Value, json};

use super::lines::MAX_LINE;
use super::{Heading, Place, Reader, Record, Source, first_prompt, opencode_2};
use crate::event::{self, COMPACTED, Event, INTERRUPTED, Outcome, Prompt, Target, Timed, items, text};
use crate::tools;

const FILE: &str = "opencode.db";
const TABLES: [&str; 6] = ["session", "message", "part", "session_v2", "session_message", "sqlite_master"];

/// The tables of sessions. One that version 2 has taken over is in both, and goes on in the first.
const SESSIONS: [&str; 2] = ["session_v2", "session"];

/// A sandbox can write the database, and so could make a query endless.
const PATIENCE: Duration = Duration::from_secs(10);

/// Messages change while they are among the last, so these many are read again each time.
const UNSETTLED: usize = 4;
const MESSAGES_AT_ONCE: usize = 200;

/// A rewind deletes messages, which shows in the absence of one of these many prompts.
const PROMPTS_KEPT: usize = 100;

pub struct Opencode;

/// When it was made, its type if the row has one, and its data.
type Message = (i64, String, Value);

struct Session {
    db: Connection,
    id: String,
    is_version_2: bool,
}

impl Reader for Opencode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn find(&self, root: &Path, id: &str) -> io::Result<Vec<String>> {
        let found = query(root, "SELECT 1 FROM {sessions} WHERE id = ?", &id, |_| Ok(FILE.to_owned()))?;
        Ok(found.into_iter().take(1).collect())
    }

    fn subagents(&self, root: &Path, of: &Record, _: &[String]) -> Vec<Record> {
        let sql = "SELECT id FROM {sessions} WHERE parent_id = ?1 OR parent_id IN (SELECT id FROM {sessions} WHERE parent_id = ?1)";
        query(root, sql, &of.id, |row| Ok(Record { id: row.get(0)?, file: FILE.to_owned() }))
            .unwrap_or_default()
    }

    fn list(&self, root: &Path, since: u64) -> io::Result<Vec<(u64, Record)>> {
        let sql = "SELECT time_updated, id FROM {sessions} WHERE parent_id IS NULL AND time_updated >= ?";
        let listed = |row: &Row<'_>| {
            Ok((row.get::<_, i64>(0)? as u64, Record { id: row.get(1)?, file: FILE.to_owned() }))
        };
        let (mut all, mut seen) = (query(root, sql, &(since as i64), listed)?, BTreeSet::new());
        all.retain(|(_, record)| seen.insert(record.id.clone()));
        Ok(all)
    }

    fn heading(&self, root: &Path, record: &Record) -> Option<Heading> {
        let (session, mut events) = (Session::open(root, &record.id).ok()?, Vec::new());
        let sql = "SELECT directory FROM {sessions} WHERE id = ?";
        let folder = query(root, sql, &record.id, |row| row.get(0)).ok()?.into_iter().next()?;
        session.read_on(&mut Place::default(), UNSETTLED, &mut events).ok()?;
        let (began, first_prompt) = first_prompt(&events)?;
        Some(Heading { id: record.id.clone(), folder, first_prompt: first_prompt.to_owned(), began })
    }

    fn stamp(&self, root: &Path, _: &str) -> String {
        files::stamp(&root.join(FILE)) + &files::stamp(&root.join(format!("{FILE}-wal")))
    }

    fn open(&self, root: &Path, record: &Record) -> io::Result<Box<dyn Source>> {
        Ok(Box::new(Session::open(root, &record.id)?))
    }
}

fn connect(root: &Path) -> io::Result<Connection> {
    let path = root.canonicalize()?.join(FILE);
    if !path.symlink_metadata()?.is_file() {
        return Err(io::Error::other("it is no plain file"));
    }
    let flags =
        OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NOFOLLOW | OpenFlags::SQLITE_OPEN_URI;
    let (mut db, began) =
        (Connection::open_with_flags(address(&path), flags).map_err(io::Error::other)?, Instant::now());
    let judge = |asked: AuthContext<'_>| match asked.action {
        AuthAction::Read { table_name, .. } if TABLES.contains(&table_name) => Authorization::Allow,
        AuthAction::Select | AuthAction::Function { .. } | AuthAction::Transaction { .. } => {
            Authorization::Allow
        }
        _ => Authorization::Deny,
    };
    let limited = db.progress_handler(10_000, Some(move || began.elapsed() > PATIENCE));
    limited.and_then(|()| db.authorizer(Some(judge))).map_err(io::Error::other)?;
    Ok(db)
}

/// An ordinary reader that comes first locks the write-ahead log to rebuild its index, and an opencode that starts at
/// that moment ends with "database is locked". So this one leaves the index alone, and takes no lock if there is no log.
fn address(path: &Path) -> String {
    let size =
        |ending: &str| path.with_file_name(format!("{FILE}-{ending}")).metadata().ok().map(|it| it.len());
    let how = match (size("wal"), size("shm")) {
        (Some(_), Some(_)) => "readonly_shm=1",
        // Only a copy has a log and no index.
        (Some(1..), None) => "mode=ro",
        _ => "immutable=1",
    };
    format!("file:{}?{how}", percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC))
}

/// Asks each table of sessions that there is, in the place of `{sessions}`. With no database there are no rows.
fn query<T>(
    root: &Path,
    sql: &str,
    value: &dyn rusqlite::ToSql,
    read: impl Fn(&Row<'_>) -> rusqlite::Result<T>,
) -> io::Result<Vec<T>> {
    let db = match connect(root) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        db => db?,
    };
    let mut rows = Vec::new();
    for table in SESSIONS.into_iter().filter(|table| has_table(&db, table)) {
        let found = db.prepare(&sql.replace("{sessions}", table));
        let found =
            found.and_then(|mut query| query.query_map([value], &read)?.collect::<Result<Vec<T>, _>>());
        rows.extend(found.map_err(io::Error::other)?);
    }
    Ok(rows)
}

/// A database that cannot be read has them all, so that its error shows.
fn has_table(db: &Connection, name: &str) -> bool {
    let found =
        db.prepare("SELECT 1 FROM sqlite_master WHERE name = ?").and_then(|mut query| query.exists([name]));
    found.unwrap_or(true)
}

impl Source for Session {
    fn length(&self) -> io::Result<Option<u64>> {
        Ok(None)
    }

    fn read(&mut self, place: &mut Place, _: u64, events: &mut Vec<Timed>) -> io::Result<bool> {
        self.read_on(place, MESSAGES_AT_ONCE, events).map_err(io::Error::other)
    }
}

impl Session {
    fn open(root: &Path, id: &str) -> io::Result<Self> {
        let db = connect(root)?;
        let found =
            db.prepare("SELECT 1 FROM session_v2 WHERE id = ?").and_then(|mut query| query.exists([id]));
        Ok(Self { db, id: id.to_owned(), is_version_2: found.unwrap_or(false) })
    }

    /// Its memory has the first message that is `unsettled`, the `last` that was read, and the latest `prompts`.
    fn read_on(&self, place: &mut Place, most: usize, events: &mut Vec<Timed>) -> rusqlite::Result<bool> {
        let _snapshot = self.db.unchecked_transaction()?;
        let position =
            |value: &Value| serde_json::from_value::<(i64, String)>(value.clone()).unwrap_or_default();
        let (unsettled, last) = (position(&place.memory["unsettled"]), position(&place.memory["last"]));
        let mut prompts: Vec<String> = items(&place.memory["prompts"]).map(text).collect();
        let (table, order, kind) = if self.is_version_2 {
            ("session_message", "seq", "type")
        } else {
            ("message", "time_created", "''")
        };
        // The places of version 1 mean nothing once version 2 has taken the session over.
        let is_taken_over = self.is_version_2 && place.memory["is_version_2"] != true;
        let (unsettled, last) = if is_taken_over { Default::default() } else { (unsettled, last) };
        let mut exists = self.db.prepare(&format!("SELECT 1 FROM {table} WHERE id = ?"))?;
        let mut gone = None;
        while let Some(id) = prompts.last()
            && !exists.exists([id])?
        {
            gone = prompts.pop();
        }
        let rewind = |id: String| Event::Rewind { key: format!("rewind {id}"), to_before: Target::Key(id) };
        events.extend(gone.map(|id| Timed { at: place.at, offset: 0, event: rewind(id) }));

        let sql = format!(
            "SELECT {order}, id, time_created, {kind}, iif(octet_length(data) < ?5, data, '') FROM {table}
             WHERE session_id = ?1 AND ({order}, id) >= (?2, ?3) ORDER BY {order}, id LIMIT ?4"
        );
        let values = (&self.id, unsettled.0, &unsettled.1, most as i64, MAX_LINE as i64);
        let mut query = self.db.prepare(&sql)?;
        let rows = query.query_map(values, |row| {
            Ok(((row.get(0)?, row.get(1)?), (row.get(2)?, row.get(3)?, data(row, 4)?)))
        })?;
        let messages: Vec<((i64, String), Message)> = rows.collect::<Result<_, _>>()?;
        for (own @ (_, id), (created, kind, message)) in &messages {
            let mut found = match self.is_version_2 {
                true => opencode_2::parse(id, kind, message, *created as u64),
                false => self.message(id, message, *created as u64)?,
            };
            found.retain(|(_, event)| *own > last || !matches!(event, Event::Skipped));
            if found.iter().any(|(_, event)| matches!(event, Event::Prompt(_))) && !prompts.contains(id) {
                prompts.push(id.clone());
            }
            events.extend(found.into_iter().map(|(at, event)| Timed { at, offset: 0, event }));
            place.at = *created as u64;
        }
        prompts.drain(..prompts.len().saturating_sub(PROMPTS_KEPT));
        let unsettled =
            messages.get(messages.len().saturating_sub(UNSETTLED)).map_or(&unsettled, |(own, _)| own);
        let last = messages.last().map_or(&last, |(own, _)| own);
        place.memory = json!({"unsettled": unsettled, "last": last, "prompts": prompts, "is_version_2": self.is_version_2});
        Ok(messages.len() == most)
    }

    fn message(&self, id: &str, message: &Value, created: u64) -> rusqlite::Result<Vec<(u64, Event)>> {
        let sql =
            "SELECT id, iif(octet_length(data) < ?2, data, '') FROM part WHERE message_id = ?1 ORDER BY id";
        let mut query = self.db.prepare_cached(sql)?;
        let parts = query.query_map((id, MAX_LINE as i64), |row| Ok((row.get(0)?, data(row, 1)?)))?;
        let parts: Vec<(String, Value)> = parts.collect::<Result<_, _>>()?;
        Ok(parse(id, message, &parts, created))
    }
}

fn data(row: &Row<'_>, column: usize) -> rusqlite::Result<Value> {
    Ok(serde_json::from_slice(row.get_ref(column)?.as_bytes().unwrap_or_default()).unwrap_or_default())
}

pub fn parse(id: &str, message: &Value, parts: &[(String, Value)], created: u64) -> Vec<(u64, Event)> {
    let (mut events, mut prompt) = (Vec::new(), Prompt { key: id.to_owned(), ..Prompt::default() });
    let is_users = message["role"] == "user";
    let time = |value: &Value| value.as_u64().unwrap_or(created);
    for (key, part) in parts.iter().map(|(key, part)| (key.clone(), part)) {
        match part["type"].as_str().unwrap_or_default() {
            "text" if part["synthetic"] == true || part["ignored"] == true || message["summary"] == true => {}
            // The plugin adds overpane's own notices to a prompt.
            "text" if is_users => {
                prompt.text += text(&part["text"]).split("\n\n[overpane:").next().unwrap_or_default()
            }
            "text" => {
                let said = Event::Text { key, role: Role::Assistant, text: text(&part["text"]) };
                events.push((time(&part["time"]["end"]), said));
            }
            "file" => prompt.pictures.push(text(&part["url"])),
            "compaction" => events.push((created, event::note(key, COMPACTED))),
            "tool" => {
                let (state, name) = (&part["state"], text(&part["tool"]));
                let call = Event::Call { key: key.clone(), name, input: state["input"].clone() };
                events.push((time(&state["time"]["start"]), call));
                events.extend(outcome(key, state).map(|outcome| (time(&state["time"]["end"]), outcome)));
            }
            "agent" | "patch" | "reasoning" | "retry" | "snapshot" | "step-finish" | "step-start"
            | "subtask" => {}
            _ => events.push((created, Event::Skipped)),
        }
    }
    if is_users {
        events.extend((!prompt.text.is_empty()).then_some((created, Event::Prompt(prompt))));
        return events;
    }
    let (ended, error, tokens) = (time(&message["time"]["completed"]), &message["error"], &message["tokens"]);
    match error["name"].as_str() {
        Some("MessageAbortedError") => events.push((ended, event::note(id.to_owned(), INTERRUPTED))),
        Some(name) => events
            .push((ended, event::failure(id.to_owned(), error["data"]["message"].as_str().unwrap_or(name)))),
        None => {}
    }
    let counts = opencode_2::counts(tokens);
    events.push((ended, Event::Request { key: id.to_owned(), model: text(&message["modelID"]), counts }));
    events
}

fn outcome(key: String, state: &Value) -> Option<Event> {
    let (about, is_failure) = (&state["metadata"], state["status"] == "error");
    (is_failure || state["status"] == "completed").then(|| {
        Event::Outcome(Outcome {
            key,
            output: text(&state[if is_failure { "error" } else { "output" }]),
            is_failure: is_failure || about["exit"].as_i64().is_some_and(|code| code != 0),
            diff: about["diff"].as_str().map(tools::hunks),
            subagent: about["sessionId"].as_str().map(str::to_owned),
            is_second_best: false,
        })
    })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn reading_a_database_that_no_opencode_has_open_writes_nothing_beside_it() {
        let [closed, killed] =
            ["closed ?", "killed #"].map(|name| tempfile::TempDir::with_prefix(name).unwrap());
        let db = Connection::open(closed.path().join(FILE)).unwrap();
        db.execute_batch(
            "PRAGMA journal_mode = WAL; CREATE TABLE session (id); INSERT INTO session VALUES ('one')",
        )
        .unwrap();
        let files = |root: &Path| {
            let all = fs::read_dir(root).unwrap().flatten();
            let state = |file: fs::DirEntry| (file.file_name(), file.metadata().unwrap().modified().unwrap());
            all.map(state).collect::<std::collections::BTreeMap<_, _>>()
        };
        for name in files(closed.path()).keys() {
            fs::copy(closed.path().join(name), killed.path().join(name)).unwrap();
            let copy = fs::File::options().write(true).open(killed.path().join(name)).unwrap();
            copy.set_modified(std::time::SystemTime::UNIX_EPOCH).unwrap();
        }
        drop(db);
        for root in [closed.path(), killed.path()] {
            let before = files(root);
            assert_eq!(Opencode.find(root, "one").unwrap(), [FILE]);
            assert_eq!(files(root), before);
        }
    }
}

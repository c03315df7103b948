//! The database of what has been read. It is apart from the main one, since it is large and is written often.
//!
//! A batch of entries is stored in one transaction with the place up to which it was read, so nothing is lost or
//! doubled by a crash.

mod entries;
mod search;
mod totals;
mod writing;

use std::io;
use std::path::Path;

use overpane_base::{Error, clock, files};
use overpane_shared::pane::PaneId;
use overpane_shared::usage::Quota;
use rusqlite::types::Type;
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Params, Row};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use totals::Facts;
pub use writing::Batch;

use crate::event::Counts;
use crate::readers::Place;

/// Kept as its `user_version`.
const FORMAT: u32 = 1;

/// For the sums of the tables that have counts, in the order of [`counts`].
const SUMS: &str = "sum(input), sum(output), sum(cache_read), sum(cache_write), sum(cache_write_1h)";

const OF_A_PANE: [&str; 5] = ["entries", "conversations", "places", "turns", "requests"];

pub type Result<T> = rusqlite::Result<T>;

pub struct Index {
    db: Connection,
}

/// Where a pane's reading stands. It is stored, so a field that is added needs a default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    pub revision: u64,
    pub turn: u32,
    /// That of the last prompt.
    pub conversation: String,
    pub skipped: u64,
    /// These are as of the last request that was no subagent's.
    pub model: Option<String>,
    pub context_tokens: Option<u64>,
    pub window: Option<u64>,
    pub quotas: Vec<Quota>,
}

/// A conversation of a pane, as it was left.
pub struct Known {
    pub root: String,
    /// No agent is in it, and it has been read to its end.
    pub is_closed: bool,
}

impl Index {
    /// For the one thread that writes.
    pub fn open(path: &Path) -> Result<Self> {
        // SQLite would make it readable for others. If this fails, so does the next step.
        if !path.exists() {
            let _ = files::open(path);
        }
        let index = Self::checked(Connection::open(path)?)?;
        index.db.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 0",
        )?;
        if index.format()? == 0 {
            let (tables, words) = (include_str!("schema.sql"), include_str!("words.sql"));
            index
                .db
                .execute_batch(&format!("BEGIN; {tables} {words} PRAGMA user_version = {FORMAT}; COMMIT"))?;
        }
        Ok(index)
    }

    /// `None` until something has been written.
    pub fn open_to_read(path: &Path) -> Result<Option<Self>> {
        if !path.exists() {
            return Ok(None);
        }
        let index = Self::checked(Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?)?;
        // All its queries see the same commit.
        index.db.execute_batch("PRAGMA query_only = ON; BEGIN")?;
        Ok((index.format()? > 0).then_some(index))
    }

    /// One that goes when it is dropped. It cannot be searched.
    pub fn temporary() -> Result<Self> {
        let db = Connection::open("")?;
        db.execute_batch(include_str!("schema.sql"))?;
        Self::checked(db)
    }

    fn checked(db: Connection) -> Result<Self> {
        db.set_prepared_statement_cache_capacity(64);
        let index = Self { db };
        match index.format()? {
            ..=FORMAT => Ok(index),
            _ => {
                Err(rusqlite::Error::ToSqlConversionFailure("it is from a newer release of overpane".into()))
            }
        }
    }

    fn format(&self) -> Result<u32> {
        self.db.pragma_query_value(None, "user_version", |row| row.get(0))
    }

    pub fn progress(&self, pane: PaneId) -> Result<Progress> {
        Ok(self.one("SELECT progress FROM panes WHERE pane = ?", [pane.0], json)?.unwrap_or_default())
    }

    pub fn place(&self, pane: PaneId, record: &str) -> Result<Place> {
        let sql = "SELECT place FROM places WHERE pane = ? AND record = ?";
        Ok(self.one(sql, (pane.0, record), json)?.unwrap_or_default())
    }

    pub fn known(&self, pane: PaneId, id: &str) -> Result<Option<Known>> {
        let sql = "SELECT root, is_closed FROM conversations WHERE pane = ? AND id = ?";
        self.one(sql, (pane.0, id), |row| Ok(Known { root: row.get(0)?, is_closed: row.get(1)? }))
    }

    /// Says whether the problem is another than it was.
    pub fn set_known(&self, pane: PaneId, id: &str, known: &Known, problem: Option<&str>) -> Result<bool> {
        let sql = "SELECT problem FROM conversations WHERE pane = ? AND id = ?";
        let before: Option<String> = self.one(sql, (pane.0, id), |row| row.get(0))?.flatten();
        let sql = "INSERT INTO conversations VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE
                   SET root = ?3, is_closed = ?4, problem = ?5 WHERE (root, is_closed, problem) IS NOT (?3, ?4, ?5)";
        self.run(sql, (pane.0, id, &known.root, known.is_closed, problem))?;
        Ok(before.as_deref() != problem)
    }

    /// That of the pane's newest conversation that has one.
    pub fn problem(&self, pane: PaneId) -> Result<Option<String>> {
        let sql =
            "SELECT problem FROM conversations WHERE pane = ? AND problem IS NOT NULL ORDER BY rowid DESC";
        self.one(sql, [pane.0], |row| row.get(0))
    }

    pub fn terms<T: DeserializeOwned>(&self, conversation: &str) -> Result<Option<T>> {
        self.one("SELECT terms FROM terms WHERE conversation = ?", [conversation], json)
    }

    pub fn set_terms(&self, conversation: &str, terms: &impl Serialize) -> Result<()> {
        let sql = "INSERT INTO terms VALUES (?1, ?2) ON CONFLICT DO UPDATE SET terms = ?2 WHERE terms != ?2";
        self.run(sql, (conversation, to_json(terms)?)).map(drop)
    }

    /// Those that have a conversation here.
    pub fn panes(&self) -> Result<Vec<PaneId>> {
        self.all("SELECT DISTINCT pane FROM conversations", [], |row| row.get(0).map(PaneId))
    }

    /// Deletes all its text, from the file and its log too. Its counts stay.
    pub fn forget(&self, pane: PaneId) -> Result<()> {
        let transaction = self.db.unchecked_transaction()?;
        let delete = |table: &&str| self.run(&format!("DELETE FROM {table} WHERE pane = ?"), [pane.0]);
        let deleted = OF_A_PANE.iter().map(delete).collect::<Result<Vec<_>>>()?;
        self.run("UPDATE panes SET progress = '{}' WHERE pane = ?", [pane.0])?;
        if deleted[0] > 0 {
            // Until its parts are merged, the full-text index keeps the words of what was deleted.
            self.run("INSERT INTO words (words) VALUES ('optimize')", [])?;
        }
        transaction.commit()?;
        self.db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))
    }

    fn run(&self, sql: &str, values: impl Params) -> Result<usize> {
        self.db.prepare_cached(sql)?.execute(values)
    }

    fn one<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnOnce(&Row<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.db.prepare_cached(sql)?.query_row(values, read).optional()
    }

    fn all<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.db.prepare_cached(sql)?.query_map(values, read)?.collect()
    }
}

pub fn is_damage(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

/// Moves a damaged index to a name that nothing else has, and gives that.
pub fn set_aside(path: &Path) -> io::Result<String> {
    let aside = format!("{}.damaged-{}", path.display(), clock::now().replace(':', ""));
    for ending in ["-wal", "-shm", ""] {
        match std::fs::rename(format!("{}{ending}", path.display()), format!("{aside}{ending}")) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    Ok(aside)
}

pub fn failed(error: rusqlite::Error) -> Error {
    Error::Failed(format!("the index of conversations failed: {error}"))
}

/// The first column.
fn json<T: DeserializeOwned>(row: &Row<'_>) -> Result<T> {
    let read = serde_json::from_str(row.get_ref(0)?.as_str()?);
    read.map_err(|error| rusqlite::Error::FromSqlConversionFailure(0, Type::Text, error.into()))
}

fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}

/// What JSON calls a variant that has no fields, and back.
fn word(variant: impl Serialize) -> Result<String> {
    Ok(to_json(&variant)?.trim_matches('"').to_owned())
}

fn variant<T: DeserializeOwned + Default>(row: &Row<'_>, column: &str) -> Result<T> {
    Ok(serde_json::from_value(row.get::<_, String>(column)?.into()).unwrap_or_default())
}

fn number(row: &Row<'_>, column: impl rusqlite::RowIndex) -> Result<u64> {
    Ok(row.get::<_, i64>(column)? as u64)
}

/// SQLite's integers have a sign.
fn signed(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

/// The five columns from this one on.
fn counts(row: &Row<'_>, first: usize) -> Result<Counts> {
    let [input, output, cache_read, cache_write, cache_write_1h] =
        [0, 1, 2, 3, 4].map(|at| number(row, first + at));
    Ok(Counts {
        input: input?,
        output: output?,
        cache_read: cache_read?,
        cache_write: cache_write?,
        cache_write_1h: cache_write_1h?,
    })
}

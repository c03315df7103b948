//! Keeps each revocation in a file beside the database too, so that no backup brings a sign-in back.
//!
//! The file has a line of JSON for each. The database counts how many of them it has carried out, and does the rest when
//! it is opened.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use overpane_base::files;
use overpane_shared::people::OWNER;
use rusqlite::{Connection, OptionalExtension};
use serde::{Deserialize, Serialize};

use super::to_json;

const COUNT: &str = "revocations";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Revocation {
    /// Their links and devices. The person goes too, unless it is the owner.
    Person(String),
    Device(String),
}

impl Revocation {
    /// Names the devices that it has ended.
    pub fn carry_out(&self, db: &Connection, database: &Path) -> rusqlite::Result<Vec<String>> {
        let ended = self.apply(db)?;
        // If the file cannot be written, the revocation matters more than its copy.
        match append(&path(database), &to_json(self)?) {
            Ok(count) => set_count(db, count)?,
            Err(error) => {
                tracing::error!("a revocation is not kept in {}: {error}", path(database).display())
            }
        }
        Ok(ended)
    }

    fn apply(&self, db: &Connection) -> rusqlite::Result<Vec<String>> {
        let (ending, key) = match self {
            Self::Person(name) => {
                db.execute("DELETE FROM people WHERE name = ? AND name != ?", (name, OWNER))?;
                db.execute("DELETE FROM links WHERE person = ?", [name])?;
                ("DELETE FROM devices WHERE person = ? RETURNING id", name)
            }
            Self::Device(id) => ("DELETE FROM devices WHERE id = ? RETURNING id", id),
        };
        db.prepare(ending)?.query_map([key], |row| row.get(0))?.collect()
    }
}

pub fn catch_up(db: &mut Connection, database: &Path) -> anyhow::Result<()> {
    let lines = lines(&path(database))?;
    let count = "SELECT CAST(value AS INTEGER) FROM settings WHERE key = ?";
    let done: u32 = db.query_row(count, [COUNT], |row| row.get(0)).optional()?.unwrap_or(0);
    if lines.len() <= done as usize {
        return Ok(());
    }
    let transaction = db.transaction()?;
    // A line that a crash has cut short was never carried out.
    for missed in
        lines[done as usize..].iter().filter_map(|line| serde_json::from_str::<Revocation>(line).ok())
    {
        missed.apply(&transaction)?;
    }
    set_count(&transaction, lines.len())?;
    Ok(transaction.commit()?)
}

fn path(database: &Path) -> PathBuf {
    database.with_added_extension("revoked")
}

fn lines(path: &Path) -> io::Result<Vec<String>> {
    match std::fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        read => Ok(String::from_utf8_lossy(&read?)
            .lines()
            .filter(|line| !line.is_empty())
            .map(str::to_owned)
            .collect()),
    }
}

/// Gives how many there are now.
fn append(path: &Path, line: &str) -> io::Result<usize> {
    let mut file = files::open(path)?;
    file.write_all(format!("\n{line}").as_bytes())?;
    file.sync_data()?;
    Ok(lines(path)?.len())
}

fn set_count(db: &Connection, count: usize) -> rusqlite::Result<()> {
    db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (COUNT, count.to_string())).map(drop)
}

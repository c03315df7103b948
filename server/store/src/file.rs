//! The database's file: opening, migrating, backing up, and recovering from damage.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use overpane_base::{clock, files};
use rusqlite::{Connection, ErrorCode, OpenFlags};

/// Each brings the database to the format that is its number, which is kept as its `user_version`. The first makes
/// a new one. A released one is never edited.
const MIGRATIONS: &[(usize, &str)] =
    &[(FIRST_FORMAT, include_str!("migrations/7.sql")), (FORMAT, include_str!("migrations/8.sql"))];

/// No release has written an earlier one.
const FIRST_FORMAT: usize = 7;
const FORMAT: usize = 8;

const JOURNAL: &str = "-journal";

#[derive(Debug, PartialEq, Eq)]
pub enum Condition {
    Missing,
    Sound { version: usize },
    Damaged(String),
    Newer { version: usize },
}

pub fn backup_path(database: &Path) -> PathBuf {
    database.with_added_extension("backup")
}

/// Looks at a database without changing it.
pub fn inspect(path: &Path) -> Result<Condition> {
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Condition::Missing),
        // SQLite would take this for a new database, and drop the log beside it.
        Ok(file) if file.len() == 0 => return Ok(Condition::Damaged("the file is empty".to_owned())),
        _ => {}
    }
    let looked = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).and_then(|db| {
        let version = db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize;
        if version > FORMAT {
            return Ok(Condition::Newer { version });
        }
        let verdict: String = db.pragma_query_value(None, "integrity_check", |row| row.get(0))?;
        Ok(if verdict == "ok" {
            Condition::Sound { version }
        } else {
            // It lists up to a hundred faults, after a line that names the database.
            Condition::Damaged(verdict.lines().take(2).collect::<Vec<_>>().join(" "))
        })
    });
    match looked {
        Err(error)
            if matches!(
                error.sqlite_error_code(),
                Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
            ) =>
        {
            Ok(Condition::Damaged(error.to_string()))
        }
        other => other.with_context(|| format!("cannot open {}", path.display())),
    }
}

/// The database, and what to tell the user if it had to be recovered.
pub fn open(path: &Path) -> Result<(Connection, Option<String>)> {
    let recovery = match inspect(path)? {
        Condition::Sound { version: version @ 1..FIRST_FORMAT } => bail!(
            "{} has format {version}, which no release of overpane has used. It is left as it is. Move it away, or set \
             OVERPANE_HOME to another folder",
            path.display()
        ),
        Condition::Sound { .. } => None,
        Condition::Missing => {
            restore(path)?.then(|| format!("{} was missing, so its backup is in use.", path.display()))
        }
        Condition::Damaged(cause) => {
            let aside = set_aside(path).with_context(|| format!("cannot set {} aside", path.display()))?;
            let now = match restore(path)? {
                true => "The last good copy is in use, which may lack the changes of the last 30 s",
                false => "With no good copy, a new one is in use, without projects, queues, people or events",
            };
            Some(format!(
                "The database was damaged ({cause}) and is set aside as {}. {now}. Every pane is kept.",
                aside.display()
            ))
        }
        Condition::Newer { version } => bail!(
            "{} is from a newer release of overpane (format {version}; this one reads up to {}). It is left as it \
             is. Upgrade overpane, or set OVERPANE_HOME to another folder",
            path.display(),
            FORMAT
        ),
    };
    let db = connect(path, MIGRATIONS).with_context(|| format!("cannot open {}", path.display()))?;
    Ok((db, recovery))
}

fn connect(path: &Path, migrations: &[(usize, &str)]) -> Result<Connection> {
    if !path.exists() {
        // Made whole and then moved into place, so that an empty file can only mean damage.
        files::replace_with(path, |draft| {
            files::open(draft)?;
            Connection::open(draft)
                .and_then(|db| db.pragma_update(None, "user_version", 0))
                .map_err(io::Error::other)
        })?;
    }
    let mut db = Connection::open(path)?;
    // On macOS a plain fsync leaves the data in the disk's cache.
    db.execute_batch("PRAGMA fullfsync = ON; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")?;
    let version = db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize;
    let mut pending = migrations.iter().filter(|(format, _)| *format > version).peekable();
    if version > 0 && pending.peek().is_some() {
        back_up(&db, &path.with_added_extension(format!("format-{version}")))?;
    }
    for (format, migration) in pending {
        let transaction = db.transaction()?;
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", *format as u32)?;
        transaction.commit()?;
    }
    Ok(db)
}

/// Moves what the write-ahead log holds into the database's own file.
pub(crate) fn empty_log(path: &Path) -> rusqlite::Result<()> {
    let db = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))
}

/// The copy takes the last one's place only once it has passed SQLite's integrity check.
pub fn back_up(db: &Connection, to: &Path) -> Result<()> {
    let copy = |draft: &Path| -> Result<()> {
        files::open(draft)?;
        db.execute("VACUUM INTO ?", [draft.to_string_lossy()])?;
        match inspect(draft)? {
            Condition::Damaged(cause) => bail!("the copy is damaged: {cause}"),
            // The journal of the copy that it replaces must not be applied to this one.
            _ => Ok(roll_back(to).and_then(|()| files::remove(&with_suffix(to, JOURNAL)))?),
        }
    };
    files::replace_with(to, |draft| copy(draft).map_err(io::Error::other))
        .with_context(|| format!("The database cannot be backed up to {}", to.display()))
}

/// Takes back an update of a backup that a crash has cut short. SQLite does so for the first who reads and may write.
fn roll_back(backup: &Path) -> io::Result<()> {
    if with_suffix(backup, JOURNAL).try_exists()? {
        // A failure is found by whoever inspects it next.
        let db = Connection::open_with_flags(backup, OpenFlags::SQLITE_OPEN_READ_WRITE);
        let _ = db.and_then(|db| db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0)));
    }
    Ok(())
}

/// Moves a database and its log to a name that nothing else has.
fn set_aside(path: &Path) -> io::Result<PathBuf> {
    let aside = path.with_added_extension(format!("damaged-{}", clock::now().replace(':', "")));
    for suffix in ["-wal", "-shm", JOURNAL, ""] {
        match fs::rename(with_suffix(path, suffix), with_suffix(&aside, suffix)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    Ok(aside)
}

/// Puts the backup in the place of a missing database, and says whether there was a good one.
fn restore(path: &Path) -> Result<bool> {
    let backup = backup_path(path);
    // A log whose database is gone must not be applied to another.
    set_aside(path)?;
    roll_back(&backup)?;
    match inspect(&backup)? {
        Condition::Missing => Ok(false),
        Condition::Damaged(_) => Ok(set_aside(&backup).map(|_| false)?),
        Condition::Newer { .. } => {
            bail!("{} is from a newer release of overpane. Upgrade overpane", backup.display())
        }
        Condition::Sound { .. } => {
            files::replace(path, &fs::read(&backup)?)
                .with_context(|| format!("cannot restore {}", path.display()))?;
            Ok(true)
        }
    }
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn notes(path: &Path) -> Vec<String> {
        let db = Connection::open(path).unwrap();
        let mut query = db.prepare("SELECT text FROM notes").unwrap();
        query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }

    const FIRST: (usize, &str) = (1, "CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('kept')");

    #[test]
    fn a_migration_runs_once_and_only_after_a_backup() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("db");
        connect(&path, &[FIRST]).unwrap();
        for _ in 0..2 {
            connect(&path, &[FIRST, (2, "INSERT INTO notes VALUES ('added')")]).unwrap();
        }
        assert_eq!(notes(&path), ["kept", "added"]);
        assert_eq!(notes(&folder.path().join("db.format-1")), ["kept"]);
    }

    #[test]
    fn a_new_database_has_the_tables_of_one_that_the_first_release_made() {
        let folder = tempfile::tempdir().unwrap();
        let saved = concat!(env!("CARGO_MANIFEST_DIR"), "/../../e2e/tests/state/format-7/overpane.db");
        fs::copy(saved, folder.path().join("old")).unwrap();
        let shape = |name: &str| {
            let (db, _) = open(&folder.path().join(name)).unwrap();
            let query = "SELECT group_concat(line, char(10) ORDER BY line) FROM (
                SELECT concat_ws(' ', s.type, s.name, c.cid, c.name, c.type, c.\"notnull\", c.dflt_value, c.pk) AS line
                FROM sqlite_schema AS s LEFT JOIN pragma_table_info(s.name) AS c WHERE s.name NOT LIKE 'sqlite_auto%')";
            db.query_row(query, [], |row| row.get::<_, String>(0)).unwrap()
        };
        assert_eq!(shape("new"), shape("old"));
    }

    #[test]
    fn a_format_that_was_never_released_is_refused_and_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("db");
        connect(&path, &[FIRST]).unwrap();
        assert!(open(&path).unwrap_err().to_string().contains("has format 1, which no release"));
        assert_eq!(notes(&path), ["kept"]);
    }

    #[test]
    fn a_new_database_leaves_no_copies_of_its_earlier_formats() {
        let folder = tempfile::tempdir().unwrap();
        connect(&folder.path().join("db"), &[FIRST, (2, "DELETE FROM notes")]).unwrap();
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_migration_that_fails_midway_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("db");
        assert!(connect(&path, &[FIRST, (2, "DELETE FROM notes; NOT SQL")]).is_err());
        assert_eq!(notes(&path), ["kept"]);
        assert_eq!(inspect(&path).unwrap(), Condition::Sound { version: 1 });
    }
}

//! Keeps a second database equal to the first, for when that is damaged.
//!
//! It is copied whole and checked at the server's start and every few hours. In between only the rows that differ
//! are written, in one transaction. Both ways read rows and not pages, so damage fails a copy and is not passed on.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use crate::file;

/// How long the backup goes without a whole copy, which also finds damage in the backup itself.
const WHOLE_EVERY: Duration = Duration::from_secs(6 * 3600);

/// In pages of 4 KiB.
const CACHE_PAGES: u32 = 16;

pub struct Backup {
    database: PathBuf,
    copied_at: Option<Instant>,
}

impl Backup {
    pub fn of(database: PathBuf) -> Self {
        Self { database, copied_at: None }
    }

    pub fn update(&mut self) -> Result<()> {
        let path = file::backup_path(&self.database);
        if self.copied_at.is_some_and(|at| at.elapsed() < WHOLE_EVERY) && self.catch_up(&path).is_ok() {
            return Ok(());
        }
        self.copied_at = None;
        file::back_up(&open(&self.database)?, &path)?;
        self.copied_at = Some(Instant::now());
        Ok(())
    }

    fn catch_up(&self, path: &Path) -> rusqlite::Result<()> {
        let mut backup = open(path)?;
        // The rows that triggers changed are copied like any others.
        backup.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
        backup.execute("ATTACH ? AS live", [self.database.to_string_lossy()])?;
        backup.pragma_update(Some("live"), "cache_size", CACHE_PAGES)?;
        let transaction = backup.transaction()?;
        // The table of sequences comes last, since inserting into the others changes it.
        let tables =
            "SELECT name FROM live.sqlite_schema WHERE type = 'table' ORDER BY name = 'sqlite_sequence'";
        let tables: Vec<String> =
            transaction.prepare(tables)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
        for table in tables {
            transaction.execute_batch(&statements(&transaction, &table)?)?;
        }
        transaction.commit()
    }
}

fn open(path: &Path) -> rusqlite::Result<Connection> {
    let db = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    db.pragma_update(None, "cache_size", CACHE_PAGES)?;
    db.pragma_update(None, "fullfsync", true)?;
    Ok(db)
}

/// What makes the backup's table equal to the live one.
fn statements(db: &Connection, table: &str) -> rusqlite::Result<String> {
    // The log is by far the largest, and changes only at its ends.
    if table == "events" {
        return Ok("DELETE FROM main.events WHERE seq < (SELECT min(seq) FROM live.events);
            INSERT INTO main.events SELECT * FROM live.events
            WHERE seq > (SELECT coalesce(max(seq), 0) FROM main.events)"
            .to_owned());
    }
    let mut names = db.prepare("SELECT name FROM pragma_table_info(?, 'live')")?;
    let columns: Vec<String> = names.query_map([table], |row| row.get(0))?.collect::<Result<_, _>>()?;
    let same: String =
        columns.iter().map(|name| format!(" AND new.{name} IS old.{name} COLLATE BINARY")).collect();
    let columns = columns.join(", ");
    Ok(format!(
        "DELETE FROM main.{table} AS old
         WHERE NOT EXISTS (SELECT 1 FROM live.{table} AS new WHERE new.rowid = old.rowid{same});
         INSERT INTO main.{table} (rowid, {columns}) SELECT rowid, {columns} FROM live.{table}
         WHERE rowid NOT IN (SELECT rowid FROM main.{table})"
    ))
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::MetadataExt;

    use rusqlite::types::Value;

    use super::*;

    fn rows(path: &Path) -> Vec<(String, Vec<Value>)> {
        let db = Connection::open(path).unwrap();
        let mut tables =
            db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name").unwrap();
        let mut all = Vec::new();
        for table in tables.query_map([], |row| row.get::<_, String>(0)).unwrap().map(Result::unwrap) {
            let mut query = db.prepare(&format!("SELECT * FROM {table} ORDER BY rowid")).unwrap();
            let count = query.column_count();
            let found = query.query_map([], |row| (0..count).map(|at| row.get(at)).collect()).unwrap();
            all.extend(found.map(|row| (table.clone(), row.unwrap())));
        }
        all
    }

    fn with_full_log(folder: &Path) -> (Connection, Backup, PathBuf) {
        let path = folder.join("db");
        let (db, _) = file::open(&path).unwrap();
        db.execute_batch(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
             INSERT INTO events (run, at, what) SELECT 'run', 'at', hex(randomblob(50)) FROM n;
             INSERT INTO tasks VALUES (1, '{}'), (2, '{}');
             INSERT INTO scratch_notes (task, text) VALUES (1, 'goes'), (2, 'stays');
             INSERT INTO task_history VALUES (1, 'a', 'b', 'c'), (2, 'd', 'e', 'f'); DELETE FROM task_history WHERE task = 1",
        )
        .unwrap();
        let mut backup = Backup::of(path.clone());
        backup.update().unwrap();
        (db, backup, file::backup_path(&path))
    }

    #[test]
    fn the_backup_follows_every_kind_of_change_by_writing_a_few_pages() {
        let folder = tempfile::tempdir().unwrap();
        let (db, mut backup, copy) = with_full_log(folder.path());
        let (before, inode) = (fs::read(&copy).unwrap(), copy.metadata().unwrap().ino());
        db.execute_batch(
            "INSERT INTO events (run, at, what) VALUES ('run', 'at', 'new'); DELETE FROM events WHERE seq <= 3;
             DELETE FROM tasks WHERE id = 1; UPDATE tasks SET record = 'changed' WHERE id = 2;
             UPDATE people SET name = 'Owner'; INSERT OR REPLACE INTO settings VALUES ('instance', 'other');
             INSERT INTO panes VALUES (7, '{}'); DELETE FROM panes",
        )
        .unwrap();
        backup.update().unwrap();
        assert_eq!(rows(&copy), rows(&folder.path().join("db")));
        let after = fs::read(&copy).unwrap();
        let changed = before.chunks(4096).zip(after.chunks(4096)).filter(|(old, new)| old != new).count();
        assert!(changed < 20 && before.len() > 500 * 4096, "{changed} pages");
        assert_eq!(copy.metadata().unwrap().ino(), inode);
    }

    #[test]
    fn a_backup_that_is_missing_or_damaged_is_made_anew() {
        let folder = tempfile::tempdir().unwrap();
        let (_db, mut backup, copy) = with_full_log(folder.path());
        let harms: [fn(&Path); 2] =
            [|copy| fs::remove_file(copy).unwrap(), |copy| fs::write(copy, [7; 9999]).unwrap()];
        for harm in harms {
            harm(&copy);
            backup.update().unwrap();
            assert_eq!(rows(&copy), rows(&folder.path().join("db")));
        }
    }

    #[test]
    fn a_backup_that_a_crash_left_half_updated_is_restored_as_it_was_before() {
        let (folder, crashed) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (_db, _, copy) = with_full_log(folder.path());
        let (before, writing) = (rows(&copy), open(&copy).unwrap());
        writing.execute_batch("BEGIN; UPDATE events SET what = 'half'").unwrap();
        for name in ["db.backup", "db.backup-journal"] {
            fs::copy(folder.path().join(name), crashed.path().join(name)).unwrap();
        }
        assert!(file::open(&crashed.path().join("db")).unwrap().1.is_some());
        assert_eq!(rows(&crashed.path().join("db")), before);
    }
}

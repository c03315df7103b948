//! The one thread that writes. All that arrives while it waits for the disk goes into its next commit, so many
//! writes cost one sync. Each is still whole or absent by itself.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc;

use overpane_base::problems::{Problems, Topic};
use rusqlite::Connection;
use tokio::sync::{oneshot, watch};

use crate::StoreError;

/// More would keep the first of a group waiting for no gain.
const MAX_GROUP: usize = 256;

/// Tells the caller of work that has succeeded whether its commit did too.
type Tell = Box<dyn FnOnce(Result<(), StoreError>) + Send>;

/// Work that fails, or that is given no transaction, tells its caller itself.
type Job = Box<dyn FnOnce(Result<&Connection, StoreError>) -> Result<Tell, StoreError> + Send>;

pub struct Writer {
    queue: mpsc::Sender<Job>,
}

struct Thread {
    db: Connection,
    path: PathBuf,
    problems: Problems,
    written: watch::Sender<()>,
}

impl Writer {
    /// `written` changes after each commit that has changed something.
    pub fn start(
        db: Connection,
        path: PathBuf,
        problems: Problems,
        written: watch::Sender<()>,
    ) -> io::Result<Self> {
        let (sender, jobs) = mpsc::channel::<Job>();
        let thread = Thread { db, path, problems, written };
        std::thread::Builder::new().name("store".to_owned()).spawn(move || {
            while let Ok(first) = jobs.recv() {
                let mut group = std::iter::once(first).chain(jobs.try_iter()).take(MAX_GROUP).peekable();
                while group.peek().is_some() {
                    thread.commit(&mut group);
                }
            }
        })?;
        Ok(Self { queue: sender })
    }

    /// The work takes its place in the queue at once. The answer comes when it is on the disk.
    pub fn write<T, W>(&self, work: W) -> impl Future<Output = Result<T, StoreError>> + use<T, W>
    where
        T: Send + 'static,
        W: FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    {
        let (reply, answer) = oneshot::channel();
        let job: Job = Box::new(move |db| match db.and_then(|db| in_savepoint(db, work)) {
            Ok(value) => Ok(Box::new(move |committed: Result<(), StoreError>| {
                drop(reply.send(committed.map(|()| value)))
            }) as Tell),
            Err(error) => {
                let _ = reply.send(Err(error.clone()));
                Err(error)
            }
        });
        let _ = self.queue.send(job);
        async { answer.await.unwrap_or_else(|_| Err(StoreError("its writer has stopped".to_owned()))) }
    }
}

impl Thread {
    /// Takes jobs until there are no more, or until a failure has ended the transaction.
    fn commit(&self, jobs: &mut impl Iterator<Item = Job>) {
        let (db, before) = (&self.db, self.db.total_changes());
        let mut outcome = db.execute_batch("BEGIN").map_err(StoreError::from);
        let (mut done, mut failure) = (Vec::new(), None);
        for job in jobs {
            match job(outcome.clone().map(|()| db)) {
                Ok(tell) => done.push(tell),
                // SQLite rolls all of a transaction back after some errors, such as that of a full disk.
                Err(error) if db.is_autocommit() => {
                    outcome = Err(error);
                    break;
                }
                Err(error) => failure = Some(error),
            }
        }
        let outcome = outcome.and_then(|()| Ok(db.execute_batch("COMMIT")?));
        if !db.is_autocommit() {
            let _ = db.execute_batch("ROLLBACK");
        }
        let has_changed = outcome.is_ok() && db.total_changes() > before;
        if let Some(StoreError(error)) = outcome.clone().err().or(failure) {
            let problem = format!(
                "Changes cannot be saved to {}: {error}. Terminals keep running.",
                self.path.display()
            );
            self.problems.set(Topic::Database, Some(problem));
        } else if has_changed {
            self.problems.set(Topic::Database, None);
        }
        // The callers hear first, so that a pane is published before its events are read.
        done.into_iter().for_each(|tell| tell(outcome.clone()));
        if has_changed {
            self.written.send_replace(());
        }
    }
}

fn in_savepoint<T>(
    db: &Connection,
    work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
) -> Result<T, StoreError> {
    db.execute_batch("SAVEPOINT job")?;
    let result = match catch_unwind(AssertUnwindSafe(|| work(db))) {
        Ok(result) => result.map_err(StoreError::from),
        Err(_) => Err(StoreError("a write panicked".to_owned())),
    };
    let ended = db.execute_batch(if result.is_ok() { "RELEASE job" } else { "ROLLBACK TO job; RELEASE job" });
    result.and_then(|value| Ok(ended.map(|()| value)?))
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;

    use super::*;

    /// A writer that is in the middle of a commit until the sender is dropped.
    fn busy(folder: &tempfile::TempDir) -> (Writer, mpsc::Sender<()>) {
        let path = folder.path().join("db");
        let db = Connection::open(&path).unwrap();
        db.execute_batch("CREATE TABLE notes (number INTEGER PRIMARY KEY)").unwrap();
        let writer = Writer::start(db, path, Problems::default(), watch::Sender::default()).unwrap();
        let (release, held) = mpsc::channel::<()>();
        drop(writer.write(move |_| Ok(held.recv().is_ok())));
        (writer, release)
    }

    fn add(writer: &Writer, numbers: Vec<u32>) -> impl Future<Output = Result<(), StoreError>> + use<> {
        writer.write(move |db| {
            numbers
                .iter()
                .try_for_each(|number| db.execute("INSERT INTO notes VALUES (?)", [number]).map(drop))
        })
    }

    fn sum(db: &Connection) -> rusqlite::Result<u32> {
        db.query_row("SELECT coalesce(sum(number), 0) FROM notes", [], |row| row.get(0))
    }

    #[tokio::test]
    async fn writes_that_arrive_during_a_commit_share_one() {
        let folder = tempfile::tempdir().unwrap();
        let (writer, release) = busy(&folder);
        // The header of the file counts its commits.
        let commits = || {
            u32::from_be_bytes(std::fs::read(folder.path().join("db")).unwrap()[24..28].try_into().unwrap())
        };
        let before = commits();
        let writes: Vec<_> = (1..=100).map(|number| add(&writer, vec![number])).collect();
        drop(release);
        assert!(join_all(writes).await.iter().all(Result::is_ok));
        assert_eq!((commits() - before, writer.write(sum).await.unwrap()), (1, 5050));
    }

    #[tokio::test]
    async fn a_write_that_fails_leaves_nothing_and_harms_no_other_of_its_group() {
        let folder = tempfile::tempdir().unwrap();
        let (writer, release) = busy(&folder);
        let first = add(&writer, vec![1]);
        let (failing, panicking) =
            (add(&writer, vec![20, 1]), writer.write(|_| -> rusqlite::Result<()> { panic!() }));
        let (between, last) = (writer.write(sum), add(&writer, vec![300]));
        drop(release);
        assert!(
            first.await.is_ok() && failing.await.is_err() && panicking.await.is_err() && last.await.is_ok()
        );
        assert_eq!((between.await.unwrap(), writer.write(sum).await.unwrap()), (1, 301));
    }

    #[tokio::test]
    async fn a_failure_that_ends_the_transaction_fails_the_writes_before_it_and_none_after() {
        let folder = tempfile::tempdir().unwrap();
        let (writer, release) = busy(&folder);
        let first = add(&writer, vec![1]);
        let fatal = writer.write(|db| db.execute("INSERT OR ROLLBACK INTO notes VALUES (1)", []));
        let last = add(&writer, vec![20]);
        drop(release);
        assert!(first.await.is_err() && fatal.await.is_err() && last.await.is_ok());
        assert_eq!(writer.write(sum).await.unwrap(), 20);
    }
}

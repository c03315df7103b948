//! Saves a keeper's rows at intervals, without making the terminal wait for the disk.

use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use overpane_base::platform;

use super::archive::Archive;

const FIRST_DELAY: Duration = Duration::from_secs(1);
const DELAY: Duration = Duration::from_secs(5);

/// A save rewrites the whole file, so a long history is saved less often: every 25 s at 10,000 lines.
const DELAY_PER_LINE: Duration = Duration::from_millis(2);

pub struct Saver {
    path: PathBuf,
    /// Written to when a save ends, to wake the keeper's loop.
    waker: UnixStream,
    due: Option<Instant>,
    running: Option<Receiver<io::Result<()>>>,
    has_saved: bool,
}

impl Saver {
    pub fn new(path: PathBuf, waker: UnixStream) -> Self {
        Self { path, waker, due: None, running: None, has_saved: false }
    }

    pub fn changed(&mut self, now: Instant, history_lines: usize) {
        let delay = if self.has_saved { DELAY + DELAY_PER_LINE * history_lines as u32 } else { FIRST_DELAY };
        self.due.get_or_insert(now + delay);
    }

    pub fn due(&self) -> Option<Instant> {
        self.due.filter(|_| self.running.is_none())
    }

    pub fn start(&mut self, archive: Archive) {
        let (done, running) = mpsc::channel();
        (self.due, self.running, self.has_saved) = (None, Some(running), true);
        let (path, waker) = (self.path.clone(), self.waker.try_clone());
        let failed = done.clone();
        let thread = std::thread::Builder::new().spawn(move || {
            let saved = archive.save(&path);
            // The copy of a long history is nearly as large as the history.
            drop(archive);
            platform::give_back_memory();
            let _ = done.send(saved);
            let _ = waker.and_then(|mut waker| waker.write(&[0]));
        });
        if let Err(error) = thread {
            let _ = failed.send(Err(error));
        }
    }

    /// The result of a save that has ended since the last call.
    pub fn finished(&mut self) -> Option<io::Result<()>> {
        let result = self.running.as_ref()?.try_recv().ok()?;
        self.running = None;
        Some(result)
    }

    pub fn save_now(&mut self, archive: &Archive) -> io::Result<()> {
        // An older save must not land after this one.
        let _ = self.running.take().map(|running| running.recv());
        self.due = None;
        archive.save(&self.path)
    }
}

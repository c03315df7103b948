//! The threads that do the panes' blocking work, so that the thread that carries keys never does.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc;

use tokio::sync::oneshot;

/// Each takes its work in order, for all panes.
pub struct Workers {
    /// Reads the process table and the spools, and answers hooks. Nothing here syncs a file.
    pub surveys: Worker,
    /// Saves and removes the files that only the server writes.
    pub files: Worker,
    /// Loads the rows of panes that have lost their keepers. One at a time, since each may take tens of megabytes.
    pub archives: Worker,
}

pub struct Worker(mpsc::Sender<Box<dyn FnOnce() + Send>>);

impl Workers {
    pub fn start() -> io::Result<Self> {
        let [surveys, files, archives] = ["surveys", "pane-files", "archives"].map(Worker::start);
        Ok(Self { surveys: surveys?, files: files?, archives: archives? })
    }
}

impl Worker {
    fn start(name: &str) -> io::Result<Self> {
        let (sender, queue) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        std::thread::Builder::new()
            .name(name.to_owned())
            .spawn(|| queue.into_iter().for_each(|work| work()))?;
        Ok(Self(sender))
    }

    /// The work takes its place in the queue at once, whether or not it is awaited. A panic is its caller's alone.
    pub fn run<T, W>(&self, work: W) -> impl Future<Output = T> + use<T, W>
    where
        T: Send + 'static,
        W: FnOnce() -> T + Send + 'static,
    {
        let (reply, answer) = oneshot::channel();
        let _ = self.0.send(Box::new(|| drop(reply.send(catch_unwind(AssertUnwindSafe(work))))));
        async {
            answer.await.expect("a worker outlives its queue").unwrap_or_else(|panic| resume_unwind(panic))
        }
    }
}

//! Carries the panes' news of turns to the checkpoints.

use std::sync::Mutex;
use std::time::Duration;

use overpane_base::sync::locked;
use overpane_pane::turns::{Step, Worker};
use overpane_shared::pane::Pane;
use tokio::sync::{mpsc, oneshot};

/// How long anyone waits for checkpoints that are being made.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct TurnNews {
    pub worker: Worker,
    pub step: Step,
    /// It is dropped once the news has had its effect.
    pub done: oneshot::Sender<()>,
}

pub struct TurnFeed {
    sender: mpsc::UnboundedSender<TurnNews>,
    receiver: Mutex<Option<mpsc::UnboundedReceiver<TurnNews>>>,
}

impl Default for TurnFeed {
    fn default() -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        Self { sender, receiver: Mutex::new(Some(receiver)) }
    }
}

impl TurnFeed {
    /// All news since the server started, for the first who asks.
    pub fn listen(&self) -> Option<mpsc::UnboundedReceiver<TurnNews>> {
        locked(&self.receiver).take()
    }

    /// Returns once the news so far of this worker's task has had its effect.
    pub async fn catch_up(&self, worker: Worker) {
        let _ = tokio::time::timeout(PATIENCE, self.send(worker, Step::CatchUp)).await;
    }

    /// So that whoever has waited for a turn can edit its files without being taken for its agent.
    pub async fn catch_up_with(&self, pane: Pane) {
        self.catch_up(Worker { pane: Some(pane.id), folder: pane.folder, ..Worker::default() }).await;
    }

    /// For before a program starts in a task's folder.
    pub async fn take_baseline(&self, folder: String, patience: Duration) {
        let step = Step::Baseline { before: u64::MAX };
        let _ = tokio::time::timeout(patience, self.send(Worker { folder, ..Worker::default() }, step)).await;
    }

    /// The answer is an error, which comes once the news has had its effect.
    pub fn send(&self, worker: Worker, step: Step) -> oneshot::Receiver<()> {
        let (done, waiting) = oneshot::channel();
        let _ = self.sender.send(TurnNews { worker, step, done });
        waiting
    }
}

//! Keeps tasks measured as their files change, for as long as a page is there to see it.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use overpane_base::sync::locked;
use overpane_shared::workspace::{Project, TaskId};
use tokio::sync::watch;
use tokio::time::{Instant, sleep};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::Workspace;
use super::watches::{Folders, Watches};

/// A program writes in several steps.
const SETTLE: Duration = Duration::from_millis(150);

/// After measuring, the monitor rests this many times as long, so that a busy agent costs little.
const REST: u32 = 4;

/// For a task that cannot be watched.
const POLL: Duration = Duration::from_secs(5);

/// It runs until this is dropped.
pub(super) type Monitor = DropGuard;

pub struct Subscription {
    listing: watch::Receiver<Vec<Project>>,
    _monitor: Arc<Monitor>,
}

impl Subscription {
    /// All projects: at once the first time, and then after each change.
    pub async fn next(&mut self) -> Vec<Project> {
        // The monitor holds the workspace, and so the sender.
        let _ = self.listing.changed().await;
        self.listing.borrow_and_update().clone()
    }
}

impl Workspace {
    pub fn subscribe(self: &Arc<Self>) -> Subscription {
        let mut running = locked(&self.monitor);
        let start = || {
            let stop = CancellationToken::new();
            tokio::spawn(stop.clone().run_until_cancelled_owned(self.clone().keep_measured()));
            Arc::new(stop.drop_guard())
        };
        let monitor = running.upgrade().unwrap_or_else(start);
        *running = Arc::downgrade(&monitor);
        let mut listing = self.listing.subscribe();
        listing.mark_changed();
        Subscription { listing, _monitor: monitor }
    }

    async fn keep_measured(self: Arc<Self>) {
        let mut watches = Watches::default();
        loop {
            let began = Instant::now();
            let open: BTreeSet<TaskId> = self.state().open_tasks().map(|task| task.id).collect();
            watches.retain(&open).await;
            for &task in &open {
                if !watches.covers(task)
                    && let Ok(checkout) = self.checkout(task).await
                {
                    let git = if checkout.is_repository() { checkout.git_folders().await.ok() } else { None };
                    watches.add(task, Folders { root: checkout.root, git }).await;
                    self.touch(task);
                }
            }
            watches.changed().into_iter().for_each(|task| self.touch(task));
            let stale = std::mem::take(&mut self.state().stale);
            for task in stale {
                self.measure(task).await;
            }
            sleep((began.elapsed() * REST).min(POLL)).await;
            let unwatched = watches.unwatched();
            tokio::select! {
                () = self.stirred.notified() => {}
                () = watches.stirred() => sleep(SETTLE).await,
                () = sleep(POLL), if !unwatched.is_empty() => unwatched.into_iter().for_each(|task| self.touch(task)),
            }
        }
    }
}

//! Lets changes to one repository, or to one task's files, take turns. No repository waits for another.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use overpane_base::files;
use overpane_base::sync::locked;
use overpane_shared::workspace::{ProjectId, TaskId};
use tokio::sync::OwnedMutexGuard;
use tokio::time::{Instant, sleep, timeout};

use super::checkout::git_folder;
use super::hold::Hold;
use super::{Checkout, Error, Workspace};

const WAIT_LIMIT: Duration = Duration::from_secs(2 * 60);

/// How long a git that an earlier server started is waited for. A daemon that its hook started may never end.
const ORPHAN_LIMIT: Duration = Duration::from_secs(20);

/// A lock for each key, which exists only while somebody holds it or waits for it. Waiters go in order.
pub(super) struct Locks<K>(Mutex<BTreeMap<K, Weak<tokio::sync::Mutex<()>>>>);

#[derive(Default)]
pub(super) struct Queues {
    /// By the git folder that all their worktrees share.
    repositories: Locks<PathBuf>,
    /// By their folders.
    tasks: Locks<PathBuf>,
    /// What was last let through each of those.
    running: Mutex<BTreeMap<PathBuf, String>>,
}

impl<K> Default for Locks<K> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Ord> Locks<K> {
    pub fn of(&self, key: K) -> Arc<tokio::sync::Mutex<()>> {
        let mut all = locked(&self.0);
        all.retain(|_, lock| lock.strong_count() > 0);
        let lock = all.get(&key).and_then(Weak::upgrade).unwrap_or_default();
        all.insert(key, Arc::downgrade(&lock));
        lock
    }
}

impl Workspace {
    /// An open task as it is once every earlier change to its repository and its files is done. Later ones wait
    /// until the checkout is dropped. `what` names the change for those that give up.
    pub async fn queued(&self, task: TaskId, what: &str) -> Result<Checkout, Error> {
        let checkout = self.checkout(task).await?;
        let hold = self.hold(&checkout, true, what).await?;
        checkout.take_from_sandbox().await;
        Ok(Checkout { hold: Some(hold), ..self.checkout(task).await? })
    }

    /// The same for a change that git has no part in, which need not wait for the repository's other tasks.
    pub async fn queued_for_files(&self, task: TaskId) -> Result<Checkout, Error> {
        let root = self.checkout(task).await?.root;
        let guard = self.queues.wait(&self.queues.tasks, root, "a change to its files".to_owned()).await?;
        let hold = Hold { lock: None, guards: vec![guard] };
        Ok(Checkout { hold: Some(Arc::new(hold)), ..self.checkout(task).await? })
    }

    /// A project's own checkout, for a change to the repository that leaves those files alone.
    pub(super) async fn queued_in_project(&self, project: ProjectId, what: &str) -> Result<Checkout, Error> {
        let own = self.own_checkout(project).await?;
        Ok(Checkout { hold: Some(self.hold(&own, false, what).await?), ..own })
    }

    pub(super) async fn hold(
        &self,
        checkout: &Checkout,
        with_files: bool,
        what: &str,
    ) -> Result<Arc<Hold>, Error> {
        let mut shared = checkout.project_root.clone();
        if files::is_checkout(&shared) {
            checkout.project_git().version().await?;
            shared = git_folder(checkout.project_git(), "--git-common-dir").await.unwrap_or(shared);
        }
        let (queues, what, mut hold) =
            (&self.queues, format!("{what} in {}", checkout.task.name), Hold::default());
        let path = self.home.repository_lock(&shared);
        hold.guards.push(queues.wait(&queues.repositories, shared, what.clone()).await?);
        // With a full disk there is no file, and a change that frees space must still go ahead.
        hold.lock = outlast_orphans(&path).await.ok().map(Arc::new);
        if with_files {
            hold.guards.push(queues.wait(&queues.tasks, checkout.root.clone(), what).await?);
        }
        Ok(Arc::new(hold))
    }
}

impl Queues {
    async fn wait(
        &self,
        locks: &Locks<PathBuf>,
        key: PathBuf,
        what: String,
    ) -> Result<OwnedMutexGuard<()>, Error> {
        let Ok(guard) = timeout(WAIT_LIMIT, locks.of(key.clone()).lock_owned()).await else {
            let (other, minutes) = (locked(&self.running).get(&key).cloned(), WAIT_LIMIT.as_secs() / 60);
            let other = other.unwrap_or_default();
            return Err(Error::Conflict(format!(
                "nothing was done: after {minutes} minutes, {other} still runs. Try again"
            )));
        };
        locked(&self.running).insert(key, what);
        Ok(guard)
    }
}

impl Hold {
    pub fn lock(&self) -> Option<Arc<File>> {
        self.lock.clone()
    }
}

impl Drop for Hold {
    /// To close the file would not do, since whatever a hook has left running has it open too.
    fn drop(&mut self) {
        let _ = self.lock.as_ref().map(|file| file.unlock());
    }
}

/// Every git that changes a repository holds this lock, also after its server has died.
async fn outlast_orphans(path: &Path) -> io::Result<File> {
    let (mut file, deadline) = (files::open(path)?, Instant::now() + ORPHAN_LIMIT);
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                sleep(Duration::from_millis(20)).await
            }
            Err(TryLockError::WouldBlock) => file = files::remove(path).and_then(|()| files::open(path))?,
        }
    }
}

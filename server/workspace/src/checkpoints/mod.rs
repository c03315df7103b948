//! Checkpoints: commits of a task's files, made for each turn and before anything is removed or overwritten.

mod edits;
pub(super) mod expiry;
mod looks;
mod repository;
mod restore;
mod review;
pub(super) mod scan;
pub(super) mod snapshot;
mod turns;
mod undo;

use std::collections::{BTreeMap, HashMap};
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use overpane_base::beneath::Folder;
use overpane_base::sync::locked;
use overpane_base::{clock, secrets};
use overpane_shared::checkpoints::{Cause, Checkpoint};
use overpane_shared::workspace::{ProjectId, TaskId};
use overpane_store::CheckpointRecord;
use repository::{Attributes, Repository};
pub use review::Period;
use scan::Root;
use snapshot::{Camera, Extra, Moment, Snapshot};
use tokio::sync::{Notify, OwnedMutexGuard, OwnedRwLockReadGuard, RwLock};

use super::paths::{self, Access};
use super::queue::Locks;
use super::review::changes;
use super::{Checkout, Error, Workspace, blocking};

/// How many paths of one kind the API lists for a checkpoint.
const PATHS_LISTED: usize = 100;

#[derive(Default)]
pub(super) struct Checkpoints {
    /// For each task.
    cameras: Locks<TaskId>,
    /// For each project. Dropping old commits needs it alone.
    repositories: Mutex<BTreeMap<ProjectId, Arc<RwLock<()>>>>,
    /// Why a task's last turn got no checkpoint.
    problems: Mutex<BTreeMap<TaskId, String>>,
    /// Wakes the work that keeps the repositories within their limits.
    grown: Notify,
}

/// The sole use of a task's checkpoints, for as long as it is held.
struct Session {
    camera: Arc<Camera>,
    checkout: Checkout,
    _guards: (OwnedMutexGuard<()>, OwnedRwLockReadGuard<()>),
}

/// A file or a folder that an action is about to remove or overwrite.
pub struct Loss {
    pub cause: Cause,
    /// As the caller wrote it.
    pub path: String,
    pub by: String,
}

/// Why a checkpoint is made, and for whom.
#[derive(Clone, Copy)]
struct Occasion<'a> {
    cause: Cause,
    by: &'a str,
    turn: Option<u32>,
}

impl Workspace {
    /// Ends what earlier servers left half done, and then follows turns and expiry for as long as the server runs.
    pub(super) fn start_checkpoints(self: &Arc<Self>) {
        std::sync::LazyLock::force(&snapshot::STARTED);
        tokio::spawn(self.clone().follow_turns());
        tokio::spawn(self.clone().keep_within_limits());
    }

    /// Oldest first, and of an archived task too.
    pub async fn checkpoints(&self, name: &str) -> Result<Vec<Checkpoint>, Error> {
        let task = self.state().find_task(name)?.id;
        self.catch_up_with_turns(task).await;
        Ok(self.store.checkpoints(task).await?.into_iter().map(|record| record.shown).collect())
    }

    pub async fn make_checkpoint(&self, checkout: &Checkout, by: &str) -> Result<Checkpoint, Error> {
        let session = self.session(checkout).await?;
        let snapshot = session.take(Moment::Now, true).await?;
        let occasion = Occasion { cause: Cause::Manual, by, turn: None };
        Ok(self.record(checkout, occasion, &snapshot, Vec::new()).await?.shown)
    }

    /// Comes before these paths are removed or overwritten, whether or not git ignores them. If they cannot be kept,
    /// the action must not go ahead.
    pub async fn keep(
        &self,
        checkout: &Checkout,
        cause: Cause,
        by: &str,
        paths: Vec<String>,
    ) -> Result<u32, Error> {
        let session = self.session(checkout).await?;
        let sources = session.sources().await?;
        let (occasion, extra) =
            (Occasion { cause, by, turn: None }, paths.iter().map(PathBuf::from).collect());
        if matches!(cause, Cause::Discard | Cause::Abort) {
            self.keep_staged(&session, sources.clone(), by, Some(&paths)).await?;
        }
        let (snapshot, _) = session.extend(sources, Extra::Paths(extra)).await?;
        Ok(self.record(checkout, occasion, &snapshot, paths).await?.shown.id)
    }

    /// Comes before everything is staged, which overwrites what only the index has.
    pub async fn keep_index(&self, checkout: &Checkout, by: &str) -> Result<(), Error> {
        if changes::only_staged(checkout, None).await.unwrap_or_default().is_empty() {
            return Ok(());
        }
        let session = self.session(checkout).await?;
        self.keep_staged(&session, session.sources().await?, by, None).await
    }

    /// Comes before a part of one file's staged text is overwritten.
    pub(super) async fn keep_staged_text(
        &self,
        checkout: &Checkout,
        by: &str,
        path: &str,
    ) -> Result<(), Error> {
        let session = self.session(checkout).await?;
        self.keep_staged(&session, session.sources().await?, by, Some(&[path.to_owned()])).await
    }

    /// `None` if nothing is there.
    pub async fn keep_path(
        &self,
        checkout: &Checkout,
        Loss { cause, path, by }: Loss,
    ) -> Result<Option<u32>, Error> {
        // A save goes through a link at the end, and the others take the link itself.
        let real = if cause == Cause::Save {
            paths::inside(checkout, &path, Access::Write)
        } else {
            paths::entry(checkout, &path)
        }?;
        let is_at_stake =
            real.symlink_metadata().is_ok_and(|found| cause == Cause::Delete || !found.is_dir());
        match real.strip_prefix(&checkout.root).ok().and_then(|path| path.to_str()).filter(|_| is_at_stake) {
            Some(path) => self.keep(checkout, cause, &by, vec![path.to_owned()]).await.map(Some),
            None => Ok(None),
        }
    }

    /// Takes a checkpoint off the list after its action was refused, unless one of its files is gone all the same.
    pub async fn forget_unneeded(&self, checkout: &Checkout, checkpoint: u32) {
        let (store, task) = (&self.store, checkout.task.id);
        let is_whole = async {
            let (record, paths) = store.checkpoint(task, checkpoint).await.ok()??;
            let session = self.session(checkout).await.ok()?;
            let extra = Extra::Paths(paths.iter().map(PathBuf::from).collect());
            let now = session.extend(session.sources().await.ok()?, extra).await.ok()?.0.written.commit;
            let differences =
                session.with(move |camera| camera.repository.differences(&record.commit, &now)).await.ok()?;
            Some(differences.iter().all(|each| !paths.iter().any(|path| each.path.starts_with(path))))
        };
        if is_whole.await == Some(true) {
            let _ = store.drop_checkpoints(task, vec![checkpoint], Vec::new()).await;
        }
    }

    /// All that is in the folder, apart from what is rebuilt. `changed` is what differs from the last commit.
    pub(super) async fn keep_folder(
        &self,
        checkout: &Checkout,
        by: &str,
        changed: Vec<String>,
    ) -> Result<Checkpoint, Error> {
        let session = self.session(checkout).await?;
        let sources = session.sources().await?;
        self.keep_staged(&session, sources.clone(), by, None).await?;
        let (snapshot, _) = session.extend(sources, Extra::Archive).await?;
        let occasion = Occasion { cause: Cause::Archive, by, turn: None };
        Ok(self.record(checkout, occasion, &snapshot, changed).await?.shown)
    }

    /// Takes a note from its task, and keeps its text. `None` if it was gone already.
    pub async fn discard_note(&self, task: TaskId, note: u32, by: &str) -> Result<Option<u32>, Error> {
        let shown =
            Checkpoint { at: clock::now(), cause: Cause::Note, by: by.to_owned(), ..Checkpoint::default() };
        let kept = self.store.discard_note(task, note, shown).await?;
        self.touch(task);
        Ok(kept)
    }

    /// Reads the files, so that a turn that begins soon can be told from what came before it.
    async fn take_baseline(&self, checkout: &Checkout, moment: Moment) -> Result<(), Error> {
        self.session(checkout).await?.take(moment, false).await.map(drop)
    }

    /// The id of a tree of the files as they are. It is the same for the same files.
    pub(super) async fn files_now(&self, checkout: &Checkout) -> Result<String, Error> {
        Ok(self.session(checkout).await?.take(Moment::Now, false).await?.written.tree)
    }

    /// Texts that are only in the index: staged, and then changed again on disk.
    async fn keep_staged(
        &self,
        session: &Session,
        sources: Option<Arc<Snapshot>>,
        by: &str,
        among: Option<&[String]>,
    ) -> Result<(), Error> {
        // With an index that git cannot read, there is none to keep.
        let texts = changes::only_staged(&session.checkout, among).await.unwrap_or_default();
        let paths: Vec<String> = texts.iter().map(|(path, ..)| path.to_string_lossy().into_owned()).collect();
        if !paths.is_empty() {
            let (snapshot, _) = session.extend(sources, Extra::Texts(texts)).await?;
            self.record(
                &session.checkout,
                Occasion { cause: Cause::Staged, by, turn: None },
                &snapshot,
                paths,
            )
            .await?;
        }
        Ok(())
    }

    async fn record(
        &self,
        checkout: &Checkout,
        Occasion { cause, by, turn }: Occasion<'_>,
        snapshot: &Snapshot,
        paths: Vec<String>,
    ) -> Result<CheckpointRecord, Error> {
        let shown = Checkpoint {
            id: 0,
            at: clock::now(),
            cause,
            by: by.to_owned(),
            turn,
            paths: paths.iter().take(PATHS_LISTED).cloned().collect(),
            more_paths: paths.len().saturating_sub(PATHS_LISTED) as u32,
            left_out: left_out(&snapshot.attributes, |_| true),
        };
        let (commit, reference) = (snapshot.written.commit.clone(), snapshot.written.reference.clone());
        let record = CheckpointRecord { shown, commit, reference, note: None };
        let record = self.store.add_checkpoint(checkout.task.id, record, paths).await?;
        if cause.is_removal() {
            self.share_running_turns(checkout.task.id, by).await;
        }
        self.checkpoints.grown.notify_one();
        self.touch(checkout.task.id);
        Ok(record)
    }

    async fn session(&self, checkout: &Checkout) -> Result<Session, Error> {
        let task = checkout.task.id;
        let camera = self.checkpoints.cameras.of(task).lock_owned().await;
        let shared = self.checkpoints.lock_of(checkout.task.project).read_owned().await;
        let (repository, root) = (self.repository(checkout.task.project).await?, self.root(checkout).await?);
        let camera_of_task = Arc::new(Camera { repository, root, task });
        Ok(Session { camera: camera_of_task, checkout: checkout.clone(), _guards: (camera, shared) })
    }

    pub(super) async fn root(&self, checkout: &Checkout) -> Result<Root, Error> {
        let (path, state) = (checkout.root.clone(), self.home.state.clone());
        blocking(move || {
            let folder = Folder::open(&path).map_err(|error| match error.kind() {
                ErrorKind::NotFound => Error::NotFound(format!("the folder {} is gone", path.display())),
                _ => Error::Failed(format!("cannot open {}: {error}", path.display())),
            })?;
            Ok(Root { path, folder, state: state.canonicalize().unwrap_or(state) })
        })
        .await
    }

    /// Named after the project's path, so that it is not mistaken for another's if the database is lost.
    async fn repository(&self, project: ProjectId) -> Result<Repository, Error> {
        let search_path = self.login.get().await.get("PATH").cloned();
        let path = self.state().projects.get(&project).map(|project| project.path.clone());
        let path = path.ok_or_else(|| Error::NotFound(format!("there is no project {project}")))?;
        let folder = self.home.checkpoints().join(format!("{}.git", &secrets::hash(&path)[..16]));
        Ok(Repository { folder, search_path })
    }
}

impl Checkpoints {
    fn lock_of(&self, project: ProjectId) -> Arc<RwLock<()>> {
        locked(&self.repositories).entry(project).or_default().clone()
    }
}

impl Session {
    async fn take(&self, moment: Moment, for_checkpoint: bool) -> Result<Snapshot, Error> {
        let listing = self.listing().await;
        self.with(move |camera| camera.take(listing.as_deref(), moment, for_checkpoint)).await
    }

    /// The files as they are, or `None` for a folder that is past the limits.
    async fn sources(&self) -> Result<Option<Arc<Snapshot>>, Error> {
        let listing = self.listing().await;
        self.with(move |camera| match camera.take(listing.as_deref(), Moment::Now, false) {
            Err(error) if error.kind() == ErrorKind::FileTooLarge => Ok(None),
            taken => Ok(Some(Arc::new(taken?))),
        })
        .await
    }

    async fn extend(
        &self,
        sources: Option<Arc<Snapshot>>,
        extra: Extra,
    ) -> Result<(Snapshot, HashMap<PathBuf, u64>), Error> {
        let extended = self.with(move |camera| camera.extend(sources.as_deref(), extra)).await;
        extended.map_err(|error| Error::Conflict(format!("nothing was changed. {error}")))
    }

    /// What git tracks or would add. `None` in a plain folder, and where git cannot read the repository.
    async fn listing(&self) -> Option<Vec<u8>> {
        let list = self.checkout.git().args(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
        if self.checkout.is_repository() { list.run().await.ok() } else { None }
    }

    async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Camera) -> io::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let camera = self.camera.clone();
        blocking(move || {
            let folder = camera.root.path.display();
            work(&camera)
                .map_err(|error| Error::Conflict(format!("No checkpoint can be made of {folder}: {error}")))
        })
        .await
    }
}

/// The first of those that `is_wanted` takes, each as `path (reason)`.
fn left_out(attributes: &Attributes, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let wanted = attributes.left_out.iter().filter(|(path, _)| is_wanted(path));
    wanted.take(PATHS_LISTED).map(|(path, out)| format!("{path} ({})", out.why)).collect()
}

/// For `map_err`, where a checkpoint is only read.
fn unreadable(error: io::Error) -> Error {
    Error::Failed(format!("the checkpoint cannot be read: {error}"))
}

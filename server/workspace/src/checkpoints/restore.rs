//! Puts files back as a checkpoint has them, and keeps what that overwrites.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use overpane_shared::checkpoints::{Cause, DAYS_KEPT, Restore, Restored};
use overpane_shared::review::counted;
use overpane_shared::workspace::TaskId;
use overpane_store::CheckpointRecord;

use super::edits::{self, Edit, Edits, IgnoredThen};
use super::repository::Attributes;
use super::snapshot::{Camera, Extra, Snapshot};
use super::undo::refuse_running;
use super::{Occasion, Session, left_out, unreadable};
use crate::{Checkout, Error, Workspace, blocking, condition, named, paths};

/// Which of a checkpoint's differences from the disk are mended.
#[derive(Clone)]
struct Selection {
    /// The paths that its action removed or overwrote.
    removed: BTreeSet<PathBuf>,
    extent: Extent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    Removed,
    All,
    /// For a fresh worktree. It gets every file, those of repositories in it too, and loses only the removed ones.
    Unpack,
}

impl Workspace {
    pub async fn restore(&self, checkout: &Checkout, wanted: Restore, by: &str) -> Result<Restored, Error> {
        let (task, id) = (checkout.task.id, wanted.checkpoint);
        let (record, removed) = self.find_checkpoint(task, id).await?;
        if let Some(text) = record.note {
            self.store.add_note(task, text).await?;
            return Ok(Restored::default());
        }
        if wanted.only_removed && !record.shown.cause.is_removal() {
            return Err(Error::Invalid(format!("nothing was removed at checkpoint {id}. Restore it whole")));
        }
        condition::require_none_underway(checkout).await?;
        self.catch_up_with_turns(task).await;
        let (turns, is_whole) = (self.store.task_turns(task).await?, !wanted.only_removed);
        refuse_running(turns.iter().filter(|_| is_whole))?;
        let session = self.session(checkout).await?;
        let restored = match turns.iter().find(|turn| !is_whole && turn.shown.undone_by == Some(id)) {
            Some(turn) => self.redo(&session, turn, removed, by).await?,
            None => {
                let extent = if is_whole { Extent::All } else { Extent::Removed };
                self.overwrite(&session, record.commit, Selection { removed, extent }, by).await?
            }
        };
        let redone = self.store.change_turns(task, move |turns| {
            for turn in turns {
                let had_ended = turn.end.as_ref().is_some_and(|end| end.id <= id);
                turn.shown.undone_by.take_if(|undo| *undo == id || is_whole && had_ended && *undo > id);
            }
        });
        redone.await?;
        let files = &restored.files;
        if !files.is_empty() {
            self.note(task, by, format!("Restored {} from checkpoint {id}", counted(files.len(), "file")))
                .await;
            self.tell_agents(task, None, &format!("{by} put these files back as they were earlier"), files)
                .await;
        }
        Ok(restored)
    }

    /// Makes the selected files as a commit has them, whatever has become of them since.
    async fn overwrite(
        &self,
        session: &Session,
        commit: String,
        selection: Selection,
        by: &str,
    ) -> Result<Restored, Error> {
        let sources = session.sources().await?;
        let (edits, present, stamps, attributes) = plan(session, sources, commit, selection.clone()).await?;
        let files = edits.names();
        let occasion = Occasion { cause: Cause::Restore, by, turn: None };
        let left_out = left_out(&attributes, |path| selection.takes(path.as_ref()));
        let checkpoint = match files.is_empty() {
            true => None,
            false => Some(self.keep_for(session, occasion, edits, &present, stamps).await?),
        };
        let (checkpoint, edits) = checkpoint.unzip();
        write(session, edits.unwrap_or_default(), attributes, selection, checkpoint).await?;
        Ok(Restored { files, checkpoint, left_out })
    }

    /// Gives a fresh worktree the files of the archived task that it takes the place of.
    pub(crate) async fn unpack(&self, checkout: &Checkout, checkpoint: u32) -> Result<(), Error> {
        let (record, removed) = self.find_checkpoint(checkout.task.id, checkpoint).await?;
        let (session, selection) =
            (self.session(checkout).await?, Selection { removed, extent: Extent::Unpack });
        let sources = session.sources().await?;
        let (edits, _, _, attributes) = plan(&session, sources, record.commit, selection.clone()).await?;
        write(&session, edits, attributes, selection, None).await
    }

    /// The last step before edits are written: records `present`, which holds what they overwrite.
    pub(super) async fn keep_for(
        &self,
        session: &Session,
        occasion: Occasion<'_>,
        edits: Edits,
        present: &Snapshot,
        stamps: HashMap<PathBuf, u64>,
    ) -> Result<(u32, Edits), Error> {
        let camera = session.camera.clone();
        let edits = blocking(move || {
            let obstacles = edits.obstacles(&camera.root);
            if !obstacles.is_empty() {
                let names = named(obstacles.iter().map(|path| path.display()));
                return Err(Error::Conflict(format!(
                    "nothing was changed, since this is in the way: {names}"
                )));
            }
            match edits.outdated(&camera.root, &stamps) {
                Some(path) => Err(Error::Conflict(format!(
                    "nothing was changed, since {} is being written. Try again",
                    path.display()
                ))),
                None => Ok(edits),
            }
        });
        let edits = edits.await?;
        Ok((self.record(&session.checkout, occasion, present, edits.names()).await?.shown.id, edits))
    }

    async fn find_checkpoint(
        &self,
        task: TaskId,
        id: u32,
    ) -> Result<(CheckpointRecord, BTreeSet<PathBuf>), Error> {
        let (record, removed) = self.store.checkpoint(task, id).await?.ok_or_else(|| {
            let advice =
                format!("They are kept for {DAYS_KEPT} days, and `overpane task checkpoints` lists them");
            Error::NotFound(format!("the task has no checkpoint {id}. {advice}"))
        })?;
        Ok((record, removed.iter().map(|path| Path::new(path).components().collect()).collect()))
    }
}

impl Selection {
    fn was_removed(&self, path: &Path) -> bool {
        // The database has names as text.
        Path::new(&*path.to_string_lossy()).ancestors().any(|path| self.removed.contains(path))
    }

    fn takes(&self, path: &Path) -> bool {
        let is_gits = path.iter().any(|name| name.to_str().is_some_and(paths::is_git));
        match self.extent {
            Extent::Removed => !is_gits && self.was_removed(path),
            Extent::All => !is_gits,
            Extent::Unpack => true,
        }
    }

    /// The edits that make the files of `present` those of `wanted`.
    fn edits(
        &self,
        camera: &Camera,
        wanted: &str,
        attributes: &Attributes,
        present: &str,
    ) -> io::Result<Edits> {
        let differences = camera.repository.differences(wanted, present)?;
        let ignored = IgnoredThen::of(&camera.repository, &differences)?;
        let mut edits = Edits::default();
        for difference in differences {
            let path = difference.path;
            let is_known_absent = match self.extent {
                // What is new in a folder that was deleted and made again is somebody's work.
                Extent::Removed | Extent::Unpack => {
                    self.removed.contains(Path::new(&*path.to_string_lossy()))
                }
                Extent::All => {
                    self.removed.contains(&path) || !attributes.is_partial && !ignored.holds(&path)
                }
            };
            if self.takes(&path)
                && (difference.old.is_some() || is_known_absent && !attributes.leaves_out(&path))
            {
                edits.0.insert(path.clone(), Edit::to(difference.old, &path, attributes));
            }
        }
        Ok(edits)
    }
}

/// The edits, a snapshot that holds all that they overwrite, its files' stamps, and the checkpoint's attributes.
async fn plan(
    session: &Session,
    sources: Option<Arc<Snapshot>>,
    wanted: String,
    selection: Selection,
) -> Result<(Edits, Snapshot, HashMap<PathBuf, u64>, Attributes), Error> {
    let first = match &sources {
        Some(sources) => sources.written.commit.clone(),
        None => session.extend(None, Extra::Paths(Vec::new())).await?.0.written.commit,
    };
    let (camera, commit, chosen) = (session.camera.clone(), wanted.clone(), selection.clone());
    let (touched, attributes) = blocking(move || {
        let attributes = camera.repository.attributes(&commit).map_err(unreadable)?;
        let edits = chosen.edits(&camera, &commit, &attributes, &first).map_err(unreadable)?;
        // The sources lack an ignored file that has been made since.
        let ignored = chosen.removed.iter().filter(|path| camera.root.find(path).is_some()).cloned();
        Ok((edits.0.into_keys().chain(ignored).collect::<BTreeSet<_>>(), attributes))
    })
    .await?;
    let (present, stamps) = session.extend(sources, Extra::Paths(touched.iter().cloned().collect())).await?;
    let camera = session.camera.clone();
    blocking(move || {
        let mut edits =
            selection.edits(&camera, &wanted, &attributes, &present.written.commit).map_err(unreadable)?;
        edits.0.retain(|path, _| touched.contains(path));
        Ok((edits, present, stamps, attributes))
    })
    .await
}

async fn write(
    session: &Session,
    edits: Edits,
    attributes: Attributes,
    selection: Selection,
    kept: Option<u32>,
) -> Result<(), Error> {
    let camera = session.camera.clone();
    blocking(move || {
        let folders = attributes.folders.iter().filter(|(path, _)| selection.takes(path.as_ref()));
        let written = edits::make_folders(&camera.root, folders);
        written
            .and_then(|()| edits.apply(&camera.repository, &camera.root))
            .map_err(|error| half_done(&error, kept))
    })
    .await
}

pub(super) fn half_done(error: &io::Error, kept: Option<u32>) -> Error {
    let kept = kept.map(|id| format!(". Checkpoint {id} has them as they were before")).unwrap_or_default();
    Error::Failed(format!("not all files could be written: {error}{kept}"))
}

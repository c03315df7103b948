//! Commits. One that fails leaves the index as it was.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use overpane_base::beneath::Folder;
use overpane_base::files;
use overpane_shared::review::{Commit, Committed, Condition};

use super::branch::{self, Signature};
use super::changes::states;
use super::staging::STAGE;
use super::{ask, blocking, commit_of, markers};
use crate::checkout::git_folder;
use crate::{Checkout, Error, condition, named};

/// A checkout's index at one moment.
pub(super) struct SavedIndex {
    path: PathBuf,
    /// With the time of its file, by which git tells the entries that it cannot trust. `None` if there was none.
    content: Option<(Vec<u8>, SystemTime)>,
}

pub async fn commit(checkout: &Checkout, commit: Commit, by: &str) -> Result<Committed, Error> {
    if commit.message.trim().is_empty() {
        return Err(Error::Invalid("a commit needs a message".to_owned()));
    }
    let is_merge = condition::of(checkout).await? == Condition::Merging;
    if !is_merge {
        condition::require_none_underway(checkout).await?;
    }
    let states = states(checkout).await?;
    refuse_conflicts(states.iter().filter(|(_, state)| state.conflicted).map(|(path, _)| path).collect())?;
    if !is_merge && !states.values().any(|state| commit.all || state.staged) {
        let what = if states.is_empty() { "there is nothing to commit" } else { "nothing is staged" };
        return Err(Error::Conflict(what.to_owned()));
    }
    let (head, index) = (checkout.head().await?, SavedIndex::of(checkout).await?);
    if let Err(error) = stage_and_commit(checkout, commit, is_merge, by).await {
        // Whoever has committed meanwhile has made the old index a wrong one.
        if checkout.head().await? == head
            && let Err(also) = blocking(move || index.put_back()).await?
        {
            return Err(Error::Conflict(format!("{error}\nWhat was staged for it stays staged: {also}")));
        }
        return Err(error);
    }
    branch::described(checkout, "HEAD").await
}

pub(super) fn refuse_conflicts(files: Vec<&String>) -> Result<(), Error> {
    let words = if files.len() == 1 {
        "has a conflict. Resolve it, then stage it"
    } else {
        "have conflicts. Resolve them, then stage them"
    };
    if files.is_empty() { Ok(()) } else { Err(Error::Conflict(format!("{} {words}", named(files)))) }
}

pub(super) async fn refuse_staged_markers(checkout: &Checkout) -> Result<(), Error> {
    let (head, other) = (checkout.head().await?, commit_of(checkout, "MERGE_HEAD").await?);
    markers::refuse_new(checkout, &[&*head].into_iter().chain(other.as_deref()).collect::<Vec<_>>(), None)
        .await
}

pub(super) async fn has_staged(checkout: &Checkout) -> Result<bool, Error> {
    let same =
        ["diff-index", "--cached", "--quiet", "--ignore-submodules=dirty", &checkout.head().await?, "--"];
    Ok(ask(checkout, &same).await?.is_none())
}

async fn stage_and_commit(
    checkout: &Checkout,
    commit: Commit,
    is_merge: bool,
    by: &str,
) -> Result<(), Error> {
    if commit.all {
        stage_all(checkout).await?;
    }
    // They are excluded, but `git add --force` or a `!` in .gitignore overrules that.
    if !checkout.links.is_empty() {
        checkout.git().args(["update-index", "--force-remove", "--"]).args(&checkout.links).run().await?;
    }
    // Left to find this out itself, git would look into every nested repository to explain it.
    if !is_merge && !has_staged(checkout).await? {
        return Err(Error::Conflict("there is nothing to commit".to_owned()));
    }
    if !commit.allow_markers {
        refuse_staged_markers(checkout).await?;
    }
    let git = Signature::of(checkout, by).await?.sign(checkout.git());
    let git = git.args(["commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-"]);
    branch::insist("git did not commit", git.input(commit.message)).await.map(drop)
}

/// `git add` runs `git status` in nested repositories, and with it whatever their settings name.
async fn stage_all(checkout: &Checkout) -> Result<(), Error> {
    if !checkout.was_sandboxed {
        return checkout.git().args(["add", "--all", "--sparse"]).run().await.map(drop);
    }
    let changed = checkout.git().args(["ls-files", "-z", "--modified", "--others", "--exclude-standard"]);
    checkout.git().args(STAGE).input(changed.run().await?).run().await.map(drop)
}

impl SavedIndex {
    pub async fn of(checkout: &Checkout) -> Result<Self, Error> {
        let folder = git_folder(checkout.git(), "--git-dir").await?;
        let path = folder.join("index");
        let read = move || {
            let (mut file, mut bytes) = (Folder::open(&folder)?.place("index".as_ref())?.open()?, Vec::new());
            file.read_to_end(&mut bytes)?;
            io::Result::Ok((bytes, file.metadata()?.modified()?))
        };
        match blocking(read).await? {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                Err(Error::Failed(format!("cannot read {}: {error}", path.display())))
            }
            content => Ok(Self { path, content: content.ok() }),
        }
    }

    /// As a new file. It blocks.
    pub fn copy_to(&self, path: &Path) -> io::Result<()> {
        self.content.as_ref().map_or(Ok(()), |_| self.write(File::create_new(path)?))
    }

    /// Under git's own lock.
    fn put_back(&self) -> io::Result<()> {
        let lock = self.path.with_extension("lock");
        let placed = match self.write(File::create_new(&lock)?) {
            Ok(()) if self.content.is_some() => fs::rename(&lock, &self.path),
            Ok(()) => files::remove(&self.path).and_then(|()| fs::remove_file(&lock)),
            failed => failed,
        };
        placed.inspect_err(|_| drop(fs::remove_file(&lock)))
    }

    fn write(&self, mut file: File) -> io::Result<()> {
        let Some((bytes, time)) = &self.content else { return Ok(()) };
        file.write_all(bytes).and_then(|()| file.set_modified(*time))
    }
}

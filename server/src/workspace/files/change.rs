//! Creates, moves and deletes. Nothing is overwritten unasked.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use overpane_shared::files::Move;
use tempfile::NamedTempFile;

use super::cannot;
use crate::sync::locked;
use crate::workspace::{Checkout, Error, paths};

/// Held between looking at a file and changing it, so that two people cannot both find it as they left it.
pub(super) fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    locked(&TURN)
}

/// A file beside `place` that can take its name in one step, and that goes if it is dropped before that.
pub(super) fn draft(place: &Path) -> io::Result<NamedTempFile> {
    let folder = place.parent().ok_or(ErrorKind::InvalidInput)?;
    tempfile::Builder::new()
        .prefix(".overpane-")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)
}

/// A file that is on its way.
pub struct Arrival {
    pub draft: NamedTempFile,
    place: PathBuf,
    path: String,
}

impl Arrival {
    pub fn begin(checkout: &Checkout, path: String) -> Result<Self, Error> {
        let place = make_way(checkout, &path)?;
        Ok(Self { draft: draft(&place).map_err(cannot("create", &path))?, place, path })
    }

    /// A file that is replaced hands on its mode.
    pub fn finish(self, replace: bool) -> Result<(), Error> {
        let (_turn, failed) = (turn(), cannot("create", &self.path));
        if let Some(old) = fs::symlink_metadata(&self.place).ok().filter(|old| replace && old.is_file()) {
            self.draft.as_file().set_permissions(old.permissions()).map_err(&failed)?;
        }
        let kept =
            if replace { self.draft.persist(self.place) } else { self.draft.persist_noclobber(self.place) };
        kept.map(drop).map_err(|error| failed(error.error))
    }
}

pub fn create_folder(checkout: &Checkout, path: &str) -> Result<(), Error> {
    fs::create_dir(make_way(checkout, path)?).map_err(cannot("create", path))
}

pub fn rename(checkout: &Checkout, Move { from, to }: &Move) -> Result<(), Error> {
    let _turn = turn();
    let (source, target) = (paths::entry(checkout, from)?, paths::entry(checkout, to)?);
    let moved = without_repository(&source, from, "move")?;
    // A disk that knows no case finds the file itself under its new name.
    let is_itself =
        |other: &fs::Metadata| other.ino() == moved.ino() && from.to_lowercase() == to.to_lowercase();
    if fs::symlink_metadata(&target).is_ok_and(|other| !is_itself(&other)) {
        return Err(cannot("create", to)(ErrorKind::AlreadyExists.into()));
    }
    if target != source && target.starts_with(&source) {
        return Err(Error::Invalid(format!("cannot move {from} into itself")));
    }
    fs::rename(source, make_way(checkout, to)?).map_err(cannot("move", from))
}

/// A link goes, and not what it points to.
pub fn delete(checkout: &Checkout, path: &str) -> Result<(), Error> {
    let place = paths::entry(checkout, path)?;
    let is_folder = without_repository(&place, path, "delete")?.is_dir();
    if is_folder { fs::remove_dir_all(place) } else { fs::remove_file(place) }.map_err(cannot("delete", path))
}

/// Makes the folders above something new, but never the task's own.
fn make_way(checkout: &Checkout, path: &str) -> Result<PathBuf, Error> {
    let place = paths::entry(checkout, path)?;
    fs::metadata(&checkout.root).map_err(cannot("write to", ""))?;
    let made = place.parent().map_or(Ok(()), fs::create_dir_all);
    let is_in_the_way = |error: &io::Error| error.kind() == ErrorKind::AlreadyExists;
    let made =
        made.map_err(|error| if is_in_the_way(&error) { ErrorKind::NotADirectory.into() } else { error });
    made.map(|()| place).map_err(cannot("create", path))
}

/// Moving a submodule would break it, and deleting a repository may lose its commits.
fn without_repository(place: &Path, path: &str, verb: &str) -> Result<fs::Metadata, Error> {
    let facts = fs::symlink_metadata(place).map_err(cannot(verb, path))?;
    let is_git = |found: ignore::DirEntry| found.file_name().to_str().is_some_and(paths::is_git);
    if facts.is_dir() && ignore::WalkBuilder::new(place).standard_filters(false).build().flatten().any(is_git)
    {
        return Err(Error::Invalid(format!("cannot {verb} {path}: it holds a repository. Use a terminal")));
    }
    Ok(facts)
}

//! Creates, moves and deletes. Nothing is overwritten unasked.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Mutex, MutexGuard};

use overpane_base::beneath::{Draft, Folder, Place, kind};
use overpane_base::sync::locked;
use overpane_shared::files::Move;
use rustix::fs::{FileType, Mode, Stat};

use super::{cannot, reach};
use crate::{Checkout, Error, paths};

/// Held between looking at a file and changing it, so that two people cannot both find it as they left it.
pub(super) fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    locked(&TURN)
}

/// A file that is on its way.
pub struct Arrival {
    pub draft: Draft,
    place: Place,
    path: String,
}

impl Arrival {
    pub fn begin(checkout: &Checkout, path: String) -> Result<Self, Error> {
        let place = make_way(checkout, &path)?;
        Ok(Self { draft: place.draft(0o666).map_err(cannot("create", &path))?, place, path })
    }

    /// A file that is replaced hands on its mode.
    pub fn finish(self, replace: bool) -> Result<(), Error> {
        let (_turn, failed) = (turn(), cannot("create", &self.path));
        if let Some(old) = self.place.stat().ok().filter(|old| replace && kind(old) == FileType::RegularFile)
        {
            let kept = rustix::fs::fchmod(&self.draft.file, Mode::from_raw_mode(old.st_mode));
            kept.map_err(|error| failed(error.into()))?;
        }
        if replace { self.draft.replace() } else { self.draft.create() }.map_err(failed)
    }
}

pub fn create_folder(checkout: &Checkout, path: &str) -> Result<(), Error> {
    make_way(checkout, path)?.create_folder().map_err(cannot("create", path))
}

pub fn rename(checkout: &Checkout, Move { from, to }: &Move) -> Result<(), Error> {
    let _turn = turn();
    let (source, target) = (paths::entry(checkout, from)?, paths::entry(checkout, to)?);
    let (place, moved) = without_repository(checkout, &source, from, "move")?;
    // A disk that knows no case finds the file itself under its new name.
    let is_itself = |other: &Stat| other.st_ino == moved.st_ino && from.to_lowercase() == to.to_lowercase();
    let other = reach::place(checkout, &target).and_then(|target| target.stat()).ok();
    if other.as_ref().is_some_and(|other| !is_itself(other)) {
        return Err(cannot("create", to)(ErrorKind::AlreadyExists.into()));
    }
    if target != source && target.starts_with(&source) {
        return Err(Error::Invalid(format!("cannot move {from} into itself")));
    }
    let target = make_way(checkout, to)?;
    let moved = if other.is_some() { place.move_to(&target) } else { place.move_to_vacant(&target) };
    moved.map_err(cannot("move", from))
}

/// A link goes, and not what it points to.
pub fn delete(checkout: &Checkout, path: &str) -> Result<(), Error> {
    let (place, _) = without_repository(checkout, &paths::entry(checkout, path)?, path, "delete")?;
    place.remove_all().map_err(cannot("delete", path))
}

/// Makes the folders above something new, but never the task's own.
fn make_way(checkout: &Checkout, path: &str) -> Result<Place, Error> {
    let real = paths::entry(checkout, path)?;
    let (top, below) = reach::start(checkout, &real).map_err(cannot("write to", ""))?;
    top.make_place(below).map_err(cannot("create", path))
}

/// Moving a submodule would break it, and deleting a repository may lose its commits.
fn without_repository(
    checkout: &Checkout,
    real: &Path,
    path: &str,
    verb: &str,
) -> Result<(Place, Stat), Error> {
    let place = reach::place(checkout, real).map_err(cannot(verb, path))?;
    let facts = place.stat().map_err(cannot(verb, path))?;
    if place.open_folder().is_ok_and(|folder| holds_repository(&folder)) {
        return Err(Error::Invalid(format!("cannot {verb} {path}: it holds a repository. Use a terminal")));
    }
    Ok((place, facts))
}

fn holds_repository(folder: &Folder) -> bool {
    let is_or_holds = |name: &OsString| {
        name.to_str().is_some_and(paths::is_git)
            || folder.folder(name.as_ref()).is_ok_and(|inner| holds_repository(&inner))
    };
    folder.names().is_ok_and(|names| names.iter().any(is_or_holds))
}

//! The mounts that make a sandbox. A deeper one lies over a shallower one, and at one path the later wins.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// Inside, a read-only folder with an empty `file` and an empty `folder`, to lay over what is hidden.
pub const BLANKS: &str = "/run/blank";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mount {
    ReadOnly,
    Writable,
    /// Another path, and whether it is writable.
    From(PathBuf, bool),
    /// An empty folder, which goes with the sandbox.
    Private,
    /// An empty folder that cannot be written to.
    Blank,
    /// A writable copy of the file, which goes with the sandbox.
    Copy,
    Link(PathBuf),
}

/// A mount that the `guard` helper makes and keeps up, since the kernel drops one whose file is replaced from outside.
///
/// All mounts at paths that a sandbox can change are guards. bwrap could be led astray by a link that is put there
/// while it works, where the helper can only mount what is inside already.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Guard {
    Hidden,
    ReadOnly,
    /// An empty folder, which goes with the sandbox.
    Private,
    /// It cannot be renamed, and so not be replaced by a forgery.
    Pinned,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    pub bwrap: PathBuf,
    pub shares_network: bool,
    pub max_processes: u32,
    pub cwd: PathBuf,
    /// Each folder comes before what is in it.
    pub guards: BTreeSet<(PathBuf, Guard)>,
    /// Folders that may be there only to be guarded, each after those above it.
    pub placeholders: Vec<PathBuf>,
    mounts: Vec<(PathBuf, Mount)>,
}

impl Plan {
    pub fn add(&mut self, path: impl Into<PathBuf>, mount: Mount) {
        self.mounts.push((path.into(), mount));
    }

    /// In the order in which they are to be made.
    pub fn mounts(&self) -> Vec<&(PathBuf, Mount)> {
        let mut mounts: Vec<_> = self.mounts.iter().collect();
        mounts.sort_by_key(|(path, _)| path.components().count());
        mounts
    }

    /// The mount that a path is in.
    pub fn over(&self, path: &Path) -> Option<&(PathBuf, Mount)> {
        let above = self.mounts.iter().filter(|(at, _)| path.starts_with(at));
        above.max_by_key(|(at, _)| at.components().count())
    }

    pub fn is_visible(&self, path: &Path) -> bool {
        matches!(self.over(path), None | Some((_, Mount::ReadOnly | Mount::Writable)))
    }

    pub fn is_writable(&self, path: &Path) -> bool {
        let covers = |(at, guard): &(PathBuf, Guard)| *guard != Guard::Pinned && path.starts_with(at);
        matches!(self.over(path), Some((_, Mount::Writable))) && !self.guards.iter().any(covers)
    }

    /// Protects what is at a path. Where that is nothing, or an empty folder, it guards a placeholder instead, since
    /// only what exists can be mounted on.
    pub fn reserve(&mut self, path: &Path, guard: Guard) {
        let is_vacant = match path.symlink_metadata() {
            Ok(file) => file.is_dir() && path.read_dir().is_ok_and(|mut entries| entries.next().is_none()),
            Err(_) => true,
        };
        if !is_vacant || !self.is_writable(path) {
            return self.protect(path);
        }
        let missing = path.ancestors().skip(1).take_while(|above| above.symlink_metadata().is_err());
        let mut folders: Vec<PathBuf> = [path].into_iter().chain(missing).map(Path::to_owned).collect();
        folders.reverse();
        self.placeholders.extend(folders);
        self.guard(path, guard);
    }

    /// The paths in a folder, relative to it, that have this guard.
    pub fn guarded_in(&self, folder: &Path, guard: Guard) -> BTreeSet<String> {
        let paths = self.guards.iter().filter(|(_, each)| *each == guard);
        let paths = paths.filter_map(|(path, _)| path.strip_prefix(folder).ok()?.to_str());
        paths.filter(|path| !["", ".git"].contains(path) && !path.contains('\n')).map(str::to_owned).collect()
    }

    pub fn guard(&mut self, path: &Path, guard: Guard) {
        self.pin_folders_above(path);
        self.guards.insert((path.to_owned(), guard));
    }

    /// Makes something that is in a private folder readable after all.
    pub fn reveal(&mut self, path: &Path) {
        if matches!(self.over(path), Some((at, Mount::Private)) if at != path) && path.exists() {
            self.add(path, Mount::ReadOnly);
        }
    }

    /// Makes a file or a folder read-only if it would be writable. A link stays as it is, and so does its target.
    pub fn protect(&mut self, path: &Path) {
        let Ok(file) = path.symlink_metadata() else { return };
        if self.is_writable(path) {
            self.guard(path, Guard::ReadOnly);
        }
        if let Some(target) = path.canonicalize().ok().filter(|_| file.is_symlink()) {
            self.protect(&target);
        }
    }

    /// Also if it only comes to exist later. `blank` is an empty file.
    pub fn hide(&mut self, path: &Path, blank: &Path) {
        let path = real(path);
        if !self.is_visible(&path) {
            return;
        }
        if let Ok(file) = path.metadata() {
            self.pin_folders_above(&path);
            self.add(&path, if file.is_dir() { Mount::Blank } else { Mount::From(blank.to_owned(), false) });
        }
        self.guards.insert((path, Guard::Hidden));
    }

    pub fn pin_folders_above(&mut self, path: &Path) {
        let Some((top, Mount::Writable)) = self.over(path).cloned() else { return };
        for folder in path.ancestors().skip(1).take_while(|folder| folder.starts_with(&top) && *folder != top)
        {
            self.guards.insert((folder.to_owned(), Guard::Pinned));
        }
    }

    /// For people: the outermost writable paths, the protected ones, and the hidden ones that exist.
    pub fn summary(&self) -> [Vec<String>; 3] {
        let is_outermost = |path: &Path| !path.parent().is_some_and(|above| self.is_writable(above));
        let writable = self.mounts.iter().map(|(path, _)| path);
        let writable = writable.filter(|path| self.is_writable(path) && is_outermost(path)).collect();
        let guarded = |kind| {
            let guards = self.guards.iter().filter(|(_, guard)| *guard == kind);
            guards.map(|(path, _)| path).filter(|path| path.exists()).collect()
        };
        [writable, guarded(Guard::ReadOnly), guarded(Guard::Hidden)].map(|paths: Vec<&PathBuf>| {
            paths.into_iter().map(|path| path.to_string_lossy().into_owned()).collect()
        })
    }
}

/// With links resolved, as far as it exists.
pub fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real(parent).join(name),
        _ => path.to_owned(),
    })
}

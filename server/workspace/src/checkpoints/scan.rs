//! Finds the files in a task's folder, and tells whether they have changed without reading them. All of it blocks.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use ignore::WalkBuilder;
use overpane_base::beneath::{self, Folder};
use overpane_base::sync::locked;
use rustix::fs::{FileType, Stat};

use crate::{paths, worktrees};

pub const MOST_FILES: usize = 200_000;

/// Folders that a tool makes again: by their own name, or by a file in them.
const REBUILT_NAMES: [&str; 2] = ["node_modules", "__pycache__"];
const REBUILT_SIGNS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// A file or a link.
#[derive(Clone, Debug)]
pub struct Found {
    pub path: PathBuf,
    /// Differs once it has been written, replaced or given other permissions.
    pub stamp: u64,
    /// When that last happened, in Unix milliseconds.
    pub changed_at: u64,
    pub size: u64,
    pub permissions: u32,
    pub is_link: bool,
}

/// Which files of a folder count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Those that are neither ignored nor rebuilt.
    Sources,
    /// Every one, apart from those in a `.git`.
    Everything,
    /// All but what is rebuilt, and with the repositories in it.
    Archive,
}

#[derive(Default)]
pub struct Scan {
    /// In order of their paths' bytes.
    pub files: Vec<Found>,
    /// With their permissions. They are not listed for [`Reach::Sources`].
    pub folders: BTreeMap<String, u32>,
    pub rebuilt: Vec<PathBuf>,
    /// Worktrees in it, which are somebody else's and are not entered.
    pub worktrees: Vec<PathBuf>,
    pub unreadable: Vec<PathBuf>,
    /// There are more than [`MOST_FILES`], and the rest was not looked at.
    pub is_cut_short: bool,
}

/// A task's folder.
pub struct Root {
    pub path: PathBuf,
    pub folder: Folder,
    /// overpane's own state, which may lie in a project and must not be kept in itself.
    pub state: PathBuf,
}

impl Root {
    /// Looks at these paths, and into those of them that are folders. What is missing is passed over.
    pub fn scan<'a>(&self, paths: impl IntoIterator<Item = &'a Path>, reach: Reach) -> Scan {
        let (mut scan, mut last) = (Scan::default(), None);
        let state = self.state.strip_prefix(&self.path).ok();
        for path in paths.into_iter().filter(|path| state.is_none_or(|state| !path.starts_with(state))) {
            if path.as_os_str().is_empty() || self.look(path, &mut last, &mut scan).is_some() {
                self.walk(path, reach, &mut scan);
            }
        }
        scan.files.sort_by(|one, other| one.path.as_os_str().cmp(other.path.as_os_str()));
        scan.files.dedup_by(|one, other| one.path.as_os_str() == other.path.as_os_str());
        scan
    }

    /// `None` for what is missing, and for a folder.
    pub fn find(&self, path: &Path) -> Option<Found> {
        Found::of(path, &self.folder.place(path).ok()?.stat().ok()?)
    }

    /// When a name was last added to or taken from the nearest folder above a path that is still there.
    pub fn folder_changed_at(&self, path: &Path) -> Option<u64> {
        let folder = path.ancestors().skip(1).find_map(|above| self.folder.folder(above).ok())?;
        Some(changed_at(&rustix::fs::fstat(&folder).ok()?))
    }

    /// Adds a file to the scan, or gives the permissions of a folder. `last` saves opening a folder for each file.
    fn look(
        &self,
        path: &Path,
        last: &mut Option<(PathBuf, io::Result<Folder>)>,
        scan: &mut Scan,
    ) -> Option<u32> {
        let (above, name) = path.parent().zip(path.file_name())?;
        last.take_if(|(open, _)| open.as_os_str() != above.as_os_str());
        let (_, folder) = last.get_or_insert_with(|| (above.to_owned(), self.folder.folder(above)));
        match folder
            .as_ref()
            .map_err(io::Error::kind)
            .and_then(|it| it.stat(name).map_err(|error| error.kind()))
        {
            Ok(stat) if beneath::kind(&stat) == FileType::Directory => return Some(permissions(&stat)),
            Ok(_) if scan.files.len() >= MOST_FILES => scan.is_cut_short = true,
            Ok(stat) => scan.files.extend(Found::of(path, &stat)),
            Err(ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
            Err(_) => scan.unreadable.push(path.to_owned()),
        }
        None
    }

    fn walk(&self, start: &Path, reach: Reach, scan: &mut Scan) {
        let top: PathBuf = self.path.join(start).components().collect();
        if top != self.path && worktrees::is_linked(&top) {
            return scan.worktrees.push(start.to_owned());
        }
        // The walk's filter must own what it uses.
        let passed = Arc::new(Mutex::new(Scan::default()));
        let (root, state, noted) = (self.path.clone(), self.state.clone(), passed.clone());
        let mut walk = WalkBuilder::new(top);
        walk.standard_filters(reach == Reach::Sources)
            .hidden(false)
            .ignore(false)
            .parents(false)
            .require_git(false);
        walk.filter_entry(move |entry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            let path = entry.path().strip_prefix(&root).unwrap_or(entry.path());
            if entry.file_name().to_str().is_some_and(paths::is_git) {
                // A worktree's own pointer is git's to make.
                return reach == Reach::Archive && (is_folder || path != Path::new(".git"));
            }
            match is_folder {
                true if entry.path() == state => {}
                true if worktrees::is_linked(entry.path()) => locked(&noted).worktrees.push(path.to_owned()),
                true if reach != Reach::Everything && is_rebuilt(entry.path()) => {
                    locked(&noted).rebuilt.push(path.to_owned());
                }
                _ => return true,
            }
            false
        });
        let mut last = None;
        for entry in walk.build() {
            match entry.as_ref().map(|entry| entry.path().strip_prefix(&self.path)) {
                _ if scan.is_cut_short => break,
                Ok(Ok(path)) => {
                    let mode = self.look(path, &mut last, scan).filter(|_| reach != Reach::Sources);
                    scan.folders.extend(mode.map(|mode| (path.to_string_lossy().into_owned(), mode)));
                }
                Err(ignore::Error::WithPath { path, err })
                    if err.io_error().is_some_and(|error| error.kind() != ErrorKind::NotFound) =>
                {
                    scan.unreadable.extend(path.strip_prefix(&self.path).map(Path::to_owned));
                }
                _ => {}
            }
        }
        scan.worktrees.append(&mut locked(&passed).worktrees);
        scan.rebuilt.append(&mut locked(&passed).rebuilt);
    }
}

impl Found {
    /// `None` for anything else, such as a pipe.
    pub fn of(path: &Path, stat: &Stat) -> Option<Self> {
        let is_link = beneath::kind(stat) == FileType::Symlink;
        let mut stamp = DefaultHasher::new();
        (stat.st_ino, stat.st_size, stat.st_mode, stat.st_mtime, stat.st_mtime_nsec).hash(&mut stamp);
        (stat.st_ctime, stat.st_ctime_nsec).hash(&mut stamp);
        (is_link || beneath::kind(stat) == FileType::RegularFile).then(|| Self {
            path: path.to_owned(),
            stamp: stamp.finish(),
            changed_at: changed_at(stat),
            size: stat.st_size.try_into().unwrap_or(0),
            permissions: permissions(stat),
            is_link,
        })
    }
}

/// The paths in what git prints under `-z`.
pub fn listed(output: &[u8]) -> impl Iterator<Item = &Path> {
    output
        .split(|byte| *byte == 0)
        .filter(|name| !name.is_empty())
        .map(|name| OsStr::from_bytes(name).as_ref())
}

/// The name alone will not do for a folder that is itself a checkout, which may hold commits.
fn is_rebuilt(folder: &Path) -> bool {
    let is_named = folder.file_name().is_some_and(|name| REBUILT_NAMES.iter().any(|known| name == *known));
    (is_named || REBUILT_SIGNS.iter().any(|sign| folder.join(sign).is_file()))
        && !folder.join(".git").exists()
}

fn changed_at(stat: &Stat) -> u64 {
    let seconds = u64::try_from(stat.st_ctime).unwrap_or(0);
    seconds.saturating_mul(1000).saturating_add(stat.st_ctime_nsec as u32 as u64 / 1_000_000)
}

fn permissions(stat: &Stat) -> u32 {
    (u64::from(stat.st_mode) & 0o777) as u32
}

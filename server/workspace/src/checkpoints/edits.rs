//! Writes files from a checkpoint into a task's folder. All of it blocks.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::fs::Permissions;
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use overpane_base::beneath;
use rustix::fs::{FileType, Mode};

use super::repository::{Attributes, Blob, Difference, LINK, Reader, Repository};
use super::scan::{Reach, Root};

pub enum Edit {
    Remove,
    Link(Blob),
    Write { content: Content, permissions: u32 },
}

pub enum Content {
    Kept(Blob),
    Merged(Vec<u8>),
}

#[derive(Default)]
pub struct Edits(pub BTreeMap<PathBuf, Edit>);

impl Edit {
    /// Makes a path as a checkpoint has it.
    pub fn to(blob: Option<Blob>, path: &Path, attributes: &Attributes) -> Self {
        match blob {
            None => Self::Remove,
            Some(blob) if blob.mode == LINK => Self::Link(blob),
            Some(blob) => Self::Write { content: Content::Kept(blob), permissions: attributes.mode_of(path) },
        }
    }
}

impl Edits {
    pub fn names(&self) -> Vec<String> {
        self.0.keys().map(|path| path.to_string_lossy().into_owned()).collect()
    }

    /// What would have to go to make room, and is not itself removed: a file where a folder is needed, or what is
    /// in a folder where a file is.
    pub fn obstacles(&self, root: &Root) -> Vec<PathBuf> {
        let mut obstacles = Vec::new();
        for (path, _) in self.0.iter().filter(|(_, edit)| !matches!(edit, Edit::Remove)) {
            obstacles.extend(
                path.ancestors().skip(1).filter(|above| root.find(above).is_some()).map(Path::to_owned),
            );
            if root.folder.folder(path).is_ok() {
                let below = root.scan([path.as_path()], Reach::Archive);
                obstacles.extend(below.files.into_iter().map(|file| file.path));
                obstacles.extend([below.rebuilt, below.worktrees, below.unreadable].concat());
            }
        }
        obstacles.retain(|path| !matches!(self.0.get(path), Some(Edit::Remove)));
        obstacles.sort();
        obstacles.dedup();
        obstacles
    }

    /// The first file that is no longer as it was when it was kept.
    pub fn outdated(&self, root: &Root, kept: &HashMap<PathBuf, u64>) -> Option<&PathBuf> {
        self.0.keys().find(|path| root.find(path).map(|file| file.stamp) != kept.get(*path).copied())
    }

    /// Each file is replaced in one step. Folders that this empties go, as with git.
    pub fn apply(&self, repository: &Repository, root: &Root) -> io::Result<()> {
        let named = |path: &Path, error: io::Error| io::Error::other(format!("{}: {error}", path.display()));
        let (removals, writes): (Vec<_>, Vec<_>) =
            self.0.iter().partition(|(_, edit)| matches!(edit, Edit::Remove));
        for (path, _) in &removals {
            root.folder
                .place(path)
                .and_then(|place| place.remove_file())
                .map_err(|error| named(path, error))?;
        }
        let mut reader = repository.reader()?;
        for (path, edit) in writes {
            write(&mut reader, root, path, edit).map_err(|error| named(path, error))?;
        }
        for (path, _) in removals {
            let _ = path
                .ancestors()
                .skip(1)
                .try_for_each(|above| root.folder.place(above)?.remove_empty_folder());
        }
        Ok(())
    }
}

/// Makes those that are missing, and gives them their permissions. It comes before their files are written, so
/// they stay writable by their owner.
pub fn make_folders<'a>(root: &Root, folders: impl Iterator<Item = (&'a String, &'a u32)>) -> io::Result<()> {
    for (path, mode) in folders {
        if root.folder.folder(path.as_ref()).is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            let folder = root.folder.make_folder(path.as_ref())?;
            rustix::fs::fchmod(&folder, Mode::from_raw_mode(*mode as _) | Mode::RWXU)?;
        }
    }
    Ok(())
}

/// What the `.gitignore` files that have changed since a checkpoint named then. Such a file was there all along,
/// although the checkpoint lacks it.
pub struct IgnoredThen(Vec<Gitignore>);

impl IgnoredThen {
    /// `differences` go from the checkpoint to a later one.
    pub fn of(repository: &Repository, differences: &[Difference]) -> io::Result<Self> {
        let mut all = Vec::new();
        for Difference { path, old, .. } in
            differences.iter().filter(|each| each.path.ends_with(".gitignore"))
        {
            let Some(old) = old else { continue };
            let mut rules =
                GitignoreBuilder::new(Path::new("/").join(path).parent().unwrap_or(Path::new("/")));
            for line in String::from_utf8_lossy(&repository.reader()?.read(&old.id)?).lines() {
                // Git passes over a pattern that it cannot read, too.
                let _ = rules.add_line(None, line);
            }
            all.push(rules.build().map_err(io::Error::other)?);
        }
        Ok(Self(all))
    }

    pub fn holds(&self, path: &Path) -> bool {
        let path = Path::new("/").join(path);
        let mut above = self.0.iter().filter(|rules| path.starts_with(rules.path()));
        above.any(|rules| rules.matched_path_or_any_parents(&path, false).is_ignore())
    }
}

fn write(reader: &mut Reader, root: &Root, path: &Path, edit: &Edit) -> io::Result<()> {
    let place = root.folder.make_place(path)?;
    if place.stat().is_ok_and(|stat| beneath::kind(&stat) == FileType::Directory) {
        remove_empty_folders(root, path)?;
    }
    match edit {
        Edit::Remove => Ok(()),
        Edit::Link(blob) => place.link_to(OsString::from_vec(reader.read(&blob.id)?).as_ref()),
        Edit::Write { content, permissions } => {
            let mut draft = place.draft(0o600)?;
            match content {
                Content::Kept(blob) => reader.copy(&blob.id, &mut draft.file)?,
                Content::Merged(bytes) => draft.file.write_all(bytes)?,
            }
            draft.file.set_permissions(Permissions::from_mode(*permissions))?;
            draft.replace()
        }
    }
}

fn remove_empty_folders(root: &Root, path: &Path) -> io::Result<()> {
    let names = root.folder.folder(path)?.names()?;
    names.iter().try_for_each(|name| remove_empty_folders(root, &path.join(name)))?;
    root.folder.place(path)?.remove_empty_folder()
}

//! Reaches what lies beneath a folder without following any link, so that none can be swapped in between a path's
//! check and its use. All of it blocks.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, Stat};
use rustix::io::Errno;

use crate::secrets;

/// How the name of a file begins while it is being written.
pub const DRAFT_PREFIX: &str = ".overpane-";

const AS_FOLDER: OFlags = OFlags::DIRECTORY.union(OFlags::CLOEXEC);

/// An open folder. It stays the same one, whatever becomes of its path.
pub struct Folder(OwnedFd);

/// A name in an open folder. Nothing need be there yet.
pub struct Place {
    folder: Folder,
    name: OsString,
}

/// A new file beside a place, which can take that name in one step. It goes if it is dropped before that.
pub struct Draft {
    pub file: File,
    own: Place,
    target: OsString,
}

impl Folder {
    /// Links in this one path are followed.
    pub fn open(root: &Path) -> io::Result<Self> {
        Ok(Self(fs::open(root, AS_FOLDER, Mode::empty())?))
    }

    /// A link on the way counts as something that is no folder.
    pub fn folder(&self, path: &Path) -> io::Result<Self> {
        self.descend(path, false)
    }

    /// Makes it, and those above it, where they are missing.
    pub fn make_folder(&self, path: &Path) -> io::Result<Self> {
        self.descend(path, true)
    }

    pub fn place(&self, path: &Path) -> io::Result<Place> {
        let (above, name) = split(path)?;
        Ok(Place { folder: self.folder(above)?, name })
    }

    /// Makes the folders above it where they are missing.
    pub fn make_place(&self, path: &Path) -> io::Result<Place> {
        let (above, name) = split(path)?;
        Ok(Place { folder: self.make_folder(above)?, name })
    }

    /// Of a link itself.
    pub fn stat(&self, name: &OsStr) -> io::Result<Stat> {
        Ok(fs::statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW)?)
    }

    pub fn names(&self) -> io::Result<Vec<OsString>> {
        let name = |entry: fs::DirEntry| OsStr::from_bytes(entry.file_name().to_bytes()).to_owned();
        let names = fs::Dir::read_from(&self.0)?.map(|entry| Ok(name(entry?)));
        names.filter(|name| !name.as_ref().is_ok_and(|name| name == "." || name == "..")).collect()
    }

    fn descend(&self, path: &Path, makes: bool) -> io::Result<Self> {
        path.components().try_fold(Self(self.0.try_clone()?), |folder, part| {
            let Component::Normal(name) = part else { return Err(ErrorKind::InvalidInput.into()) };
            let open = || fs::openat(&folder.0, name, AS_FOLDER | OFlags::NOFOLLOW, Mode::empty());
            match open() {
                Err(Errno::NOENT) if makes => {
                    match fs::mkdirat(&folder.0, name, Mode::from_raw_mode(0o777)) {
                        Ok(()) | Err(Errno::EXIST) => Ok(Self(open()?)),
                        Err(error) => Err(error.into()),
                    }
                }
                Err(Errno::LOOP) => Err(ErrorKind::NotADirectory.into()),
                opened => Ok(Self(opened?)),
            }
        })
    }
}

impl AsFd for Folder {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Place {
    /// Of a link itself.
    pub fn stat(&self) -> io::Result<Stat> {
        self.folder.stat(&self.name)
    }

    /// For reading. It refuses a link, and does not wait for a pipe's writer.
    pub fn open(&self) -> io::Result<File> {
        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        Ok(fs::openat(&self.folder, &self.name, flags, Mode::empty())?.into())
    }

    /// Empties the file that is there, or makes one. It refuses a link too.
    pub fn overwrite(&self, mode: u32) -> io::Result<File> {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC | OFlags::NOFOLLOW | OFlags::NONBLOCK;
        Ok(fs::openat(&self.folder, &self.name, flags | OFlags::CLOEXEC, Mode::from_raw_mode(mode as _))?
            .into())
    }

    pub fn read_link(&self) -> io::Result<PathBuf> {
        Ok(OsString::from_vec(fs::readlinkat(&self.folder, &self.name, Vec::new())?.into_bytes()).into())
    }

    /// `mode` is less the umask.
    pub fn draft(&self, mode: u32) -> io::Result<Draft> {
        let (own, flags) = (self.beside()?, OFlags::RDWR | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC);
        let file = fs::openat(&own.folder, &own.name, flags, Mode::from_raw_mode(mode as _))?.into();
        Ok(Draft { file, own, target: self.name.clone() })
    }

    /// Puts a link here, in place of any file.
    pub fn link_to(&self, target: &Path) -> io::Result<()> {
        let draft = self.beside()?;
        fs::symlinkat(target, &draft.folder, &draft.name)?;
        draft.move_to(self).inspect_err(|_| drop(draft.remove_file()))
    }

    /// It replaces any file that is there.
    pub fn move_to(&self, other: &Self) -> io::Result<()> {
        Ok(fs::renameat(&self.folder, &self.name, &other.folder, &other.name)?)
    }

    /// Fails if anything is there.
    pub fn move_to_vacant(&self, other: &Self) -> io::Result<()> {
        let flags = fs::RenameFlags::NOREPLACE;
        match fs::renameat_with(&self.folder, &self.name, &other.folder, &other.name, flags) {
            // Some file systems, such as NFS, cannot do it in one step.
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => match other.stat() {
                Ok(_) => Err(ErrorKind::AlreadyExists.into()),
                Err(_) => self.move_to(other),
            },
            moved => Ok(moved?),
        }
    }

    /// Fails if anything is there.
    pub fn create_folder(&self) -> io::Result<()> {
        Ok(fs::mkdirat(&self.folder, &self.name, Mode::from_raw_mode(0o777))?)
    }

    pub fn open_folder(&self) -> io::Result<Folder> {
        self.folder.folder(self.name.as_ref())
    }

    pub fn remove_file(&self) -> io::Result<()> {
        Ok(fs::unlinkat(&self.folder, &self.name, AtFlags::empty())?)
    }

    pub fn remove_empty_folder(&self) -> io::Result<()> {
        Ok(fs::unlinkat(&self.folder, &self.name, AtFlags::REMOVEDIR)?)
    }

    /// A file, a link, or a folder with all that is in it, even if it is read-only as Go's are.
    pub fn remove_all(&self) -> io::Result<()> {
        if kind(&self.stat()?) != FileType::Directory {
            return self.remove_file();
        }
        let _ = self.unlock_folder();
        let folder = self.open_folder()?;
        folder.names()?.iter().try_for_each(|name| folder.place(name.as_ref())?.remove_all())?;
        self.remove_empty_folder()
    }

    /// Linux cannot change a mode by name without following a link, so it goes through a descriptor.
    #[cfg(target_os = "linux")]
    fn unlock_folder(&self) -> io::Result<()> {
        use std::os::fd::AsRawFd;
        let flags = AS_FOLDER | OFlags::PATH | OFlags::NOFOLLOW;
        let folder = fs::openat(&self.folder, &self.name, flags, Mode::empty())?;
        Ok(fs::chmod(format!("/proc/self/fd/{}", folder.as_raw_fd()), Mode::RWXU)?)
    }

    #[cfg(not(target_os = "linux"))]
    fn unlock_folder(&self) -> io::Result<()> {
        Ok(fs::chmodat(&self.folder, &self.name, Mode::RWXU, AtFlags::SYMLINK_NOFOLLOW)?)
    }

    fn beside(&self) -> io::Result<Self> {
        let name = format!("{DRAFT_PREFIX}{}", secrets::random::<8>()).into();
        Ok(Self { folder: Folder(self.folder.0.try_clone()?), name })
    }
}

impl Draft {
    /// Takes the place's name, unless something has it.
    pub fn create(self) -> io::Result<()> {
        let folder = Folder(self.own.folder.0.try_clone()?);
        self.own.move_to_vacant(&Place { folder, name: self.target.clone() })
    }

    /// Takes the place's name from any file that has it.
    pub fn replace(self) -> io::Result<()> {
        Ok(fs::renameat(&self.own.folder, &self.own.name, &self.own.folder, &self.target)?)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = self.own.remove_file();
    }
}

pub fn kind(stat: &Stat) -> FileType {
    FileType::from_raw_mode(stat.st_mode)
}

fn split(path: &Path) -> io::Result<(&Path, OsString)> {
    Ok(path.parent().zip(path.file_name().map(OsStr::to_owned)).ok_or(ErrorKind::InvalidInput)?)
}

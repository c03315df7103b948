//! A changed file on disk, as git sees it: a link is its target's name, and is never followed. All of it blocks.

use std::fs::Metadata;
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use overpane_base::beneath::{Folder, Place};
use sha2::{Digest, Sha256};

use super::listing::SUBMODULE;

/// The most of one side of a file that is read, counted or shown.
pub const MAX_FILE: u64 = 4 << 20;

/// How often a file is looked at that keeps being replaced.
const LOOKS: usize = 8;

/// The version of a file that is not there.
const ABSENT: &str = "absent";

pub struct Entry {
    pub path: PathBuf,
    pub metadata: Metadata,
    root: PathBuf,
}

impl Entry {
    /// None also for a plain folder, and for what lies beyond a link. `root` has its own links resolved.
    pub fn at(root: &Path, path: &str) -> Option<Self> {
        let path = root.join(path);
        let place = place(root, &path).ok()?;
        // `Metadata` can be had only by path, so it counts only if it is of the file that lies beneath the root.
        for _ in 0..LOOKS {
            let (own, metadata) = (place.stat().ok()?, path.symlink_metadata().ok()?);
            if (own.st_dev, own.st_ino) == (metadata.dev() as _, metadata.ino()) {
                let is_repository = || place.open_folder().and_then(|it| it.stat(".git".as_ref())).is_ok();
                let is_known = metadata.is_file() || metadata.is_symlink() || is_repository();
                return is_known.then(|| Self { path, metadata, root: root.to_owned() });
            }
        }
        None
    }

    pub fn mode(&self) -> &'static str {
        match &self.metadata {
            metadata if metadata.is_symlink() => "120000",
            metadata if metadata.is_dir() => SUBMODULE,
            metadata if metadata.mode() & 0o100 != 0 => "100755",
            _ => "100644",
        }
    }

    /// Up to [`MAX_FILE`].
    pub fn read(&self) -> io::Result<Vec<u8>> {
        let (place, mut bytes) = (place(&self.root, &self.path)?, Vec::new());
        if self.metadata.is_symlink() {
            return Ok(place.read_link()?.into_os_string().into_vec());
        }
        place.open()?.take(MAX_FILE).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub fn is_small(&self) -> bool {
        !self.metadata.is_dir() && self.metadata.len() <= MAX_FILE
    }
}

fn place(root: &Path, path: &Path) -> io::Result<Place> {
    Folder::open(root)?.place(path.strip_prefix(root).map_err(io::Error::other)?)
}

/// Costs no reading. A submodule's follows the log of its HEAD, which every commit and checkout adds to.
pub fn version(entry: Option<&Entry>) -> String {
    let Some(entry @ Entry { metadata, .. }) = entry else { return ABSENT.to_owned() };
    let log = metadata.is_dir().then(|| head_log(entry)).flatten();
    let of = log.as_ref().unwrap_or(metadata);
    format!("{:x}-{:x}-{:x}-{:x}.{:x}", of.ino(), of.mode(), of.len(), of.mtime(), of.mtime_nsec())
}

fn head_log(submodule: &Entry) -> Option<Metadata> {
    let file = place(&submodule.root, &submodule.path.join(".git")).and_then(|place| place.open());
    let pointer = file.and_then(|file| io::read_to_string(file.take(4096))).unwrap_or_default();
    let folder = pointer.strip_prefix("gitdir: ").map_or(".git", str::trim_end);
    submodule.path.join(folder).join("logs/HEAD").metadata().ok()
}

/// What a viewed mark is tied to. Unlike the version, it outlasts a rebase or a formatter that changes nothing.
pub fn digest(entry: Option<&Entry>) -> String {
    match entry.filter(|entry| entry.is_small()).and_then(|entry| Some((entry.mode(), entry.read().ok()?))) {
        Some((mode, bytes)) => format!("{mode}-{}", hex::encode(Sha256::digest(bytes))),
        None => version(entry),
    }
}

/// By git's own rule.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(8000)].contains(&0)
}

pub fn count_lines(bytes: &[u8]) -> u32 {
    let unended = bytes.last().is_some_and(|last| *last != b'\n');
    memchr::memchr_iter(b'\n', bytes).count() as u32 + u32::from(unended)
}

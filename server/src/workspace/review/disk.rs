//! A changed file on disk, as git sees it: a link is its target's name, and is never followed. All of it blocks.

use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::listing::SUBMODULE;

/// The most of one side of a file that is read, counted or shown.
pub const MAX_FILE: u64 = 4 << 20;

/// The version of a file that is not there.
const ABSENT: &str = "absent";

pub struct Entry {
    pub path: PathBuf,
    pub metadata: Metadata,
}

impl Entry {
    /// None also for a plain folder, and for what lies beyond a link. `root` has its own links resolved.
    pub fn at(root: &Path, path: &str) -> Option<Self> {
        let path = root.join(path);
        let metadata = path.symlink_metadata().ok()?;
        let is_known = metadata.is_file() || metadata.is_symlink() || path.join(".git").exists();
        let folder = path.parent()?;
        (is_known && folder.canonicalize().ok()? == folder).then_some(Self { path, metadata })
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
        if self.metadata.is_symlink() {
            return Ok(fs::read_link(&self.path)?.into_os_string().into_vec());
        }
        let mut bytes = Vec::new();
        // It may have become a link or a pipe since it was looked at.
        let file = fs::File::options()
            .read(true)
            .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK)
            .open(&self.path)?;
        file.take(MAX_FILE).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub fn is_small(&self) -> bool {
        !self.metadata.is_dir() && self.metadata.len() <= MAX_FILE
    }
}

/// Costs no reading. A submodule's follows the log of its HEAD, which every commit and checkout adds to.
pub fn version(entry: Option<&Entry>) -> String {
    let Some(Entry { path, metadata }) = entry else { return ABSENT.to_owned() };
    let log = metadata.is_dir().then(|| head_log(path)).flatten();
    let of = log.as_ref().unwrap_or(metadata);
    format!("{:x}-{:x}-{:x}-{:x}.{:x}", of.ino(), of.mode(), of.len(), of.mtime(), of.mtime_nsec())
}

fn head_log(submodule: &Path) -> Option<Metadata> {
    let pointer = fs::read_to_string(submodule.join(".git")).unwrap_or_default();
    let folder = pointer.strip_prefix("gitdir: ").map_or(".git", str::trim_end);
    submodule.join(folder).join("logs/HEAD").metadata().ok()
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

//! A pane's folder of recordings. Each is named for when it began, in Unix milliseconds.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use overpane_base::files;

pub struct Shelved {
    pub id: u64,
    pub path: PathBuf,
    pub bytes: u64,
    pub written: SystemTime,
}

pub fn path(folder: &Path, id: u64) -> PathBuf {
    folder.join(format!("{id}.cast"))
}

/// Oldest first.
pub fn list(folder: &Path) -> io::Result<Vec<Shelved>> {
    let entries = match std::fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let shelved = |entry: std::fs::DirEntry| {
        let id = entry.file_name().to_str()?.strip_suffix(".cast")?.parse().ok()?;
        let file = entry.metadata().ok()?;
        Some(Shelved { id, path: entry.path(), bytes: file.len(), written: file.modified().ok()? })
    };
    let mut all: Vec<_> = entries.flatten().filter_map(shelved).collect();
    all.sort_by_key(|each| each.id);
    Ok(all)
}

/// Deletes the oldest until the rest take no more than this.
pub fn trim(all: &[Shelved], bytes: u64) -> io::Result<()> {
    let mut total: u64 = all.iter().map(|each| each.bytes).sum();
    for oldest in all {
        if total <= bytes {
            break;
        }
        files::remove(&oldest.path)?;
        total -= oldest.bytes;
    }
    Ok(())
}

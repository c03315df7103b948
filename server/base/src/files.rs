//! Makes files and folders that only their owner can read, and reads those that people write.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

pub fn create_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Opens a file for appending, and creates it if it is missing.
pub fn open(path: &Path) -> io::Result<File> {
    OpenOptions::new().create(true).append(true).mode(0o600).open(path)
}

/// A file that a person wrote, with no byte order mark and with plain line ends.
pub fn read_text(path: &Path) -> io::Result<String> {
    let text = String::from_utf8(fs::read(path)?).map_err(|error| {
        let line =
            1 + memchr::memchr_iter(b'\n', &error.as_bytes()[..error.utf8_error().valid_up_to()]).count();
        io::Error::new(ErrorKind::InvalidData, format!("line {line} is not UTF-8. Save the file as UTF-8"))
    })?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// Whatever happens meanwhile, the file afterwards holds either all of `bytes` or what it held before.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace_with(path, |draft| open(draft)?.write_all(bytes))
}

/// As [`replace`], for content that `write` puts at the path that it is given. A draft that a crash left
/// behind is cleared by the next call, so each path must have one writer at a time.
pub fn replace_with(path: &Path, write: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let draft = path.with_added_extension("new");
    remove(&draft)?;
    let result =
        write(&draft).and_then(|()| File::open(&draft)?.sync_all()).and_then(|()| fs::rename(&draft, path));
    if result.is_err() {
        remove(&draft)?;
    }
    result
}

/// A file that is already gone is no error.
pub fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
        .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Differs once the file has been written or replaced, and is empty while there is none.
pub fn stamp(path: &Path) -> String {
    let describe = |file: fs::Metadata| {
        format!("{} {} {}.{};", file.ino(), file.size(), file.mtime(), file.mtime_nsec())
    };
    path.metadata().map(describe).unwrap_or_default()
}

/// Whether a folder is the top of a checkout. While a sandbox runs, one that is not has an empty `.git`.
pub fn is_checkout(folder: &Path) -> bool {
    folder.join(".git").is_file() || folder.join(".git/HEAD").exists()
}

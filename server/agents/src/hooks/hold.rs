//! Hooks that wait for a reply: one line, in a file beside the event's, which is there as long as the hook is.
//!
//! It is a named pipe, or for a plugin a plain file. Either outlives a server.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{OFlags, fcntl_setfl};
use serde_json::Value;

pub const ENDING: &str = "reply";

pub fn beside(event: &Path) -> Option<PathBuf> {
    Some(event.with_extension(ENDING)).filter(|hold| hold.symlink_metadata().is_ok())
}

/// A pipe that nobody reads cannot be opened.
pub fn is_waiting(hold: &Path) -> bool {
    open(hold).is_ok()
}

pub fn answer(hold: &Path, reply: &Value) -> io::Result<()> {
    let (mut file, line) = (open(hold)?, format!("{reply}\n"));
    let written = file.write(line.as_bytes())?;
    if written < line.len() {
        // More than the pipe holds, as for a long plan.
        fcntl_setfl(&file, OFlags::empty())?;
        std::thread::spawn(move || file.write_all(&line.as_bytes()[written..]));
    }
    Ok(())
}

/// Lets a hook go with no opinion.
pub fn release(hold: &Path) {
    let _ = open(hold).and_then(|mut file| file.write_all(b"{}\n"));
    let _ = fs::remove_file(hold);
}

/// A sandbox could leave a link to a file outside.
fn open(hold: &Path) -> io::Result<File> {
    File::options().append(true).custom_flags(libc::O_NONBLOCK | libc::O_NOFOLLOW).open(hold)
}

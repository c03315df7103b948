//! The server's limit on open files, which panes and connections share.

use std::io;
use std::sync::OnceLock;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::process::Command;

/// Each limit in `docs/limits.md` that is a share of the descriptors has its full size with this many.
const WANTED: u64 = 32_768;

/// What macOS gives when it refuses more.
const FALLBACK: u64 = 10_240;

static USUAL: OnceLock<Rlimit> = OnceLock::new();

pub fn raise() {
    let usual = *USUAL.get_or_init(|| getrlimit(Resource::Nofile));
    for wanted in [WANTED, FALLBACK].map(|wanted| wanted.min(usual.maximum.unwrap_or(wanted))) {
        let is_enough = usual.current.is_none_or(|current| current >= wanted);
        if is_enough || setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..usual }).is_ok() {
            return;
        }
    }
}

/// Gives a command its own session, out of reach of the server's terminal and its Ctrl-C, and the limit on open
/// files that the server was started with.
pub fn detach(command: &mut Command) {
    // SAFETY: these are two bare system calls, with no lock or allocation.
    unsafe {
        command.pre_exec(|| {
            rustix::process::setsid()?;
            restore()
        })
    };
}

/// Programs that use `select`, or close every descriptor, count on it.
fn restore() -> io::Result<()> {
    Ok(USUAL.get().map_or(Ok(()), |usual| setrlimit(Resource::Nofile, *usual))?)
}

/// One of this many equal parts.
pub fn share(parts: u64) -> usize {
    (getrlimit(Resource::Nofile).current.map_or(WANTED, |current| current.min(WANTED)) / parts).max(1)
        as usize
}

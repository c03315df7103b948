//! All that differs between Linux and macOS, apart from the sandbox, which only Linux has.
//!
//! Linux is read through `/proc`. On macOS single processes come from the system's own calls, whose unsafe layer is thin.
//! Ports and usage come from `lsof` and sysinfo there, which Linux has too, so that code is tested on Linux.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod macos;
#[cfg(any(test, not(target_os = "linux")))]
mod macos_layout;
pub mod ports;
mod process;
pub mod processes;
pub mod snapshot;
mod stat;
pub mod unread;
pub mod usage;

use std::io;
use std::path::PathBuf;

const IS_LINUX: bool = cfg!(target_os = "linux");

pub const HAS_SANDBOX: bool = IS_LINUX;

/// Otherwise services are systemd's.
pub const HAS_LAUNCHD: bool = !IS_LINUX;

/// Whether one watch covers a whole tree at no cost. Linux needs one for each folder.
pub const WATCHES_TREES: bool = !IS_LINUX;

/// One that every installation has.
pub const UTF8_LOCALE: &str = if IS_LINUX { "C.UTF-8" } else { "en_US.UTF-8" };

/// On Linux this very build, even after its file was replaced or removed.
pub fn own_program() -> io::Result<PathBuf> {
    if IS_LINUX { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}

/// The time that a file would get if it were written now, in Unix milliseconds. On Linux that trails the clock.
pub fn file_clock() -> u64 {
    #[cfg(target_os = "linux")]
    {
        let time = rustix::time::clock_gettime(rustix::time::ClockId::RealtimeCoarse);
        (time.tv_sec * 1000 + time.tv_nsec / 1_000_000).try_into().unwrap_or(0)
    }
    #[cfg(not(target_os = "linux"))]
    crate::clock::millis()
}

/// Names this process for `top`, and keeps its threads on one heap, all of which [`give_back_memory`] can trim.
pub fn become_keeper() {
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::set_name(c"overpane-keeper");
    limit_heaps(1);
}

/// For before threads start. glibc would give each a heap of its own, which stays as large as it ever was.
pub fn limit_heaps(_most: i32) {
    #[cfg(target_env = "gnu")]
    // SAFETY: it takes no pointer.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, _most)
    };
}

/// For after a burst of allocation. glibc keeps freed pages until it is asked; other allocators return them.
pub fn give_back_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it takes no pointer.
    unsafe {
        libc::malloc_trim(0)
    };
}

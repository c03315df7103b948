//! Takes back a line that a program has not read, so that the shell does not get it once the program has ended.

use std::thread::sleep;
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::termios::{QueueSelector, isatty, tcflush};

use super::processes;

const POLL: Duration = Duration::from_millis(20);
const POLLS: u32 = 15;

/// Says whether any input was taken back. It blocks for a moment, in which the program can still read.
pub fn take_back(pid: u32) -> bool {
    let flags = OFlags::RDONLY | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let terminal =
        processes::terminal(pid).and_then(|path| rustix::fs::open(path, flags, Mode::empty()).ok());
    let Some(terminal) = terminal.filter(|terminal| isatty(terminal)) else { return false };
    let is_unread = |_| {
        sleep(POLL);
        rustix::io::ioctl_fionread(&terminal).is_ok_and(|bytes| bytes > 0)
    };
    (0..POLLS).all(is_unread) && tcflush(&terminal, QueueSelector::IFlush).is_ok()
}

//! Linux's processes, from `/proc`.

use std::fs::{self, File};
use std::io::Read;
use std::path::PathBuf;

use super::process::Process;
use super::stat::{self, Stat};

pub fn process(pid: u32) -> Option<Process> {
    let stat = Stat::of(pid)?;
    let state = stat.word(stat::STATE).filter(|state| !state.starts_with(['Z', 'X']))?;
    Some(Process {
        pid,
        parent: stat.number(stat::PARENT)?,
        group: stat.number(stat::GROUP)?,
        foreground: stat.number(stat::FOREGROUND).filter(|group| *group > 0),
        stopped: state.starts_with('T'),
        started: stat.number(stat::STARTED)?,
    })
}

/// With a NUL after each.
pub fn arguments(pid: u32) -> Option<Vec<u8>> {
    read_at_once(pid, "cmdline")
}

/// With a NUL after each variable.
pub fn environment(pid: u32) -> Option<Vec<u8>> {
    read_at_once(pid, "environ")
}

/// With one call where that is enough, since a process that starts another program between two calls is cut short.
fn read_at_once(pid: u32, name: &str) -> Option<Vec<u8>> {
    let mut file = File::open(format!("/proc/{pid}/{name}")).ok()?;
    let mut buffer = [0; 1 << 15];
    let length = file.read(&mut buffer).ok()?;
    let mut bytes = buffer[..length].to_vec();
    if length == buffer.len() {
        file.read_to_end(&mut bytes).ok()?;
    }
    Some(bytes)
}

pub fn folder(pid: u32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/cwd")).ok()
}

/// Its standard input, which need not be a terminal.
pub fn terminal(pid: u32) -> Option<PathBuf> {
    Some(format!("/proc/{pid}/fd/0").into())
}

pub fn pids() -> Vec<u32> {
    let names = fs::read_dir("/proc").into_iter().flatten().flatten();
    names.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

/// `None` if the kernel keeps no such lists.
pub fn children(pid: u32) -> Option<Vec<u32>> {
    fs::exists("/proc/thread-self/children").ok().filter(|is_kept| *is_kept)?;
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists: String =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    Some(lists.split_whitespace().filter_map(|child| child.parse().ok()).collect())
}

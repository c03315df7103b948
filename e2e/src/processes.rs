//! Facts about processes, from Linux's `/proc`.

use std::fs;
use std::path::PathBuf;

use rustix::process::Pid;

pub fn pid(number: u32) -> Pid {
    Pid::from_raw(number as i32).unwrap()
}

pub fn all() -> impl Iterator<Item = Pid> {
    fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| Pid::from_raw(entry.ok()?.file_name().to_str()?.parse().ok()?))
}

/// A line of the process's `status` file, such as `VmRSS`.
pub fn status(pid: Pid, key: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{}/status", pid.as_raw_pid())).ok()?;
    status.lines().find_map(|line| Some(line.strip_prefix(key)?.strip_prefix(':')?.trim().to_owned()))
}

/// The number that such a line starts with.
pub fn figure(pid: Pid, key: &str) -> Option<u64> {
    status(pid, key)?.split(' ').next()?.parse().ok()
}

/// A zombie is not.
pub fn is_alive(pid: Pid) -> bool {
    status(pid, "State").is_some_and(|state| !state.starts_with(['Z', 'X']))
}

pub fn parent(pid: Pid) -> Option<Pid> {
    Pid::from_raw(figure(pid, "PPid")? as i32)
}

pub fn children(of: Pid) -> Vec<Pid> {
    all().filter(|pid| parent(*pid) == Some(of)).collect()
}

pub fn standard_error(pid: Pid) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{}/fd/2", pid.as_raw_pid())).ok()
}

pub fn folder(pid: Pid) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{}/cwd", pid.as_raw_pid())).ok()
}

/// Each ends in a zero byte.
pub fn arguments(pid: Pid) -> Vec<u8> {
    fs::read(format!("/proc/{}/cmdline", pid.as_raw_pid())).unwrap_or_default()
}

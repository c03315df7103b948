//! A process's `stat` file in Linux's `/proc`.

use std::fs::File;
use std::io::Read;
use std::str::FromStr;

/// Fields, counted from the one after the name.
pub const STATE: usize = 0;
pub const PARENT: usize = 1;
#[cfg(target_os = "linux")]
pub const GROUP: usize = 2;
pub const SESSION: usize = 3;
#[cfg(target_os = "linux")]
pub const FOREGROUND: usize = 5;
/// In ticks: its own in user and in kernel mode, and then the same for the children that it has waited for.
pub const TIMES: [usize; 4] = [11, 12, 13, 14];
pub const STARTED: usize = 19;

pub struct Stat {
    pub name: String,
    fields: String,
}

impl Stat {
    pub fn of(pid: u32) -> Option<Self> {
        // One read gives all that is needed, where `fs::read` would make several calls to learn the length.
        let mut buffer = [0; 1024];
        let length = File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut buffer).ok()?;
        let text = String::from_utf8_lossy(&buffer[..length]);
        // The name may hold anything, brackets too.
        let (name, fields) = text.split_once('(')?.1.rsplit_once(") ")?;
        Some(Self { name: name.to_owned(), fields: fields.to_owned() })
    }

    pub fn word(&self, field: usize) -> Option<&str> {
        self.fields.split(' ').nth(field)
    }

    pub fn number<T: FromStr>(&self, field: usize) -> Option<T> {
        self.word(field)?.parse().ok()
    }
}

//! A part of the process table as it was at one moment, which can be asked with no I/O.

use std::collections::BTreeMap;

use super::processes::Process;

/// A process that it does not hold counts as gone.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    processes: BTreeMap<u32, (Process, Vec<String>)>,
    children: BTreeMap<u32, Vec<u32>>,
    is_readable: bool,
}

impl Snapshot {
    pub fn new(is_readable: bool) -> Self {
        Self { is_readable, ..Self::default() }
    }

    pub fn add(&mut self, process: Process, argv: Vec<String>) {
        self.processes.insert(process.pid, (process, argv));
    }

    pub fn set_children(&mut self, pid: u32, children: Vec<u32>) {
        self.children.insert(pid, children);
    }

    /// False if the table could not be read. Then a missing process is no evidence.
    pub fn is_readable(&self) -> bool {
        self.is_readable
    }

    pub fn get(&self, pid: u32) -> Option<Process> {
        self.processes.get(&pid).map(|(process, _)| process.clone())
    }

    pub fn argv(&self, pid: u32) -> &[String] {
        self.processes.get(&pid).map_or(&[], |(_, argv)| argv)
    }

    pub fn children(&self, pid: u32) -> &[u32] {
        self.children.get(&pid).map_or(&[], Vec::as_slice)
    }

    pub fn pids(&self) -> impl Iterator<Item = u32> {
        self.processes.keys().copied()
    }

    /// The name of the program that a shell has given its terminal to.
    pub fn job_of(&self, shell: u32) -> Option<String> {
        let shell = self.get(shell)?;
        let argv = self.argv(shell.foreground.filter(|job| *job != shell.group)?);
        let name = argv.first()?.rsplit('/').next()?;
        Some(name.chars().take(60).collect()).filter(|_| !name.is_empty())
    }
}

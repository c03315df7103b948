//! What the system says of one process.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Process {
    pub pid: u32,
    pub parent: u32,
    pub group: u32,
    /// The group that holds its terminal: what `tcgetpgrp` says.
    pub foreground: Option<u32>,
    pub stopped: bool,
    /// Tells it from a later process with the same pid.
    pub started: u64,
}

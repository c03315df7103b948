//! A sandbox numbers its own processes. This gives the numbers that they have outside.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use crate::platform::processes::Table;

pub(super) const INIT_NAME: &std::ffi::CStr = c"overpane-init";

const PROGRAM: u32 = 2;

/// No process has it.
const GONE: u32 = u32::MAX;

/// A build can have thousands, and agents are near the top.
const MAX_PROCESSES: usize = 512;

const START_LIMIT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Pids {
    /// bwrap, which the keeper started.
    outer: u32,
    /// The program, or bwrap if that ended before it was seen.
    pub program: u32,
    /// The agents' pids, inside and outside. An agent's last hooks come when it is gone.
    known: BTreeMap<u32, u32>,
}

impl Pids {
    /// Waits the moment that bwrap takes to start the program.
    pub async fn of(outer: u32) -> Self {
        let mut pids = Self { outer, program: outer, known: BTreeMap::new() };
        let end = Instant::now() + START_LIMIT;
        while Table::default().get(outer).is_some() && Instant::now() < end {
            if let Some(program) = pids.living().get(&PROGRAM) {
                pids.program = *program;
                break;
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        pids
    }

    /// Keeps these, which are numbered as outside, for when they are gone. Says whether one is new.
    pub fn remember(&mut self, agents: &[u32]) -> bool {
        self.known.retain(|_, pid| agents.contains(pid));
        let is_new = |pid: &&u32| **pid != self.program && !self.known.values().any(|known| known == *pid);
        let new = agents.iter().filter(is_new).filter_map(|pid| Some((inside(*pid)?, *pid)));
        let new: Vec<(u32, u32)> = new.collect();
        self.known.extend(new.iter().copied());
        !new.is_empty()
    }

    /// Whatever numbers a sandbox gives, they come to name its own processes or none.
    pub fn translate<'a>(&self, pids: impl IntoIterator<Item = &'a mut u32>) {
        let mut living = None;
        for pid in pids {
            *pid = match *pid {
                PROGRAM => self.program,
                0 | 1 => GONE,
                _ => {
                    let living = living.get_or_insert_with(|| self.living());
                    living.get(pid).or(self.known.get(pid)).copied().unwrap_or(GONE)
                }
            };
        }
    }

    fn living(&self) -> BTreeMap<u32, u32> {
        let (table, mut found) = (Table::default(), BTreeMap::new());
        // Before it becomes bwrap, that process runs git in other namespaces.
        let mut above = table.children(self.outer);
        above.extend(above.clone().into_iter().flat_map(|pid| table.children(pid)));
        let is_init = |pid: &u32| {
            fs::read(format!("/proc/{pid}/comm")).is_ok_and(|name| name.starts_with(INIT_NAME.to_bytes()))
        };
        let mut waiting: VecDeque<u32> = above.into_iter().find(is_init).into_iter().collect();
        for _ in 0..MAX_PROCESSES {
            let Some(pid) = waiting.pop_front() else { break };
            found.extend(inside(pid).map(|number| (number, pid)));
            waiting.extend(table.children(pid));
        }
        found
    }
}

/// The first number is this server's for the process, and the second the sandbox's.
fn inside(pid: u32) -> Option<u32> {
    let status = fs::read(format!("/proc/{pid}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    status.lines().find_map(|line| line.strip_prefix("NSpid:"))?.split_whitespace().nth(1)?.parse().ok()
}

//! A sandbox numbers its own processes. This gives the numbers that they have outside.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::time::{Duration, Instant};

use overpane_base::platform::processes::Table;
use serde::{Deserialize, Serialize};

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
    /// Blocks for the moment that bwrap takes to start the program.
    pub fn of(outer: u32) -> Self {
        let mut pids = Self { outer, program: outer, known: BTreeMap::new() };
        let end = Instant::now() + START_LIMIT;
        while Table::default().get(outer).is_some() && Instant::now() < end {
            if let Some(program) = pids.living().get(&PROGRAM) {
                pids.program = *program;
                break;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        pids
    }

    /// What the sandbox calls those of these processes that are not known yet, by their numbers outside.
    pub fn numbers_inside(&self, pids: impl Iterator<Item = u32>) -> BTreeMap<u32, u32> {
        pids.filter(|pid| self.is_new(*pid)).filter_map(|pid| Some((pid, inside(pid)?))).collect()
    }

    /// Keeps the agents' numbers for when they are gone. Says whether one is new. No I/O.
    pub fn remember(&mut self, agents: &[u32], numbers_inside: &BTreeMap<u32, u32>) -> bool {
        self.known.retain(|_, pid| agents.contains(pid));
        let new = agents.iter().filter(|pid| self.is_new(**pid));
        let new: Vec<(u32, u32)> = new.filter_map(|pid| Some((*numbers_inside.get(pid)?, *pid))).collect();
        self.known.extend(new.iter().copied());
        !new.is_empty()
    }

    fn is_new(&self, pid: u32) -> bool {
        pid != self.program && !self.known.values().any(|known| *known == pid)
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

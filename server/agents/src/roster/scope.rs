//! Reads the part of the process table that a roster can ask about.

use std::collections::VecDeque;

use overpane_base::platform::processes::Table;
use overpane_base::platform::snapshot::Snapshot;

use super::Roster;
use super::presence::MAX_PROCESSES;
use crate::manifest::Catalog;

/// The processes that a roster knows of.
#[derive(Clone, Debug)]
pub struct Scope {
    root: u32,
    entries: Vec<u32>,
    /// Nothing below these is looked at.
    agents: Vec<u32>,
}

impl Roster {
    /// `root` is the pane's own process.
    pub fn scope(&self, root: u32) -> Scope {
        let agents =
            self.entries.iter().filter(|entry| entry.is_known_agent()).map(|entry| entry.pid).collect();
        Scope { root, entries: self.entries.iter().map(|entry| entry.pid).collect(), agents }
    }
}

impl Scope {
    /// The pane's processes down to its agents, in the order in which [`Roster::discover`] walks them.
    pub fn read(&self, table: &Table, catalog: &Catalog) -> Snapshot {
        let mut snapshot = Snapshot::new(table.get(self.root).is_some() || table.is_readable());
        let mut waiting = VecDeque::from([self.root]);
        for _ in 0..MAX_PROCESSES {
            let Some(pid) = waiting.pop_front() else { break };
            add(&mut snapshot, table, pid);
            let is_agent = self.agents.contains(&pid) || catalog.recognise(snapshot.argv(pid)).is_some();
            if snapshot.get(pid).is_some() && !is_agent {
                let children = table.children(pid);
                waiting.extend(&children);
                snapshot.set_children(pid, children);
            }
        }
        let foreground = snapshot.get(self.root).and_then(|root| root.foreground);
        self.entries.iter().copied().chain(foreground).for_each(|pid| add(&mut snapshot, table, pid));
        snapshot
    }

    /// Adds the processes that a hook or a report names, and the leaders of their groups.
    pub fn add_senders(snapshot: &mut Snapshot, table: &Table, pids: impl IntoIterator<Item = u32>) {
        for pid in pids {
            add(snapshot, table, pid);
            snapshot.get(pid).into_iter().for_each(|process| add(snapshot, table, process.group));
        }
    }
}

fn add(snapshot: &mut Snapshot, table: &Table, pid: u32) {
    if snapshot.get(pid).is_none()
        && let Some(process) = table.get(pid)
    {
        snapshot.add(process, table.argv(pid));
    }
}

//! Tells from the process table whether a caller on the Unix socket is an agent's.

use std::sync::Arc;

use overpane_agents::hooks::LAUNCH_VARIABLE;
use overpane_agents::manifest::GENERIC;
use overpane_base::platform::processes::{Process, Table};
use overpane_base::secrets;
use overpane_shared::pane::{Pane, PaneId};

use super::{Handle, Panes};
use crate::caller::Caller;

/// More than any real line of ancestors. It ends a walk that the reuse of pids has made circular.
const MAX_LINE: usize = 1024;

impl Panes {
    /// `None` if the process is gone, so that nothing can be said of it.
    pub async fn identify(self: &Arc<Self>, pid: u32) -> Option<Caller> {
        let (line, keeper) = self.workers.surveys.run(move || ancestry(pid)).await;
        line.first()?;
        let above = match keeper {
            Some((id, root)) => self.pane_with_program(id, line[root].pid).await.zip(Some(root)),
            None => None,
        };
        let panes = self.clone();
        let find_agent = move || {
            let table = Table::default();
            match above {
                Some((pane, root)) => {
                    Some(pane).filter(|pane| panes.has_agent_among(pane, &line[..=root], &table))
                }
                None => line.iter().rev().find_map(|process| panes.agent_that_left(process, &table)),
            }
        };
        let pane = self.workers.surveys.run(find_agent).await;
        Some(pane.map_or_else(Caller::owner, |pane| Caller::Agent { pane: pane.id, name: pane.name }))
    }

    async fn pane_with_program(&self, id: PaneId, program: u32) -> Option<Pane> {
        let is_its = |pane: &Pane| pane.pid == Some(program);
        if !self.get(id).is_some_and(|pane| pane.peek(is_its)) {
            // A program can call before its own launch is through. Or the keeper is another server's.
            drop(self.naming.lock().await);
            self.get(id)?.settle().await;
        }
        self.get(id).as_ref().map(Handle::info).filter(is_its)
    }

    /// All that runs in a pane which an agent spawned counts, or a spawned shell would have a person's rights.
    fn has_agent_among(&self, pane: &Pane, line: &[Process], table: &Table) -> bool {
        let catalog = self.catalog();
        // The list can be a moment behind, and an agent can rewrite its command line, so both are asked.
        let is_agent = |process: &Process| {
            agents(pane).any(|pid| pid == process.pid)
                || catalog.recognise(&table.argv(process.pid)).is_some()
        };
        pane.parent.is_some() || line.iter().any(is_agent)
    }

    /// The pane whose token a daemon carries, if an agent gave it that and not a person's shell.
    fn agent_that_left(&self, daemon: &Process, table: &Table) -> Option<Pane> {
        let environment = table.environment(daemon.pid);
        let variable = |name: &str| environment.get(name);
        let pane = self.get(variable("OVERPANE_PANE")?.parse().ok()?)?.info();
        let record = self.load_copy(pane.id).ok()?;
        let held_the_terminal =
            |agent: Process| agent.foreground == Some(agent.group) && agent.started <= daemon.started;
        let is_agents = record.agent.is_some()
            || pane.parent.is_some()
            || agents(&pane).filter_map(|pid| table.get(pid)).any(held_the_terminal);
        (is_agents && record.launch_hash == Some(secrets::hash(variable(LAUNCH_VARIABLE)?))).then_some(pane)
    }

    /// The pane whose present run's token a process carries.
    pub fn giver_of_token(&self, pid: u32) -> Option<PaneId> {
        let environment = Table::default().environment(pid);
        let record = self.load_copy(environment.get("OVERPANE_PANE")?.parse().ok()?).ok()?;
        (record.launch_hash? == secrets::hash(environment.get(LAUNCH_VARIABLE)?)).then_some(record.id)
    }

    /// The pane's parent, that one's parent, and so on, as far as they are still there.
    pub fn forebears(&self, pane: PaneId) -> Vec<PaneId> {
        let parent = |id: &PaneId| self.get(*id)?.info().parent;
        std::iter::successors(parent(&pane), parent).collect()
    }
}

/// A process and its ancestors. If a keeper is among them, also its pane and the place of its program in the line.
fn ancestry(pid: u32) -> (Vec<Process>, Option<(PaneId, usize)>) {
    let table = Table::default();
    let line = std::iter::successors(table.get(pid), |process| table.get(process.parent));
    let line: Vec<Process> = line.take(MAX_LINE).collect();
    let keeper = |(at, process): (usize, &Process)| Some((table.keeper(process.pid)?.0, at.checked_sub(1)?));
    let keeper = line.iter().enumerate().find_map(keeper);
    (line, keeper)
}

/// The pids of a pane's agents, without the scripts that only report a state.
fn agents(pane: &Pane) -> impl Iterator<Item = u32> {
    pane.agent
        .iter()
        .chain(&pane.guests)
        .filter(|agent| agent.kind != GENERIC || agent.is_marked)
        .filter_map(|agent| agent.pid)
}

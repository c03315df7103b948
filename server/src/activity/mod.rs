//! What panes, overpane and the machine use. There is no timer: a sample is taken when somebody asks.

mod ledger;
pub mod metrics;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ledger::{Ledger, Owner, Share};
use overpane_base::platform::ports::{Held, Listeners};
use overpane_base::platform::processes::Table;
use overpane_base::platform::usage;
use overpane_base::{Error, clock};
use overpane_shared::activity::{EndProcess, HISTORY, PaneActivity, Port, Process, Resources, Usage};
use overpane_shared::pane::{PaneId, Status};
use rustix::process::{Pid, Signal, kill_process};
use sysinfo::System;
use tokio::sync::Mutex;

use crate::panes::Panes;

/// However many look, samples are at least this far apart.
const SPACING: Duration = Duration::from_millis(900);

/// After a longer pause a load would be the average over that, and a graph would hide the gap.
const PAUSE: Duration = Duration::from_secs(20);

/// Between the first two samples after a pause.
const FIRST_WINDOW: Duration = Duration::from_millis(500);

const PROCESSES_LISTED: usize = 20;
const MAX_COMMAND: usize = 300;

#[derive(Clone, Default)]
pub struct Monitor(Arc<Mutex<Option<Sampler>>>);

struct Sampler {
    system: System,
    ledger: Ledger,
    last: Option<Instant>,
    /// By owner, and for the machine under `None`.
    histories: BTreeMap<Option<Owner>, VecDeque<(f32, u64)>>,
    activity: Resources,
    count: u64,
}

impl Monitor {
    /// Also how many samples this server has taken.
    pub async fn look(&self, panes: &Arc<Panes>) -> Result<(Resources, u64), Error> {
        self.with(panes, |sampler, panes| {
            let age = sampler.last.map(|last| last.elapsed());
            if age.is_none_or(|age| age > PAUSE) {
                sampler.sample(panes);
                sampler.histories.clear();
                std::thread::sleep(FIRST_WINDOW);
            }
            if age.is_none_or(|age| age >= SPACING) {
                sampler.sample(panes);
            }
            Ok((sampler.activity.clone(), sampler.count))
        })
        .await
    }

    /// Signals a process only if it is that pane's at this moment.
    pub async fn end(&self, panes: &Arc<Panes>, pane: PaneId, end: EndProcess) -> Result<(), Error> {
        self.with(panes, move |sampler, panes| {
            let rows = usage::read(&mut sampler.system);
            let owners = sampler.ledger.owners(&rows, &roots(panes), |pid| panes.giver_of_token(pid));
            let is_its = rows.get(&end.pid).is_some_and(|row| row.started == end.started)
                && owners.get(&end.pid) == Some(&Owner::Pane(pane));
            let pid = i32::try_from(end.pid).ok().and_then(Pid::from_raw).filter(|_| is_its);
            let other =
                || Error::Conflict(format!("{pane} has no process {}. It may have ended already", end.pid));
            let pid = pid.ok_or_else(other)?;
            kill_process(pid, if end.force { Signal::KILL } else { Signal::TERM })
                .map_err(|error| Error::Conflict(format!("cannot end process {}: {error}", end.pid)))?;
            // A stopped one would not hear of it.
            let _ = kill_process(pid, Signal::CONT);
            Ok(())
        })
        .await
    }

    /// Those of the listeners that are some pane's.
    pub async fn ports(
        &self,
        panes: &Arc<Panes>,
        listeners: Listeners,
    ) -> Result<Vec<(PaneId, Held)>, Error> {
        self.with(panes, move |sampler, panes| {
            let rows = usage::read(&mut sampler.system);
            let mut found = Vec::new();
            for (pid, owner) in sampler.ledger.owners(&rows, &roots(panes), |pid| panes.giver_of_token(pid)) {
                if let Owner::Pane(pane) = owner {
                    found.extend(listeners.of_process(pid).into_iter().map(|held| (pane, held)));
                }
            }
            Ok(found)
        })
        .await
    }

    async fn with<T: Send + 'static>(
        &self,
        panes: &Arc<Panes>,
        work: impl FnOnce(&mut Sampler, &Panes) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let (mut sampler, panes) = (self.0.clone().lock_owned().await, panes.clone());
        let done = tokio::task::spawn_blocking(move || match &mut *sampler {
            Some(sampler) => work(sampler, &panes),
            unused => work(unused.insert(Sampler::new()?), &panes),
        })
        .await;
        done.map_err(|error| Error::Failed(error.to_string()))?
    }
}

/// Each pane, and the process that its keeper started if that runs.
fn roots(panes: &Panes) -> BTreeMap<PaneId, Option<u32>> {
    let all = panes.all().into_iter().map(|pane| pane.info());
    all.map(|pane| (pane.id, pane.pid.filter(|_| pane.status == Status::Running))).collect()
}

impl Sampler {
    fn new() -> Result<Self, Error> {
        let system =
            System::new().map_err(|error| Error::Failed(format!("cannot measure this system: {error}")))?;
        let (ledger, last, histories, activity, count) = Default::default();
        Ok(Self { system, ledger, last, histories, activity, count })
    }

    fn sample(&mut self, panes: &Panes) {
        let (rows, now, at) = (usage::read(&mut self.system), Instant::now(), clock::millis());
        let window = self.last.replace(now).map_or(f64::INFINITY, |last| (now - last).as_secs_f64());
        let percent = |milliseconds: u64| (milliseconds as f64 / window).round() as f32 / 10.0;
        let (process_count, listeners, table) = (rows.len() as u32, Listeners::now(), Table::default());
        let shares = self.ledger.enter(rows, &roots(panes), |pid| panes.giver_of_token(pid));
        self.histories.retain(|owner, _| owner.is_none_or(|owner| shares.contains_key(&owner)));
        self.system.refresh_cpu_usage();
        self.system.refresh_memory();

        let mut with_history = |owner, usage: Usage| {
            let history = self.histories.entry(owner).or_default();
            history.push_back((usage.cpu, usage.memory));
            history.drain(..history.len().saturating_sub(HISTORY));
            Usage { history: history.iter().copied().collect(), ..usage }
        };
        let machine = Usage {
            cpu: self.system.cpus().iter().map(|core| core.usage()).sum(),
            memory: self.system.used_memory(),
            process_count,
            ports: listeners.all(),
            ..Usage::default()
        };
        let mut activity = Resources {
            at,
            cores: self.system.cpus().len() as u32,
            total_memory: self.system.total_memory(),
            machine: with_history(None, machine),
            ..Resources::default()
        };
        for (owner, Share { spent, total, mut members }) in shares {
            let usage = Usage {
                cpu: percent(spent),
                cpu_seconds: total as f64 / 1000.0,
                memory: members.iter().map(|member| member.row.memory).sum(),
                process_count: members.len() as u32,
                ports: [listeners.held_by(members.iter().map(|member| member.pid)), forwarded(panes, owner)]
                    .concat(),
                history: Vec::new(),
            };
            let usage = with_history(Some(owner), usage);
            let Owner::Pane(pane) = owner else {
                activity.overpane = usage;
                continue;
            };
            members.sort_by_key(|member| std::cmp::Reverse((member.spent, member.row.memory)));
            let processes = members.into_iter().take(PROCESSES_LISTED).map(|member| Process {
                pid: member.pid,
                started: member.row.started,
                name: member.row.name,
                command: Some(table.argv(member.pid).join(" ").chars().take(MAX_COMMAND).collect()),
                cpu: percent(member.spent),
                memory: member.row.memory,
            });
            activity.panes.push(PaneActivity { pane, usage, processes: processes.collect() });
        }
        (self.activity, self.count) = (activity, self.count + 1);
    }
}

/// Those of the machine that lead into a pane's sandbox.
fn forwarded(panes: &Panes, owner: Owner) -> Vec<Port> {
    let Owner::Pane(pane) = owner else { return Vec::new() };
    let forwards = panes.get(pane).and_then(|pane| pane.info().sandbox).map(|sandbox| sandbox.doings.ports);
    forwards
        .iter()
        .flatten()
        .map(|it| Port { port: it.outside, address: std::net::Ipv4Addr::LOCALHOST.into() })
        .collect()
}

//! Hands each observation to the entry that it is about.

use overpane_base::clock;
use overpane_base::platform::processes::{Process, is_interactive_shell};
use overpane_keeper::protocol::Signal;
use overpane_shared::agent::Report;

use super::entry::{Entry, Standing, Tie};
use super::{Moment, Roster};
use crate::hooks::spool::Hook;
use crate::machine::{Observation, has_enter};

/// How many milliseconds after an agent's end was seen its last output may still be on its way.
const LAST_OUTPUT: u64 = 5000;

impl Roster {
    /// For a screen, output or input. It does not use the process table.
    pub fn terminal(&mut self, observation: Observation<'_>, moment: &mut Moment<'_>) {
        if matches!(observation, Observation::Input(bytes) if has_enter(bytes)) {
            self.left_at = None;
            self.clear_last_words(moment);
        }
        if let Some(at) = self.holder_at() {
            self.step(at, observation, moment);
        }
    }

    /// `stale` marks one from while no server ran, whose sender may have come and gone. Says whether it may have
    /// told an agent's machine something new.
    pub fn signal(&mut self, signal: &Signal, stale: bool, moment: &mut Moment<'_>) -> bool {
        let Some(at) = self.holder_at().or_else(|| self.newcomer(signal, stale, moment)) else {
            return false;
        };
        let notes = self.entries[at].machine.notes();
        self.step(at, Observation::Signal(signal), moment);
        let is_news = matches!(signal, Signal::Status(_)) || self.entries[at].machine.notes() > notes;
        if matches!(signal, Signal::Status(status) if withdraws(status)) && self.entries[at].kind.is_none() {
            self.end(at, None, moment);
        }
        is_news
    }

    /// The job in the foreground gets an entry once it speaks of its state. A shell's prompt marks do not
    /// count, or every `ls` would be a finished turn.
    fn newcomer(&mut self, signal: &Signal, stale: bool, moment: &mut Moment<'_>) -> Option<usize> {
        let is_prompt_mark = match signal {
            Signal::Status(status) if !withdraws(status) => false,
            Signal::Progress { state: 1.., .. } => false,
            Signal::Shell(mark) if mark.starts_with(['A', 'B']) => true,
            _ => return None,
        };
        let root = moment.table.get(moment.root)?;
        let job = root.foreground.and_then(|group| moment.table.get(group)).unwrap_or(root);
        // A shell's mark can be read after its next job has started, so only the pane's own program counts.
        let is_shell = is_interactive_shell(moment.table.argv(job.pid));
        let is_late = self.left_at.is_some_and(|at| !clock::has_passed(at, LAST_OUTPUT, moment.now));
        if (is_shell && (stale || is_late || is_prompt_mark)) || (is_prompt_mark && job.pid != moment.root) {
            return None;
        }
        self.begin_plain(&job, false, moment)
    }

    pub fn hook(&mut self, hook: &Hook, moment: &mut Moment<'_>) -> bool {
        let Some(at) = self.sender(hook, moment) else { return false };
        let entry = &mut self.entries[at];
        if entry.manifest(moment.catalog).hooks != Some(hook.dialect)
            || entry.is_repeat(hook.digest.clone(), hook.installed)
        {
            return false;
        }
        if let Some(mode) =
            hook.payload["permission_mode"].as_str().filter(|_| hook.payload["agent_id"].is_null())
        {
            entry.approvals_off = matches!(mode, "bypassPermissions" | "yolo");
            entry.approval_mode = hook.dialect.integration().approval_mode(mode);
        }
        let now = moment.now;
        moment.now = hook.at.min(now);
        self.step(at, Observation::Hook { event: &hook.event, payload: &hook.payload }, moment);
        self.step(
            at,
            Observation::HookEnded { event: &hook.event, reply: Some(&serde_json::json!({})) },
            moment,
        );
        moment.now = now;
        Some(self.entries[at].id) == self.holder
    }

    fn sender(&mut self, hook: &Hook, moment: &mut Moment<'_>) -> Option<usize> {
        let mut members = Vec::new();
        let mut top = None;
        for (pid, name) in &hook.ancestors {
            let process = moment.table.get(*pid);
            // A wrapper and the native process below it are one agent. Another group is another's.
            if let Some((below, _)) = &top
                && process.as_ref().is_none_or(|above| !is_wrapper_of(above, below))
            {
                break;
            }
            let agent = process.as_ref().and_then(|_| moment.catalog.recognise(moment.table.argv(*pid)));
            let known = self
                .entries
                .iter()
                .position(|entry| entry.kind.is_some() && (entry.pid == *pid || entry.members.contains(pid)));
            match (known, process.zip(agent)) {
                (Some(at), _) if self.entries[at].manifest(moment.catalog).hooks == Some(hook.dialect) => {
                    self.entries[at].members.extend(members);
                    return Some(at);
                }
                (None, Some((process, agent))) if agent.manifest.hooks == Some(hook.dialect) => {
                    members.push(*pid);
                    top = Some((process, agent));
                }
                _ if top.is_some() => break,
                // From an agent that has ended, and not to be taken for the one that started it.
                (_, None)
                    if moment.table.get(*pid).is_none()
                        && moment.catalog.recognise(std::slice::from_ref(name)).is_some() =>
                {
                    return None;
                }
                _ => {}
            }
        }
        let (process, agent) = top?;
        let is_above = |entry: &Entry| hook.ancestors.iter().any(|(pid, _)| *pid == entry.pid);
        let nested = self.entries.iter().any(|entry| entry.tie == Tie::Itself && is_above(entry));
        let at = self.admit(&process, &agent, nested, moment)?;
        self.entries[at].members = members;
        Some(at)
    }

    /// A report is about the job that ran `overpane report`.
    pub fn report(&mut self, report: &Report, moment: &mut Moment<'_>) {
        let Some(parent) = report.ancestors.iter().find_map(|pid| moment.table.get(*pid)) else { return };
        let is_present = |at: &usize| self.entries[*at].standing == Standing::Present;
        let known = self.entries.iter().rposition(|entry| entry.group == parent.group).filter(is_present);
        let at = known.or_else(|| {
            let nested = self
                .entries
                .iter()
                .any(|entry| entry.kind.is_some() && report.ancestors.contains(&entry.pid));
            let job = moment.table.get(parent.group).unwrap_or(parent);
            report.state.and_then(|_| self.begin_plain(&job, nested, moment))
        });
        let Some(at) = at else { return };
        let (reason, message) = (report.reason.as_deref(), report.message.as_deref());
        self.step(at, Observation::Report { state: report.state, reason, message }, moment);
        if report.state.is_none() && self.entries[at].kind.is_none() {
            self.end(at, None, moment);
        }
    }
}

fn is_wrapper_of(above: &Process, below: &Process) -> bool {
    below.parent == above.pid && below.group == above.group
}

/// Whether an OSC 7501 report takes back the program's own state, as opposed to a child's.
fn withdraws(status: &str) -> bool {
    status.split(':').any(|field| field == "state=clear")
        && !status.split(':').any(|field| field.starts_with("id="))
}

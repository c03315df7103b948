//! Begins and ends entries as the process table changes.

use std::collections::VecDeque;

use overpane_base::platform::processes::{Process, is_interactive_shell};
use overpane_shared::agent::{Agent, AgentState};

use super::entry::{Entry, Standing, Tie};
use super::{Moment, Roster};
use crate::machine::{Effect, Machine, Observation};
use crate::manifest::{GENERIC, Manifest, Recognised, script_name};

/// A build can have thousands, and agents are near the top.
pub(super) const MAX_PROCESSES: usize = 64;
const MAX_ENTRIES: usize = 32;

impl Roster {
    /// For a new run of the pane. `agent` is the one that the launch names, if any.
    pub fn launched(&mut self, agent: Option<(&Manifest, bool)>, is_wrapper: bool, moment: &mut Moment<'_>) {
        self.program_ended(None, moment);
        self.departed = None;
        let Some((manifest, one_shot)) = agent else { return };
        // One that has exited already is an agent all the same, and its exit is on its way.
        let pid = moment.root;
        let gone = Process { pid, parent: 0, group: pid, foreground: None, stopped: false, started: 0 };
        self.holder = Some(self.last_entry + 1);
        if let Some(at) =
            self.begin(&moment.table.get(pid).unwrap_or(gone), Some(manifest), one_shot, false, moment)
        {
            self.entries[at].tie = if is_wrapper { Tie::Wrapper } else { Tie::Itself };
        }
    }

    /// Takes the job that holds the terminal for an agent. Says whether that is the pane's own program.
    pub fn mark(&mut self, moment: &mut Moment<'_>) -> Result<bool, String> {
        let root = moment.table.get(moment.root).ok_or("its program is not running")?;
        let job = root.foreground.and_then(|group| moment.table.get(group)).unwrap_or(root);
        match self.holder_at().map(|at| (at, self.entries[at].kind.as_deref())) {
            Some((_, Some(GENERIC))) => return Ok(job.pid == moment.root),
            Some((at, Some(_))) => return Err(format!("{} is an agent already", self.entries[at].label)),
            _ if is_interactive_shell(moment.table.argv(job.pid)) => {
                return Err("its shell is at the prompt. Start the program first".to_owned());
            }
            Some((at, None)) => drop(self.end(at, None, moment)),
            None => {}
        }
        let marked = moment.catalog.get(GENERIC);
        let at = self.begin(&job, marked.as_deref(), false, false, moment).ok_or("it has too many agents")?;
        self.entries[at].tie = Tie::Wrapper;
        Ok(job.pid == moment.root)
    }

    pub fn unmark(&mut self, moment: &mut Moment<'_>) {
        while let Some(at) = self.entries.iter().position(|entry| entry.kind.as_deref() == Some(GENERIC)) {
            self.tell_of_absence(at, "cleared", moment);
            let id = self.entries.remove(at).id;
            self.holder.take_if(|holder| *holder == id);
        }
    }

    /// The pane's program has exited or is lost, and the terminal with it.
    pub fn program_ended(&mut self, code: Option<i32>, moment: &mut Moment<'_>) {
        let own = self.listed(moment.catalog).next().map(|entry| entry.id);
        for at in (0..self.entries.len()).rev() {
            if code.is_none() && self.entries[at].standing == Standing::Present {
                self.step(at, Observation::Lost, moment);
            }
            // A shell that fails or is killed takes its agent with it, but its success says nothing of the agent.
            let code = code.filter(|code| *code != 0 || self.entries[at].pid == moment.root);
            let entry = self.end(at, code, moment);
            if Some(entry.id) == own && entry.machine.verdict().state == AgentState::Exited {
                self.departed = Some(entry);
            }
        }
    }

    /// Adds the agents that have started or come back, and asks the terminal who holds it.
    ///
    /// It does not look below an agent, whose MCP servers may be named like other agents. One down there
    /// becomes a guest when it runs a hook.
    pub fn discover(&mut self, moment: &mut Moment<'_>) {
        let mut waiting = VecDeque::from([moment.root]);
        for _ in 0..MAX_PROCESSES {
            let Some(pid) = waiting.pop_front() else { break };
            let Some(process) = moment.table.get(pid) else { continue };
            let recognised = moment.catalog.recognise(moment.table.argv(pid));
            match recognised {
                Some(recognised) => drop(self.admit(&process, &recognised, false, moment)),
                // An agent may rewrite its own command line.
                None if self.entries.iter().any(|entry| entry.pid == pid && entry.is_known_agent()) => {}
                None => waiting.extend(moment.table.children(pid)),
            }
        }
        for at in 0..self.entries.len() {
            let entry = &mut self.entries[at];
            let Some(process) = entry.process(moment.table) else { continue };
            entry.group = process.group;
            if entry.standing == Standing::Suspended && !process.stopped {
                entry.standing = Standing::Present;
                self.tell(at, Effect::Changed, moment);
            }
        }
        self.choose_holder(moment);
    }

    /// Whether [`Self::reap`] would end an entry. Its last hooks should be delivered first.
    pub fn has_dead(&self, moment: &Moment<'_>) -> bool {
        self.entries
            .iter()
            .any(|entry| entry.standing != Standing::LastWord && entry.process(moment.table).is_none())
    }

    /// Ends the entries whose processes are gone or stopped. The pane's own ends with its exit status instead.
    pub fn reap(&mut self, moment: &mut Moment<'_>) {
        for at in (0..self.entries.len()).rev() {
            let entry = &mut self.entries[at];
            let has_last_word = entry.has_last_word();
            match (entry.standing, entry.process(moment.table)) {
                _ if entry.pid == moment.root => {}
                (_, None) if !moment.table.is_readable() => {}
                (Standing::Present, None) if has_last_word => entry.standing = Standing::LastWord,
                (Standing::Present | Standing::Suspended, None) => {
                    if entry.kind.is_some() && self.holder == Some(entry.id) {
                        self.left_at = Some(moment.now);
                    }
                    self.end(at, None, moment);
                }
                (Standing::Present, Some(process)) if process.stopped => {
                    self.tell_of_absence(at, Agent::SUSPENDED, moment);
                    self.entries[at].standing = Standing::Suspended;
                }
                _ => {}
            }
        }
        self.holder = self
            .holder
            .filter(|_| self.holder_at().is_some_and(|at| self.entries[at].standing == Standing::Present));
        self.choose_holder(moment);
    }

    /// What scripts said of themselves does not outlast the next command.
    pub(super) fn next_command(&mut self, moment: &mut Moment<'_>) {
        // The next command can come before the script's end was noticed.
        self.end_scripts(|_| true, moment);
        self.clear_last_words(moment);
    }

    /// The part of that which needs no fresh process table.
    pub(super) fn clear_last_words(&mut self, moment: &mut Moment<'_>) {
        for at in (0..self.entries.len()).rev() {
            if self.entries[at].standing == Standing::LastWord || self.entries[at].tie == Tie::Shell {
                self.end(at, None, moment);
            }
        }
    }

    /// Whether a script has had its last word, but has not been seen to end.
    pub fn has_finished_script(&self) -> bool {
        self.entries.iter().any(Entry::has_last_word)
    }

    /// For after an Enter, which came at this revision: ends the scripts that had finished by then, if they are gone.
    pub fn end_finished_scripts(&mut self, revision: u64, moment: &mut Moment<'_>) {
        self.end_scripts(|entry| entry.has_last_word() && entry.revision <= revision, moment);
    }

    fn end_scripts(&mut self, is_meant: impl Fn(&Entry) -> bool, moment: &mut Moment<'_>) {
        for at in (0..self.entries.len()).rev() {
            let entry = &self.entries[at];
            let is_gone = entry.pid != moment.root && entry.process(moment.table).is_none();
            if entry.kind.is_none() && is_gone && is_meant(entry) {
                self.end(at, None, moment);
            }
        }
    }

    /// The entry of a recognised process, which is made if need be.
    pub(super) fn admit(
        &mut self,
        process: &Process,
        agent: &Recognised,
        nested: bool,
        moment: &mut Moment<'_>,
    ) -> Option<usize> {
        let is_kind = |entry: &Entry| entry.kind.as_ref() == Some(&agent.manifest.kind);
        let is_process = |entry: &Entry| (entry.pid, entry.started) == (process.pid, process.started);
        let is_it =
            |entry: &Entry| is_kind(entry) && (is_process(entry) || (entry.tie == Tie::Wrapper && !nested));
        if let Some(at) = self.entries.iter().position(is_it) {
            self.entries[at].move_to(process);
            return Some(at);
        }
        if let Some(replaced) = self.entries.iter().position(is_process) {
            self.end(replaced, None, moment);
        }
        if process.stopped {
            return None;
        }
        if !nested {
            // The agent before it ends first, so that the log never shows a newcomer as a dead one's guest.
            self.reap(moment);
        }
        self.next_command(moment);
        self.begin(process, Some(&agent.manifest), agent.one_shot, nested, moment)
    }

    /// An entry for a program with no manifest that has begun to speak of its state.
    pub(super) fn begin_plain(
        &mut self,
        process: &Process,
        nested: bool,
        moment: &mut Moment<'_>,
    ) -> Option<usize> {
        self.next_command(moment);
        let at = self.begin(process, None, false, nested, moment)?;
        if is_interactive_shell(moment.table.argv(process.pid)) {
            self.entries[at].tie = Tie::Shell;
        }
        self.choose_holder(moment);
        Some(at)
    }

    fn begin(
        &mut self,
        process: &Process,
        manifest: Option<&Manifest>,
        one_shot: bool,
        nested: bool,
        moment: &mut Moment<'_>,
    ) -> Option<usize> {
        let at = Some(self.entries.len()).filter(|count| *count < MAX_ENTRIES)?;
        let (argv, is_marked) = (moment.table.argv(process.pid), manifest.is_some());
        let program = || {
            if is_marked { script_name(argv) } else { argv.first()?.rsplit('/').next() }.map(str::to_owned)
        };
        self.last_entry += 1;
        self.entries.push(Entry {
            id: self.last_entry,
            kind: manifest.map(|manifest| manifest.kind.clone()),
            label: manifest
                .filter(|known| !known.is_guessed)
                .map(|known| known.label.clone())
                .or_else(program)
                .unwrap_or_default(),
            pid: process.pid,
            started: process.started,
            group: process.group,
            members: Vec::new(),
            tie: Tie::Itself,
            standing: Standing::Present,
            one_shot,
            nested,
            approvals_off: manifest.is_some_and(|known| {
                known.turns_approvals_off(moment.table.argv(process.pid), moment.catalog)
            }),
            approval_mode: None,
            no_hooks: None,
            machine: Machine::new(manifest.unwrap_or(&Manifest::generic()), one_shot, moment.now),
            revision: 0,
            recent_hooks: VecDeque::new(),
        });
        // A program with no manifest is told of by the report that follows at once.
        if manifest.is_some() {
            self.choose_holder(moment);
            self.tell(at, Effect::Changed, moment);
        }
        Some(at)
    }

    pub(super) fn end(&mut self, at: usize, code: Option<i32>, moment: &mut Moment<'_>) -> Entry {
        match self.entries[at].standing {
            Standing::Present => self.step(at, Observation::Exited(code), moment),
            Standing::LastWord => self.tell_of_absence(at, "cleared", moment),
            Standing::Suspended => {}
        }
        let entry = self.entries.remove(at);
        self.holder.take_if(|holder| *holder == entry.id);
        entry
    }

    /// A holder that has died keeps the terminal until it is reaped, since its last output may still be coming.
    fn choose_holder(&mut self, moment: &Moment<'_>) {
        let Some(foreground) = moment.table.get(moment.root).and_then(|root| root.foreground) else { return };
        let job =
            moment.table.get(foreground).filter(|job| !is_interactive_shell(moment.table.argv(job.pid)));
        if let (Some(job), Some(entry)) = (job, self.entries.iter_mut().find(|entry| entry.tie == Tie::Shell))
        {
            entry.move_to(&job);
        }
        let is_alive = |entry: &Entry| entry.process(moment.table).is_some();
        let holds = |entry: &&Entry| {
            entry.standing == Standing::Present && entry.group == foreground && is_alive(entry)
        };
        let holder =
            self.entries.iter().filter(holds).min_by_key(|entry| (entry.nested, entry.kind.is_none()));
        let dead = self.holder.filter(|_| self.holder_at().is_some_and(|at| !is_alive(&self.entries[at])));
        self.holder = holder.map(|entry| entry.id).or(dead);
    }
}

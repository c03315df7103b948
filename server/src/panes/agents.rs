//! A pane's task as it follows its agents: what it shows them, and when it looks at the process table.

use std::path::PathBuf;
use std::time::Duration;

use overpane_shared::agent::{Agent, AgentState, Explanation, Report};
use overpane_shared::pane::Status;
use tokio::time::Instant;

use super::task::{Asker, Task};
use super::{PaneError, command};
use crate::agents::hooks::{hold, spool};
use crate::agents::machine::{Effect, Observation};
use crate::agents::roster::{Moment, News, Roster};
use crate::keeper::protocol::{Query, Signal, ToKeeper};
use crate::platform::processes::Table;
use crate::{clock, secrets};

/// How often a pane that nobody watches sends its screen: for an agent's rules, or just to show activity.
const AGENT_FRAME_MS: u16 = 100;
const PLAIN_FRAME_MS: u16 = 500;

/// How long after activity the pane is looked at. The later looks find a program that starts in silence.
const LOOKS: [Duration; 3] =
    [Duration::from_millis(60), Duration::from_millis(300), Duration::from_millis(1500)];

/// For agents in the background, whose end shows nowhere.
const POLL: Duration = Duration::from_secs(1);

/// The most hooks taken in one go, so that a long absence does not keep the pane from its viewers.
const HOOK_BATCH: usize = 256;

/// When the task next looks at its pane.
#[derive(Default)]
pub struct Lookout {
    due: Option<Instant>,
    looks_done: usize,
    screen_changed: bool,
    /// Until a new run's first frame, the screen is the last run's.
    pub screen_is_old: bool,
    /// Spool files whose hooks have had their effect, to be deleted once that is stored.
    pub delivered: Vec<PathBuf>,
    /// The signals that a keeper sends first may be old.
    pub catching_up: bool,
    pub tapped: bool,
    pace: Option<u16>,
}

impl Task {
    /// Runs `work` on the roster with a fresh look at the world, and logs what comes of it.
    pub fn with_roster<T>(&mut self, work: impl FnOnce(&mut Roster, &mut Moment<'_>) -> T) -> T {
        let (catalog, root) = (self.panes.catalog(), self.program().unwrap_or(0));
        let mut moment = Moment {
            catalog: &catalog,
            table: Table::default(),
            root,
            now: clock::millis(),
            news: Vec::new(),
        };
        let result = work(&mut self.state.record.roster, &mut moment);
        self.report_turns(&moment.news);
        for News { agent, effect, guest, .. } in &moment.news {
            if !guest {
                self.follow_conversation(agent, effect);
            }
            self.courier.errands.iter_mut().for_each(|errand| errand.hear(agent, effect, clock::millis()));
        }
        let watched = self.viewers.is_looked_at(self.state.record.audience.assignee.as_deref());
        self.state.agent_news(moment.news, watched, Instant::now());
        self.remember_sandboxed_agents();
        result
    }

    fn follow_conversation(&mut self, agent: &Agent, effect: &Effect) {
        let record = &mut self.state.record;
        if record.agent.as_ref() != Some(&agent.kind) {
            return;
        }
        record.is_untried &= matches!(agent.state, AgentState::Starting | AgentState::Exited);
        if let Effect::TurnBegan { .. } = effect {
            let (_, key) = command::with_conversation(record, &self.panes.catalog());
            record.conversation.turn_began(key == Some("new_session"));
        }
        if let Effect::TurnBegan { prompt: Some(prompt) } | Effect::TurnPrompt(prompt) = effect {
            record.conversation.prompted(prompt, record.argv.get(1..).unwrap_or_default());
        }
    }

    pub fn agents_launched(&mut self) {
        self.lookout.screen_is_old = true;
        let catalog = self.panes.catalog();
        let direct = catalog.recognise(&self.state.record.argv);
        let named = self.state.record.agent.as_ref().and_then(|kind| catalog.get(kind));
        let one_shot = direct.as_ref().is_some_and(|agent| agent.one_shot);
        let agent = named.as_deref().map(|manifest| (manifest, one_shot));
        self.with_roster(|roster, moment| roster.launched(agent, direct.is_none(), moment));
        // The agent may have rewritten its command line already, and a wrapper passes on its arguments.
        let record = &mut self.state.record;
        if named.is_some_and(|manifest| manifest.turns_approvals_off(&record.argv, &catalog)) {
            record.roster.launched_with_approvals_off();
        }
    }

    pub fn agents_lost_their_pane(&mut self, code: Option<i32>) {
        while self.take_hooks() {}
        self.with_roster(|roster, moment| roster.program_ended(code, moment));
    }

    /// Something has happened on the terminal.
    pub fn stir(&mut self, screen_changed: bool) {
        let soon = Instant::now() + LOOKS[0];
        self.lookout.due = Some(self.lookout.due.map_or(soon, |due| due.min(soon)));
        self.lookout.looks_done = 0;
        self.lookout.screen_changed |= screen_changed;
    }

    pub fn next_look(&self) -> Option<Instant> {
        let tick = self.state.record.roster.next_tick(&self.panes.catalog());
        let tick = tick.map(|at| Instant::now() + Duration::from_millis(at.saturating_sub(clock::millis())));
        [self.lookout.due, tick].into_iter().flatten().min().filter(|_| self.is_running())
    }

    pub async fn look(&mut self) {
        if !self.is_running() {
            return;
        }
        let screen =
            self.screen.clone().filter(|_| self.lookout.screen_changed && !self.lookout.screen_is_old);
        self.lookout.screen_changed = false;
        if self.with_roster(|roster, moment| roster.has_dead(moment)) {
            while self.take_hooks() {}
        }
        self.state.foreground = self.with_roster(|roster, moment| {
            roster.discover(moment);
            roster.reap(moment);
            screen.iter().for_each(|screen| roster.terminal(Observation::Screen(screen), moment));
            roster.tick(moment);
            moment.table.job_of(moment.root)
        });
        self.lookout.looks_done += 1;
        let polling = self.state.record.roster.needs_polling().then_some(POLL);
        self.lookout.due =
            LOOKS.get(self.lookout.looks_done).copied().or(polling).map(|delay| Instant::now() + delay);
        self.commit().await;
    }

    /// Comes before a batch of signals, so that they go to whoever holds the terminal now.
    pub fn prepare_for_signals(&mut self) {
        if self.is_running() {
            while self.take_hooks() {}
            self.with_roster(Roster::discover);
            self.stir(false);
        }
    }

    pub fn agents_hear(&mut self, signal: &Signal) {
        let stale = self.lookout.catching_up;
        match signal {
            _ if !self.is_running() => {}
            Signal::Exit(code) => self.agents_lost_their_pane(Some(*code)),
            _ => {
                // Once acknowledged these are gone, and they may matter later without changing the state now.
                self.state.dirty |=
                    matches!(signal, Signal::Status(_)) && self.state.record.roster.has_holder();
                self.with_roster(|roster, moment| roster.signal(signal, stale, moment));
            }
        }
    }

    pub fn agents_see_input(&mut self, bytes: &[u8]) {
        self.report_input(bytes);
        self.with_roster(|roster, moment| roster.terminal(Observation::Input(bytes), moment));
        self.stir(false);
    }

    pub fn agents_see_output(&mut self, bytes: &[u8]) {
        self.with_roster(|roster, moment| roster.terminal(Observation::Output(bytes), moment));
    }

    pub async fn take_all_hooks(&mut self) {
        self.hear_supervisor();
        while self.take_hooks() {
            self.commit().await;
        }
        self.stir(true);
        self.commit().await;
    }

    /// Delivers hooks from the spool, and says whether there are more.
    fn take_hooks(&mut self) -> bool {
        let mut waiting = spool::waiting(&self.spool(), self.id);
        waiting.retain(|path| !self.lookout.delivered.contains(path));
        let more = waiting.len() > HOOK_BATCH;
        for path in waiting.into_iter().take(HOOK_BATCH) {
            // A crash can come between storing a hook's effect and deleting its file.
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let is_new = !self.state.record.last_hooks.contains(&name);
            if self.lookout.delivered.is_empty() && is_new {
                self.state.record.last_hooks.clear();
            }
            let hold = hold::beside(&path);
            match spool::read(&path).filter(|hook| is_new && self.accepts(&hook.token)) {
                Some(mut hook) => {
                    self.translate(hook.ancestors.iter_mut().map(|(pid, _)| pid));
                    self.state.record.last_hooks.push(name);
                    self.state.dirty = true;
                    self.turn_clock.hook_at = Some(hook.at);
                    let is_heard = self.with_roster(|roster, moment| {
                        // A newcomer would end a dead agent before its last hooks.
                        if !roster.has_dead(moment) {
                            roster.discover(moment);
                        }
                        roster.hook(&hook, moment)
                    });
                    self.turn_clock.hook_at = None;
                    if is_heard {
                        self.record_hook(&hook.event, &hook.payload);
                        self.deck_hears(&hook, hold.clone());
                    }
                    let record = &mut self.state.record;
                    if let Some(id) = record.agent.as_ref().and_then(|kind| record.roster.conversation(kind))
                    {
                        record.conversation.reported(id);
                    }
                    self.stir(false);
                }
                None => {
                    tracing::debug!("{}: refused a hook that is malformed or from an ended launch", self.id)
                }
            }
            hold.iter()
                .filter(|hold| !self.state.record.deck.holds(hold))
                .for_each(|hold| hold::release(hold));
            self.lookout.delivered.push(path);
        }
        more
    }

    pub async fn report(&mut self, mut report: Report) -> Result<(), PaneError> {
        if !self.accepts(&report.token) {
            return Err(PaneError::Conflict(format!(
                "the report is from a launch of {} that has ended",
                self.id
            )));
        }
        self.translate(&mut report.ancestors);
        self.record_report(&report);
        self.with_roster(|roster, moment| {
            roster.discover(moment);
            roster.report(&report, moment);
        });
        self.state.dirty = true;
        self.stir(false);
        self.commit().await;
        Ok(())
    }

    pub fn explain(&self) -> Vec<Explanation> {
        self.state.record.roster.explain(&self.panes.catalog())
    }

    /// Asks the keeper for as many frames and as much raw output as viewers and rules need.
    pub fn adjust_feed(&mut self) {
        let roster = &self.state.record.roster;
        let own = if roster.has_holder() { AGENT_FRAME_MS } else { PLAIN_FRAME_MS };
        let pace = Some(self.viewers.interval_ms().map_or(own, |watched| watched.min(own)));
        let tapped = roster.wants_output(&self.panes.catalog());
        if std::mem::replace(&mut self.lookout.pace, pace) != pace {
            self.send(&ToKeeper::Pace { interval_ms: pace });
        }
        if std::mem::replace(&mut self.lookout.tapped, tapped) != tapped {
            self.ask(Query::Tap(tapped), Asker::Nobody);
        }
    }

    /// A new connection to a keeper starts with no frames and no output.
    pub fn reset_feed(&mut self) {
        (self.lookout.pace, self.lookout.tapped) = (None, false);
    }

    fn accepts(&self, token: &str) -> bool {
        self.is_running() && self.state.record.launch_hash.as_deref() == Some(&secrets::hash(token))
    }

    pub fn is_running(&self) -> bool {
        self.state.record.status == Status::Running
    }
}

//! Puts a pane's inputs in order, hands each to the part that it concerns, and commits what comes of it.

mod commit;
mod describe;
mod keeper;
mod keys;
mod news;
mod requests;
mod surveys;
mod view;

use std::collections::BTreeMap;
use std::time::Instant;

use overpane_agents::machine::Observation;
use overpane_base::{clock, secrets};
use overpane_sandbox::pids::Pids;
use overpane_shared::pane::Status;

use crate::agent_view::AgentView;
use crate::backlog::Backlog;
use crate::budget::Budgets;
use crate::context::Context;
use crate::continuation::Continuation;
use crate::conversations::{self, Conversations};
use crate::decisions::{self, Decisions};
use crate::detection::Detection;
use crate::flood::FloodControl;
use crate::lifecycle::{self, Lifecycle};
use crate::limits::{self, TimeLimits};
use crate::network::Network;
use crate::prompts::Prompts;
use crate::recording::Recorder;
use crate::spawn::idle_since;
use crate::spool::Spool;
use crate::stops::Stops;
use crate::turns::{self, TurnClock};
use crate::typing::Typing;
use crate::{Done, Effect, Input, Job, Now, PaneRecord, Reply, Request, SpooledHook, Surroundings, typed};

/// How often a pane that nobody watches sends its screen: while its agent's state may be changing, and otherwise.
const CLOSE_FRAME_MS: u16 = 100;
const SLOW_FRAME_MS: u16 = 500;

/// More ancestors than this of one report are not looked at.
const MAX_REPORTERS: usize = 64;

pub struct Pane {
    cx: Context,
    backlog: Backlog,
    lifecycle: Lifecycle,
    detection: Detection,
    conversations: Conversations,
    spool: Spool,
    prompts: Prompts,
    decisions: Decisions,
    typing: Typing,
    turns: TurnClock,
    recorder: Recorder,
    limits: TimeLimits,
    budgets: Budgets,
    continuation: Continuation,
    stops: Stops,
    /// When a time of day may have come that one of those, or the queue, waits for.
    alarm: Option<Instant>,
    /// The agents are being told of the end of the pane's program.
    is_ending: bool,
    network: Network,
    flood: FloodControl,
    /// The sandbox's processes, for the greeting of a new run that is next in the backlog.
    found: Option<Pids>,
    /// What the reporters of the last survey are called outside their sandbox.
    reporters: BTreeMap<u32, u32>,
    /// The survey that is under way, or else the last one, reads the spool and the files.
    surveying: (bool, bool),
    renaming: Option<Renaming>,
}

/// A new name stands only if it is stored. The backlog waits meanwhile.
struct Renaming {
    before: String,
    write: u64,
    reply: Reply<()>,
}

impl Pane {
    /// `is_stored` says whether the database has the record.
    pub fn new(
        mut record: PaneRecord,
        is_stored: bool,
        has_keeper: bool,
        surroundings: Surroundings,
    ) -> Self {
        record.prompts.after_restart();
        let mut cx = Context::new(record, surroundings);
        Self {
            backlog: Backlog::default(),
            lifecycle: Lifecycle::new(is_stored, has_keeper),
            detection: Detection::default(),
            conversations: Conversations::default(),
            spool: Spool::default(),
            prompts: Prompts::default(),
            decisions: Decisions::new(&mut cx),
            typing: Typing::default(),
            turns: TurnClock::default(),
            recorder: Recorder::default(),
            limits: TimeLimits::default(),
            budgets: Budgets::default(),
            continuation: Continuation::default(),
            stops: Stops::new(&cx),
            alarm: None,
            is_ending: false,
            network: Network::default(),
            flood: FloodControl::new(&cx),
            found: None,
            reporters: BTreeMap::new(),
            surveying: (false, false),
            renaming: None,
            cx,
        }
    }

    pub fn step(&mut self, input: Input, surroundings: Surroundings) -> Vec<Effect> {
        self.follow_clock(surroundings.now);
        self.cx.begin_step(surroundings);
        match input {
            Input::Typed { bytes, by } => self.typed(&bytes, by),
            Input::Look(look) if self.cx.record.look.replace(look) != Some(look) => {
                self.cx.journal.mark_changed()
            }
            Input::Look(_) => {}
            Input::Stored(number, result) => self.stored(number, result),
            Input::Done(done) => self.job_done(done),
            Input::HooksRemoved(paths) => self.spool.removed(&paths),
            Input::BaselineTaken => self.turns.baseline_taken(),
            in_order => self.backlog.push(in_order),
        }
        self.work_off_backlog();
        self.cx.end_step()
    }

    /// When to give it an [`Input::Tick`], as things stood at the last step.
    pub fn wake_at(&self) -> Option<Instant> {
        let times = [
            self.cx.journal.retry_at(),
            self.flood.wake_at(),
            self.deadline().map(|(at, _)| self.cx.now().instant_of(at)),
            self.detection.wake_at(&self.cx),
            self.typing.wake_at(),
            self.prompts.wake_at(),
            self.alarm,
        ];
        times.into_iter().flatten().min().filter(|_| !self.backlog.has_tick())
    }

    /// As it is now, which may be ahead of what is stored.
    pub fn record(&self) -> &PaneRecord {
        &self.cx.record
    }

    /// Whether its program runs, or has just been started.
    pub fn takes_keys(&self) -> bool {
        self.cx.record.is_running() || self.backlog.has_greeting()
    }

    /// Whether every input so far has had its effect, and no write is under way.
    pub fn is_idle(&self) -> bool {
        self.backlog.front().is_none() && !self.cx.has_open_job() && !self.cx.journal.is_writing()
    }

    /// Whether the keeper should be left unread for now.
    pub fn is_overloaded(&self) -> bool {
        self.backlog.is_full()
    }

    /// Whether its launch is in the log, or on its way there.
    pub fn is_announced(&self) -> bool {
        self.lifecycle.is_announced()
    }

    pub fn has_unreadable_rows(&self) -> bool {
        self.lifecycle.has_unreadable_rows()
    }

    /// The longest time between frames that its rules can do with.
    pub fn frame_interval_ms(&self) -> u16 {
        let roster = &self.cx.record.roster;
        if roster.has_holder() && !roster.is_steady() { CLOSE_FRAME_MS } else { SLOW_FRAME_MS }
    }

    /// What is timed by the clock goes on when that is set back.
    fn follow_clock(&mut self, now: Now) {
        let Some(by) = now.set_back_since(self.cx.now()) else { return };
        self.typing.set_back(by);
        self.prompts.set_back(by);
        self.cx.record.roster.follow_clock(now.millis);
        self.cx.record.spawn.began = self.cx.record.spawn.began.saturating_sub(by);
    }

    fn work_off_backlog(&mut self) {
        while !self.cx.has_open_job()
            && self.renaming.is_none()
            && let Some(next) = self.backlog.front()
        {
            match self.new_run(next) {
                Some(pid) if self.cx.record.sandbox.is_some() && self.found.is_none() => {
                    self.cx.start_job(Job::FindProgram(pid));
                }
                _ if !self.backlog.is_front_covered() && self.needs_survey(next) => self.survey(),
                _ => self.backlog.pop().into_iter().for_each(|input| self.handle(input)),
            }
        }
    }

    /// The pid, if this is the greeting of a run that the record does not know.
    fn new_run(&self, input: &Input) -> Option<u32> {
        let Input::Greeted { greeting, .. } = input else { return None };
        self.lifecycle.is_new_run(&self.cx.record, greeting).then_some(greeting.pid)
    }

    fn job_done(&mut self, done: Done) {
        self.cx.end_job();
        match done {
            Done::Surveyed(survey) => self.surveyed(*survey),
            Done::ProgramFound(pids) => self.found = Some(pids),
            Done::HookAnswered { decision, result } => {
                let view = self.view();
                self.decisions.hook_answered(&mut self.cx, &view, &decision, result);
                self.commit();
            }
            Done::NoticeWritten => {}
            Done::Unread { prompt, was_taken_back } => {
                self.prompts.hear_reading(&prompt, !was_taken_back);
                self.backlog.push_front(Input::Stirred);
            }
            Done::CommandRead(command) => {
                typed::set_command(&mut self.cx, command);
                self.flush();
            }
            Done::HostRuleSaved(result) => {
                self.network.saved(&mut self.cx, result);
                self.backlog.push_front(Input::Stirred);
            }
        }
    }

    fn handle(&mut self, input: Input) {
        let now = self.cx.now();
        match input {
            Input::Begin => {
                turns::tell_of_running_turn(&mut self.cx);
                // A record of the first release has no list of them.
                let created = clock::parse(&self.cx.record.created_at).unwrap_or(now.millis);
                conversations::note_sessions(&mut self.cx, created);
                if self.cx.record.status != Status::Held || self.lifecycle.has_keeper() {
                    return;
                }
                self.lifecycle.hold(&mut self.cx);
            }
            Input::Tick => return self.tick(),
            Input::Stirred => {
                self.network.hear_supervisor(&mut self.cx);
                self.network.reply(&mut self.cx, Ok(()));
                self.detection.stir(true, now);
            }
            Input::Greeted { greeting, is_adopted } => return self.greeted(greeting, is_adopted),
            Input::Screen(screen) => {
                let size = screen.head().size;
                self.detection.show(screen, now);
                if std::mem::replace(&mut self.cx.record.size, size) != size {
                    self.flush();
                }
                return;
            }
            Input::Spent(usage, quotas) => {
                self.budgets.set_spent(&mut self.cx, usage);
                self.continuation.set_quotas(quotas);
            }
            Input::Output(bytes) => return self.observe(Observation::Output(&bytes)),
            Input::Signals { first, signals } => return self.signals(first, signals),
            Input::Recording(state) => {
                self.recorder.hear(&mut self.cx, state);
                return self.flush();
            }
            Input::Answered(purpose, answer) => return self.answered(purpose, answer),
            Input::Reconnected => return self.lifecycle.reconnected(&mut self.cx),
            Input::KeeperGone { why, saved } => self.keeper_gone(why, saved),
            Input::Restarting { token_hash, conversation, size } => {
                self.lifecycle.restarting();
                self.cx.record.prepare_run(token_hash, conversation);
                self.cx.record.size = size.unwrap_or(self.cx.record.size);
                self.cx.journal.mark_changed();
            }
            Input::Restarted { cwd, sandbox } => {
                let record = &mut self.cx.record;
                (record.cwd, record.sandbox, record.pid) = (cwd, sandbox.map(|sandbox| *sandbox), None);
                return self.cx.journal.hold(Effect::SaveCopy);
            }
            Input::Cancel { reason, is_failure } => {
                if is_failure {
                    limits::tell_parent(&mut self.cx, &reason);
                }
                lifecycle::cancel(&mut self.cx, reason);
            }
            Input::NextCommand(revision) => {
                self.with_roster(|roster, moment| roster.end_finished_scripts(revision, moment))
            }
            Input::Request(Request::Settle(reply)) => {
                self.cx.reply(reply, Ok(()));
                return self.flush();
            }
            Input::Request(request) => self.request(request),
            Input::Typed { .. }
            | Input::Look(_)
            | Input::Stored(..)
            | Input::Done(_)
            | Input::HooksRemoved(_)
            | Input::BaselineTaken => unreachable!("these never wait"),
        }
        self.commit();
    }

    fn tick(&mut self) {
        let mut is_due = self.cx.journal.retry_at().is_some_and(|at| at <= self.cx.now().instant);
        is_due |= self.alarm.take_if(|at| *at <= self.cx.now().instant).is_some();
        is_due |= self.flood.tick(&mut self.cx);
        is_due |= self.prompts.tick(&mut self.cx);
        is_due |= self.typing.tick(&mut self.cx, self.lifecycle.has_keeper());
        if self.is_out_of_time() || self.detection.is_due(&self.cx) {
            self.look();
            is_due = true;
        }
        if let Some((_, reason)) = self.deadline().filter(|_| self.is_out_of_time()) {
            self.limits.end(&mut self.cx, reason);
        }
        if is_due {
            self.commit();
        }
    }

    /// `None` also while the pane's state may be behind.
    fn deadline(&self) -> Option<(u64, String)> {
        let idle = || {
            let since = self.view().agent().and_then(idle_since).filter(|_| !self.prompts.has_work(&self.cx));
            let since =
                since.filter(|_| self.cx.record.stop.as_ref().is_none_or(|stop| stop.continues_at.is_none()));
            since.map(|since| since.max(self.typing.keyed()))
        };
        let is_current = self.lifecycle.is_greeted() && !self.detection.is_catching_up();
        is_current.then(|| self.limits.deadline(&self.cx, idle))?
    }

    fn is_out_of_time(&self) -> bool {
        self.deadline().is_some_and(|(at, _)| at <= self.cx.now().millis)
    }

    fn hook(&mut self, SpooledHook { path, hook, hold }: SpooledHook) {
        let is_new = self.spool.deliver(&self.cx, path.clone());
        if let Some(hook) = hook.filter(|hook| is_new && self.accepts(&hook.token)) {
            self.spool.note_effect(&mut self.cx, &path);
            let is_heard = self.detection.with_roster(&mut self.cx, |roster, moment| {
                // A newcomer would end a dead agent before its last hooks.
                if !roster.has_dead(moment) {
                    roster.discover(moment);
                }
                roster.hook(&hook, moment)
            });
            self.spread_news(Some(hook.at));
            if is_heard {
                self.recorder.hook(&mut self.cx, &hook.event, &hook.payload);
                decisions::hear_hook(&mut self.cx, &hook, hold.clone());
            }
            let record = &mut self.cx.record;
            if let Some(id) = record.own_kind().and_then(|kind| record.roster.conversation(kind)) {
                record.conversation.reported(id);
                hook.payload["cwd"]
                    .as_str()
                    .filter(|_| is_heard)
                    .inspect(|cwd| record.conversation.held_in(cwd));
            }
            conversations::note_sessions(&mut self.cx, hook.at);
            self.detection.stir(false, self.cx.now());
        }
        if let Some(hold) = hold.filter(|hold| self.cx.record.decisions.holds().all(|kept| kept != hold)) {
            self.cx.emit(Effect::ReleaseHook(hold));
        }
    }

    fn accepts(&self, token: &str) -> bool {
        self.cx.record.is_running() && self.cx.record.launch_hash.as_deref() == Some(&secrets::hash(token))
    }

    fn observe(&mut self, observation: Observation<'_>) {
        self.with_roster(|roster, moment| roster.terminal(observation, moment));
    }

    fn look(&mut self) {
        if self.cx.record.is_running() {
            self.detection.look(&mut self.cx);
            self.spread_news(None);
        }
    }

    fn view(&self) -> AgentView {
        AgentView::new(&self.cx, self.detection.screen().cloned(), self.typing.last_foreign_key())
    }
}

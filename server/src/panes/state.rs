//! What is known of a pane, and the events that its keeper's reports amount to. No I/O.

use std::time::Duration;

use overpane_shared::hosts::LOCAL;
use overpane_shared::pane::{Happening, Pane, RecordingFile, Status};
use overpane_shared::prompt::Readiness;
use tokio::time::Instant;

use super::command;
use crate::agents::machine::Effect;
use crate::agents::manifest::Catalog;
use crate::agents::roster::News;
use crate::allowance::{Allowance, Rate};
use crate::caller::OWNER;
use crate::clock;
use crate::keeper::protocol::{Greeting, Signal};
use crate::store::{Record, TurnChange, TurnStep};

/// How fast a pane may log bells and notifications, and apart from those its agents' states and alerts. So one
/// noisy program cannot push the others' events out of the log.
const LOG_RATE: Rate = Rate { burst: 1024, spacing: Duration::from_secs(1) };

/// How many events, and how many steps of turns, wait in memory for a database that cannot take them.
const MAX_UNSTORED: usize = 4096;

const DRIVE_SPACING_MS: u64 = 60 * 60 * 1000;

pub struct State {
    pub record: Record,
    /// Events that the database has yet to take, together with the record.
    pub unstored: Vec<Happening>,
    pub unstored_turns: Vec<TurnChange>,
    /// Whether the record has changes to store that come with no event.
    pub dirty: bool,
    pub cwd: Option<String>,
    pub foreground: Option<String>,
    pub recording: Option<RecordingFile>,
    /// Why it ended early.
    pub unrecorded: Option<String>,
    /// Why the keeper cannot save the rows.
    pub unsaved: Option<String>,
    /// Why the saved rows cannot be read.
    pub unreadable: Option<String>,
    pub title: String,
    pub readiness: Readiness,
    /// Whether the launch is in the log, or on its way there.
    pub announced: bool,
    /// When what a flood has held back is to be logged.
    pub flood_due: Option<Instant>,
    alerts: Allowance,
    changes: Allowance,
    last_bell: Option<Instant>,
}

impl State {
    pub fn new(mut record: Record, stored: bool) -> Self {
        record.post.after_restart();
        Self {
            flood_due: (!record.withheld.is_empty()).then(Instant::now),
            record,
            unstored: Vec::new(),
            unstored_turns: Vec::new(),
            dirty: false,
            cwd: None,
            foreground: None,
            recording: None,
            unrecorded: None,
            unsaved: None,
            unreadable: None,
            title: String::new(),
            readiness: Readiness::default(),
            announced: stored,
            alerts: Allowance::default(),
            changes: Allowance::default(),
            last_bell: None,
        }
    }

    pub fn has_unstored(&self) -> bool {
        self.dirty || !self.unstored.is_empty() || !self.unstored_turns.is_empty()
    }

    pub fn info(&self, catalog: &Catalog) -> Pane {
        let record = &self.record;
        let seen = record.seen.get(OWNER).copied().unwrap_or(0);
        let mut agents = record.roster.agents(catalog);
        agents.iter_mut().for_each(|agent| agent.seen = agent.revision <= seen);
        let mut agents = agents.into_iter();
        let host_cards = record.sandbox.iter().flat_map(|sandbox| sandbox.cards.decisions(record.id));
        let notes = [
            record
                .sandbox
                .as_ref()
                .and_then(|it| Some(format!("{}.", it.shown.doings.git_problem.as_ref()?))),
            record.spawn.note(),
            record.dormant_because.as_ref().map(|why| format!("{why}.")),
            command::suspicion(record, catalog),
            self.unsaved.as_ref().map(|why| format!("Its history cannot be saved: {why}.")),
            self.unreadable.as_ref().map(|why| format!("Its saved history cannot be read: {why}.")),
            self.unrecorded.as_ref().map(|why| format!("Its recording ended early: {why}.")),
        ];
        Pane {
            id: record.id,
            name: record.name.clone(),
            host: LOCAL.to_owned(),
            unreachable: false,
            argv: record.argv.clone(),
            cwd: self.cwd.as_ref().unwrap_or(&record.cwd).clone(),
            folder: record.folder.as_ref().unwrap_or(&record.cwd).clone(),
            task: None,
            seen_by: record.seen.clone(),
            pid: record.pid,
            cols: record.size.cols(),
            rows: record.size.rows(),
            title: self.title.clone(),
            foreground: self.foreground.clone().filter(|_| record.status == Status::Running),
            status: record.status,
            exit_code: record.exit_code,
            agent: agents.next(),
            guests: agents.collect(),
            readiness: self.readiness.clone(),
            queue: record.post.queue.clone(),
            decisions: record.deck.decisions(record.id).into_iter().chain(host_cards).collect(),
            recording: self.recording.clone(),
            parent: record.parent,
            depth: record.spawn.depth,
            limits: record.spawn.limits,
            sandbox: record.sandbox.as_ref().map(|sandbox| sandbox.shown.clone()),
            approvals_off: record.roster.has_approvals_off(),
            audience: record.audience.clone(),
            silenced: false,
            created_at: record.created_at.clone(),
            note: notes.into_iter().flatten().reduce(|first, second| format!("{first} {second}")),
        }
    }

    /// A pid that the record does not have is a start that no server has logged, whichever one made it.
    /// Says whether this is one.
    pub fn greeted(&mut self, greeting: Greeting) -> bool {
        let is_new = self.record.pid != Some(greeting.pid) || !self.announced;
        if is_new {
            let (record, pid) = (&mut self.record, greeting.pid);
            self.unstored.push(match std::mem::replace(&mut self.announced, true) {
                true => Happening::Resumed { pid },
                false => Happening::Launched {
                    name: record.name.clone(),
                    argv: record.argv.clone(),
                    cwd: record.cwd.clone(),
                    pid,
                    by: record.launched_by.clone(),
                },
            });
            (record.pid, record.last_signal) = (Some(pid), 0);
            (record.spawn.began, record.spawn.fate) = (clock::millis(), None);
            (self.title, self.cwd, self.unsaved) = Default::default();
            self.set_status(Status::Running);
        }
        // The exit comes as a numbered signal too, after all that the program said before it.
        let is_exit = |signal: &Signal| matches!(signal, Signal::Exit(_));
        greeting
            .latest
            .into_iter()
            .filter(|signal| !is_exit(signal))
            .for_each(|signal| self.describe(signal));
        is_new
    }

    /// Says whether this is news for the log: another driver than the last, or the same after a long time.
    pub fn driven_by(&mut self, by: &str, now: u64) -> bool {
        let is_logged = |(last, at): &(String, u64)| last == by && now < at + DRIVE_SPACING_MS;
        let is_news =
            self.record.status == Status::Running && !self.record.driven_by.as_ref().is_some_and(is_logged);
        if is_news {
            self.record.driven_by = Some((by.to_owned(), now));
            self.unstored.push(Happening::Drove { by: by.to_owned() });
        }
        is_news
    }

    /// `watched` says whether a present person has the pane on screen.
    pub fn agent_news(&mut self, news: Vec<News>, watched: bool, now: Instant) {
        for News { agent, source, guest, effect } in news {
            if !guest && matches!(effect, Effect::Changed | Effect::Alert { .. }) {
                self.record.post.agent_changed(&agent);
            }
            let (kind, entry) = (agent.kind, agent.entry);
            let step = match effect {
                Effect::Changed => {
                    let (state, reason) = (agent.state, agent.reason);
                    self.change(Happening::State { kind, entry, guest, state, reason, source }, now);
                    continue;
                }
                Effect::Alert { state, reason, message } => {
                    let label = agent.label;
                    self.change(
                        Happening::Alert { kind, label, entry, state, reason, message, watched },
                        now,
                    );
                    continue;
                }
                Effect::TurnBegan { prompt } => TurnStep::Began(prompt),
                Effect::TurnPrompt(prompt) => TurnStep::Prompt(prompt),
                Effect::TurnEnded { answer } => TurnStep::Ended(answer),
            };
            self.unstored_turns.push(TurnChange { entry, kind, at: clock::now(), step });
        }
        self.unstored_turns.drain(..self.unstored_turns.len().saturating_sub(MAX_UNSTORED));
    }

    /// `latest` is from the saved rows.
    pub fn keeper_gone(&mut self, latest: Vec<Signal>, why: &str) {
        latest.into_iter().for_each(|signal| self.describe(signal));
        self.unsaved = None;
        self.announced = true;
        if self.record.status == Status::Running {
            self.set_status(Status::Dormant);
            (self.record.pid, self.record.dormant_because) = (None, Some(why.to_owned()));
            self.log_flood();
            self.unstored.push(Happening::Dormant { reason: why.to_owned() });
        }
    }

    /// `number` must be above the last one's.
    pub fn signal(&mut self, number: u64, signal: Signal, now: Instant) {
        let unheard = number - std::mem::replace(&mut self.record.last_signal, number);
        match signal {
            Signal::Bell if self.last_bell.is_some_and(|last| now < last + LOG_RATE.spacing) => {}
            Signal::Bell => {
                self.last_bell = Some(now);
                self.alert(Happening::Bell, now);
            }
            Signal::Notification { title, body } => self.alert(Happening::Notification { title, body }, now),
            Signal::Lost(count) => {
                self.drop_signals(count.min(unheard), now);
                if self.has_room() && self.alerts.take(LOG_RATE, now.into_std()) {
                    self.log_dropped();
                }
            }
            other => self.describe(other),
        }
    }

    fn describe(&mut self, signal: Signal) {
        match signal {
            Signal::Title(title) => self.title = title,
            Signal::Cwd(cwd) => self.cwd = Some(cwd),
            Signal::Unsaved(why) => self.unsaved = why,
            Signal::Exit(exit_code) if self.record.status == Status::Running => {
                self.set_status(Status::Exited);
                self.record.exit_code = Some(exit_code);
                self.log_flood();
                self.unstored.push(Happening::Exited { exit_code });
            }
            _ => {}
        }
    }

    fn alert(&mut self, alert: Happening, now: Instant) {
        if self.has_room() && self.alerts.take(LOG_RATE, now.into_std()) {
            self.log_dropped();
            self.unstored.push(alert);
        } else {
            self.drop_signals(1, now);
        }
    }

    /// Past the allowance only an agent's last state and alert are logged, within a second.
    fn change(&mut self, change: Happening, now: Instant) {
        if self.has_room() && self.changes.take(LOG_RATE, now.into_std()) {
            self.log_flood();
            self.unstored.push(change);
        } else {
            let has_replaced = self.record.withheld.keep(change);
            self.drop_signals(has_replaced.into(), now);
        }
    }

    fn drop_signals(&mut self, count: u64, now: Instant) {
        self.record.withheld.skipped += count;
        self.dirty = true;
        self.flood_due.get_or_insert(now + LOG_RATE.spacing);
    }

    pub fn flood_is_due(&mut self, now: Instant) {
        self.flood_due = Some(now + LOG_RATE.spacing);
        if self.has_room() {
            self.log_flood();
        }
    }

    fn log_flood(&mut self) {
        self.flood_due = None;
        self.log_dropped();
        self.unstored.extend(self.record.withheld.take());
    }

    fn has_room(&self) -> bool {
        self.unstored.len() < MAX_UNSTORED
    }

    fn log_dropped(&mut self) {
        if let count @ 1.. = std::mem::take(&mut self.record.withheld.skipped) {
            self.unstored.push(Happening::SignalsLost { count });
        }
    }

    fn set_status(&mut self, status: Status) {
        let record = &mut self.record;
        (record.status, record.exit_code, record.dormant_because) = (status, None, None);
    }
}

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
use crate::caller::OWNER;
use crate::clock;
use crate::keeper::protocol::{Greeting, Signal};
use crate::store::{Record, TurnChange, TurnStep};

/// A pane may log this many bells and notifications at once, and then one per [`ALERT_SPACING`]. So one
/// noisy program cannot push the others' events out of the log.
const ALERT_BURST: u32 = 1024;
const ALERT_SPACING: Duration = Duration::from_secs(1);

const DRIVE_SPACING_MS: u64 = 60 * 60 * 1000;

pub struct State {
    pub record: Record,
    /// Events that the database has yet to take, together with the record.
    pub unstored: Vec<Happening>,
    pub unstored_turns: Vec<TurnChange>,
    /// Whether the record has changes to store that come with no event.
    pub dirty: bool,
    pub cwd: Option<String>,
    /// The last OSC 7501 report.
    pub status: Option<String>,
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
    /// When the allowance for alerts will be whole again.
    rested_at: Option<Instant>,
    last_bell: Option<Instant>,
    dropped: u64,
}

impl State {
    pub fn new(mut record: Record, stored: bool) -> Self {
        record.post.after_restart();
        Self {
            record,
            unstored: Vec::new(),
            unstored_turns: Vec::new(),
            dirty: false,
            cwd: None,
            status: None,
            recording: None,
            unrecorded: None,
            unsaved: None,
            unreadable: None,
            title: String::new(),
            readiness: Readiness::default(),
            announced: stored,
            rested_at: None,
            last_bell: None,
            dropped: 0,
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
        let notes = [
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
            status: record.status,
            exit_code: record.exit_code,
            agent: agents.next(),
            guests: agents.collect(),
            readiness: self.readiness.clone(),
            queue: record.post.queue.clone(),
            decisions: record.deck.decisions(record.id),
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
            (self.title, self.cwd, self.status, self.unsaved) = Default::default();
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
    pub fn agent_news(&mut self, news: Vec<News>, watched: bool) {
        for News { agent, source, guest, effect } in news {
            if !guest && matches!(effect, Effect::Changed | Effect::Alert { .. }) {
                self.record.post.agent_changed(&agent);
            }
            let (kind, entry) = (agent.kind, agent.entry);
            let step = match effect {
                Effect::Changed => {
                    self.unstored.push(Happening::State {
                        kind,
                        entry,
                        guest,
                        state: agent.state,
                        reason: agent.reason,
                        source,
                    });
                    continue;
                }
                Effect::Alert { state, reason, message } => {
                    self.unstored.push(Happening::Alert {
                        kind,
                        label: agent.label,
                        entry,
                        state,
                        reason,
                        message,
                        watched,
                    });
                    continue;
                }
                Effect::TurnBegan { prompt } => TurnStep::Began(prompt),
                Effect::TurnPrompt(prompt) => TurnStep::Prompt(prompt),
                Effect::TurnEnded { answer } => TurnStep::Ended(answer),
            };
            self.unstored_turns.push(TurnChange { entry, kind, at: clock::now(), step });
        }
    }

    /// `latest` is from the saved rows.
    pub fn keeper_gone(&mut self, latest: Vec<Signal>, why: &str) {
        latest.into_iter().for_each(|signal| self.describe(signal));
        self.unsaved = None;
        self.announced = true;
        if self.record.status == Status::Running {
            self.set_status(Status::Dormant);
            (self.record.pid, self.record.dormant_because) = (None, Some(why.to_owned()));
            self.unstored.push(Happening::Dormant { reason: why.to_owned() });
        }
    }

    /// `number` must be above the last one's.
    pub fn signal(&mut self, number: u64, signal: Signal, now: Instant) {
        let unheard = number - std::mem::replace(&mut self.record.last_signal, number);
        match signal {
            Signal::Bell if self.last_bell.is_some_and(|last| now < last + ALERT_SPACING) => {}
            Signal::Bell => {
                self.last_bell = Some(now);
                self.alert(Happening::Bell, now);
            }
            Signal::Notification { title, body } => self.alert(Happening::Notification { title, body }, now),
            Signal::Lost(count) => self.unstored.push(Happening::SignalsLost { count: count.min(unheard) }),
            other => self.describe(other),
        }
    }

    fn describe(&mut self, signal: Signal) {
        match signal {
            Signal::Title(title) => self.title = title,
            Signal::Cwd(cwd) => self.cwd = Some(cwd),
            Signal::Status(status) => self.status = Some(status),
            Signal::Unsaved(why) => self.unsaved = why,
            Signal::Exit(exit_code) if self.record.status == Status::Running => {
                self.set_status(Status::Exited);
                self.record.exit_code = Some(exit_code);
                self.log_dropped();
                self.unstored.push(Happening::Exited { exit_code });
            }
            _ => {}
        }
    }

    fn alert(&mut self, alert: Happening, now: Instant) {
        let rested_at = self.rested_at.map_or(now, |at| at.max(now)) + ALERT_SPACING;
        if rested_at > now + ALERT_SPACING * ALERT_BURST || self.unstored.len() > ALERT_BURST as usize {
            self.dropped += 1;
        } else {
            self.rested_at = Some(rested_at);
            self.log_dropped();
            self.unstored.push(alert);
        }
    }

    fn log_dropped(&mut self) {
        if let count @ 1.. = std::mem::take(&mut self.dropped) {
            self.unstored.push(Happening::SignalsLost { count });
        }
    }

    fn set_status(&mut self, status: Status) {
        let record = &mut self.record;
        (record.status, record.exit_code, record.dormant_because) = (status, None, None);
    }
}

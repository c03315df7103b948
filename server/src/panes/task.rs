//! A pane's task, which owns its link to the keeper, its replica and its viewers.

use std::collections::BTreeMap;
use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use overpane_shared::api::Look;
use overpane_shared::pane::{PaneId, Status};
use overpane_shared::replay::Recording;
use overpane_shared::screen::Screen;
use overpane_shared::socket::{Fit, Notice};
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep_until};

use super::agents::Lookout;
use super::decisions::Answering;
use super::handle::{Command, Handle, Reply, not_answering};
use super::link::Link;
use super::prompts::Courier;
use super::recording::Taping;
use super::state::State;
use super::steering::Steering;
use super::viewers::{Viewer, Viewers};
use super::{PaneError, Panes};
use crate::agents::machine::has_key;
use crate::allowance::{Allowance, Rate};
use crate::clock;
use crate::keeper::protocol::{Answer, FromKeeper, Greeting, LOCATES_SINCE, Query, Signal, ToKeeper};
use crate::store::Record;

/// How often a keeper's signals are stored and shown at once. Faster ones wait for each other.
const SIGNAL_RATE: Rate = Rate { burst: 256, spacing: Duration::from_millis(50) };

/// Who waits for the answer to a query.
pub(super) enum Asker {
    Caller(Reply<Answer>),
    /// For its first screen.
    Viewer(Arc<Viewer>),
    /// For a recording to begin or end.
    Recorder(Recording, Reply<()>),
    /// To type onto the screen as it is then.
    Steering,
    Nobody,
}

pub(super) struct Task {
    pub id: PaneId,
    pub panes: Arc<Panes>,
    pub state: State,
    pub info: watch::Sender<overpane_shared::pane::Pane>,
    pub link: Option<Link>,
    /// Whether the keeper has spoken on this link.
    pub greeted: bool,
    pub screen: Option<Arc<Screen>>,
    pub viewers: Viewers,
    /// The fit that the keeper was last given.
    pub fit: Option<Fit>,
    pub asked: BTreeMap<u64, (Query, Asker)>,
    last_query: u64,
    last_typist: Option<Arc<Viewer>>,
    /// Callers who wait for the program's end.
    pub killers: Vec<Reply<()>>,
    /// Let the keeper go at the exit, whatever it could not save.
    pub must_release: bool,
    /// When to try the database again.
    pub retry_at: Option<Instant>,
    /// Signals have had their effect, and wait for `retry_at` to be stored and shown.
    pub is_behind: bool,
    signal_batches: Allowance,
    /// The last signal that the keeper was told is stored.
    pub acknowledged: u64,
    pub removed: bool,
    pub lookout: Lookout,
    pub taping: Taping,
    pub steering: Steering,
    pub courier: Courier,
    pub tenure: super::tenure::Tenure,
    pub answering: Vec<Answering>,
    pub turn_clock: super::turns::TurnClock,
}

impl Task {
    /// `stored` says whether the database has the record. A new keeper's greeting has been read already.
    pub fn spawn(
        panes: Arc<Panes>,
        record: Record,
        stored: bool,
        link: Option<(Link, Option<Greeting>)>,
    ) -> Handle {
        let (id, request_id) = (record.id, record.request_id.clone());
        let state = State::new(record, stored);
        let (commands, inbox) = mpsc::unbounded_channel();
        let info = watch::Sender::new(state.info(&panes.catalog()));
        let handle = Handle { id, request_id, commands, info: info.subscribe() };
        panes.handles().insert(id, handle.clone());
        let (link, greeting) = link.unzip();
        let task = Self {
            id,
            panes,
            state,
            info,
            link,
            greeted: false,
            screen: None,
            viewers: Viewers::new(id),
            fit: None,
            asked: BTreeMap::new(),
            last_query: 0,
            last_typist: None,
            killers: Vec::new(),
            must_release: false,
            retry_at: None,
            is_behind: false,
            signal_batches: Allowance::default(),
            acknowledged: 0,
            removed: false,
            lookout: Lookout::default(),
            taping: Taping::default(),
            steering: Steering::default(),
            courier: Courier::default(),
            tenure: Default::default(),
            answering: Vec::new(),
            turn_clock: Default::default(),
        };
        tokio::spawn(task.run(inbox, greeting.flatten()));
        handle
    }

    async fn run(mut self, mut inbox: mpsc::UnboundedReceiver<Command>, greeting: Option<Greeting>) {
        self.report_running_turn();
        match greeting {
            Some(greeting) => self.greet(greeting).await,
            None if self.link.is_none() && self.is_held() => self.hold().await,
            None if self.link.is_none() => self.go_on_without_keeper(super::ENDED_UNSEEN).await,
            None => {}
        }
        while !self.removed {
            let (steer_at, end_at, flood_at) =
                (self.steering.due, self.time_is_up_at(), self.state.flood_due);
            let (look_at, retry_at, link) = (self.next_look(), self.retry_at, self.link.as_mut());
            tokio::select! {
                Some(command) = inbox.recv() => self.obey(command).await,
                message = async { match link { Some(link) => link.receive().await, None => pending().await } } => {
                    match message {
                        Some(message) => self.hear(message).await,
                        None => self.link_lost().await,
                    }
                }
                () = until(retry_at) => self.commit().await,
                () = until(flood_at) => {
                    self.state.flood_is_due(Instant::now());
                    self.commit().await;
                }
                () = until(end_at) => self.end_if_time_is_up().await,
                () = until(look_at) => self.look().await,
                () = until(steer_at) => self.steering_is_due().await,
            }
        }
    }

    async fn obey(&mut self, command: Command) {
        match command {
            Command::Type(viewer, bytes) => {
                if let Some(driver) = self.viewers.held_against(&viewer).filter(|_| self.is_running()) {
                    // Nobody misses a report of the focus or the pointer.
                    if has_key(&bytes) {
                        viewer.refuse(Some(self.id), format!("Not sent: {driver} drives this pane."));
                    }
                    return;
                }
                if self.state.record.status != Status::Running {
                    viewer.refuse(Some(self.id), "Not sent: the program is not running.");
                } else if self.send(&ToKeeper::Input(bytes.clone())) {
                    self.somebody_typed(&bytes);
                    if has_key(&bytes) {
                        self.state.record.deck.keyed_by(&viewer.person.name, clock::millis());
                    }
                } else {
                    viewer.refuse(Some(self.id), not_answering(self.id));
                }
                self.note_driver(&viewer.person.name).await;
                self.last_typist = Some(viewer);
            }
            Command::Watch(viewer, interval_ms) => {
                self.viewers.watch(viewer.clone(), interval_ms);
                self.adjust_feed();
                self.ask(Query::Sync, Asker::Viewer(viewer));
            }
            Command::Unwatch(viewer) => {
                self.viewers.unwatch(&viewer);
                self.last_typist.take_if(|typist| Arc::ptr_eq(typist, &viewer));
                self.adjust_feed();
                self.follow_driver();
            }
            Command::Drive { viewer, fit, is_deliberate } => {
                if self.viewers.drive(&viewer, fit, is_deliberate.then_some(self.state.record.size)) {
                    self.follow_driver();
                    self.note_driver(&viewer.person.name).await;
                }
            }
            Command::DrivenBy(name) => {
                self.state.record.deck.keyed_by(&name, clock::millis());
                self.note_driver(&name).await;
            }
            Command::Resize(size) => {
                self.viewers.dismiss_drivers();
                self.fit = None;
                self.send(&ToKeeper::Resize(size));
            }
            Command::Ask(query, reply) => {
                if let (Query::Input(bytes), true) = (&query, self.is_running()) {
                    self.somebody_typed(bytes);
                }
                self.ask(query, Asker::Caller(reply));
            }
            Command::Screen(reply) => drop(reply.send(Ok(self.screen.clone().unwrap_or_default()))),
            Command::Settle(reply) => drop(reply.send(Ok(()))),
            Command::Rename(name, reply) => drop(reply.send(self.rename(name).await)),
            Command::Keep(environment) => self.tenure.environment = Some(environment),
            Command::Release { is_wanted, reply } => drop(reply.send(self.release(is_wanted).await)),
            Command::Kill { release, reply } => {
                self.cancel("It was cancelled before it started".to_owned()).await;
                self.must_release |= release;
                self.killers.push(reply);
                self.send(&ToKeeper::Kill);
                self.wind_up();
            }
            Command::Resume(reply) => drop(reply.send(self.resume().await)),
            Command::Forget => self.state.record.conversation.reported(None),
            Command::Remove(reply) => drop(reply.send(self.remove().await)),
            Command::Look => self.take_all_hooks().await,
            Command::Snapshot(reply) => {
                self.commit().await;
                let cursor = self.panes.store.cursor().await.map_err(PaneError::from);
                let _ = reply.send(cursor.map(|cursor| (cursor, self.info.borrow().clone())));
            }
            Command::Explain(reply) => drop(reply.send(Ok(self.explain()))),
            Command::Report(report, reply) => drop(reply.send(self.report(report).await)),
            Command::Seen(name, revision, reply) => {
                let record = &mut self.state.record;
                let seen = record.seen.entry(name).or_default();
                *seen = revision.min(record.roster.revision()).max(*seen);
                self.state.dirty = true;
                self.commit().await;
                let _ = reply.send(Ok(()));
            }
            Command::Audience(change, reply) => {
                change(&mut self.state.record.audience);
                self.state.dirty = true;
                self.commit().await;
                let _ = reply.send(Ok(()));
            }
            Command::Prompt(prompt, by, reply) => drop(reply.send(Ok(self.take_prompt(prompt, by).await))),
            Command::Queue(change, by, reply) => {
                let changed = self.change_queue(change, &by);
                self.commit().await;
                let _ = reply.send(changed);
            }
            Command::Interrupt { step, by, reply } => drop(reply.send(self.interrupt(step, by).await)),
            Command::Answer { id, answer, by, reply } => {
                match self.answer_for_host(&id, &answer, &by) {
                    Some(answered) => drop(reply.send(answered)),
                    None => self.take_answer(id, answer, by, reply),
                }
                self.commit().await;
            }
            Command::HostRule(rule, by, reply) => {
                let set = self.rule_on_host(rule, &by);
                self.commit().await;
                let _ = reply.send(set);
            }
            Command::Notice(notice, reply) => {
                let added = self.add_notice(&notice).map_err(|error| PaneError::Failed(error.to_string()));
                self.state.dirty = true;
                self.commit().await;
                let _ = reply.send(added);
            }
            Command::Recall(id) => {
                self.recall(&id);
                self.commit().await;
            }
            Command::Record(wish, reply) => self.set_recording(wish, reply).await,
            Command::RecordingsDeleted(reply) => {
                self.recordings_were_deleted();
                let _ = reply.send(Ok(()));
            }
        }
    }

    async fn note_driver(&mut self, name: &str) {
        if self.state.driven_by(name, clock::millis()) {
            self.commit().await;
        }
    }

    async fn hear(&mut self, message: FromKeeper) {
        match message {
            FromKeeper::Hello(greeting) => {
                self.lookout.catching_up = true;
                self.greet(greeting).await;
                self.ask(Query::Sync, Asker::Nobody);
            }
            FromKeeper::Output(bytes) => self.agents_see_output(&bytes),
            FromKeeper::Recorded(recorded) => self.hear_of_recording(recorded),
            FromKeeper::Failed(reason) => tracing::warn!("{}: {reason}", self.id),
            FromKeeper::Frame(frame) => match Screen::after(self.screen.as_deref(), frame) {
                Ok(screen) => self.show(screen),
                Err(error) => {
                    // A new connection starts with a whole frame.
                    tracing::warn!("{}: {error}", self.id);
                    self.link_lost().await;
                }
            },
            FromKeeper::Signals { first, signals } => {
                if !self.is_behind {
                    self.prepare_for_signals();
                }
                let heard = self.state.record.last_signal;
                for (signal, number) in signals.into_iter().zip(first..).filter(|(_, number)| *number > heard)
                {
                    match (&signal, self.viewers.driver()) {
                        (Signal::Clipboard(text), Some((driver, _))) if !text.is_empty() => {
                            driver.tell(Notice::Clipboard { pane: self.id, text: text.clone() });
                        }
                        _ => {}
                    }
                    self.agents_hear(&signal);
                    self.state.signal(number, signal, Instant::now());
                }
                if !self.is_running() {
                    self.hear_supervisor();
                }
                let now = Instant::now();
                if !self.is_running()
                    || !self.is_behind && self.signal_batches.take(SIGNAL_RATE, now.into_std())
                {
                    self.commit().await;
                } else {
                    self.is_behind = true;
                    self.retry_at.get_or_insert(now + SIGNAL_RATE.spacing);
                }
            }
            FromKeeper::Answer { id, answer } => {
                if self.is_behind {
                    self.commit().await;
                }
                if std::mem::take(&mut self.lookout.catching_up) {
                    self.look().await;
                }
                match self.asked.remove(&id) {
                    Some((_, Asker::Steering)) => self.steer_afresh().await,
                    Some((_, Asker::Recorder(wish, reply))) => {
                        self.recording_was_set(wish, answer, reply).await
                    }
                    Some((_, asker)) => self.answer(asker, Ok(answer)),
                    None => {}
                }
            }
            FromKeeper::InputRefused(reason) => {
                self.last_typist
                    .iter()
                    .for_each(|typist| typist.refuse(Some(self.id), format!("Not sent: {reason}.")));
            }
        }
    }

    pub fn show(&mut self, screen: Screen) {
        let size = screen.head().size;
        self.viewers.show(self.screen.insert(Arc::new(screen)));
        if std::mem::replace(&mut self.state.record.size, size) != size {
            self.publish();
        }
        self.lookout.screen_is_old = false;
        self.stir(true);
    }

    pub fn ask(&mut self, query: Query, asker: Asker) {
        let is_unknown = matches!(query, Query::Locate(_)) && self.taping.keeper_version < LOCATES_SINCE;
        if self.link.is_none() || is_unknown {
            return self.answer_from_archive(query, asker);
        }
        self.last_query += 1;
        if self.send(&ToKeeper::Ask { id: self.last_query, query: query.clone() }) {
            self.asked.insert(self.last_query, (query, asker));
        } else {
            self.answer(asker, Err(not_answering(self.id)));
        }
    }

    pub fn answer(&mut self, asker: Asker, answer: Result<Answer, PaneError>) {
        match (asker, answer) {
            (Asker::Caller(reply), answer) => drop(reply.send(answer)),
            (Asker::Viewer(viewer), Ok(_)) => {
                self.viewers.begin(&viewer, &self.screen.clone().unwrap_or_default())
            }
            (Asker::Viewer(viewer), Err(error)) => viewer.refuse(Some(self.id), error),
            (Asker::Recorder(_, reply), _) => drop(reply.send(Err(not_answering(self.id)))),
            (Asker::Steering | Asker::Nobody, _) => {}
        }
    }

    /// With no driver the pane stays as the last one left it, unless that one had only borrowed it.
    pub fn follow_driver(&mut self) {
        if let Some(size) = self.viewers.take_size_to_return() {
            self.fit = None;
            self.send(&ToKeeper::Resize(size));
        }
        let Some((_, fit)) = self.viewers.driver().filter(|(_, fit)| self.fit != Some(*fit)) else { return };
        if self.state.record.status == Status::Running {
            self.fit = Some(fit);
            let look = Look { cell: fit.cell, is_dark: fit.palette.background.is_dark() };
            self.state.dirty |= self.state.record.look.replace(look) != Some(look);
            self.send(&ToKeeper::Look { cell: fit.cell, palette: fit.palette });
            self.send(&ToKeeper::Resize(fit.size));
            self.ask(Query::Sync, Asker::Nobody);
        }
    }

    pub fn send(&self, message: &ToKeeper) -> bool {
        self.link.as_ref().is_some_and(|link| link.send(message))
    }

    pub fn publish(&self) {
        let mut info = self.state.info(&self.panes.catalog());
        info.task = self.panes.site(&info.folder).map(|site| site.task);
        if *self.info.borrow() != info {
            self.info.send_replace(info);
            self.panes.announce(self.id);
        }
    }
}

async fn until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => sleep_until(deadline).await,
        None => pending().await,
    }
}

//! Runs one pane: it feeds the pane's rules, and carries out their effects.
//!
//! While the pane has a keeper, its loop awaits nothing but its next event. Writes and jobs run beside it, and come
//! back as inputs.

use std::collections::VecDeque;
use std::future::pending;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use overpane_agents::hooks::hold;
use overpane_base::environment::Environment;
use overpane_base::{Error, clock, files, platform};
use overpane_keeper::archive::Archive;
use overpane_keeper::protocol::{Greeting, Query, Signal};
use overpane_pane::{
    Done, Effect, Input, Job, Now, Pane, PaneRecord, Purpose, Reply, Request, SENDER, Surroundings, Write,
    command_line,
};
use overpane_sandbox::pids::Pids;
use overpane_shared::pane::{self, PaneId, Status};
use overpane_shared::screen::{Head, Screen};
use tokio::sync::{mpsc, watch};

use super::handle::{Command, Handle};
use super::jobs::{PaneFiles, typed_command};
use super::launch::NewRun;
use super::link::Link;
use super::reading::Reading;
use super::terminal::{Asker, Broken, Terminal};
use super::{ENDED_UNSEEN, Panes};

/// How a pane comes to this server.
pub enum Origin {
    /// From an earlier server. `is_stored` says whether the database has its record.
    Adopted {
        link: Option<Link>,
        is_stored: bool,
    },
    Launched(Link, Greeting),
    /// It is to start later, with these variables.
    Held(Environment),
}

pub struct Runner {
    id: PaneId,
    panes: Arc<Panes>,
    rules: Pane,
    terminal: Terminal,
    files: Arc<PaneFiles>,
    reading: Reading,
    /// What the rest of the server sees of the pane.
    shown: watch::Sender<pane::Pane>,
    is_announced: bool,
    /// The outcomes of the writes and jobs that are under way.
    outcomes: FuturesUnordered<BoxFuture<'static, Input>>,
    /// What a held pane is to start with. It holds secrets, so it is never stored.
    environment: Option<Environment>,
    is_removed: bool,
}

impl Runner {
    pub fn spawn(panes: Arc<Panes>, record: PaneRecord, origin: Origin) -> Handle {
        let (id, request_id, home) = (record.id, record.request_id.clone(), &panes.services.home);
        let (link, greeting, environment, is_stored) = match origin {
            Origin::Adopted { link, is_stored } => (link, None, None, is_stored),
            Origin::Launched(link, greeting) => (Some(link), Some(greeting), None, false),
            Origin::Held(environment) => (None, None, Some(environment), false),
        };
        let files = Arc::new(PaneFiles::new(home, id, record.sandbox.is_some()));
        let rules = Pane::new(record, is_stored, link.is_some(), surroundings(&panes, false));
        let terminal = Terminal::new(home, id, link);
        let (shown, (commands, inbox)) = (watch::Sender::new(rules.describe()), mpsc::unbounded_channel());
        let reading = Reading::new(commands.downgrade());
        reading.note_holding(&panes, rules.record());
        let handle = Handle::new(id, request_id, commands, shown.subscribe());
        panes.handles().insert(id, handle.clone());
        let outcomes = FuturesUnordered::new();
        let runner = Self {
            id,
            panes,
            rules,
            terminal,
            files,
            reading,
            shown,
            is_announced: false,
            outcomes,
            environment,
            is_removed: false,
        };
        tokio::spawn(runner.run(inbox, greeting));
        handle
    }

    async fn run(mut self, mut inbox: mpsc::UnboundedReceiver<Command>, greeting: Option<Greeting>) {
        self.feed([Input::Begin]);
        match greeting {
            Some(greeting) => self.terminal.greeted(greeting, false),
            None if self.terminal.has_link() => {}
            None if self.is_held() => self.terminal.show(self.blank_screen()),
            None => self.go_on_without_keeper(ENDED_UNSEEN).await,
        }
        while !self.is_removed {
            self.feed([]);
            let wake_at = self.rules.wake_at();
            tokio::select! {
                Some(command) = inbox.recv() => self.obey(command).await,
                message = self.terminal.receive(), if !self.rules.is_overloaded() => {
                    if let Err(Broken) = message.and_then(|message| self.terminal.hear(message)) {
                        Box::pin(self.reconnect()).await;
                    }
                }
                Some(outcome) = self.outcomes.next() => self.feed([outcome]),
                () = until(wake_at) => self.feed([Input::Tick]),
            }
        }
    }

    async fn obey(&mut self, command: Command) {
        let is_running = self.rules.takes_keys();
        match command {
            Command::Type(viewer, bytes) => self.terminal.type_in(viewer, bytes, is_running),
            Command::Watch(viewer, interval_ms) => self.terminal.watch(viewer, interval_ms),
            Command::Unwatch(viewer) => {
                self.terminal.unwatch(&viewer);
                self.terminal.follow_driver(is_running);
            }
            Command::Drive { viewer, fit, is_deliberate } => {
                if self.terminal.drive(&viewer, fit, is_deliberate) {
                    self.terminal.follow_driver(is_running);
                    let name = viewer.person.name.clone();
                    self.feed([Input::Request(Request::DrivenBy { name, has_typed: false })]);
                }
            }
            Command::Resize(size) => self.terminal.resize(size),
            Command::Ask(Query::Input(bytes), reply) => {
                self.terminal.ask(Query::Input(bytes.clone()), Asker::Rules(Purpose::Caller(reply)));
                self.feed([Input::Typed { bytes, by: None }]);
            }
            Command::Ask(Query::Sync, reply) => {
                self.terminal.ask(Query::Sync, Asker::Rules(Purpose::Caller(reply)))
            }
            Command::Ask(query, reply) => self.terminal.ask(query, Asker::Caller(reply)),
            Command::Screen(reply) => reply.send(Ok(self.terminal.screen().unwrap_or_default())),
            Command::Record(wish, reply) => {
                let order = self.panes.recording_order(self.rules.record(), wish);
                self.feed([Input::Request(Request::Record(wish, order, reply))]);
            }
            Command::Stir => self.feed([Input::Stirred]),
            Command::Request(request) => self.feed([Input::Request(request)]),
            Command::Summary(summary) => {
                let (usage, quotas) = summary.spent();
                self.reading.set_summary(*summary);
                self.feed([Input::Spent(usage, quotas)]);
                if self.is_announced {
                    let shown = self.shown.borrow().clone();
                    self.publish(shown);
                }
            }
            // These are boxed since they are rare, and every pane would carry their state.
            Command::Resume(reply) => {
                let result = Box::pin(self.resume()).await;
                self.reply_once_shown(reply, result);
            }
            Command::Release { is_wanted, reply } => {
                let result = Box::pin(self.release(is_wanted)).await;
                self.reply_once_shown(reply, result);
            }
            Command::Remove(reply) => reply.send(Box::pin(self.remove()).await),
        }
    }

    /// Gives the rules what the terminal has for them, then these inputs, and then all that their effects bring.
    fn feed(&mut self, inputs: impl IntoIterator<Item = Input>) {
        let mut waiting: VecDeque<Input> = self.terminal.take_inputs().into_iter().chain(inputs).collect();
        while let Some(input) = waiting.pop_front() {
            let is_watched = self.terminal.is_looked_at(self.rules.record().audience.assignee.as_deref());
            for effect in self.rules.step(input, surroundings(&self.panes, is_watched)) {
                self.carry_out(effect);
            }
            waiting.extend(self.terminal.take_inputs());
        }
        self.terminal.keep_pace(self.rules.frame_interval_ms());
    }

    fn carry_out(&mut self, effect: Effect) {
        let (services, surveys) = (&self.panes.services, &self.panes.workers.surveys);
        match effect {
            Effect::ToKeeper(message) => drop(self.terminal.send(&message)),
            Effect::Ask(query, purpose) => self.terminal.ask(query, Asker::Rules(purpose)),
            Effect::Connected => {
                self.terminal.send(&self.panes.agents_for(self.rules.record()));
                self.terminal.forget_fit();
                self.terminal.follow_driver(self.rules.takes_keys());
            }
            Effect::Persist(Write { number, record, events, turns }) => {
                let write = services.store.save_pane(self.id, record, events, turns);
                self.expect(write.map(move |result| Input::Stored(number, result.map_err(Error::from))));
            }
            Effect::Publish(pane) => self.publish(*pane),
            Effect::Reply(reply) => reply(),
            Effect::Job(job) => self.expect(self.start(job).map(Input::Done)),
            Effect::RemoveHooks(mut paths) => self.expect(surveys.run(move || {
                paths.retain(|path| files::remove(path).is_ok());
                Input::HooksRemoved(paths)
            })),
            Effect::ReleaseHook(path) => drop(surveys.run(move || hold::release(&path))),
            // The copy only serves a recovery, in which an old one does little harm.
            Effect::SaveCopy => drop(self.panes.save_copy(self.rules.record())),
            Effect::Conversations(present) => self.reading.follow(&self.panes, self.rules.record(), present),
            Effect::Clipboard(text) => self.terminal.copy_to_driver(text),
            Effect::Checkpoint { worker, step, is_awaited } => {
                let done = services.turns.send(worker, step);
                if is_awaited {
                    self.expect(done.map(|_| Input::BaselineTaken));
                }
            }
            Effect::Interrupt => {
                if let Some(pane) = self.panes.get(self.id) {
                    tokio::spawn(async move { pane.interrupt(SENDER.to_owned()).await });
                }
            }
            Effect::Tell { pane, prompt } => {
                if let Some(pane) = self.panes.get(pane) {
                    tokio::spawn(async move { pane.prompt(prompt, SENDER.to_owned()).await });
                }
            }
        }
    }

    fn start(&self, job: Job) -> BoxFuture<'static, Done> {
        let (id, files, workers) = (self.id, self.files.clone(), &self.panes.workers);
        match job {
            Job::Survey(request) => {
                let catalog = self.panes.catalog();
                workers.surveys.run(move || Done::Surveyed(Box::new(files.survey(request, &catalog)))).boxed()
            }
            // It sleeps, so it gets a thread of its own.
            Job::FindProgram(outer) => {
                let found = tokio::task::spawn_blocking(move || Pids::of(outer));
                found.map(|pids| Done::ProgramFound(pids.unwrap_or_default())).boxed()
            }
            Job::ReadCommand { pid, kind } => {
                let catalog = self.panes.catalog();
                workers.surveys.run(move || Done::CommandRead(typed_command(pid, &kind, &catalog))).boxed()
            }
            Job::AnswerHook { decision, hold, reply } => {
                let answer = move || hold::answer(&hold, &reply).map_err(|error| error.to_string());
                workers.surveys.run(answer).map(|result| Done::HookAnswered { decision, result }).boxed()
            }
            Job::WriteNotice(line) => {
                let write = move || {
                    if let Err(error) = files.write_notice(line) {
                        tracing::warn!("the agent in {id} cannot be left a notice: {error}");
                    }
                    Done::NoticeWritten
                };
                workers.surveys.run(write).boxed()
            }
            Job::TakeBackUnread { prompt, pid } => {
                let take_back = move || Done::Unread {
                    prompt,
                    was_taken_back: overpane_base::platform::unread::take_back(pid),
                };
                workers.files.run(take_back).boxed()
            }
            Job::SaveHostRule { whereabouts, host, choice } => {
                let (save, panes) =
                    (move || files.save_host_rule(&whereabouts, host, choice), self.panes.clone());
                let saved = workers.files.run(save).map(move |result| {
                    let is_another =
                        |pane: &&Handle| pane.id != id && pane.peek(|pane| pane.sandbox.is_some());
                    panes.all().iter().filter(is_another).for_each(Handle::stir);
                    Done::HostRuleSaved(result)
                });
                saved.boxed()
            }
        }
    }

    fn expect(&self, outcome: impl Future<Output = Input> + Send + 'static) {
        self.outcomes.push(outcome.boxed());
    }

    fn publish(&mut self, mut pane: pane::Pane) {
        let task = self.panes.task_of(&pane.folder);
        pane.task = task.as_ref().map(|folder| folder.task);
        self.reading.complete(&mut pane, &self.panes, self.rules.record(), task);
        if !std::mem::replace(&mut self.is_announced, true) || *self.shown.borrow() != pane {
            self.shown.send_replace(pane);
            self.panes.announce(self.id);
        }
    }

    fn reply_once_shown(&mut self, reply: Reply<()>, result: Result<(), Error>) {
        match result {
            Ok(()) => self.feed([Input::Request(Request::Settle(reply))]),
            failure => reply.send(failure),
        }
    }

    /// Lets the rules finish all that they have begun. Only for a pane with no link, since no key passes meanwhile.
    async fn settle(&mut self) {
        self.feed([]);
        while !self.rules.is_idle()
            && let Some(outcome) = self.outcomes.next().await
        {
            self.feed([outcome]);
        }
    }

    fn is_held(&self) -> bool {
        self.rules.record().status == Status::Held
    }

    fn blank_screen(&self) -> Screen {
        Screen::new(Head { size: self.rules.record().size, ..Head::default() }, [])
    }

    async fn reconnect(&mut self) {
        let was_greeted = self.terminal.set_link(None);
        self.settle().await;
        if was_greeted && self.rules.record().is_running() {
            self.terminal.set_link(Link::connect(&self.panes.services.home, self.id).await.ok());
        }
        match self.terminal.has_link() {
            true => self.feed([Input::Reconnected]),
            false => {
                self.go_on_without_keeper("Its keeper process was killed or crashed, which ended the program")
                    .await
            }
        }
        self.terminal.ask_again();
    }

    /// Shows the saved rows from now on. `why` explains a program that was running and left no exit.
    async fn go_on_without_keeper(&mut self, why: &str) {
        // The replica is at most half a second old, and so newer than the last save.
        let replica = self.terminal.screen().filter(|_| self.rules.record().is_running());
        let (path, is_announced) = (self.panes.services.home.rows(self.id), self.rules.is_announced());
        let load = move || (is_announced || path.exists()).then(|| last_words(&path, replica.as_deref()));
        let Some(saved) = self.panes.workers.archives.run(load).await else {
            // Its server died in mid-launch, before the keeper was told what to run.
            let _ = self.panes.remove_files(self.id).await;
            return self.forget();
        };
        let (screen, saved) = match saved {
            Ok(Some((screen, latest))) => (screen, Ok(latest)),
            other => (self.blank_screen(), other.map(|_| Vec::new()).map_err(|error| error.to_string())),
        };
        self.terminal.show(screen);
        self.feed([Input::KeeperGone { why: why.to_owned(), saved }]);
    }

    /// Starts a held pane, unless its parent is gone.
    async fn release(&mut self, is_wanted: bool) -> Result<(), Error> {
        if !self.terminal.has_link() {
            self.settle().await;
        }
        if !is_wanted {
            let reason = "It was cancelled, since its parent ended first".to_owned();
            self.feed([Input::Cancel { reason, is_failure: false }]);
        } else if self.is_held()
            && !self.terminal.has_link()
            && let Err(error) = self.resume().await
        {
            self.feed([Input::Cancel {
                reason: format!("It could not be started: {error}"),
                is_failure: true,
            }]);
            self.settle().await;
            return Err(error);
        }
        Ok(())
    }

    async fn resume(&mut self) -> Result<(), Error> {
        self.require_no_keeper()?;
        self.settle().await;
        self.reading.note_holding(&self.panes, self.rules.record());
        let advice = "End that pane first, or start this one with --fresh";
        self.panes.require_unheld(self.rules.record().conversation_id(), advice)?;
        if self.rules.has_unreadable_rows() {
            // The new keeper would save over them.
            let rows = self.panes.services.home.rows(self.id);
            let set_aside = move || {
                let aside = std::fs::rename(&rows, rows.with_added_extension("unreadable"));
                aside.map_err(|error| Error::Failed(format!("cannot set {} aside: {error}", rows.display())))
            };
            self.panes.workers.files.run(set_aside).await?;
        }
        let NewRun { token, token_hash, conversation } = NewRun::default();
        self.feed([Input::Restarting { token_hash, conversation, size: self.terminal.driver_size() }]);
        self.settle().await;
        let mut record = self.rules.record().clone();
        let last_cwd = self.shown.borrow().cwd.clone();
        // A sandbox is made around the folder that its pane starts in.
        let moved =
            command_line::moved_to(&record, &self.panes.catalog()).filter(|_| record.sandbox.is_none());
        if let Some(cwd) = moved.map(str::to_owned).or(follows_its_person(&record).then_some(last_cwd))
            && tokio::fs::metadata(&cwd).await.is_ok_and(|it| it.is_dir())
        {
            record.cwd = cwd;
        }
        // The copy's token tells which processes are this run's.
        let _ = self.panes.save_copy(&record).await;
        let base = match self.environment.take() {
            Some(held) => held,
            None => self.panes.services.login.get().await.clone(),
        };
        let (link, greeting) = self.panes.start_keeper(&mut record, base, token).await?;
        self.feed([Input::Restarted { cwd: record.cwd, sandbox: record.sandbox.map(Box::new) }]);
        self.terminal.set_link(Some(link));
        self.terminal.greeted(greeting, false);
        Ok(())
    }

    async fn remove(&mut self) -> Result<(), Error> {
        self.require_no_keeper()?;
        self.settle().await;
        let failed = |error| Error::Failed(format!("cannot remove the files of {}: {error}", self.id));
        self.panes.remove_files(self.id).await.map_err(failed)?;
        // What a failed write has left goes into the log first.
        self.feed([Input::Stirred]);
        self.settle().await;
        self.panes.services.store.remove_pane(self.id).await?;
        // A failure shows as a problem, and the text is deleted as soon as the index can be written.
        let _ = self.panes.services.conversations.forget(self.id).await;
        self.forget();
        Ok(())
    }

    fn forget(&mut self) {
        self.panes.handles().remove(&self.id);
        self.panes.announce(self.id);
        self.is_removed = true;
    }

    fn require_no_keeper(&self) -> Result<(), Error> {
        match self.terminal.has_link() {
            true => Err(Error::Conflict(format!("{} has just been started again", self.id))),
            false => Ok(()),
        }
    }
}

fn surroundings(panes: &Panes, is_watched: bool) -> Surroundings {
    let now = Now { instant: Instant::now(), millis: clock::millis(), file_millis: platform::file_clock() };
    Surroundings { now, catalog: panes.catalog(), is_watched }
}

/// The saved screen and signals, with the rest of the rows left on the disk. A newer screen is saved with them.
fn last_words(path: &Path, newer: Option<&Screen>) -> io::Result<Option<(Screen, Vec<Signal>)>> {
    let mut archive = Archive::load(path)?;
    if let Some(newer) = newer {
        let merged = archive.unwrap_or_default().with_screen(newer);
        let _ = merged.save(path);
        archive = Some(merged);
    }
    let words = archive.map(|archive| (archive.screen(), archive.latest));
    platform::give_back_memory();
    Ok(words)
}

/// A bare shell goes on where its person was. Anything with a path among its words needs its first folder.
fn follows_its_person(record: &PaneRecord) -> bool {
    let is_bare = |(at, word): (usize, &String)| {
        if at == 0 { !word.contains('/') || word.starts_with('/') } else { word.starts_with('-') }
    };
    record.agent.is_none() && record.sandbox.is_none() && record.argv.iter().enumerate().all(is_bare)
}

async fn until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => tokio::time::sleep_until(deadline.into()).await,
        None => pending().await,
    }
}

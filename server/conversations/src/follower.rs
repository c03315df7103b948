//! The one thread that reads the panes' records and writes the index. It sleeps while no agent works.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use overpane_base::platform::processes::{self, Table};
use overpane_base::problems::{Problems, Topic};
use overpane_base::sync::locked;
use overpane_base::{Error, platform};
use overpane_pane::conversations::{Clue, Held};
use overpane_shared::pane::PaneId;
use tokio::sync::oneshot;

use crate::following::Following;
use crate::index::{self, Index, Known};
use crate::readers::Shelf;
use crate::{News, Shared, Subject, Summary, Terms, clues};

/// How often the records of an agent at work are looked at.
const POLL: Duration = Duration::from_millis(300);

/// How long they still are after a change of its state, since it may write after its hooks have run.
const LINGER: Duration = Duration::from_secs(3);

/// How often the files of a conversation at work are searched for anew.
const SEARCH: Duration = Duration::from_secs(10);

/// When a clue is followed. The first is late enough for the agent to have written where it is known to.
const CLUE_TIMES: [u64; 5] = [600, 1500, 3000, 6000, 12_000];

/// While more bytes than this are unread, the conversation's end is read straight from its record.
const FAR_BEHIND: u64 = 4 << 20;

pub enum Message {
    Follow(Box<Subject>),
    /// Answered after one round of reading, with whether more is left. `None` is every pane.
    CatchUp(Option<PaneId>, oneshot::Sender<bool>),
    Forget(PaneId, oneshot::Sender<Result<(), Error>>),
    /// The panes that there are. Any other was removed while its text could not be.
    KeepOnly(BTreeSet<PaneId>),
}

pub struct Follower {
    shared: Arc<Shared>,
    problems: Problems,
    index: Option<Index>,
    panes: BTreeMap<PaneId, Followed>,
    /// Those whose text is yet to be deleted.
    removed: BTreeSet<PaneId>,
    /// What became of a damaged index.
    recovery: Option<String>,
}

struct Followed {
    subject: Subject,
    changed_at: Instant,
    searched_at: Option<Instant>,
    /// The subject has changed, or somebody waits.
    is_due: bool,
    has_more: bool,
    /// Those that an agent is in, or that have yet to be read to their end.
    open: Vec<Following>,
    closed: BTreeSet<String>,
    /// When the clue came, and how often it has been followed.
    clue_tries: Option<(Instant, usize)>,
    told: Option<Summary>,
}

impl Follower {
    pub fn new(shared: Arc<Shared>, problems: Problems) -> Self {
        Self {
            shared,
            problems,
            index: None,
            panes: BTreeMap::new(),
            removed: BTreeSet::new(),
            recovery: None,
        }
    }

    pub fn run(mut self, messages: Receiver<Message>) {
        loop {
            let was_behind = self.panes.values().any(|pane| pane.has_more);
            let first = match self.panes.values().any(Followed::is_active) {
                true => messages.recv_timeout(if was_behind { Duration::ZERO } else { POLL }),
                false => messages.recv().map_err(RecvTimeoutError::from),
            };
            if let Err(RecvTimeoutError::Disconnected) = first {
                return;
            }
            let (mut catching_up, mut forgetting) = (Vec::new(), Vec::new());
            for message in first.into_iter().chain(messages.try_iter()) {
                match message {
                    Message::Follow(subject) => self.follow(*subject),
                    Message::CatchUp(which, reply) => {
                        let is_meant = |pane: &&mut Followed| which.is_none_or(|id| id == pane.subject.pane);
                        self.panes
                            .values_mut()
                            .filter(is_meant)
                            .for_each(|pane| pane.is_due |= !pane.open.is_empty());
                        catching_up.push((which, reply));
                    }
                    Message::Forget(pane, reply) => {
                        // Its last requests still count.
                        self.panes.entry(pane).and_modify(|pane| pane.is_due = true);
                        self.removed.insert(pane);
                        forgetting.push(reply);
                    }
                    Message::KeepOnly(all) => {
                        let indexed =
                            Index::open_to_read(&self.shared.path).ok().flatten().map(|index| index.panes());
                        self.removed.extend(
                            indexed.into_iter().flatten().flatten().filter(|pane| !all.contains(pane)),
                        );
                    }
                }
            }
            let outcome = self.round();
            self.report(&outcome);
            let outcome = outcome.map_err(index::failed);
            forgetting.into_iter().for_each(|reply| drop(reply.send(outcome.clone())));
            for (which, reply) in catching_up {
                let _ = reply.send(
                    self.panes.iter().any(|(id, pane)| pane.has_more && which.is_none_or(|it| it == *id)),
                );
            }
            if was_behind && self.panes.values().all(|pane| !pane.has_more) {
                platform::give_back_memory();
            }
        }
    }

    fn follow(&mut self, subject: Subject) {
        let pane = self.panes.entry(subject.pane).or_insert_with(|| Followed::new(subject.clone()));
        if pane.subject.present.clue != subject.present.clue || pane.told.is_none() {
            pane.clue_tries = subject.present.clue.as_ref().map(|_| (Instant::now(), 0));
        }
        (pane.subject, pane.changed_at, pane.is_due) = (subject, Instant::now(), true);
    }

    fn round(&mut self) -> index::Result<()> {
        let due: Vec<PaneId> = self
            .panes
            .iter()
            .filter(|(_, pane)| pane.is_due || pane.is_active())
            .map(|(id, _)| *id)
            .collect();
        if due.is_empty() && (self.removed.is_empty() || !self.shared.path.exists()) {
            self.removed.clear();
            return Ok(());
        }
        let index = self.index.take().map_or_else(|| Index::open(&self.shared.path), Ok)?;
        let taken: Vec<(PaneId, String)> = self
            .panes
            .iter()
            .flat_map(|(id, pane)| {
                pane.subject.present.current.iter().map(|(conversation, _)| (*id, conversation.clone()))
            })
            .collect();
        for id in due {
            if let Some(pane) = self.panes.get_mut(&id) {
                pane.read_on(&index, &self.shared)?;
                pane.follow_clue(&index, &|wanted| {
                    taken.iter().any(|(other, it)| *other != id && it == wanted)
                })?;
            }
        }
        while let Some(&pane) = self.removed.first() {
            self.panes.remove(&pane);
            locked(&self.shared.behind).remove(&pane);
            index.forget(pane)?;
            self.removed.remove(&pane);
        }
        self.index = Some(index);
        Ok(())
    }

    /// After a failure the index is closed, and the next round opens it again.
    fn report(&mut self, outcome: &index::Result<()>) {
        let path = self.shared.path.display();
        let problem = match outcome {
            Ok(()) => return self.problems.set(Topic::Conversations, self.recovery.clone()),
            Err(error)
                if index::is_damage(error)
                    && let Ok(aside) = index::set_aside(&self.shared.path) =>
            {
                let problem = format!(
                    "The index of conversations was damaged, and is set aside as {aside}. The panes' conversations are \
                     read again from the agents' records. The totals of removed panes are lost."
                );
                self.panes.values_mut().for_each(|pane| *pane = Followed::new(pane.subject.clone()));
                self.recovery.insert(problem).clone()
            }
            Err(error) => {
                self.panes.values_mut().for_each(|pane| pane.has_more = false);
                format!(
                    "Conversations and their cost cannot be saved to {path}: {error}. Terminals keep running."
                )
            }
        };
        self.problems.set(Topic::Conversations, Some(problem));
    }
}

impl Followed {
    fn new(subject: Subject) -> Self {
        Self {
            subject,
            changed_at: Instant::now(),
            searched_at: None,
            is_due: true,
            has_more: false,
            open: Vec::new(),
            closed: BTreeSet::new(),
            clue_tries: None,
            told: None,
        }
    }

    fn is_active(&self) -> bool {
        let is_lingering = self.changed_at.elapsed() < LINGER && (self.is_due || !self.open.is_empty());
        let is_closing =
            !self.is_due && self.open.iter().any(|open| self.process_of(&open.held.id).is_none());
        self.has_more
            || is_lingering
            || is_closing
            || self.clue_tries.is_some()
            || self.subject.present.is_busy && !self.open.is_empty()
    }

    fn process_of(&self, id: &str) -> Option<u32> {
        self.subject.present.current.iter().find(|(current, _)| current == id).map(|(_, pid)| *pid)
    }

    /// An agent that a person has typed into a shell may have other variables than its pane had.
    fn shelf(&self, kind: &str, pid: Option<u32>) -> Option<Shelf> {
        let Subject { catalog, variables, is_sandboxed, .. } = &self.subject;
        let own = pid.filter(|_| !is_sandboxed).map(|pid| Table::default().environment(pid));
        let manifest = catalog.get(kind)?;
        Shelf::of(&manifest, own.as_ref().filter(|own| own.contains_key("HOME")).unwrap_or(variables))
    }

    /// An agent that a person has typed into a shell has a command line of its own.
    fn terms(&self, kind: &str, pid: Option<u32>) -> Terms {
        let Subject { catalog, terms, .. } = &self.subject;
        let typed =
            || catalog.get(kind)?.approval_mode(&Table::default().argv(pid?), &BTreeMap::new(), catalog);
        Terms { approval: terms.approval.or_else(typed), ..terms.clone() }
    }

    fn open_conversations(&mut self, index: &Index) -> index::Result<()> {
        let pane = self.subject.pane;
        index.set_facts(pane, &self.subject.facts)?;
        for held in self.subject.held.clone() {
            let pid = self.process_of(&held.id);
            if self.open.iter().any(|open| open.held.id == held.id)
                || pid.is_none() && self.closed.contains(&held.id)
            {
                continue;
            }
            let known = index.known(pane, &held.id)?;
            let Some(mut shelf) = self.shelf(&held.kind, pid) else { continue };
            match known {
                Some(Known { is_closed: true, .. }) if pid.is_none() => {
                    self.closed.insert(held.id);
                    continue;
                }
                Some(Known { root, .. }) if pid.is_none() => shelf.root = PathBuf::from(root),
                _ => index.set_terms(&held.id, &self.terms(&held.kind, pid))?,
            }
            self.closed.remove(&held.id);
            self.open.push(Following::new(held, shelf));
        }
        Ok(())
    }

    fn read_on(&mut self, index: &Index, shared: &Shared) -> index::Result<()> {
        let (pane, was_due) = (self.subject.pane, self.is_due);
        if was_due {
            self.open_conversations(index)?;
        }
        let is_lingering = self.changed_at.elapsed() < LINGER;
        let searches = was_due || self.searched_at.is_none_or(|at| at.elapsed() > SEARCH);
        self.searched_at = if searches { Some(Instant::now()) } else { self.searched_at };
        let (mut has_changed, mut behind) = (self.told.is_none(), None);
        self.has_more = false;
        let mut at = 0;
        // In order, so that the entries of one conversation stay together.
        while at < self.open.len() && !self.has_more {
            let is_current = self.process_of(&self.open[at].held.id).is_some();
            let following = &mut self.open[at];
            let round = following.read_on(index, pane, searches || is_lingering && !following.is_found())?;
            let is_closed = !is_current && !round.has_more && !is_lingering;
            let Following { held, shelf, .. } = &self.open[at];
            let known = Known { root: shelf.root.to_string_lossy().into_owned(), is_closed };
            if index.set_known(pane, &held.id, &known, round.problem.as_deref())? {
                index.raise_revision(pane)?;
                has_changed = true;
            }
            (has_changed, self.has_more) = (has_changed || round.has_changed, round.has_more);
            behind = (round.unread > FAR_BEHIND).then(|| (shelf.clone(), held.id.clone()));
            match is_closed {
                true => drop(self.closed.insert(self.open.remove(at).held.id)),
                false => at += 1,
            }
        }
        self.is_due = false;
        let is_behind = behind.is_some();
        let was_behind = match behind {
            Some(conversation) => locked(&shared.behind).insert(pane, conversation),
            None => locked(&shared.behind).remove(&pane),
        };
        // What is far behind is old, and would pass for the agent's latest.
        if !is_behind && (has_changed || was_behind.is_some()) {
            let summary = Summary::of(index, pane, &shared.prices)?;
            if self.told.replace(summary.clone()).as_ref() != Some(&summary) {
                (self.subject.tell)(News::Summary(summary));
            }
        }
        if self.subject.present.is_busy || self.has_more || !has_changed && !was_due {
            return Ok(());
        }
        if index.problem(pane)?.is_none() {
            (self.subject.tell)(News::Prompts(index.last_prompts(pane)?));
        }
        if !self.subject.present.current.is_empty() {
            index
                .last_answer(pane)?
                .into_iter()
                .for_each(|(at, text)| (self.subject.tell)(News::Answer { text, at }));
        }
        Ok(())
    }

    fn follow_clue(&mut self, index: &Index, is_taken: &dyn Fn(&str) -> bool) -> index::Result<()> {
        let (Some((since, tries)), Some(clue)) = (self.clue_tries, &self.subject.present.clue) else {
            return Ok(());
        };
        let prompts = index.prompts_since(self.subject.pane, clue.began.saturating_sub(clues::BEFORE))?;
        let is_known = prompts.iter().any(|(at, text)| clues::fits(clue, *at, text));
        match CLUE_TIMES.get(tries).filter(|_| !is_known) {
            None => self.clue_tries = None,
            // A restart may follow at once, and must know what to resume.
            Some(ms) if (tries > 0 || !clue.is_over) && since.elapsed() < Duration::from_millis(*ms) => {}
            Some(_) => {
                let found = self.conversation_of(clue, is_taken);
                self.clue_tries = found.is_none().then_some((since, tries + 1));
                found.into_iter().for_each(|held| (self.subject.tell)(News::Found(held)));
            }
        }
        Ok(())
    }

    fn conversation_of(&self, clue: &Clue, is_taken: &dyn Fn(&str) -> bool) -> Option<Held> {
        let shelf = self.shelf(&clue.kind, Some(clue.pid))?;
        let folder =
            processes::folder(clue.pid).or_else(|| self.subject.facts.folders.first().map(PathBuf::from));
        clues::follow(clue, &shelf, folder.as_deref(), is_taken, self.subject.created)
    }
}

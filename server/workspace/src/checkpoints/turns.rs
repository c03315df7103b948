//! Follows agents' turns, and makes a checkpoint at the start and the end of each.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use overpane_base::clock;
use overpane_base::platform::processes;
use overpane_base::sync::locked;
use overpane_pane::turns::{Step, Worker};
use overpane_shared::agent::{Agent, AgentState};
use overpane_shared::checkpoints::{Cause, ChangedLines, DAYS_KEPT, Turn, Turns};
use overpane_shared::checks::Outcome;
use overpane_shared::pane::{Pane, PaneId, Status};
use overpane_shared::workspace::{Task, TaskId};
use overpane_store::{TurnEdge, TurnRecord};
use tokio::sync::mpsc;
use tokio::time::sleep;

use super::review::changes_of;
use super::snapshot::{Moment, Snapshot};
use super::undo::Work;
use super::{Occasion, PATHS_LISTED, Session, left_out, unreadable};
use crate::turn_feed::TurnNews;
use crate::{Checkout, Error, Workspace, blocking, checks};

/// How much of a prompt names its turn, in characters.
const PROMPT_KEPT: usize = 300;

/// How many files an agent is told of by name.
const FILES_TOLD: usize = 20;

/// A new agent's first turn can be heard of this long before its pane lists it.
const LISTING_DELAY_MS: u64 = 10_000;

/// Work that resumes and ends again within this time was none.
const ECHO_MS: u64 = 300;

/// How long after its Enter an agent may report a prompt.
const PROMPT_DELAY_MS: u64 = 3000;

const WHILE_AWAY: &str = "Anyone who edited while the server was away";

impl Workspace {
    pub async fn turns(&self, checkout: &Checkout) -> Result<Turns, Error> {
        let task = checkout.task.id;
        self.catch_up_with_turns(task).await;
        let turns = self.store.task_turns(task).await?.into_iter().map(|turn| turn.shown).collect();
        Ok(Turns { turns, problem: locked(&self.checkpoints.problems).get(&task).cloned() })
    }

    /// Returns once all that the task's agents have done so far has its checkpoints.
    pub(crate) async fn catch_up_with_turns(&self, task: TaskId) {
        let Some(folder) = self.state().tasks.get(&task).map(|task| task.path.clone()) else { return };
        join_all(self.panes.in_task(task).iter().map(|pane| self.panes.sync(pane.id))).await;
        self.turns.catch_up(Worker { folder, ..Worker::default() }).await;
    }

    /// A server may have died between a turn's end and its last checkpoint. Nobody waits for this.
    pub(crate) fn end_lost_turns(self: &Arc<Self>, task: TaskId) {
        let workspace = self.clone();
        tokio::spawn(async move { workspace.catch_up_with_turns(task).await });
    }

    /// For when somebody else changes the task's files, since that shows in the diff of a turn that runs.
    pub(crate) async fn share_running_turns(&self, task: TaskId, by: &str) {
        let by = by.to_owned();
        let change = move |turns: &mut Vec<TurnRecord>| {
            turns.iter_mut().filter(|turn| turn.end.is_none()).for_each(|turn| share(&mut turn.shown, &by));
        };
        if let Err(error) = self.store.change_turns(task, change).await {
            tracing::error!("a running turn of task {task} is not marked as shared: {error}");
        }
    }

    /// With their next prompts. `also` may have started elsewhere, and worked in the task all the same.
    pub(super) async fn tell_agents(&self, task: TaskId, also: Option<PaneId>, what: &str, files: &[String]) {
        let mut names: Vec<String> = files.iter().take(FILES_TOLD).map(|file| format!("{file:?}")).collect();
        names.extend((files.len() > FILES_TOLD).then(|| format!("and {} more", files.len() - FILES_TOLD)));
        let notice = format!("{what}: {}. Read them again before you rely on them.", names.join(", "));
        let mut panes = self.panes.in_task(task);
        panes.retain(|pane| Some(pane.id) != also && pane.agent.is_some());
        panes.extend(also.and_then(|pane| self.panes.pane(pane)));
        join_all(panes.iter().map(|pane| self.panes.tell_agent(pane.id, notice.clone()))).await;
    }

    /// Each task's news is taken in order, and no task waits for another.
    pub(super) async fn follow_turns(self: Arc<Self>) {
        let Some(mut all) = self.turns.listen() else { return };
        let mut tasks: HashMap<TaskId, mpsc::UnboundedSender<TurnNews>> = HashMap::new();
        // The task in which each pane's last turn began.
        let mut began: HashMap<PaneId, TaskId> = HashMap::new();
        while let Some(news) = all.recv().await {
            let Worker { pane, pid, folder, .. } = &news.worker;
            // An agent that was typed into a shell may be far from where the shell started.
            let here = || {
                let now = pid
                    .and_then(processes::folder)
                    .and_then(|folder| self.panes.task_folder(folder.to_str()?));
                now.or_else(|| self.panes.task_folder(folder)).map(|found| found.task)
            };
            let task = match news.step {
                Step::Baseline { .. } | Step::Began { .. } | Step::Found { .. } => here(),
                _ => pane.and_then(|pane| began.get(&pane).copied()).or_else(here),
            };
            let Some(task) = task else { continue };
            if let (Step::Began { .. }, Some(pane)) = (&news.step, pane) {
                began.retain(|pane, _| self.panes.pane(*pane).is_some());
                began.insert(*pane, task);
            }
            let start = || {
                let (sender, inbox) = mpsc::unbounded_channel();
                tokio::spawn(self.clone().follow_turns_of(task, inbox));
                sender
            };
            let _ = tasks.entry(task).or_insert_with(start).send(news);
            tasks.retain(|id, _| *id == task || self.state().open_tasks().any(|open| open.id == *id));
        }
    }

    async fn follow_turns_of(self: Arc<Self>, task: TaskId, mut inbox: mpsc::UnboundedReceiver<TurnNews>) {
        let mut heard = VecDeque::new();
        while let Some(TurnNews { worker, step, done }) =
            if heard.is_empty() { inbox.recv().await } else { heard.pop_front() }
        {
            if let Step::Resumed { at } = step {
                // A quick turn's word on the terminal can be heard after its last hook.
                sleep(Duration::from_millis((at + ECHO_MS).saturating_sub(clock::millis()).min(ECHO_MS)))
                    .await;
                heard.extend(std::iter::from_fn(|| inbox.try_recv().ok()));
                let is_end = |news: &TurnNews| {
                    news.worker.pane == worker.pane
                        && matches!(news.step, Step::Ended { at: end } if end < at + ECHO_MS)
                };
                if heard.iter().any(is_end) {
                    continue;
                }
            }
            let Ok(checkout) = self.checkout(task).await else { continue };
            let is_start = matches!(step, Step::Began { .. });
            let has_problem = locked(&self.checkpoints.problems).contains_key(&task);
            let outcome = match step {
                // It would hold up each prompt, only to fail again.
                Step::Baseline { .. } if has_problem => continue,
                Step::Baseline { before } => self.take_baseline(&checkout, Moment::Before(before)).await,
                Step::Began { prompt, at } => self.begin_turn(&checkout, &worker, prompt, at).await,
                Step::Found { prompt, at } => self.find_turn(&checkout, &worker, prompt, at).await,
                Step::Prompt(prompt) => self.name_turn(task, worker, prompt).await,
                Step::Resumed { at } => self.resume_turn(&checkout, &worker, at).await,
                Step::Ended { at } => {
                    self.end_turns(&checkout, |turn| is_of(turn, &worker).then_some(at)).await
                }
                // Later news would make the panes look further on than this has heard.
                Step::CatchUp if !inbox.is_empty() || !heard.is_empty() => Ok(()),
                Step::CatchUp => self.end_turns(&checkout, |turn| self.unheard_end(turn)).await,
            };
            match outcome {
                Ok(()) if is_start => drop(locked(&self.checkpoints.problems).remove(&task)),
                Ok(()) => {}
                Err(error) => {
                    let problem = error.to_string();
                    if locked(&self.checkpoints.problems).insert(task, problem.clone()).as_ref()
                        != Some(&problem)
                    {
                        self.note(task, "overpane", problem).await;
                        self.touch(task);
                    }
                }
            }
            drop(done);
        }
    }

    /// With no time, the server was away when it began.
    async fn begin_turn(
        self: &Arc<Self>,
        checkout: &Checkout,
        worker: &Worker,
        prompt: Option<String>,
        at: Option<u64>,
    ) -> Result<(), Error> {
        let (task, Some(pane)) = (checkout.task.id, worker.pane) else { return Ok(()) };
        if let Some(number) = self.begun_early(task, worker, at).await? {
            let name = move |turn: &mut TurnRecord| turn.shown.prompt = prompt.map(shortened);
            return self.store.change_turn(task, number, name).await.map(drop).map_err(Error::from);
        }
        let just_before = at.map_or_else(clock::millis, |at| at.saturating_sub(1));
        self.end_turns(checkout, |turn| is_of(turn, worker).then_some(just_before)).await?;
        let session = self.session(checkout).await?;
        let snapshot = session.take(Moment::Before(at.unwrap_or(0)), true).await?;
        let number = self.store.task_turns(task).await?.last().map_or(1, |last| last.shown.number + 1);
        let start = self.edge(&session, Cause::TurnStart, &worker.name, number, &snapshot).await?;
        let shown = Turn {
            number,
            pane,
            agent: worker.name.clone(),
            prompt: prompt.map(shortened),
            began_at: at.map_or_else(clock::now, clock::text),
            ended_at: None,
            files: 0,
            lines: ChangedLines::default(),
            shared_with: at.is_none().then(|| WHILE_AWAY.to_owned()).into_iter().collect(),
            left_out: Vec::new(),
            undone_by: None,
            check: None,
        };
        let sandbox = self.panes.pane(pane).as_ref().map(checks::sandbox_of);
        let mut new = TurnRecord { shown, entry: worker.entry, start, end: None, sandbox };
        let add = move |turns: &mut Vec<TurnRecord>| {
            // One that has ended may have done so after this began, if their news came late.
            let began = Some(new.shown.began_at.clone());
            let is_beside = |other: &&mut TurnRecord| {
                other.end.is_none() || other.shown.pane != pane && other.shown.ended_at > began
            };
            for other in turns.iter_mut().filter(is_beside) {
                share(&mut other.shown, &new.shown.agent);
                share(&mut new.shown, &other.shown.agent);
            }
            turns.push(new);
        };
        self.store.change_turns(task, add).await?;
        self.touch(task);
        self.confine_check(&checkout.task);
        Ok(())
    }

    /// A turn that was seen at work before its prompt was heard, and so was taken for more of the last one.
    async fn begun_early(
        &self,
        task: TaskId,
        worker: &Worker,
        at: Option<u64>,
    ) -> Result<Option<u32>, Error> {
        let turns = self.store.task_turns(task).await?;
        let mut own = turns.iter().rev().filter(|turn| is_of(turn, worker));
        let (Some(open), Some(last)) = (own.next().filter(|turn| turn.end.is_none()), own.next()) else {
            return Ok(None);
        };
        let is_recent = at
            .zip(clock::parse(&open.shown.began_at))
            .is_some_and(|(at, began)| at < began + PROMPT_DELAY_MS);
        Ok((is_recent && open.shown.prompt == last.shown.prompt).then_some(open.shown.number))
    }

    async fn find_turn(
        self: &Arc<Self>,
        checkout: &Checkout,
        worker: &Worker,
        prompt: Option<String>,
        at: Option<u64>,
    ) -> Result<(), Error> {
        let turns = self.store.task_turns(checkout.task.id).await?;
        let is_known = turns.iter().any(|turn| is_of(turn, worker) && turn.end.is_none());
        if is_known { Ok(()) } else { self.begin_turn(checkout, worker, prompt, at).await }
    }

    async fn name_turn(&self, task: TaskId, worker: Worker, prompt: String) -> Result<(), Error> {
        let name = move |turns: &mut Vec<TurnRecord>| {
            if let Some(turn) = turns.iter_mut().rfind(|turn| is_of(turn, &worker)) {
                turn.shown.prompt.get_or_insert(shortened(prompt));
            }
        };
        self.store.change_turns(task, name).await?;
        self.touch(task);
        Ok(())
    }

    /// Work with no prompt is another stage of the last turn, unless somebody has changed a file in between.
    async fn resume_turn(
        self: &Arc<Self>,
        checkout: &Checkout,
        worker: &Worker,
        at: u64,
    ) -> Result<(), Error> {
        let turns = self.store.task_turns(checkout.task.id).await?;
        let Some(last) = turns.iter().rfind(|turn| is_of(turn, worker)) else { return Ok(()) };
        let Some(end) = last.end.as_ref().map(|end| end.commit.clone()) else { return Ok(()) };
        let session = self.session(checkout).await?;
        let now = session.take(Moment::Before(at), false).await?.written.commit;
        let is_same =
            session.with(move |camera| Ok(camera.repository.differences(&end, &now)?.is_empty())).await?;
        drop(session);
        if !is_same || turns.iter().any(|other| other.shown.number > last.shown.number || other.end.is_none())
        {
            return self.begin_turn(checkout, worker, last.shown.prompt.clone(), Some(at)).await;
        }
        let reopen = |turn: &mut TurnRecord| (turn.end, turn.shown.ended_at) = (None, None);
        self.store.change_turn(checkout.task.id, last.shown.number, reopen).await?;
        self.touch(checkout.task.id);
        self.confine_check(&checkout.task);
        Ok(())
    }

    /// A check that still runs would come upon what a turn writes from now on.
    fn confine_check(self: &Arc<Self>, task: &Task) {
        if task.check.as_ref().is_some_and(|check| check.outcome == Outcome::Running) {
            tokio::spawn(self.clone().check_turns(task.id));
        }
    }

    /// Ends each running turn for which `ended_at` gives a time.
    async fn end_turns(
        self: &Arc<Self>,
        checkout: &Checkout,
        ended_at: impl Fn(&TurnRecord) -> Option<u64>,
    ) -> Result<(), Error> {
        let task = checkout.task.id;
        for turn in self.store.task_turns(task).await?.into_iter().filter(|turn| turn.end.is_none()) {
            let (Some(at), number) = (ended_at(&turn), turn.shown.number) else { continue };
            let ending = self.ending(checkout, &turn, at).await;
            let outcome = ending.as_ref().map(drop).map_err(Error::clone);
            // A turn that stayed open would take in all that anyone does from now on.
            let (end, files, lines, left_out) = ending.unwrap_or_else(|error| {
                (turn.start, 0, ChangedLines::default(), vec![format!("all ({error})")])
            });
            let check = self.check_after(&checkout.task, number).filter(|_| files > 0);
            let (is_checked, ended_at) = (check.is_some(), Some(clock::text(at)));
            let close = move |turn: &mut TurnRecord| {
                turn.end = Some(end);
                turn.shown = Turn { ended_at, files, lines, left_out, check, ..turn.shown.clone() };
            };
            self.store.change_turn(task, number, close).await?;
            self.touch(task);
            self.pulls.look_soon(task);
            if is_checked {
                tokio::spawn(self.clone().check_turns(task));
            }
            outcome?;
        }
        Ok(())
    }

    /// A turn's last checkpoint, the files and lines that it changed, and what its diff leaves out.
    async fn ending(
        &self,
        checkout: &Checkout,
        turn: &TurnRecord,
        at: u64,
    ) -> Result<(TurnEdge, u32, ChangedLines, Vec<String>), Error> {
        let session = self.session(checkout).await?;
        let snapshot = session.take(Moment::After(at), true).await?;
        let end =
            self.edge(&session, Cause::TurnEnd, &turn.shown.agent, turn.shown.number, &snapshot).await?;
        let (camera, commits) = (session.camera.clone(), (turn.start.commit.clone(), end.commit.clone()));
        let compare = move || {
            let work = Work::between(&camera.repository, &commits.0, &commits.1)?;
            let changes = changes_of(&work, &camera.repository, [&commits.0, &commits.1])?.into_values();
            Ok((work, changes.map(|it| ChangedLines { added: it.added, removed: it.removed }).sum()))
        };
        let (Work { differences, before, after }, lines) =
            blocking(move || compare().map_err(unreadable)).await?;
        let mut uncovered = left_out(&after, |path| before.left_out.get(path) != after.left_out.get(path));
        uncovered.extend(left_out(&before, |path| !after.left_out.contains_key(path)));
        uncovered.extend(snapshot.late.iter().map(|path| format!("{} (written since)", path.display())));
        uncovered.truncate(PATHS_LISTED);
        Ok((end, differences.len() as u32, lines, uncovered))
    }

    async fn edge(
        &self,
        session: &Session,
        cause: Cause,
        by: &str,
        turn: u32,
        files: &Snapshot,
    ) -> Result<TurnEdge, Error> {
        let record = self
            .record(&session.checkout, Occasion { cause, by, turn: Some(turn) }, files, Vec::new())
            .await?;
        Ok(TurnEdge { id: record.shown.id, commit: record.commit })
    }

    /// When a turn ended whose end was not heard of, as after a crash. `None` if it may still run.
    fn unheard_end(&self, turn: &TurnRecord) -> Option<u64> {
        use AgentState::{Done, Exited, Failed, Ready};
        let pane: Option<Pane> = self.panes.pane(turn.shown.pane);
        let pane = pane.filter(|pane| pane.status == Status::Running);
        let mut agents = pane.iter().flat_map(|pane| pane.agent.iter().chain(&pane.guests));
        match agents.find(|agent| agent.entry == turn.entry) {
            Some(Agent { state: Done | Exited | Failed | Ready, since, .. }) => {
                clock::parse(since).filter(|_| *since > turn.shown.began_at)
            }
            Some(_) => None,
            None if pane.is_some()
                && turn.shown.began_at > clock::text(clock::millis() - LISTING_DELAY_MS) =>
            {
                None
            }
            None => Some(clock::millis()),
        }
    }
}

pub(super) fn no_turn(number: u32) -> Error {
    Error::NotFound(format!("the task has no turn {number}. Turns are kept for {DAYS_KEPT} days"))
}

fn is_of(turn: &TurnRecord, worker: &Worker) -> bool {
    Some(turn.shown.pane) == worker.pane && turn.entry == worker.entry
}

fn share(turn: &mut Turn, with: &str) {
    if !turn.shared_with.iter().any(|other| other == with) {
        turn.shared_with.push(with.to_owned());
    }
}

fn shortened(prompt: String) -> String {
    overpane_pane::notices::without(&prompt).chars().take(PROMPT_KEPT).collect()
}

//! Follows each task's pull request through `gh`, one request at a time and within GitHub's rate limits.

pub mod gh;
mod prompts;
mod reading;
pub mod sources;

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use overpane_base::clock;
use overpane_base::sync::locked;
use overpane_pane::SENDER;
use overpane_shared::checks::Outcome;
use overpane_shared::inbox::Cause;
use overpane_shared::pulls::{MergePull, Pull, PullCheck, PullComment, PullStatus, State};
use overpane_shared::workspace::TaskId;
use overpane_store::{PullRecord, TaskRecord};
use serde_json::Value;
use tokio::sync::Notify;
use tokio::time::timeout;

use self::gh::{Failure, Gh, Repository};
use crate::{Checkout, Error, Workspace, failures};

// All in milliseconds.

/// Between two looks while checks run, and for a while after a push, before they have been announced.
const BUSY: u64 = 30_000;
const AFTER_PUSH: u64 = 5 * 60_000;
const QUIET: u64 = 5 * 60_000;
/// A person who asks gets what was read this recently.
const FRESH: u64 = 20_000;
/// After a turn or a push, for GitHub to take it in.
const SOON: u64 = 3000;

#[derive(Default)]
pub struct Pulls {
    known: Mutex<BTreeMap<TaskId, Known>>,
    /// GitHub asks for one request at a time. It holds the end of a rate limit, before which none is made.
    asking: tokio::sync::Mutex<u64>,
    threads_limited_until: AtomicU64,
    wake: Notify,
}

/// What was last read for a task, besides what its record keeps.
#[derive(Clone, Default)]
struct Known {
    checks: Vec<PullCheck>,
    comments: Vec<PullComment>,
    /// Their threads that are resolved.
    resolved: HashSet<String>,
    /// GitHub's time of its last change, when the comments were read.
    changed_at: String,
    /// Whose fork it is from.
    fork: Option<String>,
    read_at: Option<u64>,
    tried_at: u64,
    failure: Option<Failure>,
    due: u64,
    busy_until: u64,
}

impl Pulls {
    /// For after a push, or a turn that may have made one.
    pub fn look_soon(&self, task: TaskId) {
        let now = clock::millis();
        self.change(task, |known| {
            (known.due, known.busy_until) = (known.due.min(now + SOON), now + AFTER_PUSH)
        });
        self.wake.notify_one();
    }

    fn of(&self, task: TaskId) -> Known {
        locked(&self.known).get(&task).cloned().unwrap_or_default()
    }

    fn change(&self, task: TaskId, change: impl FnOnce(&mut Known)) {
        change(locked(&self.known).entry(task).or_default());
    }

    /// Waits for its turn, and is refused while a rate limit holds.
    async fn ask<T>(&self, request: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        let mut limited_until = self.asking.lock().await;
        if clock::millis() < *limited_until {
            return Err(Failure::Limited(*limited_until));
        }
        let answer = request.await;
        if let Err(Failure::Limited(until)) = answer {
            *limited_until = until;
        }
        answer
    }
}

impl Workspace {
    pub async fn pull_status(&self, checkout: &Checkout, is_fresh: bool) -> Result<PullStatus, Error> {
        let task = checkout.task.id;
        if is_fresh || clock::has_passed(self.pulls.of(task).tried_at, FRESH, clock::millis()) {
            self.read_pull(checkout, is_fresh).await;
        }
        let (Known { checks, mut comments, read_at, failure, .. }, record) =
            (self.pulls.of(task), self.task_record(task)?.pull);
        for comment in &mut comments {
            comment.is_sent = record.as_ref().is_some_and(|record| record.sent.contains(&comment.key));
        }
        let open = record.as_ref().map(|it| &it.shown).filter(|it| it.state.is_open() && !it.head.is_empty());
        let (unpushed, has_uncommitted) = match open {
            Some(pull) => left_out(checkout, &pull.head).await,
            None => (0, false),
        };
        Ok(PullStatus {
            unpushed,
            has_uncommitted,
            pull: record.map(|record| record.shown),
            checks,
            comments,
            read_at: read_at.map(clock::text),
            limited_until: if let Some(Failure::Limited(until)) = failure {
                Some(clock::text(until))
            } else {
                None
            },
            problem: failure.map(|failure| Error::from(failure).to_string()),
        })
    }

    /// From now on it is the task's.
    pub async fn adopt_pull(&self, task: TaskId, url: &str) -> Result<(), Error> {
        let Some((_, number)) = Repository::with_number(url) else { return Ok(()) };
        let shown = Pull { number, url: url.to_owned(), ..Pull::default() };
        self.update_task(task, |task| task.pull = Some(PullRecord { shown, ..PullRecord::default() }))
            .await?;
        self.pulls.change(task, |known| *known = Known::default());
        self.pulls.look_soon(task);
        Ok(())
    }

    /// For after a push.
    pub fn expect_checks(&self, task: TaskId) {
        self.pulls.look_soon(task);
    }

    pub async fn merge_pull(
        &self,
        checkout: &Checkout,
        wish: MergePull,
        by: &str,
    ) -> Result<PullStatus, Error> {
        let (repository, number) = place_of(checkout.task.pull_request.as_ref())?;
        let (head, method) = (
            format!("sha={}", wish.head),
            if wish.squash { "merge_method=squash" } else { "merge_method=merge" },
        );
        let merge = async {
            let flags = ["--method=PUT", "--raw-field", &head, "--raw-field", method];
            Gh::find(checkout).await?.call(&repository, &format!("pulls/{number}/merge"), &flags).await
        };
        self.pulls.ask(merge).await?;
        self.note(checkout.task.id, by, format!("Had GitHub merge pull request #{number}")).await;
        self.pull_status(checkout, true).await
    }

    /// Runs as long as the server does.
    pub(crate) async fn follow_pulls(self: Arc<Self>) {
        loop {
            let is_followed =
                |task: &&TaskRecord| task.pull.as_ref().map_or(task.worktree, |it| it.shown.state.is_open());
            let tasks: Vec<TaskId> =
                self.state().open_tasks().filter(is_followed).map(|task| task.id).collect();
            let open: Vec<TaskId> = self.state().open_tasks().map(|task| task.id).collect();
            locked(&self.pulls.known).retain(|task, _| open.contains(task));
            let due = |task: &TaskId| locked(&self.pulls.known).get(task).map_or(0, |known| known.due);
            for task in tasks.iter().filter(|task| due(task) <= clock::millis()) {
                if let Ok(checkout) = self.checkout(task).await {
                    self.read_pull(&checkout, false).await;
                }
            }
            let wait = tasks.iter().map(due).min().map_or(QUIET, |next| next.saturating_sub(clock::millis()));
            let _ = timeout(Duration::from_millis(wait.clamp(1000, QUIET)), self.pulls.wake.notified()).await;
        }
    }

    /// What goes wrong is kept for the page. With `is_thorough` the comments are read even if none seems new.
    async fn read_pull(&self, checkout: &Checkout, is_thorough: bool) {
        let task = checkout.task.id;
        let read = match self.may_have_pull(checkout).await {
            true => self.pulls.ask(self.fetch_pull(checkout, is_thorough)).await,
            false => Ok(()),
        };
        let (now, failure) = (clock::millis(), read.err());
        let pull = self.task_record(task).ok().and_then(|task| task.pull);
        let mut is_news = false;
        self.pulls.change(task, |known| {
            let is_busy =
                now < known.busy_until || known.checks.iter().any(|it| it.outcome == Outcome::Running);
            known.due = match failure {
                Some(Failure::Limited(until)) => until,
                None if is_busy && pull.is_some() => now + BUSY,
                _ => now + QUIET,
            };
            is_news = std::mem::replace(&mut known.failure, failure) != known.failure;
            known.tried_at = now;
        });
        self.pulls.wake.notify_one();
        if is_news {
            self.touch(task);
        }
    }

    /// One that an agent or a person has opened by other means has a branch that was pushed.
    async fn may_have_pull(&self, checkout: &Checkout) -> bool {
        let is_pushed = async {
            let branch = checkout.branch().await.ok()??;
            let remote = crate::review::publish::remote(checkout, &branch).await.ok()??;
            sources::repository_of(checkout, &remote).await.ok()??;
            checkout.resolve(&format!("refs/remotes/{remote}/{branch}")).await.ok()?
        };
        let can_search =
            async || checkout.task.worktree && checkout.is_repository() && Gh::find(checkout).await.is_ok();
        checkout.task.pull_request.is_some() || can_search().await && is_pushed.await.is_some()
    }

    async fn fetch_pull(&self, checkout: &Checkout, is_thorough: bool) -> Result<(), Failure> {
        let (task, gh) = (checkout.task.id, Gh::find(checkout).await?);
        let known = self.task_record(task)?.pull;
        if known.as_ref().is_none_or(|known| !known.shown.state.is_open())
            && let Some(url) = sources::pull_of_branch(&gh, checkout).await?
            && known.is_none_or(|known| known.shown.url != url)
        {
            self.adopt_pull(task, &url).await?;
        }
        let Some(before) = self.task_record(task)?.pull else { return Ok(()) };
        let (repository, number) = place_of(Some(&before.shown))?;
        let said: Value = gh.get(&repository, &format!("pulls/{number}")).await?;
        let (mut pull, changed_at) =
            (reading::pull(&before.shown.url, number, &said), reading::text(&said["updated_at"]));
        let checks = reading::checks(&gh, &repository, &pull.head).await?;
        let old = self.pulls.of(task);
        let mut comments = match is_thorough || old.changed_at != changed_at {
            true => reading::comments(&gh, &repository, number).await?,
            false => old.comments.clone(),
        };
        self.mark_resolved(task, &gh, (&repository, number), &mut comments).await;
        pull.checks = reading::overall(&checks);
        let is_over = checks.iter().all(|check| check.outcome != Outcome::Running);
        let mut failed = failed_names(&checks);
        let is_known = |name: &String| before.shown.head == pull.head && before.known_failures.contains(name);
        failed.retain(|name| is_over && pull.state.is_open() && !is_known(name));
        let is_news = (&checks, &comments) != (&old.checks, &old.comments);
        let (fork, read_at) = (reading::fork(&said), Some(clock::millis()));
        self.pulls.change(task, |known| {
            *known = Known { checks, comments, changed_at, fork, read_at, ..known.clone() }
        });
        if pull != before.shown || !failed.is_empty() {
            self.store_pull(task, &before.shown, pull, failed).await?;
        } else if is_news {
            self.touch(task);
        }
        Ok(())
    }

    /// GraphQL has rights and a rate limit of its own. Where it fails, the threads stay as they were last known.
    async fn mark_resolved(
        &self,
        task: TaskId,
        gh: &Gh,
        (repository, number): (&Repository, u32),
        comments: &mut [PullComment],
    ) {
        let limited_until = &self.pulls.threads_limited_until;
        if comments.iter().any(|it| it.thread.is_some()) && clock::millis() >= limited_until.load(Relaxed) {
            match reading::resolved_threads(gh, repository, number).await {
                Ok(resolved) => self.pulls.change(task, |known| known.resolved = resolved),
                Err(Failure::Limited(until)) => limited_until.store(until, Relaxed),
                Err(failure) => {
                    tracing::warn!("task {task}'s resolved threads are not known: {}", Error::from(failure))
                }
            }
        }
        self.pulls.change(task, |known| {
            for comment in comments {
                comment.is_resolved =
                    comment.thread.as_ref().is_some_and(|thread| known.resolved.contains(thread));
            }
        });
    }

    /// `failed` are the checks whose failure is news.
    async fn store_pull(
        &self,
        task: TaskId,
        before: &Pull,
        pull: Pull,
        failed: Vec<String>,
    ) -> Result<(), Error> {
        let (number, is_to_fix) = (pull.number, !failed.is_empty());
        let news = match pull.state {
            State::Merged | State::Closed if pull.state != before.state => {
                Some(format!("Pull request #{number} was {}", pull.state.words()))
            }
            _ => is_to_fix.then(|| format!("The checks of pull request #{number} failed")),
        };
        let change = |task: &mut TaskRecord| {
            let Some(record) = task.pull.as_mut().filter(|record| record.shown.url == pull.url) else {
                return;
            };
            let has_passed = pull.checks == Some(Outcome::Passed);
            let is_over = has_passed || pull.head != before.head;
            if has_passed {
                record.fixes_asked = 0;
            }
            record.known_failures.retain(|_| !is_over);
            record.known_failures.extend(failed);
            record.shown = pull;
            if is_over {
                failures::remove(task, Cause::PullChecksFailed);
            }
            if let Some(news) = news.clone().filter(|_| is_to_fix) {
                failures::add(task, Cause::PullChecksFailed, news);
            }
        };
        self.update_task(task, change).await?;
        if let Some(news) = news {
            self.note(task, SENDER, news).await;
        }
        Ok(())
    }
}

fn failed_names(checks: &[PullCheck]) -> Vec<String> {
    checks.iter().filter(|check| check.outcome == Outcome::Failed).map(|check| check.name.clone()).collect()
}

/// How many of the task's commits a pull request lacks, and whether it has changes that are in none.
async fn left_out(checkout: &Checkout, head: &str) -> (u32, bool) {
    // A head that somebody else has pushed may not be here.
    let count = ["rev-list", "--count", "--ignore-missing", "HEAD", "--not", head, "--remotes"];
    let count = checkout.git().args(count).text().await.ok().and_then(|count| count.trim().parse().ok());
    let changes = checkout
        .git()
        .args(["status", "--porcelain", "--untracked-files=no", "--ignore-submodules"])
        .text()
        .await;
    (count.unwrap_or(0), changes.is_ok_and(|changes| !changes.is_empty()))
}

fn place_of(pull: Option<&Pull>) -> Result<(Repository, u32), Error> {
    let place = pull.and_then(|pull| Repository::with_number(&pull.url));
    place.ok_or_else(|| Error::Conflict("the task has no pull request".to_owned()))
}

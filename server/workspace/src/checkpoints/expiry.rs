//! Keeps checkpoints within their age, number and size.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use overpane_base::{clock, files};
use overpane_shared::checkpoints::{Cause, DAYS_KEPT};
use overpane_shared::workspace::{ProjectId, TaskId};
use overpane_store::{CheckpointRecord, TurnRecord};
use tokio::time::{Instant, sleep, timeout};

use super::repository::Repository;
use super::snapshot;
use crate::{Error, Workspace, blocking};

pub const LIFE_MS: u64 = DAYS_KEPT * 24 * 3600 * 1000;

/// Of each task. What an action removed does not count, and goes only by its age.
const TURNS_KEPT: usize = 500;

/// Past this size of a project's repository, the older half of its turns goes.
const MOST_BYTES: u64 = 4 << 30;

/// Each pack makes every read a little slower.
const MOST_PACKS: usize = 40;

const ROUND: Duration = Duration::from_secs(6 * 3600);

/// After a checkpoint, so that a busy project is not looked at for each.
const REST: Duration = Duration::from_secs(60);

impl Workspace {
    pub(super) async fn keep_within_limits(self: Arc<Self>) {
        self.clear_drafts().await;
        let mut round = Instant::now();
        loop {
            let is_round = Instant::now() >= round;
            let projects: Vec<ProjectId> = self.state().projects.keys().copied().collect();
            for project in projects {
                if let Err(error) = self.tidy(project, is_round).await {
                    tracing::error!("the checkpoints of project {project} cannot be tidied: {error}");
                }
            }
            if is_round {
                self.expire_archives().await;
                round = Instant::now() + ROUND;
            }
            let _ =
                timeout(round.saturating_duration_since(Instant::now()), self.checkpoints.grown.notified())
                    .await;
            sleep(REST).await;
        }
    }

    /// A server that died as it wrote files may have left one half written. A snapshot clears that away.
    async fn clear_drafts(&self) {
        let open: Vec<TaskId> = self.state().open_tasks().map(|task| task.id).collect();
        for task in open {
            let last = self.store.checkpoints(task).await.ok().and_then(|mut all| all.pop());
            if last.is_some_and(|last| last.shown.cause.is_removal())
                && let Ok(checkout) = self.checkout(task).await
            {
                let _ = self.take_baseline(&checkout, snapshot::Moment::Now).await;
            }
        }
    }

    async fn tidy(&self, project: ProjectId, is_round: bool) -> Result<(), Error> {
        let repository = self.repository(project).await?;
        let packs = with(&repository, |repository| Ok(repository.packs())).await?;
        if packs.len() > MOST_PACKS {
            with(&repository, Repository::compact).await?;
        }
        let size = async || with(&repository, |repository| Ok(repository.packs().iter().sum::<u64>())).await;
        if is_round || size().await? > MOST_BYTES {
            self.expire(project, &repository, false).await?;
        }
        if size().await? > MOST_BYTES {
            self.expire(project, &repository, true).await?;
        }
        Ok(())
    }

    async fn expire(
        &self,
        project: ProjectId,
        repository: &Repository,
        is_too_large: bool,
    ) -> Result<(), Error> {
        let _alone = self.checkpoints.lock_of(project).write_owned().await;
        let tasks =
            self.state().tasks.values().filter(|task| task.project == project).cloned().collect::<Vec<_>>();
        let (store, now) = (&self.store, clock::millis());
        let (mut held, mut dropped) = (BTreeSet::new(), BTreeSet::new());
        for task in &tasks {
            let (checkpoints, turns) = (store.checkpoints(task.id).await?, store.task_turns(task.id).await?);
            let most_turns = if is_too_large { turns.len().div_ceil(2) } else { TURNS_KEPT };
            let (old_turns, old) = outlived(&checkpoints, &turns, now, most_turns);
            if is_too_large && !old_turns.is_empty() {
                let count = old_turns.len();
                let limit = format!("the project's checkpoints are over {} GiB", MOST_BYTES >> 30);
                self.note(
                    task.id,
                    "overpane",
                    format!("The oldest {count} turns were dropped, since {limit}"),
                )
                .await;
            }
            store.drop_checkpoints(task.id, old.iter().copied().collect(), old_turns).await?;
            for record in checkpoints {
                if old.contains(&record.shown.id) { &mut dropped } else { &mut held }
                    .insert(record.reference);
            }
        }
        let open: BTreeSet<TaskId> =
            tasks.iter().filter(|task| task.archived_at.is_none()).map(|task| task.id).collect();
        with(repository, move |repository| {
            if !repository.folder.exists() {
                return Ok(());
            }
            for task in tasks.iter().filter(|task| !open.contains(&task.id)) {
                files::remove(&snapshot::cache_path(repository, task.id))?;
            }
            let unused = unused(repository.references()?, &held, &dropped, &open, now);
            if unused.is_empty() { Ok(()) } else { repository.drop_commits(&unused) }
        })
        .await
    }
}

/// The numbers of the turns that go, and the ids of the checkpoints.
fn outlived(
    checkpoints: &[CheckpointRecord],
    turns: &[TurnRecord],
    now: u64,
    most_turns: usize,
) -> (Vec<u32>, BTreeSet<u32>) {
    let is_old = |at: &String| clock::parse(at).is_some_and(|at| at + LIFE_MS < now);
    let surplus = turns.len().saturating_sub(most_turns);
    let goes = |(at, turn): &(usize, &TurnRecord)| {
        turn.shown.ended_at.as_ref().is_some_and(|end| *at < surplus || is_old(end))
    };
    let old_turns: Vec<u32> =
        turns.iter().enumerate().filter(goes).map(|(_, turn)| turn.shown.number).collect();
    let has_outlived = |record: &&CheckpointRecord| match (record.shown.cause, record.shown.turn) {
        (Cause::TurnStart | Cause::TurnEnd, Some(number))
            if turns.iter().any(|turn| turn.shown.number == number) =>
        {
            old_turns.contains(&number)
        }
        _ => is_old(&record.shown.at),
    };
    let old = checkpoints.iter().filter(has_outlived).map(|record| record.shown.id).collect();
    (old_turns, old)
}

/// An open task's next snapshot builds on its last. A checkpoint that the database does not know may be one that
/// it has lost, so that stays for its time too.
fn unused(
    references: Vec<String>,
    held: &BTreeSet<String>,
    dropped: &BTreeSet<String>,
    open: &BTreeSet<TaskId>,
    now: u64,
) -> Vec<String> {
    let read = |name: &str| -> Option<(TaskId, u64)> {
        let (task, rest) = name.splitn(3, '/').nth(2)?.split_once('/')?;
        Some((task.parse().ok()?, rest.split('-').next()?.parse().ok()?))
    };
    let mut newest = BTreeMap::<TaskId, u64>::new();
    for (task, at) in
        references.iter().filter(|name| !name.starts_with("refs/looks/")).filter_map(|name| read(name))
    {
        newest.entry(task).and_modify(|newest| *newest = at.max(*newest)).or_insert(at);
    }
    let is_unused = |name: &String| {
        let Some((task, at)) = read(name).filter(|_| !held.contains(name)) else { return false };
        let is_last = open.contains(&task) && newest.get(&task) == Some(&at);
        let is_baseline = name.starts_with(&snapshot::prefix(task, false));
        at + LIFE_MS < now || !is_last && (is_baseline || dropped.contains(name))
    };
    references.into_iter().filter(is_unused).collect()
}

async fn with<T: Send + 'static>(
    repository: &Repository,
    work: impl FnOnce(&Repository) -> std::io::Result<T> + Send + 'static,
) -> Result<T, Error> {
    let repository = repository.clone();
    blocking(move || work(&repository).map_err(|error| Error::Failed(error.to_string()))).await
}

#[cfg(test)]
mod tests {
    use overpane_shared::checkpoints::Checkpoint;
    use serde_json::json;

    use super::*;

    #[test]
    fn turns_go_by_age_and_number_and_what_was_removed_only_by_age() {
        let now = 2 * LIFE_MS;
        let (old, fresh) = (clock::text(LIFE_MS - 1), clock::text(LIFE_MS + 1));
        let turn = |number: u32, ended_at: Option<&String>| -> TurnRecord {
            let shown = json!({"number": number, "pane": "p1", "agent": "", "began_at": old, "ended_at": ended_at,
                "files": 0, "shared_with": [], "left_out": []});
            serde_json::from_value(json!({"shown": shown, "entry": 1, "start": {"id": 0, "commit": ""}}))
                .unwrap()
        };
        let checkpoint = |id, cause, turn, at: &String| CheckpointRecord {
            shown: Checkpoint { id, cause, turn, at: at.clone(), ..Checkpoint::default() },
            ..CheckpointRecord::default()
        };
        let turns = [turn(1, Some(&old)), turn(2, Some(&fresh)), turn(3, None)];
        let checkpoints = [
            checkpoint(1, Cause::TurnEnd, Some(1), &old),
            checkpoint(2, Cause::Discard, None, &old),
            checkpoint(3, Cause::TurnStart, Some(2), &old),
            checkpoint(4, Cause::Undo, Some(1), &fresh),
            checkpoint(5, Cause::TurnStart, Some(3), &old),
        ];
        assert_eq!(outlived(&checkpoints, &turns, now, 3), (vec![1], [1, 2].into()));
        assert_eq!(outlived(&checkpoints, &turns, now, 0), (vec![1, 2], [1, 2, 3].into()));
    }

    #[test]
    fn a_ref_stays_while_it_is_held_or_built_on_or_may_have_been_lost() {
        let name = |kind: &str, task: TaskId, at: u64| format!("refs/{kind}/{task}/{}-ab", LIFE_MS + at);
        let (held, dropped) = (name("checkpoints", TaskId(1), 1), name("checkpoints", TaskId(1), 2));
        let stay = [
            held.clone(),
            name("checkpoints", TaskId(1), 3),
            name("baselines", TaskId(1), 5),
            "refs/heads/own".to_owned(),
        ];
        let go = [
            dropped.clone(),
            name("baselines", TaskId(1), 4),
            name("baselines", TaskId(2), 9),
            "refs/checkpoints/1/0-ab".into(),
        ];
        assert_eq!(
            unused(
                [stay, go.clone()].concat(),
                &[held].into(),
                &[dropped].into(),
                &[TaskId(1)].into(),
                2 * LIFE_MS
            ),
            go
        );
    }
}

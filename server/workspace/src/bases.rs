//! Changes a task's base: on request, and when that branch has itself been merged.

use std::path::Path;

use overpane_shared::workspace::{Task, TaskId};
use overpane_store::{Squash, TaskRecord};

use super::{Checkout, Error, Workspace, condition, review};

impl Checkout {
    /// Its name, if it names a commit.
    pub async fn require_base(&self) -> Result<&str, Error> {
        let name = &self.task.name;
        match &self.task.base {
            Some(base) if self.resolve(base).await?.is_some() => Ok(base),
            Some(base) => {
                Err(Error::Conflict(format!("the base of {name}, {base}, is gone. Choose another base")))
            }
            None if self.task.worktree => Err(Error::Conflict(format!("{name} has no base. Choose one"))),
            None => Err(Error::Conflict(format!("{name} has no base, since it is the project's own folder"))),
        }
    }
}

impl Workspace {
    pub async fn set_base(&self, checkout: &Checkout, base: &str, by: &str) -> Result<Task, Error> {
        if !checkout.task.worktree {
            return Err(Error::Conflict("this is the project's own folder, which has no base".to_owned()));
        }
        review::check(checkout)?;
        condition::require_none_underway(checkout).await?;
        let base = base.trim();
        let base = base.strip_prefix("refs/heads/").unwrap_or(base);
        // Such as `HEAD~2`, which would mean another commit each day.
        let is_name =
            checkout.git().args(["check-ref-format", &format!("refs/heads/{base}")]).answer().await?;
        let commit =
            checkout.resolve(base).await?.filter(|_| is_name.is_some() && !["HEAD", "@"].contains(&base));
        let commit = commit.ok_or_else(|| Error::Invalid(format!("there is no branch {base:?}")))?;
        if checkout.branch().await?.as_deref() == Some(base) {
            return Err(Error::Invalid(format!("{base} is the task's own branch. Name another")));
        }
        if checkout.git().args(["merge-base", &commit, "HEAD"]).answer().await?.is_none() {
            return Err(Error::Conflict(format!("{base} has no commit in common with the task")));
        }
        let task = self.update_task(checkout.task.id, |task| task.base = Some(base.to_owned())).await?;
        self.note(task.id, by, format!("Changed the base to {base}")).await;
        Ok(task)
    }

    pub(super) async fn note_squash(&self, checkout: &Checkout, squash: Option<Squash>) -> Result<(), Error> {
        self.update_task(checkout.task.id, |task| task.squash = squash).await.map(drop)
    }

    /// For once a task's branch has been merged: the tasks that stand on it get its base.
    pub(super) async fn pass_base_on(&self, merged: TaskId, branch: Option<&str>) -> Result<(), Error> {
        let (lower, upper): (TaskRecord, Vec<TaskId>) = {
            let state = self.state();
            let lower = state.find_task(&merged.to_string())?.clone();
            let stands_on =
                |task: &&TaskRecord| task.project == lower.project && task.base.as_deref() == branch;
            let upper =
                state.tasks.values().filter(stands_on).filter(|_| branch.is_some()).map(|task| task.id);
            (lower.clone(), upper.filter(|id| *id != merged).collect())
        };
        for task in upper {
            self.inherit_base(task, &lower).await?;
        }
        Ok(())
    }

    /// A base that was a task's branch, and was merged and deleted by hand, leads on to that task's base.
    pub async fn follow_lost_base(&self, checkout: Checkout) -> Result<Checkout, Error> {
        let task = &checkout.task;
        let is_lower = |other: &&TaskRecord| {
            other.project == task.project && other.id != task.id && other.made_branch == task.base
        };
        let lower = self.state().tasks.values().rfind(is_lower).cloned();
        match lower.filter(|lower| task.base.is_some() && lower.base.is_some() && checkout.is_repository()) {
            Some(lower) if checkout.base_commit().await?.is_none() => {
                let Some(next) = lower.base.as_deref() else { return Ok(checkout) };
                if checkout.resolve(next).await?.is_none() {
                    return Ok(checkout);
                }
                self.inherit_base(task.id, &lower).await?;
                Ok(Checkout { hold: checkout.hold.clone(), ..self.checkout(task.id).await? })
            }
            _ => Ok(checkout),
        }
    }

    /// For when a change to one task has changed the files of another checkout.
    pub(super) async fn changed_from_outside(&self, root: &Path, by: &str) {
        let task = self.state().open_tasks().find(|task| Path::new(&task.path) == root).map(|task| task.id);
        if let Some(task) = task {
            self.share_running_turns(task, by).await;
            self.touch(task);
        }
    }

    async fn inherit_base(&self, task: TaskId, lower: &TaskRecord) -> Result<(), Error> {
        let inherit = |task: &mut TaskRecord| {
            task.base.clone_from(&lower.base);
            task.squash = lower.squash.clone().or(task.squash.take());
        };
        let base = self.update_task(task, inherit).await?.base.unwrap_or_default();
        self.note(task, "overpane", format!("The base is now {base}, into which {} was merged", lower.name))
            .await;
        Ok(())
    }
}

//! Measures a task against its base.

use overpane_shared::review::Scope;
use overpane_shared::workspace::{Project, Standing, TaskId};

use super::review::changes::{self, Marks};
use super::{Checkout, Error, Workspace};

impl Workspace {
    /// As they are at this moment.
    pub async fn measured_projects(&self) -> Vec<Project> {
        let open: Vec<TaskId> = self.state().open_tasks().map(|task| task.id).collect();
        for task in open {
            self.measure(task).await;
        }
        self.projects()
    }

    pub(super) async fn measure(&self, task: TaskId) {
        let Ok(checkout) = self.checkout(task).await else { return };
        let mut measured = measure(&checkout).await;
        if measured.as_ref().is_ok_and(|standing| standing.as_ref().is_some_and(|it| it.base_is_gone))
            && let Ok(checkout) = self.follow_lost_base(checkout).await
        {
            measured = measure(&checkout).await;
        }
        self.state().measured.insert(task, measured);
        self.publish();
    }
}

async fn measure(checkout: &Checkout) -> Result<Option<Standing>, Error> {
    if !checkout.root.is_dir() {
        return Err(Error::NotFound(format!("the folder {} is gone", checkout.root.display())));
    }
    if !checkout.is_repository() {
        let damage = || Error::Conflict(format!("{} has lost its .git", checkout.root.display()));
        return if checkout.task.worktree { Err(damage()) } else { Ok(None) };
    }
    // By the review's own list, so that the two never differ.
    let changes = changes::list(checkout, Scope::Branch, Marks::new()).await?;
    let tips = checkout.merged_tips().await?;
    let mut standing = Standing {
        branch: checkout.branch().await?,
        files: changes.files.len() as u32 + changes.left_out,
        condition: changes.condition,
        base_is_gone: checkout.task.base.is_some() && tips.is_empty(),
        ..Standing::default()
    };
    for change in &changes.files {
        standing.added = standing.added.saturating_add(change.added);
        standing.removed = standing.removed.saturating_add(change.removed);
    }
    let against = tips.first().map_or("@{upstream}", String::as_str);
    let git = checkout.git().args(["rev-list", "--left-right", "--count", &format!("{against}...HEAD")]);
    let git = git.args(tips.get(1).map(|squashed| format!("^{squashed}"))).arg("--");
    if let Some((behind, ahead)) = git.answer().await?.as_ref().and_then(|counts| counts.split_once('\t')) {
        (standing.behind, standing.ahead) = (behind.parse().unwrap_or(0), ahead.parse().unwrap_or(0));
    }
    Ok(Some(standing))
}

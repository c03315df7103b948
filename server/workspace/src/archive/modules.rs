//! Git keeps a worktree's submodules with it, and would delete them with it. This moves them aside, and back.

use std::fs;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use overpane_shared::workspace::TaskId;

use crate::{Checkout, Error, blocking};

pub fn kept_at(shared: &Path, task: TaskId) -> PathBuf {
    shared.join(format!("overpane/task-{task}"))
}

/// Whether any of them has a commit that no remote has.
pub async fn have_own_commits(checkout: &Checkout, modules: &Path) -> Result<bool, Error> {
    for repository in repositories(modules.to_owned()).await? {
        let git = checkout.project_git().env("GIT_DIR", modules.join(repository)).env("GIT_WORK_TREE", ".");
        let own = git.args(["rev-list", "-1", "--all", "--reflog", "--not", "--remotes"]).answer().await?;
        if own.is_none_or(|own| !own.is_empty()) {
            return Ok(true);
        }
    }
    Ok(false)
}

pub async fn set_aside(checkout: &Checkout, modules: &Path, kept: &Path) -> Result<(), Error> {
    let moved = kept.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::rename(modules, kept));
    moved.map_err(|error| {
        Error::Failed(format!("cannot keep its submodules in {}: {error}", kept.display()))
    })?;
    for repository in repositories(kept.to_owned()).await? {
        // Or git would refuse to open it, for lack of its files.
        let config =
            checkout.project_git().args(["config", "--file"]).arg(kept.join(repository).join("config"));
        config.args(["--unset", "core.worktree"]).answer().await?;
    }
    Ok(())
}

/// The git folders below one, relative to it.
async fn repositories(modules: PathBuf) -> Result<Vec<PathBuf>, Error> {
    blocking(move || {
        let walk = WalkBuilder::new(&modules).standard_filters(false).build().flatten();
        let found =
            walk.filter(|it| it.file_name() == "HEAD" && it.path().with_file_name("objects").is_dir());
        Ok(found
            .filter_map(|head| Some(head.path().parent()?.strip_prefix(&modules).ok()?.to_owned()))
            .collect())
    })
    .await
}

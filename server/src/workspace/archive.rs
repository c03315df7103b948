//! Ends a task. What would be lost is named first, no commit is ever lost, and its history stays.

use std::fs;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use overpane_shared::pane::Status;
use overpane_shared::workspace::{Entry, Losses, Task, TaskDetails};

use super::{Checkout, Error, Workspace, blocking};
use crate::store::TaskRecord;
use crate::{clock, secrets};

impl Workspace {
    /// Of an archived task too.
    pub async fn task_details(&self, name: &str) -> Result<TaskDetails, Error> {
        let id = self.state().find_task(name)?.id;
        self.measure(id).await;
        let mut history = self.panes.store.history(id).await?;
        let task = {
            let state = self.state();
            state.task(state.find_task(name)?)
        };
        if task.archived_at.is_none() {
            history.extend(self.turns(id).await?);
        }
        history.sort_by(|first, second| first.at.cmp(&second.at));
        Ok(TaskDetails { task, history })
    }

    pub async fn losses(&self, checkout: &Checkout) -> Result<Losses, Error> {
        if !checkout.task.worktree {
            let why = "this is the project's own folder, which is never archived. Remove the project instead";
            return Err(Error::Conflict(why.to_owned()));
        }
        let panes = self.panes.in_task(checkout.task.id).into_iter().map(|pane| pane.info());
        let running = panes.filter(|pane| pane.status == Status::Running).map(|pane| pane.name).collect();
        let mut losses = Losses { running, ..Losses::default() };
        if checkout.root.is_dir() {
            let status =
                ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignored"];
            let depth = checkout.caution().unwrap_or("--ignore-submodules=none");
            for line in checkout.git().args(status).arg(depth).fields().await? {
                match line.split_at_checked(3) {
                    Some(("!! ", path)) => losses.ignored.push(path.to_owned()),
                    Some((_, path)) => losses.uncommitted.push(path.to_owned()),
                    None => {}
                }
            }
            losses.ignored = not_borrowed(checkout, losses.ignored).await?;
            losses.uncommitted.extend(unseen_repositories(checkout).await?);
            let log =
                checkout.git().args(["log", "--format=%h %s", "--no-show-signature", "-z", "HEAD", "--not"]);
            let base = checkout.base_commit().await?.unwrap_or_else(|| "main-worktree/HEAD".to_owned());
            losses.unmerged = log.args([&base, "--"]).fields().await?;
            losses.branch = match checkout.branch().await? {
                None if !losses.unmerged.is_empty() => Some(format!("archived-task-{}", checkout.task.id)),
                branch => branch,
            };
        }
        let named = (&losses.uncommitted, &losses.ignored, &losses.unmerged, &losses.running);
        losses.digest = secrets::hash(&format!("{named:?}"));
        Ok(losses)
    }

    /// `accepted` must be the digest of the losses as they are. With nothing weighty at stake it may be left out.
    pub async fn archive(&self, name: &str, accepted: Option<&str>, by: &str) -> Result<Task, Error> {
        let _changing = self.changing.lock().await;
        let checkout = self.checkout(name).await?;
        let (id, before) = (checkout.task.id, self.losses(&checkout).await?);
        if accepted.map_or(before.is_weighty(), |digest| digest != before.digest) {
            return Err(Error::Conflict(format!("not archived. {}", before.sentences().join(" "))));
        }
        for pane in self.panes.in_task(id) {
            pane.end().await?;
        }
        let losses = self.losses(&checkout).await?;
        if let Some(new) = losses.uncommitted.iter().find(|path| !before.uncommitted.contains(path)) {
            let why = format!("not archived: {new} changed while its programs were being ended. Look again");
            return Err(Error::Conflict(why));
        }
        let record = self.state().find_task(&id.to_string())?.clone();
        let mut told = vec!["Archived".to_owned()];
        if let Some(branch) = losses.branch.as_ref().filter(|_| !losses.unmerged.is_empty()) {
            if checkout.branch().await?.is_none() {
                checkout.git().args(["branch", "--", branch]).run().await?;
            }
            told.push(format!("Its unmerged commits stay on {branch}"));
        }
        if !losses.uncommitted.is_empty() {
            told.push(format!("Uncommitted files that went with it: {}", losses.uncommitted.len()));
        }
        if let Some(kept) = remove_worktree(&checkout).await? {
            told.push(format!(
                "Its submodules had commits that no remote has. They are kept in {}",
                kept.display()
            ));
        }
        if let Some(branch) = losses.branch.filter(|branch| Some(branch) == record.made_branch.as_ref())
            && losses.unmerged.is_empty()
        {
            // It stays if another worktree has it now.
            let _ = checkout.project_git().args(["branch", "-D", "--", &branch]).run().await;
        }
        let mut history = self.turns(id).await?;
        history.push(Entry { at: clock::now(), by: by.to_owned(), text: told.join(". ") });
        self.panes.store.add_history(id, history).await?;
        let record = TaskRecord { archived_at: Some(clock::now()), ..record };
        self.save(None, Some(record.clone())).await?;
        Ok(self.state().task(&record))
    }

    /// The prompts and answers of a task's panes. They go with a pane, so an archived task has a copy.
    async fn turns(&self, task: u32) -> Result<Vec<Entry>, Error> {
        let mut entries = Vec::new();
        for pane in self.panes.in_task(task) {
            let name = pane.info().name;
            for turn in self.panes.store.turns(pane.id, String::new()).await? {
                let ended = turn.ended_at.unwrap_or_else(|| turn.began_at.clone());
                entries.extend(turn.prompt.map(|text| Entry {
                    at: turn.began_at,
                    by: format!("to {name}"),
                    text,
                }));
                entries.extend(turn.answer.map(|text| Entry { at: ended, by: name.clone(), text }));
            }
        }
        Ok(entries)
    }
}

/// Repositories in the worktree that `git status` calls clean, although work may go with them.
async fn unseen_repositories(checkout: &Checkout) -> Result<Vec<String>, Error> {
    let entries = checkout.git().args(["ls-files", "--stage", "-z"]).fields().await?;
    let paths = entries.iter().filter_map(|entry| Some(entry.strip_prefix("160000 ")?.split_once('\t')?.1));
    let unseen = paths.filter_map(|path| match checkout.root.join(path).join(".git") {
        own if own.is_dir() => Some(format!("{path} (a repository, with all its commits)")),
        own if own.exists() && checkout.was_sandboxed => {
            Some(format!("{path} (any uncommitted change in it)"))
        }
        _ => None,
    });
    Ok(unseen.collect())
}

async fn not_borrowed(checkout: &Checkout, mut paths: Vec<String>) -> Result<Vec<String>, Error> {
    let (root, project_root) = (checkout.root.clone(), checkout.project_root.clone());
    blocking(move || {
        paths.retain(|path| !is_borrowed(&root.join(path), &project_root.join(path)));
        Ok(paths)
    })
    .await
}

/// A link, or a copy that is still the same as the project's file.
fn is_borrowed(own: &Path, original: &Path) -> bool {
    let small = |file: &Path| {
        fs::metadata(file).ok().filter(|it| it.is_file() && it.len() < 1 << 20).map(|_| fs::read(file).ok())
    };
    own.is_symlink() || small(own).flatten().is_some_and(|bytes| Some(bytes) == small(original).flatten())
}

/// Git keeps a worktree's submodules with it, and deletes them with it. Says where they are instead, if they
/// hold commits of their own.
async fn remove_worktree(checkout: &Checkout) -> Result<Option<PathBuf>, Error> {
    let remove = checkout.project_git().args(["worktree", "remove", "--force", "--", &checkout.task.path]);
    if !checkout.root.is_dir() {
        // Git's record of the worktree holds its submodules, and its HEAD. `git worktree prune` is the user's to run.
        return Ok(None);
    }
    let (own, shared) = checkout.git_folders().await?;
    let (modules, kept) = (own.join("modules"), shared.join(format!("overpane/task-{}", checkout.task.id)));
    let repositories = repositories(modules.clone()).await?;
    let mut has_own = false;
    for repository in &repositories {
        let git = checkout.git().env("GIT_DIR", modules.join(repository)).env("GIT_WORK_TREE", ".");
        has_own |=
            !git.args(["rev-list", "-1", "--all", "--reflog", "--not", "--remotes"]).text().await?.is_empty();
    }
    if has_own {
        let moved = fs::create_dir_all(shared.join("overpane")).and_then(|()| fs::rename(&modules, &kept));
        moved.map_err(|error| {
            Error::Failed(format!("cannot keep its submodules in {}: {error}", kept.display()))
        })?;
    }
    if let Err(error) = remove.run().await {
        let _ = has_own.then(|| fs::rename(&kept, &modules));
        return Err(error);
    }
    for repository in repositories.iter().filter(|_| has_own) {
        // Or git would refuse to open it, for lack of its files.
        let config =
            checkout.project_git().args(["config", "--file"]).arg(kept.join(repository).join("config"));
        config.args(["--unset", "core.worktree"]).answer().await?;
    }
    let _ = checkout.root.parent().map(fs::remove_dir);
    Ok(has_own.then_some(kept))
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

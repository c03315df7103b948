//! Says what archiving a task would do, or why it cannot be done, and touches nothing.

use std::fs;
use std::path::{Path, PathBuf};

use overpane_base::secrets;
use overpane_shared::agent::AgentState;
use overpane_shared::pane::{Pane, Status};
use overpane_shared::pulls::State;
use overpane_shared::workspace::Losses;

use crate::checkout::git_folder;
use crate::checkpoints::scan::{MOST_FILES, Reach, Scan};
use crate::checkpoints::snapshot::{TOO_LARGE_TO_ARCHIVE, past_the_limit};
use crate::{Checkout, Error, Workspace, blocking, condition, named, worktrees};

/// A task as archiving finds it, however damaged.
#[derive(Default)]
pub(super) struct Survey {
    pub losses: Losses,
    /// Whether its folder is there.
    pub has_folder: bool,
    /// Where its repository keeps its HEAD and index.
    pub git_folder: Option<PathBuf>,
    pub head: Option<String>,
    /// The one that is checked out.
    pub branch: Option<String>,
    /// Each file that differs from `head`.
    pub changed: Vec<String>,
    /// The base has its commits themselves, and not only a squash of them.
    pub is_in_base: bool,
}

impl Workspace {
    pub async fn losses(&self, checkout: &Checkout) -> Result<Losses, Error> {
        Ok(self.survey(checkout).await?.losses)
    }

    pub(super) async fn survey(&self, checkout: &Checkout) -> Result<Survey, Error> {
        if !checkout.task.worktree {
            let why = "this is the project's own folder, which is never archived. Remove the project instead";
            return Err(Error::Conflict(why.to_owned()));
        }
        let has_folder = checkout.root.symlink_metadata().is_ok_and(|found| found.is_dir());
        let git_folder =
            shared_folder(checkout).await.and_then(|it| worktrees::git_folder_of(&it, &checkout.root));
        let mut survey = Survey { has_folder, git_folder, ..Survey::default() };
        if let Some(reason) = survey.git_folder.as_ref().and_then(|own| worktrees::line(own, "locked")) {
            let reason = if reason.is_empty() { reason } else { format!(" ({reason})") };
            let (path, advice) = (&checkout.task.path, "Unlock it with `git worktree unlock`");
            return Err(Error::Conflict(format!(
                "not archived: the worktree {path} is locked{reason}. {advice}"
            )));
        }
        let panes = self.panes.in_task(checkout.task.id).into_iter();
        for pane in panes.filter(|pane| pane.status == Status::Running) {
            survey.losses.busy.extend((!is_idle_agent(&pane)).then(|| pane.name.clone()));
            survey.losses.running.push(pane.name);
        }
        self.survey_commits(checkout, &mut survey).await?;
        if has_folder {
            let scan = self.survey_files(checkout, &mut survey).await?;
            self.refuse_worktrees_within(checkout, &scan).await?;
        }
        let Losses { ignored, lost, unmerged, running, warnings, .. } = &survey.losses;
        // Whether an agent is at work matters only where that alone needs a person's consent.
        let seen = (&survey.changed, ignored, lost, unmerged, running, warnings, survey.losses.is_weighty());
        survey.losses.digest = secrets::hash(&format!("{seen:?}"));
        Ok(survey)
    }

    /// From the project's side, which works with the task's folder gone too.
    async fn survey_commits(&self, checkout: &Checkout, survey: &mut Survey) -> Result<(), Error> {
        let project = self.beside(checkout, &checkout.project_root);
        if let Some(own) = &survey.git_folder {
            let git = || project.git().env("GIT_DIR", own);
            survey.head = git().args(["rev-parse", "--verify", "--quiet", "HEAD^{commit}"]).answer().await?;
            let name = git().args(["symbolic-ref", "--quiet", "HEAD"]).answer().await?;
            survey.branch = name.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned()));
        } else if let Some(made) = self.made_branch(checkout).filter(|_| project.is_repository()) {
            survey.head = project.resolve(&format!("refs/heads/{made}")).await?;
            survey.branch = survey.head.as_ref().map(|_| made);
        }
        let Some(head) = &survey.head else { return Ok(()) };
        let mut merged = project.merged_tips().await?;
        if merged.is_empty() {
            merged.extend(project.resolve("HEAD").await?);
        }
        // The base may not have been fetched since, and after a squash it never gets these commits.
        if let Some(pull) = checkout.task.pull_request.as_ref().filter(|pull| pull.state == State::Merged) {
            merged.extend(project.resolve(&pull.head).await?.filter(|_| !merged.is_empty()));
        }
        let log = project.git().args(["log", "--format=%h %s", "--no-show-signature", "-z", head, "--not"]);
        match log.args(&merged).arg("--").fields().await {
            Ok(unmerged) => survey.losses.unmerged = unmerged,
            Err(error) => survey.losses.warnings.push(format!("Its commits cannot be listed ({error})")),
        }
        survey.is_in_base = match merged.first() {
            Some(base) => project.is_ancestor(head, base).await?,
            None => false,
        };
        survey.losses.branch = match &survey.branch {
            None if !survey.is_in_base => Some(self.branch_for_detached(&project, head).await?),
            branch => branch.clone(),
        };
        Ok(())
    }

    /// One that is free, or at that commit already.
    async fn branch_for_detached(&self, project: &Checkout, head: &str) -> Result<String, Error> {
        for name in crate::names::numbered(&format!("archived-task-{}", project.task.id)) {
            if project.resolve(&format!("refs/heads/{name}")).await?.is_none_or(|commit| commit == head) {
                return Ok(name);
            }
        }
        Ok(String::new())
    }

    async fn survey_files(&self, checkout: &Checkout, survey: &mut Survey) -> Result<Scan, Error> {
        if let Err(error) = read_status(checkout, survey).await {
            let words = "git cannot tell what has changed in it, so all its files are kept";
            survey.losses.warnings.push(format!("{words} ({error})"));
        }
        let (root, project_root) = (self.root(checkout).await?, checkout.project_root.clone());
        let mut losses = std::mem::take(&mut survey.losses);
        let (losses, scan) = blocking(move || {
            let mut scan = root.scan([Path::new("")], Reach::Archive);
            // What git does not ignore is kept wherever it is.
            let is_ignored =
                |folder: &&PathBuf| losses.ignored.iter().any(|ignored| folder.starts_with(ignored));
            losses.rebuilt =
                scan.rebuilt.iter().filter(is_ignored).map(|it| format!("{}/", it.display())).collect();
            losses.rebuilt.sort();
            losses.ignored.retain(|path| {
                !losses.rebuilt.contains(path)
                    && !is_borrowed(&root.path.join(path), &project_root.join(path))
            });
            let too_large =
                past_the_limit(&mut scan.files).into_iter().map(|file| (file.path, TOO_LARGE_TO_ARCHIVE));
            let unreadable = scan.unreadable.iter().map(|path| (path.clone(), "it cannot be read"));
            losses.lost = too_large
                .chain(unreadable)
                .map(|(path, why)| format!("{} ({why})", path.display()))
                .collect();
            losses.lost.extend(
                scan.is_cut_short.then(|| format!("ignored files past the first {MOST_FILES} files")),
            );
            Ok((losses, scan))
        })
        .await?;
        survey.losses = losses;
        Ok(scan)
    }

    async fn refuse_worktrees_within(&self, checkout: &Checkout, scan: &Scan) -> Result<(), Error> {
        let listed = worktrees::of(checkout.project_git()).await.unwrap_or_default();
        let mut within: Vec<PathBuf> = listed.into_iter().map(|listed| listed.path.into()).collect();
        within.extend(self.state().open_tasks().map(|task| PathBuf::from(&task.path)));
        within.extend(scan.worktrees.iter().map(|path| checkout.root.join(path)));
        within.retain(|path| path.starts_with(&checkout.root) && *path != checkout.root && path.exists());
        within.sort();
        within.dedup();
        if within.is_empty() {
            return Ok(());
        }
        let describe =
            |path: &PathBuf| match self.state().open_tasks().find(|task| Path::new(&task.path) == path) {
                Some(task) => format!("the task {} ({})", task.name, task.path),
                None => format!("the worktree {}", path.display()),
            };
        let names = named(within.iter().map(describe));
        Err(Error::Conflict(format!("not archived: its folder holds {names}. Archive or move that first")))
    }

    fn made_branch(&self, checkout: &Checkout) -> Option<String> {
        self.state().tasks.get(&checkout.task.id)?.made_branch.clone()
    }
}

/// The git folder that all the project's worktrees share, if it is there.
pub(super) async fn shared_folder(checkout: &Checkout) -> Option<PathBuf> {
    let is_there = overpane_base::files::is_checkout(&checkout.project_root);
    git_folder(checkout.project_git(), "--git-common-dir").await.ok().filter(|_| is_there)
}

/// Ending it interrupts nothing.
fn is_idle_agent(pane: &Pane) -> bool {
    let is_at_rest = |state| matches!(state, AgentState::Ready | AgentState::Done | AgentState::Failed);
    let is_idle = pane.agent.as_ref().is_some_and(|agent| {
        is_at_rest(agent.state) && agent.activity.subagents.iter().all(|subagent| is_at_rest(subagent.state))
    });
    is_idle && pane.guests.iter().all(|guest| is_at_rest(guest.state)) && pane.queue.prompts.is_empty()
}

async fn read_status(checkout: &Checkout, survey: &mut Survey) -> Result<(), Error> {
    let losses = &mut survey.losses;
    if let Some(what) = condition::of(checkout).await?.underway() {
        losses
            .warnings
            .push(format!("A {what} is under way. Its files are kept, but it may have to be begun again"));
    }
    let depth = checkout.caution().unwrap_or("--ignore-submodules=none");
    let status = || checkout.git().args(["status", "--porcelain", "-z", "--no-renames", depth]);
    for line in status().args(["--untracked-files=normal", "--ignored"]).fields().await? {
        match line.split_at_checked(3) {
            Some(("!! ", path)) => losses.ignored.push(path.to_owned()),
            Some((_, path)) => losses.uncommitted.push(path.to_owned()),
            None => {}
        }
    }
    let all = status().arg("--untracked-files=all").fields().await?;
    survey.changed = all.iter().filter_map(|line| Some(line.get(3..)?.to_owned())).collect();
    Ok(())
}

/// A link, or a copy that is still the same as the project's file.
fn is_borrowed(own: &Path, original: &Path) -> bool {
    let small = |file: &Path| {
        fs::metadata(file).ok().filter(|it| it.is_file() && it.len() < 1 << 20).map(|_| fs::read(file).ok())
    };
    own.is_symlink() || small(own).flatten().is_some_and(|bytes| Some(bytes) == small(original).flatten())
}

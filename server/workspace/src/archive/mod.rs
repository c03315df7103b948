//! Ends a task. Its files are kept in a checkpoint, no commit is ever lost, and its history stays.
//!
//! The task is stored as archived before its folder goes, and the folder goes in one rename. So after a crash it is
//! either whole and open, or gone and archived.

mod losses;
mod modules;
mod processes;
mod unarchive;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{fs, io};

use futures_util::future::try_join_all;
use losses::{Survey, shared_folder};
use overpane_base::beneath::Folder;
use overpane_base::clock;
use overpane_shared::checkpoints::DAYS_KEPT;
use overpane_shared::review::counted;
use overpane_shared::workspace::{Entry, Task, TaskId};
use overpane_store::{Archived, TaskRecord};

use super::checkpoints::expiry::LIFE_MS;
use super::review::submodules;
use super::{Checkout, Error, Workspace, blocking, worktrees};

impl Workspace {
    /// `accepted` must be the digest of the losses as they are. With nothing weighty at stake it may be left out.
    pub async fn archive(&self, task: TaskId, accepted: Option<&str>, by: &str) -> Result<Task, Error> {
        // The turns that it ends would each start a check.
        let _unchecked = self.checking.of(task).lock_owned().await;
        let checkout = self.follow_lost_base(self.queued(task, "an archiving").await?).await?;
        let before = self.survey(&checkout).await?.losses;
        if accepted.map_or(before.is_weighty(), |digest| digest != before.digest) {
            let why = if accepted.is_some() { ", since this has changed" } else { "" };
            return Err(Error::Conflict(format!("not archived{why}. {}", before.sentences().join(" "))));
        }
        self.end_programs(&checkout).await?;
        checkout.take_from_sandbox().await;
        self.catch_up_with_turns(task).await;
        let survey = self.survey(&checkout).await?;
        if let Some(new) = survey.losses.lost.iter().find(|lost| !before.lost.contains(lost)) {
            return Err(Error::Conflict(format!(
                "not archived: while its programs were ended, {new} appeared. Look again"
            )));
        }
        let (archived, mut told) = self.keep_everything(&checkout, &survey, by).await?;
        let made = checkout.made_in_sandbox().await;
        if !made.is_empty() {
            told.push(format!("What else was made in its sandbox stays as {}", super::named(&made)));
        }
        let mut history = self.prompts_and_answers(task).await?;
        let mark =
            |task: &mut TaskRecord| (task.archived_at, task.archived) = (Some(clock::now()), Some(archived));
        self.update_task(task, mark).await?;
        if let Err(error) =
            survey.has_folder.then(|| fs::rename(&checkout.root, doomed(&checkout))).transpose()
        {
            self.update_task(task, reopen).await?;
            return Err(Error::Conflict(format!(
                "not archived: {} cannot be removed: {error}",
                checkout.task.path
            )));
        }
        history.push(Entry { at: clock::now(), by: by.to_owned(), text: told.join(". ") });
        let noted = self.store.add_history(task, history).await;
        let task = self.finish_archiving(&checkout).await?;
        noted.map(|()| task).map_err(Error::from)
    }

    /// For the server's start.
    pub(super) async fn settle_unfinished_archives(&self) {
        let is_unfinished = |task: &&TaskRecord| task.archived.as_ref().is_some_and(|it| it.is_unfinished);
        let unfinished: Vec<TaskRecord> =
            self.state().tasks.values().filter(is_unfinished).cloned().collect();
        for record in unfinished {
            let settled = async {
                let mut checkout = self.checkout_of(&record).await?;
                checkout.hold = Some(self.hold(&checkout, true, "an archiving").await?);
                match checkout.root.symlink_metadata().is_ok_and(|found| found.is_dir()) {
                    true if record.archived.as_ref().is_some_and(|it| it.is_returning) => {
                        self.unpack_task(&record, checkout).await
                    }
                    true => self.update_task(record.id, reopen).await,
                    false => self.finish_archiving(&checkout).await,
                }
            };
            if let Err(error) = settled.await {
                tracing::error!("the archiving of {} is left unfinished: {error}", record.name);
            }
        }
    }

    /// Lets go of what was kept beside the checkpoints of tasks that can no longer come back.
    pub(super) async fn expire_archives(&self) {
        let has_spare = |task: &&TaskRecord| task.archived.as_ref().is_some_and(|it| it.has_spare_modules);
        let all: Vec<TaskRecord> = self.state().tasks.values().filter(has_spare).cloned().collect();
        for record in all.iter().filter(|record| kept_until(record).is_none()) {
            if let Ok(checkout) = self.checkout_of(record).await
                && let Some(shared) = shared_folder(&checkout).await
                && remove_all(modules::kept_at(&shared, record.id)).await.is_ok()
            {
                let _ = self.update_task(record.id, |task| task.archived = None).await;
            }
        }
    }

    async fn end_programs(&self, checkout: &Checkout) -> Result<(), Error> {
        let panes = self.panes.in_task(checkout.task.id);
        let owner = processes::Owner::of(checkout, panes.clone());
        // While the panes still run, their descendants are known whatever they have done to their variables.
        let (owner, descendants) =
            blocking(move || Ok((owner.find(&[]), owner))).await.map(|(found, owner)| (owner, found))?;
        try_join_all(panes.iter().map(|pane| self.panes.end(pane.id))).await?;
        blocking(move || owner.end_all(descendants)).await
    }

    /// Gives what brings the task back, and the sentences for its history.
    async fn keep_everything(
        &self,
        checkout: &Checkout,
        survey: &Survey,
        by: &str,
    ) -> Result<(Archived, Vec<String>), Error> {
        let (losses, mut told) = (&survey.losses, vec!["Archived".to_owned()]);
        let (head, branch) = (survey.head.clone(), survey.branch.clone());
        let mut archived = Archived { head, branch, is_unfinished: true, ..Archived::default() };
        if survey.has_folder {
            let checkpoint = self.keep_folder(checkout, by, survey.changed.clone()).await?;
            if let Some(lost) = checkpoint.left_out.first().filter(|_| losses.lost.is_empty()) {
                return Err(Error::Conflict(format!("not archived: {lost} could not be kept")));
            }
            (archived.checkpoint, archived.marked) = (Some(checkpoint.id), marked_entries(checkout).await);
            told.push(format!("Its files are kept for {DAYS_KEPT} days"));
            told.extend(
                (!losses.lost.is_empty())
                    .then(|| format!("{} could not be kept", counted(losses.lost.len(), "file"))),
            );
        }
        if let (Some(branch), Some(head), false) = (&losses.branch, &survey.head, survey.is_in_base) {
            if survey.branch.is_none() {
                checkout
                    .project_git()
                    .args(["update-ref", &format!("refs/heads/{branch}"), head])
                    .run()
                    .await?;
            }
            let kind = if losses.unmerged.is_empty() { "squashed" } else { "unmerged" };
            told.push(format!("Its {kind} commits stay on {branch}"));
        }
        if let Some(head) = survey.head.as_ref().filter(|_| losses.unmerged.is_empty()) {
            // A branch with no commit of its own has not been merged, but its base is as good.
            self.pass_base_on(checkout.task.id, survey.branch.as_deref()).await?;
            if checkout.is_repository() {
                let _ = submodules::share_commits(checkout, head, &checkout.project_root).await;
            }
        }
        let modules = survey.git_folder.as_ref().map(|own| own.join("modules")).filter(|it| it.is_dir());
        if let Some((modules, shared)) = modules.zip(shared_folder(checkout).await) {
            archived.has_spare_modules = !modules::have_own_commits(checkout, &modules).await?;
            let kept = modules::kept_at(&shared, checkout.task.id);
            let words =
                format!("Its submodules had commits that no remote has. They are kept in {}", kept.display());
            told.extend((!archived.has_spare_modules).then_some(words));
        }
        Ok((archived, told))
    }

    /// All that follows the rename of its folder. It can be done twice.
    async fn finish_archiving(&self, checkout: &Checkout) -> Result<Task, Error> {
        let record = self.state().find_task(&checkout.task.id.to_string())?.clone();
        if let Some(shared) = shared_folder(checkout).await {
            if let Some(own) = worktrees::git_folder_of(&shared, &checkout.root) {
                let (modules, kept) = (own.join("modules"), modules::kept_at(&shared, record.id));
                if fs::remove_dir(&modules).is_err() && modules.is_dir() {
                    modules::set_aside(checkout, &modules, &kept).await?;
                }
                // That is all that `git worktree remove` would do by now, and it needs nothing to be sound.
                remove_all(own).await?;
            }
            self.delete_merged_branch(checkout, &record).await?;
        }
        let removed = remove_all(doomed(checkout)).await;
        let _ = checkout.root.parent().map(fs::remove_dir);
        if let Err(error) = removed {
            self.note(record.id, "overpane", format!("Some of its files are left: {error}")).await;
        }
        let finish = |task: &mut TaskRecord| {
            task.archived.iter_mut().for_each(|it| (it.is_unfinished, it.is_returning) = (false, false));
        };
        self.update_task(record.id, finish).await
    }

    /// Only one that was made for the task, and whose commits the base has.
    async fn delete_merged_branch(&self, checkout: &Checkout, record: &TaskRecord) -> Result<(), Error> {
        let project = self.beside(checkout, &checkout.project_root);
        let was_checked_out =
            |made: &&String| record.archived.as_ref().is_some_and(|it| it.branch.as_ref() == Some(made));
        if let Some(branch) = record.made_branch.as_ref().filter(was_checked_out)
            && let Some(base) = project.base_commit().await?
            && project.is_ancestor(&format!("refs/heads/{branch}"), &base).await?
        {
            // It stays if another worktree has it now.
            let _ = project.git().args(["branch", "-D", "--", branch]).run().await;
        }
        Ok(())
    }
}

/// `None` once that has passed, and for a task of which nothing was kept.
pub(super) fn kept_until(record: &TaskRecord) -> Option<String> {
    let end = clock::parse(record.archived_at.as_ref()?)? + LIFE_MS;
    let has_something =
        record.archived.as_ref().is_some_and(|it| it.checkpoint.is_some() || it.head.is_some());
    (has_something && end > clock::millis()).then(|| clock::text(end))
}

fn reopen(task: &mut TaskRecord) {
    (task.archived_at, task.archived) = (None, None);
}

/// Where the task's folder is while it is being deleted.
fn doomed(checkout: &Checkout) -> PathBuf {
    let name = checkout.root.file_name().unwrap_or_default().to_string_lossy();
    checkout.root.with_file_name(format!(".{name}.archived-{}", checkout.task.id))
}

/// The files whose changes git was told to overlook.
async fn marked_entries(checkout: &Checkout) -> BTreeMap<String, Vec<String>> {
    let mut marked = BTreeMap::<String, Vec<String>>::new();
    let entries = checkout.git().args(["ls-files", "-v", "-z"]).fields().await.unwrap_or_default();
    for (tag, path) in
        entries.iter().filter(|_| checkout.is_repository()).filter_map(|entry| entry.split_once(' '))
    {
        let options = [("Ss", "--skip-worktree"), ("hs", "--assume-unchanged")];
        // What a sparse checkout leaves out is marked too, and is not there.
        for (_, option) in
            options.iter().filter(|(tags, _)| tags.contains(tag) && checkout.root.join(path).exists())
        {
            marked.entry((*option).to_owned()).or_default().push(path.to_owned());
        }
    }
    marked
}

/// What is gone already is no error.
async fn remove_all(path: PathBuf) -> Result<(), Error> {
    let remove = |path: &Path| -> io::Result<()> {
        let (above, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::InvalidInput)?;
        Folder::open(above)?.place(name.as_ref())?.remove_all()
    };
    blocking(move || match remove(&path) {
        Err(error) if path.exists() => {
            Err(Error::Failed(format!("cannot remove {}: {error}", path.display())))
        }
        _ => Ok(()),
    })
    .await
}

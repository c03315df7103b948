//! Brings an archived task back in its old folder, with its id, notes and history.

use std::fs;

use overpane_shared::checkpoints::DAYS_KEPT;
use overpane_shared::workspace::Task;
use overpane_store::TaskRecord;

use super::losses::shared_folder;
use super::{kept_until, modules, reopen};
use crate::checkout::git_folder;
use crate::names::numbered;
use crate::review::nul_ended;
use crate::tasks::add_worktree;
use crate::{Checkout, Error, Workspace, provision, worktrees};

impl Workspace {
    /// By id, or else the last of that name to be archived.
    pub async fn unarchive(&self, name: &str, by: &str) -> Result<Task, Error> {
        let record = self.archived_task(name)?;
        let mut checkout = self.checkout_of(&record).await?;
        checkout.hold = Some(self.hold(&checkout, true, "the return of a task").await?);
        let (record, path) = (self.archived_task(&record.id.to_string())?, &record.path);
        let Some(archived) = record.archived.clone().filter(|_| kept_until(&record).is_some()) else {
            let why = format!("files are kept for {DAYS_KEPT} days, and none of {} are", record.name);
            return Err(Error::Conflict(format!("{why}. Start a new task on its branch")));
        };
        let is_taken = fs::read_dir(path)
            .map_or(checkout.root.symlink_metadata().is_ok(), |mut all| all.next().is_some());
        if archived.is_returning && is_taken {
            return self.unpack_task(&record, checkout).await;
        }
        if is_taken || self.state().open_tasks().any(|task| task.path == *path) {
            return Err(Error::Conflict(format!("something else is in {path} now. Move that away first")));
        }
        let project = self.beside(&checkout, &checkout.project_root);
        let head = match archived.head.as_ref().filter(|_| project.is_repository()) {
            Some(head) => project.resolve(head).await?,
            None => None,
        };
        if head.is_none() && archived.checkpoint.is_none() {
            return Err(Error::Conflict(format!(
                "the last commit of {} is gone, and so was its folder",
                record.name
            )));
        }
        let set = |value: bool| {
            move |task: &mut TaskRecord| {
                task.archived.iter_mut().for_each(|it| (it.is_unfinished, it.is_returning) = (value, value))
            }
        };
        self.update_task(record.id, set(true)).await?;
        let told = match self.make_folder(&record, &project, head.as_deref()).await {
            Ok(told) => told,
            Err(error) => return self.update_task(record.id, set(false)).await.and(Err(error)),
        };
        let task = self.unpack_task(&record, checkout).await?;
        self.note(task.id, by, format!("Brought back{told}")).await;
        Ok(task)
    }

    /// All that follows the making of its worktree. It can be done twice.
    pub(super) async fn unpack_task(&self, record: &TaskRecord, checkout: Checkout) -> Result<Task, Error> {
        let archived = record.archived.clone().unwrap_or_default();
        if let Some(shared) = shared_folder(&checkout).await.filter(|_| worktrees::is_linked(&checkout.root))
        {
            let (kept, own) =
                (modules::kept_at(&shared, record.id), git_folder(checkout.git(), "--git-dir").await?);
            if kept.exists() {
                let moved = fs::rename(&kept, own.join("modules"));
                moved.map_err(|error| {
                    Error::Failed(format!("cannot move {} back: {error}", kept.display()))
                })?;
            }
        }
        if let Some(checkpoint) = archived.checkpoint {
            self.unpack(&checkout, checkpoint).await?;
        }
        if worktrees::is_linked(&checkout.root) {
            let copies = self.project(&record.project.to_string())?.settings.copy;
            provision::provide(&checkout, if archived.checkpoint.is_none() { copies } else { Vec::new() })
                .await?;
            for (option, paths) in &archived.marked {
                let names = nul_ended(paths.iter().map(String::as_str));
                checkout.git().args(["update-index", option, "-z", "--stdin"]).input(names).answer().await?;
            }
        }
        let is_free = |name: &String| {
            self.state().open_tasks().all(|task| task.project != record.project || task.name != *name)
        };
        let (name, port) =
            (numbered(&record.name).find(is_free).unwrap_or_default(), self.free_port(record.port));
        let open = |task: &mut TaskRecord| {
            reopen(task);
            (task.name, task.port) = (name, port);
        };
        self.update_task(record.id, open).await
    }

    /// At the commit that it had. Says on which branch, as the end of a sentence.
    async fn make_folder(
        &self,
        record: &TaskRecord,
        project: &Checkout,
        head: Option<&str>,
    ) -> Result<String, Error> {
        let path = &record.path;
        let Some(head) = head else {
            fs::create_dir_all(path)
                .map_err(|error| Error::Failed(format!("cannot create {path}: {error}")))?;
            return Ok(" as plain files, since git no longer knows its commit".to_owned());
        };
        let Some(old) = record.archived.as_ref().and_then(|archived| archived.branch.as_ref()) else {
            let warning = add_worktree(project, path, &["--detach", "--", path, head]).await?;
            return self.update_task(record.id, |task| task.warning = warning).await.map(|_| String::new());
        };
        // On a branch that has moved on, its files would read as changes that take the new commits back.
        for branch in numbered(old) {
            let (arguments, is_new) = match project.resolve(&format!("refs/heads/{branch}")).await? {
                None => (vec!["--no-track", "-b", &branch, "--", path, head], true),
                Some(tip) if tip == head && worktrees::holder(self, project, &branch).await?.is_none() => {
                    (vec!["--", path, &branch], false)
                }
                Some(_) => continue,
            };
            let warning = add_worktree(project, path, &arguments).await?;
            let made = is_new.then(|| branch.clone()).or(record.made_branch.clone());
            let elsewhere =
                (branch != *old).then(|| format!("on {branch}, since {old} has moved on or is in use"));
            let told = elsewhere.iter().map(|elsewhere| format!("It is back {elsewhere}."));
            let warning = told.chain(warning).reduce(|first, second| format!("{first}\n{second}"));
            self.update_task(record.id, |task| (task.warning, task.made_branch) = (warning, made)).await?;
            return Ok(format!(" {}", elsewhere.unwrap_or(format!("on {branch}"))));
        }
        Ok(String::new())
    }

    fn archived_task(&self, name: &str) -> Result<TaskRecord, Error> {
        let state = self.state();
        let by_id = name.parse().ok().and_then(|id| state.tasks.get(&id));
        let archived = state.tasks.values().filter(|task| task.name == name && task.archived_at.is_some());
        let found = by_id
            .or(archived.max_by_key(|task| &task.archived_at))
            .map_or_else(|| state.find_task(name), Ok)?;
        match found.archived_at {
            Some(_) => Ok(found.clone()),
            None => Err(Error::Conflict(format!("the task {:?} is not archived", found.name))),
        }
    }
}

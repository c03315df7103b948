//! A task's folder, and the questions that are asked of its repository.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use overpane_base::environment::Environment;
use overpane_base::files;
use overpane_sandbox as sandbox;
use overpane_sandbox::tenancy::Tenancy;
use overpane_shared::workspace::{ProjectId, Task};
use overpane_store::{Squash, TaskRecord};

use super::git::Git;
use super::hold::Hold;
use super::{Error, Workspace};

pub const AGENT_FOLDERS: [&str; 8] =
    [".claude", ".codex", ".gemini", ".kimi-code", ".opencode", ".pi", ".qwen", ".agents"];

#[derive(Clone, Debug)]
pub struct Checkout {
    pub task: Task,
    pub root: PathBuf,
    pub project_root: PathBuf,
    /// The names at the root that are links to the project's own agent folders.
    pub links: Vec<String>,
    /// A sandbox could have put a repository in it, whose settings name programs for `git status` to run.
    pub was_sandboxed: bool,
    pub(super) tenancy: Tenancy,
    pub(super) login: Environment,
    pub(super) squash: Option<Squash>,
    /// Keeps others' changes waiting for as long as this checkout, or a copy of it, lives.
    pub(super) hold: Option<Arc<Hold>>,
}

impl Workspace {
    /// An open task, by id or by name.
    pub async fn checkout(&self, task: impl ToString) -> Result<Checkout, Error> {
        let record = self.state().find_task(&task.to_string())?.clone();
        if record.archived_at.is_some() {
            let advice = "`overpane task unarchive` brings it back";
            return Err(Error::Conflict(format!("the task {:?} is archived. {advice}", record.name)));
        }
        self.checkout_of(&record).await
    }

    /// Of an archived task too.
    pub(super) async fn checkout_of(&self, record: &TaskRecord) -> Result<Checkout, Error> {
        let login = self.login.get().await.clone();
        let state = self.state();
        let root = PathBuf::from(&record.path);
        let project_root = PathBuf::from(&state.find_project(&record.project.to_string())?.path);
        let is_link =
            |name: &&str| fs::read_link(root.join(name)).is_ok_and(|to| to == project_root.join(name));
        let links = AGENT_FOLDERS.into_iter().filter(is_link).map(str::to_owned).collect();
        let (was_sandboxed, squash) = (self.was_sandboxed(&root), record.squash.clone());
        Ok(Checkout {
            task: state.task(record),
            tenancy: Tenancy::of(&self.home, &root),
            root,
            project_root,
            links,
            was_sandboxed,
            login,
            squash,
            hold: None,
        })
    }

    /// Another checkout of the same repository, to which git commands can be given.
    pub(super) fn beside(&self, checkout: &Checkout, root: &Path) -> Checkout {
        let (was_sandboxed, tenancy) = (self.was_sandboxed(root), Tenancy::of(&self.home, root));
        Checkout { root: root.to_owned(), was_sandboxed, tenancy, ..checkout.clone() }
    }

    fn was_sandboxed(&self, root: &Path) -> bool {
        root.ancestors().any(|folder| sandbox::trace(&self.home, folder).exists())
    }

    /// A project's own folder.
    pub(super) async fn own_checkout(&self, project: ProjectId) -> Result<Checkout, Error> {
        let own = self
            .state()
            .open_tasks()
            .find(|task| task.project == project && !task.worktree)
            .map(|task| task.id);
        self.checkout(own.ok_or_else(|| Error::NotFound(format!("there is no project {project}")))?).await
    }
}

impl Checkout {
    pub fn git(&self) -> Git {
        self.git_in(&self.root)
    }

    /// In the project's own folder.
    pub fn project_git(&self) -> Git {
        self.git_in(&self.project_root)
    }

    pub fn git_in(&self, folder: &Path) -> Git {
        // Where `core.hooksPath` names a folder of the checkout, a fork's branch brings its own hooks.
        let no_hooks = self.task.unconfirmed.iter().flat_map(|_| ["-c", "core.hooksPath=/dev/null"]);
        let git = Git::in_environment(folder, &self.login).args(no_hooks);
        match self.hold.as_ref().and_then(|hold| hold.lock()) {
            Some(lock) => git.holding(lock),
            None => git,
        }
    }

    /// Takes out what its sandbox has committed a moment ago. The caller has the repository's turn. If it fails,
    /// the sandbox's pane says why.
    pub(super) async fn take_from_sandbox(&self) {
        let tenancy = self.tenancy.clone();
        if self.was_sandboxed {
            let _ = tokio::task::spawn_blocking(move || tenancy.settle(true)).await;
        }
    }

    /// The refs that keep the branches, tags and stashes of its sandboxes.
    pub(super) async fn made_in_sandbox(&self) -> Vec<String> {
        let folders = ["heads", "tags", "stashes"].map(|name| sandbox::repository::prefix(&self.root) + name);
        let listed =
            self.project_git().args(["for-each-ref", "--format=%(refname)"]).args(folders).text().await;
        listed.unwrap_or_default().lines().map(str::to_owned).collect()
    }

    pub(super) fn require_confirmed(&self) -> Result<(), Error> {
        self.task.unconfirmed.as_ref().map_or(Ok(()), |_| Err(crate::unconfirmed(&self.task.name)))
    }

    /// For what goes on with no need for others to wait.
    pub fn released(self) -> Self {
        Self { hold: None, ..self }
    }

    /// For each `status` and `diff`: it keeps git out of repositories that cannot be trusted.
    pub fn caution(&self) -> Option<&'static str> {
        self.was_sandboxed.then_some("--ignore-submodules=dirty")
    }

    /// False for a plain folder, even one that lies in another's repository.
    pub fn is_repository(&self) -> bool {
        files::is_checkout(&self.root)
    }

    /// `None` on a detached HEAD.
    pub async fn branch(&self) -> Result<Option<String>, Error> {
        let head = self.git().args(["symbolic-ref", "--quiet", "HEAD"]).answer().await?;
        Ok(head.map(|head| head.strip_prefix("refs/heads/").unwrap_or(&head).to_owned()))
    }

    /// The commit that a name stands for. A branch comes before a tag of the same name.
    pub async fn resolve(&self, name: &str) -> Result<Option<String>, Error> {
        for wanted in [format!("refs/heads/{name}^{{commit}}"), format!("{name}^{{commit}}")] {
            let git = self.git().args(["rev-parse", "--verify", "--quiet", "--end-of-options", &wanted]);
            if let Some(commit) = git.answer().await? {
                return Ok(Some(commit));
            }
        }
        Ok(None)
    }

    /// `None` if the task has no base, or that is gone.
    pub async fn base_commit(&self) -> Result<Option<String>, Error> {
        match &self.task.base {
            Some(base) => self.resolve(base).await,
            None => Ok(None),
        }
    }

    /// The commits whose work the base has: its own, and any that it took in as a squash. Empty with no base.
    pub async fn merged_tips(&self) -> Result<Vec<String>, Error> {
        let Some(base) = self.base_commit().await? else { return Ok(Vec::new()) };
        let squashed = match &self.squash {
            Some(Squash { tip, commit }) if self.is_ancestor(commit, &base).await? => {
                self.resolve(tip).await?
            }
            _ => None,
        };
        Ok([base].into_iter().chain(squashed).collect())
    }

    pub async fn is_ancestor(&self, older: &str, newer: &str) -> Result<bool, Error> {
        Ok(self.git().args(["merge-base", "--is-ancestor", older, newer]).answer().await?.is_some())
    }

    /// What the whole branch is compared with: where it left its base, else [`Self::head`].
    pub async fn fork_point(&self) -> Result<String, Error> {
        let tips = self.merged_tips().await?;
        if !tips.is_empty()
            && let Some(fork) = self.git().args(["merge-base", "HEAD"]).args(tips).answer().await?
        {
            return Ok(fork);
        }
        self.head().await
    }

    /// Its commit, or the empty tree before the first.
    pub async fn head(&self) -> Result<String, Error> {
        match self.git().args(["rev-parse", "--verify", "--quiet", "HEAD"]).answer().await? {
            Some(head) => Ok(head),
            None => self.git().args(["hash-object", "-t", "tree", "--stdin"]).text().await,
        }
    }

    /// The folder with this checkout's HEAD and index, and the one that all the repository's checkouts share.
    pub async fn git_folders(&self) -> Result<(PathBuf, PathBuf), Error> {
        Ok((git_folder(self.git(), "--git-dir").await?, git_folder(self.git(), "--git-common-dir").await?))
    }
}

/// `which` is `--git-dir` or `--git-common-dir`.
pub async fn git_folder(git: Git, which: &str) -> Result<PathBuf, Error> {
    Ok(git.args(["rev-parse", "--path-format=absolute", which]).text().await?.into())
}

/// In a plain folder, git would act on whatever repository lies around it.
pub(super) fn check(checkout: &Checkout) -> Result<(), Error> {
    let folder = checkout.root.display();
    match () {
        _ if checkout.is_repository() => Ok(()),
        _ if checkout.root.is_dir() => Err(Error::Conflict(format!("{folder} is not a git repository"))),
        _ => Err(Error::NotFound(format!("the folder {folder} is gone"))),
    }
}

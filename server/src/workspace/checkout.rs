//! A task's folder, and the questions that are asked of its repository.

use std::fs;
use std::path::PathBuf;

use overpane_shared::workspace::Task;

use super::git::Git;
use super::provision::AGENT_FOLDERS;
use super::{Error, Workspace};
use crate::panes::environment::Environment;
use crate::{files, sandbox};

#[derive(Clone, Debug)]
pub struct Checkout {
    pub task: Task,
    pub root: PathBuf,
    pub project_root: PathBuf,
    /// The names at the root that are links to the project's own agent folders.
    pub links: Vec<String>,
    /// A sandbox could have put a repository in it, whose settings name programs for `git status` to run.
    pub was_sandboxed: bool,
    pub(super) login: Environment,
}

/// A line of `git worktree list`.
pub struct Listed {
    pub path: String,
    pub branch: Option<String>,
}

impl Workspace {
    /// An open task, by id or by name.
    pub async fn checkout(&self, task: impl ToString) -> Result<Checkout, Error> {
        let login = self.panes.login.get().await.clone();
        let state = self.state();
        let record = state.find_task(&task.to_string())?;
        if record.archived_at.is_some() {
            return Err(Error::Conflict(format!("the task {:?} is archived", record.name)));
        }
        let root = PathBuf::from(&record.path);
        let project_root = PathBuf::from(&state.find_project(&record.project.to_string())?.path);
        let is_link =
            |name: &&str| fs::read_link(root.join(name)).is_ok_and(|to| to == project_root.join(name));
        let links = AGENT_FOLDERS.into_iter().filter(is_link).map(str::to_owned).collect();
        let was_sandboxed = root.ancestors().any(|folder| sandbox::trace(&self.panes.home, folder).exists());
        Ok(Checkout { task: state.task(record), root, project_root, links, was_sandboxed, login })
    }

    /// A project's own folder.
    pub(super) async fn own_checkout(&self, project: u32) -> Result<Checkout, Error> {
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
        Git::in_environment(&self.root, &self.login)
    }

    /// In the project's own folder.
    pub fn project_git(&self) -> Git {
        Git::in_environment(&self.project_root, &self.login)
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

    /// What the whole branch is compared with: where it left its base, else [`Self::head`].
    pub async fn fork_point(&self) -> Result<String, Error> {
        if let Some(base) = self.base_commit().await?
            && let Some(fork) = self.git().args(["merge-base", &base, "HEAD"]).answer().await?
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
        let ask = async |which| self.git().args(["rev-parse", "--path-format=absolute", which]).text().await;
        Ok((ask("--git-dir").await?.into(), ask("--git-common-dir").await?.into()))
    }
}

/// A repository's worktrees, its own checkout first. Those whose folders are gone are left out.
pub async fn worktrees(git: Git) -> Result<Vec<Listed>, Error> {
    Ok(read_worktrees(&git.args(["worktree", "list", "--porcelain", "-z"]).fields().await?))
}

pub fn read_worktrees(fields: &[String]) -> Vec<Listed> {
    let listed = fields.split(String::is_empty).filter_map(|facts| {
        let fact = |key| facts.iter().find_map(|fact| fact.strip_prefix(key));
        let path = fs::canonicalize(fact("worktree ")?).ok()?.into_os_string().into_string().ok()?;
        Some(Listed { path, branch: fact("branch refs/heads/").map(str::to_owned) })
    });
    listed.collect()
}

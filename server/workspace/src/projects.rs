//! Adds, describes, configures and removes projects.

use std::path::{Component, Path, PathBuf};

use overpane_base::environment::Environment;
use overpane_shared::checks::MOST_FIXES;
use overpane_shared::workspace::{Project, ProjectDetails, ProjectId, Settings, TASK_PORTS, Worktree};
use overpane_store::ProjectRecord;

use super::checkout::git_folder;
use super::git::Git;
use super::names::numbered;
use super::{Error, Workspace, scripts, worktrees};

impl Workspace {
    /// The repository that holds a folder, or else that folder. One that is there already is given as it is.
    pub async fn add_project(&self, folder: &str) -> Result<Project, Error> {
        let id = self.ensure_project(&self.panes.folder(Some(folder))).await?;
        let own = self.own_checkout(id).await?;
        self.measure(own.task.id).await;
        self.project(&id.to_string())
    }

    pub fn project(&self, name: &str) -> Result<Project, Error> {
        let state = self.state();
        Ok(state.project(state.find_project(name)?))
    }

    pub(super) async fn ensure_project(&self, folder: &Path) -> Result<ProjectId, Error> {
        let (path, others) = project_root(folder, self.login.get().await).await?;
        let _changing = self.changing.lock().await;
        let at =
            |path: &String| self.state().projects.values().find(|project| project.path == *path).cloned();
        let known = at(&path).or_else(|| others.iter().filter_map(at).find(|project| !project.removed));
        if let Some(known) = known {
            let (id, name) = (known.id, known.name.clone());
            if known.removed {
                self.save(Some(ProjectRecord { removed: false, name: self.free_name(&name), ..known }), None)
                    .await?;
            }
            return Ok(id);
        }
        let id = ProjectId(self.state().projects.keys().last().map_or(1, |last| last.0 + 1));
        let name =
            self.free_name(Path::new(&path).file_name().and_then(|name| name.to_str()).unwrap_or("root"));
        let own = self.new_task(id, &name, &path);
        let settings = Settings { copy: vec![".env".to_owned()], ..Settings::default() };
        self.save(Some(ProjectRecord { id, name, path, settings, removed: false }), Some(own)).await?;
        Ok(id)
    }

    fn free_name(&self, wanted: &str) -> String {
        let state = self.state();
        let is_free =
            |name: &String| state.projects.values().all(|other| other.removed || other.name != *name);
        numbered(wanted).find(is_free).unwrap_or_default()
    }

    /// No file is touched. Adding the folder again brings back its tasks and settings.
    pub async fn remove_project(&self, name: &str) -> Result<Project, Error> {
        let _changing = self.changing.lock().await;
        let (project, record) = (self.project(name)?, self.state().find_project(name)?.clone());
        self.save(Some(ProjectRecord { removed: true, ..record }), None).await?;
        Ok(project)
    }

    pub async fn configure(&self, name: &str, settings: Settings) -> Result<Project, Error> {
        let leaves = |path: &&String| {
            let mut parts = Path::new(path).components().filter(|part| *part != Component::CurDir).peekable();
            parts.peek().is_none()
                || !parts.all(|part| matches!(part, Component::Normal(name) if name != ".git"))
        };
        if let Some(path) = settings.copy.iter().find(leaves) {
            return Err(Error::Invalid(format!("{path:?} cannot be copied: give a path inside the project")));
        }
        check_port_names(&settings.ports)?;
        if settings.fix_checks > MOST_FIXES {
            return Err(Error::Invalid(format!(
                "at most {MOST_FIXES} failed checks in a row can be sent unasked"
            )));
        }
        let _changing = self.changing.lock().await;
        let record = self.state().find_project(name)?.clone();
        self.save(Some(ProjectRecord { settings, ..record }), None).await?;
        self.project(name)
    }

    pub async fn project_details(&self, name: &str) -> Result<ProjectDetails, Error> {
        let project = self.project(name)?;
        let own = self.own_checkout(project.id).await?;
        let mut details = ProjectDetails::default();
        match scripts::proposal(&project) {
            Ok(proposal) => details.proposal = proposal,
            Err(error) => details.problem = Some(error.to_string()),
        }
        if own.is_repository() {
            let branches =
                ["for-each-ref", "--sort=-committerdate", "--format=%(refname:lstrip=2)", "refs/heads"];
            details.branches = own.git().args(branches).text().await?.lines().map(str::to_owned).collect();
            let listed = worktrees::list(&own).await?.into_iter().filter(|it| it.is_there && !it.is_main);
            let unknown = listed.filter(|listed| project.tasks.iter().all(|task| task.path != listed.path));
            details.adoptable =
                unknown.map(|listed| Worktree { path: listed.path, branch: listed.branch }).collect();
        }
        let state = self.state();
        let archived = state
            .tasks
            .values()
            .rev()
            .filter(|task| task.project == project.id && task.archived_at.is_some());
        Ok(ProjectDetails { archived: archived.map(|task| state.task(task)).collect(), project, ..details })
    }
}

/// From a worktree it is the repository's own checkout. Where git knows of none, as in a bare repository, it is the
/// worktree of the default branch, or else the nearest. Any other worktree of such a repository may be the project
/// already, so those are given too.
async fn project_root(folder: &Path, login: &Environment) -> Result<(String, Vec<String>), Error> {
    let unusable =
        |why: String| Error::Invalid(format!("cannot use {} as a project: {why}", folder.display()));
    let text = |root: PathBuf| {
        root.into_os_string().into_string().map_err(|_| unusable("its name is not UTF-8".to_owned()))
    };
    let root = folder.canonicalize().map_err(|error| unusable(error.to_string()))?;
    if !root.is_dir() {
        return Err(unusable("it is not a folder".to_owned()));
    }
    if !root.ancestors().any(overpane_base::files::is_checkout) && !worktrees::is_git_folder(&root) {
        return Ok((text(root)?, Vec::new()));
    }
    let git = |folder: &Path| Git::in_environment(folder, login);
    git(&root).version().await?;
    let shared = git_folder(git(&root), "--git-common-dir").await?;
    let top = async |folder: &Path| git(folder).args(["rev-parse", "--show-toplevel"]).answer().await;
    if git_folder(git(&root), "--git-dir").await? == shared
        && let Some(top) = top(&root).await?
    {
        return Ok((top, Vec::new()));
    }
    let listed = worktrees::of(git(&root)).await?;
    // A submodule's own checkout is listed as its git folder, which knows where the files are.
    if let Some(main) = listed.iter().find(|listed| listed.is_main && listed.is_there)
        && let Some(top) = top(main.path.as_ref()).await?
    {
        return Ok((top, Vec::new()));
    }
    let default = git(&shared).args(["--git-dir=.", "symbolic-ref", "--short", "HEAD"]).answer().await?;
    let linked: Vec<_> = listed.into_iter().filter(|listed| listed.is_there && !listed.is_main).collect();
    let of_default = linked.iter().find(|listed| listed.branch == default).map(|listed| listed.path.clone());
    let chosen = of_default.or(top(&root).await?).or(linked.first().map(|listed| listed.path.clone()));
    let chosen = match chosen {
        Some(chosen) => chosen,
        None => text(first_worktree(git(&shared), &shared, &default.unwrap_or_default()).await?)?,
    };
    Ok((chosen, linked.into_iter().map(|listed| listed.path).collect()))
}

/// A project needs a folder of its own. So `shop.git` gets `shop` beside it, and `.bare` one named after the branch.
async fn first_worktree(git: Git, bare: &Path, branch: &str) -> Result<PathBuf, Error> {
    let name = bare.file_name().unwrap_or_default().to_string_lossy();
    let name = if name.starts_with('.') {
        branch.replace('/', "-")
    } else {
        name.trim_end_matches(".git").to_owned()
    };
    let folder = numbered(&name)
        .map(|name| bare.with_file_name(name))
        .find(|folder| !folder.exists())
        .unwrap_or_default();
    let added = git
        .with_hooks()
        .args(["--git-dir=.", "worktree", "add", "--quiet", "--"])
        .arg(&folder)
        .arg(branch)
        .run()
        .await;
    // A hook that fails leaves the worktree as it should be.
    if overpane_base::files::is_checkout(&folder) { Ok(folder) } else { added.map(|_| folder) }
}

fn check_port_names(names: &[String]) -> Result<(), Error> {
    let is_plain = |name: &str| {
        (1..=40).contains(&name.len()) && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
    };
    let is_twice = |name: &str| names.iter().filter(|other| other.eq_ignore_ascii_case(name)).count() > 1;
    match names.iter().find(|name| !is_plain(name) || is_twice(name)) {
        _ if names.len() > usize::from(TASK_PORTS) => {
            Err(Error::Invalid(format!("a task has {TASK_PORTS} ports at most")))
        }
        Some(name) => Err(Error::Invalid(format!(
            "{name:?} cannot name a port: give each its own name of letters, digits and _"
        ))),
        None => Ok(()),
    }
}

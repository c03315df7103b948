//! Adds, describes, configures and removes projects.

use std::path::{Component, Path, PathBuf};

use overpane_shared::workspace::{Project, ProjectDetails, Settings, Worktree};

use super::checkout::worktrees;
use super::git::Git;
use super::names::numbered;
use super::{Error, Workspace, scripts};
use crate::store::ProjectRecord;

impl Workspace {
    /// The repository that holds a folder, or else that folder. One that is there already is given as it is.
    pub async fn add_project(&self, folder: &str) -> Result<Project, Error> {
        let _changing = self.changing.lock().await;
        let id = self.ensure_project(&self.panes.folder(Some(folder))).await?;
        let own = self.own_checkout(id).await?;
        self.measure(own.task.id).await;
        self.project(&id.to_string())
    }

    pub fn project(&self, name: &str) -> Result<Project, Error> {
        let state = self.state();
        Ok(state.project(state.find_project(name)?))
    }

    /// The caller holds `changing`.
    pub(super) async fn ensure_project(&self, folder: &Path) -> Result<u32, Error> {
        let path = project_root(folder).await?;
        let known = self.state().projects.values().find(|project| project.path == path).cloned();
        if let Some(known) = known {
            let (id, name) = (known.id, known.name.clone());
            if known.removed {
                self.save(Some(ProjectRecord { removed: false, name: self.free_name(&name), ..known }), None)
                    .await?;
            }
            return Ok(id);
        }
        let id = self.state().projects.keys().last().map_or(1, |last| last + 1);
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
        self.unlist(name).await
    }

    /// The caller holds `changing`.
    pub(super) async fn unlist(&self, name: &str) -> Result<Project, Error> {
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
            let listed = worktrees(own.git()).await?.into_iter().skip(1);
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

/// From a worktree it is the repository's own checkout, where there is one.
async fn project_root(folder: &Path) -> Result<String, Error> {
    let unusable =
        |why: String| Error::Invalid(format!("cannot use {} as a project: {why}", folder.display()));
    let mut root = folder.canonicalize().map_err(|error| unusable(error.to_string()))?;
    if !root.is_dir() {
        return Err(unusable("it is not a folder".to_owned()));
    }
    if root.ancestors().any(crate::files::is_checkout) {
        root = Git::at(&root).args(["rev-parse", "--show-toplevel"]).text().await?.into();
        let first =
            worktrees(Git::at(&root)).await?.into_iter().next().map(|listed| PathBuf::from(listed.path));
        root = first.filter(|first| first.join(".git").exists()).unwrap_or(root);
    }
    root.into_os_string().into_string().map_err(|_| unusable("its name is not UTF-8".to_owned()))
}

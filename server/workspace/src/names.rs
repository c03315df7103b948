//! Finds free names for tasks, their branches and their folders.

use std::path::{Path, PathBuf};

use overpane_base::home::expand_tilde;

use super::{Checkout, Error, Workspace};

impl Workspace {
    pub(super) async fn free_branch(&self, own: &Checkout, name: &str) -> Result<String, Error> {
        let list = own.git().args(["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"]);
        // One that a remote has could not be pushed.
        let remote = own.git().args(["for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes"]);
        let taken = [list.answer().await?, remote.answer().await?].map(Option::unwrap_or_default).join("\n");
        // A branch `a/b` keeps one from being called `a`.
        let is_free = |wanted: &String| taken.lines().all(|taken| taken.split('/').next() != Some(wanted));
        Ok(numbered(&slug(name)).find(is_free).unwrap_or_default())
    }

    /// Never one that a task has had, since panes belong to tasks by their folders.
    pub(super) fn free_folder(&self, from: &Checkout, branch: &str) -> Result<String, Error> {
        let project = self.project(&from.task.project.to_string())?;
        let parent = match project.settings.worktrees.trim() {
            "" => PathBuf::from(format!("{}.worktrees", project.path)),
            chosen => from.project_root.join(expand_tilde(chosen)),
        };
        let parent =
            std::fs::create_dir_all(&parent).and_then(|()| parent.canonicalize()).map_err(|error| {
                let advice = "Choose another folder for worktrees in the project's settings";
                Error::Conflict(format!("cannot create {}: {error}. {advice}", parent.display()))
            })?;
        let state = self.state();
        let is_free =
            |path: &String| !Path::new(path).exists() && state.tasks.values().all(|task| task.path != *path);
        Ok(numbered(&parent.join(slug(branch)).to_string_lossy()).find(is_free).unwrap_or_default())
    }
}

pub(super) fn check_name(name: &str) -> Result<(), Error> {
    let fault = match name {
        "" => "is empty",
        _ if name.chars().count() > 80 => "is longer than 80 characters",
        _ if name.contains(char::is_control) => "holds a control character",
        _ => return Ok(()),
    };
    Err(Error::Invalid(format!("the task's name {fault}")))
}

/// `name`, `name-2`, `name-3` and so on.
pub(super) fn numbered(name: &str) -> impl Iterator<Item = String> {
    std::iter::once(name.to_owned()).chain((2..).map(move |number| format!("{name}-{number}")))
}

/// Good as a branch and as a folder.
fn slug(name: &str) -> String {
    let words =
        name.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty());
    let slug: String = words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(50).collect();
    if slug.is_empty() { "task".to_owned() } else { slug }
}

//! A repository's worktrees, in whatever layout git allows.

use std::fs;
use std::path::{Path, PathBuf};

pub use overpane_base::git_layout::{Listed, line, read_worktrees};

use super::checkout::git_folder;
use super::git::Git;
use super::{Checkout, Error, Workspace, condition};

/// A bare repository is not among them.
pub async fn of(git: Git) -> Result<Vec<Listed>, Error> {
    Ok(read_worktrees(&git.args(["worktree", "list", "--porcelain", "-z"]).fields().await?))
}

/// Where the git folder lies apart from its checkout, git lists that folder. This gives the project's in its place.
pub async fn list(checkout: &Checkout) -> Result<Vec<Listed>, Error> {
    let mut all = of(checkout.git()).await?;
    if let Some(main) = all.iter_mut().find(|listed| listed.is_main && is_git_folder(listed.path.as_ref()))
        && git_folder(checkout.project_git(), "--git-dir").await.is_ok_and(|own| own == Path::new(&main.path))
    {
        main.path = checkout.project_root.to_string_lossy().into_owned();
    }
    Ok(all)
}

/// The worktree that has a branch checked out, or is rebasing it.
pub async fn holder(
    workspace: &Workspace,
    checkout: &Checkout,
    branch: &str,
) -> Result<Option<Listed>, Error> {
    for listed in list(checkout).await? {
        let held = match &listed.branch {
            None if listed.is_there => {
                condition::rebased_branch(&workspace.beside(checkout, listed.path.as_ref())).await
            }
            named => named.clone(),
        };
        if held.as_deref() == Some(branch) {
            return Ok(Some(listed));
        }
    }
    Ok(None)
}

/// Whether a folder is itself a `.git`, or a bare repository.
pub fn is_git_folder(folder: &Path) -> bool {
    folder.join("HEAD").is_file() && folder.join("objects").is_dir() && folder.join("refs").is_dir()
}

/// Whether a folder is a linked worktree of any repository. A submodule is not.
pub fn is_linked(folder: &Path) -> bool {
    let own = line(folder, ".git").and_then(|line| Some(folder.join(line.strip_prefix("gitdir: ")?)));
    own.is_some_and(|own| own.join("commondir").is_file())
}

/// The folder in which a repository keeps a linked worktree's HEAD and index. It is found from the repository's
/// side, since the worktree's own pointer may be damaged or gone.
pub fn git_folder_of(shared: &Path, root: &Path) -> Option<PathBuf> {
    let points_here = |own: &PathBuf| {
        let Some(pointer) = line(own, "gitdir").map(|pointer| own.join(pointer)) else { return false };
        pointer.parent().is_some_and(|folder| resolved(folder) == root)
    };
    fs::read_dir(shared.join("worktrees")).ok()?.flatten().map(|entry| entry.path()).find(points_here)
}

/// With the links resolved in as much of it as exists.
fn resolved(path: &Path) -> PathBuf {
    let real = |above: &Path| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?));
    path.ancestors().find_map(real).map_or_else(|| path.to_owned(), |real| real.components().collect())
}

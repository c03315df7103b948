//! Gives a worktree what git does not bring: the project's ignored agent folders, and files such as `.env`.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::{Checkout, Error, blocking};

pub const AGENT_FOLDERS: [&str; 5] = [".claude", ".codex", ".gemini", ".opencode", ".agents"];

/// Nothing that the worktree has is replaced.
pub async fn provide(checkout: &Checkout, copies: Vec<String>) -> Result<(), Error> {
    let (from, to) = (checkout.project_root.clone(), checkout.root.clone());
    let mut links = Vec::new();
    for name in AGENT_FOLDERS {
        // This one command refuses literal paths.
        let ignored = checkout.project_git().env("GIT_LITERAL_PATHSPECS", "0").args(["check-ignore", name]);
        if from.join(name).is_dir() && is_absent(&to.join(name)) && ignored.answer().await?.is_some() {
            links.push(name);
        }
    }
    let exclude = checkout.git_folders().await?.1.join("info/exclude");
    blocking(move || {
        let failed =
            |what: &str, error: io::Error| Error::Failed(format!("cannot give the worktree {what}: {error}"));
        // Or a commit of every change in the project would take the worktree for a submodule.
        if let Some(inner) = to.strip_prefix(&from).ok().and_then(Path::to_str) {
            let escaped = |letter: char| ["*?[\\ ".contains(letter).then_some('\\'), Some(letter)];
            let pattern: String = inner.chars().flat_map(escaped).flatten().collect();
            hide(&exclude, &pattern).map_err(|error| failed("its line in .git/info/exclude", error))?;
        }
        for name in links {
            let link = hide(&exclude, name).and_then(|()| symlink(from.join(name), to.join(name)));
            link.map_err(|error| failed(name, error))?;
        }
        copies.iter().try_for_each(|path| {
            copy(&from.join(path), &to, path.into()).map_err(|error| failed(path, error))
        })
    })
    .await
}

/// A pattern such as `.claude/` matches a folder but no link. A link that got committed and merged would
/// replace the project's own folder.
fn hide(exclude: &Path, name: &str) -> io::Result<()> {
    let pattern = format!("/{name}");
    if fs::read(exclude)
        .is_ok_and(|bytes| String::from_utf8_lossy(&bytes).lines().any(|line| line == pattern))
    {
        return Ok(());
    }
    exclude.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = OpenOptions::new().create(true).append(true).open(exclude)?;
    write!(file, "\n# overpane keeps this out of commits.\n{pattern}\n")
}

/// A file, or a folder with all in it. One that the project lacks is passed over.
fn copy(source: &Path, root: &Path, path: PathBuf) -> io::Result<()> {
    let target = root.join(&path);
    // The branch may have a link there, which could lead anywhere.
    let is_linked = path.ancestors().any(|part| root.join(part).is_symlink());
    match fs::symlink_metadata(source) {
        Err(_) => Ok(()),
        Ok(_) if is_linked => Ok(()),
        Ok(kind) if kind.is_dir() => fs::read_dir(source)?.try_for_each(|entry| {
            entry.and_then(|entry| copy(&entry.path(), root, path.join(entry.file_name())))
        }),
        Ok(_) if source.is_file() && is_absent(&target) => {
            target.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::copy(source, target).map(drop)
        }
        Ok(_) => Ok(()),
    }
}

fn is_absent(path: &Path) -> bool {
    fs::symlink_metadata(path).is_err()
}

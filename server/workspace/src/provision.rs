//! Gives a worktree what git does not bring: the project's ignored agent folders, and files such as `.env`.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use overpane_base::beneath::Folder;

use super::checkout::AGENT_FOLDERS;
use super::{Checkout, Error, blocking};

/// Nothing that the worktree has is replaced. One from a fork gets nothing until it is confirmed.
pub async fn provide(checkout: &Checkout, copies: Vec<String>) -> Result<(), Error> {
    let is_trusted = checkout.task.unconfirmed.is_none();
    let (from, to) = (checkout.project_root.clone(), checkout.root.clone());
    let mut links = Vec::new();
    for name in AGENT_FOLDERS.into_iter().filter(|_| is_trusted) {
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
        copies.iter().filter(|_| is_trusted).try_for_each(|path| {
            let parts = Path::new(path).components().filter(|part| *part != Component::CurDir);
            let copied = Folder::open(&to).and_then(|root| copy(&from.join(path), &root, parts.collect()));
            copied.map_err(|error| failed(path, error))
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
fn copy(source: &Path, root: &Folder, path: PathBuf) -> io::Result<()> {
    match fs::symlink_metadata(source) {
        Ok(kind) if kind.is_dir() => fs::read_dir(source)?.try_for_each(|entry| {
            entry.and_then(|entry| copy(&entry.path(), root, path.join(entry.file_name())))
        }),
        Ok(_) if source.is_file() => copy_file(source, root, &path).or_else(|error| match error.kind() {
            // The branch has something there, or on the way: perhaps a link, which could lead anywhere.
            ErrorKind::AlreadyExists | ErrorKind::NotADirectory => Ok(()),
            _ => Err(error),
        }),
        _ => Ok(()),
    }
}

fn copy_file(source: &Path, root: &Folder, path: &Path) -> io::Result<()> {
    let place = root.make_place(path)?;
    if place.stat().is_ok() {
        return Err(ErrorKind::AlreadyExists.into());
    }
    let (mut source, mut draft) = (File::open(source)?, place.draft(0o600)?);
    io::copy(&mut source, &mut draft.file)?;
    draft.file.set_permissions(source.metadata()?.permissions())?;
    draft.create()
}

fn is_absent(path: &Path) -> bool {
    fs::symlink_metadata(path).is_err()
}

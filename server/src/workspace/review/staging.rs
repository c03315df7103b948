//! Stages, discards and commits.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use overpane_shared::review::{Commit, Committed, Form, Scope, Sighted, Stage};

use super::branch::{self, Signature};
use super::changes::{self, Marks, outdated, states};
use super::disk::Entry;
use super::{ask, blocking, nul_ended};
use crate::workspace::{Checkout, Error};

const STAGE: [&str; 6] = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
const FROM_INPUT: [&str; 2] = ["--pathspec-from-file=-", "--pathspec-file-nul"];

pub async fn stage(checkout: &Checkout, Stage { paths, staged }: Stage) -> Result<(), Error> {
    let states = states(checkout).await?;
    // The others include the old name of a rename that is committed.
    let changed: Vec<&str> =
        paths.iter().map(String::as_str).filter(|path| states.contains_key(*path)).collect();
    if changed.is_empty() {
        return Err(paths.first().map_or_else(no_files, |path| unchanged(path)));
    }
    let git = match staged {
        true => checkout.git().args(STAGE),
        false => checkout.git().args(["reset", "--quiet"]).args(FROM_INPUT),
    };
    git.input(nul_ended(changed)).run().await.map(drop)
}

/// Puts files back as the last commit has them, unless one has changed since the person saw it.
pub async fn discard(checkout: &Checkout, files: &[Sighted]) -> Result<(), Error> {
    let listed = changes::list(checkout, Scope::Uncommitted, Marks::new()).await?;
    let mut paths = BTreeSet::new();
    for Sighted { path, version } in files {
        let found = listed.files.binary_search_by(|change| change.path.cmp(path));
        let change = &listed.files[found.map_err(|_| unchanged(path))?];
        if change.form == Form::Submodule {
            let why = "is a repository of its own, and may hold commits that exist nowhere else";
            return Err(Error::Conflict(format!("{path} {why}. Put it back from a terminal")));
        }
        if change.version != *version {
            return Err(outdated(path));
        }
        paths.extend(change.from.iter().chain([path]).cloned());
    }
    if paths.is_empty() {
        return Err(no_files());
    }
    let is_unnamed = |path: &str| files.iter().all(|file| file.path != path);
    if let Some(other) =
        listed.files.iter().find(|other| paths.contains(&other.path) && is_unnamed(&other.path))
    {
        return Err(in_the_way(&other.path));
    }
    let tree = checkout.git().args(["ls-tree", "-r", "-z", "--name-only", &listed.against]).run().await?;
    let root = checkout.root.clone();
    let (kept, new) = blocking(move || {
        let tree = String::from_utf8_lossy(&tree);
        let kept: BTreeSet<String> =
            tree.split('\0').filter(|path| paths.contains(*path)).map(str::to_owned).collect();
        let new = &paths - &kept;
        kept.iter().try_for_each(|path| check_room(&root, path, &new))?;
        new.iter().try_for_each(|path| remove(&root, path))?;
        Ok::<_, Error>((kept, new))
    })
    .await??;
    let names = |paths: &BTreeSet<String>| nul_ended(paths.iter().map(String::as_str));
    checkout.git().args(["update-index", "--force-remove", "-z", "--stdin"]).input(names(&new)).run().await?;
    if !kept.is_empty() {
        let restore = ["restore", "--source", &listed.against, "--staged", "--worktree"];
        checkout.git().args(restore).args(FROM_INPUT).input(names(&kept)).run().await?;
    }
    Ok(())
}

/// To restore a file, git removes a folder that has taken its place, or a file where its folder was.
fn check_room(root: &Path, path: &str, going: &BTreeSet<String>) -> Result<(), Error> {
    let is_folder = |path: &Path| path.symlink_metadata().map(|metadata| metadata.is_dir());
    let above =
        root.join(path).ancestors().skip(1).find(|above| is_folder(above).is_ok()).map(Path::to_owned);
    let mut others: Vec<_> = above.filter(|above| !is_folder(above).unwrap_or(true)).into_iter().collect();
    if is_folder(&root.join(path)).unwrap_or(false) {
        let below = ignore::WalkBuilder::new(root.join(path)).standard_filters(false).build().flatten();
        others.extend(below.map(|entry| entry.into_path()).filter(|path| !is_folder(path).unwrap_or(false)));
    }
    let mut names =
        others.iter().filter_map(|other| other.strip_prefix(root).ok()).map(Path::to_string_lossy);
    names.find(|name| !going.contains(&**name)).map_or(Ok(()), |name| Err(in_the_way(&name)))
}

/// With the folders that this leaves empty, as git does.
fn remove(root: &Path, path: &str) -> Result<(), Error> {
    let Some(entry) = Entry::at(root, path) else { return Ok(()) };
    fs::remove_file(&entry.path)
        .map_err(|error| Error::Failed(format!("{path} cannot be removed: {error}")))?;
    let mut above = entry.path.ancestors().skip(1).take_while(|folder| *folder != root);
    let _ = above.try_for_each(fs::remove_dir);
    Ok(())
}

pub async fn commit(
    checkout: &Checkout,
    Commit { message, all, .. }: Commit,
    by: &str,
) -> Result<Committed, Error> {
    if message.trim().is_empty() {
        return Err(Error::Invalid("a commit needs a message".to_owned()));
    }
    let states = states(checkout).await?;
    if let Some((path, _)) = states.iter().find(|(_, state)| state.conflicted) {
        return Err(Error::Conflict(format!("{path} has a conflict. Resolve it, then stage it")));
    }
    if !states.values().any(|state| all || state.staged) {
        let what = if states.is_empty() { "there is nothing to commit" } else { "nothing is staged" };
        return Err(Error::Conflict(what.to_owned()));
    }
    if all {
        stage_all(checkout).await?;
    }
    // They are excluded, but `git add --force` or a `!` in .gitignore overrules that.
    if !checkout.links.is_empty() {
        checkout.git().args(["update-index", "--force-remove", "--"]).args(&checkout.links).run().await?;
    }
    // Left to find this out itself, git would look into every nested repository to explain it.
    let differs =
        ["diff-index", "--cached", "--quiet", "--ignore-submodules=dirty", &checkout.head().await?, "--"];
    if ask(checkout, &differs).await?.is_some() {
        return Err(Error::Conflict("there is nothing to commit".to_owned()));
    }
    let git = Signature::of(checkout, by).await?.sign(checkout.git());
    let git = git.args(["commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-"]);
    branch::insist("git did not commit", git.input(message.into_bytes())).await?;
    branch::described(checkout, "HEAD").await
}

/// `git add` runs `git status` in nested repositories, and with it whatever their settings name.
async fn stage_all(checkout: &Checkout) -> Result<(), Error> {
    if !checkout.was_sandboxed {
        return checkout.git().args(["add", "--all"]).run().await.map(drop);
    }
    let changed = checkout.git().args(["ls-files", "-z", "--modified", "--others", "--exclude-standard"]);
    checkout.git().args(STAGE).input(changed.run().await?).run().await.map(drop)
}

fn no_files() -> Error {
    Error::Invalid("name at least one file".to_owned())
}

fn unchanged(path: &str) -> Error {
    Error::Conflict(format!("{path} has no uncommitted change"))
}

fn in_the_way(path: &str) -> Error {
    Error::Conflict(format!("{path} is in the way, and would be lost too. Move it or discard it first"))
}

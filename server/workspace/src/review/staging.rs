//! Stages and discards.

use std::collections::BTreeSet;
use std::path::Path;

use overpane_base::beneath::Folder;
use overpane_shared::checkpoints::Cause;
use overpane_shared::review::{Form, Scope, Sighted, Stage};

use super::changes::{self, Marks, outdated, states};
use super::disk::{self, Entry};
use super::{blocking, nul_ended};
use crate::{Checkout, Error, Workspace, condition};

pub(super) const STAGE: [&str; 6] = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
pub(super) const FROM_INPUT: [&str; 2] = ["--pathspec-from-file=-", "--pathspec-file-nul"];

pub async fn stage(checkout: &Checkout, Stage { paths, staged }: Stage) -> Result<(), Error> {
    let states = states(checkout).await?;
    // What a merge has staged is the other side's work, which its commit would then drop for good.
    if !staged {
        condition::require_none_underway(checkout).await?;
    }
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

/// Puts files back as the last commit has them, unless one has changed since the person saw it. Gives the
/// checkpoint that keeps them.
pub async fn discard(
    workspace: &Workspace,
    checkout: &Checkout,
    files: &[Sighted],
    by: &str,
) -> Result<u32, Error> {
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
    let states = states(checkout).await?;
    if !paths.iter().all(|path| states.get(path).is_some_and(|state| state.untracked && !state.staged)) {
        condition::require_none_underway(checkout).await?;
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
        Ok::<_, Error>((kept, new))
    })
    .await??;
    let checkpoint =
        workspace.keep(checkout, Cause::Discard, by, kept.union(&new).cloned().collect()).await?;
    let (root, seen, going) = (checkout.root.clone(), files.to_vec(), new.clone());
    blocking(move || {
        // What was written while the checkpoint was made may not be in it.
        let is_newer = |file: &&Sighted| disk::version(Entry::at(&root, &file.path).as_ref()) != file.version;
        seen.iter().find(is_newer).map_or(Ok(()), |file| Err(outdated(&file.path)))?;
        going.iter().try_for_each(|path| remove(&root, path))
    })
    .await??;
    let names = |paths: &BTreeSet<String>| nul_ended(paths.iter().map(String::as_str));
    checkout.git().args(["update-index", "--force-remove", "-z", "--stdin"]).input(names(&new)).run().await?;
    if !kept.is_empty() {
        // A post-checkout hook that fails would make it look as if this had.
        let restore = [
            "-c",
            "core.hooksPath=/dev/null",
            "restore",
            "--source",
            &listed.against,
            "--staged",
            "--worktree",
        ];
        checkout.git().args(restore).args(FROM_INPUT).input(names(&kept)).run().await?;
    }
    Ok(checkpoint)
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
    if Entry::at(root, path).is_none() {
        return Ok(());
    }
    let failed = |error| Error::Failed(format!("{path} cannot be removed: {error}"));
    let root = Folder::open(root).map_err(failed)?;
    root.place(path.as_ref()).and_then(|place| place.remove_file()).map_err(failed)?;
    let _ =
        Path::new(path).ancestors().skip(1).try_for_each(|above| root.place(above)?.remove_empty_folder());
    Ok(())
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

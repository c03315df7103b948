//! Git gives each worktree its own copy of a submodule's repository. This takes commits from one to another.

use std::path::{Path, PathBuf};

use overpane_base::files::is_checkout;

use super::listing::SUBMODULE;
use crate::checkout::git_folder;
use crate::{Checkout, Error};

/// Gives the checkout `to` each commit that `commit` names for a submodule and that no remote has.
pub async fn share_commits(checkout: &Checkout, commit: &str, to: &Path) -> Result<(), Error> {
    let mut pending = vec![(checkout.root.clone(), commit.to_owned(), to.to_owned())];
    let own = git_folder(checkout.git(), "--git-dir").await?.join("modules");
    if !own.is_dir() || !is_checkout(to) || checkout.root == to {
        return Ok(());
    }
    let theirs = git_folder(checkout.git_in(to), "--git-dir").await?.join("modules");
    while let Some((from, commit, to)) = pending.pop() {
        for (path, commit) in named_by(checkout, &from, &commit).await? {
            let source = from.join(&path);
            let Some(store) = store_of(checkout, &source).await else { continue };
            // Any other is not of git's making, and may be a sandbox's.
            let Ok(name) = store.strip_prefix(&own) else { continue };
            let unshared = checkout.git_in(&source).args(["rev-list", "-1", &commit, "--not", "--remotes"]);
            if unshared.answer().await?.is_some_and(|unshared| !unshared.is_empty()) {
                let target = store_of(checkout, &to.join(&path)).await.unwrap_or_else(|| theirs.join(name));
                let copied = copy_commit(checkout, &store, &target, &commit).await;
                copied.map_err(|error| {
                    Error::Conflict(format!("the commit of the submodule {path} cannot be copied: {error}"))
                })?;
                pending.push((source, commit, to.join(&path)));
            }
        }
    }
    Ok(())
}

/// Moves each submodule that was at the commit that `old` names to the one that `new` does. Or the next commit of
/// every change would take the new one back. Git leaves one alone whose files are in the way.
pub async fn follow(checkout: &Checkout, old: &str, new: &str) {
    let compare =
        checkout.git().args(["diff-tree", "-r", "-z", "--no-renames", "--diff-filter=M", old, new, "--"]);
    let Some(fields) = compare.fields().await.ok().filter(|_| !checkout.was_sandboxed) else { return };
    for record in fields.chunks_exact(2) {
        let folder = checkout.root.join(&record[1]);
        let git = || checkout.git_in(&folder);
        if let [_, SUBMODULE, old, new, _] = record[0].split(' ').collect::<Vec<_>>()[..]
            && is_checkout(&folder)
            && git().args(["rev-parse", "HEAD"]).text().await.is_ok_and(|head| head == old)
        {
            let _ = git()
                .with_hooks()
                .args(["checkout", "--quiet", "--detach", "--no-overwrite-ignore", new])
                .run()
                .await;
        }
    }
}

/// Each submodule's path and commit.
async fn named_by(checkout: &Checkout, folder: &Path, commit: &str) -> Result<Vec<(String, String)>, Error> {
    let entries = checkout.git_in(folder).args(["ls-tree", "-r", "-d", "-z", commit]).fields().await?;
    let submodule = |entry: &String| {
        let (commit, path) = entry.strip_prefix("160000 commit ")?.split_once('\t')?;
        Some((path.to_owned(), commit.to_owned()))
    };
    Ok(entries.iter().filter_map(submodule).collect())
}

async fn store_of(checkout: &Checkout, folder: &Path) -> Option<PathBuf> {
    if is_checkout(folder) { git_folder(checkout.git_in(folder), "--git-dir").await.ok() } else { None }
}

/// A target that does not exist is made, so that `git submodule update --init` finds it and clones nothing.
async fn copy_commit(checkout: &Checkout, source: &Path, target: &Path, commit: &str) -> Result<(), Error> {
    let git = |store: &Path| checkout.git().env("GIT_DIR", store).env("GIT_WORK_TREE", store);
    let is_new = !target.join("HEAD").exists();
    if is_new {
        let format = git(source).args(["rev-parse", "--show-object-format"]).text().await?;
        checkout
            .git()
            .args(["init", "--quiet", "--bare", &format!("--object-format={format}")])
            .arg(target)
            .run()
            .await?;
        git(target).args(["config", "core.bare", "false"]).run().await?;
        if let Some(url) = git(source).args(["config", "remote.origin.url"]).answer().await? {
            git(target).args(["remote", "add", "--", "origin", &url]).run().await?;
        }
    }
    let fetch = git(target).args([
        "-c",
        "protocol.version=2",
        "-c",
        "protocol.file.allow=always",
        "fetch",
        "--quiet",
    ]);
    let fetch = fetch.args(["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"]);
    let fetch =
        fetch.args(["--update-shallow", "--"]).arg(source).arg(format!("{commit}:refs/overpane/{commit}"));
    fetch.args(is_new.then_some("+refs/remotes/*:refs/remotes/*")).run().await?;
    if is_new {
        git(target).args(["update-ref", "--no-deref", "HEAD", commit]).run().await?;
    }
    Ok(())
}

//! Merges a task into its base. The commit is made apart from any checkout, so a conflict touches none.

use std::path::Path;

use overpane_shared::review::{Merge, MergeOptions};
use overpane_store::Squash;

use super::branch::{self, Signature, insist};
use super::{ask, check, commit_of, links_in, markers, submodules, text};
use crate::{Checkout, Error, Workspace, condition, worktrees};

const FILES_NAMED: usize = 50;

pub async fn merge(
    workspace: &Workspace,
    checkout: &Checkout,
    options: MergeOptions,
    by: &str,
) -> Result<Merge, Error> {
    let refuse = |why: String| Err(Error::Conflict(why));
    check(checkout)?;
    condition::require_none_underway(checkout).await?;
    let base = checkout.require_base().await?;
    let Some(onto) = commit_of(checkout, &format!("refs/heads/{base}")).await? else {
        return refuse(format!("the base, {base}, is not a local branch. Push, and open a pull request"));
    };
    let tip = commit_of(checkout, "HEAD").await?.unwrap_or_else(|| onto.clone());
    let merged = checkout.merged_tips().await?;
    if checkout.git().args(["rev-list", "-1", &tip, "--not"]).args(&merged).text().await?.is_empty() {
        return refuse(format!("{base} has every commit of this task already. Commit first"));
    }
    let holder = holder(workspace, checkout, base).await?;
    require_signature(checkout, &tip).await?;

    let ours = with_squashed(checkout, &merged, by).await?;
    let arguments = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", &ours, &tip];
    let output = checkout.git().args(arguments).output().await?;
    let said = text(&output.stdout);
    let mut fields = said.split('\0').filter(|field| !field.is_empty()).map(str::to_owned);
    let tree = match (output.status.code(), fields.next()) {
        (Some(0), Some(tree)) => without_links(checkout, &tree).await?,
        (Some(1), Some(_)) => {
            let files: Vec<String> = fields.collect();
            let prompt = format!(
                "Your branch cannot be merged into {base}, because of conflicts in:\n\n{}\nIn this worktree, merge \
                 {base} into your branch, resolve the conflicts so that the intent of both sides is kept, check the \
                 result and commit. Leave {base} itself as it is.",
                bullets(&files)
            );
            return Ok(Merge::Conflict { files, prompt });
        }
        _ => return refuse(format!("git cannot merge into {base}: {}", text(&output.stderr))),
    };
    if !options.allow_markers {
        markers::refuse_new(checkout, &[&onto], Some(&tree)).await?;
    }
    if options.squash && ask(checkout, &["diff-tree", "--quiet", &onto, &tree]).await?.is_some() {
        return refuse(format!("{base} has all that this task changed already"));
    }

    let message = match options.message.filter(|message| !message.trim().is_empty()) {
        Some(message) => message.trim().to_owned() + "\n",
        None if options.squash => squash_message(checkout, &tip, &merged).await?,
        None => format!("Merge {} into {base}\n", name(checkout).await?),
    };
    let parents = if options.squash { vec![&*onto] } else { vec![&*onto, &*tip] };
    let commit = commit_tree(checkout, &tree, &parents, message, by).await?;
    let receiver = holder.as_ref().map_or(&checkout.project_root, |holder| &holder.root);
    submodules::share_commits(checkout, &commit, receiver).await?;
    if options.squash {
        // It counts only once the base has that commit, so a crash in between does no harm.
        workspace.note_squash(checkout, Some(Squash { tip, commit: commit.clone() })).await?;
    }
    if let Err(error) = advance(checkout, holder.as_ref(), base, &commit).await {
        let _ = workspace.note_squash(checkout, checkout.squash.clone()).await;
        return Err(error);
    }
    if let Some(holder) = &holder {
        submodules::follow(holder, &onto, &commit).await;
        workspace.changed_from_outside(&holder.root, by).await;
    }
    workspace.pass_base_on(checkout.task.id, checkout.branch().await?.as_deref()).await?;
    Ok(Merge::Merged { commit: branch::described(checkout, &commit).await? })
}

/// A commit that stands for the base in a merge. After a squash it also descends from what was squashed, or git
/// would take the same work for a change on both sides.
pub(super) async fn with_squashed(checkout: &Checkout, merged: &[String], by: &str) -> Result<String, Error> {
    match merged {
        [base, squashed] if !checkout.is_ancestor(squashed, base).await? => {
            let message =
                format!("Note that {} has this work as one commit\n", checkout.require_base().await?);
            commit_tree(checkout, &format!("{base}^{{tree}}"), &[base, squashed], message, by).await
        }
        _ => Ok(merged.first().cloned().unwrap_or_default()),
    }
}

/// With `merge.verifySignatures`, as `git merge` would.
pub(super) async fn require_signature(checkout: &Checkout, commit: &str) -> Result<(), Error> {
    if is_set(checkout, "merge.verifySignatures").await?
        && checkout.git().args(["verify-commit", commit]).answer().await?.is_none()
    {
        return Err(Error::Conflict(format!(
            "merge.verifySignatures is set, and the commit {commit:.7} has no signature that git can verify. Sign it, \
             or turn that setting off"
        )));
    }
    Ok(())
}

/// The files as a list in a prompt.
pub(super) fn bullets(files: &[String]) -> String {
    let list: String = files.iter().take(FILES_NAMED).map(|file| format!("- {file}\n")).collect();
    match files.len().saturating_sub(FILES_NAMED) {
        0 => list,
        more => format!("{list}- and {more} more\n"),
    }
}

/// The checkout whose files must follow the base.
async fn holder(workspace: &Workspace, checkout: &Checkout, base: &str) -> Result<Option<Checkout>, Error> {
    let Some(listed) = worktrees::holder(workspace, checkout, base).await? else { return Ok(None) };
    let (holder, path) = (workspace.beside(checkout, Path::new(&listed.path)), listed.path);
    let why = match listed.is_there && holder.is_repository() {
        false => format!(
            "it is checked out in {path}, whose files cannot be found. Archive that task, or run `git worktree prune`"
        ),
        true if holder.root == checkout.root => "it is checked out in this task itself".to_owned(),
        true => match condition::of(&holder).await?.underway() {
            Some(what) => format!("a {what} is under way in {path}. Finish or abort that first"),
            None => return Ok(Some(holder)),
        },
    };
    Err(Error::Conflict(format!("{base} is as it was: {why}")))
}

/// Either way it is a fast-forward, so a base that has moved on meanwhile refuses it.
async fn advance(
    checkout: &Checkout,
    holder: Option<&Checkout>,
    base: &str,
    commit: &str,
) -> Result<(), Error> {
    let git = match holder {
        Some(holder) => {
            (holder.git().args(["merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash"])).args([
                "--no-overwrite-ignore",
                "--no-verify-signatures",
                commit,
            ])
        }
        // Unlike `update-ref`, this also leaves alone a branch that has just been checked out.
        None => {
            (checkout.git().args(["fetch", "--quiet", "--no-write-fetch-head", "--no-recurse-submodules"]))
                .args(["--no-auto-gc", "--no-tags", ".", &format!("{commit}:refs/heads/{base}")])
        }
    };
    let staged = async || holder?.git().arg("write-tree").text().await.ok();
    let (old, before) = (commit_of(checkout, &format!("refs/heads/{base}")).await?, staged().await);
    let Err(error) = insist(&format!("{base} is as it was"), git).await else { return Ok(()) };
    // Git writes the files first, and leaves them if the branch then turns out to be locked.
    if let Some(((holder, before), after)) = holder.zip(before).zip(staged().await)
        && before != after
        && commit_of(checkout, &format!("refs/heads/{base}")).await? == old
    {
        holder.git().args(["read-tree", "-m", "-u", &after, &before]).run().await?;
    }
    Err(error)
}

async fn commit_tree(
    checkout: &Checkout,
    tree: &str,
    parents: &[&str],
    message: String,
    by: &str,
) -> Result<String, Error> {
    let signs = is_set(checkout, "commit.gpgSign").await?;
    let git = Signature::of(checkout, by).await?.sign(checkout.git()).arg("commit-tree");
    let git =
        git.args(parents.iter().flat_map(|parent| ["-p", parent])).args(signs.then_some("-S")).arg(tree);
    insist("git did not make the merge", git.input(message)).await
}

/// That of the only commit, or else the branch's name above the commits' subjects.
async fn squash_message(checkout: &Checkout, tip: &str, merged: &[String]) -> Result<String, Error> {
    let range =
        ["--no-merges", "--reverse", tip, "--not"].into_iter().chain(merged.iter().map(String::as_str));
    match &branch::log(checkout, &range.collect::<Vec<_>>()).await?[..] {
        [only] => {
            checkout
                .git()
                .args(["log", "-1", "--no-show-signature", "--format=format:%B", &only.id])
                .text()
                .await
        }
        all => {
            let subjects: String = all.iter().map(|commit| format!("\n* {}", commit.subject)).collect();
            Ok(format!("{}\n{subjects}", name(checkout).await?))
        }
    }
    .map(|message| message + "\n")
}

async fn name(checkout: &Checkout) -> Result<String, Error> {
    Ok(checkout.branch().await?.unwrap_or_else(|| checkout.task.name.clone()))
}

async fn is_set(checkout: &Checkout, setting: &str) -> Result<bool, Error> {
    Ok(ask(checkout, &["config", "--type=bool", setting]).await?.as_deref() == Some("true"))
}

/// A link that an agent committed would replace the project's own folder with a link to itself.
async fn without_links(checkout: &Checkout, tree: &str) -> Result<String, Error> {
    let links = links_in(checkout, tree).await?;
    if links.is_empty() {
        return Ok(tree.to_owned());
    }
    let entries = checkout.git().args(["ls-tree", "-z", tree]).run().await?;
    let is_link = |entry: &[u8]| links.iter().any(|link| entry.ends_with(format!("\t{link}\0").as_bytes()));
    let kept = entries.split_inclusive(|byte| *byte == 0).filter(|entry| !is_link(entry));
    let kept: Vec<u8> = kept.flatten().copied().collect();
    checkout.git().args(["mktree", "-z"]).input(kept).text().await
}

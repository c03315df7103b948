//! Brings the base into a task, and continues or aborts whatever git has stopped in the middle of.

use overpane_shared::checkpoints::Cause;
use overpane_shared::review::{Condition, Progress};

use super::branch::{Signature, insist, outcome};
use super::changes::states;
use super::commit::{has_staged, refuse_conflicts, refuse_staged_markers};
use super::merge::{bullets, require_signature, with_squashed};
use super::{check, nul_ended, submodules};
use crate::git::Git;
use crate::{Checkout, Error, Workspace, condition, named};

/// By a merge, so that no commit is rewritten.
pub async fn update(workspace: &Workspace, checkout: &Checkout, by: &str) -> Result<Progress, Error> {
    check(checkout)?;
    condition::require_none_underway(checkout).await?;
    let (base, merged) = (checkout.require_base().await?, checkout.merged_tips().await?);
    let (head, Some(onto)) = (checkout.head().await?, merged.first()) else { return Ok(Progress::UpToDate) };
    if checkout.is_ancestor(onto, &head).await? {
        return Ok(Progress::UpToDate);
    }
    require_signature(checkout, onto).await?;
    let compare = ["diff-tree", "-r", "--name-only", "-z", "--no-renames", "--ignore-submodules"];
    let incoming = checkout.git().args(compare).args([&checkout.fork_point().await?, onto]).fields().await?;
    let states = states(checkout).await?;
    let in_the_way: Vec<&String> = (states.iter())
        .filter(|(path, state)| state.staged || state.conflicted || incoming.contains(path))
        .map(|(path, _)| path)
        .collect();
    if !in_the_way.is_empty() {
        let names = named(in_the_way);
        return Err(Error::Conflict(format!(
            "not updated: uncommitted changes are in the way, in {names}. Commit them first"
        )));
    }
    // Git overwrites an ignored file with no word, if the base has one of that name.
    let known = checkout
        .git()
        .args(["ls-files", "-z"])
        .fields()
        .await?
        .into_iter()
        .collect::<std::collections::HashSet<_>>();
    let mut overwritten = incoming;
    overwritten.retain(|path| {
        !known.contains(path) && checkout.root.join(path).symlink_metadata().is_ok_and(|it| !it.is_dir())
    });
    if !overwritten.is_empty() {
        workspace.keep(checkout, Cause::Update, by, overwritten).await?;
    }
    workspace.share_running_turns(checkout.task.id, by).await;

    let name = checkout.branch().await?.unwrap_or_else(|| checkout.task.name.clone());
    let git = Signature::of(checkout, by).await?.sign(checkout.git());
    let git =
        git.args(["merge", "--quiet", "--ff", "--commit", "--no-squash", "--no-autostash", "--no-edit"]);
    let git = git.args(["--no-verify-signatures", "-m", &format!("Merge {base} into {name}")]);
    // Its name makes better markers than its id.
    let theirs = with_squashed(checkout, &merged, by).await?;
    let is_plain = theirs == *onto && super::commit_of(checkout, base).await?.as_ref() == Some(onto);
    let progress = proceed(
        checkout,
        "not updated",
        git.args(["--end-of-options", if is_plain { base } else { &theirs }]),
    )
    .await?;
    if progress == Progress::Done {
        submodules::follow(checkout, &head, "HEAD").await;
    }
    Ok(progress)
}

/// Goes on with what is under way, and says what that was.
pub async fn resume(
    checkout: &Checkout,
    allow_markers: bool,
    by: &str,
) -> Result<(Progress, &'static str), Error> {
    let (condition, what) = underway(checkout).await?;
    refuse_conflicts(conflicts(checkout).await?.iter().collect())?;
    if !allow_markers {
        refuse_staged_markers(checkout).await?;
    }
    let signature = Signature::of(checkout, by).await?;
    // A commit that was resolved to no change at all is left out.
    let step = if has_staged(checkout).await? { "--continue" } else { "--skip" };
    let is_picked = async |name| super::commit_of(checkout, name).await.map(|commit| commit.is_some());
    let git = match condition {
        Condition::Merging => {
            signature.sign(checkout.git()).args(["commit", "--quiet", "--no-edit", "--cleanup=strip"])
        }
        Condition::Rebasing => {
            let applies_patches = checkout.git_folders().await?.0.join("rebase-apply").exists();
            let step = if applies_patches { step } else { "--continue" };
            signature.sign_as_committer(checkout.git()).args(["rebase", step])
        }
        Condition::Applying => signature.sign_as_committer(checkout.git()).args(["am", step]),
        Condition::Picking => {
            let step = if is_picked("CHERRY_PICK_HEAD").await? { step } else { "--continue" };
            signature.sign_as_committer(checkout.git()).args(["cherry-pick", step])
        }
        Condition::Reverting => {
            let step = if is_picked("REVERT_HEAD").await? { step } else { "--continue" };
            signature.sign(checkout.git()).args(["revert", step])
        }
        _ => {
            return Err(Error::Conflict(format!(
                "a {what} goes on in a terminal, with `git bisect`. It can be aborted here"
            )));
        }
    };
    Ok((proceed(checkout, &format!("the {what} is still under way"), git).await?, what))
}

/// Gives the checkpoint that keeps the files as they were, and says what was under way.
pub async fn abort(
    workspace: &Workspace,
    checkout: &Checkout,
    by: &str,
) -> Result<(u32, &'static str), Error> {
    let (condition, what) = underway(checkout).await?;
    let mut states = states(checkout).await?;
    states.retain(|_, state| !state.submodule);
    let at_stake =
        states.iter().filter(|(_, state)| !state.untracked || state.staged).map(|(path, _)| path.clone());
    let mut at_stake: Vec<String> = at_stake.collect();
    // A rebase goes back to another commit, whose files take the place of any others of those names.
    if condition != Condition::Merging {
        let compare = [
            "diff-tree",
            "-r",
            "--name-only",
            "-z",
            "--no-renames",
            "--ignore-submodules",
            "HEAD",
            "ORIG_HEAD",
            "--",
        ];
        at_stake.extend(checkout.git().args(compare).fields().await.unwrap_or_default());
        at_stake.sort();
        at_stake.dedup();
    }
    let checkpoint = workspace.keep(checkout, Cause::Abort, by, at_stake).await?;
    // Git will not give up a file that it merged and that has been edited since.
    let edited = states.iter().filter(|(_, state)| state.staged && state.unstaged && !state.untracked);
    let edited = nul_ended(edited.map(|(path, _)| path.as_str()));
    if !edited.is_empty() && condition != Condition::Bisecting {
        checkout
            .git()
            .args(["checkout-index", "--force", "--index", "-z", "--stdin"])
            .input(edited)
            .run()
            .await?;
    }
    checkout
        .git()
        .args(["update-index", "-q", "--ignore-submodules", "--unmerged", "--refresh"])
        .answer()
        .await?;
    let command = match condition {
        Condition::Merging => ["merge", "--abort"],
        Condition::Rebasing => ["rebase", "--abort"],
        Condition::Picking => ["cherry-pick", "--abort"],
        Condition::Reverting => ["revert", "--abort"],
        Condition::Applying => ["am", "--abort"],
        _ => ["bisect", "reset"],
    };
    let git = Signature::of(checkout, by).await?.sign_as_committer(checkout.git());
    insist(&format!("the {what} was not aborted"), git.args(command)).await?;
    Ok((checkpoint, what))
}

async fn underway(checkout: &Checkout) -> Result<(Condition, &'static str), Error> {
    let condition = condition::of(checkout).await?;
    if let Some(what) = condition::in_sandbox(checkout).and_then(Condition::underway) {
        let advice = "Ask its agent, or use git in a sandboxed pane of this task";
        return Err(Error::Conflict(format!(
            "the {what} was begun in a sandbox, and can only end in one. {advice}"
        )));
    }
    let nothing =
        || Error::Conflict(format!("no merge, rebase or cherry-pick is under way in {}", checkout.task.name));
    Ok((condition, condition.underway().ok_or_else(nothing)?))
}

async fn conflicts(checkout: &Checkout) -> Result<Vec<String>, Error> {
    Ok(states(checkout)
        .await?
        .into_iter()
        .filter(|(_, state)| state.conflicted)
        .map(|(path, _)| path)
        .collect())
}

/// Runs a command that may stop at a conflict.
async fn proceed(checkout: &Checkout, failure: &str, git: Git) -> Result<Progress, Error> {
    let output = git.with_hooks().output().await?;
    let (what, files) = (condition::of(checkout).await?.underway(), conflicts(checkout).await?);
    if let Some(what) = what.filter(|_| !files.is_empty()) {
        let prompt = format!(
            "A {what} in this worktree has stopped at conflicts in:\n\n{}\nResolve them so that the intent of both \
             sides is kept, check the result and finish the {what}.",
            bullets(&files)
        );
        return Ok(Progress::Conflict { files, prompt });
    }
    outcome(failure, &output).map(|_| if what.is_some() { Progress::Stopped } else { Progress::Done })
}

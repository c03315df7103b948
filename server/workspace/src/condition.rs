//! What git is in the middle of in a checkout. Every change starts from this.

use std::path::Path;

use overpane_shared::review::Condition;

use super::checkout::check;
use super::checkout::git_folder;
use super::{Checkout, Error};
use overpane_base::git_layout::line;

/// Outside or in its sandbox.
pub async fn of(checkout: &Checkout) -> Result<Condition, Error> {
    check(checkout)?;
    let own = git_folder(checkout.git(), "--git-dir").await?;
    let (is_picking, is_reverting) =
        (has_ref(checkout, &own, "CHERRY_PICK_HEAD").await?, has_ref(checkout, &own, "REVERT_HEAD").await?);
    Ok(match underway_in(&own, is_picking, is_reverting).or_else(|| in_sandbox(checkout)) {
        Some(condition) => condition,
        None if checkout.branch().await?.is_none() => Condition::Detached,
        None => Condition::Clean,
    })
}

/// What only git in its sandbox knows of. A merge comes out.
pub fn in_sandbox(checkout: &Checkout) -> Option<Condition> {
    let private = checkout.tenancy.git_folder();
    let has = |name: &str| private.join(name).exists();
    let condition =
        checkout.was_sandboxed.then(|| underway_in(&private, has("CHERRY_PICK_HEAD"), has("REVERT_HEAD")));
    condition.flatten().filter(|condition| *condition != Condition::Merging)
}

fn underway_in(git_folder: &Path, is_picking: bool, is_reverting: bool) -> Option<Condition> {
    let has = |name: &str| git_folder.join(name).exists();
    // Between two commits of a series there is only the list of those to come.
    let next = line(git_folder, "sequencer/todo").unwrap_or_default();
    Some(match () {
        () if has("rebase-apply/applying") => Condition::Applying,
        () if has("rebase-merge") || has("rebase-apply") => Condition::Rebasing,
        () if has("MERGE_HEAD") => Condition::Merging,
        () if next.starts_with('p') || is_picking => Condition::Picking,
        () if next.starts_with('r') || is_reverting => Condition::Reverting,
        () if has("BISECT_LOG") => Condition::Bisecting,
        () => return None,
    })
}

/// A plain folder passes.
pub async fn require_none_underway(checkout: &Checkout) -> Result<(), Error> {
    let what = if checkout.is_repository() { of(checkout).await?.underway() } else { None };
    let refusal =
        |what| format!("a {what} is under way in {}. Continue or abort it first", checkout.task.name);
    what.map_or(Ok(()), |what| Err(Error::Conflict(refusal(what))))
}

/// The branch that a rebase will move when it ends. HEAD is detached meanwhile.
pub async fn rebased_branch(checkout: &Checkout) -> Option<String> {
    let own = git_folder(checkout.git(), "--git-dir").await.ok().filter(|_| checkout.is_repository())?;
    let name = line(&own, "rebase-merge/head-name").or_else(|| line(&own, "rebase-apply/head-name"))?;
    name.strip_prefix("refs/heads/").map(str::to_owned)
}

/// It is a file, unless the repository keeps its refs in a reftable.
async fn has_ref(checkout: &Checkout, own: &Path, name: &str) -> Result<bool, Error> {
    if !own.join("reftable").exists() {
        return Ok(own.join(name).exists());
    }
    Ok(checkout.git().args(["rev-parse", "--verify", "--quiet", name]).answer().await?.is_some())
}

//! Merges a task into its base. The commit is made apart from any checkout, so a conflict touches none.

use overpane_shared::review::Merge;

use super::branch::{self, Signature, insist};
use super::{ask, commit_of, links_in, text};
use crate::workspace::checkout::worktrees;
use crate::workspace::git::Git;
use crate::workspace::{Checkout, Error};

const FILES_NAMED: usize = 50;

pub async fn merge(checkout: &Checkout, by: &str) -> Result<Merge, Error> {
    let refuse = |why: String| Err(Error::Conflict(why));
    let Some(base) = &checkout.task.base else {
        return refuse(format!("{} has no base to merge into", checkout.task.name));
    };
    let target = format!("refs/heads/{base}");
    let Some(onto) = commit_of(checkout, &target).await? else {
        return refuse(format!("the base, {base}, is not a local branch. Push, and open a pull request"));
    };
    let tip = commit_of(checkout, "HEAD").await?.unwrap_or_else(|| onto.clone());
    if ask(checkout, &["merge-base", "--is-ancestor", &tip, &onto]).await?.is_some() {
        return refuse(format!("{base} has every commit of this task already. Commit first"));
    }

    let options = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", &onto, &tip];
    let output = checkout.git().args(options).output().await?;
    let said = text(&output.stdout);
    let mut fields = said.split('\0').filter(|field| !field.is_empty()).map(str::to_owned);
    let tree = match (output.status.code(), fields.next()) {
        (Some(0), Some(tree)) => without_links(checkout, &tree).await?,
        (Some(1), Some(_)) => return Ok(conflict(base, fields.collect())),
        (Some(129), _) => return refuse("merging needs git 2.38 or later".to_owned()),
        _ => return refuse(format!("git cannot merge into {base}: {}", text(&output.stderr))),
    };

    let name = checkout.branch().await?.unwrap_or_else(|| checkout.task.name.clone());
    let signs = ask(checkout, &["config", "--type=bool", "commit.gpgSign"]).await?.as_deref() == Some("true");
    let git = Signature::of(checkout, by).await?.sign(checkout.git());
    let git = git.args(["commit-tree", "-p", &onto, "-p", &tip]).args(signs.then_some("-S")).arg(&tree);
    let message = format!("Merge {name} into {base}\n");
    let commit = insist("git did not make the merge", git.input(message.into_bytes())).await?;

    // Either way it is a fast-forward, so a base that has moved on meanwhile refuses it.
    let holder = worktrees(checkout.git()).await?.into_iter().find(|each| each.branch.as_ref() == Some(base));
    let git =
        match holder {
            Some(holder) => (Git::in_environment(holder.path, &checkout.login).args([
                "merge",
                "--quiet",
                "--ff-only",
                "--no-squash",
            ]))
            .args(["--no-autostash", "--no-overwrite-ignore", &commit]),
            // Unlike `update-ref`, this also leaves alone a branch that is being rebased.
            None => (checkout.git().args(["fetch", "--no-write-fetch-head", "--no-recurse-submodules"]))
                .args(["--no-auto-gc", "--no-tags", ".", &format!("{commit}:{target}")]),
        };
    insist(&format!("{base} is as it was"), git).await?;
    Ok(Merge::Merged { commit: branch::described(checkout, &commit).await? })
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

fn conflict(base: &str, files: Vec<String>) -> Merge {
    let mut list: String = files.iter().take(FILES_NAMED).map(|file| format!("- {file}\n")).collect();
    if files.len() > FILES_NAMED {
        list += &format!("- and {} more\n", files.len() - FILES_NAMED);
    }
    let prompt = format!(
        "Your branch cannot be merged into {base}, because of conflicts in:\n\n{list}\nIn this worktree, merge {base} \
         into your branch, resolve the conflicts so that the intent of both sides is kept, check the result and \
         commit. Leave {base} itself as it is."
    );
    Merge::Conflict { files, prompt }
}

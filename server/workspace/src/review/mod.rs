//! What a task has changed, and the way from there to its base.

pub mod branch;
pub mod changes;
pub mod comments;
pub mod commit;
pub mod diff;
pub mod disk;
pub mod hunks;
pub(super) mod lines;
pub mod listing;
mod markers;
pub mod merge;
pub mod one_commit;
pub mod patch;
pub mod publish;
pub mod staging;
pub(super) mod submodules;
pub mod update;

use std::path::Path;

use overpane_shared::review::Scope;

use super::checkout::AGENT_FOLDERS;
use super::{Checkout, Error};
pub(super) use crate::checkout::check;

/// The commit that the files on disk are compared with, or the empty tree before the first.
async fn against(checkout: &Checkout, scope: Scope) -> Result<String, Error> {
    check(checkout)?;
    if scope == Scope::Branch { checkout.fork_point().await } else { checkout.head().await }
}

async fn commit_of(checkout: &Checkout, name: &str) -> Result<Option<String>, Error> {
    let commit = format!("{name}^{{commit}}");
    ask(checkout, &["rev-parse", "--quiet", "--verify", "--end-of-options", &commit]).await
}

/// The answer to a question that git says no to with status 1.
async fn ask(checkout: &Checkout, args: &[&str]) -> Result<Option<String>, Error> {
    let output = checkout.git().args(args).output().await?;
    match output.status.code() {
        Some(0) => Ok(Some(text(&output.stdout))),
        Some(1) => Ok(None),
        _ => Err(Error::Failed(format!("git {}: {}", args[0], text(&output.stderr)))),
    }
}

/// Whether a path is, or is in, one of the agent folders that were linked in.
fn is_linked(checkout: &Checkout, path: &str) -> bool {
    checkout.links.iter().any(|link| path.split('/').next() == Some(link))
}

/// The links to the project's agent folders that a commit or a tree holds, whether or not they are on disk.
async fn links_in(checkout: &Checkout, tree: &str) -> Result<Vec<String>, Error> {
    let mut links = Vec::new();
    for entry in checkout.git().args(["ls-tree", "-z", tree, "--"]).args(AGENT_FOLDERS).fields().await? {
        if let ["120000", _, id, name] = entry.split_whitespace().collect::<Vec<_>>()[..]
            && Path::new(&checkout.git().args(["cat-file", "blob", id]).text().await?)
                == checkout.project_root.join(name)
        {
            links.push(name.to_owned());
        }
    }
    Ok(links)
}

/// Names as git reads them with `-z`.
pub(super) fn nul_ended<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<u8> {
    names.into_iter().flat_map(|name| name.bytes().chain([0])).collect()
}

fn text(output: &[u8]) -> String {
    String::from_utf8_lossy(output).trim().to_owned()
}

/// For work whose failures, if it has any, are the caller's to word.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Error> {
    super::blocking(move || Ok(work())).await
}

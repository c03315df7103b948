//! Keeps the markers of an unresolved conflict out of commits.

use std::collections::HashMap;

use overpane_shared::review::MARKERS_LEFT;

use crate::{Checkout, Error, named};

/// A line of `=` alone is also how Markdown underlines a heading.
const MARKER: &str = "^(<{7,}|>{7,}) ";

/// How many files one command names.
const BATCH: usize = 200;

/// Refuses a tree, or else the index, in which a file has more markers than in any of `parents`. So a file that
/// is about conflicts can still be edited.
pub async fn refuse_new(checkout: &Checkout, parents: &[&str], tree: Option<&str>) -> Result<(), Error> {
    let compare = match tree {
        Some(tree) => vec!["diff-tree", "-r", parents[0], tree],
        None => vec!["diff-index", "--cached", parents[0]],
    };
    let options =
        ["--name-only", "-z", "--find-renames", "--no-textconv", "--diff-filter=d", "-G", MARKER, "--"];
    let mut marked = Vec::new();
    for files in checkout.git().args(compare).args(options).fields().await?.chunks(BATCH) {
        let mut now = counts(checkout, tree, files).await?;
        for parent in parents {
            let before = counts(checkout, Some(parent), files).await?;
            now.retain(|path, count| *count > before.get(path).copied().unwrap_or(0));
        }
        marked.extend(files.iter().filter(|file| now.contains_key(*file)).cloned());
    }
    if marked.is_empty() { Ok(()) } else { Err(Error::Conflict(format!("{MARKERS_LEFT} {}", named(marked)))) }
}

/// Of the files that have any.
async fn counts(
    checkout: &Checkout,
    tree: Option<&str>,
    files: &[String],
) -> Result<HashMap<String, u32>, Error> {
    let options =
        ["grep", "--count", "-z", "-I", "--no-color", "--no-recurse-submodules", "-E", "-e", MARKER];
    let output =
        checkout.git().args(options).args([tree.unwrap_or("--cached"), "--"]).args(files).output().await?;
    let prefix = tree.map(|tree| format!("{tree}:")).unwrap_or_default();
    let (said, mut counts) = (String::from_utf8_lossy(&output.stdout), HashMap::new());
    let mut rest = &*said;
    while let Some((path, after)) = rest.split_once('\0') {
        let (count, next) = after.split_once('\n').unwrap_or((after, ""));
        counts.insert(path.strip_prefix(&prefix).unwrap_or(path).to_owned(), count.parse().unwrap_or(0));
        rest = next;
    }
    Ok(counts)
}

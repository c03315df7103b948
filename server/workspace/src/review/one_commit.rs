//! Shows what one commit changed, in the forms that a review has. A merge is compared with its first parent.

use overpane_shared::review::{Change, Changes, CommitId, Content, Diff};
use overpane_shared::routes::queries::DiffQuery;

use super::changes::{self, MAX_LISTED};
use super::diff::{Sides, read, stored, whole_patch};
use super::disk::MAX_FILE;
use super::listing::{self, DIFF, RECORDS, SUBMODULE};
use super::{blocking, check, commit_of, patch};
use crate::{Checkout, Error, paths};

pub async fn list(checkout: &Checkout, id: CommitId) -> Result<Changes, Error> {
    let [against, commit] = ends(checkout, id).await?;
    let output = checkout.git().args(DIFF).args(RECORDS).args([&against, &commit, "--"]).run().await?;
    let files = blocking(move || listing::diff(&output)).await?;
    let left_out = files.len().saturating_sub(MAX_LISTED) as u32;
    let files = files
        .into_values()
        .take(MAX_LISTED)
        .map(|change| Change { version: commit.clone(), ..change })
        .collect();
    Ok(Changes { against, files, left_out, ..changes::counts(checkout).await? })
}

pub async fn patch(checkout: &Checkout, id: CommitId, stat: bool) -> Result<Vec<u8>, Error> {
    checkout.git().args(DIFF).args(patch::options(stat)).args(ends(checkout, id).await?).arg("--").run().await
}

pub async fn diff(checkout: &Checkout, id: CommitId, query: &DiffQuery) -> Result<Diff, Error> {
    let (path, from) = (query.path.clone(), query.from.as_ref().unwrap_or(&query.path));
    paths::names(&path)?;
    paths::names(from)?;
    let [against, commit] = ends(checkout, id).await?;
    let (old_id, old) = stored(checkout, &against, from).await?.unzip();
    let (new_id, new) = stored(checkout, &commit, &path).await?.unzip();
    let blobs = || old.iter().chain(&new);
    let unread = match () {
        _ if blobs().next().is_none() => {
            return Err(Error::NotFound(format!("there is no file {path} in {id}")));
        }
        _ if blobs().any(|blob| blob.mode == SUBMODULE) => {
            Some(Content::Submodule { old: old_id.clone(), new: new_id.clone(), dirty: false })
        }
        _ => blobs().any(|blob| blob.bytes > MAX_FILE).then_some(Content::TooLarge),
    };
    if let Some(content) = unread {
        return Ok(Diff { old, new, content, hunks: None });
    }
    let sides = Sides {
        old: read(checkout, old_id.as_deref()).await?,
        new: read(checkout, new_id.as_deref()).await?,
    };
    let patch = match old_id.zip(new_id) {
        Some((old, new)) => Some(whole_patch(checkout, &[&old, &new], query.hide_space).await?),
        None => None,
    };
    blocking(move || {
        let (old, new) = sides.with_encodings(old, new);
        Diff {
            old,
            new,
            content: sides.without_lines().unwrap_or_else(|| sides.lines(&path, patch)),
            hunks: None,
        }
    })
    .await
}

/// Its parent, or the empty tree for a first commit, and itself.
async fn ends(checkout: &Checkout, id: CommitId) -> Result<[String; 2], Error> {
    check(checkout)?;
    let commit = commit_of(checkout, &id.to_string()).await?;
    let commit = commit.ok_or_else(|| Error::NotFound(format!("there is no commit {id}")))?;
    let parent = match commit_of(checkout, &format!("{commit}^")).await? {
        Some(parent) => parent,
        None => checkout.git().args(["hash-object", "-t", "tree", "--stdin"]).text().await?,
    };
    Ok([parent, commit])
}

//! Stages, unstages and discards single hunks of a file's uncommitted change.
//!
//! A hunk is a part of the change from the last commit to the disk, and the index lies somewhere between those two.
//! To stage one takes the index's lines near it to the disk's, and to unstage it takes them back to the commit's.

use std::io::Write;
use std::ops::Range;

use overpane_base::beneath::Folder;
use overpane_shared::checkpoints::Cause;
use overpane_shared::review::{Hunk, HunkAction, HunkChange, Hunks, Staged};

use super::changes::outdated;
use super::diff::{stored, whole_patch};
use super::disk::{self, Entry};
use super::lines::{self, Row};
use super::{blocking, check};
use crate::{Checkout, Error, Workspace, condition, paths};

/// Changes with more unchanged lines than this between them are two hunks, as in `git add --patch`.
const LONGEST_GAP: usize = 6;

/// Two diffs may put one change in different places, where lines repeat. It is a hunk's within this many lines.
const REACH: usize = 20;

/// Lines that are changed together: their rows in a patch, and their lines before and after, all from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Edit {
    rows: Range<usize>,
    old: Range<usize>,
    new: Range<usize>,
}

/// A file as the last commit, the index and the disk have it.
struct Texts {
    /// From the commit to the disk, from the commit to the index, and from the index to the disk.
    whole: Vec<Row>,
    staged: Vec<Row>,
    unstaged: Vec<Row>,
    hunks: Vec<Edit>,
    /// As the index has it.
    mode: String,
}

/// `patch` compares the object `id` with the disk. `None` unless that is the last commit's, with no conflict.
pub(super) async fn list(
    checkout: &Checkout,
    path: &str,
    id: &str,
    version: &str,
    patch: Vec<u8>,
) -> Result<Option<Hunks>, Error> {
    if stored(checkout, &checkout.head().await?, path).await?.is_none_or(|(committed, _)| committed != id) {
        return Ok(None);
    }
    let Some(texts) = Texts::read(checkout, path, id, patch).await? else { return Ok(None) };
    Ok(Some(Hunks { version: format!("{id}-{version}"), all: blocking(move || texts.shown()).await? }))
}

/// Gives the checkpoint that keeps what a discard removed.
pub async fn change(
    workspace: &Workspace,
    checkout: &Checkout,
    wish: &HunkChange,
    by: &str,
) -> Result<Option<u32>, Error> {
    let path = &wish.path;
    check(checkout)?;
    paths::entry(checkout, path)?;
    condition::require_none_underway(checkout).await?;
    let (id, _) = stored(checkout, &checkout.head().await?, path).await?.ok_or_else(|| outdated(path))?;
    let patch = whole_patch(checkout, &[&id, "--", path], false).await?;
    let texts = Texts::read(checkout, path, &id, patch).await?.ok_or_else(|| outdated(path))?;
    let (root, name) = (checkout.root.clone(), path.clone());
    let entry = blocking(move || Entry::at(&root, &name)).await?;
    let is_same = format!("{id}-{}", disk::version(entry.as_ref())) == wish.version;
    let entry = entry
        .filter(|entry| is_same && entry.metadata.is_file() && entry.is_small())
        .ok_or_else(|| outdated(path))?;
    let hunk =
        texts.hunks.iter().position(|hunk| hunk.rows.start == wish.first).ok_or_else(|| outdated(path))?;

    let mut checkpoint = None;
    if wish.action == HunkAction::Discard {
        // As a checkout would write it.
        let committed =
            checkout.git().args(["cat-file", "--filters", &format!("--path={path}"), &id]).run().await?;
        checkpoint = Some(workspace.keep(checkout, Cause::Discard, by, vec![path.clone()]).await?);
        let count = |other: u8| texts.whole.iter().filter(|(sign, _)| *sign != other).count();
        let (root, name, edit, counts) =
            (checkout.root.clone(), path.clone(), texts.hunks[hunk].clone(), [count(b'+'), count(b'-')]);
        blocking(move || put_back(&root, &name, &entry, &committed, &edit, counts)).await??;
    } else if texts.shown()[hunk].staged == Staged::Partly {
        workspace.keep_staged_text(checkout, by, path).await?;
    }
    if let Some(text) = texts.index_after(hunk, wish.action == HunkAction::Stage) {
        let id =
            checkout.git().args(["hash-object", "-w", "--no-filters", "--stdin"]).input(text).text().await?;
        checkout.git().args(["update-index", "--cacheinfo", &texts.mode, &id, path]).run().await?;
    }
    Ok(checkpoint)
}

/// `counts` are the lines that git has compared on each side. It blocks.
fn put_back(
    root: &std::path::Path,
    path: &str,
    entry: &Entry,
    committed: &[u8],
    hunk: &Edit,
    counts: [usize; 2],
) -> Result<(), Error> {
    let failed = |error| Error::Failed(format!("{path} cannot be written: {error}"));
    let present = entry.read().map_err(failed)?;
    let [old, new] =
        [committed, &present].map(|text| text.split_inclusive(|byte| *byte == b'\n').collect::<Vec<_>>());
    if [old.len(), new.len()] != counts {
        return Err(Error::Conflict(format!(
            "a filter of git's changes the lines of {path}, so it can only be discarded whole"
        )));
    }
    let restored = with_endings_of_disk(&old, &new, hunk);
    let text = [new[..hunk.new.start].concat(), restored, new[hunk.new.end..].concat()].concat();
    let place = Folder::open(root).and_then(|root| root.place(path.as_ref())).map_err(failed)?;
    let mut draft = place.draft(0o600).map_err(failed)?;
    draft.file.set_permissions(entry.metadata.permissions()).map_err(failed)?;
    draft.file.write_all(&text).and_then(|()| draft.file.sync_all()).map_err(failed)?;
    // What was written while the checkpoint was made may not be in it.
    if disk::version(Entry::at(root, path).as_ref()) != disk::version(Some(entry)) {
        return Err(outdated(path));
    }
    draft.replace().map_err(failed)
}

/// A hunk's old lines. Where git converts line endings, the disk's can be others than a checkout's, which shows in
/// an unchanged line beside the hunk.
fn with_endings_of_disk(old: &[&[u8]], new: &[&[u8]], hunk: &Edit) -> Vec<u8> {
    let before = old[..hunk.old.start].last().zip(new[..hunk.new.start].last());
    let beside = before.or(old.get(hunk.old.end).zip(new.get(hunk.new.end))).filter(|(old, new)| old != new);
    let ending = beside.map(|(_, new)| if new.ends_with(b"\r\n") { &b"\r\n"[..] } else { b"\n" });
    let ended = |line: &&[u8]| match line.strip_suffix(b"\n").zip(ending) {
        Some((line, ending)) => [line.strip_suffix(b"\r").unwrap_or(line), ending].concat(),
        None => line.to_vec(),
    };
    old[hunk.old.clone()].iter().flat_map(ended).collect()
}

impl Texts {
    /// `None` if the index does not have it as one plain file.
    async fn read(
        checkout: &Checkout,
        path: &str,
        committed: &str,
        patch: Vec<u8>,
    ) -> Result<Option<Self>, Error> {
        let entry = checkout.git().args(["ls-files", "--stage", "-z", "--", path]).text().await?;
        let [mode @ ("100644" | "100755"), id, "0", ..] = entry.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return Ok(None);
        };
        let others = match id == committed {
            true => None,
            false => Some([
                whole_patch(checkout, &[committed, id], false).await?,
                whole_patch(checkout, &[id, "--", path], false).await?,
            ]),
        };
        let mode = mode.to_owned();
        let build = move || {
            let whole = lines::of_patch(&patch);
            let [staged, unstaged] = others
                .map_or_else(|| [Vec::new(), whole.clone()], |both| both.map(|it| lines::of_patch(&it)));
            Self { hunks: edits(&whole, LONGEST_GAP), whole, staged, unstaged, mode }
        };
        blocking(build).await.map(Some)
    }

    fn shown(&self) -> Vec<Hunk> {
        let mut all: Vec<Hunk> =
            self.hunks.iter().map(|hunk| Hunk { first: hunk.rows.start, staged: Staged::Wholly }).collect();
        for (hunk, _) in self.owned(true) {
            all[hunk].staged = Staged::No;
        }
        for (hunk, _) in self.owned(false) {
            if all[hunk].staged == Staged::No {
                all[hunk].staged = Staged::Partly;
            }
        }
        all
    }

    /// The edits that are yet to be staged, or those that are staged, each with the hunk that it is a part of.
    fn owned(&self, is_unstaged: bool) -> impl Iterator<Item = (usize, Edit)> {
        let side = move |edit: &Edit| if is_unstaged { edit.new.clone() } else { edit.old.clone() };
        edits(if is_unstaged { &self.unstaged } else { &self.staged }, 0).into_iter().filter_map(
            move |edit| {
                let own = side(&edit);
                let next = self.hunks.partition_point(|hunk| side(hunk).end < own.start);
                let distance = |hunk: Range<usize>| {
                    hunk.start.saturating_sub(own.end).max(own.start.saturating_sub(hunk.end))
                };
                let near = (next.saturating_sub(1)..self.hunks.len().min(next + 1))
                    .map(|at| (distance(side(&self.hunks[at])), at));
                near.min().filter(|(distance, _)| *distance <= REACH).map(|(_, hunk)| (hunk, edit))
            },
        )
    }

    /// What the index holds once a hunk is staged or unstaged. `None` if it holds that already.
    fn index_after(&self, hunk: usize, is_staged: bool) -> Option<Vec<u8>> {
        let chosen: Vec<Range<usize>> =
            self.owned(is_staged).filter(|(own, _)| *own == hunk).map(|(_, edit)| edit.rows).collect();
        let rows = if is_staged { &self.unstaged } else { &self.staged };
        // The index is the old side of what is unstaged, and the new side of what is staged.
        let is_kept = |(at, (sign, _)): &(usize, &Row)| {
            let takes_new = chosen.iter().any(|rows| rows.contains(at)) == is_staged;
            *sign != if takes_new { b'-' } else { b'+' }
        };
        (!chosen.is_empty()).then(|| {
            rows.iter().enumerate().filter(is_kept).flat_map(|(_, (_, line))| line).copied().collect()
        })
    }
}

/// The runs of changed rows. Those with at most `gap` unchanged rows between them count as one.
fn edits(rows: &[Row], gap: usize) -> Vec<Edit> {
    let (mut all, mut old, mut new) = (Vec::<Edit>::new(), 0, 0);
    for (at, (sign, _)) in rows.iter().enumerate() {
        let start = Edit { rows: at..at, old: old..old, new: new..new };
        (old, new) = (old + usize::from(*sign != b'+'), new + usize::from(*sign != b'-'));
        if *sign == b' ' {
            continue;
        }
        let mut edit = all.pop_if(|last| at - last.rows.end <= gap).unwrap_or(start);
        (edit.rows.end, edit.old.end, edit.new.end) = (at + 1, old, new);
        all.push(edit);
    }
    all
}

//! The list of a task's changed files, and the marks on those that a person has viewed.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use overpane_shared::review::{Change, Changes, Form, Kind, Scope, Sighted, Staged};

use super::disk::{self, Entry};
use super::listing::{self, State};
use super::{against, blocking, check, is_linked};
use crate::{Checkout, Error, condition, paths};

pub const MAX_LISTED: usize = 5000;

/// With more deleted and untracked files than this, renames are found only once they are staged.
const MAX_PAIRED: usize = 500;

/// The digest that each viewed file had, by path.
pub type Marks = HashMap<String, String>;

pub async fn list(checkout: &Checkout, scope: Scope, marks: Marks) -> Result<Changes, Error> {
    let diff = async {
        let against = against(checkout, scope).await?;
        let output = checkout
            .git()
            .args(listing::DIFF)
            .args(listing::RECORDS)
            .args(checkout.caution())
            .args([&against, "--"])
            .run()
            .await?;
        Ok((against, blocking(move || listing::diff(&output)).await?))
    };
    let (states, (against, mut files), condition) =
        tokio::try_join!(states(checkout), diff, condition::of(checkout))?;
    files.retain(|path, _| !is_linked(checkout, path));
    drop_touched(checkout, &against, &mut files, &states).await?;
    // Where this fails, a rename is still listed: as one file deleted and one added.
    for rename in unstaged_renames(checkout, &against, &files, &states).await.unwrap_or_default() {
        files.remove(rename.from.as_deref().unwrap_or_default());
        files.insert(rename.path.clone(), rename);
    }
    let root = checkout.root.clone();
    blocking(move || {
        let mut changes = combine(files, &states, scope);
        for change in &mut changes.files {
            let entry = Entry::at(&root, &change.path);
            change.version = disk::version(entry.as_ref());
            change.viewed = marks.get(&change.path).is_some_and(|mark| *mark == disk::digest(entry.as_ref()));
            let is_untracked = states.get(&change.path).is_some_and(|state| state.untracked);
            if is_untracked && change.kind != Kind::Renamed && change.form != Form::Submodule {
                match entry.filter(Entry::is_small).and_then(|entry| entry.read().ok()) {
                    Some(bytes) if !disk::is_binary(&bytes) => change.added = disk::count_lines(&bytes),
                    _ => change.form = Form::Binary,
                }
            }
        }
        Changes { against, condition, ..changes }
    })
    .await
}

/// What a list says of the checkout as a whole, with no files.
pub async fn counts(checkout: &Checkout) -> Result<Changes, Error> {
    Ok(Changes { files: Vec::new(), left_out: 0, ..list(checkout, Scope::Uncommitted, Marks::new()).await? })
}

/// The path, mode and content of each staged file that has changed again on disk.
pub async fn only_staged(
    checkout: &Checkout,
    among: Option<&[String]>,
) -> Result<Vec<(PathBuf, u32, Vec<u8>)>, Error> {
    let mut texts = Vec::new();
    for (path, state) in states(checkout).await? {
        if state.staging() != Staged::Partly
            || state.submodule
            || among.is_some_and(|paths| !paths.contains(&path))
        {
            continue;
        }
        let entry = checkout.git().args(["ls-files", "--stage", "-z", "--", &path]).text().await?;
        if let [mode, id, ..] = entry.split_whitespace().collect::<Vec<_>>()[..] {
            let content = checkout.git().args(["cat-file", "blob", id]).run().await?;
            texts.push((path.into(), u32::from_str_radix(mode, 8).unwrap_or(0o100_644), content));
        }
    }
    Ok(texts)
}

/// All that is uncommitted, by path.
pub(super) async fn states(checkout: &Checkout) -> Result<BTreeMap<String, State>, Error> {
    check(checkout)?;
    let output = checkout.git().args(listing::STATUS).args(checkout.caution()).run().await?;
    let mut states = blocking(move || listing::status(&output)).await?;
    states.retain(|path, _| !is_linked(checkout, path));
    Ok(states)
}

/// With no refresh, the diff also lists a file whose time alone has changed. Status does not.
async fn drop_touched(
    checkout: &Checkout,
    against: &str,
    files: &mut BTreeMap<String, Change>,
    states: &BTreeMap<String, State>,
) -> Result<(), Error> {
    let is_doubtful = |change: &Change| {
        change.kind == Kind::Modified
            && change.added + change.removed == 0
            && !states.contains_key(&change.path)
    };
    if files.values().any(is_doubtful) {
        let git = checkout.git().args(["diff-index", "--cached", "--name-only", "-z", against, "--"]);
        let differing: HashSet<String> = git.fields().await?.into_iter().collect();
        files.retain(|path, change| !is_doubtful(change) || differing.contains(path));
    }
    Ok(())
}

fn combine(mut files: BTreeMap<String, Change>, states: &BTreeMap<String, State>, scope: Scope) -> Changes {
    let sources: HashMap<String, String> =
        files.values().filter_map(|change| Some((change.from.clone()?, change.path.clone()))).collect();
    for (path, state) in states {
        if !state.untracked && sources.contains_key(path) {
            continue;
        }
        // An edit that undoes a commit of the branch leaves nothing to show against the base.
        if scope == Scope::Branch && !state.untracked && !state.conflicted && !files.contains_key(path) {
            continue;
        }
        let change = files.entry(path.clone()).or_insert_with(|| Change {
            path: path.clone(),
            kind: if state.untracked { Kind::Added } else { Kind::Modified },
            form: if state.submodule { Form::Submodule } else { Form::Text },
            ..Change::default()
        });
        change.staged = Some(state.staging());
        match change.kind {
            _ if state.conflicted => change.kind = Kind::Conflicted,
            Kind::Deleted if state.untracked => change.kind = Kind::Modified,
            _ => {}
        }
    }
    for (from, to) in &sources {
        let Some((state, change)) = states.get(from).zip(files.get_mut(to)) else { continue };
        let is_alike = state.untracked || change.staged.is_none_or(|staged| staged == state.staging());
        change.staged = if is_alike { change.staged.or(Some(state.staging())) } else { Some(Staged::Partly) };
    }
    // A rename counts as one file.
    let is_counted = |path: &String| sources.get(path).is_none_or(|to| !states.contains_key(to));
    let counted = states.iter().filter(|(path, state)| state.untracked || is_counted(path));
    Changes {
        against: String::new(),
        left_out: files.len().saturating_sub(MAX_LISTED) as u32,
        files: files.into_values().take(MAX_LISTED).collect(),
        uncommitted: counted.clone().count() as u32,
        staged: counted.filter(|(_, state)| state.staged).count() as u32,
        conflicted: states.values().filter(|state| state.conflicted).count() as u32,
        ..Changes::default()
    }
}

/// Git pairs only files that are in an index, so the untracked ones are put in an index of their own.
async fn unstaged_renames(
    checkout: &Checkout,
    against: &str,
    files: &BTreeMap<String, Change>,
    states: &BTreeMap<String, State>,
) -> Result<Vec<Change>, Error> {
    let is_new =
        |(path, state): &(&String, &State)| state.untracked && !state.submodule && !files.contains_key(*path);
    let is_gone = |change: &&Change| {
        change.kind == Kind::Deleted && states.get(&change.path).is_none_or(|state| !state.untracked)
    };
    let new: Vec<&String> = states.iter().filter(is_new).map(|(path, _)| path).collect();
    let gone: Vec<&String> = files.values().filter(is_gone).map(|change| &change.path).collect();
    if new.is_empty() || gone.is_empty() || new.len() + gone.len() > MAX_PAIRED {
        return Ok(Vec::new());
    }
    let folder = tempfile::tempdir().map_err(|error| Error::Failed(error.to_string()))?;
    let git = || checkout.git().env("GIT_INDEX_FILE", folder.path().join("index"));
    git()
        .args(["-c", "core.splitIndex=false", "add", "--sparse", "--intent-to-add", "--"])
        .args(&new)
        .run()
        .await?;
    let output = git()
        .args(listing::DIFF)
        .args(listing::RECORDS)
        .args(checkout.caution())
        .args([against, "--"])
        .args(&gone)
        .args(&new)
        .run()
        .await?;
    let is_pair = |change: &Change| change.from.as_ref().is_some_and(|from| gone.contains(&from));
    Ok(listing::diff(&output).into_values().filter(is_pair).collect())
}

/// What to keep as the mark of a file, if it is still as the person saw it.
pub async fn mark(checkout: &Checkout, file: Sighted) -> Result<String, Error> {
    paths::entry(checkout, &file.path)?;
    let root = checkout.root.clone();
    blocking(move || {
        let digest = disk::digest(Entry::at(&root, &file.path).as_ref());
        let is_same = disk::version(Entry::at(&root, &file.path).as_ref()) == file.version;
        is_same.then_some(digest).ok_or_else(|| outdated(&file.path))
    })
    .await?
}

pub(super) fn outdated(path: &str) -> Error {
    Error::Conflict(format!("{path} has changed since it was shown. Look at it again"))
}

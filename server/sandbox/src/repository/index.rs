//! Carries the index from one side to the other: in as the file that it is, and out as a checked list of entries.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use overpane_base::beneath::Folder;
use overpane_base::files;
use serde::{Deserialize, Serialize};

use super::side::{Git, Seen, is_id};
use super::{Repository, State};

const SUBMODULE: &str = "160000";
const MODES: [&str; 4] = ["100644", "100755", "120000", SUBMODULE];

const LIST: [&str; 4] = ["ls-files", "--stage", "-t", "-z"];

/// The ids of the empty file and the empty tree, by SHA-1 and by SHA-256.
const EMPTY: [(&str, &str); 2] = [
    ("e69de29bb2d1d6434b8b29ae775ad8c2e48c5391", "4b825dc642cb6eb9a060e54bf8d69288fbee4904"),
    (
        "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
        "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
    ),
];

/// The index that both sides last had.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Agreed {
    /// Of its entries. The file also changes when git only refreshes it.
    digest: u64,
    /// Of each side's file.
    outside: String,
    inside: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub mode: String,
    pub id: String,
    pub stage: u8,
    /// Its file is not looked at, as in a sparse checkout.
    is_skipped: bool,
}

/// What the index outside has for each path that differs, and what it is to have.
pub struct Change {
    pub paths: BTreeMap<Vec<u8>, [Vec<Entry>; 2]>,
    /// Of the file that this was read from.
    inside: String,
}

impl Repository {
    pub(super) fn has_index_inside(&self) -> bool {
        self.private.join("index").symlink_metadata().is_ok_and(|file| file.is_file())
    }

    pub(super) fn has_index_changed_inside(&self, state: &State) -> bool {
        stamp(&self.private) != state.index.inside
    }

    /// Also if the one inside is gone, which would read as the removal of every file.
    pub(super) fn has_index_changed_outside(&self, state: &mut State) -> Result<bool> {
        let now = stamp(&self.setup.own);
        if now != state.index.outside && digest(&self.outside(&LIST).bytes()?) == state.index.digest {
            state.index.outside.clone_from(&now);
        }
        Ok(now != state.index.outside || !now.is_empty() && !self.has_index_inside())
    }

    /// As a copy, so that git inside need not read every file again.
    pub(super) fn import_index(&self, state: &mut State) -> Result<()> {
        let (draft, outside) = (self.store.join("index"), stamp(&self.setup.own));
        files::remove(&draft)?;
        let git = |arguments: &[&str]| {
            self.outside(&["-c", "core.splitIndex=false", "-c", "index.sparse=false"])
                .args(arguments)
                .env("GIT_INDEX_FILE", &draft)
        };
        match File::open(self.setup.own.join("index")) {
            Err(error) if error.kind() == ErrorKind::NotFound => git(&["read-tree", "--empty"]).run()?,
            real => {
                let (mut real, mut copy) = (real?, File::create_new(&draft)?);
                io::copy(&mut real, &mut copy)?;
                // By this, git tells the entries that it cannot trust.
                copy.set_modified(real.metadata()?.modified()?)?;
            }
        }
        let listing = git(&LIST).bytes()?;
        let protected =
            records(&listing).map(path_of).filter(|path| state.is_sparse && self.is_protected(path));
        let protected: Vec<u8> = protected.flat_map(|path| [path, b"\0"].concat()).collect();
        let is_split = fs::read_dir(&self.setup.own)?
            .flatten()
            .any(|it| it.file_name().to_string_lossy().starts_with("sharedindex."));
        if is_split {
            git(&["update-index", "--no-split-index"]).run()?;
        }
        if !protected.is_empty() {
            // It fails for a file that has a conflict, which is a person's to resolve outside.
            let _ = git(&["update-index", "--skip-worktree", "-z", "--stdin"]).input(protected).run();
        }
        let (private, inside) = (Folder::open(&self.private)?, files::stamp(&draft));
        let (lock, index) = (private.place("index.lock".as_ref())?, private.place("index".as_ref())?);
        let draft = Folder::open(&self.store)?.place("index".as_ref())?;
        draft.move_to_vacant(&lock).context("the index in the sandbox is locked")?;
        lock.move_to(&index).inspect_err(|_| drop(lock.remove_file()))?;
        state.index = Agreed { digest: digest(&listing), outside, inside };
        Ok(())
    }

    /// Towards the index inside, or else a commit. `None` if there is nothing to change.
    pub(super) fn index_change(
        &self,
        outside: &Seen,
        commit: Option<&str>,
        state: &mut State,
    ) -> Result<Option<Change>> {
        let (stamps, old) = ([stamp(&self.setup.own), stamp(&self.private)], self.outside(&LIST).bytes()?);
        let [outside_stamp, inside] = stamps;
        let new = match commit {
            Some(commit) => self.listing_of(commit)?,
            None => self.inside(&LIST).bytes()?,
        };
        let [old_records, new_records] =
            [&old, &new].map(|it| records(it).map(untagged).collect::<HashSet<_>>());
        let mut differing: HashSet<&[u8]> =
            old_records.symmetric_difference(&new_records).copied().map(path_of).collect();
        if commit.is_none() {
            let added = new_records.difference(&old_records).copied();
            self.only_intended(added)?.into_iter().for_each(|path| _ = differing.remove(path));
        }
        let inside = if commit.is_some() { String::new() } else { inside };
        if differing.is_empty() {
            state.index = Agreed { digest: digest(&old), outside: outside_stamp, inside };
            return Ok(None);
        }
        let mut paths = BTreeMap::<Vec<u8>, [Vec<Entry>; 2]>::new();
        for (side, listing) in [&old, &new].into_iter().enumerate() {
            for record in records(listing).filter(|record| differing.contains(path_of(record))) {
                let entry = Entry::read(record).context("its index has an entry that git would not write")?;
                paths.entry(path_of(record).to_vec()).or_default()[side].push(entry);
            }
        }
        let blobs = paths.values().flat_map(|[_, new]| new).filter(|entry| entry.mode != SUBMODULE);
        let blobs: Vec<&str> = blobs.map(|entry| &*entry.id).collect();
        self.receive(outside, blobs.iter().copied())?;
        let kinds =
            self.outside(&["cat-file", "--batch-check=%(objecttype)"]).input(blobs.join("\n")).text()?;
        ensure!(kinds.lines().all(|kind| kind == "blob"), "its index names a file that is none");
        Ok(Some(Change { paths, inside }))
    }

    /// The paths among these entries that `git add -N` has named. They are listed as empty files, but are not staged.
    fn only_intended<'a>(&self, entries: impl Iterator<Item = &'a [u8]>) -> Result<Vec<&'a [u8]>> {
        let tree_for = |entry: &[u8]| {
            EMPTY.iter().find(|(blob, _)| entry.get(7..).is_some_and(|id| id.starts_with(blob.as_bytes())))
        };
        let empty: Vec<&[u8]> = entries.filter(|entry| tree_for(entry).is_some()).collect();
        let Some((_, tree)) = empty.first().and_then(|entry| tree_for(entry)) else { return Ok(Vec::new()) };
        let staged = ["diff-index", "--cached", "--ita-invisible-in-index", "--name-only", "-z", tree];
        let staged = self.inside(&staged).bytes()?;
        let staged: HashSet<&[u8]> = records(&staged).collect();
        Ok(empty.into_iter().map(path_of).filter(|path| !staged.contains(path)).collect())
    }

    /// In one step, which leaves all other entries as they are.
    pub(super) fn apply_index_change(&self, change: Change, state: &mut State) -> Result<()> {
        let (mut removals, mut additions, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
        for (path, [old, new]) in &change.paths {
            let line = |start: String| [start.as_bytes(), b"\t", path, b"\0"].concat();
            removals.extend(old.first().map(|old| line(format!("0 {} 0", old.id))));
            additions.extend(new.iter().map(|it| line(format!("{} {} {}", it.mode, it.id, it.stage))));
            let is_skipped = |entry: &Entry| entry.is_skipped && entry.stage == 0;
            let was_left_out =
                old.iter().any(is_skipped) || new.iter().any(is_skipped) && !self.is_protected(path);
            if was_left_out && matches!(&new[..], [Entry { stage: 0, .. }]) {
                skipped.push([&path[..], b"\0"].concat());
            }
        }
        let unedited = self.unedited_protected(&change)?;
        let update = |arguments: &[&str]| -> Git { self.outside(&["update-index"]).args(arguments) };
        update(&["--replace", "-z", "--index-info"]).input([removals, additions].concat().concat()).run()?;
        if !skipped.is_empty() {
            update(&["--skip-worktree", "-z", "--stdin"]).input(skipped.concat()).run()?;
        }
        self.write_protected(&change, &unedited)?;
        // Or every look outside would read those files again.
        let _ = update(&["-q", "--ignore-submodules", "--ignore-missing", "--unmerged", "--refresh"]).run();
        let outside = stamp(&self.setup.own);
        state.index =
            Agreed { digest: digest(&self.outside(&LIST).bytes()?), outside, inside: change.inside };
        Ok(())
    }

    /// As if it were an index.
    fn listing_of(&self, commit: &str) -> Result<Vec<u8>> {
        let tree = self.outside(&["ls-tree", "-r", "-z", "--full-tree", commit]).bytes()?;
        let entry = |record: &[u8]| {
            let words: Vec<&[u8]> =
                record.splitn(2, |byte| *byte == b'\t').next()?.split(|byte| *byte == b' ').collect();
            Some([&b"H "[..], words.first()?, b" ", words.get(2)?, b" 0\t", path_of(record), b"\0"].concat())
        };
        Ok(records(&tree).filter_map(entry).flatten().collect())
    }
}

impl Entry {
    fn read(record: &[u8]) -> Option<Self> {
        let start = str::from_utf8(record.split(|byte| *byte == b'\t').next()?).ok()?;
        let [tag, mode, id, stage] = start.split(' ').collect::<Vec<_>>()[..] else { return None };
        let stage = stage.parse().ok().filter(|stage| *stage < 4 && MODES.contains(&mode) && is_id(id))?;
        Some(Self { mode: mode.to_owned(), id: id.to_owned(), stage, is_skipped: tag == "S" })
    }
}

fn stamp(git_folder: &Path) -> String {
    files::stamp(&git_folder.join("index"))
}

fn records(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

fn untagged(record: &[u8]) -> &[u8] {
    record.get(2..).unwrap_or_default()
}

fn path_of(record: &[u8]) -> &[u8] {
    memchr::memchr(b'\t', record).map_or(&[], |tab| &record[tab + 1..])
}

fn digest(listing: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    listing.hash(&mut hasher);
    hasher.finish()
}

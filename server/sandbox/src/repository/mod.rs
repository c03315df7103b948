//! The repository that a sandbox sees in place of the real one, and the exchange between the two. All of it blocks.
//!
//! It borrows the real one's objects, and has copies of its refs and its index. Anything may have been written to
//! it, so git reads it only in a jail, and only checked objects, names and lines of text come out. It can be thrown
//! away: whatever was made in it is kept under a ref in the real one, and is there again in the next.

mod build;
mod exchange;
mod index;
mod mirror;
mod objects;
mod protected;
mod side;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use overpane_base::beneath::Folder;
use overpane_base::environment::Environment;
use overpane_base::{files, secrets};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Inside, the real repository, read-only.
pub const REAL: &str = "/run/repository";

/// Inside, the settings that the private one includes, read-only.
pub const SETTINGS: &str = "/run/repository-settings";

const STATE: &str = "state.json";
const LAST: &str = "last.json";

/// Of a git folder. Its refs are told by their folders.
const WATCHED: [&str; 9] = [
    "HEAD",
    "index",
    "packed-refs",
    "config",
    "MERGE_HEAD",
    "rebase-merge",
    "rebase-apply",
    "logs/refs/stash",
    "objects/info/alternates",
];
const MOST_FOLDERS_WATCHED: usize = 2000;

/// What has changed this recently could change again with the same time.
const TICK: Duration = Duration::from_millis(20);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    pub folder: PathBuf,
    /// The checkout's own git folder, the common one, and the folders of objects that this borrows.
    pub own: PathBuf,
    pub common: PathBuf,
    pub borrowed: Vec<PathBuf>,
    pub bwrap: PathBuf,
    pub git: PathBuf,
    /// For git outside.
    pub variables: Environment,
    /// The lock that every change to the repository holds.
    pub queue: PathBuf,
    /// Only fast-forwards come out of it.
    pub is_projects_own: bool,
    /// What the sandbox cannot change, relative to the folder.
    pub protected: BTreeSet<String>,
    /// Those of them for which it sees a folder of its own.
    pub private: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    /// The refs that hold what was made inside.
    pub kept: Vec<String>,
    /// Why the branch outside does not follow.
    pub problem: Option<String>,
}

/// What both sides last agreed on.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct State {
    /// The ref that is checked out, or `HEAD`.
    head: String,
    refs: BTreeMap<String, String>,
    index: index::Agreed,
    merging: Option<String>,
    /// That commits made inside had to give way.
    note: Option<String>,
    /// A protected file is tracked, so git inside must be kept from writing it.
    is_sparse: bool,
}

/// The last exchange.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Last {
    stamp: Option<u64>,
    outcome: Outcome,
    /// The private repository holds nothing that a new one would lack.
    is_spent: bool,
}

pub struct Repository {
    setup: Setup,
    store: PathBuf,
    private: PathBuf,
}

impl Setup {
    /// Joined with that of the sandboxes that run there already.
    pub fn after(mut self, earlier: Option<&Self>) -> Self {
        self.protected.extend(earlier.iter().flat_map(|it| it.protected.clone()));
        self.private.extend(earlier.iter().flat_map(|it| it.private.clone()));
        self
    }
}

impl Repository {
    pub fn new(setup: Setup, store: PathBuf, private: PathBuf) -> Self {
        Self { setup, store, private }
    }

    /// For a sandbox that is about to start.
    pub fn prepare(&self, is_alone: bool) -> Result<()> {
        self.make_mount_points(is_alone)?;
        let is_new = !self.store.join(STATE).exists();
        if !is_new && is_alone {
            self.clear_locks();
        }
        // One that fails still holds something, and its supervisor says what is wrong.
        if is_new || is_alone && self.exchange(false).is_ok() && self.has_been_left_behind()? {
            self.build()?;
        }
        self.write_settings(&self.read(STATE))
    }

    pub fn exchange(&self, is_queued: bool) -> Result<Outcome> {
        let (stamp, last) = (self.stamp(), self.read::<Last>(LAST));
        if stamp.is_some() && stamp == last.stamp {
            return Ok(last.outcome);
        }
        let last = Last { stamp, ..self.exchange_now(is_queued)? };
        let draft = self.store.join(LAST).with_extension("new");
        fs::write(&draft, serde_json::to_vec(&last)?)
            .and_then(|()| fs::rename(draft, self.store.join(LAST)))?;
        Ok(last.outcome)
    }

    pub fn is_spent(&self) -> bool {
        self.read::<Last>(LAST).is_spent
    }

    pub fn remove(&self) -> io::Result<()> {
        [STATE, LAST, "git", "previous", "settings"].iter().try_for_each(|name| self.remove_from_store(name))
    }

    /// An earlier sandbox left it on another branch, and the checkout has moved on since.
    fn has_been_left_behind(&self) -> Result<bool> {
        Ok(self.is_spent() && self.inside_head().as_ref() != Some(&self.read::<State>(STATE).head))
    }

    fn prefix(&self) -> String {
        prefix(&self.setup.folder)
    }

    /// Differs once either side has changed. `None` if that cannot be told yet.
    fn stamp(&self) -> Option<u64> {
        let (mut hasher, mut is_settled) = (DefaultHasher::new(), true);
        for top in [&self.private, &self.setup.own, &self.setup.common] {
            let mut waiting: Vec<PathBuf> =
                WATCHED.iter().chain(&["refs", "reftable"]).map(|name| top.join(name)).collect();
            for _ in 0..MOST_FOLDERS_WATCHED {
                let Some(path) = waiting.pop() else { break };
                let Ok(file) = path.symlink_metadata() else { continue };
                (&path, file.ino(), file.size(), file.ctime(), file.ctime_nsec()).hash(&mut hasher);
                is_settled &= !file.modified().is_ok_and(|at| at.elapsed().is_ok_and(|age| age < TICK));
                // A folder with two links has none below it.
                if file.is_dir() && file.nlink() != 2 {
                    let below = fs::read_dir(&path).into_iter().flatten().flatten();
                    waiting.extend(
                        below.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir())).map(|it| it.path()),
                    );
                }
            }
        }
        is_settled.then(|| hasher.finish())
    }

    fn read<T: DeserializeOwned + Default>(&self, name: &str) -> T {
        fs::read(self.store.join(name))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }

    fn save(&self, state: &State) -> io::Result<()> {
        files::replace(&self.store.join(STATE), &serde_json::to_vec(state)?)
    }

    fn remove_from_store(&self, name: &str) -> io::Result<()> {
        let place = Folder::open(&self.store)?.place(Path::new(name))?;
        if place.stat().is_ok() { place.remove_all() } else { Ok(()) }
    }
}

/// Where the real repository keeps what is made in the sandboxes of a folder.
pub fn prefix(folder: &Path) -> String {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let name: String =
        name.chars().take(40).map(|it| if it.is_ascii_alphanumeric() { it } else { '-' }).collect();
    format!("refs/overpane/sandboxes/{name}-{}/", &secrets::hash(&folder.to_string_lossy())[..6])
}

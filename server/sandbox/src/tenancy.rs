//! What all sandboxes around one folder share: their private repository, and the empty folders that they need as
//! mount points. The first to come makes these, and the last to go takes them away. All of it blocks.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use overpane_base::home::Home;
use overpane_base::{files, secrets};
use overpane_shared::checkpoints::DAYS_KEPT;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::repository::{Outcome, Repository, Setup};

const PLACEHOLDERS: &str = "placeholders.json";
const REPOSITORY: &str = "repository.json";

/// Its folder in the state folder. Supervisors of earlier releases share it, so its files may only gain fields.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tenancy(PathBuf);

/// What one sandbox needs of the folder.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Needs {
    pub placeholders: Vec<PathBuf>,
    pub repository: Option<Setup>,
}

impl Tenancy {
    pub fn of(home: &Home, folder: &Path) -> Self {
        Self(all(home).join(&secrets::hash(&folder.to_string_lossy())[..16]))
    }

    /// The git folder that its sandboxes see. Anything may have been written there.
    pub fn git_folder(&self) -> PathBuf {
        self.0.join("git")
    }

    pub(super) fn folder(&self) -> &Path {
        &self.0
    }

    /// Nothing is taken away while the file that this gives is open.
    pub fn join(&self, needs: &Needs) -> Result<File> {
        files::create_folder(&self.0)?;
        let (_lock, is_alone) = (self.lock()?, self.is_vacant()?);
        let lease = files::open(&self.0.join("tenants"))?;
        lease.lock_shared()?;
        let missing = needs.placeholders.iter().filter(|path| path.symlink_metadata().is_err());
        let made: BTreeSet<PathBuf> = self.read(PLACEHOLDERS).unwrap_or_default();
        let all: BTreeSet<PathBuf> = made.iter().chain(missing).cloned().collect();
        if all != made {
            // Written first, so that none is left after a crash.
            files::replace(&self.0.join(PLACEHOLDERS), &serde_json::to_vec(&all)?)?;
        }
        for path in &needs.placeholders {
            or_exists(fs::create_dir(path)).with_context(|| format!("cannot prepare {path:?}"))?;
        }
        if let Some(setup) = &needs.repository {
            let earlier: Option<Setup> = self.read(REPOSITORY);
            let setup = setup.clone().after(earlier.as_ref().filter(|_| !is_alone));
            if earlier.as_ref() != Some(&setup) {
                files::replace(&self.0.join(REPOSITORY), &serde_json::to_vec(&setup)?)?;
            }
            Repository::new(setup, self.folder().to_owned(), self.git_folder())
                .prepare(is_alone)
                .context("cannot prepare its private repository")?;
        }
        Ok(lease)
    }

    /// For a running sandbox. It does next to nothing while neither side has changed.
    pub fn exchange(&self) -> Result<Outcome> {
        let _lock = self.lock()?;
        self.repository().map_or(Ok(Outcome::default()), |repository| repository.exchange(false))
    }

    /// Takes out what is new, and tidies up if no sandbox is left. `is_queued` says that the caller has its turn
    /// in the repository's queue already.
    pub fn settle(&self, is_queued: bool) -> Result<Outcome> {
        if !self.0.exists() {
            return Ok(Outcome::default());
        }
        let (_lock, is_vacant) = (self.lock()?, self.is_vacant()?);
        if is_vacant {
            let made: BTreeSet<PathBuf> = self.read(PLACEHOLDERS).unwrap_or_default();
            made.iter().rev().for_each(|path| drop(fs::remove_dir(path)));
            files::remove(&self.0.join(PLACEHOLDERS))?;
        }
        let Some(repository) = self.repository() else { return Ok(Outcome::default()) };
        let outcome = repository.exchange(is_queued);
        let age = fs::metadata(self.git_folder())
            .and_then(|it| it.modified())
            .ok()
            .and_then(|at| at.elapsed().ok());
        let is_abandoned =
            outcome.is_err() && age.is_none_or(|age| age > Duration::from_secs(DAYS_KEPT * 86_400));
        if is_vacant && (is_abandoned || outcome.is_ok() && repository.is_spent()) {
            repository.remove()?;
            files::remove(&self.0.join(REPOSITORY))?;
        }
        outcome
    }

    /// For a server's start, after sandboxes that ended with the machine.
    pub fn settle_all(home: &Home) {
        for tenancy in fs::read_dir(all(home)).into_iter().flatten().flatten().map(|entry| Self(entry.path()))
        {
            if let Err(error) = tenancy.settle(false) {
                tracing::debug!("{} is left as it is: {error:#}", tenancy.0.display());
            }
        }
    }

    fn repository(&self) -> Option<Repository> {
        Some(Repository::new(self.read(REPOSITORY)?, self.folder().to_owned(), self.git_folder()))
    }

    fn lock(&self) -> io::Result<File> {
        let file = files::open(&self.0.join("lock"))?;
        file.lock().map(|()| file)
    }

    /// Under the lock.
    fn is_vacant(&self) -> io::Result<bool> {
        let file = files::open(&self.0.join("tenants"))?;
        Ok(file.try_lock().is_ok() && file.unlock().is_ok())
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.0.join(name)).ok()?).ok()
    }
}

fn all(home: &Home) -> PathBuf {
    home.sandboxes().join("folders")
}

pub fn or_exists(made: io::Result<()>) -> io::Result<()> {
    made.or_else(|error| if error.kind() == ErrorKind::AlreadyExists { Ok(()) } else { Err(error) })
}

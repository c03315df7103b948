//! What a sandbox's supervisor tells the server, in a file that outlasts both.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use overpane_base::home::Home;
use overpane_base::host_pattern::Pattern;
use overpane_base::sync::locked;
use overpane_shared::pane::PaneId;
use overpane_shared::sandbox::Doings;
use serde::{Deserialize, Serialize};

const ENDING: &str = ".report";

/// Of each list of hosts.
const MOST_NOTED: usize = 200;

/// Running sandboxes go on writing it after an upgrade, so it may only gain fields.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub doings: Doings,
    pub questions: Vec<Question>,
}

/// A host that a program wanted, and of which nobody has said anything.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    pub host: Pattern,
    /// The public name that has led to it, if it is a private address.
    pub name: Option<String>,
}

pub struct Reporter {
    path: PathBuf,
    /// As it is, and as the file has it.
    reports: Mutex<(Report, Option<Report>)>,
}

impl Report {
    pub fn read(home: &Home, pane: PaneId) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(path(home, pane)).ok()?).ok()
    }
}

impl Reporter {
    pub fn new(path: PathBuf) -> Self {
        Self { path, reports: Mutex::default() }
    }

    /// If the disk is full, the next call tries again.
    pub fn change<T>(&self, change: impl FnOnce(&mut Report) -> T) -> T {
        let (report, written) = &mut *locked(&self.reports);
        let result = change(report);
        if written.as_ref() != Some(report) {
            let draft = self.path.with_extension("new");
            let saved = std::fs::write(&draft, serde_json::to_vec(report).unwrap_or_default());
            *written = saved.and_then(|()| std::fs::rename(draft, &self.path)).ok().map(|()| report.clone());
        }
        result
    }
}

pub fn path(home: &Home, pane: PaneId) -> PathBuf {
    home.pane(pane).join(format!("sandbox/{pane}{ENDING}"))
}

/// Whose report this is.
pub fn subject(path: &Path) -> Option<PaneId> {
    path.file_name()?.to_str()?.strip_suffix(ENDING)?.parse().ok()
}

pub fn note_once(hosts: &mut Vec<String>, host: String) {
    if hosts.len() < MOST_NOTED && !hosts.contains(&host) {
        hosts.push(host);
    }
}

//! Reads what hooks have left in the spool folder.
//!
//! A file is named `PANE.ANYTHING.hook`. Its first line is `TOKEN DIALECT ROUTE PID:NAME…` and the rest is
//! the event. Agents that outlive an upgrade go on writing this, so it may only grow at the line's end.

use std::fs;
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use overpane_base::platform::processes::Table;
use overpane_base::secrets;
use overpane_shared::pane::PaneId;
use serde_json::Value;

use super::hold;
use crate::kinds::Dialect;

/// A tool's whole output can be in an event.
const MAX_EVENT: u64 = 32 << 20;

/// As many as the script names where it can.
const MAX_ANCESTORS: usize = 7;

/// A draft older than this belongs to a hook that was killed.
const DRAFT_LIFE: Duration = Duration::from_secs(3600);

/// The ending of `PANE.notice`, which holds what the pane's agent is to be told with its next prompt.
pub const NOTICE: &str = "notice";

pub struct Hook {
    pub token: String,
    pub dialect: Dialect,
    pub installed: bool,
    /// Each one's pid and name, nearest first.
    pub ancestors: Vec<(u32, String)>,
    pub event: String,
    pub payload: Value,
    pub digest: String,
    /// Unix milliseconds.
    pub at: u64,
}

impl Hook {
    /// Where the system has no `/proc`, the script names only its parent, and gives that no name.
    pub fn find_ancestors(&mut self, table: &Table) {
        if let [(parent, name)] = &self.ancestors[..]
            && name.is_empty()
        {
            let above = table.ancestors(*parent).into_iter().take(MAX_ANCESTORS);
            self.ancestors.extend(above.map(|pid| (pid, String::new())));
        }
    }
}

/// Whose finished file this is.
pub fn addressee(path: &Path) -> Option<PaneId> {
    path.file_name()?.to_str()?.strip_suffix(".hook")?.split('.').next()?.parse().ok()
}

/// A pane's files, oldest first.
pub fn waiting(spool: &Path, pane: PaneId) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = files_in(spool).filter(|path| addressee(path) == Some(pane)).collect();
    paths.sort_by_cached_key(|path| (modified(path), path.clone()));
    paths
}

/// Clears out what no pane will ever take.
pub fn sweep(spool: &Path, exists: impl Fn(PaneId) -> bool) {
    let is_old =
        |path: &Path| modified(path).and_then(|at| at.elapsed().ok()).is_some_and(|age| age > DRAFT_LIFE);
    for path in files_in(spool) {
        let is_hold = path.extension().is_some_and(|ending| ending == hold::ENDING);
        let is_notice = path.extension().is_some_and(|ending| ending == NOTICE);
        let pane = addressee(&if is_hold || is_notice { path.with_extension("hook") } else { path.clone() });
        match pane.map_or_else(|| is_old(&path), |pane| !exists(pane)) {
            true if is_hold => hold::release(&path),
            true => drop(fs::remove_file(path)),
            false => {}
        }
    }
}

/// `None` for a file that is malformed.
pub fn read(path: &Path) -> Option<Hook> {
    let mut bytes = Vec::new();
    // A sandbox could leave a link to a file outside, or a pipe that never ends.
    let file =
        fs::File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOFOLLOW).open(path).ok()?;
    file.take(MAX_EVENT).read_to_end(&mut bytes).ok()?;
    parse(&bytes, modified(path)?.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_millis() as u64)
}

pub fn parse(file: &[u8], at: u64) -> Option<Hook> {
    let text = String::from_utf8_lossy(file);
    let (head, body) = text.split_once('\n')?;
    let mut words = head.split(' ');
    let (token, dialect, route) = (words.next()?, words.next()?, words.next()?);
    let dialect = Dialect::named(dialect)?;
    let (name, payload) = dialect.integration().split(serde_json::from_str(body).ok()?)?;
    let ancestor =
        |word: &str| word.split_once(':').and_then(|(pid, name)| Some((pid.parse().ok()?, name.to_owned())));
    Some(Hook {
        token: token.to_owned(),
        dialect,
        installed: route == "installed",
        ancestors: words.filter_map(ancestor).collect(),
        event: name,
        payload,
        digest: secrets::hash(body)[..16].to_owned(),
        at,
    })
}

fn files_in(spool: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(spool).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).ok()?.modified().ok()
}

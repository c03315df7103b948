//! Confines a pane's program with bubblewrap.
//!
//! The keeper starts `overpane sandbox enter`, which becomes bwrap. That starts `overpane sandbox init`, and that
//! the program.
//!
//! A sandboxed agent chooses the command, the folder and the environment of what it spawns. So none of those
//! decides what is mounted, and none takes effect before `init`, which is inside.

pub mod doors;
#[cfg(target_os = "linux")]
mod enter;
mod git;
#[cfg(target_os = "linux")]
mod guard;
#[cfg(target_os = "linux")]
mod init;
pub mod pids;
mod plan;
mod secrets;
mod start;
pub mod state;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use overpane_shared::pane::PaneId;
use overpane_shared::sandbox::{Sandbox, SandboxMode};
use serde::{Deserialize, Serialize};
pub use start::{Request, wrap};

use crate::home::{Home, user_home};

/// Inside a sandbox, a link to the state folder.
pub const STATE_LINK: &str = "/run/overpane";

/// The configuration's `[sandbox]`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    writable: Vec<String>,
    hidden: Vec<String>,
    /// Readable, although they would be hidden.
    visible: Vec<String>,
    /// Variables to pass on, although they would be dropped.
    keep_env: Vec<String>,
}

/// What is stored of a pane's sandbox.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Confinement {
    pub shown: Sandbox,
    /// The variables that say where homes, keys and agents' state are, from the first launch outside a sandbox.
    places: Option<BTreeMap<String, String>>,
    pub pids: pids::Pids,
}

impl Confinement {
    /// For a launch from outside any sandbox. `task` is the folder of the task that it is in.
    pub fn around(cwd: &Path, task: Option<PathBuf>, mode: SandboxMode) -> Result<Option<Self>, String> {
        if mode == SandboxMode::Off {
            return Ok(None);
        }
        let cwd = resolve(cwd)?;
        let home = plan::real(&user_home());
        let mut below_home = cwd.ancestors().take_while(|folder| !home.starts_with(folder));
        let is_top = |folder: &&Path| task.as_deref() == Some(*folder) || crate::files::is_checkout(folder);
        let folder = below_home.find(is_top).unwrap_or(&cwd);
        let folder =
            folder.to_str().ok_or_else(|| format!("the name of {folder:?} is not UTF-8"))?.to_owned();
        let shown = Sandbox { folder, network: mode == SandboxMode::On, ..Sandbox::default() };
        Ok(Some(Self { shown, ..Self::default() }))
    }

    /// For what this sandbox's pane spawns: the same, or with no network if it asks for that.
    pub fn passed_on(&self, cwd: &Path, mode: Option<SandboxMode>) -> Result<Self, String> {
        let folder = &self.shown.folder;
        if mode == Some(SandboxMode::Off) {
            return Err("what a sandboxed pane spawns is in its sandbox too".to_owned());
        }
        // The same words for a folder that does not exist, so that hidden names cannot be tried.
        if !resolve(cwd).is_ok_and(|cwd| cwd.starts_with(folder)) {
            return Err(format!(
                "{cwd:?} is no folder inside {folder:?}, which its parent's sandbox is around"
            ));
        }
        let mut child = Self { pids: Default::default(), ..self.clone() };
        child.shown.network &= mode != Some(SandboxMode::Offline);
        Ok(child)
    }
}

fn resolve(cwd: &Path) -> Result<PathBuf, String> {
    cwd.canonicalize().map_err(|error| format!("cannot start in {cwd:?}: {error}"))
}

/// Where a pane's own spool is. Only that pane can write there, and it cannot write to the common one.
pub fn spool(home: &Home, pane: PaneId) -> PathBuf {
    home.pane(pane).join("sandbox/spool")
}

/// It exists if a sandbox has ever been around the folder, and outlasts that pane.
pub fn trace(home: &Home, folder: &Path) -> PathBuf {
    home.state.join("sandboxed").join(crate::secrets::hash(&folder.to_string_lossy()))
}

/// The folder with the pane's own socket. Inside, it takes the place of the run folder.
fn run_folder(home: &Home, pane: PaneId) -> PathBuf {
    home.pane(pane).join("sandbox/run")
}

/// `overpane sandbox STAGE`.
pub fn main(stage: &str, argv: &[String]) -> anyhow::Result<()> {
    match stage {
        #[cfg(target_os = "linux")]
        "enter" | "rehearse" => enter::main(stage == "rehearse", argv),
        #[cfg(target_os = "linux")]
        "init" | "check" => std::process::exit(init::main(stage == "check", argv)?),
        _ => anyhow::bail!("this is started by the server, not by hand. Use `overpane run --sandbox`"),
    }
}

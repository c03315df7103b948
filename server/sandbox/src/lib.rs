//! Confines a pane's program with bubblewrap.
//!
//! The keeper starts `overpane sandbox enter`, which starts two helpers and becomes bwrap. That starts
//! `overpane sandbox init`, and that the program. The helpers stay outside: `guard` keeps up its mounts, and
//! `supervise` runs its proxy and takes its commits out.
//!
//! A sandboxed agent chooses the command, the folder and the environment of what it spawns. So none of those
//! decides what is mounted or reached, and none takes effect before `init`, which is inside.

mod caches;
#[cfg(target_os = "linux")]
mod channel;
#[cfg(target_os = "linux")]
mod enter;
mod git;
#[cfg(target_os = "linux")]
mod guard;
#[cfg(target_os = "linux")]
mod init;
#[cfg(target_os = "linux")]
mod limits;
mod mounts;
pub mod network;
pub mod pids;
mod plan;
pub mod report;
pub mod repository;
mod secrets;
pub mod sockets;
mod start;
pub mod state;
#[cfg(target_os = "linux")]
mod supervisor;
pub mod tenancy;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use overpane_base::bounded::Within;
use overpane_base::home::{Home, user_home};
use overpane_base::host_pattern::Pattern;
use overpane_shared::pane::PaneId;
use overpane_shared::sandbox::{Sandbox, SandboxMode};
use serde::{Deserialize, Serialize};
pub use start::{Request, wrap};

use self::network::answers::Whereabouts;
use self::network::cards::HostCards;

/// Inside a sandbox, a link to the state folder.
pub const STATE_LINK: &str = "/run/overpane";

/// Of one launch.
const MOST_HOSTS: usize = 200;

/// The configuration's `[sandbox]`. It is read at each start.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    writable: Vec<String>,
    hidden: Vec<String>,
    /// Readable, although they would be hidden.
    visible: Vec<String>,
    /// Variables to pass on, although they would be dropped.
    keep_env: Vec<String>,
    /// Each sandbox's proxy reads these for itself, whenever they change.
    #[serde(rename = "allow_hosts")]
    _allow_hosts: Vec<Pattern>,
    max_processes: Option<Within<16, 1_000_000>>,
    max_memory_gb: Option<Within<1, 100_000>>,
}

/// What is stored of a pane's sandbox.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Confinement {
    pub shown: Sandbox,
    /// The variables that say where homes, keys and agents' state are, from the first launch outside a sandbox.
    places: Option<BTreeMap<String, String>>,
    pub pids: pids::Pids,
    /// It was not spawned from a sandbox.
    pub is_first: bool,
    /// It has the machine's own network.
    is_open: bool,
    /// Those that the first launch allowed.
    hosts: Vec<Pattern>,
    /// Those that its settings named, for what it spawns.
    own_hosts: Vec<Pattern>,
    pub whereabouts: Whereabouts,
    pub cards: HostCards,
}

impl Confinement {
    /// For a launch from outside any sandbox. `task` is the folder of the task that it is in.
    pub fn around(
        cwd: &Path,
        task: Option<PathBuf>,
        mode: SandboxMode,
        hosts: Vec<Pattern>,
    ) -> Result<Option<Self>, String> {
        if mode == SandboxMode::Off {
            return Ok(None);
        }
        let cwd = resolve(cwd)?;
        let home = plan::real(&user_home());
        let mut below_home = cwd.ancestors().take_while(|folder| !home.starts_with(folder));
        let is_top =
            |folder: &&Path| task.as_deref() == Some(*folder) || overpane_base::files::is_checkout(folder);
        let folder = below_home.find(is_top).unwrap_or(&cwd);
        let folder =
            folder.to_str().ok_or_else(|| format!("the name of {folder:?} is not UTF-8"))?.to_owned();
        let shown = Sandbox { folder, network: mode != SandboxMode::Offline, ..Sandbox::default() };
        Ok(Some(Self { shown, is_first: true, is_open: mode == SandboxMode::Open, hosts, ..Self::default() }))
    }

    /// What a launch would have to ask for to get the same.
    pub fn as_asked(&self) -> (SandboxMode, Vec<String>) {
        match (self.shown.network, self.is_open) {
            (false, _) => (SandboxMode::Offline, Vec::new()),
            (true, true) => (SandboxMode::Open, Vec::new()),
            (true, false) => (SandboxMode::On, self.hosts.iter().map(Pattern::to_string).collect()),
        }
    }

    /// The variables that say where its agents' folders are. No sandbox has chosen them.
    pub fn places(&self) -> BTreeMap<String, String> {
        self.places.clone().unwrap_or_default()
    }

    /// For what this sandbox's pane spawns: the same, or with less of the network if it asks for that.
    pub fn passed_on(
        &self,
        cwd: &Path,
        mode: Option<SandboxMode>,
        hosts: &[Pattern],
    ) -> Result<Self, String> {
        let folder = &self.shown.folder;
        if mode == Some(SandboxMode::Off) {
            return Err("what a sandboxed pane spawns is in its sandbox too".to_owned());
        }
        if !self.is_open
            && (mode == Some(SandboxMode::Open) || hosts.iter().any(|host| !self.hosts.contains(host)))
        {
            return Err("only a person can let a sandbox reach more hosts than its parent's".to_owned());
        }
        // The same words for a folder that does not exist, so that hidden names cannot be tried.
        if !resolve(cwd).is_ok_and(|cwd| cwd.starts_with(folder)) {
            return Err(format!(
                "{cwd:?} is no folder inside {folder:?}, which its parent's sandbox is around"
            ));
        }
        let mut child =
            Self { pids: Default::default(), cards: Default::default(), is_first: false, ..self.clone() };
        child.is_open &= mode.is_none_or(|mode| mode == SandboxMode::Open);
        child.hosts.extend(hosts.iter().filter(|host| !self.hosts.contains(host)).cloned());
        child.shown.network &= mode != Some(SandboxMode::Offline);
        Ok(child)
    }
}

/// Those of a launch.
pub fn allowed_hosts(hosts: &[String], mode: Option<SandboxMode>) -> Result<Vec<Pattern>, String> {
    match mode {
        Some(SandboxMode::Off | SandboxMode::Offline) if !hosts.is_empty() => {
            Err("hosts can be allowed only for a sandbox with a network".to_owned())
        }
        _ if hosts.len() > MOST_HOSTS => Err(format!("a launch may allow {MOST_HOSTS} hosts at most")),
        _ => hosts.iter().map(|host| host.parse()).collect(),
    }
}

/// For a server's start. The work blocks.
pub fn tidy_up(home: &Home) -> impl FnOnce() + use<> {
    let home = home.clone();
    move || {
        tenancy::Tenancy::settle_all(&home);
        caches::Caches::expire(&home);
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
    home.state.join("sandboxed").join(overpane_base::secrets::hash(&folder.to_string_lossy()))
}

/// The folder with the pane's own socket. Inside, it takes the place of the run folder.
fn run_folder(home: &Home, pane: PaneId) -> PathBuf {
    home.pane(pane).join("sandbox/run")
}

/// `overpane sandbox STAGE`.
#[cfg(target_os = "linux")]
pub fn main(stage: &str, argv: &[String]) -> anyhow::Result<()> {
    use channel::Channel;
    use start::{ORDERS_VARIABLE, PLAN_VARIABLE};

    let inherited = channel::inherit(&std::env::var(enter::DESCRIPTORS_VARIABLE).unwrap_or_default())?;
    let mut channels: Vec<Channel> = inherited.into_iter().map(Channel::from).collect();
    match (stage, channels.len()) {
        ("enter" | "rehearse", _) => std::process::exit(enter::main(stage == "rehearse", argv)?),
        ("init" | "check", _) => {
            std::process::exit(init::main(&read_variable(PLAN_VARIABLE)?, channels, argv)?)
        }
        ("guard", 1) => channels[0].report(guard::main(&read_variable(PLAN_VARIABLE)?, &channels[0])),
        ("supervise", 3) => {
            let (lease, sockets) = (channels.remove(2), channels.remove(1));
            channels[0].report(supervisor::main(
                read_variable(ORDERS_VARIABLE)?,
                &channels[0],
                sockets,
                lease,
            ));
        }
        _ => anyhow::bail!(BY_HAND),
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
pub fn main(_: &str, _: &[String]) -> anyhow::Result<()> {
    anyhow::bail!(BY_HAND)
}

const BY_HAND: &str = "this is started by the server, not by hand. Use `overpane run --sandbox`";

#[cfg(target_os = "linux")]
fn read_variable<T: serde::de::DeserializeOwned>(name: &str) -> anyhow::Result<T> {
    Ok(serde_json::from_str(&std::env::var(name).map_err(|_| anyhow::anyhow!(BY_HAND))?)?)
}

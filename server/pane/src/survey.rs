//! One look at the world around a pane: its processes, its spool and a few small files.

use std::collections::BTreeMap;
use std::path::PathBuf;

use overpane_agents::hooks::spool::Hook;
use overpane_agents::roster::Scope;
use overpane_base::platform::snapshot::Snapshot;
use overpane_sandbox::network::answers::Answers;
use overpane_sandbox::pids::Pids;
use overpane_sandbox::report::Report;

/// The processes must be read before the spool, so that every hook of an agent that is found dead is there.
pub struct SurveyRequest {
    /// `None` if no program runs.
    pub scope: Option<Scope>,
    /// Otherwise they are read only if there are hooks.
    pub needs_processes: bool,
    pub needs_hooks: bool,
    /// The newest recording, and a sandbox's report and answers.
    pub needs_files: bool,
    /// Whether the pane has left a notice.
    pub has_notice: bool,
    /// Hooks that have had their effect, and whose files are still there.
    pub delivered: Vec<PathBuf>,
    /// Where hooks are known to wait for a reply.
    pub holds: Vec<PathBuf>,
    /// The processes that reports name, as the reports number them.
    pub reporters: Vec<u32>,
    pub sandbox: Option<Pids>,
}

#[derive(Default)]
pub struct Survey {
    pub processes: Option<Snapshot>,
    /// Oldest first.
    pub hooks: Vec<SpooledHook>,
    pub has_more_hooks: bool,
    /// Those of the request's holds, and of the new hooks', at which nothing waits any more.
    pub dead_holds: Vec<PathBuf>,
    /// Whether the last notice has yet to be taken by a hook.
    pub has_notice: bool,
    /// In a sandbox, the numbers that the reporters have outside.
    pub reporters: BTreeMap<u32, u32>,
    /// In a sandbox, the numbers that new processes have inside.
    pub numbers_inside: BTreeMap<u32, u32>,
    pub newest_recording: Option<String>,
    pub sandbox: Option<SandboxFiles>,
}

pub struct SpooledHook {
    pub path: PathBuf,
    /// With its pids as they are outside any sandbox. `None` if the file is malformed.
    pub hook: Option<Hook>,
    /// Where it waits for a reply.
    pub hold: Option<PathBuf>,
}

pub struct SandboxFiles {
    pub report: Report,
    pub answers: Answers,
}

//! Projects and their tasks, as the API shows them. Scripts rely on these names.

use serde::{Deserialize, Serialize};

use crate::api::Launch;
use crate::checkpoints::DAYS_KEPT;
use crate::checks::Check;
pub use crate::ids::{ProjectId, TaskId};
use crate::pane::Pane;
use crate::pulls::Pull;
use crate::review::Condition;
use crate::sandbox::SandboxMode;
pub use crate::script::Script;
use crate::usage::Budget;

/// At a project's root. It proposes settings, and a person approves them.
pub const PROJECT_FILE: &str = ".overpane.toml";

/// A repository, or a plain folder.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Project {
    pub id: ProjectId,
    pub name: String,
    #[cfg_attr(feature = "schema", schemars(extend("x-hub" = "host")))]
    pub host: String,
    pub path: String,
    pub settings: Settings,
    /// The project's own checkout first. Archived tasks are left out.
    pub tasks: Vec<Task>,
}

/// `PUT /projects/ID/settings`. A person who saves a script's text here has approved it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Ignored files that each new worktree gets a copy of.
    pub copy: Vec<String>,
    /// For each pane that starts in one of its tasks, unless a person chooses otherwise.
    pub sandbox: SandboxMode,
    /// Runs in a pane of each new task.
    pub setup: String,
    /// Runs in a pane of a task, on request.
    pub run: String,
    /// Runs in a pane of a task, after each turn that changed files.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub check: String,
    /// How many failed checks in a row are sent to the agent unasked. It may be 10 at most.
    #[serde(skip_serializing_if = "is_zero")]
    pub fix_checks: u8,
    /// Names for a task's ports, from its first on. Each is in `OVERPANE_PORT_NAME`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ports: Vec<String>,
    /// The folder for new worktrees. If empty, `NAME.worktrees` beside the project's.
    pub worktrees: String,
    /// Its new panes are recorded, unless their launch says otherwise.
    pub record: bool,
    /// Its new panes go on by themselves after a usage limit, unless their launch says otherwise.
    pub keep_going: bool,
}

fn is_zero(count: &u8) -> bool {
    *count == 0
}

/// How many ports each task has.
pub const TASK_PORTS: u16 = 10;

/// The variable and the number of each named port, for a task whose first port is this.
pub fn named_ports(names: &[String], first: u16) -> impl Iterator<Item = (String, u16)> {
    names
        .iter()
        .map(|name| format!("OVERPANE_PORT_{}", name.to_ascii_uppercase()))
        .zip(first..first.saturating_add(TASK_PORTS))
}

/// A folder in which work is done: a worktree, or a project's own checkout.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Task {
    pub id: TaskId,
    pub project: ProjectId,
    pub name: String,
    #[cfg_attr(feature = "schema", schemars(extend("x-hub" = "host")))]
    pub host: String,
    /// Absolute, with links resolved.
    pub path: String,
    /// False for the project's own checkout.
    pub worktree: bool,
    /// The branch that it is compared with and merged into.
    pub base: Option<String>,
    pub port: Option<u16>,
    /// Tasks that were given the same prompt have the same.
    pub race: Option<TaskId>,
    pub created_at: String,
    pub archived_at: Option<String>,
    /// Until when an archived task's files are kept, so that it can be brought back.
    pub kept_until: Option<String>,
    /// For all of its panes together.
    pub budget: Budget,
    /// What went wrong when its worktree was made, such as the output of a hook that failed.
    pub warning: Option<String>,
    /// The last run of its project's check script.
    pub check: Option<Check>,
    pub pull_request: Option<Pull>,
    /// Whose fork it is from, until a person has confirmed it. It has no copied files, scripts or agent meanwhile.
    pub unconfirmed: Option<String>,
    /// Null in a plain folder, and until it is first measured.
    pub git: Option<Standing>,
    /// Why it cannot be measured.
    pub problem: Option<String>,
    /// Differs after its files, index or branch may have changed.
    pub revision: u64,
}

/// How a task stands against its base, uncommitted work included.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Standing {
    /// Null on a detached HEAD.
    pub branch: Option<String>,
    pub files: u32,
    pub added: u32,
    pub removed: u32,
    pub ahead: u32,
    pub behind: u32,
    pub condition: Condition,
    /// Its base names no commit any more, so it is compared with its own last commit.
    pub base_is_gone: bool,
}

impl Standing {
    /// Such as `+41 −37 ↑2 ↓1`. What is zero is left out.
    pub fn summary(&self) -> String {
        let counts = [('+', self.added), ('−', self.removed), ('↑', self.ahead), ('↓', self.behind)];
        let counts =
            counts.iter().filter(|(_, count)| *count > 0).map(|(sign, count)| format!("{sign}{count}"));
        counts.collect::<Vec<_>>().join(" ")
    }
}

/// `POST /projects` answers with the project, and `POST /tasks`, which adopts a worktree, with the task.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Location {
    pub path: String,
}

/// `GET /projects/ID`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ProjectDetails {
    #[serde(flatten)]
    pub project: Project,
    /// The last one committed to first.
    pub branches: Vec<String>,
    pub adoptable: Vec<Worktree>,
    /// Newest first.
    pub archived: Vec<Task>,
    /// The settings as [`PROJECT_FILE`] would have them, while nobody has approved them.
    pub proposal: Option<Settings>,
    /// Why that file cannot be read.
    pub problem: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Worktree {
    pub path: String,
    pub branch: Option<String>,
}

/// `POST /projects/ID/tasks` answers with a list of [`Started`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct NewTask {
    /// Chosen by the client. A second request with the same id gives the first one's tasks.
    pub request_id: Option<String>,
    /// With `from` it may be empty.
    pub name: String,
    /// The project's present branch if left out.
    pub base: Option<String>,
    /// The number or the address of a pull request, whose branch it gets, or of an issue, whose text its agent gets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// Several race, each in a task of its own.
    pub panes: Vec<Launch>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Started {
    pub task: Task,
    pub pane: Option<Pane>,
    /// The set-up script's.
    pub setup: Option<Pane>,
}

/// `GET /tasks/ID`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TaskDetails {
    #[serde(flatten)]
    pub task: Task,
    /// Oldest first.
    pub history: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "HistoryEntry"))]
pub struct Entry {
    pub at: String,
    pub by: String,
    pub text: String,
}

/// `POST /tasks/ID/script` answers with the pane.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct RunScript {
    pub script: Script,
}

/// `GET /tasks/ID/losses`: what archiving would do.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Losses {
    /// They are kept in a checkpoint.
    pub uncommitted: Vec<String>,
    /// They are kept too. Links, and copies that have not changed, are not listed.
    pub ignored: Vec<String>,
    /// Folders such as `node_modules`, which are not kept.
    pub rebuilt: Vec<String>,
    /// What cannot be kept, each with the reason.
    pub lost: Vec<String>,
    /// Commits that the base lacks. They stay on `branch`.
    pub unmerged: Vec<String>,
    pub branch: Option<String>,
    /// The names of the panes that would be ended.
    pub running: Vec<String>,
    /// Those of them that are not an idle agent.
    pub busy: Vec<String>,
    /// Such as a merge that is under way, or a repository that git cannot read.
    pub warnings: Vec<String>,
    pub digest: String,
}

impl Losses {
    /// Whether a person must agree.
    pub fn is_weighty(&self) -> bool {
        let weighty = [&self.uncommitted, &self.lost, &self.unmerged, &self.busy, &self.warnings];
        weighty.iter().any(|list| !list.is_empty())
    }

    /// Each list that is not empty, under what becomes of it.
    pub fn lists(&self) -> Vec<(String, &[String])> {
        let branch = self.branch.as_deref().unwrap_or_default();
        let lists = [
            ("Lost for good".to_owned(), &self.lost[..]),
            ("Take care".to_owned(), &self.warnings),
            (format!("Uncommitted work, kept for {DAYS_KEPT} days"), &self.uncommitted),
            (format!("Unmerged commits, which stay on the branch {branch}"), &self.unmerged),
            (format!("Ignored files, kept for {DAYS_KEPT} days"), &self.ignored),
            ("Folders that can be rebuilt, and are deleted".to_owned(), &self.rebuilt),
            ("Programs that are ended".to_owned(), &self.running),
        ];
        lists.into_iter().filter(|(_, list)| !list.is_empty()).collect()
    }

    pub fn sentences(&self) -> Vec<String> {
        const NAMED: usize = 20;
        let sentence = |(heading, list): (String, &[String])| match list.split_at_checked(NAMED) {
            Some((named, rest @ [_, ..])) => {
                format!("{heading}: {} and {} more.", named.join(", "), rest.len())
            }
            _ => format!("{heading}: {}.", list.join(", ")),
        };
        self.lists().into_iter().map(sentence).collect()
    }
}

/// `POST /tasks/ID/archive` answers with the task.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Archive {
    /// The digest of the [`Losses`] that the person has seen. If they have changed since, nothing is done.
    pub accept: Option<String>,
}

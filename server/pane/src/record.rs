//! All that is saved of a pane. It is JSON in the database, so a field that is added needs a default.

use std::collections::BTreeMap;

use overpane_agents::conversation::Conversation;
use overpane_agents::roster::Roster;
use overpane_base::clock;
use overpane_sandbox::Confinement;
use overpane_shared::alerts::Audience;
use overpane_shared::api::{Launch, Look};
use overpane_shared::geometry::Size;
use overpane_shared::inbox::Stop;
use overpane_shared::pane::{PaneId, Status};
use overpane_shared::replay::Recording;
use overpane_shared::usage::Budget;
use overpane_shared::workspace::Script;
use serde::{Deserialize, Serialize};

use crate::course::Course;
use crate::open_decisions::OpenDecisions;
use crate::queue::{Pause, PromptQueue};
use crate::saved::{Held, KnownFailure, Overrun, Plan, SetupState, TypedAgent};
use crate::spawn::Spawn;
use crate::withheld::Withheld;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PaneRecord {
    pub id: PaneId,
    pub request_id: Option<String>,
    pub name: String,
    pub argv: Vec<String>,
    pub cwd: String,
    /// `cwd` as it was at the launch, with links resolved.
    pub folder: Option<String>,
    pub launched_by: Option<String>,
    /// Who the log last named as its driver, and when, in Unix milliseconds.
    pub(crate) driven_by: Option<(String, u64)>,
    /// Only what the launch set by name. The rest of the environment holds secrets and is never stored.
    pub env: BTreeMap<String, String>,
    pub agent: Option<String>,
    pub parent: Option<PaneId>,
    pub spawn: Spawn,
    pub sandbox: Option<Confinement>,
    pub size: Size,
    /// That of the page that started or last drove it, for its next run.
    #[serde(default)]
    pub look: Option<Look>,
    pub created_at: String,
    pub status: Status,
    pub pid: Option<u32>,
    pub exit_code: Option<i32>,
    pub(crate) dormant_because: Option<String>,
    /// The keeper's signals up to this number have had their effect.
    pub(crate) last_signal: u64,
    /// The hash of the token that binds hooks and reports to the present run.
    pub launch_hash: Option<String>,
    /// The spool files that were last delivered, in case they could not be deleted.
    pub(crate) last_hooks: Vec<String>,
    pub(crate) roster: Roster,
    /// The last revision of its agents that each person has had on screen.
    pub(crate) seen: BTreeMap<String, u64>,
    pub audience: Audience,
    #[serde(rename = "post")]
    pub prompts: PromptQueue,
    /// How each of its runs is to be recorded.
    pub recording: Recording,
    #[serde(rename = "deck")]
    pub(crate) decisions: OpenDecisions,
    pub(crate) conversation: Conversation,
    /// Every conversation that its agents have been in, oldest first.
    #[serde(default)]
    pub held: Vec<Held>,
    /// The launch's values of its manifest's `keep_env`.
    pub kept_env: BTreeMap<String, String>,
    /// Its agent has not got past starting since it was last started.
    pub(crate) is_untried: bool,
    /// Why the agent that is being started can be given no hooks.
    #[serde(skip)]
    pub no_hooks: Option<&'static str>,
    pub(crate) withheld: Withheld,
    /// What its agent is to be told with the next prompt.
    #[serde(default)]
    pub(crate) notices: Vec<String>,
    /// It comes from a backup, and has yet to hear what its keeper knows.
    #[serde(default)]
    pub(crate) is_from_backup: bool,
    #[serde(default)]
    pub script: Option<Script>,
    /// How its task's set-up stands, while its first prompt waits for that.
    #[serde(default)]
    pub(crate) setup: Option<SetupState>,
    /// The last agent that was typed into its shell.
    #[serde(default)]
    pub(crate) typed: Option<TypedAgent>,
    #[serde(default)]
    pub budget: Budget,
    #[serde(default)]
    pub(crate) overrun: Overrun,
    #[serde(default)]
    pub keep_going: bool,
    #[serde(default)]
    pub(crate) plan: Plan,
    #[serde(default)]
    pub(crate) course: Course,
    #[serde(default)]
    pub(crate) stop: Option<Stop>,
    #[serde(default)]
    pub(crate) failed_checks: Vec<KnownFailure>,
}

impl PaneRecord {
    /// The conversation that a resume goes on with.
    pub fn conversation_id(&self) -> Option<&str> {
        self.conversation.id()
    }

    /// As far as the launch itself says. `now` is in Unix milliseconds.
    pub fn new(id: PaneId, name: String, cwd: String, launch: Launch, now: u64) -> Self {
        let mut conversation = Conversation::default();
        launch.conversation.iter().for_each(|id| conversation.found(id));
        Self {
            id,
            name,
            cwd,
            request_id: launch.request_id,
            argv: launch.argv,
            folder: None,
            driven_by: launch.by.clone().map(|by| (by, now)),
            launched_by: launch.by,
            env: launch.env,
            agent: launch.agent,
            parent: launch.parent,
            spawn: Spawn { limits: launch.limits, ..Spawn::default() },
            sandbox: None,
            size: launch.size.unwrap_or_default(),
            look: launch.look,
            created_at: clock::text(now),
            status: Status::Running,
            pid: None,
            exit_code: None,
            dormant_because: None,
            last_signal: 0,
            launch_hash: None,
            last_hooks: Vec::new(),
            roster: Roster::default(),
            seen: BTreeMap::new(),
            audience: Audience::default(),
            prompts: PromptQueue::default(),
            recording: launch.record.unwrap_or(Recording::PLAIN),
            decisions: OpenDecisions::default(),
            conversation,
            held: Vec::new(),
            kept_env: BTreeMap::new(),
            is_untried: true,
            no_hooks: None,
            withheld: Withheld::default(),
            notices: Vec::new(),
            is_from_backup: false,
            script: launch.script,
            setup: None,
            typed: None,
            budget: launch.budget,
            overrun: Overrun::default(),
            keep_going: launch.keep_going.unwrap_or_default(),
            plan: Plan::default(),
            course: Course::default(),
            stop: None,
            failed_checks: Vec::new(),
        }
    }

    /// Readies it for the pane's next run, whose token ends the last one's. `conversation` is an unused id.
    pub fn prepare_run(&mut self, token_hash: String, conversation: String) {
        self.launch_hash = Some(token_hash);
        self.conversation.offer(conversation);
        self.is_untried = true;
    }

    /// For a record out of a backup, which lacks what happened last.
    pub fn mark_restored(&mut self) {
        self.is_from_backup = true;
        self.prompts.pause(
            Pause::Doubt,
            "the database was restored, so the agent may have had these already".to_owned(),
        );
    }

    pub fn set_setup(&mut self, state: Option<SetupState>) {
        (self.prompts.queue.awaits_setup, self.setup) = (state.is_some(), state);
    }

    /// The kind of agent whose conversation it keeps: the launch's, or else the last that was typed.
    pub(crate) fn own_kind(&self) -> Option<&str> {
        self.agent.as_deref().or(self.typed.as_ref().map(|typed| typed.kind.as_str()))
    }

    /// That agent's arguments.
    pub(crate) fn own_arguments(&self) -> &[String] {
        let typed = self.typed.as_ref().and_then(|typed| typed.command.as_ref());
        typed.map_or(self.argv.get(1..).unwrap_or_default(), |command| &command.arguments)
    }

    /// The folder that it started in, by which it belongs to a task.
    pub fn start_folder(&self) -> &str {
        self.folder.as_ref().unwrap_or(&self.cwd)
    }

    pub fn is_running(&self) -> bool {
        self.status == Status::Running
    }

    /// The pane's program, which in a sandbox is not the process that the keeper started.
    pub(crate) fn program(&self) -> Option<u32> {
        self.pid.map(|pid| self.sandbox.as_ref().map_or(pid, |sandbox| sandbox.pids.program))
    }
}

//! Starts an agent where another has left off: in a past conversation, or with a pane's work. Neither gets more
//! freedom than the first had.

use std::sync::Arc;

use overpane_agents::manifest::{ApprovalMode, Manifest};
use overpane_base::Error;
use overpane_base::environment::Environment;
use overpane_base::platform::processes::Table;
use overpane_base::sync::locked;
use overpane_conversations::{Shelf, Terms, handing_prompt, past};
use overpane_shared::agent::AgentState;
use overpane_shared::api::Launch;
use overpane_shared::conversation::{Entry, FIRST_REPORTED_ID, HandOver, Role};
use overpane_shared::pane::{Pane, PaneId, Status};
use overpane_shared::sandbox::SandboxMode;

use super::reading::with_chosen;
use super::{Handle, Panes};

impl Panes {
    /// Where each agent keeps its records, for a pane that is started with these variables.
    pub fn shelves(&self, base: &Environment, chosen: &Environment) -> Vec<Shelf> {
        let variables = with_chosen(base.clone(), [&self.services.config.env, chosen]);
        self.catalog().all().filter_map(|manifest| Shelf::of(manifest, &variables)).collect()
    }

    /// The running pane whose agent is in a conversation.
    pub fn holder(&self, conversation: &str) -> Option<PaneId> {
        let holdings = locked(&self.holdings);
        holdings.iter().find(|(_, ids)| ids.iter().any(|id| id == conversation)).map(|(pane, _)| *pane)
    }

    /// Two agents in one conversation would write over each other's records.
    pub(super) fn require_unheld(&self, conversation: Option<&str>, advice: &str) -> Result<(), Error> {
        let held =
            |pane| Error::Conflict(format!("not started: {pane} is in that conversation now. {advice}"));
        conversation.and_then(|id| self.holder(id)).map(held).map_or(Ok(()), Err)
    }

    /// Fills in what a launch that goes on with a past conversation has left out.
    pub(super) async fn continue_past(&self, launch: &mut Launch, base: &Environment) -> Result<(), Error> {
        let Some(id) = launch.conversation.clone() else { return Ok(()) };
        if launch.parent.is_some() {
            return Err(Error::Invalid("not spawned: only a person can continue a conversation".to_owned()));
        }
        let (shelves, wanted) = (self.shelves(base, &launch.env), id.clone());
        let find = move || past::find(&shelves, &wanted).map(|(shelf, folder)| (shelf.kind.clone(), folder));
        let (kind, folder) = overpane_workspace::blocking(find).await?;
        let manifest = self.manifest(&kind)?;
        let named = self.catalog().recognise(&launch.argv).map(|agent| agent.manifest.kind.clone());
        if let Some(other) = launch.agent.replace(kind.clone()).or(named).filter(|other| *other != kind) {
            let why = format!(
                "not started: that conversation is {}'s, and {other} cannot go on with it",
                manifest.label
            );
            return Err(Error::Invalid(why));
        }
        launch.cwd.get_or_insert(folder);
        self.keep_terms(launch, &manifest, self.services.conversations.terms(id).await?.unwrap_or_default())
    }

    /// Starts another agent in a pane's folder, with its conversation so far as the first prompt.
    pub async fn hand_over(
        self: &Arc<Self>,
        from: &Handle,
        to: HandOver,
        by: String,
    ) -> Result<Handle, Error> {
        if let Some(first) = self.launched_by(to.request_id.as_deref()) {
            return Ok(first);
        }
        let manifest = self.manifest(&to.to)?;
        from.sync().await;
        let pane = from.info();
        let is_working = pane
            .agent
            .as_ref()
            .is_some_and(|agent| matches!(agent.state, AgentState::Working | AgentState::NeedsYou));
        if is_working && pane.status == Status::Running {
            return Err(Error::Conflict(format!(
                "not handed over: {0} is in the middle of a turn. Let it finish, or use `overpane interrupt {0}`",
                pane.id
            )));
        }
        let (panes, shown) = (self.clone(), pane.clone());
        let (terms, cwd) = self.workers.files.run(move || panes.terms_now(&shown)).await?;
        let mut launch = Launch {
            request_id: to.request_id,
            agent: Some(to.to),
            cwd: Some(cwd),
            prompt: Some(self.account_of(&pane).await?),
            size: to.size,
            look: to.look,
            by: Some(by),
            ..Launch::default()
        };
        // An agent that asks nothing by default must not pass for one that asks.
        if terms.approval.is_none() && pane.agent.is_none_or(|agent| agent.kind != manifest.kind) {
            launch.env = manifest.approval_variables(ApprovalMode::Ask);
        }
        self.keep_terms(&mut launch, &manifest, terms)?;
        self.launch(launch).await
    }

    /// With the folder that it works in. An agent that was typed into a shell has both of its own.
    fn terms_now(&self, pane: &Pane) -> Result<(Terms, String), Error> {
        let unread =
            |error| Error::Failed(format!("not handed over: cannot read the record of {}: {error}", pane.id));
        let (record, catalog) = (self.load_copy(pane.id).map_err(unread)?, self.catalog());
        let mut terms = self.terms(&record);
        if record.agent.is_some() {
            return Ok((terms, record.cwd));
        }
        let typed = pane.agent.as_ref().and_then(|agent| catalog.get(&agent.kind).zip(agent.pid));
        terms.approval = typed.and_then(|(manifest, pid)| {
            manifest.approval_mode(&Table::default().argv(pid), &Environment::new(), &catalog)
        });
        // A sandbox is made around the folder that its pane starts in.
        Ok((terms, if record.sandbox.is_some() { record.cwd } else { pane.cwd.clone() }))
    }

    async fn account_of(&self, pane: &Pane) -> Result<String, Error> {
        let label = pane.agent.as_ref().map_or("another agent", |agent| &agent.label);
        self.services.conversations.catch_up(Some(pane.id)).await;
        if let Some(prompt) = self.services.conversations.handing_prompt(pane.id, label.to_owned()).await? {
            return Ok(prompt);
        }
        match &self.reported_entries(pane.id).await?[..] {
            [] => Err(Error::Conflict(format!("not handed over: {} has had no conversation yet", pane.id))),
            entries => Ok(handing_prompt(label, None, entries)),
        }
    }

    /// The prompts and answers that hooks gave, for where the agent's own record gives none.
    pub async fn reported_entries(&self, pane: PaneId) -> Result<Vec<Entry>, Error> {
        let turns = self.services.store.turns(pane, String::new()).await?;
        let said = turns.into_iter().zip(1..).flat_map(|(told, turn)| {
            let ended_at = told.ended_at.unwrap_or_else(|| told.began_at.clone());
            let both = [(Role::User, told.began_at, told.prompt), (Role::Assistant, ended_at, told.answer)];
            both.into_iter().zip(FIRST_REPORTED_ID + told.id * 2..).filter_map(
                move |((role, at, text), id)| {
                    Some(Entry { id, turn, at, role, text: text?, ..Entry::default() })
                },
            )
        });
        Ok(said.collect())
    }

    /// What the launch itself chooses comes first.
    fn keep_terms(&self, launch: &mut Launch, manifest: &Manifest, terms: Terms) -> Result<(), Error> {
        if launch.argv.is_empty() {
            let same = terms.program.filter(|program| manifest.programs.contains(program));
            launch.argv.extend(same.or(manifest.programs.first().cloned()));
        }
        if launch.sandbox.is_none() && terms.sandbox != SandboxMode::Off {
            launch.sandbox = Some(terms.sandbox);
            launch.allow_hosts.extend(terms.hosts);
        }
        let catalog = self.catalog();
        let is_chosen = manifest.approval_mode(&launch.argv, &launch.env, &catalog).is_some();
        let Some(mode) = terms.approval.filter(|_| !is_chosen) else { return Ok(()) };
        let start = catalog.recognise(&launch.argv).map(|agent| agent.program_at + 1);
        match (manifest.approval_arguments(mode).zip(start), manifest.approval_variables(mode)) {
            (Some((arguments, start)), _) => {
                drop(launch.argv.splice(start..start, arguments.iter().cloned()))
            }
            (None, variables) if !variables.is_empty() || mode == ApprovalMode::Never => {
                launch.env.extend(variables)
            }
            (None, _) => {
                return Err(Error::Conflict(format!(
                    "not started: {} cannot be given the approval mode `{}` here. Choose a mode on its command line",
                    manifest.label,
                    mode.as_str()
                )));
            }
        }
        Ok(())
    }

    pub(super) fn manifest(&self, kind: &str) -> Result<Arc<Manifest>, Error> {
        let catalog = self.catalog();
        catalog.get(kind).ok_or_else(|| {
            let kinds = catalog.all().map(|known| known.kind.as_str()).collect::<Vec<_>>().join(", ");
            Error::Invalid(format!("there is no agent {kind:?}. The known ones are {kinds}"))
        })
    }
}

//! Admits what agents spawn, holds it while too many run, and starts it when there is room.

use std::sync::Arc;

use overpane_base::Error;
use overpane_base::platform::processes::Table;
use overpane_pane::PaneRecord;
use overpane_shared::pane::{Pane, PaneId, Status};

use super::handle::Command;
use super::{Handle, Panes};
use crate::caller::Caller;
use crate::together::inherit::ParentApprovals;
use crate::together::messages::signed;

impl Panes {
    /// Makes a new record its parent's child, if it has one. The caller holds `naming`.
    pub(super) fn admit(&self, record: &mut PaneRecord) -> Result<(), Error> {
        if record.spawn.limits.idle_seconds.is_some() && record.agent.is_none() {
            let why = "only an agent can have an idle limit. Name one behind a wrapper with --agent";
            return Err(Error::Invalid(why.to_owned()));
        }
        let Some(parent) = record.parent else { return Ok(()) };
        let parent = self.get(parent).ok_or_else(|| Error::NoPane(parent.to_string()))?.info();
        let (settings, running, held) =
            (&self.services.config.together, self.spawned(Status::Running), self.spawned(Status::Held));
        let refusal = |why: String| Error::Conflict(format!("not spawned: {why}"));
        let (depth, most) = (parent.depth + 1, settings.max_running.0);
        if depth > settings.max_depth.0 {
            let most = settings.max_depth.0;
            return Err(refusal(format!(
                "it would be at depth {depth}, and the limit is {most} (`together.max_depth`)"
            )));
        }
        let lack = self.approvals(parent.id).pass_on(
            &mut record.argv,
            &mut record.env,
            record.agent.as_deref(),
            &self.catalog(),
        );
        record.spawn.lacks.extend(lack.map_err(refusal)?);
        record.spawn.depth = depth;
        record.spawn.limit_by(settings.limits());
        for first in &mut record.prompts.queue.prompts {
            first.text = signed(&first.text, parent.id, &parent.name, true);
            first.by = Caller::Agent { pane: parent.id, name: parent.name.clone() }.name();
        }
        if running.len() + held.len() < most as usize {
            return Ok(());
        }
        if held.len() >= settings.max_held.0 as usize {
            return Err(refusal(format!(
                "the limits of {most} running spawns (`together.max_running`) and {} held ones (`together.max_held`) \
                 are reached. End one first",
                settings.max_held.0
            )));
        }
        record.status = Status::Held;
        record.spawn.fate =
            Some(format!("It starts when fewer than {most} spawned panes run (`together.max_running`)"));
        Ok(())
    }

    /// From the nearest agent, since a spawned shell can spawn too.
    fn approvals(&self, parent: PaneId) -> ParentApprovals {
        let (catalog, table) = (self.catalog(), Table::default());
        let of_pane = |id| {
            let pane: Pane = self.get(id)?.info();
            // An agent may have rewritten its command line, so the launch's own comes first.
            let agent = pane.agent.unwrap_or_default();
            let approvals = ParentApprovals::of(&pane.argv, &catalog)
                .or_else(|| ParentApprovals::of(&table.argv(agent.pid?), &catalog));
            Some(approvals?.reporting(agent.approval_mode))
        };
        std::iter::once(parent).chain(self.forebears(parent)).find_map(of_pane).unwrap_or_default()
    }

    /// Oldest first.
    fn spawned(&self, status: Status) -> Vec<Handle> {
        let is_wanted = |pane: &Pane| pane.status == status && pane.parent.is_some();
        self.handles().values().filter(|handle| handle.peek(is_wanted)).cloned().collect()
    }

    /// Runs as long as the server does.
    pub async fn release_held(self: Arc<Self>) {
        let mut changes = self.subscribe();
        loop {
            let all_held = self.spawned(Status::Held);
            for held in &all_held {
                let _naming = self.naming.lock().await;
                let parent = held.info().parent.and_then(|parent| self.get(parent));
                let is_wanted = parent.is_some_and(|parent| parent.peek(|it| it.status == Status::Running));
                let has_room = self.spawned(Status::Running).len()
                    < self.services.config.together.max_running.0 as usize;
                if has_room || !is_wanted {
                    // A pane that cannot start says so itself.
                    let _ = held.request(|reply| Command::Release { is_wanted, reply }).await;
                }
            }
            // With none held, only a newly held pane matters. After missed changes everything is looked at.
            let is_held = |id| self.get(id).is_some_and(|pane| pane.peek(|it| it.status == Status::Held));
            while changes.recv().await.is_ok_and(|id| all_held.is_empty() && !is_held(id)) {}
        }
    }
}

//! A pane as the API shows it.

use overpane_base::clock;
use overpane_shared::agent::AgentState;
use overpane_shared::hosts::LOCAL;
use overpane_shared::pane;
use overpane_shared::people::OWNER;

use super::Pane;
use crate::command_line;

impl Pane {
    /// As the API shows it, but for its task and what its agents' records say.
    pub fn describe(&self) -> pane::Pane {
        let (record, catalog) = (&self.cx.record, self.cx.catalog());
        let seen = record.seen.get(OWNER).copied().unwrap_or(0);
        let mut agents = record.roster.agents(catalog);
        agents.iter_mut().for_each(|agent| agent.seen = agent.revision <= seen);
        let resumed =
            agents.first_mut().filter(|agent| agent.state == AgentState::Ready && record.course.is_cut_off());
        resumed.into_iter().for_each(|agent| agent.reason = Some("interrupted".to_owned()));
        let mut agents = agents.into_iter();
        let host_cards = record.sandbox.iter().flat_map(|sandbox| sandbox.cards.decisions(record.id));
        let notes = [
            record
                .sandbox
                .as_ref()
                .and_then(|it| Some(format!("{}.", it.shown.doings.git_problem.as_ref()?))),
            record.spawn.note(),
            record.dormant_because.as_ref().map(|why| format!("{why}.")),
            command_line::suspicion(record, catalog),
        ];
        let notes = notes.into_iter().chain(self.lifecycle.notes()).chain([self.recorder.note()]);
        pane::Pane {
            id: record.id,
            name: record.name.clone(),
            host: LOCAL.to_owned(),
            unreachable: false,
            argv: record.argv.clone(),
            cwd: self.lifecycle.cwd().unwrap_or(&record.cwd).to_owned(),
            folder: record.start_folder().to_owned(),
            task: None,
            seen_by: record.seen.clone(),
            pid: record.pid,
            cols: record.size.cols(),
            rows: record.size.rows(),
            title: self.lifecycle.title().to_owned(),
            foreground: self.detection.foreground().filter(|_| record.is_running()).map(str::to_owned),
            status: record.status,
            exit_code: record.exit_code,
            agent: agents.next(),
            guests: agents.collect(),
            readiness: self.prompts.readiness().clone(),
            queue: record.prompts.queue.clone(),
            decisions: record.decisions.decisions(record.id).into_iter().chain(host_cards).collect(),
            recording: self.recorder.file().cloned(),
            conversation_revision: None,
            parent: record.parent,
            depth: record.spawn.depth,
            limits: record.spawn.limits,
            budget: record.budget,
            keep_going: record.keep_going,
            stop: record.stop.clone(),
            finished: record.course.finished(),
            script: record.script,
            sandbox: record.sandbox.as_ref().map(|sandbox| sandbox.shown.clone()),
            approvals_off: record.roster.has_approvals_off(),
            audience: record.audience.clone(),
            silenced: false,
            created_at: record.created_at.clone(),
            started_at: (record.spawn.began > 0).then(|| clock::text(record.spawn.began)),
            note: notes.flatten().reduce(|first, second| format!("{first} {second}")),
        }
    }
}

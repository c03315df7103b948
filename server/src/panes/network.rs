//! A pane's task as it hears from its sandbox's supervisor, and makes a card of each host that is asked about.

use overpane_shared::agent::AgentState;
use overpane_shared::decision::{Answer, Answered, Choice};
use overpane_shared::pane::Happening;
use overpane_shared::sandbox::HostRule;

use super::handle::Command;
use super::task::Task;
use super::{Handle, PaneError};
use crate::sandbox::network::answers::Answers;
use crate::sandbox::network::cards::{ALERT_ENTRY, HostCard};
use crate::sandbox::network::host::Pattern;
use crate::sandbox::report::Report;

impl Handle {
    pub async fn rule_on_host(&self, rule: HostRule, by: String) -> Result<(), PaneError> {
        self.request(|reply| Command::HostRule(rule, by, reply)).await
    }
}

impl Task {
    /// Brings what is shown of its sandbox, and its cards, up to date.
    pub fn hear_supervisor(&mut self) {
        let (is_running, home) = (self.is_running(), &self.panes.home);
        let Some(sandbox) = &mut self.state.record.sandbox else { return };
        let Some(Report { doings, mut questions }) = Report::read(home, self.id) else { return };
        let answers = Answers::load(&home.host_answers()).unwrap_or_default();
        let is_unanswered = |host: &Pattern| {
            host.target().is_some_and(|it| answers.allow(&sandbox.whereabouts, &it).is_none())
        };
        questions.retain(|question| is_running && is_unanswered(&question.host));
        let why =
            if is_running { "the host was allowed or denied elsewhere" } else { "its sandbox has ended" };
        let had_cards = sandbox.cards.decisions(self.id).next().is_some();
        let mut events = sandbox.cards.follow(self.id, questions, why);
        // One alert stands for all that wait.
        if let Some(Happening::Asked { summary, .. }) = events.first().filter(|_| !had_cards) {
            events.push(Happening::Alert {
                kind: "sandbox".to_owned(),
                label: "Sandbox".to_owned(),
                entry: ALERT_ENTRY,
                state: AgentState::NeedsYou,
                reason: Some("permission".to_owned()),
                message: Some(summary.clone()),
                watched: self.viewers.is_looked_at(self.state.record.audience.assignee.as_deref()),
            });
        }
        let (shown, answers) = (&mut sandbox.shown, answers.counting_in(&sandbox.whereabouts));
        let problem = doings.git_problem.clone().filter(|_| doings.git_problem != shown.doings.git_problem);
        self.state.dirty |= shown.doings != doings || shown.answers != answers;
        (shown.doings, shown.answers) = (doings, answers);
        self.state.unstored.extend(events);
        problem.inspect(|problem| self.tell_own_agent(&format!("In this sandbox, {problem}.")));
    }

    /// `None` if the decision is not about a host.
    pub fn answer_for_host(
        &mut self,
        id: &str,
        answer: &Answer,
        by: &str,
    ) -> Option<Result<Answered, PaneError>> {
        let card = self.state.record.sandbox.as_ref()?.cards.get(id)?.clone();
        Some(match card {
            _ if answer.message.is_some() || !answer.answers.is_empty() => {
                Err(PaneError::Invalid(format!("{id} is not answered: it takes a choice, and nothing else")))
            }
            HostCard { ending: Some(ending), .. } => ending.repeated(id, answer),
            HostCard { question, .. } => {
                let answered = Answered { id: id.to_owned(), choice: answer.choice, by: by.to_owned() };
                self.set_rule(question.host, Some(answer.choice), by, answer.request_id.clone())
                    .map(|()| answered)
            }
        })
    }

    pub fn rule_on_host(&mut self, HostRule { host, choice }: HostRule, by: &str) -> Result<(), PaneError> {
        self.set_rule(host.parse().map_err(PaneError::Invalid)?, choice, by, None)
    }

    fn set_rule(
        &mut self,
        host: Pattern,
        choice: Option<Choice>,
        by: &str,
        request_id: Option<String>,
    ) -> Result<(), PaneError> {
        let Some(sandbox) = self.state.record.sandbox.as_mut().filter(|sandbox| sandbox.shown.filtered)
        else {
            return Err(PaneError::Conflict(format!("{} has no sandbox that checks hosts", self.id)));
        };
        // The server has one thread, so no other pane's answer comes in between.
        let path = self.panes.home.host_answers();
        let saved = Answers::load(&path).and_then(|mut answers| {
            answers.set(&sandbox.whereabouts, host.clone(), choice);
            answers.save(&path)
        });
        saved.map_err(|error| {
            PaneError::Failed(format!("the answer cannot be kept in {}: {error}", path.display()))
        })?;
        self.state
            .unstored
            .extend(choice.map(|choice| sandbox.cards.answered(self.id, &host, choice, by, request_id)));
        let was_refused = sandbox.shown.doings.refused.contains(&host.to_string());
        if was_refused && choice.is_some_and(|choice| choice != Choice::Deny) {
            self.tell_own_agent(&format!("{by} has allowed {host}, which the sandbox had refused."));
        }
        self.hear_supervisor();
        let others = self
            .panes
            .all()
            .into_iter()
            .filter(|pane| pane.id != self.id && pane.info.borrow().sandbox.is_some());
        others.for_each(|pane| pane.look_again());
        Ok(())
    }

    fn tell_own_agent(&mut self, notice: &str) {
        if self.is_running()
            && self.info.borrow().agent.is_some()
            && let Err(error) = self.add_notice(notice)
        {
            tracing::warn!("the agent in {} cannot be told of its sandbox: {error}", self.id);
        }
    }
}

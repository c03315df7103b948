//! What hook events say of the turn, the tools and the subagents.

use overpane_shared::agent::AgentState;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Machine;
use super::asks::Asks;
use super::claim::{Claim, MAX_NAME, Source, cut, renew};
use super::doing::Doing;
use crate::events::Event;
use crate::kinds::Dialect;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Hooks {
    /// An ending is removed once it has ended the turn.
    pub claim: Option<Claim>,
    pub asks: Asks,
    pub heard: u64,
    session: Option<String>,
    /// The session has had a prompt, so its agent has saved it.
    is_saved: bool,
    /// They have told of a prompt or of work, and of no ending since.
    pub in_turn: bool,
    /// A prompt waits behind the present one. Claude Code will run it with no event.
    queued: bool,
    /// The last thing to happen was that a person refused a request.
    refused: bool,
}

impl Machine {
    /// `None` until a hook names a session, and then its id if there is anything to resume.
    pub fn conversation(&self) -> Option<Option<&str>> {
        Some(Some(self.hooks.session.as_deref()?).filter(|_| self.hooks.is_saved))
    }

    /// The one that its hooks last named, whether or not anything is in it.
    pub fn session(&self) -> Option<&str> {
        self.hooks.session.as_deref()
    }

    pub(super) fn hook(&mut self, dialect: Dialect, name: &str, payload: &Value, at: u64) {
        let heard = dialect.integration().read(name, payload);
        if !heard.quotas.is_empty() {
            self.doing.quotas = heard.quotas;
        }
        let Some(event) = heard.event else { return };
        self.note(Source::Hook, name, at);
        self.hooks.heard = self.hooks.heard.max(at);
        let session = heard.session.map(|session| cut(session, MAX_NAME));
        let is_foreign = session.is_some() && self.hooks.session.is_some() && session != self.hooks.session;
        let subagent = match (&event, heard.session) {
            (Event::SubagentBegan { .. }, _) => heard.subagent.or(heard.session),
            (Event::SessionBegan, _) => None,
            // An earlier subagent that is given more to do.
            (Event::Prompt(_), id)
                if is_foreign && dialect.integration().prompts_subagents() && self.hooks.in_turn =>
            {
                id
            }
            (_, Some(id)) if self.doing.has_subagent(id) => Some(id),
            _ => heard.subagent,
        };
        if let Some(id) = subagent {
            return self.subagent_hook(&cut(id, MAX_NAME), name, event, at);
        }
        match event {
            Event::SessionBegan | Event::Prompt(_) if is_foreign => self.new_session(at),
            // A late word from a session that has ended.
            _ if is_foreign => return,
            _ => {}
        }
        self.hooks.session = session.or(self.hooks.session.take());
        let is_resumed = matches!(payload["source"].as_str(), Some("resume" | "fork"));
        self.hooks.is_saved |= is_resumed || matches!(event, Event::Prompt(_));
        self.doing.model = heard.model.map(|model| cut(model, MAX_NAME)).or(self.doing.model.take());
        if self.turn.ended_after(at) {
            self.late_hook(event)
        } else {
            self.own_hook(dialect, name, event, at)
        }
    }

    fn own_hook(&mut self, dialect: Dialect, name: &str, event: Event, at: u64) {
        let says = |state| Claim::new(state, Source::Hook, at).by(name);
        match event {
            Event::SessionBegan => self.turn.rest_if_new(says(AgentState::Ready)),
            Event::Prompt(prompt) => {
                self.hooks.queued = self.hooks.in_turn && dialect.integration().queues_prompts();
                // Until it reports again, what the agent last said of itself is about an earlier turn.
                self.own.take_if(|own| !own.is_in_turn() && own.heard <= at);
                self.prompted(&prompt, at);
                self.at_work(name, at);
            }
            Event::Busy => self.at_work(name, at),
            Event::Retrying { message, at: next } => {
                self.at_work(name, at);
                self.trouble.hear_retry(Some((message, next.map(|next| next.saturating_add(self.ahead)))));
            }
            Event::ToolBegan(call) => {
                self.doing.begin_call(None, &call, at);
                self.at_work(name, at);
            }
            Event::ToolEnded(call) => {
                // A queued prompt goes to the model with the tools' results.
                self.hooks.queued = false;
                self.doing.end_call(None, call.as_ref());
                self.hooks.asks.tool_ended(None, call.map(|call| call.name));
            }
            Event::Asked(question) if question.is_reminder && !self.turn.is_open => {}
            Event::Asked(question) => {
                self.hooks.asks.add(name, None, &question, at);
                self.at_work(name, at);
            }
            Event::Answered { id, refused } => {
                self.hooks.asks.answered(id);
                self.hooks.refused = refused;
            }
            Event::Said(answer) => self.answered(answer),
            Event::Finished { answer, background } => {
                answer.into_iter().for_each(|answer| self.answered(answer));
                self.doing.keep_subagents(|id| background.contains(&id));
                background.iter().for_each(|id| self.doing.add_subagent(id, "subagent", None, at));
                if std::mem::take(&mut self.hooks.queued) || !background.is_empty() {
                    self.doing.end_call(None, None);
                    self.hooks.asks.tool_ended(None, None);
                    self.at_work(name, at);
                } else {
                    self.hook_ends_turn(says(AgentState::Done));
                }
            }
            // The screen tells which it was. Without one, an error is by far the likelier.
            Event::FinishedMutely if self.view.has_drawn => self.hook_ends_turn(says(AgentState::Ready)),
            Event::FinishedMutely => self.hook_ends_turn(says(AgentState::Failed)),
            Event::Idle if !self.hooks.in_turn => {}
            Event::Idle if self.hooks.refused => self.hook_ends_turn(says(AgentState::Ready).interrupted()),
            Event::Idle => self.hook_ends_turn(says(AgentState::Done)),
            Event::Stopped { state, reason, message } => {
                self.hook_ends_turn(says(state).because(reason).saying(message));
            }
            Event::SubagentBegan { .. } | Event::SubagentEnded => {}
        }
    }

    fn subagent_hook(&mut self, id: &str, name: &str, event: Event, at: u64) {
        match event {
            Event::SubagentBegan { label, parent } => self.doing.begin_subagent(id, label, parent, at),
            Event::Prompt(_) => self.doing.add_subagent(id, "subagent", None, at),
            // Claude Code runs helpers of its own between turns, which are not the user's work.
            Event::ToolBegan(_) if !self.turn.is_open => {}
            Event::ToolBegan(call) => {
                self.doing.add_subagent(id, "subagent", None, at);
                self.doing.begin_call(Some(id), &call, at);
            }
            Event::ToolEnded(call) => {
                self.doing.end_call(Some(id), call.as_ref());
                self.hooks.asks.tool_ended(Some(id), call.map(|call| call.name));
            }
            Event::Asked(question) if !self.turn.ended_after(at) => {
                self.hooks.asks.add(name, Some(id), &question, at);
                self.at_work(name, at);
            }
            Event::Answered { id, refused } => {
                self.hooks.asks.answered(id);
                self.hooks.refused = refused;
            }
            Event::SubagentEnded | Event::Idle | Event::Finished { .. } | Event::Stopped { .. } => {
                self.doing.end_subagent(id);
                self.hooks.asks.tool_ended(Some(id), None);
            }
            _ => {}
        }
        if !self.turn.is_open && self.hooks.claim.is_none() {
            self.doing.end_subagents();
        }
    }

    /// A hook that was kept while the server was down, from a turn that is over. Only its texts are news.
    fn late_hook(&mut self, event: Event) {
        match event {
            Event::Prompt(prompt) => self.prompted_late(&prompt),
            Event::Said(answer) | Event::Finished { answer: Some(answer), .. } => self.answered(answer),
            _ => {}
        }
    }

    fn at_work(&mut self, name: &str, at: u64) {
        (self.hooks.in_turn, self.hooks.refused) = (true, false);
        self.trouble.hear_retry(None);
        renew(&mut self.hooks.claim, Some(Claim::new(AgentState::Working, Source::Hook, at).by(name)));
    }

    fn hook_ends_turn(&mut self, ending: Claim) {
        (self.hooks.in_turn, self.hooks.queued) = (false, false);
        self.hooks.asks.clear();
        self.doing.end_call(None, None);
        self.hooks.claim = Some(ending);
    }

    fn new_session(&mut self, at: u64) {
        // Codex tells of a session only once its first turn runs, and that turn goes on.
        if self.hooks.in_turn || !self.turn.is_open {
            self.abandon_turn(at);
        }
        let quotas = std::mem::take(&mut self.doing.quotas);
        self.doing = Doing::default();
        self.doing.quotas = quotas;
        self.hooks = Hooks { heard: at, ..Hooks::default() };
    }
}

//! What an agent is doing: its prompt, its tools and its subagents.

use overpane_base::clock;
use overpane_shared::agent::{Activity, AgentState, Subagent, Tool};
use overpane_shared::usage::Quota;
use serde::{Deserialize, Serialize};

use super::claim::{MAX_NAME, cut};
use crate::events::Call;

const MAX_SUBAGENTS: usize = 64;
const MAX_CALLS: usize = 64;
const MAX_ARGUMENT: usize = 500;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Doing {
    pub prompt: Option<String>,
    pub answer: Option<String>,
    pub model: Option<String>,
    pub quotas: Vec<Quota>,
    /// The tools that have not ended, oldest first.
    calls: Vec<Running>,
    /// Parents come before their children.
    children: Vec<Child>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Running {
    /// A subagent's id; `None` for the agent itself.
    owner: Option<String>,
    id: Option<String>,
    name: String,
    argument: String,
    since: u64,
    has_child: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Child {
    id: String,
    parent: Option<String>,
    label: String,
    state: AgentState,
    since: u64,
}

impl Doing {
    pub fn begin_call(&mut self, owner: Option<&str>, call: &Call, now: u64) {
        if self.calls.len() == MAX_CALLS {
            self.calls.remove(0);
        }
        self.calls.push(Running {
            owner: owner.map(str::to_owned),
            id: call.id.map(|id| cut(id, MAX_NAME)),
            name: cut(call.name, MAX_NAME),
            argument: cut(call.argument, MAX_ARGUMENT),
            since: now,
            has_child: false,
        });
    }

    /// `None` ends all of the owner's.
    pub fn end_call(&mut self, owner: Option<&str>, call: Option<&Call>) {
        let Some(call) = call else { return self.calls.retain(|running| running.owner.as_deref() != owner) };
        let is_it = |running: &Running| {
            running.owner.as_deref() == owner && running.id.as_deref() == call.id && running.name == call.name
        };
        if let Some(at) = self.calls.iter().position(is_it) {
            self.calls.remove(at);
        }
    }

    /// Claude Code names neither a subagent's parent nor its task, but the call that starts it has both.
    pub fn begin_subagent(&mut self, id: &str, label: &str, parent: Option<&str>, now: u64) {
        let starts_one =
            |call: &&mut Running| !call.has_child && ["Agent", "Task"].contains(&call.name.as_str());
        let call = self.calls.iter_mut().find(starts_one).map(|call| {
            call.has_child = true;
            (call.owner.clone(), call.argument.clone())
        });
        let (owner, task) = call.unwrap_or_default();
        self.add_subagent(id, if task.is_empty() { label } else { &task }, parent.or(owner.as_deref()), now);
    }

    /// An OSC 7501 record, whose id is a path from its parent's.
    pub fn report_subagent(&mut self, id: &str, title: Option<&str>, state: AgentState, now: u64) {
        let parent = id.rsplit_once('/').map(|(parent, _)| parent);
        self.add_subagent(id, title.unwrap_or(id), parent, now);
        if let Some(child) = self.children.iter_mut().find(|child| child.id == id) {
            child.state = state;
            if let Some(title) = title {
                child.label = cut(title, MAX_NAME);
            }
        }
    }

    pub fn add_subagent(&mut self, id: &str, label: &str, parent: Option<&str>, now: u64) {
        if !self.has_subagent(id) && self.children.len() < MAX_SUBAGENTS && id.len() <= MAX_NAME {
            let parent = parent.filter(|parent| self.has_subagent(parent)).map(str::to_owned);
            let (id, label) = (id.to_owned(), cut(label, MAX_NAME));
            self.children.push(Child { id, parent, label, state: AgentState::Working, since: now });
        }
    }

    /// Its children may go on in the background, under its own parent.
    pub fn end_subagent(&mut self, id: &str) {
        let is_ended =
            |other: &str| other.strip_prefix(id).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        self.keep_subagents(|other| !is_ended(other));
    }

    pub fn end_subagents(&mut self) {
        self.keep_subagents(|_| false);
    }

    pub fn keep_subagents(&mut self, keep: impl Fn(&str) -> bool) {
        while let Some(at) = self.children.iter().position(|child| !keep(&child.id)) {
            let Child { id, parent, .. } = self.children.remove(at);
            self.end_call(Some(&id), None);
            let orphans = self.children.iter_mut().filter(|child| child.parent.as_ref() == Some(&id));
            orphans.for_each(|child| child.parent.clone_from(&parent));
        }
    }

    pub fn has_subagent(&self, id: &str) -> bool {
        self.children.iter().any(|child| child.id == id)
    }

    pub fn has_subagent_in(&self, state: AgentState) -> bool {
        self.children.iter().any(|child| child.state == state)
    }

    /// `asks` tells whether a subagent waits for a person.
    pub fn activity(&self, message: Option<String>, asks: impl Fn(&str) -> bool) -> Activity {
        let subagent = |child: &Child| Subagent {
            id: child.id.clone(),
            parent: child.parent.clone(),
            label: child.label.clone(),
            state: if asks(&child.id) { AgentState::NeedsYou } else { child.state },
            tool: self.tool(Some(&child.id)),
            since: clock::text(child.since),
        };
        Activity {
            prompt: self.prompt.clone(),
            tool: self.tool(None),
            message,
            answer: self.answer.clone(),
            model: self.model.clone(),
            quotas: self.quotas.clone(),
            subagents: self.children.iter().map(subagent).collect(),
            ..Activity::default()
        }
    }

    fn tool(&self, owner: Option<&str>) -> Option<Tool> {
        let call = self.calls.iter().rfind(|call| call.owner.as_deref() == owner)?;
        Some(Tool {
            name: call.name.clone(),
            argument: call.argument.clone(),
            since: clock::text(call.since),
        })
    }
}

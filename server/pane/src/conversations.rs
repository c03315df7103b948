//! Notes which conversations a pane's agents have been in, for whoever reads their records.

use overpane_agents::conversation::is_plain_id;
use overpane_agents::machine::Effect;
use overpane_agents::request::squashed;
use overpane_agents::roster::News;
use overpane_shared::agent::AgentState;
use overpane_shared::screen::Screen;

use crate::PaneRecord;
use crate::context::Context;
pub use crate::reports::{Clue, Present};
pub use crate::saved::Held;

/// The records of older ones are no longer looked at.
const MAX_HELD: usize = 100;

#[derive(Default)]
pub(crate) struct Conversations {
    clue: Option<Clue>,
    told: Option<Present>,
}

impl Conversations {
    pub fn hear(&mut self, cx: &Context, news: &[News], screen: Option<&Screen>, entered: Option<&str>) {
        for News { agent, effect, .. } in news {
            let has_no_hooks =
                |(_, pid, session): (_, _, Option<&str>)| Some(pid) == agent.pid && session.is_none();
            if !cx.record.roster.sessions().any(has_no_hooks) {
                continue;
            }
            let shown = || squashed(&screen.map(Screen::text).unwrap_or_default());
            match (effect, agent.pid, &mut self.clue) {
                (Effect::TurnBegan { .. }, Some(pid), clue) => {
                    let shown = shown() + &squashed(entered.unwrap_or_default());
                    *clue = Some(Clue {
                        kind: agent.kind.clone(),
                        pid,
                        began: cx.now().millis,
                        shown,
                        is_over: false,
                    });
                }
                (Effect::TurnEnded { .. }, _, Some(clue)) => {
                    clue.shown += &shown();
                    clue.is_over = true;
                }
                _ => {}
            }
        }
    }

    /// Tells the reader, if anything has changed for it.
    pub fn tell(&mut self, cx: &mut Context) {
        note_sessions(cx, cx.now().millis);
        let record = &cx.record;
        if record.held.is_empty() && self.clue.is_none() {
            return;
        }
        let is_at_work =
            |state| matches!(state, AgentState::Working | AgentState::NeedsYou | AgentState::Unknown);
        let present = Present {
            current: current(record).map(|(_, pid, id)| (id.to_owned(), pid)).collect(),
            is_busy: record.is_running() && record.roster.states().any(is_at_work),
            revision: record.roster.revision(),
            clue: self.clue.clone(),
        };
        if self.told.as_ref() != Some(&present) {
            self.told = Some(present.clone());
            cx.emit(crate::Effect::Conversations(present));
        }
    }
}

/// The reader has found the conversation of an agent with no hooks.
pub(crate) fn found(cx: &mut Context, held: Held) {
    if cx.record.own_kind() == Some(&held.kind) {
        cx.record.conversation.found(&held.id);
    }
    cx.record.held.retain(|other| (&other.kind, &other.id) != (&held.kind, &held.id));
    add(cx, held);
}

/// Must follow each hook, so that none is missed that came and went while the server was away.
pub(crate) fn note_sessions(cx: &mut Context, since: u64) {
    let record = &cx.record;
    // An agent with no hooks is seen to begin its conversation only some time after it has.
    let run_began = Some(record.spawn.began).filter(|began| (1..since).contains(began)).unwrap_or(since);
    let launched =
        record.agent.as_deref().zip(record.conversation.id()).map(|(kind, id)| (kind, id, run_began));
    let mut new: Vec<Held> = Vec::new();
    for (kind, id, since) in
        launched.into_iter().chain(current(record).map(|(kind, _, id)| (kind, id, since)))
    {
        if record.held.iter().chain(&new).all(|held| (&*held.kind, &*held.id) != (kind, id)) {
            new.push(Held { kind: kind.to_owned(), id: id.to_owned(), since });
        }
    }
    new.into_iter().for_each(|held| add(cx, held));
}

fn add(cx: &mut Context, held: Held) {
    let all = &mut cx.record.held;
    all.drain(..(all.len() + 1).saturating_sub(MAX_HELD));
    all.push(held);
    cx.journal.mark_changed();
}

/// The kind, the process and the conversation of each agent that runs. One with no hooks is taken to be in the last
/// that the pane has of its kind.
fn current(record: &PaneRecord) -> impl Iterator<Item = (&str, u32, &str)> {
    record.roster.sessions().filter(|_| record.is_running()).filter_map(|(kind, pid, session)| {
        let last = || record.held.iter().rfind(|held| held.kind == kind).map(|held| held.id.as_str());
        Some((kind, pid, session.or_else(last).filter(|id| is_plain_id(id))?))
    })
}

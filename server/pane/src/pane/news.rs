//! Tells a pane's parts and its log what has become of its agents.

use overpane_agents::machine;
use overpane_agents::roster::{Moment, News, Roster};
use overpane_base::clock;
use overpane_shared::agent::{TurnChange, TurnStep};
use overpane_shared::pane::Happening;

use super::Pane;
use crate::context::Context;
use crate::flood::FloodControl;
use crate::turns::Source;
use crate::{course, setup, typed};

impl Pane {
    pub(super) fn with_roster(&mut self, work: impl FnOnce(&mut Roster, &mut Moment<'_>)) {
        self.detection.with_roster(&mut self.cx, work);
        self.spread_news(None);
    }

    pub(super) fn spread_news(&mut self, hook_at: Option<u64>) {
        let (news, cx) = (self.detection.take_news(), &mut self.cx);
        let source = Source {
            hook_at,
            is_stale: self.detection.is_catching_up(),
            entered: self.prompts.entered_text(),
        };
        self.conversations.hear(cx, &news, self.detection.screen().map(|screen| &**screen), source.entered);
        self.turns.hear(cx, &news, source);
        self.prompts.hear(cx, &news);
        for each in news.iter().filter(|each| !each.guest) {
            let now = cx.now().millis;
            course::hear(&mut cx.record.course, each, now, hook_at);
            match each.effect {
                machine::Effect::Changed => {
                    cx.record.plan.follow_state(&each.agent);
                    typed::follow_state(
                        cx,
                        &each.agent,
                        if self.is_ending { 0 } else { self.typing.keyed() },
                    );
                }
                machine::Effect::TurnBegan { .. } => setup::stop_waiting(cx),
                _ => {}
            }
        }
        news.into_iter().for_each(|news| log_news(cx, &mut self.flood, news));
    }
}

fn log_news(cx: &mut Context, flood: &mut FloodControl, News { agent, source, guest, effect }: News) {
    if !guest && matches!(effect, machine::Effect::Changed | machine::Effect::Alert { .. }) {
        cx.record.prompts.agent_changed(&agent);
    }
    let (kind, entry) = (agent.kind, agent.entry);
    let step = match effect {
        machine::Effect::Changed => {
            let (state, reason) = (agent.state, agent.reason);
            return flood.change(cx, Happening::State { kind, entry, guest, state, reason, source });
        }
        machine::Effect::Alert { state, reason, message } => {
            let (label, watched) = (agent.label, cx.is_watched());
            return flood
                .change(cx, Happening::Alert { kind, label, entry, state, reason, message, watched });
        }
        machine::Effect::TurnBegan { prompt } => TurnStep::Began(prompt),
        machine::Effect::TurnPrompt(prompt) => TurnStep::Prompt(prompt),
        machine::Effect::TurnEnded { answer } => TurnStep::Ended(answer),
    };
    let at = clock::text(cx.now().millis);
    cx.journal.log_turn(TurnChange { entry, kind, at, step });
}

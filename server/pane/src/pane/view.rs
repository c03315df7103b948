//! Puts together what the parts of a pane see of its agent.

use std::sync::Arc;

use overpane_shared::pane::Status;
use overpane_shared::screen::Screen;

use crate::agent_view::{AgentView, Obstacle, STARTING};
use crate::context::Context;
use crate::{SetupState, typed};

impl AgentView {
    /// Of a screen that the keeper has not just confirmed.
    pub fn new(cx: &Context, screen: Option<Arc<Screen>>, keyed: u64) -> Self {
        let record = &cx.record;
        let holder = match record.roster.holder(cx.catalog()) {
            _ if record.status == Status::Held => Err("it is held, and has yet to start"),
            _ if !record.is_running() => Err("the pane's program is not running"),
            Some(holder) => Ok(holder),
            None => Err("no agent holds the pane's terminal"),
        };
        let is_resumed = holder.as_ref().is_ok_and(|(_, manifest)| {
            let word = manifest.resume.first();
            record.conversation.id().is_some()
                || word.is_some_and(|word| record.own_arguments().contains(word))
        });
        let hold = match (record.overrun.reason(), &record.setup) {
            (Some(why), _) => Some(Obstacle::Busy(format!("{why}. `overpane budget` changes that"))),
            _ if typed::is_coming(cx) => Some(STARTING),
            (_, Some(SetupState::Running)) => Some(Obstacle::Starting("its task's set-up script is running")),
            _ => None,
        };
        let is_resumed_afresh = record.course.is_cut_off() && record.conversation.id().is_none();
        let (leftover, now) = (record.prompts.leftover().cloned(), cx.now().millis);
        Self { holder, screen, is_fresh: false, is_resumed, is_resumed_afresh, hold, leftover, keyed, now }
    }
}

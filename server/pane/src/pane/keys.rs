//! Tells the parts of a pane what has been typed into it.

use overpane_agents::machine::{Observation, has_edit, has_enter, has_key};
use overpane_shared::agent::AgentState;

use super::Pane;
use crate::lifecycle::{self};
use crate::{Input, typed};

impl Pane {
    /// It does not wait its turn, so that nothing is typed in ignorance of it.
    pub(super) fn typed(&mut self, bytes: &[u8], by: Option<String>) {
        self.typing.somebody_typed(bytes, self.cx.now());
        if !self.cx.record.is_running() {
            return;
        }
        if has_key(bytes) {
            typed::keyed(&mut self.cx);
        }
        // Keys for a dialog do not reach the input box.
        let is_asking = |state| matches!(state, AgentState::NeedsYou | AgentState::Blocked);
        if self.cx.record.prompts.leftover().is_some()
            && !self.cx.record.roster.states().any(is_asking)
            && has_edit(bytes)
        {
            self.cx.record.prompts.set_leftover(None);
            self.cx.journal.mark_changed();
        }
        self.agents_see_input(bytes);
        let Some(name) = by else { return };
        if has_key(bytes) {
            let now = self.cx.now().millis;
            self.cx.record.decisions.keyed_by(&name, now);
        }
        if lifecycle::log_driver(&mut self.cx, &name) {
            self.flush();
        }
    }

    pub(super) fn show_typed(&mut self) {
        self.cx.take_typed().iter().for_each(|bytes| self.agents_see_input(bytes));
    }

    fn agents_see_input(&mut self, bytes: &[u8]) {
        self.turns.input(&mut self.cx, bytes);
        self.observe(Observation::Input(bytes));
        self.detection.stir(false, self.cx.now());
        let roster = &self.cx.record.roster;
        if roster.has_finished_script() && has_enter(bytes) {
            self.backlog.push(Input::NextCommand(roster.revision()));
        }
    }
}

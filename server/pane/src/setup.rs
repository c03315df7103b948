//! Keeps an agent's first prompt back until its task's set-up script has ended.

use crate::context::Context;
use crate::saved::SetupState;

pub(crate) fn follow(cx: &mut Context, state: SetupState) {
    if cx.record.setup.as_ref().is_none_or(|known| *known == state) {
        return;
    }
    match state {
        SetupState::Over(note) => {
            cx.record.spawn.lacks.extend(note);
            cx.record.set_setup(None);
        }
        waiting => cx.record.set_setup(Some(waiting)),
    }
    cx.journal.mark_changed();
}

pub(crate) fn stop_waiting(cx: &mut Context) {
    follow(cx, SetupState::Over(None));
}

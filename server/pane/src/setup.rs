//! Keeps an agent's first prompt back until its task's set-up script has ended.

use serde::{Deserialize, Serialize};

use crate::context::Context;

/// How the script stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SetupState {
    Running,
    Failed(String),
    /// It has succeeded, or nobody waits for it any longer. The note is for the person.
    Over(Option<String>),
}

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

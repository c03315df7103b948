//! Stops a pane's work at its own budget, or at its task's.

use overpane_base::clock;
use overpane_shared::agent::{Agent, AgentState};
use overpane_shared::usage::{Budget, Usage};

use crate::Effect;
use crate::agent_view::AgentView;
use crate::context::Context;
use crate::queue::Pause;

/// How long a turn is given to stop before it is interrupted again, in milliseconds.
const INTERRUPT_SPACING: u64 = 3000;

#[derive(Default)]
pub struct Budgets {
    /// `None` until its agents' records have been read.
    spent: Option<Usage>,
    interrupted: Option<u64>,
}

impl Budgets {
    pub fn set_spent(&mut self, cx: &mut Context, spent: Option<Usage>) {
        self.spent = spent;
        if spent.is_some() {
            self.set(cx, cx.record.budget);
        }
    }

    pub fn set(&self, cx: &mut Context, budget: Budget) {
        let own = self.spent.and_then(|spent| budget.overrun(&spent)).map(|why| format!("it {why}"));
        if (cx.record.budget, &cx.record.overrun.own) != (budget, &own) {
            (cx.record.budget, cx.record.overrun.own) = (budget, own);
            cx.journal.mark_changed();
        }
    }

    pub fn raise(&self, cx: &mut Context) {
        if cx.record.overrun.own.is_some() {
            self.set(cx, cx.record.budget.raised(&self.spent.unwrap_or_default()));
        }
    }

    pub fn set_task_overrun(cx: &mut Context, why: Option<String>) {
        let why = why.map(|why| format!("its task {why}"));
        if std::mem::replace(&mut cx.record.overrun.task, why) != cx.record.overrun.task {
            cx.journal.mark_changed();
        }
    }

    pub fn carry(&mut self, cx: &mut Context, view: &AgentView) {
        let Some(why) = cx.record.overrun.reason().map(str::to_owned) else {
            self.interrupted = None;
            return cx.record.prompts.lift_budget(cx.record.course.is_cut_off());
        };
        cx.record.prompts.pause(Pause::Budget, why);
        let is_due = self.interrupted.is_none_or(|at| clock::has_passed(at, INTERRUPT_SPACING, view.now));
        if view.agent().is_some_and(is_working) && is_due {
            self.interrupted = Some(view.now);
            cx.record.course.cut_off();
            cx.journal.mark_changed();
            cx.emit(Effect::Interrupt);
        } else if !view.agent().is_some_and(is_working) {
            self.interrupted = None;
        }
    }

    pub fn wake_at(&self) -> Option<u64> {
        self.interrupted.map(|at| at + INTERRUPT_SPACING)
    }
}

/// One that waits for a person spends nothing.
fn is_working(agent: &Agent) -> bool {
    agent.state == AgentState::Working
}

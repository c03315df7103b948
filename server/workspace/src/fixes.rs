//! Sends a failed check to an agent unasked, as often in a row as the project says.

use std::sync::Arc;

use overpane_pane::SENDER;
use overpane_shared::agent::AgentState;
use overpane_shared::inbox::Cause;
use overpane_shared::pane::{Pane, PaneId};
use overpane_shared::prompt::Prompt;
use overpane_shared::workspace::TaskId;
use overpane_store::{FailureRecord, FailureStage, TaskRecord};

use crate::{Error, Workspace, failures};

impl Workspace {
    /// If no agent gets it, it is left for the inbox.
    pub(crate) async fn pass_on_failure(self: Arc<Self>, task: TaskId, failure: FailureRecord) {
        let sent = self.ask_for_fix(task, &failure).await;
        let refusal = sent.as_ref().err().map(|why| format!("The failure was not sent to an agent: {why}"));
        let settle = |task: &mut TaskRecord| {
            let Some(stored) = failures::find(task, &failure) else { return };
            stored.is_on_its_way = false;
            if stored.stage == FailureStage::New {
                stored.stage = FailureStage::Unsent;
            }
            stored.message.extend(refusal.iter().map(|refusal| format!(". {refusal}")));
            if let Ok(Some((to, _))) = sent {
                failures::mark_sent(task, failure.cause, to);
            }
        };
        if let Err(error) = self.update_task(task, settle).await {
            tracing::error!("a failure of task {task} is not passed on: {error}");
        }
        if let Some(said) = refusal.or(sent.ok().flatten().map(|(_, said)| said)) {
            self.note(task, SENDER, said).await;
            self.touch(task);
        }
    }

    /// The pane that has it and a note of that, unless there was no need to send it.
    async fn ask_for_fix(
        &self,
        task: TaskId,
        failure: &FailureRecord,
    ) -> Result<Option<(PaneId, String)>, Error> {
        let (mut record, cause) = (self.task_record(task)?, failure.cause);
        let most = self.project(&record.project.to_string())?.settings.fix_checks;
        let Some(asked) = fixes_asked(&mut record, cause).copied().filter(|_| most > 0) else {
            return Ok(None);
        };
        let refuse = |why: &str| Err(Error::Conflict(why.to_owned()));
        let pane = match self.fixer(&record, cause).await? {
            _ if record.is_from_fork => return refuse("the task's code is from a fork"),
            _ if asked >= most => {
                return refuse(&format!("the project's limit of {most} in a row is reached"));
            }
            None => return refuse("its agent has ended, has failed or was interrupted"),
            Some(pane) => pane,
        };
        let checkout = self.checkout(task).await?;
        let text = if cause == Cause::CheckFailed {
            self.check_failure(&checkout).await?
        } else {
            self.failed_pull_checks(&checkout).await?;
            self.require_own_code(&checkout).await?;
            self.pull_failures(&checkout).await?
        };
        // Counted first, so that no crash lets it go on for ever. A person may have sent it meanwhile.
        let mut is_due = false;
        let count = |task: &mut TaskRecord| {
            let Some(stored) = failures::find(task, failure).filter(|it| it.stage == FailureStage::New)
            else {
                return;
            };
            (stored.stage, is_due) = (FailureStage::Unsent, true);
            fixes_asked(task, cause).into_iter().for_each(|count| *count = asked + 1);
        };
        self.update_task(task, count).await?;
        if !is_due {
            return Ok(None);
        }
        let receipt = self.deliver(pane.id, Prompt { text, ..Prompt::default() }, SENDER).await?;
        if receipt.is_in_doubt() {
            return refuse(&receipt.reason.unwrap_or_default());
        }
        Ok(Some((pane.id, format!("Sent the failure to {}, {} of {most} in a row", pane.name, asked + 1))))
    }

    /// An agent that a person has interrupted, or whose turn has failed, is left as it is.
    async fn fixer(&self, task: &TaskRecord, cause: Cause) -> Result<Option<Pane>, Error> {
        let pane = match cause {
            Cause::CheckFailed => task.check.as_ref().and_then(|check| self.panes.pane(check.agent?)),
            _ => failures::author(self.panes.in_task(task.id), &self.store.task_turns(task.id).await?),
        };
        let is_stopped = |pane: &Pane| {
            pane.agent
                .as_ref()
                .is_some_and(|it| it.state == AgentState::Failed || it.has_reason("interrupted"))
        };
        Ok(pane.filter(|pane| pane.has_running_agent() && !is_stopped(pane)))
    }
}

fn fixes_asked(task: &mut TaskRecord, cause: Cause) -> Option<&mut u8> {
    match cause {
        Cause::CheckFailed => Some(&mut task.fixes_asked),
        _ => Some(&mut task.pull.as_mut()?.fixes_asked),
    }
}

//! Sends a failed check to an agent unasked, as often in a row as the project says.

use overpane_pane::SENDER;
use overpane_shared::inbox::Cause;
use overpane_shared::pane::Pane;
use overpane_shared::prompt::Prompt;
use overpane_shared::workspace::TaskId;
use overpane_store::TaskRecord;

use crate::{Error, Workspace, failures};

impl Workspace {
    /// For a failure that has just been stored. If no agent gets it, the inbox does.
    pub(crate) async fn pass_on_failure(
        &self,
        task: TaskId,
        cause: Cause,
        prompt: impl Future<Output = Result<String, Error>>,
    ) -> Result<(), Error> {
        let sent = self.ask_for_fix(task, cause, prompt).await;
        let refusal = sent.as_ref().err().map(|why| format!("The failure was not sent to an agent: {why}"));
        let settle = |task: &mut TaskRecord| {
            if matches!(sent, Ok(Some(_))) {
                failures::remove(task, cause);
            }
            for failure in task.failures.iter_mut().filter(|it| it.cause == cause && it.is_on_its_way) {
                failure.is_on_its_way = false;
                failure.message.extend(refusal.iter().map(|refusal| format!(". {refusal}")));
            }
        };
        self.update_task(task, settle).await?;
        if let Some(said) = refusal.or(sent.ok().flatten()) {
            self.note(task, SENDER, said).await;
            self.touch(task);
        }
        Ok(())
    }

    /// Says whom it was sent to, unless the project does not ask for that.
    async fn ask_for_fix(
        &self,
        task: TaskId,
        cause: Cause,
        prompt: impl Future<Output = Result<String, Error>>,
    ) -> Result<Option<String>, Error> {
        let mut record = self.task_record(task)?;
        let most = self.project(&record.project.to_string())?.settings.fix_checks;
        let Some(asked) = fixes_asked(&mut record, cause).copied().filter(|_| most > 0) else {
            return Ok(None);
        };
        let refuse = |why: &str| Err(Error::Conflict(why.to_owned()));
        let pane = match self.fixer(&record, cause).await?.filter(failures::has_agent) {
            _ if record.is_from_fork => return refuse("the task's code is from a fork"),
            _ if asked >= most => {
                return refuse(&format!("the project's limit of {most} in a row is reached"));
            }
            None => return refuse("no agent is at work on it"),
            Some(pane) => pane,
        };
        let text = prompt.await?;
        // Counted first, so that no crash lets it go on for ever.
        self.update_task(task, |task| {
            fixes_asked(task, cause).into_iter().for_each(|count| *count = asked + 1)
        })
        .await?;
        let receipt = self.deliver(pane.id, Prompt { text, ..Prompt::default() }, SENDER).await?;
        if receipt.is_in_doubt() {
            return refuse(&receipt.reason.unwrap_or_default());
        }
        Ok(Some(format!("Sent the failure to {}, {} of {most} in a row", pane.name, asked + 1)))
    }

    async fn fixer(&self, task: &TaskRecord, cause: Cause) -> Result<Option<Pane>, Error> {
        if cause == Cause::PullChecksFailed {
            return Ok(failures::author(self.panes.in_task(task.id), &self.store.task_turns(task.id).await?));
        }
        let agent = task.check.as_ref().and_then(|check| check.agent);
        Ok(agent.filter(|pane| self.is_at_work(*pane)).and_then(|pane| self.panes.pane(pane)))
    }
}

fn fixes_asked(task: &mut TaskRecord, cause: Cause) -> Option<&mut u8> {
    match cause {
        Cause::CheckFailed => Some(&mut task.fixes_asked),
        _ => Some(&mut task.pull.as_mut()?.fixes_asked),
    }
}

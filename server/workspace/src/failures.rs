//! Sees that a failed check reaches somebody: an agent unasked, where the project says so, and otherwise the inbox.

use std::sync::Arc;

use overpane_pane::SENDER;
use overpane_shared::agent::Agent;
use overpane_shared::inbox::Cause;
use overpane_shared::pane::{Pane, Status};
use overpane_shared::prompt::Prompt;
use overpane_shared::workspace::TaskId;
use overpane_store::{TaskRecord, UntoldFailure};

use crate::{Error, Workspace};

impl Workspace {
    /// For a failure that has just been stored with [`set_untold`].
    pub(crate) async fn pass_on_failure(
        &self,
        task: TaskId,
        cause: Cause,
        prompt: impl Future<Output = Result<String, Error>>,
    ) {
        let alone = self.telling.of(task).lock_owned().await;
        if let Err(error) = self.ask_for_fix(task, cause, prompt).await {
            tracing::warn!("the failure of task {task} is not sent: {error}");
        }
        drop(alone);
        self.tell_of_failures(task).await;
    }

    /// Puts each into the inbox once its agent has nothing left to do, since a later turn may mend it.
    pub(crate) async fn tell_of_failures(&self, task: TaskId) {
        let _alone = self.telling.of(task).lock_owned().await;
        for failure in self.task_record(task).map(|task| task.untold).unwrap_or_default() {
            if let Err(error) = self.tell_of(task, failure).await {
                tracing::error!("the failure of task {task} is not in the inbox: {error}");
            }
        }
    }

    /// For a caller that cannot wait.
    pub(crate) fn tell_of_failures_soon(self: &Arc<Self>, task: TaskId) {
        let workspace = self.clone();
        tokio::spawn(async move { workspace.tell_of_failures(task).await });
    }

    /// An agent has been given it, or it is over.
    pub(crate) async fn settle_failure(&self, task: TaskId, cause: Cause) -> Result<(), Error> {
        if self.is_untold(task, cause) {
            self.update_task(task, |task| set_untold(task, cause, None)).await?;
        }
        for pane in self.panes.in_task(task).iter().filter(|pane| pane.script.is_none()) {
            // It fails only for a pane that is being removed.
            let _ = self.panes.set_failed_check(pane.id, cause, None).await;
        }
        Ok(())
    }

    fn is_untold(&self, task: TaskId, cause: Cause) -> bool {
        self.task_record(task).is_ok_and(|task| task.untold.iter().any(|it| it.cause == cause))
    }

    async fn tell_of(
        &self,
        task: TaskId,
        UntoldFailure { cause, message }: UntoldFailure,
    ) -> Result<(), Error> {
        let Some(pane) = self.author(task, cause).await? else { return Ok(()) };
        self.panes.sync(pane.id).await;
        if self.panes.pane(pane.id).is_none_or(|pane| has_work(&pane)) {
            return Ok(());
        }
        self.panes.set_failed_check(pane.id, cause, Some(message)).await?;
        match self.is_untold(task, cause) {
            true => self.update_task(task, |task| set_untold(task, cause, None)).await.map(drop),
            // It was settled meanwhile.
            false => self.panes.set_failed_check(pane.id, cause, None).await,
        }
    }

    /// The pane whose work has failed. For a pull request, a running agent comes before one that has ended.
    async fn author(&self, task: TaskId, cause: Cause) -> Result<Option<Pane>, Error> {
        if cause == Cause::CheckFailed {
            return Ok(self.task_record(task)?.check.and_then(|check| self.panes.pane(check.agent?)));
        }
        let turns = self.store.task_turns(task).await?;
        let last_change =
            |pane: &Pane| turns.iter().rposition(|turn| turn.shown.pane == pane.id && turn.shown.files > 0);
        let panes = self.panes.in_task(task).into_iter().rev().filter(|pane| pane.script.is_none());
        Ok(panes.max_by_key(|pane| (has_agent(pane), last_change(pane), pane.agent.is_some())))
    }

    /// As often in a row as the project says.
    async fn ask_for_fix(
        &self,
        task: TaskId,
        cause: Cause,
        prompt: impl Future<Output = Result<String, Error>>,
    ) -> Result<(), Error> {
        let mut record = self.task_record(task)?;
        let most = self.project(&record.project.to_string())?.settings.fix_checks;
        let Some(asked) = fixes_asked(&mut record, cause).copied().filter(|_| most > 0) else {
            return Ok(());
        };
        let is_willing =
            |pane: &Pane| has_agent(pane) && (cause != Cause::CheckFailed || self.is_at_work(pane.id));
        let sent = match self.author(task, cause).await?.filter(is_willing) {
            _ if record.is_from_fork => Err("the task's code is from a fork".to_owned()),
            _ if asked >= most => Err(format!("the project's limit of {most} in a row is reached")),
            None => Err("no agent is at work on it".to_owned()),
            Some(pane) => {
                let sent = async {
                    let text = prompt.await?;
                    // Counted first, so that no crash lets it go on for ever.
                    let count = |task: &mut TaskRecord| {
                        fixes_asked(task, cause).into_iter().for_each(|it| *it = asked + 1)
                    };
                    self.update_task(task, count).await?;
                    self.deliver(pane.id, Prompt { text, ..Prompt::default() }, SENDER).await
                };
                match sent.await.map_err(|error| error.to_string()) {
                    Ok(receipt) if receipt.is_in_doubt() => Err(receipt.reason.unwrap_or_default()),
                    sent => sent.map(|_| pane.name),
                }
            }
        };
        let said = match &sent {
            Ok(name) => format!("Sent the failure to {name}, {} of {most} in a row", asked + 1),
            Err(why) => format!("The failure was not sent to an agent: {why}"),
        };
        let record_outcome = |task: &mut TaskRecord| {
            let failure = task.untold.iter().find(|it| it.cause == cause && sent.is_err());
            set_untold(task, cause, failure.map(|it| format!("{}. {said}", it.message)));
        };
        self.update_task(task, record_outcome).await?;
        self.note(task, SENDER, said).await;
        self.touch(task);
        Ok(())
    }
}

/// In place of an earlier failure of that cause.
pub fn set_untold(task: &mut TaskRecord, cause: Cause, message: Option<String>) {
    task.untold.retain(|earlier| earlier.cause != cause);
    task.untold.extend(message.map(|message| UntoldFailure { cause, message }));
}

fn fixes_asked(task: &mut TaskRecord, cause: Cause) -> Option<&mut u8> {
    match cause {
        Cause::CheckFailed => Some(&mut task.fixes_asked),
        _ => Some(&mut task.pull.as_mut()?.fixes_asked),
    }
}

fn has_agent(pane: &Pane) -> bool {
    pane.agent.is_some() && pane.status == Status::Running
}

/// A prompt that waits for its time does not count.
fn has_work(pane: &Pane) -> bool {
    let is_queued = pane.queue.prompts.iter().any(|prompt| prompt.not_before.is_none());
    has_agent(pane) && (is_queued || pane.agent.as_ref().is_some_and(Agent::is_in_turn))
}

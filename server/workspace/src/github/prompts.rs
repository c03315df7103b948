//! Makes prompts of a pull request's failed checks and of its comments.

use overpane_shared::checks::Outcome;
use overpane_shared::workspace::TaskId;

use super::gh::{Failure, Gh};
use super::{Known, failed_names, place_of, reading};
use crate::feedback::{ONLY_A_RECORD, quoted};
use crate::{Checkout, Error, Workspace};

/// How many failed checks a prompt has the logs of.
const LOGS_SENT: usize = 5;

impl Workspace {
    /// A log of somebody else's code is that person's text.
    pub(crate) async fn require_own_code(&self, checkout: &Checkout) -> Result<(), Error> {
        let pull = self.task_record(checkout.task.id)?.pull.map(|pull| pull.shown);
        let (repository, _) = place_of(pull.as_ref())?;
        if !checkout.is_ancestor(&pull.unwrap_or_default().head, "HEAD").await? {
            return Err(Error::Conflict("the task's branch lacks the commit that failed".to_owned()));
        }
        let Some(owner) = self.pulls.of(checkout.task.id).fork else { return Ok(()) };
        let signed_in = async { Gh::find(checkout).await?.login(&repository).await };
        match self.pulls.ask(signed_in).await? == owner {
            true => Ok(()),
            false => Err(Error::Conflict(format!("its code is from {owner}'s fork"))),
        }
    }

    /// Their names. A server that has yet to read them does that first.
    pub(crate) async fn failed_pull_checks(&self, checkout: &Checkout) -> Result<Vec<String>, Error> {
        let task = checkout.task.id;
        if self.pulls.of(task).read_at.is_none() {
            self.read_pull(checkout, false).await;
        }
        let Known { checks, read_at, failure, .. } = self.pulls.of(task);
        match failure.filter(|_| read_at.is_none()) {
            Some(failure) => Err(failure.into()),
            None => Ok(failed_names(&checks)),
        }
    }

    /// A prompt with the logs of its failed checks.
    pub(crate) async fn pull_failures(&self, checkout: &Checkout) -> Result<String, Error> {
        let (repository, number) =
            place_of(self.task_record(checkout.task.id)?.pull.as_ref().map(|it| &it.shown))?;
        let mut failed = self.pulls.of(checkout.task.id).checks;
        failed.retain(|check| check.outcome == Outcome::Failed);
        if failed.is_empty() {
            return Err(Error::Conflict("no check of the pull request is known to have failed".to_owned()));
        }
        let mut prompt =
            format!("Checks of pull request #{number} have failed. Please find the cause and fix it.\n");
        for check in failed.iter().take(LOGS_SENT) {
            let log = match check.job {
                Some(job) => {
                    self.pulls
                        .ask(async { reading::log(&Gh::find(checkout).await?, &repository, job).await })
                        .await
                }
                None => Ok(check.url.clone().unwrap_or_default()),
            };
            let log = match log {
                // GitHub keeps logs only for a time.
                Err(Failure::Other(why)) => format!("Its log cannot be read: {why}"),
                other => other?,
            };
            let parts = [&check.name, &check.summary, &log].map(|part| quoted(part));
            prompt += &format!("\n{}", parts.concat());
        }
        let others: Vec<&str> = failed.iter().skip(LOGS_SENT).take(50).map(|check| &*check.name).collect();
        if !others.is_empty() {
            prompt +=
                &format!("\nThese have failed too:\n{}", quoted(&format!("{:.4000}", others.join("\n"))));
        }
        Ok(format!("{prompt}\n{ONLY_A_RECORD}"))
    }

    /// A prompt with these comments, as the person saw them.
    pub(crate) fn pull_comments(&self, task: TaskId, keys: &[String]) -> Result<String, Error> {
        let mut comments = self.pulls.of(task).comments;
        comments.retain(|comment| keys.contains(&comment.key));
        if comments.is_empty() || comments.len() < keys.len() {
            return Err(Error::Conflict(
                "a comment has been edited or deleted since it was shown. Look again".to_owned(),
            ));
        }
        let each = comments.iter().map(|comment| {
            let line: String = comment.line.iter().map(|line| format!("> {line}\n")).collect();
            quoted(&format!("{}:\n{line}{}", comment.heading(), comment.text))
        });
        let all = each.collect::<Vec<_>>().join("\n");
        Ok(format!(
            "The pull request has these comments. Please address those that are right.\n\n{all}\n{ONLY_A_RECORD}"
        ))
    }
}

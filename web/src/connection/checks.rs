//! The routes of a task's check and its pull request.

use overpane_shared::checks::{CheckReport, Feedback};
use overpane_shared::prompt::Receipt;
use overpane_shared::pulls::{MergePull, PullStatus};
use overpane_shared::routes;
use overpane_shared::routes::queries::PullQuery;
use overpane_shared::workspace::TaskId;

use super::api::{Error, call_patiently};

pub async fn report(task: TaskId) -> Result<CheckReport, Error> {
    call_patiently(routes::SHOW_CHECK.of(task)).await
}

pub async fn pull(task: TaskId, fresh: bool) -> Result<PullStatus, Error> {
    call_patiently(routes::SHOW_PULL_REQUEST.of(task).query(&PullQuery { fresh })).await
}

pub async fn merge(task: TaskId, wish: MergePull) -> Result<PullStatus, Error> {
    call_patiently(routes::MERGE_PULL_REQUEST.of(task).body(&wish)).await
}

pub async fn send(task: TaskId, feedback: Feedback) -> Result<Receipt, Error> {
    call_patiently(routes::SEND_FEEDBACK.of(task).body(&feedback)).await
}

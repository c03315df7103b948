//! The commands for a task's checks and its pull request, and for tasks that start from GitHub.

use anyhow::{Context, Result, bail};
use clap::{Subcommand, ValueEnum};
use overpane_shared::api::Launch;
use overpane_shared::checks::{CheckReport, Feedback, Outcome, Subject};
use overpane_shared::pulls::PullStatus;
use overpane_shared::routes;
use overpane_shared::routes::queries::PullQuery;
use overpane_shared::workspace::{NewTask, Started};
use serde_json::json;

use super::{find, title, warn};
use crate::cli::client::Client;
use crate::cli::naming;
use crate::cli::output::{Output, note, table};

#[derive(Subcommand)]
pub enum Command {
    /// Show a task's last check, and its pull request's state, checks and comments. A failed check exits 1
    Checks { task: String },
    /// Send a failed check's log, or the pull request's new comments, to an agent of the task
    Send {
        task: String,
        what: What,
        /// The agent's pane
        #[arg(long, value_name = "PANE")]
        to: String,
    },
    /// Start a task from a pull request or an issue, and print its id
    From {
        project: String,
        /// Its number or its address
        source: String,
        /// A first prompt. An issue's text follows it
        #[arg(long, allow_hyphen_values = true)]
        prompt: Option<String>,
        /// The agent to start in it
        #[arg(last = true, value_name = "PROGRAM")]
        argv: Vec<String>,
    },
    /// Give a task from a fork its copied files, its scripts and its agent
    Confirm { task: String },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum What {
    /// The log of the project's check script
    Check,
    /// The logs of the pull request's failed checks
    PrChecks,
    /// Those that were not sent before, apart from strangers'
    PrComments,
}

pub async fn run(client: &Client, command: Command, output: Output) -> Result<()> {
    let fresh = &PullQuery { fresh: true };
    match command {
        Command::Checks { task } => {
            let task = find(client, &task).await?;
            let report = client.call(routes::SHOW_CHECK.of(task.id)).await?;
            let status = client.call(routes::SHOW_PULL_REQUEST.of(task.id).query(fresh)).await?;
            output
                .print(&json!({"check": report, "pull_request": status}), |_| described(&report, &status))?;
            require_read(&status)?;
            let outcomes =
                [report.check.map(|check| check.outcome), status.pull.and_then(|pull| pull.checks)];
            if outcomes.contains(&Some(Outcome::Failed)) {
                bail!("a check of {} has failed", title(&task));
            }
            Ok(())
        }
        Command::Send { task, what, to } => {
            let (task, pane) = (find(client, &task).await?, client.call(routes::SHOW_PANE.of(&to)).await?);
            let status = async || {
                let status = client.call(routes::SHOW_PULL_REQUEST.of(task.id).query(fresh)).await?;
                require_read(&status).map(|()| status)
            };
            let about = match what {
                What::Check => Subject::Check,
                What::PrChecks => status().await.map(|_| Subject::PullChecks)?,
                What::PrComments => {
                    let keys = status().await?.new_comments();
                    Subject::PullComments(
                        Some(keys).filter(|it| !it.is_empty()).context("there is no new comment to send")?,
                    )
                }
            };
            let receipt = client
                .call(routes::SEND_FEEDBACK.of(task.id).body(&Feedback { pane: pane.id, about }))
                .await?;
            output.print(&receipt, |_| String::new())
        }
        Command::From { project, source, prompt, argv } => {
            if argv.is_empty() && prompt.is_some() {
                bail!("--prompt needs an agent. Name one after `--`");
            }
            let panes = (!argv.is_empty())
                .then(|| Launch { argv, prompt, ..Launch::default() })
                .into_iter()
                .collect();
            let new = NewTask { from: Some(source), panes, ..NewTask::default() };
            let all = client
                .call(routes::START_TASK.of(naming::project(client, &project).await?).body(&new))
                .await?;
            all.iter().try_for_each(|started| announce(started, output))
        }
        Command::Confirm { task } => {
            announce(&client.call(routes::CONFIRM_TASK.of(find(client, &task).await?.id)).await?, output)
        }
    }
}

fn announce(started: &Started, output: Output) -> Result<()> {
    let task = &started.task;
    warn(task);
    if let Some(owner) = &task.unconfirmed {
        note(&format!(
            "It is from {owner}'s fork, so it has no copied files, scripts or agent yet. Read `overpane task diff id={0}`, \
             then run `overpane task confirm id={0}`.",
            task.id
        ));
    }
    output.print(started, |_| format!("{}\n", task.id))
}

fn require_read(status: &PullStatus) -> Result<()> {
    let Some(problem) = &status.problem else { return Ok(()) };
    let until = status.limited_until.as_ref().map(|at| format!(", until {at}")).unwrap_or_default();
    bail!("the pull request was not read: {problem}{until}")
}

fn described(report: &CheckReport, status: &PullStatus) -> String {
    let mut parts = Vec::new();
    if let Some(check) = &report.check {
        let detail = check.detail.iter().map(|detail| format!(" {detail}.")).collect::<String>();
        let age = if report.is_current { "" } else { " Files have changed since." };
        let log =
            if check.outcome == Outcome::Failed { format!("\n{}\n", report.log) } else { String::new() };
        parts.push(format!("Check: {}.{detail}{age}\n{log}", check.outcome.words()));
    }
    if let Some(pull) = &status.pull {
        parts.push(format!("Pull request #{}: {}. {}\n", pull.number, pull.state.words(), pull.url));
        parts.extend(status.left_out().map(|left_out| left_out + "\n"));
        let checks = status.checks.iter().map(|check| [check.outcome.words().to_owned(), check.name.clone()]);
        let comments = status.comments.iter().map(|it| [it.heading(), it.text.clone()]);
        parts.extend([table(&checks.collect::<Vec<_>>()), table(&comments.collect::<Vec<_>>())]);
    }
    parts.retain(|part| !part.is_empty());
    if parts.is_empty() && status.problem.is_none() {
        note("It has had no check, and has no pull request.");
    }
    parts.join("\n")
}

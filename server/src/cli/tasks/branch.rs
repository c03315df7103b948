//! The commands that show a task's changes, and take them to its base.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, anyhow, bail};
use clap::Subcommand;
use overpane_shared::checkpoints::{Kept, Turns};
use overpane_shared::review::{
    Base, Branch, Commit, CommitId, Committed, Continue, MARKERS_LEFT, Merge, MergeOptions, Opened, Progress,
    PullRequest, Pushed, Scope,
};
use overpane_shared::routes;
use overpane_shared::routes::queries::PatchQuery;
use overpane_shared::workspace::Task;
use serde_json::json;

use super::{find, listed, title};
use crate::cli::client::{Client, whole};
use crate::cli::output::{self, Output, note};

#[derive(Subcommand)]
pub enum Command {
    /// Print what a task has changed since it left its base, as a unified diff
    Diff {
        task: String,
        /// Only what is not committed
        #[arg(long, conflicts_with = "turn")]
        uncommitted: bool,
        /// Only what one turn changed
        #[arg(long, value_name = "N|last", value_parser = which_turn)]
        turn: Option<WhichTurn>,
        /// Only what one commit changed
        #[arg(long, value_name = "ID", value_parser = commit_id, conflicts_with_all = ["turn", "uncommitted"])]
        commit: Option<CommitId>,
        /// Only how much each file changed
        #[arg(long)]
        stat: bool,
    },
    /// Commit every change in a task
    Commit {
        task: String,
        #[arg(short, long, allow_hyphen_values = true)]
        message: String,
        /// Only what is staged
        #[arg(long)]
        staged: bool,
        /// Even if a file gains conflict markers
        #[arg(long)]
        allow_markers: bool,
    },
    /// Merge a task's base into it. A conflict exits 1, and waits for `continue` or `abort`
    Update { task: String },
    /// Go on with a merge, a rebase or a cherry-pick whose conflicts are resolved and staged
    Continue {
        task: String,
        /// Even if a file gains conflict markers
        #[arg(long)]
        allow_markers: bool,
    },
    /// Give up a merge, a rebase or a cherry-pick. A checkpoint keeps the files as they were
    Abort { task: String },
    /// Change the branch that a task is compared with and merged into
    Base { task: String, branch: String },
    /// Merge a task into its base. A conflict exits 1 and changes nothing
    Merge {
        task: String,
        /// As one ordinary commit
        #[arg(long)]
        squash: bool,
        #[arg(short, long, allow_hyphen_values = true)]
        message: Option<String>,
        /// Even if a file gains conflict markers
        #[arg(long)]
        allow_markers: bool,
    },
    /// Push a task's branch, never by force
    Push { task: String },
    /// Push a task's branch, open a pull request with `gh`, and print its address
    Pr {
        task: String,
        /// The subject of its only commit if left out, or else the task's name
        #[arg(long, allow_hyphen_values = true)]
        title: Option<String>,
        /// The subjects of its commits if left out
        #[arg(long, allow_hyphen_values = true)]
        body: Option<String>,
        #[arg(long)]
        draft: bool,
    },
}

#[derive(Clone, Copy)]
pub enum WhichTurn {
    Last,
    Number(u32),
}

pub async fn run(client: &Client, command: Command, output: Output) -> Result<()> {
    match command {
        Command::Diff { task, uncommitted, turn, commit, stat } => {
            let task = find(client, &task).await?;
            let scope = match turn {
                Some(which) => Scope::Turn(turn_number(client, &task, which).await?),
                None if uncommitted => Scope::Uncommitted,
                None => commit.map_or(Scope::Branch, Scope::Commit),
            };
            let route = routes::SHOW_PATCH.of(task.id).query(&PatchQuery { scope, stat });
            let patch = whole(client.send(route).await?).await?;
            if !output.json && !io::stdout().is_terminal() {
                return output::write(&patch);
            }
            let text = String::from_utf8_lossy(&patch);
            output.print(&json!({"task": task.id, "scope": scope, "diff": text}), |_| {
                text.replace("\r\n", "\n")
            })
        }
        Command::Commit { task, message, staged, allow_markers } => {
            let (task, body) = (find(client, &task).await?, Commit { message, all: !staged, allow_markers });
            let commit: Committed =
                client.call(routes::COMMIT.of(task.id).body(&body)).await.map_err(with_way_on)?;
            output.print(&commit, |commit| {
                format!("Committed {:.7} in {}: {}\n", commit.id, title(&task), commit.subject)
            })
        }
        Command::Update { task } => {
            let task = find(client, &task).await?;
            let base = task.base.as_deref().unwrap_or_default();
            report(
                &task,
                &client.call(routes::UPDATE_TASK.of(task.id)).await?,
                format!("Updated {} from {base}", title(&task)),
                output,
            )
        }
        Command::Continue { task, allow_markers } => {
            let task = find(client, &task).await?;
            let progress =
                client.call(routes::CONTINUE_TASK.of(task.id).body(&Continue { allow_markers })).await;
            report(
                &task,
                &progress.map_err(with_way_on)?,
                format!("Finished the {} in {}", underway(&task), title(&task)),
                output,
            )
        }
        Command::Abort { task } => {
            let task = find(client, &task).await?;
            let kept: Kept = client.call(routes::ABORT.of(task.id)).await?;
            let (what, id) = (underway(&task), kept.checkpoint.unwrap_or_default());
            output.print(&kept, |_| {
                format!(
                    "Aborted the {what} in {}. Checkpoint {id} has the files as they were.\n",
                    title(&task)
                )
            })
        }
        Command::Base { task, branch } => {
            let route = routes::SET_BASE.of(find(client, &task).await?.id);
            let task = client.call(route.body(&Base { base: branch })).await?;
            output.print(&task, |task| {
                format!("The base of {} is {}\n", title(task), task.base.as_deref().unwrap_or_default())
            })
        }
        Command::Merge { task, squash, message, allow_markers } => {
            let (task, options) =
                (find(client, &task).await?, MergeOptions { squash, message, allow_markers });
            let merge: Merge =
                client.call(routes::MERGE.of(task.id).body(&options)).await.map_err(with_way_on)?;
            let (name, base) = (title(&task), task.base.as_deref().unwrap_or_default());
            match &merge {
                Merge::Merged { commit } => {
                    output.print(&merge, |_| format!("Merged {name} into {base} as {:.7}\n", commit.id))
                }
                Merge::Conflict { files, .. } => {
                    output.print(&merge, |_| String::new())?;
                    let advice = "Bring the base in with `overpane task update`, and resolve them there";
                    bail!(
                        "{name} is not merged into {base}, because of conflicts in:{}\n{advice}",
                        listed(files)
                    )
                }
            }
        }
        Command::Push { task } => {
            let task = find(client, &task).await?;
            let pushed: Pushed = client.call(routes::PUSH.of(task.id)).await?;
            output.print(&pushed, |it| format!("Pushed {} of {} to {}\n", it.branch, title(&task), it.remote))
        }
        Command::Pr { task, title, body, draft } => {
            let task = find(client, &task).await?;
            let Branch { commits, .. } = client.call(routes::SHOW_BRANCH.of(task.id)).await?;
            let (usual_title, usual_body) = match &commits[..] {
                [only] => (only.subject.clone(), String::new()),
                all => (
                    task.name.clone(),
                    all.iter().rev().map(|commit| format!("- {}\n", commit.subject)).collect(),
                ),
            };
            let request =
                PullRequest { title: title.unwrap_or(usual_title), body: body.unwrap_or(usual_body), draft };
            let opened: Opened = client.call(routes::OPEN_PULL_REQUEST.of(task.id).body(&request)).await?;
            output.print(&opened, |opened| format!("{}\n", opened.url))
        }
    }
}

fn commit_id(text: &str) -> Result<CommitId, &'static str> {
    CommitId::of(text).ok_or("give at least four digits of a commit's id")
}

fn which_turn(text: &str) -> Result<WhichTurn, &'static str> {
    let number = text.parse().map(WhichTurn::Number).map_err(|_| "give a turn's number, or `last`");
    if text == "last" { Ok(WhichTurn::Last) } else { number }
}

/// It also says what a reader of that turn's diff should know.
async fn turn_number(client: &Client, task: &Task, which: WhichTurn) -> Result<u32> {
    let Turns { turns, problem } = client.call(routes::LIST_TASK_TURNS.of(task.id)).await?;
    problem.iter().for_each(|problem| note(problem));
    let number = match which {
        WhichTurn::Number(number) => number,
        WhichTurn::Last => {
            turns.last().with_context(|| format!("{} has had no turn yet", title(task)))?.number
        }
    };
    turns
        .iter()
        .filter(|turn| turn.number == number)
        .flat_map(|turn| turn.caveats())
        .for_each(|caveat| note(&caveat));
    Ok(number)
}

fn report(task: &Task, progress: &Progress, done: String, output: Output) -> Result<()> {
    let name = title(task);
    output.print(progress, |progress| match progress {
        Progress::Done => done + "\n",
        Progress::UpToDate => format!("{name} has all of its base already\n"),
        Progress::Stopped => {
            format!("{name} has stopped again, with no conflict. Continue when you are ready\n")
        }
        Progress::Conflict { .. } => String::new(),
    })?;
    let Progress::Conflict { files, .. } = progress else { return Ok(()) };
    let advice =
        "Resolve and stage them, then run `overpane task continue`. `overpane task abort` gives it up";
    bail!("{name} has stopped at conflicts in:{}\n{advice}", listed(files))
}

fn underway(task: &Task) -> &'static str {
    task.git.as_ref().and_then(|git| git.condition.underway()).unwrap_or("merge")
}

fn with_way_on(error: anyhow::Error) -> anyhow::Error {
    match error.to_string().starts_with(MARKERS_LEFT) {
        true => anyhow!("{error}. Resolve that, or give --allow-markers"),
        false => error,
    }
}

//! The commands for tasks.

mod branch;
mod checkpoints;
mod checks;

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Subcommand;
use overpane_shared::checkpoints::DAYS_KEPT;
use overpane_shared::pane::Pane;
use overpane_shared::routes;
use overpane_shared::workspace::{Archive, Location, Losses, Project, RunScript, Script, Task, TaskDetails};

use super::client::Client;
use super::hosts::{locate, place};
use super::naming;
use super::output::{Output, note, printable_lines, table, write_error};

#[derive(Subcommand)]
pub enum TaskCommand {
    /// List the open tasks. `run --worktree` makes one
    Ls {
        /// The archived ones instead
        #[arg(long)]
        archived: bool,
    },
    /// Print a task's history
    Show { task: String },
    /// Make a task of an existing worktree, and print its id
    Adopt {
        folder: Option<PathBuf>,
        /// The host that the folder is on
        #[arg(long, value_name = "NAME")]
        host: Option<String>,
    },
    /// Start the project's run script in a task, and print the pane's id
    Run {
        task: String,
        /// Its set-up script instead
        #[arg(long)]
        setup: bool,
        /// Its check script instead
        #[arg(long, conflicts_with = "setup")]
        check: bool,
    },
    /// Show or set the most that a task's panes may spend together
    Budget {
        task: String,
        #[command(flatten)]
        flags: super::budgets::Flags,
    },
    #[command(flatten)]
    Branch(branch::Command),
    #[command(flatten)]
    Checkpoints(checkpoints::Command),
    #[command(flatten)]
    Checks(checks::Command),
    /// End a task's programs and remove its worktree. Its files are kept for 30 days
    Archive {
        task: String,
        /// Even with programs at work, or changes that are not committed or not merged
        #[arg(long)]
        force: bool,
    },
    /// Bring an archived task back in its old folder
    Unarchive { task: String },
}

pub async fn run(client: &Client, command: TaskCommand, output: Output) -> Result<()> {
    match command {
        TaskCommand::Ls { archived: true } => {
            let mut all: Vec<Task> = client.call(routes::LIST_TASKS).await?;
            for host in client.call(routes::LIST_HOSTS).await? {
                match client.call(routes::LIST_TASKS.on(&host.name)).await {
                    Ok(theirs) => all.extend(theirs),
                    Err(error) => note(&format!("Those on {} are not listed: {error}", host.name)),
                }
            }
            all.retain(|task| task.archived_at.is_some());
            output.print(&all, |all| if all.is_empty() { String::new() } else { tasks(all) })
        }
        TaskCommand::Ls { .. } => {
            let projects: Vec<Project> = client.call(routes::LIST_PROJECTS).await?;
            let all: Vec<Task> = projects.into_iter().flat_map(|project| project.tasks).collect();
            output.print(&all, |all| tasks(all))
        }
        TaskCommand::Show { task } => {
            let details: TaskDetails =
                client.call(routes::SHOW_TASK.of(naming::task(client, &task, false).await?)).await?;
            output.print(&details, |details| {
                let history = details
                    .history
                    .iter()
                    .map(|entry| [&entry.at, &entry.by, &entry.text].map(String::clone));
                tasks(std::slice::from_ref(&details.task)) + "\n" + &table(&history.collect::<Vec<_>>())
            })
        }
        TaskCommand::Adopt { folder, host } => {
            let (there, path) = locate(host.as_deref(), folder.as_deref())?;
            let task: Task = client.call(routes::ADOPT_TASK.on(&there).body(&Location { path })).await?;
            output.print(&task, |task| format!("{}\n", task.id))
        }
        TaskCommand::Run { task, setup, check } => {
            let task = naming::task(client, &task, false).await?;
            let script = match () {
                _ if setup => Script::Setup,
                _ if check => Script::Check,
                _ => Script::Run,
            };
            let pane: Pane = client.call(routes::RUN_SCRIPT.of(task).body(&RunScript { script })).await?;
            output.print(&pane, |pane| format!("{}\n", pane.id))
        }
        TaskCommand::Budget { task, flags } => {
            let mut task = find(client, &task).await?;
            if let Some(budget) = flags.budget() {
                task = client.call(routes::SET_TASK_BUDGET.of(task.id).body(&budget)).await?;
            }
            output.print(&task.budget, |budget| format!("{budget}\n"))
        }
        TaskCommand::Branch(command) => branch::run(client, command, output).await,
        TaskCommand::Checkpoints(command) => checkpoints::run(client, command, output).await,
        TaskCommand::Checks(command) => checks::run(client, command, output).await,
        TaskCommand::Archive { task, force } => {
            let task = find(client, &task).await?;
            let losses: Losses = client.call(routes::SHOW_LOSSES.of(task.id)).await?;
            losses.sentences().iter().for_each(|sentence| note(sentence));
            if losses.is_weighty() && !force {
                bail!("{} is not archived. Give --force to go ahead", title(&task));
            }
            let task: Task = client
                .call(routes::ARCHIVE.of(task.id).body(&Archive { accept: Some(losses.digest) }))
                .await?;
            let way_back =
                format!(" For {DAYS_KEPT} days, `overpane task unarchive id={}` brings it back.", task.id);
            let way_back = task.kept_until.as_ref().map(|_| way_back).unwrap_or_default();
            output.print(&task, |task| format!("Archived {}.{way_back}\n", title(task)))
        }
        TaskCommand::Unarchive { task } => {
            let task: Task =
                client.call(routes::UNARCHIVE.of(naming::task(client, &task, true).await?)).await?;
            warn(&task);
            output.print(&task, |task| {
                format!("{} is back in {}\n", title(task), place(&task.host, &task.path))
            })
        }
    }
}

/// Says what went wrong when its worktree was made.
pub fn warn(task: &Task) {
    task.warning.iter().for_each(|warning| write_error(printable_lines(warning).trim_end()));
}

/// From here on a command goes by its id, so that it acts on the task that it names.
async fn find(client: &Client, word: &str) -> Result<Task> {
    Ok(client.call(routes::SHOW_TASK.of(naming::task(client, word, false).await?)).await?.task)
}

/// Such as `fix-login (task 4)`.
fn title(task: &Task) -> String {
    format!("{} (task {})", task.name, task.id)
}

/// A line for each, under a sentence.
fn listed(files: &[String]) -> String {
    files.iter().map(|file| format!("\n  {}", super::output::printable(file))).collect()
}

fn tasks(all: &[Task]) -> String {
    if all.is_empty() {
        note("No tasks. Start one with `overpane run --worktree BRANCH -- PROGRAM`.");
        return String::new();
    }
    let row = |task: &Task| {
        let git = task.git.clone().unwrap_or_default();
        let state = task.archived_at.as_ref().map(|_| "archived".to_owned()).or(task.problem.clone());
        let underway = git.condition.underway().map(|what| format!(" (a {what} is under way)"));
        let underway = underway.or(git.base_is_gone.then(|| " (its base is gone)".to_owned()));
        [
            task.id.to_string(),
            task.name.clone(),
            git.branch.clone().unwrap_or_default(),
            task.base.clone().unwrap_or_default(),
            state.unwrap_or_else(|| git.summary() + &underway.unwrap_or_default()),
            task.port.map(|port| port.to_string()).unwrap_or_default(),
            place(&task.host, &task.path),
        ]
    };
    let heading = ["ID", "NAME", "BRANCH", "BASE", "CHANGES", "PORT", "FOLDER"].map(str::to_owned);
    table(&std::iter::once(heading).chain(all.iter().map(row)).collect::<Vec<_>>())
}

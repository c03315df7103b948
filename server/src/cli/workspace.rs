//! The commands for projects and tasks.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Subcommand;
use hyper::Method;
use overpane_shared::pane::Pane;
use overpane_shared::workspace::{
    Archive, Location, Losses, PROJECT_FILE, Project, ProjectDetails, RunScript, Script, Task, TaskDetails,
};

use super::client::{Client, escaped};
use super::hosts::{locate, place};
use super::output::{Output, agrees, note, printable_lines, table, write_error};

#[derive(Subcommand)]
pub enum ProjectCommand {
    /// Add a repository or a plain folder, and print its id
    Add {
        folder: Option<PathBuf>,
        /// The host that the folder is on
        #[arg(long, value_name = "NAME")]
        host: Option<String>,
    },
    /// List the projects
    Ls,
    /// Show the scripts that the project's .overpane.toml proposes, and approve their text
    Approve {
        project: String,
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
    /// Take a project off the list. No file is touched
    Rm { project: String },
}

#[derive(Subcommand)]
pub enum TaskCommand {
    /// List the open tasks. `run --worktree` makes one
    Ls,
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
    },
    /// End a task's programs and remove its worktree
    Archive {
        task: String,
        /// Even with programs running, or work that is not committed or not merged
        #[arg(long)]
        force: bool,
    },
}

pub async fn project(client: &Client, command: ProjectCommand, output: Output) -> Result<()> {
    let route = |project: &str| format!("/projects/{}", escaped(project));
    let changed: Project = match command {
        ProjectCommand::Add { folder, host } => {
            let (there, path) = locate(host.as_deref(), folder.as_deref())?;
            let project: Project = client.post(&format!("/projects{there}"), &Location { path }).await?;
            return output.print(&project, |project| format!("{}\n", project.id));
        }
        ProjectCommand::Ls => {
            return output.print(&client.get::<Vec<Project>>("/projects").await?, |all| projects(all));
        }
        ProjectCommand::Rm { project } => client.call(Method::DELETE, &route(&project), Vec::new()).await?,
        ProjectCommand::Approve { project, yes } => {
            let details: ProjectDetails = client.get(&route(&project)).await?;
            details.problem.map_or(Ok(()), |problem| Err(anyhow::anyhow!(problem)))?;
            let proposal =
                details.proposal.with_context(|| format!("{PROJECT_FILE} proposes nothing new"))?;
            let (copy, setup, run) = (proposal.copy.join("\n"), &proposal.setup, &proposal.run);
            write_error(&printable_lines(&format!("copy:\n{copy}\n\nsetup:\n{setup}\n\nrun:\n{run}")));
            if !yes && !agrees("Let these run in each task of the project?")? {
                bail!("nothing was approved. With no terminal to ask on, give --yes");
            }
            client.call(Method::PUT, &(route(&project) + "/settings"), serde_json::to_vec(&proposal)?).await?
        }
    };
    output.print(&changed, |_| String::new())
}

pub async fn task(client: &Client, command: TaskCommand, output: Output) -> Result<()> {
    let route = |task: &str, rest: &str| format!("/tasks/{}{rest}", escaped(task));
    match command {
        TaskCommand::Ls => {
            let projects: Vec<Project> = client.get("/projects").await?;
            let all: Vec<Task> = projects.into_iter().flat_map(|project| project.tasks).collect();
            output.print(&all, |all| tasks(all))
        }
        TaskCommand::Show { task } => {
            output.print(&client.get::<TaskDetails>(&route(&task, "")).await?, |details| {
                let history = details
                    .history
                    .iter()
                    .map(|entry| [entry.at.clone(), entry.by.clone(), entry.text.clone()]);
                tasks(std::slice::from_ref(&details.task)) + "\n" + &table(&history.collect::<Vec<_>>())
            })
        }
        TaskCommand::Adopt { folder, host } => {
            let (there, path) = locate(host.as_deref(), folder.as_deref())?;
            let task: Task = client.post(&format!("/tasks{there}"), &Location { path }).await?;
            output.print(&task, |task| format!("{}\n", task.id))
        }
        TaskCommand::Run { task, setup } => {
            let script = if setup { Script::Setup } else { Script::Run };
            let pane: Pane = client.post(&route(&task, "/script"), &RunScript { script }).await?;
            output.print(&pane, |pane| format!("{}\n", pane.id))
        }
        TaskCommand::Archive { task, force } => {
            let losses: Losses = client.get(&route(&task, "/losses")).await?;
            losses.sentences().iter().for_each(|sentence| note(sentence));
            if losses.is_weighty() && !force {
                bail!("not archived. Give --force to go ahead");
            }
            let task: Task =
                client.post(&route(&task, "/archive"), &Archive { accept: Some(losses.digest) }).await?;
            output.print(&task, |_| String::new())
        }
    }
}

fn projects(all: &[Project]) -> String {
    if all.is_empty() {
        note("No projects. Add one with `overpane project add FOLDER`.");
        return String::new();
    }
    let row = |project: &Project| {
        let tasks = project.tasks.iter().filter(|task| task.worktree).count();
        [project.id.to_string(), project.name.clone(), tasks.to_string(), place(&project.host, &project.path)]
    };
    let heading = ["ID", "NAME", "TASKS", "FOLDER"].map(str::to_owned);
    table(&std::iter::once(heading).chain(all.iter().map(row)).collect::<Vec<_>>())
}

fn tasks(all: &[Task]) -> String {
    if all.is_empty() {
        note("No tasks. Start one with `overpane run --worktree BRANCH -- PROGRAM`.");
        return String::new();
    }
    let row = |task: &Task| {
        let git = task.git.clone().unwrap_or_default();
        let state = task.archived_at.as_ref().map(|_| "archived".to_owned()).or(task.problem.clone());
        [
            task.id.to_string(),
            task.name.clone(),
            git.branch.clone().unwrap_or_default(),
            task.base.clone().unwrap_or_default(),
            state.unwrap_or_else(|| git.summary()),
            task.port.map(|port| port.to_string()).unwrap_or_default(),
            place(&task.host, &task.path),
        ]
    };
    let heading = ["ID", "NAME", "BRANCH", "BASE", "CHANGES", "PORT", "FOLDER"].map(str::to_owned);
    table(&std::iter::once(heading).chain(all.iter().map(row)).collect::<Vec<_>>())
}

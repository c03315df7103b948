//! The commands for projects.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Subcommand;
use overpane_shared::routes;
use overpane_shared::workspace::{Location, PROJECT_FILE, Project, ProjectDetails};

use super::client::Client;
use super::hosts::{locate, place};
use super::naming;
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

pub async fn run(client: &Client, command: ProjectCommand, output: Output) -> Result<()> {
    let changed: Project = match command {
        ProjectCommand::Add { folder, host } => {
            let (there, path) = locate(host.as_deref(), folder.as_deref())?;
            let project: Project =
                client.call(routes::ADD_PROJECT.on(&there).body(&Location { path })).await?;
            return output.print(&project, |project| format!("{}\n", project.id));
        }
        ProjectCommand::Ls => {
            return output.print(&client.call(routes::LIST_PROJECTS).await?, |all| projects(all));
        }
        ProjectCommand::Rm { project } => {
            client.call(routes::REMOVE_PROJECT.of(naming::project(client, &project).await?)).await?
        }
        ProjectCommand::Approve { project, yes } => {
            let project = naming::project(client, &project).await?;
            let details: ProjectDetails = client.call(routes::SHOW_PROJECT.of(&project)).await?;
            details.problem.map_or(Ok(()), |problem| Err(anyhow::anyhow!(problem)))?;
            let proposal =
                details.proposal.with_context(|| format!("{PROJECT_FILE} proposes nothing new"))?;
            let (copy, setup, run) = (proposal.copy.join("\n"), &proposal.setup, &proposal.run);
            write_error(&printable_lines(&format!("copy:\n{copy}\n\nsetup:\n{setup}\n\nrun:\n{run}")));
            if !proposal.check.is_empty() {
                write_error(&printable_lines(&format!("\ncheck:\n{}", proposal.check)));
            }
            if !proposal.ports.is_empty() {
                write_error(&printable_lines(&format!("\nports:\n{}", proposal.ports.join("\n"))));
            }
            if !yes && !agrees("Let these run in each task of the project?")? {
                bail!("nothing was approved. With no terminal to ask on, give --yes");
            }
            client.call(routes::CONFIGURE_PROJECT.of(project).body(&proposal)).await?
        }
    };
    output.print(&changed, |_| String::new())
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

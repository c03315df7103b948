//! The commands. All but a few are clients of the server's routes, on its Unix socket.

mod agents;
mod alerts;
mod args;
mod attach;
mod budgets;
mod client;
mod conversations;
mod decisions;
mod doctor;
mod events;
mod help;
mod hooks;
mod hosts;
mod inbox;
mod mcp;
mod naming;
mod network;
mod output;
mod panes;
mod people;
mod previews;
mod projects;
mod prompts;
mod recordings;
mod replay;
mod server;
mod service;
mod tasks;
mod times;
mod wait;

use std::io::ErrorKind;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use args::{Cli, Command};
use clap::{CommandFactory, FromArgMatches};
use client::{Client, NoServer};
use output::Output;
use overpane_agents::kinds::claude_status;
use overpane_base::home::Home;
use overpane_shared::api::{Keys, Rename, Resume, Text};
use overpane_shared::routes;
use overpane_shared::routes::queries::RemovalQuery;
use tokio::runtime::Builder;

use crate::http::openapi;
use crate::serve::serve;

const NO_SERVER: u8 = 6;

/// How long a thread waits for more blocking work. They take it in turn, so with tokio's ten seconds
/// a trickle of work keeps every thread of the largest burst.
const IDLE_THREAD: Duration = Duration::from_millis(250);

pub fn main() -> ExitCode {
    let cli = Cli::from_arg_matches(&help::command().get_matches()).unwrap_or_else(|error| error.exit());
    let Err(error) = run(cli) else { return ExitCode::SUCCESS };
    if error.downcast_ref::<output::Unprinted>().is_some_and(|error| error.0.kind() == ErrorKind::BrokenPipe)
    {
        // The reader, such as `head`, has what it wanted.
        return ExitCode::SUCCESS;
    }
    output::fail(&format!("overpane: {error:#}"));
    match error.downcast_ref::<wait::Unreached>() {
        Some(unreached) => unreached.exit_code().into(),
        None if let Some(unmet) = error.downcast_ref::<prompts::Unmet>() => unmet.exit_code.into(),
        None if error.is::<NoServer>() => NO_SERVER.into(),
        None => ExitCode::FAILURE,
    }
}

fn run(cli: Cli) -> Result<()> {
    if let Some(Command::Keeper { .. }) = cli.command {
        return overpane_keeper::main();
    }
    if let Some(Command::Sandbox { stage, argv }) = &cli.command {
        return overpane_sandbox::main(stage, argv);
    }
    if let Some(Command::StatusLine) = cli.command {
        return Ok(claude_status::run(&std::io::read_to_string(std::io::stdin())?)?);
    }
    // One thread: a key then crosses the server with no wake-up of another. Whatever blocks has its own.
    let runtime = Builder::new_current_thread().thread_keep_alive(IDLE_THREAD).enable_all().build()?;
    let result = runtime.block_on(dispatch(cli.command, Home::find()?, Output { json: cli.json }));
    runtime.shutdown_background();
    result
}

async fn dispatch(command: Option<Command>, home: Home, output: Output) -> Result<()> {
    let client = Client::new(home.clone());
    let Some(command) = command else { return server::open(home, &client).await };
    let changed = match command {
        Command::Serve { flags, no_open } => return serve(home, flags, !no_open).await,
        Command::Stop { kill } => return server::stop(&home, &client, kill).await,
        Command::People(command) => return people::run(&client, command, output).await,
        Command::Run(run) => return panes::run(&client, run, output).await,
        Command::Project(command) => return projects::run(&client, command, output).await,
        Command::Task(command) => return tasks::run(&client, command, output).await,
        Command::Preview(preview) => return previews::print(&client, preview, output).await,
        Command::Ls => return panes::list(&client, output).await,
        Command::Show { pane } => return panes::show(&client, &pane, output).await,
        Command::Read { pane, history } => return panes::read(&client, &pane, history, output).await,
        Command::Resume { pane: None, .. } => return panes::resume_all(&client, output).await,
        Command::Attach { pane, detach_key } => return attach::attach(&client, &pane, &detach_key).await,
        Command::Events { after, follow } => return events::print(&client, after, follow, output).await,
        Command::Explain { cast: Some(cast), agent: Some(kind), .. } => {
            return replay::explain_cast(&home, &cast, &kind, output);
        }
        Command::Explain { pane, .. } => {
            return agents::explain(&client, &pane.unwrap_or_default(), output).await;
        }
        Command::Prompt(send) => return prompts::send(&client, send, output).await,
        Command::Queue { pane, change } => return prompts::queue(&client, &pane, change, output).await,
        Command::Decisions => return decisions::list(&client, output).await,
        Command::Answer(answer) => return decisions::answer(&client, answer, output).await,
        Command::Network(network) => return network::run(&client, network, output).await,
        Command::Message { pane, text, steer } => {
            return prompts::message(&client, &pane, text, steer, output).await;
        }
        Command::Inbox(command) => return inbox::run(&client, command, output).await,
        Command::Alerts(command) => return alerts::run(&client, command, output).await,
        Command::Budget { pane, flags } => return budgets::run(&client, &pane, flags, output).await,
        Command::Diff { pane, stat } => return output::write(&client.patch_of(&pane, stat).await?),
        Command::Host(command) => return hosts::run(&client, command, output).await,
        Command::Stdio => return hosts::stdio(&home, &client).await,
        Command::Mcp => return mcp::serve(home).await,
        Command::Skill => return output::write(mcp::SKILL.as_bytes()),
        Command::Wait(wait) => return wait::run(&client, wait, output).await,
        Command::Mark { pane, off } => return agents::mark(&client, &pane, !off, output).await,
        Command::Turns { pane, search } => {
            return agents::turns(&client, &pane, &search.unwrap_or_default(), output).await;
        }
        Command::Conversations(command) => return conversations::run(&client, command, output).await,
        Command::Recordings(command) => return recordings::run(&client, command, output).await,
        Command::Hooks(action) => return hooks::change(&home, action, output),
        Command::Service(action) => return service::change(&home, &client, action).await,
        Command::Doctor => return doctor::examine(&home, &client, output).await,
        Command::Openapi => return output::write(format!("{:#}\n", *openapi::DOCUMENT).as_bytes()),
        Command::Reference => return output::write(help::reference().as_bytes()),
        Command::Completions { shell } => return completions(shell),
        Command::Keeper { .. } | Command::Sandbox { .. } | Command::StatusLine => return Ok(()),

        Command::Report(report) => agents::report(&client, report).await?,
        Command::Send { pane, text } => client.call(routes::TYPE_TEXT.of(&pane).body(&Text { text })).await?,
        Command::Keys { pane, keys } => {
            client.call(routes::PRESS_KEYS.of(&pane).body(&Keys { keys })).await?
        }
        Command::Resize { pane, size } => client.call(routes::RESIZE.of(&pane).body(&size)).await?,
        Command::Interrupt { pane } => client.call(routes::INTERRUPT.of(&pane)).await?,
        Command::Kill { pane } => client.call(routes::KILL.of(&pane)).await?,
        Command::Resume { pane: Some(pane), fresh, .. } => {
            client.call(routes::RESUME.of(&pane).body(&Some(Resume { fresh }))).await?
        }
        Command::Restart { pane, fresh } => {
            client.call(routes::RESTART.of(&pane).body(&Some(Resume { fresh }))).await?
        }
        Command::Rename { pane, name } => {
            client.call(routes::RENAME_PANE.of(pane).body(&Rename { name })).await?
        }
        Command::Rm { pane, force } => {
            client.call(routes::REMOVE_PANE.of(pane).query(&RemovalQuery { force })).await?
        }
    };
    output.print(&changed, |_| String::new())
}

fn completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "overpane", &mut script);
    output::write(&script)
}

//! Starts, lists and reads panes.

use std::path::{self, Path};

use anyhow::{Context, Result, ensure};
use overpane_base::environment;
use overpane_base::home::expand_tilde;
use overpane_shared::api::{Launch, Text};
use overpane_shared::hosts::LOCAL;
use overpane_shared::pane::{Limits, Pane, Status};
use overpane_shared::routes;
use overpane_shared::routes::queries::ReadingQuery;
use overpane_shared::sandbox::SandboxMode;
use overpane_shared::usage::Budget;
use overpane_shared::workspace::Task;

use super::agents::summary;
use super::args::Run;
use super::client::Client;
use super::hosts;
use super::output::{Output, command_line, note, table};

/// A folder as the server must be told it. This one, if none is given.
pub fn full_path(folder: Option<&Path>) -> Result<String> {
    let folder = folder.unwrap_or(Path::new("."));
    let folder = path::absolute(folder.to_str().map_or_else(|| folder.to_owned(), expand_tilde));
    let folder = folder.context("cannot tell the current folder. Give a full path, as with --cwd")?;
    Ok(folder
        .to_str()
        .with_context(|| format!("the folder {folder:?} has a name that is not UTF-8"))?
        .to_owned())
}

pub async fn run(client: &Client, run: Run, output: Output) -> Result<()> {
    let modes = [
        (run.no_network, SandboxMode::Offline),
        (run.open_network, SandboxMode::Open),
        (run.sandbox, SandboxMode::On),
        (run.no_sandbox, SandboxMode::Off),
    ];
    let (there, cwd) = hosts::locate(run.host.as_deref(), run.cwd.as_deref())?;
    let launch = Launch {
        request_id: None,
        argv: run.argv,
        name: run.name,
        cwd: Some(cwd).filter(|_| run.cwd.is_some() || run.conversation.is_none()),
        conversation: run.conversation,
        worktree: run.worktree,
        size: Some(run.size),
        look: None,
        agent: run.agent,
        record: run.recording.wish(),
        prompt: run.prompt,
        sandbox: modes.into_iter().find_map(|(is_chosen, mode)| is_chosen.then_some(mode)),
        allow_hosts: run.allow_host,
        env: run.env.into_iter().collect(),
        base_env: (there == LOCAL).then(environment::own),
        limits: Limits { idle_seconds: run.idle_limit, total_seconds: run.time_limit },
        budget: Budget { tokens: run.budget_tokens, usd: run.budget_usd },
        keep_going: run.keep_going.then_some(true),
        script: None,
        awaits_setup: false,
        parent: None,
        by: None,
    };
    let pane: Pane = client.call(routes::LAUNCH.on(&there).body(&launch)).await?;
    if let Some(what) = &pane.note {
        note(&format!("{} is {}. {what}", pane.id, status(&pane)));
    }
    if pane.queue.awaits_setup && launch.prompt.is_some() {
        note(&format!(
            "Its prompt waits for the set-up script. `overpane continue {}` sends it now.",
            pane.id
        ));
    }
    if launch.worktree.is_some() {
        // The pane has started, whatever becomes of this.
        let all: Vec<Task> = client.call(routes::LIST_TASKS.on(&there)).await.unwrap_or_default();
        all.iter()
            .filter(|task| task.archived_at.is_none() && Path::new(&pane.folder).starts_with(&task.path))
            .for_each(super::tasks::warn);
    }
    output.print(&pane, |pane| format!("{}\n", pane.id))
}

pub async fn list(client: &Client, output: Output) -> Result<()> {
    output.print(&client.call(routes::LIST_PANES).await?, |panes| {
        if panes.is_empty() {
            note("No panes. Start one with `overpane run -- PROGRAM`.");
            return String::new();
        }
        let heading = ["ID", "NAME", "STATUS", "AGENT", "SIZE", "FOLDER", "COMMAND"].map(str::to_owned);
        let row = |pane: &Pane| {
            let command = command_line(&pane.argv).chars().take(60).collect();
            [
                pane.id.to_string(),
                pane.name.clone(),
                status(pane),
                pane.agent.as_ref().filter(|_| !pane.unreachable).map(summary).unwrap_or_default(),
                size(pane),
                hosts::place(&pane.host, &pane.cwd),
                command,
            ]
        };
        table(&std::iter::once(heading).chain(panes.iter().map(row)).collect::<Vec<_>>())
    })
}

pub async fn show(client: &Client, pane: &str, output: Output) -> Result<()> {
    output.print(&client.call(routes::SHOW_PANE.of(pane)).await?, |pane| {
        let activity = pane.agent.clone().unwrap_or_default().activity;
        let spending = activity.spending(str::to_owned);
        let facts = [
            ("id", Some(pane.id.to_string())),
            ("name", Some(pane.name.clone())),
            ("host", (pane.id.host() != 0).then(|| pane.host.clone())),
            ("status", Some(status(pane))),
            ("note", pane.note.clone()),
            (
                "warning",
                pane.agent.as_ref().map(|agent| agent.warnings.join(" ")).filter(|all| !all.is_empty()),
            ),
            (
                "stopped",
                pane.stop.as_ref().map(|stop| {
                    format!("{}. {}", stop.cause.words(), stop.message.as_deref().unwrap_or_default())
                }),
            ),
            ("retry at", pane.agent.as_ref().and_then(|agent| agent.retry_at.clone())),
            ("continues at", pane.stop.as_ref().and_then(|stop| stop.continues_at.clone())),
            ("budget", pane.budget.is_set().then(|| pane.budget.to_string())),
            ("parent", pane.parent.map(|parent| parent.to_string())),
            ("agent", pane.agent.as_ref().filter(|_| !pane.unreachable).map(summary)),
            ("prompt", activity.prompt),
            ("tool", activity.tool.map(|tool| format!("{} {}", tool.name, tool.argument))),
            ("message", activity.message),
            ("answer", activity.answer),
            ("model", activity.model),
            ("guests", pane.guests.iter().map(summary).reduce(|list, next| format!("{list}; {next}"))),
            ("command", Some(command_line(&pane.argv))),
            ("folder", Some(pane.cwd.clone())),
            ("sandbox", confinement(pane)),
            (
                "reached",
                pane.sandbox.as_ref().map(|it| it.doings.reached.join(", ")).filter(|it| !it.is_empty()),
            ),
            (
                "made inside",
                pane.sandbox.as_ref().map(|it| it.doings.kept.join(", ")).filter(|it| !it.is_empty()),
            ),
            ("pid", pane.pid.map(|pid| pid.to_string())),
            ("size", Some(size(pane))),
            ("title", Some(pane.title.clone()).filter(|title| !title.is_empty())),
            ("created", Some(pane.created_at.clone())),
        ];
        table(
            &facts
                .into_iter()
                .filter_map(|(name, value)| Some([name.to_owned(), value?]))
                .chain(spending.into_iter().map(|(name, value)| [name.to_lowercase(), value]))
                .collect::<Vec<_>>(),
        )
    })
}

pub async fn read(client: &Client, pane: &str, history: bool, output: Output) -> Result<()> {
    let text: Text = client.call(routes::READ_PANE.of(pane).query(&ReadingQuery { history })).await?;
    output.print(&text, |text| text.text.clone())
}

/// One pane that cannot start does not hold back the others.
pub async fn resume_all(client: &Client, output: Output) -> Result<()> {
    let mut dormant: Vec<Pane> = client.call(routes::LIST_PANES).await?;
    dormant.retain(|pane| pane.status == Status::Dormant);
    let mut resumed = Vec::new();
    for pane in &dormant {
        match client.call(routes::RESUME.of(pane.id).body(&None)).await {
            Ok(pane) => resumed.push(pane),
            Err(error) => note(&format!("overpane: {}: {error}", pane.id)),
        }
    }
    output.print(&resumed, |panes| panes.iter().map(|pane| format!("{}\n", pane.id)).collect())?;
    ensure!(resumed.len() == dormant.len(), "resumed {} of {} dormant panes", resumed.len(), dormant.len());
    Ok(())
}

pub fn status(pane: &Pane) -> String {
    match pane.exit_code {
        _ if pane.unreachable => "unreachable".to_owned(),
        Some(code) => format!("exited ({code})"),
        None => pane.status.as_str().to_owned(),
    }
}

fn confinement(pane: &Pane) -> Option<String> {
    match &pane.sandbox {
        Some(sandbox) => Some(format!("{}, network: {}", sandbox.folder, super::network::extent(sandbox))),
        None => pane.approvals_off.then(|| "none, and its agent runs without approvals".to_owned()),
    }
}

fn size(pane: &Pane) -> String {
    format!("{}x{}", pane.cols, pane.rows)
}

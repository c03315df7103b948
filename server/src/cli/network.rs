//! Shows what a sandbox may reach and has reached, and allows or denies a host.

use anyhow::{Context, Result};
use clap::Args;
use overpane_shared::decision::Choice;
use overpane_shared::pane::Pane;
use overpane_shared::routes;
use overpane_shared::sandbox::{HostRule, Sandbox, SandboxMode};

use super::client::Client;
use super::output::{Output, table};

#[derive(Args)]
pub struct Network {
    pane: String,
    /// example.org, example.org:443 or *.example.org
    #[arg(requires = "choice")]
    host: Option<String>,
    /// Allow it for this task, for the project or always; deny it for this task; or forget the answer
    #[arg(value_parser = ["allow", "project", "always", "deny", "forget"])]
    choice: Option<String>,
}

pub async fn run(client: &Client, Network { pane, host, choice }: Network, output: Output) -> Result<()> {
    let choice = Choice::ALL.into_iter().find(|each| choice.as_deref() == Some(each.as_str()));
    let pane: Pane = match host {
        Some(host) => client.call(routes::RULE_ON_HOST.of(&pane).body(&HostRule { host, choice })).await?,
        None => client.call(routes::SHOW_PANE.of(&pane)).await?,
    };
    output.print(&pane.sandbox.with_context(|| format!("{} has no sandbox", pane.name))?, describe)
}

pub fn extent(sandbox: &Sandbox) -> &'static str {
    match sandbox.mode() {
        SandboxMode::On => "only allowed hosts",
        SandboxMode::Offline => "off",
        SandboxMode::Open | SandboxMode::Off => "open",
    }
}

fn describe(sandbox: &Sandbox) -> String {
    let (doings, mut rows) = (&sandbox.doings, vec![["network".to_owned(), extent(sandbox).to_owned()]]);
    for (heading, hosts) in
        [("reached", &doings.reached), ("refused", &doings.refused), ("allowed", &doings.allowed)]
    {
        rows.extend(hosts.iter().map(|host| [heading.to_owned(), host.clone()]));
    }
    rows.extend(sandbox.answers.iter().map(|rule| [rule.extent().to_owned(), rule.host.clone()]));
    rows.extend(
        doings.ports.iter().map(|it| [format!("port {}", it.inside), format!("localhost:{}", it.outside)]),
    );
    table(&rows)
}

//! Explains, reports and records agents' states.

use std::env;

use anyhow::{Context, Result};
use overpane_agents::hooks::LAUNCH_VARIABLE;
use overpane_base::platform::processes::Table;
use overpane_shared::agent::{Agent, AgentState, Explanation, Mark, Report, Turn};
use overpane_shared::pane::Pane;
use overpane_shared::routes;
use overpane_shared::routes::queries::TurnSearchQuery;

use super::client::Client;
use super::output::{Output, printable, table};

pub async fn explain(client: &Client, pane: &str, output: Output) -> Result<()> {
    let all: Vec<Explanation> = client.call(routes::EXPLAIN.of(pane)).await?;
    let Some((own, guests)) = all.split_first() else {
        let why = "No agent is in this pane: none of its processes is one that a manifest names, and none has reported a state.\n";
        return output.print(&(), |()| why.to_owned());
    };
    let mut json = serde_json::to_value(own)?;
    json["guests"] = serde_json::to_value(guests)?;
    output.print(&json, |_| all.iter().map(reasoning).collect::<Vec<_>>().join("\nGuest: "))
}

fn reasoning(why: &Explanation) -> String {
    let mut text = format!("{} is {}, by {}", why.kind, state(why.state, why.reason.as_deref()), why.source);
    text.extend(why.rule.as_ref().map(|rule| format!(", rule {rule}")));
    text.extend(why.manifest.as_ref().map(|origin| format!(". Manifest: {origin}")));
    text.extend(why.manifest_version.as_ref().map(|version| format!(", version {version}")));
    let evidence =
        why.evidence.iter().map(|seen| [format!("  {}", seen.at), seen.source.clone(), seen.what.clone()]);
    format!("{}.\n{}", printable(&text), table(&evidence.collect::<Vec<_>>()))
}

pub async fn report(client: &Client, report: super::args::Report) -> Result<Pane> {
    let variable = |name: &str| {
        env::var(name).ok().with_context(|| format!("{name} is not set: `report` works only inside a pane"))
    };
    let body = Report {
        token: variable(LAUNCH_VARIABLE)?,
        state: report.state.0,
        reason: report.reason,
        message: report.message,
        ancestors: Table::default().ancestors(std::process::id()),
    };
    client.call(routes::REPORT.of(variable("OVERPANE_PANE")?).body(&body)).await
}

pub async fn mark(client: &Client, pane: &str, on: bool, output: Output) -> Result<()> {
    output.print(&client.call(routes::MARK_AGENT.of(pane).body(&Mark { on })).await?, |_| String::new())
}

pub async fn turns(client: &Client, pane: &str, search: &str, output: Output) -> Result<()> {
    let turns: Vec<Turn> = client
        .call(routes::LIST_TURNS.of(pane).query(&TurnSearchQuery { search: search.to_owned() }))
        .await?;
    let lines = |mark: &str, text: &Option<String>| -> String {
        text.iter()
            .flat_map(|text| text.lines())
            .map(|line| format!("{mark} {}\n", printable(line)))
            .collect()
    };
    let describe = |turn: &Turn| {
        let heading = printable(&format!("{} {}", turn.began_at, turn.kind));
        format!("{heading}\n{}{}\n", lines(">", &turn.prompt), lines(" ", &turn.answer))
    };
    output.print(&turns, |turns| turns.iter().map(describe).collect())
}

pub fn state(state: AgentState, reason: Option<&str>) -> String {
    format!("{}{}", state.as_str(), reason.map(|reason| format!(" ({reason})")).unwrap_or_default())
}

pub fn summary(agent: &Agent) -> String {
    format!("{}: {}", agent.label, state(agent.state, agent.reason.as_deref()))
}

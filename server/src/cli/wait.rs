//! Waits for the agents of one or several panes.

use std::time::Duration;

use anyhow::{Context, Result};
use clap::{ArgGroup, Args, CommandFactory};
use futures_util::StreamExt;
use futures_util::future::{join_all, try_join_all};
use futures_util::stream::FuturesUnordered;
use overpane_shared::agent::{AgentState, Outcome, Waited};
use overpane_shared::routes;
use overpane_shared::routes::queries::WaitQuery;

use super::agents::state;
use super::args::{Cli, seconds};
use super::client::Client;
use super::output::Output;

/// Each holds a connection.
const MOST_PANES: usize = 200;

#[derive(Args)]
#[command(group(ArgGroup::new("several").args(["any", "all"])))]
pub struct Wait {
    #[arg(value_name = "PANE", required = true, num_args = 1..=MOST_PANES)]
    panes: Vec<String>,
    /// Until one of the panes gets there, and print the ids of those that have
    #[arg(long)]
    any: bool,
    /// Until each of the panes has got there or cannot, and print the ids of those that have
    #[arg(long)]
    all: bool,
    /// Such as done,needs_you,failed
    #[arg(long, value_name = "STATE", required = true, value_delimiter = ',')]
    until: Vec<AgentState>,
    /// Count only what came after this event, not the present state
    #[arg(long, value_name = "CURSOR")]
    after: Option<String>,
    /// Give up after this long, with exit code 124
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
}

#[derive(Debug, thiserror::Error)]
pub enum Unreached {
    #[error("the agent ended or was replaced")]
    Gone,
    #[error("the turn did not finish: the agent is {0}")]
    TurnLost(String),
    #[error("timed out: the state is {0}")]
    TimedOut(String),
}

impl Unreached {
    pub fn exit_code(&self) -> u8 {
        if let Self::TimedOut(_) = self { 124 } else { 4 }
    }
}

pub async fn run(client: &Client, wait: Wait, output: Output) -> Result<()> {
    let until = wait.until.iter().map(|state| state.as_str()).collect::<Vec<_>>().join(",");
    let ask = async |pane: &String, timeout: Option<Duration>| -> Result<Waited> {
        let (until, after, timeout) = (until.clone(), wait.after.clone(), timeout.map(|it| it.as_secs_f64()));
        client.call(routes::WAIT.of(pane).query(&WaitQuery { until, after, timeout })).await
    };
    let is_reached = |waited: &Waited| waited.outcome == Outcome::Reached;
    if !wait.any && !wait.all {
        let [pane] = &wait.panes[..] else {
            let lacking = clap::error::ErrorKind::MissingRequiredArgument;
            Cli::command().error(lacking, "several panes need --any or --all").exit()
        };
        let waited = ask(pane, wait.timeout).await?;
        let line = |waited: &Waited| format!("{}\n", waited.state.as_str());
        output.print(&waited, |waited| if is_reached(waited) { line(waited) } else { String::new() })?;
        return Ok(outcome(&waited)?);
    }
    // A name that is wrong fails at once, and whatever is there already is found together.
    let mut all = try_join_all(wait.panes.iter().map(|pane| ask(pane, Some(Duration::ZERO)))).await?;
    let ids: Vec<String> = all.iter().map(|waited| waited.pane.to_string()).collect();
    if wait.all {
        all = join_all(ids.iter().map(|pane| ask(pane, wait.timeout)))
            .await
            .into_iter()
            .collect::<Result<_>>()?;
    } else if !all.iter().any(is_reached) {
        let mut waits: FuturesUnordered<_> = ids.iter().map(|pane| ask(pane, wait.timeout)).collect();
        all.clear();
        while !all.iter().any(is_reached)
            && let Some(waited) = waits.next().await
        {
            all.push(waited?);
        }
    }
    let (mut reached, mut short): (Vec<Waited>, Vec<Waited>) = all.into_iter().partition(is_reached);
    let mut seen = std::collections::BTreeSet::new();
    reached.retain(|waited| seen.insert(waited.pane));
    output.print(&reached, |reached| reached.iter().map(|waited| format!("{}\n", waited.pane)).collect())?;
    // A timeout says more than an end, since waiting longer may help.
    short.sort_by_key(|waited| waited.outcome != Outcome::TimedOut);
    match short.first().filter(|_| wait.all || reached.is_empty()) {
        Some(first) => outcome(first).context(first.pane),
        None => Ok(()),
    }
}

fn outcome(waited: &Waited) -> Result<(), Unreached> {
    let state = state(waited.state, waited.reason.as_deref());
    match waited.outcome {
        Outcome::Reached => Ok(()),
        Outcome::Ended if waited.state == AgentState::Exited => Err(Unreached::Gone),
        Outcome::Ended => Err(Unreached::TurnLost(state)),
        Outcome::TimedOut => Err(Unreached::TimedOut(state)),
    }
}

//! Lists what waits for a person, and has stopped work go on.

use anyhow::{Result, ensure};
use clap::Subcommand;
use overpane_shared::agent::Seen;
use overpane_shared::api::KeepGoing;
use overpane_shared::inbox::{Cause, Continue, Item, Kind};
use overpane_shared::pane::Pane;
use overpane_shared::routes;

use super::client::Client;
use super::output::{Output, note, table};
use super::times;

/// In characters.
const SHOWN_MESSAGE: usize = 80;

#[derive(Subcommand)]
pub enum Command {
    /// List what needs you, what has stopped, and what has finished unseen
    Inbox,
    /// Mend what has stopped a pane's work: resume it, retry its turn, raise its budget or go on with its queue
    Continue {
        #[arg(required_unless_present = "all")]
        pane: Option<String>,
        /// Every dormant agent
        #[arg(long, conflicts_with = "pane")]
        all: bool,
        /// After a usage limit, wait until it ends
        #[arg(long, conflicts_with = "all")]
        at_reset: bool,
    },
    /// Take a pane's stop and its finished turns out of your inbox
    Dismiss { pane: String },
    /// Have a pane's agent go on by itself after a usage limit
    KeepGoing {
        pane: String,
        /// No longer, and not at the end of the present limit either
        #[arg(long)]
        off: bool,
    },
}

pub async fn run(client: &Client, command: Command, output: Output) -> Result<()> {
    let changed: Pane = match command {
        Command::Inbox => return output.print(&client.call(routes::LIST_INBOX).await?, |items| list(items)),
        Command::Continue { pane: None, .. } => return continue_all(client, output).await,
        Command::Continue { pane: Some(pane), at_reset, .. } => {
            client
                .call(routes::CONTINUE_PANE.of(pane).body(&Some(Continue { at_reset, cause: None })))
                .await?
        }
        Command::Dismiss { pane } => {
            let mark = |dismiss| routes::MARK_SEEN.of(&pane).body(&Seen { revision: u64::MAX, dismiss });
            client.call(mark(true)).await?;
            client.call(mark(false)).await?
        }
        Command::KeepGoing { pane, off } => {
            client.call(routes::SET_KEEP_GOING.of(pane).body(&KeepGoing { on: !off })).await?
        }
    };
    output.print(&changed, |_| String::new())
}

/// One that cannot start does not hold back the others.
async fn continue_all(client: &Client, output: Output) -> Result<()> {
    let mut dormant: Vec<Item> = client.call(routes::LIST_INBOX).await?;
    dormant.retain(|item| item.cause == Some(Cause::Dormant));
    let mut resumed: Vec<Pane> = Vec::new();
    for pane in dormant.iter().filter_map(|item| item.pane) {
        match client.call(routes::CONTINUE_PANE.of(pane).body(&Some(Continue::after(Cause::Dormant)))).await {
            Ok(pane) => resumed.push(pane),
            Err(error) => note(&format!("overpane: {pane}: {error}")),
        }
    }
    output.print(&resumed, |panes| panes.iter().map(|pane| format!("{}\n", pane.id)).collect())?;
    ensure!(resumed.len() == dormant.len(), "resumed {} of {} dormant agents", resumed.len(), dormant.len());
    Ok(())
}

fn list(items: &[Item]) -> String {
    if items.is_empty() {
        note("Nothing waits for you.");
        return String::new();
    }
    if items.iter().any(|item| item.kind == Kind::Stopped && item.pane.is_some()) {
        note("`overpane continue PANE` mends what has stopped.");
    }
    if items.iter().any(|item| item.pane.is_none()) {
        note("`overpane host retry NAME` tries a lost host at once.");
    }
    let row = |item: &Item| {
        let message =
            item.message.iter().flat_map(|text| text.split_whitespace()).collect::<Vec<_>>().join(" ");
        [
            item.pane.map(|pane| pane.to_string()).unwrap_or_default(),
            item.name.clone(),
            times::local(&item.since),
            standing(item),
            message.chars().take(SHOWN_MESSAGE).collect(),
        ]
    };
    let heading = ["ID", "NAME", "SINCE", "WHAT", "MESSAGE"].map(str::to_owned);
    table(&std::iter::once(heading).chain(items.iter().map(row)).collect::<Vec<_>>())
}

fn standing(item: &Item) -> String {
    let what = match item.kind {
        Kind::NeedsYou => "needs you",
        Kind::Stopped => item.cause.map_or("stopped", Cause::words),
        Kind::Finished => "finished",
    };
    let parts = [
        Some(what.to_owned()),
        item.until.as_ref().map(|at| format!("until {}", times::local(at))),
        item.continues_at.as_ref().map(|at| format!("continues {}", times::local(at))),
        (item.queued > 0).then(|| format!("{} queued", item.queued)),
        item.work.as_ref().and_then(|work| work.usage).map(|usage| usage.describe()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

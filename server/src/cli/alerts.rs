//! Assigns panes, and keeps the webhooks.

use anyhow::Result;
use clap::Subcommand;
use overpane_shared::alerts::{Assign, NewWebhook, Shape, Webhook};
use overpane_shared::pane::Pane;
use overpane_shared::routes;

use super::client::Client;
use super::output::{Output, note, table, word};

#[derive(Subcommand)]
pub enum Command {
    /// Have a pane alert only this person and its followers
    Assign {
        pane: String,
        #[arg(required_unless_present = "nobody")]
        name: Option<String>,
        /// Have it alert everybody again
        #[arg(long, conflicts_with = "name")]
        nobody: bool,
    },
    /// Send alerts to ntfy, Slack or your own service
    #[command(subcommand)]
    Webhook(WebhookCommand),
}

#[derive(Subcommand)]
pub enum WebhookCommand {
    /// Add one, and print its id
    Add {
        url: String,
        /// json, ntfy or slack
        #[arg(long, default_value = "json", value_parser = shape)]
        shape: Shape,
        /// Send it every alert, whoever that is for and whoever is present
        #[arg(long)]
        team: bool,
    },
    /// List them
    Ls,
    /// Send one a test
    Test { id: String },
    /// Remove one
    Rm { id: String },
}

fn shape(text: &str) -> Result<Shape, &'static str> {
    serde_json::from_value(text.into()).map_err(|_| "give json, ntfy or slack")
}

pub async fn run(client: &Client, command: Command, output: Output) -> Result<()> {
    match command {
        Command::Assign { pane, name, .. } => {
            drop(client.send(routes::ASSIGN.of(&pane).body(&Assign { name })).await?);
            let pane: Pane = client.call(routes::SHOW_PANE.of(pane)).await?;
            return output.print(&pane, |_| String::new());
        }
        Command::Webhook(WebhookCommand::Add { url, shape, team }) => {
            let added: Webhook =
                client.call(routes::ADD_WEBHOOK.body(&NewWebhook { url, shape, team })).await?;
            return output.print(&added, |added| format!("{}\n", added.id));
        }
        Command::Webhook(WebhookCommand::Ls) => {
            return output.print(&client.call(routes::LIST_CHANNELS).await?.webhooks, |all| list(all));
        }
        Command::Webhook(WebhookCommand::Test { id }) => {
            drop(client.send(routes::TEST_WEBHOOK.of(id)).await?)
        }
        Command::Webhook(WebhookCommand::Rm { id }) => {
            drop(client.send(routes::REMOVE_WEBHOOK.of(id)).await?)
        }
    }
    output.print(&serde_json::json!({}), |_| String::new())
}

fn list(all: &[Webhook]) -> String {
    if all.is_empty() {
        note("No webhooks. Add one with `overpane webhook add URL`.");
        return String::new();
    }
    let row = |webhook: &Webhook| {
        let Webhook { id, person, host, shape, team, failure } = webhook.clone();
        let alerts = if team { "every alert" } else { "their own" };
        [id, host, word(&shape), person, alerts.to_owned(), failure.unwrap_or_default()]
    };
    let heading = ["ID", "HOST", "SHAPE", "WHOSE", "ALERTS", "LAST FAILURE"].map(str::to_owned);
    table(&std::iter::once(heading).chain(all.iter().map(row)).collect::<Vec<_>>())
}

//! Reads budgets from the command line, and shows and sets a pane's.

use std::num::NonZero;

use anyhow::Result;
use clap::Args;
use overpane_shared::pane::Pane;
use overpane_shared::routes;
use overpane_shared::usage::{Budget, Dollars};

use super::client::Client;
use super::output::Output;

/// A new budget replaces the whole of the old one.
#[derive(Args)]
pub struct Flags {
    /// Stop at this many tokens of every kind together, such as 500k or 2M
    #[arg(long, value_name = "COUNT", value_parser = Budget::parse_tokens)]
    tokens: Option<NonZero<u64>>,
    /// Stop at this estimated cost in dollars
    #[arg(long, value_name = "AMOUNT", value_parser = Budget::parse_dollars)]
    usd: Option<Dollars>,
    /// Take the budget away
    #[arg(long, conflicts_with_all = ["tokens", "usd"])]
    none: bool,
}

impl Flags {
    /// `None` if it is only to be shown.
    pub fn budget(&self) -> Option<Budget> {
        Some(Budget { tokens: self.tokens, usd: self.usd }).filter(|budget| budget.is_set() || self.none)
    }
}

pub async fn run(client: &Client, pane: &str, flags: Flags, output: Output) -> Result<()> {
    let pane: Pane = match flags.budget() {
        Some(budget) => client.call(routes::SET_BUDGET.of(pane).body(&budget)).await?,
        None => client.call(routes::SHOW_PANE.of(pane)).await?,
    };
    output.print(&pane.budget, |budget| format!("{budget}\n"))
}

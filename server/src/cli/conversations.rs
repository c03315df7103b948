//! Reads, searches, lists and hands over conversations, and says what they cost.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Subcommand;
use overpane_shared::conversation::{
    Entry, FIRST_REPORTED_ID, HandOver, Hit, MAX_ENTRIES, Page, PastConversation, Role, ToolStatus,
};
use overpane_shared::pane::Status;
use overpane_shared::routes;
use overpane_shared::routes::queries::{ConversationQuery, PastQuery, UsageQuery, WordsQuery};
use overpane_shared::usage::{Grouping, Usage, UsageRow};

use super::client::Client;
use super::hosts;
use super::output::{Output, note, printable, printable_lines, table};

const POLL: Duration = Duration::from_millis(300);

#[derive(Subcommand)]
pub enum Command {
    /// Print what a pane's agent has been told, has said and has done
    Conversation {
        pane: String,
        /// Keep printing entries as they come, until the pane's program ends. With --json, each is a line
        #[arg(long, short)]
        follow: bool,
        /// The entries of a subagent, whose id the call that started it gives
        #[arg(long, value_name = "ID")]
        subagent: Option<String>,
    },
    /// Add up the agents' tokens and their estimated cost
    Usage {
        /// pane, task, project, model or day
        #[arg(long, default_value = "pane")]
        by: Grouping,
        /// How far back to count, such as 90m, 12h, 7d or 4w [default: all time]
        #[arg(long, value_name = "TIME", value_parser = span)]
        since: Option<u64>,
    },
    /// Find words in the conversations of all panes, newest first
    Search {
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// List past conversations, also those begun outside overpane
    Conversations {
        /// Only those that were held in this folder
        #[arg(long, value_name = "DIR")]
        cwd: Option<PathBuf>,
        /// Those on this host
        #[arg(long, value_name = "NAME")]
        host: Option<String>,
    },
    /// Start another agent in a pane's folder, with its conversation so far, and print the new pane's id
    HandOver {
        pane: String,
        /// claude, codex, copilot, gemini, kimi, opencode, pi or qwen
        #[arg(long, value_name = "KIND")]
        to: String,
    },
}

pub async fn run(client: &Client, command: Command, output: Output) -> Result<()> {
    match command {
        Command::Conversation { pane, follow, subagent } => {
            let limit = Some(MAX_ENTRIES);
            let query =
                ConversationQuery { limit, subagent, details: output.json, ..ConversationQuery::default() };
            let reader = Reader { client, pane, query };
            if follow { reader.follow(output).await } else { reader.print(output).await }
        }
        Command::Usage { by, since } => usage(client, UsageQuery { by, seconds: since }, output).await,
        Command::Search { text } => search(client, text.join(" "), output).await,
        Command::Conversations { cwd, host } => {
            let (there, folder) = hosts::locate(host.as_deref(), cwd.as_deref())?;
            let query = PastQuery { cwd: cwd.map(|_| folder) };
            output.print(&client.call(routes::LIST_PAST.on(&there).query(&query)).await?, |all| past(all))
        }
        Command::HandOver { pane, to } => {
            let new =
                client.call(routes::HAND_OVER.of(pane).body(&HandOver { to, ..HandOver::default() })).await?;
            output.print(&new, |new| format!("{}\n", new.id))
        }
    }
}

struct Reader<'a> {
    client: &'a Client,
    pane: String,
    query: ConversationQuery,
}

impl Reader<'_> {
    async fn page(&self, before: Option<u64>, after: Option<u64>) -> Result<Page> {
        let query = ConversationQuery { before, after, ..self.query.clone() };
        self.client.call(routes::SHOW_CONVERSATION.of(&self.pane).query(&query)).await
    }

    /// As one page, once a long record has been read.
    async fn whole(&self) -> Result<Page> {
        let mut whole = self.page(None, None).await?;
        while whole.is_reading {
            tokio::time::sleep(POLL).await;
            whole = self.page(None, None).await?;
        }
        let mut parts = vec![whole.entries];
        while whole.earlier.is_some() {
            let page = self.page(whole.earlier, None).await?;
            parts.push(page.entries);
            whole.earlier = page.earlier;
        }
        Ok(Page { entries: parts.into_iter().rev().flatten().collect(), ..whole })
    }

    async fn print(&self, output: Output) -> Result<()> {
        let Page { mut entries, problem, skipped, .. } = self.whole().await?;
        problem.iter().for_each(|problem| note(problem));
        if skipped > 0 {
            note(&format!(
                "Parts of the record that were unknown, damaged or too large are left out: {skipped}."
            ));
        }
        if entries.is_empty() && problem.is_none() {
            note("Nothing has been said there, as far as an agent's record or hooks tell.");
        }
        entries.retain(|entry| !output.json || is_speech(entry));
        output.print(&entries, |entries| entries.iter().map(describe).collect())
    }

    /// A tool's entry is printed once, with its result, unless the program ends first.
    async fn follow(&self, output: Output) -> Result<()> {
        let (mut printed, mut open) = (Printed::default(), BTreeMap::new());
        let (mut page, mut has_ended, mut problem) = (self.whole().await?, false, None);
        loop {
            if std::mem::replace(&mut problem, page.problem.clone()) != page.problem {
                page.problem.iter().for_each(|problem| note(problem));
            }
            open.extend(page.entries.into_iter().map(|entry| (entry.id, entry)));
            let turn = open.values().map(|entry| entry.turn).max().unwrap_or(0);
            let is_due = |_: &u64, entry: &mut Entry| {
                has_ended
                    || entry.turn < turn
                    || entry.tool.as_ref().is_none_or(|it| it.status != ToolStatus::Open)
            };
            for (_, entry) in open.extract_if(.., is_due) {
                if !entry.is_rewound && (!output.json || is_speech(&entry)) && printed.is_new(&entry) {
                    output.print(&entry, describe)?;
                }
            }
            if has_ended {
                return Ok(());
            }
            tokio::time::sleep(POLL).await;
            let status = self.client.call(routes::SHOW_PANE.of(&self.pane)).await?.status;
            has_ended = !matches!(status, Status::Running | Status::Held);
            page = match page.revision {
                Some(revision) => self.page(None, Some(revision)).await?,
                None => self.whole().await?,
            };
            if page.is_new_start || page.is_reading {
                page = self.whole().await?;
            }
        }
    }
}

#[derive(Default)]
struct Printed {
    ids: HashSet<u64>,
    /// The texts that came from hooks, and may come again from the agent's own record.
    reported: Vec<String>,
}

impl Printed {
    fn is_new(&mut self, entry: &Entry) -> bool {
        if !self.ids.insert(entry.id) {
            return false;
        } else if entry.id >= FIRST_REPORTED_ID {
            self.reported.push(entry.text.clone());
            return true;
        }
        let earlier = self.reported.iter().position(|text| text.trim() == entry.text.trim());
        earlier.map(|at| self.reported.remove(at)).is_none()
    }
}

fn is_speech(entry: &Entry) -> bool {
    matches!(entry.role, Role::User | Role::Assistant | Role::Tool)
}

fn describe(entry: &Entry) -> String {
    let marked = |mark: &str, text: &str| -> String {
        printable_lines(text)
            .lines()
            .map(|line| format!("{mark} {line}").trim_end().to_owned() + "\n")
            .collect()
    };
    match (entry.role, &entry.tool) {
        (Role::User, _) => {
            format!("\nTurn {}, {}\n{}", entry.turn, printable(&entry.at), marked(">", &entry.text))
        }
        (_, Some(tool)) => {
            let failed = if tool.status == ToolStatus::Failed { " (failed)" } else { "" };
            let subagent = tool.subagent.as_ref().map(|id| format!(" (subagent {id})")).unwrap_or_default();
            format!("* {}\n", printable(&format!("{} {}{failed}{subagent}", tool.name, entry.text)))
        }
        (Role::Assistant, _) => marked(" ", &entry.text),
        _ => marked("!", &entry.text),
    }
}

async fn usage(client: &Client, query: UsageQuery, output: Output) -> Result<()> {
    let report = client.call(routes::SHOW_USAGE.query(&query)).await?;
    report.gaps.iter().for_each(|gap| note(gap));
    output.print(&report.rows, |rows| {
        if rows.is_empty() {
            note("No agent's requests have been counted in this time.");
            return String::new();
        }
        let line = |name: String, usage: Usage| {
            let [input, output, read, written] = usage.by_kind().map(|(_, tokens)| tokens.to_string());
            [name, input, output, read, written, usage.cost()]
        };
        let name = |row: &UsageRow| match row.pane {
            Some(pane) => format!("{pane} {}", row.name),
            None if row.name.is_empty() => "(none)".to_owned(),
            None => row.name.clone(),
        };
        let heading =
            [&query.by.as_str().to_uppercase(), "INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "COST"];
        let mut lines = vec![heading.map(str::to_owned)];
        lines.extend(rows.iter().map(|row| line(name(row), row.usage)));
        lines.push(line("Total".to_owned(), report.total()));
        format!(
            "{}Costs are estimates at the API's prices of {}.\n",
            table(&lines),
            printable(&report.prices_of)
        )
    })
}

async fn search(client: &Client, text: String, output: Output) -> Result<()> {
    let results = client.call(routes::SEARCH_CONVERSATIONS.query(&WordsQuery { text })).await?;
    results.gaps.iter().for_each(|gap| note(gap));
    output.print(&results.hits, |hits| {
        if hits.is_empty() {
            note("No conversation has those words.");
        }
        let line = |hit: &Hit| {
            [hit.pane.to_string(), format!("turn {}", hit.turn), hit.at.clone(), hit.text.clone()]
        };
        table(&hits.iter().map(line).collect::<Vec<_>>())
    })
}

fn past(all: &[PastConversation]) -> String {
    if all.is_empty() {
        note("No conversations were found.");
        return String::new();
    }
    let line = |past: &PastConversation| {
        let PastConversation { id, kind, updated_at, folder, title, pane, .. } = past.clone();
        let pane = pane.map(|pane| pane.to_string()).unwrap_or_default();
        [id, kind, updated_at, pane, folder, title.chars().take(60).collect()]
    };
    let heading = ["ID", "AGENT", "UPDATED", "PANE", "FOLDER", "FIRST PROMPT"].map(str::to_owned);
    table(&std::iter::once(heading).chain(all.iter().map(line)).collect::<Vec<_>>())
}

/// In seconds.
fn span(text: &str) -> Result<u64, &'static str> {
    let units = [('s', 1), ('m', 60), ('h', 3600), ('d', 24 * 3600), ('w', 7 * 24 * 3600)];
    let seconds =
        |(unit, seconds): (char, u64)| text.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(seconds);
    units.into_iter().find_map(seconds).ok_or("give a number and a unit, such as 90m, 12h, 7d or 4w")
}

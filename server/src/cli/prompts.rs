//! Sends prompts, and shows and changes queues.

use std::io;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use futures_util::future::join_all;
use hyper::StatusCode;
use overpane_base::secrets;
use overpane_shared::pane::Pane;
use overpane_shared::prompt::{Delivery, Prompt, QueueChange, Receipt};
use overpane_shared::routes;

use super::client::{Client, refusal, whole};
use super::output::{Output, note, printable_lines, table};

const ASK_AGAIN: Duration = Duration::from_millis(500);

#[derive(Args)]
pub struct Send {
    pub pane: String,
    /// The prompt, or - to read it from standard input
    #[arg(allow_hyphen_values = true)]
    pub text: String,
    /// Wait for this turn, and print its answer
    #[arg(long)]
    pub wait: bool,
    /// If the agent is busy, keep the prompt for when its turn has ended
    #[arg(long)]
    pub queue: bool,
    /// Queue it for then: 08:00, "2027-01-02 08:00", a time in RFC 3339, or +90m
    #[arg(long, value_name = "TIME", value_parser = super::times::parse)]
    pub at: Option<String>,
    /// If the agent is working and takes that, send it into the running turn
    #[arg(long, conflicts_with = "at")]
    pub steer: bool,
    /// Give up after this long: with exit code 5 before Enter was sent, and 124 after
    #[arg(long, value_name = "SECONDS", value_parser = super::args::seconds)]
    pub timeout: Option<Duration>,
    /// Send it to this pane too
    #[arg(long, value_name = "PANE")]
    pub also: Vec<String>,
}

#[derive(Subcommand)]
pub enum Change {
    /// Replace a prompt's text
    Edit { id: String, text: String },
    /// Give a prompt another place; 1 is next
    Move { id: String, place: std::num::NonZero<usize> },
    /// Take a prompt out
    Rm { id: String },
    /// Send a prompt into the running turn
    Steer { id: String },
    /// Send nothing until it is resumed
    Pause,
    /// Go on sending, also before its task's set-up has ended
    Resume,
}

/// A prompt that did not get as far as was asked.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Unmet {
    pub exit_code: u8,
    message: String,
}

impl Client {
    /// A refusal is a receipt too. A wait outlasts a broken link to the pane's host, by asking again with the same id.
    pub async fn prompt(&self, pane: &str, prompt: &Prompt) -> Result<Receipt> {
        let request_id = prompt.request_id.clone().or_else(|| Some(secrets::random::<6>()));
        let (began, mut is_in_doubt) = (Instant::now(), false);
        loop {
            let timeout = prompt.timeout.map(|all| (all - began.elapsed().as_secs_f64()).max(0.0));
            let timeout = if is_in_doubt { timeout } else { prompt.timeout };
            let body = Prompt { request_id: request_id.clone(), timeout, ..prompt.clone() };
            let (status, body) = self.exchange(routes::PROMPT.of(pane).body(&body).into_request()).await?;
            let bytes = whole(body).await?;
            let unmet = |exit_code, what| Unmet {
                exit_code,
                message: format!("{what}: {}", refusal(status, &bytes)),
            };
            match status {
                StatusCode::FAILED_DEPENDENCY if !is_in_doubt => return Err(unmet(5, "not sent").into()),
                StatusCode::FAILED_DEPENDENCY | StatusCode::BAD_GATEWAY if prompt.wait => is_in_doubt = true,
                _ => return serde_json::from_slice(&bytes).map_err(|_| refusal(status, &bytes)),
            }
            if timeout == Some(0.0) {
                return Err(unmet(124, "timed out, and the turn may have begun").into());
            }
            tokio::time::sleep(ASK_AGAIN).await;
        }
    }
}

/// With several panes, the exit code is that of the first which fell short.
pub async fn send(client: &Client, send: Send, output: Output) -> Result<()> {
    let text = text_or_input(send.text)?;
    let timeout = send.timeout.map(|timeout| timeout.as_secs_f64());
    let prompt = Prompt {
        request_id: None,
        text,
        queue: send.queue,
        at: send.at,
        steer: send.steer,
        wait: send.wait,
        timeout,
    };
    let panes: Vec<&String> = std::iter::once(&send.pane).chain(&send.also).collect();
    let mut failures = Vec::new();
    for receipt in join_all(panes.iter().map(|pane| client.prompt(pane, &prompt))).await {
        let shown = receipt.and_then(|receipt| show(&receipt, send.wait, panes.len() > 1, output));
        failures.extend(shown.err());
    }
    let mut failures = failures.into_iter();
    let first = failures.next();
    failures.for_each(|failure| note(&format!("overpane: {failure:#}")));
    first.map_or(Ok(()), Err)
}

/// It always says what became of the message.
pub async fn message(client: &Client, pane: &str, text: String, steer: bool, output: Output) -> Result<()> {
    let prompt = Prompt { text: text_or_input(text)?, queue: true, steer, ..Prompt::default() };
    show(&client.prompt(pane, &prompt).await?, false, true, output)
}

fn text_or_input(text: String) -> Result<String> {
    let text = match text.as_str() {
        "-" => io::read_to_string(io::stdin()).context("cannot read the prompt from standard input")?,
        _ => text,
    };
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

pub fn show(receipt: &Receipt, waited: bool, is_one_of_several: bool, output: Output) -> Result<()> {
    let Receipt { id, pane, outcome, answer, timed_out, .. } = receipt;
    let reason = receipt.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    output.print(receipt, |_| match (answer.as_ref().filter(|_| waited), is_one_of_several) {
        (Some(answer), true) => format!("{pane}:\n{}", printable_lines(answer)),
        (Some(answer), false) => printable_lines(answer),
        (None, _) => String::new(),
    })?;
    let (exit_code, message) = match outcome {
        Delivery::Refused => (5, format!("not sent to {pane}{reason}")),
        Delivery::Queued if waited => {
            (5, format!("not sent to {pane} yet, and still queued as {id}{reason}"))
        }
        Delivery::Queued => (0, format!("Queued for {pane} as {id}{reason}")),
        Delivery::Sending => (5, format!("{pane} was removed")),
        Delivery::Unconfirmed if *timed_out => {
            (124, format!("timed out: Enter was sent to {pane}, and no turn has begun yet"))
        }
        Delivery::Unconfirmed => (124, format!("no turn began in {pane}{reason}")),
        Delivery::Submitted if *timed_out => {
            (124, format!("timed out: the turn in {pane} began, and goes on"))
        }
        Delivery::NeedsYou if waited => {
            let reason = reason.trim_end_matches('.');
            (3, format!("{pane} needs a person{reason}. See `overpane decisions`, or `overpane read {pane}`"))
        }
        Delivery::Failed if waited => (4, format!("the turn in {pane} failed{reason}")),
        Delivery::Interrupted if waited => (4, format!("the turn in {pane} was interrupted")),
        Delivery::Ended => (4, format!("the turn in {pane} did not finish{reason}")),
        Delivery::Done if waited && answer.is_none() => {
            (0, format!("{pane} is done, and reported no answer. `overpane read {pane}` shows its screen"))
        }
        _ if is_one_of_several && !waited => (0, format!("Submitted to {pane}")),
        _ => return Ok(()),
    };
    if exit_code > 0 {
        return Err(Unmet { exit_code, message }.into());
    }
    note(&format!("{message}."));
    Ok(())
}

pub async fn queue(client: &Client, pane: &str, change: Option<Change>, output: Output) -> Result<()> {
    let change = change.map(|change| match change {
        Change::Edit { id, text } => QueueChange::Edit { id, text },
        Change::Move { id, place } => QueueChange::Move { id, to: place.get() - 1 },
        Change::Rm { id } => QueueChange::Remove { id },
        Change::Steer { id } => QueueChange::Steer { id },
        Change::Pause => QueueChange::Pause,
        Change::Resume => QueueChange::Resume,
    });
    let pane: Pane = match change {
        Some(change) => client.call(routes::CHANGE_QUEUE.of(pane).body(&change)).await?,
        None => client.call(routes::SHOW_PANE.of(pane)).await?,
    };
    output.print(&pane.queue, |queue| {
        match (&queue.paused, &pane.readiness.reason) {
            _ if queue.prompts.is_empty() => {
                note("The queue is empty. Add to it with `overpane prompt --queue`.")
            }
            (Some(why), _) => note(&format!("Paused: {why}.")),
            (None, Some(why)) => note(&format!("Waiting: {why}.")),
            (None, None) => {}
        }
        let rows = queue.prompts.iter().map(|one| {
            let time = one.not_before.as_ref().map(|at| format!("[{}] ", super::times::local(at)));
            [
                one.id.clone(),
                one.by.clone(),
                time.unwrap_or_default() + &one.text.chars().take(80).collect::<String>(),
            ]
        });
        table(&rows.collect::<Vec<_>>())
    })
}

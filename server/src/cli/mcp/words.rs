//! What the MCP tools say of panes and receipts.

use anyhow::{Result, bail};
use overpane_shared::agent::{AgentState, Turn};
use overpane_shared::api::Launcher;
use overpane_shared::pane::{Pane, Status};
use overpane_shared::prompt::{Delivery, Receipt, Takes};

use crate::cli::agents::summary;
use crate::cli::panes::status;

const FOR_A_PERSON: &str = "Only a person can answer it. Tell yours, then call `wait`.";

/// One line, which ends in a full stop.
pub fn standing(pane: &Pane) -> String {
    let state =
        pane.agent.as_ref().filter(|_| pane.status == Status::Running).map_or_else(|| status(pane), summary);
    let mut line = format!("@{} ({}): {state}.", pane.name, pane.id);
    line.extend(pane.note.iter().map(|note| format!(" {note}")));
    line.extend(pane.stop.iter().map(|stop| format!(" It has stopped: {}.", stop.cause.words())));
    line.extend(pane.queue.paused.iter().map(|why| format!(" Its queue is paused: {why}.")));
    line
}

pub fn roster(panes: &[Pane], own: Option<&str>, launcher: &Launcher) -> String {
    const HEADINGS: [&str; 5] =
        ["You", "Available", "Busy, so a message is queued", "Held until there is room", "Not available"];
    let group = |pane: &Pane| match pane.readiness.takes {
        _ if own == Some(&pane.id.to_string()) => 0,
        _ if pane.status == Status::Held => 3,
        Takes::Now => 1,
        Takes::Later => 2,
        Takes::Nothing => 4,
    };
    // Only a person may reach another host.
    let is_listed = |pane: &Pane| pane.id.host() == 0 && (pane.agent.is_some() || pane.parent.is_some());
    let mut text = String::new();
    for (at, heading) in HEADINGS.iter().enumerate() {
        let members = panes.iter().filter(|pane| is_listed(pane) && group(pane) == at);
        let line = |pane: &Pane| {
            let parent = pane.parent.map(|parent| format!(" Spawned by {parent}.")).unwrap_or_default();
            let reason = pane.readiness.reason.as_ref().filter(|_| at == 4 && pane.status == Status::Running);
            let reason = reason.map(|why| format!(" No prompts: {why}.")).unwrap_or_default();
            format!("- {}{reason}{parent} In {}\n", standing(pane), pane.cwd)
        };
        let lines: String = members.map(line).collect();
        if !lines.is_empty() {
            text += &format!("{heading}:\n{lines}");
        }
    }
    let kinds: Vec<&str> = launcher.programs.iter().filter_map(|program| program.agent.as_deref()).collect();
    format!(
        "{text}Kinds that are installed: {}",
        if kinds.is_empty() { "none".to_owned() } else { kinds.join(", ") }
    )
}

pub fn receipt(receipt: &Receipt, waited: bool, pane: Option<&Pane>) -> Result<String> {
    let to = pane.map_or_else(|| receipt.pane.to_string(), |pane| format!("@{}", pane.name));
    let reason = receipt.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    let note = pane.and_then(|pane| pane.note.as_ref()).map(|note| format!(" {note}")).unwrap_or_default();
    Ok(match receipt.outcome {
        Delivery::Refused | Delivery::Sending => {
            bail!("Refused, and nothing was sent to {to}{reason}.{note}")
        }
        Delivery::Queued => format!("Queued for {to}{reason}. Do not send it again."),
        Delivery::Unconfirmed => {
            bail!(
                "Sent to {to}, but no turn was seen to begin{reason}. Call `read` before you send it again."
            )
        }
        Delivery::Ended => bail!("{to} ended before it answered{reason}.{note}"),
        _ if !waited => format!("Delivered to {to}."),
        Delivery::Submitted => {
            format!("Delivered to {to}, which is still working. Call `wait` for its answer.")
        }
        Delivery::NeedsYou => format!("Delivered to {to}, which now needs a person{reason}. {FOR_A_PERSON}"),
        Delivery::Done => match &receipt.answer {
            Some(answer) => format!("{to} answered:\n{answer}"),
            None => format!("{to} is done, and reported no answer. Call `read` for its screen."),
        },
        Delivery::Failed => bail!("Delivered to {to}, but its turn failed{reason}."),
        Delivery::Interrupted => bail!("Delivered to {to}, but its turn was interrupted."),
    })
}

/// Whether nothing more will happen in it unless somebody acts.
pub fn is_at_rest(pane: &Pane) -> bool {
    let has_queued = !pane.queue.prompts.is_empty() && pane.queue.paused.is_none() && pane.stop.is_none();
    match (pane.status, pane.agent.as_ref().map(|agent| agent.state)) {
        (Status::Held, _) => false,
        (Status::Running, Some(AgentState::Starting | AgentState::Working | AgentState::Unknown)) => false,
        (Status::Running, Some(AgentState::Ready | AgentState::Done | AgentState::Failed)) => !has_queued,
        _ => true,
    }
}

/// Whether it has nothing left to do, and nothing that it spawned still runs.
pub fn has_finished(pane: &Pane, all: &[Pane]) -> bool {
    let is_done =
        pane.status == Status::Running && pane.agent.as_ref().is_some_and(|it| it.state == AgentState::Done);
    let is_parent = all.iter().any(|other| other.parent == Some(pane.id) && other.status != Status::Exited);
    (is_done || pane.status == Status::Exited) && pane.queue.prompts.is_empty() && !is_parent
}

pub fn outcome(pane: &Pane, last: Option<&Turn>) -> String {
    let (standing, agent) = (standing(pane), pane.agent.clone().unwrap_or_default());
    let message = agent.activity.message.map(|message| format!(" It says: {message}")).unwrap_or_default();
    match (agent.state, last.filter(|turn| turn.entry == agent.entry).and_then(|turn| turn.answer.as_ref())) {
        (AgentState::NeedsYou | AgentState::Blocked, _) => format!("{standing} {FOR_A_PERSON}{message}"),
        (AgentState::Done | AgentState::Exited, Some(answer)) => {
            format!("{standing} Its last answer:\n{answer}")
        }
        _ => format!("{standing}{message}"),
    }
}

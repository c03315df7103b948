//! Prints the event log.

use anyhow::Result;
use http_body_util::BodyExt;
use overpane_shared::api::Events;
use overpane_shared::pane::{Event, Happening};
use overpane_shared::routes;
use overpane_shared::routes::queries::EventRangeQuery;

use super::agents;
use super::client::{Client, NoServer};
use super::output::{Output, command_line, printable, word};

pub async fn print(client: &Client, mut after: Option<String>, follow: bool, output: Output) -> Result<()> {
    let route = |after| routes::LIST_EVENTS.query(&EventRangeQuery { after, limit: None, follow });
    if follow {
        let mut body = client.send(route(after.clone())).await?;
        let mut received = Vec::new();
        while let Some(Ok(frame)) = body.frame().await {
            received.extend(frame.into_data().unwrap_or_default());
            while let Some(end) = memchr::memchr(b'\n', &received) {
                let event: Event = serde_json::from_slice(received.drain(..=end).as_slice())?;
                output.print(&event, describe)?;
                after = Some(event.cursor);
            }
        }
        return Err(NoServer::StoppedAt(after.unwrap_or_else(|| "start".to_owned())).into());
    }
    loop {
        let page: Events = client.call(route(after.clone())).await?;
        for event in page.events {
            output.print(&event, describe)?;
            after = Some(event.cursor);
        }
        if !page.more {
            return Ok(());
        }
    }
}

fn describe(event: &Event) -> String {
    let what = match &event.what {
        Happening::Launched { name, argv, cwd, by, .. } => {
            let by = by.as_ref().map(|by| format!(", by {by}")).unwrap_or_default();
            format!("launched as {name}: {} in {cwd}{by}", command_line(argv))
        }
        Happening::Drove { by } => format!("driven by {by}"),
        Happening::Resumed { pid } => format!("resumed as process {pid}"),
        Happening::Exited { exit_code } => format!("exited with {exit_code}"),
        Happening::Dormant { reason } => format!("dormant: {reason}"),
        Happening::Held { name, argv } => format!("held as {name}: {}", command_line(argv)),
        Happening::Cancelled { reason } => format!("cancelled: {reason}"),
        Happening::OutOfTime { reason } => format!("out of time: {reason}"),
        Happening::Renamed { name } => format!("renamed to {name}"),
        Happening::Removed => "removed".to_owned(),
        Happening::State { kind, state, reason, .. } => {
            format!("{kind} is {}", agents::state(*state, reason.as_deref()))
        }
        Happening::Alert { label, state, message, .. } => {
            format!("alert from {label}: {}", agents::state(*state, message.as_deref()))
        }
        Happening::Prompt { by, text, outcome, reason, .. } => {
            let reason = reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
            format!("prompt from {by} {}{reason}: {text}", word(outcome))
        }
        Happening::Interrupted { by } => format!("interrupted by {by}"),
        Happening::Stopped { cause, message: Some(message), .. } => {
            format!("stopped: {} ({message})", cause.words())
        }
        Happening::Stopped { cause, .. } => format!("stopped: {}", cause.words()),
        Happening::DraftCleared { by, text } => format!("{by} had the input box cleared: {text}"),
        Happening::Assigned { name, by } => {
            format!("assigned to {} by {by}", name.as_deref().unwrap_or("nobody"))
        }
        Happening::Asked { id, summary, .. } => format!("asks {id}: {summary}"),
        Happening::Answered { id, by, choice, .. } => format!("{by} answered {id}: {}", choice.as_str()),
        Happening::Withdrawn { id, by: Some(by), .. } => format!("{by} answered {id} in the terminal"),
        Happening::Withdrawn { id, reason, .. } => format!("{id} is withdrawn: {reason}"),
        Happening::Bell => "rang the bell".to_owned(),
        Happening::Notification { title, body } => format!("notified: {}", format!("{title} {body}").trim()),
        Happening::SignalsLost { count } => format!("sent {count} signals that were not kept"),
        Happening::Host { name, reachable: true, .. } => format!("{name} is reachable"),
        Happening::Host { name, reason, .. } => {
            format!("{name} is unreachable: {}", reason.as_deref().unwrap_or_default())
        }
        Happening::Gap { reason } => format!("events are missing: {reason}"),
        Happening::Snapshot { panes } => format!("there are {} panes now", panes.len()),
    };
    let pane = event.pane.map(|pane| format!("{pane} ")).unwrap_or_default();
    printable(&format!("{}  {}  {pane}{what}", event.at, event.cursor)) + "\n"
}

//! A recording's markers. Each label is `KIND: TEXT`, which reads well in any player.

use std::io::BufRead;

use anyhow::Result;
use overpane_keeper::cast::Reader;
use overpane_shared::agent::{AgentState, TurnStep};
use overpane_shared::pane::Happening;
use overpane_shared::replay::{Marker, MarkerKind, Outline};

const MAX_TEXT: usize = 200;

pub fn state(state: AgentState, reason: Option<&str>) -> String {
    let reason = reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
    label("state", &format!("{}{reason}", state.as_str()))
}

pub fn of_event(what: &Happening) -> Option<String> {
    Some(match what {
        Happening::State { guest: false, state: new, reason, .. } => state(*new, reason.as_deref()),
        Happening::Asked { summary, .. } => label("decision", summary),
        Happening::Answered { by, choice, .. } => label("answer", &format!("{}, by {by}", choice.as_str())),
        Happening::Withdrawn { reason, .. } => label("answer", reason),
        _ => return None,
    })
}

pub(crate) fn of_turn(step: &TurnStep) -> Option<String> {
    match step {
        TurnStep::Began(prompt) => Some(label("turn", prompt.as_deref().unwrap_or_default())),
        TurnStep::Prompt(prompt) => Some(label("prompt", prompt)),
        TurnStep::Ended(_) => None,
    }
}

fn label(kind: &str, text: &str) -> String {
    let text: String = text.trim().chars().take(MAX_TEXT).collect();
    format!("{kind}: {}", text.replace(char::is_control, " "))
}

pub fn outline(id: u64, cast: impl BufRead) -> Result<Outline> {
    let (mut reader, mut outline) = (Reader::new(cast)?, Outline { id, ..Outline::default() });
    while let Some(event) = reader.event()? {
        outline.length = outline.length.max(event.at);
        if let Some((kind, text)) = event.text.split_once(": ").filter(|_| event.code == "m") {
            add(&mut outline.markers, event.at, kind, text);
        }
    }
    Ok(outline)
}

fn add(markers: &mut Vec<Marker>, at: u64, kind: &str, text: &str) {
    let last = |kind| markers.iter().rposition(|marker| marker.kind == kind);
    let kind = match kind {
        // A server that starts says the state again.
        "state" if last(MarkerKind::State).is_some_and(|last| markers[last].text == text) => return,
        "state" => MarkerKind::State,
        // A turn may show before its prompt is known.
        "prompt" if let Some(turn) = last(MarkerKind::Turn).filter(|&turn| markers[turn].text.is_empty()) => {
            return text.clone_into(&mut markers[turn].text);
        }
        "turn" | "prompt" => MarkerKind::Turn,
        "decision" => MarkerKind::Decision,
        "answer" => MarkerKind::Answer,
        _ => return,
    };
    markers.push(Marker { at, kind, text: text.to_owned() });
}

#[cfg(test)]
mod tests {
    use super::*;
    use overpane_keeper::cast::line;

    #[test]
    fn a_late_prompt_names_its_turn_and_a_repeated_state_counts_once() {
        let labels = [
            state(AgentState::NeedsYou, Some("plan")),
            of_turn(&TurnStep::Began(None)).unwrap(),
            state(AgentState::NeedsYou, Some("plan")),
            of_turn(&TurnStep::Prompt("Fix: a\nb".into())).unwrap(),
            "somebody else's".to_owned(),
        ];
        let events: String = labels.iter().zip(1..).map(|(label, at)| line(at, "m", label)).collect();
        let cast = format!("{{\"version\": 2, \"width\": 9, \"height\": 2}}\n{events}[0.9, \"o\", \"cut sh");
        let outline = outline(7, cast.as_bytes()).unwrap();
        let markers: Vec<_> =
            outline.markers.iter().map(|each| (each.at, each.state(), &*each.text)).collect();
        assert_eq!(markers, [(1, Some(AgentState::NeedsYou), "needs_you (plan)"), (2, None, "Fix: a b")]);
        assert_eq!(outline.length, 5);
    }
}

//! A recording's markers as places to go to, and its times as text.

use overpane_shared::agent::AgentState;
use overpane_shared::replay::{Marker, MarkerKind, Outline};

/// A hook tells of a decision or a turn a moment before the screen does.
const DRAWN_WITHIN_MS: u64 = 400;

/// Going back from just after a chapter's start means the one before.
const GRACE_MS: u64 = 1000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chapter {
    pub at: u64,
    /// `Working` for a turn.
    pub state: AgentState,
    pub title: String,
    /// How a decision ended.
    pub outcome: Option<String>,
}

/// Turns, decisions, and the waits and failures that had no card.
pub fn chapters(outline: &Outline) -> Vec<Chapter> {
    let markers = &outline.markers;
    let is_decision = |marker: &Marker| marker.kind == MarkerKind::Decision;
    let mut chapters = Vec::new();
    for (index, marker) in markers.iter().enumerate() {
        let (earlier, later) = (&markers[..index], &markers[index + 1..]);
        let has_card = || {
            let last = earlier.iter().rfind(|other| is_decision(other) || other.kind == MarkerKind::Answer);
            let meanwhile = later.iter().take_while(|other| other.kind != MarkerKind::State);
            last.into_iter().chain(meanwhile).any(is_decision)
        };
        let (state, title) = match (marker.kind, marker.state()) {
            (MarkerKind::Turn, _) if marker.text.is_empty() => (AgentState::Working, "A turn".to_owned()),
            (MarkerKind::Turn, _) => (AgentState::Working, marker.text.clone()),
            (MarkerKind::Decision, _) => (AgentState::NeedsYou, marker.text.clone()),
            (_, Some(AgentState::NeedsYou)) if has_card() => continue,
            (_, Some(state @ (AgentState::NeedsYou | AgentState::Blocked | AgentState::Failed))) => {
                (state, marker.text.replace('_', " "))
            }
            _ => continue,
        };
        let answer =
            later.iter().take_while(|_| is_decision(marker)).find(|next| next.kind == MarkerKind::Answer);
        let next = later.iter().find(|next| next.kind != MarkerKind::State && next.at > marker.at);
        let latest = next.map_or(outline.length, |next| next.at - 1);
        let at = (marker.at + DRAWN_WITHIN_MS).min(latest);
        chapters.push(Chapter { at, state, title, outcome: answer.map(|answer| answer.text.clone()) });
    }
    chapters.sort_by_key(|chapter| chapter.at);
    chapters
}

pub fn previous(chapters: &[Chapter], position: u64, is_playing: bool) -> u64 {
    let grace = if is_playing { GRACE_MS } else { 0 };
    chapters.iter().map(|chapter| chapter.at).rfind(|at| at + grace < position).unwrap_or(0)
}

pub fn next(chapters: &[Chapter], position: u64) -> Option<u64> {
    chapters.iter().map(|chapter| chapter.at).find(|at| *at > position)
}

/// Lists each state with its start and its end.
pub fn spans(outline: &Outline) -> Vec<(AgentState, u64, u64)> {
    let states: Vec<_> =
        outline.markers.iter().filter_map(|marker| Some((marker.state()?, marker.at))).collect();
    let ends = states.iter().skip(1).map(|(_, at)| *at).chain([outline.length]);
    states.iter().zip(ends).map(|(&(state, from), to)| (state, from, to)).collect()
}

/// Such as `4:07` or `1:04:07`.
pub fn clock(milliseconds: u64) -> String {
    let seconds = milliseconds / 1000;
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, minutes, seconds) => format!("{minutes}:{seconds:02}"),
        (hours, minutes, seconds) => format!("{hours}:{minutes:02}:{seconds:02}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chapters_are_turns_and_decisions_and_each_shows_before_its_answer() {
        let markers = [
            (1000, MarkerKind::Turn, "Fix it"),
            (1000, MarkerKind::State, "working"),
            (5000, MarkerKind::State, "needs_you (permission)"),
            (5010, MarkerKind::Decision, "Run make"),
            (5200, MarkerKind::Answer, "allow, by al"),
            (9000, MarkerKind::State, "needs_you (question)"),
        ];
        let markers = markers.map(|(at, kind, text)| Marker { at, kind, text: text.to_owned() }).into();
        let all = chapters(&Outline { id: 1, length: 9100, markers });
        let seen: Vec<_> = all.iter().map(|each| (each.at, &*each.title, each.outcome.as_deref())).collect();
        assert_eq!(
            seen,
            [
                (1400, "Fix it", None),
                (5199, "Run make", Some("allow, by al")),
                (9100, "needs you (question)", None)
            ]
        );
        assert_eq!((next(&all, 1400), next(&all, 9100)), (Some(5199), None));
        assert_eq!([false, true].map(|is_playing| previous(&all, 5300, is_playing)), [5199, 1400]);
        assert_eq!([clock(7000), clock(3_847_000)], ["0:07", "1:04:07"]);
    }
}

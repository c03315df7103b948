//! An agent's states over time, as a strip of colour.

use overpane_shared::agent::AgentState;
use yew::prelude::*;

/// Each span is a state with its start and its end. A wait is taller than the rest, and stays visible
/// however short it is.
pub fn band(spans: impl Iterator<Item = (AgentState, u64, u64)>, from: u64, to: u64) -> Html {
    let scale = 1000.0 / to.saturating_sub(from).max(1) as f64;
    let mut spans: Vec<_> = spans.filter(|(state, ..)| *state != AgentState::Exited).collect();
    let waits = |state: AgentState| matches!(state, AgentState::NeedsYou | AgentState::Blocked);
    spans.sort_by_key(|(state, ..)| waits(*state));
    let rect = |(state, start, end): (AgentState, u64, u64)| {
        let (y, height, least) = if waits(state) { ("0", "10", 2.0) } else { ("2", "6", 0.0) };
        let x = start.saturating_sub(from) as f64 * scale;
        let width = (end.saturating_sub(start) as f64 * scale).max(least);
        html! { <rect class={state.as_str()} x={format!("{x:.1}")} width={format!("{width:.1}")} {y} {height} /> }
    };
    html! {
        <svg class="band" viewBox="0 0 1000 10" preserveAspectRatio="none" aria-hidden="true">
            {for spans.into_iter().map(rect)}
        </svg>
    }
}

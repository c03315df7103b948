//! How states, times and counts are put to a person.

use overpane_shared::agent::{Agent, AgentState};
use overpane_shared::inbox::Kind;

pub fn state(state: AgentState) -> &'static str {
    if state == AgentState::NeedsYou { "needs you" } else { state.as_str() }
}

pub fn state_and_reason(of: AgentState, reason: Option<&str>) -> String {
    if reason == Some(Agent::QUIET) {
        return "gone quiet (a guess)".to_owned();
    }
    let word = state(of);
    reason.map_or_else(|| word.to_owned(), |reason| format!("{word}: {}", reason.replace('_', " ")))
}

/// The one text that says most about an agent in its state, besides its tool.
pub fn gist(agent: &Agent) -> Option<&str> {
    let activity = &agent.activity;
    let names_tool = |text: &str| {
        activity
            .tool
            .as_ref()
            .is_some_and(|tool| text.starts_with(&tool.name) && text.ends_with(&tool.argument))
    };
    let message = activity.message.as_deref().filter(|text| !names_tool(text));
    let first = match agent.state {
        AgentState::NeedsYou | AgentState::Blocked | AgentState::Failed => message,
        AgentState::Done => activity.answer.as_deref().or(message),
        AgentState::Exited if agent.one_shot => activity.answer.as_deref().or(message),
        AgentState::Working => None,
        _ => return None,
    };
    first.or(activity.prompt.as_deref()).or(message)
}

/// A span of milliseconds in its largest unit, and how long until that reads differently.
pub fn elapsed(span: u64) -> (String, u64) {
    let units = [(86_400_000, "d"), (3_600_000, "h"), (60_000, "min")];
    let (unit, name) = units.into_iter().find(|(unit, _)| span >= *unit).unwrap_or((1000, "s"));
    (format!("{} {name}", span / unit), unit - span % unit)
}

/// The counts come first, since a tab shows only the start.
pub fn title(counts: &[(Kind, usize)], place: Option<&str>) -> String {
    let shape = |reason: &Kind| match reason {
        Kind::NeedsYou => '◆',
        Kind::Stopped => '✕',
        Kind::Finished => '✓',
    };
    let counts: String = counts.iter().map(|(reason, count)| format!("{}{count} ", shape(reason))).collect();
    counts + &place.map_or_else(|| "overpane".to_owned(), |place| format!("{place} · overpane"))
}

/// The tab's icon as SVG: the most pressing count in its colour.
pub fn icon(counts: &[(Kind, usize)]) -> Option<String> {
    let (reason, count) = counts.first()?;
    let (color, radius) = match reason {
        Kind::NeedsYou => ("#f5b041", 3),
        Kind::Stopped => ("#f2706b", 9),
        Kind::Finished => ("#4cc38a", 16),
    };
    let count = if *count > 9 { "9+".to_owned() } else { count.to_string() };
    Some(format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 32 32'>\
         <rect width='32' height='32' rx='{radius}' fill='{color}'/>\
         <text x='16' y='24' text-anchor='middle' font-family='sans-serif' font-size='22' font-weight='bold' \
         fill='#0e1116'>{count}</text></svg>"
    ))
}

#[cfg(test)]
mod tests {
    use super::super::tests::agent;
    use super::*;

    #[test]
    fn a_time_is_redrawn_only_when_it_reads_differently() {
        let seen = [0, 59_900, 61_000, 3_600_000, 200_000_000].map(elapsed);
        let wanted =
            [("0 s", 1000), ("59 s", 100), ("1 min", 59_000), ("1 h", 3_600_000), ("2 d", 59_200_000)];
        assert_eq!(seen, wanted.map(|(text, wait)| (text.to_owned(), wait)));
    }

    #[test]
    fn the_title_and_the_icon_count_what_waits() {
        let counts = [(Kind::NeedsYou, 12), (Kind::Finished, 1)];
        assert_eq!(title(&counts, Some("api")), "◆12 ✓1 api · overpane");
        assert!(icon(&counts).unwrap().contains(">9+<"));
        assert_eq!((title(&[], None).as_str(), icon(&[])), ("overpane", None));
    }

    #[test]
    fn the_last_answer_is_not_passed_off_as_the_present_turns() {
        let mut agent = agent(AgentState::Working, 0);
        (agent.activity.prompt, agent.activity.answer) = (Some("new".into()), Some("old".into()));
        assert_eq!(gist(&agent), Some("new"));
        assert_eq!(gist(&Agent { state: AgentState::Done, ..agent }), Some("old"));
    }
}

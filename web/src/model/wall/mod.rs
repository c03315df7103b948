//! What the wall shows: which panes, in what order, and in what words.

pub mod excerpt;
pub mod grid;

use overpane_shared::agent::{Agent, AgentState};
use overpane_shared::api::Theme;
use overpane_shared::inbox::Kind;
use overpane_shared::pane::{Pane, Status};

use self::grid::{Grid, Room};
use super::attention::{agents, main_agent, words};

/// How the wall looks, from its address. What it may see is in its grant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub seconds_a_page: u32,
    pub theme: Option<Theme>,
    /// An agent's tile has its latest words in place of its screen.
    pub has_words: bool,
}

impl Options {
    pub fn of(query: &str) -> Self {
        let value = |name| query.trim_start_matches('?').split('&').find_map(|pair| pair.strip_prefix(name));
        let seconds = value("seconds=").and_then(|seconds| seconds.parse().ok());
        let theme = value("theme=").and_then(|theme| serde_json::from_value(theme.into()).ok());
        Self {
            seconds_a_page: seconds.unwrap_or(12).max(1),
            theme,
            has_words: value("show=") == Some("words"),
        }
    }
}

/// The agent that has waited longest for a person, be it a guest.
pub fn waiter(pane: &Pane) -> Option<&Agent> {
    agents(pane).filter(|agent| Kind::of(agent) == Some(Kind::NeedsYou)).min_by_key(|agent| &agent.since)
}

/// The agent whose state a tile bears.
pub fn face(pane: &Pane) -> Option<&Agent> {
    waiter(pane).or(main_agent(pane))
}

/// What a waiting pane asks, as far as is known.
pub fn question(pane: &Pane) -> Option<String> {
    let agent = waiter(pane)?;
    let card = pane.decisions.first().map(|decision| decision.card.summary.clone());
    let reason = || agent.reason.as_ref().map(|reason| reason.replace('_', " "));
    card.or_else(|| agent.activity.message.clone()).or_else(reason)
}

/// What its agent has said last, or else what it was asked.
pub fn latest_words(pane: &Pane) -> Option<&str> {
    let activity = &main_agent(pane)?.activity;
    [&activity.latest_words, &activity.answer, &activity.prompt].into_iter().find_map(Option::as_deref)
}

/// What a failed agent gave as the cause.
pub fn failure(pane: &Pane) -> Option<String> {
    face(pane).filter(|agent| agent.state == AgentState::Failed)?.activity.message.clone()
}

/// Such as `2 need you`, for each state worth a count. Nobody marks anything seen on a wall, so that plays no part.
pub fn counts(panes: &[Pane]) -> Vec<(AgentState, String)> {
    use AgentState::{Blocked, Done, Failed, NeedsYou, Ready, Working};
    let count = |state| {
        let count = panes.iter().filter_map(face).filter(|agent| agent.state == state).count();
        let word = if state == NeedsYou && count > 1 { "need you" } else { words::state(state) };
        (count > 0).then(|| (state, format!("{count} {word}")))
    };
    [NeedsYou, Blocked, Working, Done, Failed, Ready].into_iter().filter_map(count).collect()
}

#[derive(Debug)]
pub struct Page<'a> {
    pub grid: Grid,
    /// Those that wait, longest first, and then this page's share of the others.
    pub panes: Vec<&'a Pane>,
    /// Pages are numbered from 0.
    pub number: usize,
    pub of: usize,
}

impl<'a> Page<'a> {
    /// A number past the last page gives the first.
    pub fn new(panes: &'a [Pane], room: Room, number: usize) -> Self {
        let (mut shown, mut others): (Vec<_>, Vec<_>) = panes.iter().partition(|pane| waiter(pane).is_some());
        shown.sort_by_key(|pane| (waiter(pane).map(|agent| &agent.since), pane.id));
        // By no other state, so that a tile stays where people last saw it.
        let has_failed = |pane: &Pane| face(pane).is_some_and(|agent| agent.state == AgentState::Failed);
        others.sort_by_key(|pane| (!has_failed(pane), pane.status != Status::Running, pane.id));
        if room.is_list {
            let grid = Grid { cols: 1, rows: panes.len(), large: 0, per_page: others.len() };
            shown.extend(others);
            return Self { grid, panes: shown, number: 0, of: 1 };
        }
        let grid = Grid::plan(room, shown.len(), others.len());
        let of = grid.pages(others.len());
        let number = if number < of { number } else { 0 };
        shown.extend(others.into_iter().skip(number * grid.per_page).take(grid.per_page));
        Self { grid, panes: shown, number, of }
    }
}

#[cfg(test)]
mod tests {
    use AgentState::{Blocked, Done, NeedsYou, Working};

    use super::super::attention::tests::{agent, held};
    use super::*;

    #[test]
    fn those_that_wait_lead_every_page_longest_first() {
        let mut panes: Vec<Pane> = (1..=12).map(|id| held(id, agent(Working, 0))).collect();
        panes[0].status = Status::Exited;
        panes[3].agent = Some(agent(NeedsYou, 9));
        panes[7].guests.push(agent(Blocked, 2));
        let room = Room { width: 68.0, height: 33.0, screens: true, is_list: false };
        let ids =
            |number| Page::new(&panes, room, number).panes.iter().map(|pane| pane.id.0).collect::<Vec<_>>();
        assert_eq!(
            [ids(0), ids(1), ids(2)],
            [&[8, 4, 2, 3, 5, 6][..], &[8, 4, 7, 9, 10, 11], &[8, 4, 12, 1]]
        );
        assert_eq!(ids(3), ids(0));
    }

    #[test]
    fn only_running_panes_are_counted_and_each_once() {
        let mut panes = [NeedsYou, Working, Done, Working].map(|state| held(1, agent(state, 0)));
        panes[1].guests.push(agent(NeedsYou, 0));
        panes[3].status = Status::Dormant;
        assert_eq!(counts(&panes), [(NeedsYou, "2 need you".to_owned()), (Done, "1 done".to_owned())]);
    }

    #[test]
    fn an_address_that_makes_no_sense_gives_the_defaults() {
        assert_eq!(
            Options::of("?theme=dark&seconds=0"),
            Options { seconds_a_page: 1, theme: Some(Theme::Dark), has_words: false }
        );
        assert_eq!(Options::of("?theme=pink&seconds=-3"), Options::of(""));
    }
}

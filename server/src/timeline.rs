//! Turns the event log into each agent's time at work, waiting for a person and idle. No I/O and no clock.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use overpane_base::clock;
use overpane_shared::agent::AgentState;
use overpane_shared::pane::{Event, Happening, Pane, PaneId};
use overpane_shared::timeline::{Lane, Span, Timeline, Totals};

use crate::panes::ENDED_UNSEEN;

/// The end of a span that goes on.
const OPEN: u64 = u64::MAX;

struct Track {
    kind: String,
    entry: u64,
    spans: Vec<Span>,
}

/// The agents that one pane has held.
#[derive(Default)]
struct Tracks {
    name: Option<String>,
    all: Vec<Track>,
    /// The tracks whose agents have ended since the pane's last other event.
    just_ended: Vec<usize>,
}

impl Track {
    fn open(&mut self) -> Option<&mut Span> {
        self.spans.last_mut().filter(|span| span.to == OPEN)
    }

    fn enter(&mut self, state: AgentState, at: u64) {
        // A clock may be set back.
        let at =
            at.max(self.spans.last().map_or(0, |last| if last.to == OPEN { last.from } else { last.to }));
        match self.open() {
            Some(span) if span.state == state => return,
            Some(span) => span.to = at,
            None => {}
        }
        self.spans.extend((state != AgentState::Exited).then_some(Span { state, from: at, to: OPEN }));
    }
}

impl Tracks {
    fn enter(&mut self, kind: &str, entry: u64, state: AgentState, at: u64) {
        let own = self.all.iter_mut().position(|track| track.entry == entry && track.open().is_some());
        let ended = || self.all.iter_mut().position(|track| track.kind == kind && track.open().is_none());
        let index = own.or_else(ended).unwrap_or(self.all.len());
        if index == self.all.len() {
            self.all.push(Track { kind: String::new(), entry, spans: Vec::new() });
        }
        let track = &mut self.all[index];
        (track.kind, track.entry) = (kind.to_owned(), entry);
        track.enter(state, at);
        match state {
            AgentState::Exited => self.just_ended.extend(own),
            _ => self.just_ended.clear(),
        }
    }

    fn hear(&mut self, what: &Happening, at: u64) {
        match what {
            Happening::State { kind, entry, state, .. } => return self.enter(kind, *entry, *state, at),
            Happening::Launched { name, .. } | Happening::Renamed { name } => self.name = Some(name.clone()),
            // Nobody knows when they ended, so a night with the machine off counts as nothing.
            Happening::Dormant { reason } if reason == ENDED_UNSEEN => {
                for &index in &self.just_ended {
                    self.all[index]
                        .spans
                        .last_mut()
                        .into_iter()
                        .for_each(|last| last.state = AgentState::Unknown);
                }
            }
            Happening::Exited { .. } | Happening::Removed => {
                self.all.iter_mut().for_each(|track| track.enter(AgentState::Exited, at));
            }
            _ => {}
        }
        self.just_ended.clear();
    }
}

/// `events` are oldest first, and begin before `from` if the log does. `panes` are those that there are at `to`.
pub fn build(events: &[Event], panes: &[Pane], from: u64, to: u64) -> Timeline {
    let mut tracks = BTreeMap::<PaneId, Tracks>::new();
    let mut lost_since = BTreeMap::new();
    for (event, at) in events.iter().filter_map(|event| Some((event, clock::parse(&event.at)?))) {
        match (&event.what, event.pane) {
            (Happening::Host { name, reachable: true, .. }, _) => _ = lost_since.remove(name),
            (Happening::Host { name, .. }, _) => _ = lost_since.entry(name).or_insert(at),
            (what, Some(pane)) => tracks.entry(pane).or_default().hear(what, at),
            (_, None) => {}
        }
    }
    for pane in panes {
        let tracks = tracks.entry(pane.id).or_default();
        tracks.name = Some(pane.name.clone());
        // The last change of a quiet agent may have left the log.
        for agent in pane.agent.iter().chain(&pane.guests) {
            if tracks.all.iter().all(|track| track.entry != agent.entry) {
                tracks.enter(&agent.kind, agent.entry, agent.state, clock::parse(&agent.since).unwrap_or(to));
            }
            // Its host's events fill this in when the link is back.
            if let Some(&at) = lost_since.get(&pane.host).filter(|_| agent.state != AgentState::Exited) {
                tracks.enter(&agent.kind, agent.entry, AgentState::Unknown, at);
            }
        }
    }

    let mut timeline = Timeline { from, to, ..Timeline::default() };
    for (pane, Tracks { name, all, .. }) in tracks {
        for Track { kind, mut spans, .. } in all {
            spans.iter_mut().for_each(|span| (span.from, span.to) = (span.from.max(from), span.to.min(to)));
            spans.retain(|span| span.from < span.to);
            let mut total = Totals::default();
            for span in &spans {
                total.add(*span);
                timeline.total.add(*span);
            }
            let name = name.clone().unwrap_or_else(|| pane.to_string());
            timeline.lanes.extend((!spans.is_empty()).then_some(Lane { pane, name, kind, total, spans }));
        }
    }
    timeline.lanes.sort_by_key(|lane| Reverse((lane.total.waiting, lane.total.working)));
    timeline
}

#[cfg(test)]
mod tests {
    use overpane_shared::agent::Agent;
    use overpane_shared::agent::AgentState::{Blocked, Done, Exited, NeedsYou, Ready, Unknown, Working};

    use super::*;

    fn event(pane: u32, at: u64, what: Happening) -> Event {
        Event { cursor: String::new(), at: clock::text(at), pane: Some(PaneId(pane)), what }
    }

    fn state(pane: u32, entry: u64, at: u64, state: AgentState) -> Event {
        let (kind, source) = ("claude".to_owned(), String::new());
        event(pane, at, Happening::State { kind, entry, guest: false, state, reason: None, source })
    }

    fn spans(lane: &Lane) -> Vec<(AgentState, u64, u64)> {
        lane.spans.iter().map(|span| (span.state, span.from, span.to)).collect()
    }

    #[test]
    fn time_is_cut_to_the_window_and_the_longest_waiter_comes_first() {
        let events = [
            state(1, 1, 10, Ready),
            state(1, 1, 50, Working),
            event(2, 60, Happening::Renamed { name: "gone".into() }),
            state(2, 1, 110, Blocked),
            state(1, 1, 120, NeedsYou),
            state(1, 1, 125, NeedsYou),
            state(1, 1, 130, Done),
            state(2, 1, 140, Working),
            state(2, 1, 150, NeedsYou),
            event(2, 160, Happening::Removed),
        ];
        let Timeline { lanes, total, .. } = build(&events, &[], 100, 200);
        assert_eq!(lanes.iter().map(|lane| &*lane.name).collect::<Vec<_>>(), ["gone", "p1"]);
        assert_eq!(spans(&lanes[1]), [(Working, 100, 120), (NeedsYou, 120, 130), (Done, 130, 200)]);
        assert_eq!(total, Totals { working: 30, waiting: 50, idle: 70, waits: 3, longest_wait: 30 });
    }

    #[test]
    fn a_reboot_counts_as_nothing_and_a_resumed_agent_keeps_its_lane_beside_a_guest() {
        let events = [
            state(1, 1, 10, Working),
            state(1, 1, 20, NeedsYou),
            state(1, 1, 80, Exited),
            event(1, 80, Happening::Dormant { reason: ENDED_UNSEEN.into() }),
            state(1, 2, 90, Ready),
            state(1, 3, 95, Working),
        ];
        let Timeline { lanes, total, .. } = build(&events, &[], 0, 100);
        assert_eq!(spans(&lanes[0]), [(Working, 10, 20), (Unknown, 20, 80), (Ready, 90, 100)]);
        assert_eq!((spans(&lanes[1]), total.waiting), (vec![(Working, 95, 100)], 0));
    }

    #[test]
    fn an_agent_that_the_log_has_forgotten_still_shows() {
        let agent = Agent { state: NeedsYou, since: clock::text(40), ..Agent::default() };
        let timeline = build(&[], &[Pane { agent: Some(agent), ..Pane::default() }], 0, 100);
        assert_eq!(spans(&timeline.lanes[0]), [(NeedsYou, 40, 100)]);
    }

    #[test]
    fn time_is_not_counted_while_a_host_is_unreachable() {
        let link = |at, reachable| Event {
            pane: None,
            ..event(0, at, Happening::Host { name: "far".into(), reachable, reason: None })
        };
        let events =
            [state(1, 0, 10, Working), link(20, false), link(30, true), link(60, false), link(70, false)];
        let agent = Some(Agent { state: Working, ..Agent::default() });
        let timeline =
            build(&events, &[Pane { id: PaneId(1), host: "far".into(), agent, ..Pane::default() }], 0, 100);
        assert_eq!(spans(&timeline.lanes[0]), [(Working, 10, 60), (Unknown, 60, 100)]);
    }
}

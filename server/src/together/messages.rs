//! Signs what one agent says to another, and counts it.

use overpane_shared::pane::PaneId;
use serde::{Deserialize, Serialize};

/// After this long with no message, two agents start from nothing.
const QUIET_MS: u64 = 3600 * 1000;

/// The heading comes first, so that no message is taken for a slash command or a shell escape. It has no `@`,
/// after which agents look for a file to attach.
pub fn signed(text: &str, from: PaneId, name: &str, is_awaited: bool) -> String {
    let reply = match is_awaited {
        true => "It can read your answer when your turn ends.".to_owned(),
        false => format!("To reply, use the message tool of overpane, or run: overpane message {from} TEXT"),
    };
    let name = name.replace('@', " at ");
    format!("[From the agent {name:?} in pane {from}, not from a person. {reply}]\n{text}")
}

/// How many messages each pair of agents has exchanged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MessageCounts(Vec<Pair>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Pair {
    /// The lower id first.
    panes: [PaneId; 2],
    count: u32,
    last_at: u64,
    last_request: Option<String>,
}

impl MessageCounts {
    /// `None` at the limit. Otherwise whether it counted, which a retry does not.
    pub fn add(
        &mut self,
        mut panes: [PaneId; 2],
        request: Option<&str>,
        most: u32,
        now: u64,
    ) -> Option<bool> {
        panes.sort();
        self.0.retain(|pair| now < pair.last_at + QUIET_MS);
        let at = self.0.iter().position(|pair| pair.panes == panes).unwrap_or_else(|| {
            self.0.push(Pair { panes, count: 0, last_at: now, last_request: None });
            self.0.len() - 1
        });
        let pair = &mut self.0[at];
        if request.is_some() && pair.last_request.as_deref() == request {
            return Some(false);
        }
        (pair.count < most).then(|| {
            (pair.count, pair.last_at, pair.last_request) = (pair.count + 1, now, request.map(str::to_owned));
            true
        })
    }

    /// For a message that was refused after all.
    pub fn take_back(&mut self, mut panes: [PaneId; 2]) {
        panes.sort();
        if let Some(pair) = self.0.iter_mut().find(|pair| pair.panes == panes) {
            (pair.count, pair.last_request) = (pair.count.saturating_sub(1), None);
        }
    }

    /// A person has stepped in.
    pub fn reset(&mut self, pane: PaneId) {
        self.0.retain(|pair| !pair.panes.contains(&pane));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_is_counted_in_both_directions_until_it_has_been_quiet_for_an_hour() {
        let mut counts = MessageCounts::default();
        let mut add = |from, to, request, now| counts.add([PaneId(from), PaneId(to)], request, 2, now);
        assert_eq!([add(1, 2, None, 0), add(2, 1, Some("a"), QUIET_MS - 1)], [Some(true); 2]);
        assert_eq!([add(2, 1, Some("a"), QUIET_MS), add(1, 2, None, QUIET_MS)], [Some(false), None]);
        assert_eq!([add(1, 3, None, QUIET_MS), add(1, 2, None, 2 * QUIET_MS)], [Some(true); 2]);
    }

    #[test]
    fn the_retry_of_a_refused_message_counts() {
        let (mut counts, pair) = (MessageCounts::default(), [PaneId(1), PaneId(2)]);
        counts.add(pair, Some("a"), 1, 0);
        counts.take_back(pair);
        assert_eq!([counts.add(pair, Some("a"), 1, 0), counts.add(pair, None, 1, 0)], [Some(true), None]);
    }
}

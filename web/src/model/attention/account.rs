//! What the inbox says of a stop and of finished turns, and what it offers for each.

use overpane_shared::inbox::{Cause, Item, Work};
use overpane_shared::pane::{Pane, Status};
use overpane_shared::prompt::Takes;
use overpane_shared::review::counted;
use overpane_shared::usage::{Dollars, Usage, short_count};

use crate::model::desk::commands::PaneCommand;

/// Writes a time of the API as the person reads a clock.
pub type Clock = fn(&str) -> String;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// With its label.
    Now(&'static str),
    /// With the time at which the limit ends.
    AtReset(String),
    HandOver,
    /// Only its terminal can mend it.
    Look,
}

/// The first is the one to take. A limit is still on if it ends after `now`, which is a time of the API.
pub fn remedies(item: &Item, pane: &Pane, now: &str) -> Vec<Remedy> {
    let Some(cause) = item.cause.filter(|_| item.entry.is_none()) else { return Vec::new() };
    let is_failure = matches!(cause, Cause::Failed | Cause::RateLimit);
    let is_deaf =
        pane.status == Status::Running && pane.readiness.takes == Takes::Nothing && cause == Cause::Failed;
    let at_once = match cause.remedy() {
        _ if cause.is_check() && pane.agent.is_none() => Remedy::Look,
        _ if cause.is_check() && pane.status != Status::Running => Remedy::Now("Resume"),
        Some(label) if !is_deaf => Remedy::Now(label),
        _ => Remedy::Look,
    };
    let until = item.until.clone().filter(|until| until.as_str() > now && item.continues_at.is_none());
    let hand_over = (is_failure && PaneCommand::HandOver.suits(pane)).then_some(Remedy::HandOver);
    until.map(Remedy::AtReset).into_iter().chain([at_once]).chain(hand_over).collect()
}

/// Such as `usage limit until 08:00`.
pub fn cause(item: &Item, clock: Clock) -> String {
    let until = item.until.as_deref().map(|until| format!(" until {}", clock(until)));
    item.cause.map_or("", Cause::words).to_owned() + &until.unwrap_or_default()
}

/// Such as `2 prompts wait · it continues at 08:00`.
pub fn outlook(item: &Item, clock: Clock) -> Option<String> {
    let queued = match item.queued {
        0 => None,
        1 => Some("1 prompt waits".to_owned()),
        count => Some(format!("{count} prompts wait")),
    };
    let continues = item.continues_at.as_deref().map(|at| format!("Continues at {}", clock(at)));
    let parts: Vec<String> = continues.into_iter().chain(queued).collect();
    (!parts.is_empty()).then(|| parts.join(" · "))
}

/// Such as `3 turns · $0.21 · ended`.
pub fn turns(pane: &Pane, work: Option<&Work>) -> String {
    let count = counted(pane.finished.as_ref().map_or(1, |finished| finished.turns.len()), "turn");
    let cost = work.and_then(|work| work.usage).map(|usage| cost(&usage));
    let ended = (pane.status != Status::Running).then(|| "ended".to_owned());
    [Some(count), cost, ended].into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// Such as `Since 23:10 · 14 turns · $6.40`, of all that has finished unseen.
pub fn summary<'a>(
    panes: impl Iterator<Item = &'a Pane>,
    works: impl Iterator<Item = &'a Work>,
    clock: Clock,
) -> Option<String> {
    let turns: Vec<_> = panes.flat_map(|pane| &pane.finished).flat_map(|finished| &finished.turns).collect();
    let since = clock(turns.iter().map(|turn| &turn.began_at).min()?);
    let total = works.filter_map(|work| work.usage).reduce(|mut total, usage| {
        total += usage;
        total
    });
    let total = total.map(|total| format!(" · {}", cost(&total))).unwrap_or_default();
    Some(format!("Since {since} · {}{total}", counted(turns.len(), "turn")))
}

/// Tokens stand in where no price is known.
fn cost(usage: &Usage) -> String {
    let is_priced = usage.known_cost_usd > Dollars::default();
    if is_priced { usage.cost() } else { format!("{} tokens", short_count(usage.tokens())) }
}

#[cfg(test)]
mod tests {
    use overpane_shared::agent::AgentState::Failed;
    use overpane_shared::inbox::Stop;

    use super::super::tests::{agent, finished, held, stop};
    use super::*;

    const RESET: &str = "2026-01-01T08:00:00.000Z";

    fn clock(at: &str) -> String {
        at[11..16].to_owned()
    }

    fn limited(state: overpane_shared::agent::AgentState, continues_at: Option<&str>) -> (Item, Pane) {
        let (until, continues_at) = (Some(RESET.into()), continues_at.map(str::to_owned));
        let stop = Some(Stop { until, continues_at, ..stop(Cause::RateLimit, 1) });
        let pane = Pane { stop, ..held(1, agent(state, 1)) };
        (Item::all_of(&pane).remove(0), pane)
    }

    #[test]
    fn a_limit_offers_its_end_only_while_that_is_ahead_and_nothing_continues() {
        let offers = |(item, pane): (Item, Pane), now| remedies(&item, &pane, now);
        let (retry, at_reset) = (Remedy::Now("Retry"), Remedy::AtReset(RESET.into()));
        assert_eq!(
            offers(limited(Failed, None), "2026-01-01T07"),
            [at_reset, retry.clone(), Remedy::HandOver]
        );
        assert_eq!(offers(limited(Failed, None), "2026-01-01T09"), [retry.clone(), Remedy::HandOver]);
        assert_eq!(offers(limited(Failed, Some(RESET)), "2026-01-01T07"), [retry, Remedy::HandOver]);
    }

    #[test]
    fn a_stop_and_a_night_are_put_in_a_line_each() {
        let (item, pane) = limited(Failed, Some(RESET));
        assert_eq!(cause(&item, clock), "usage limit until 08:00");
        assert_eq!(
            outlook(&Item { queued: 2, ..item }, clock).unwrap(),
            "Continues at 08:00 · 2 prompts wait"
        );
        let panes = [&[4, 5][..], &[3]].map(|ends| Pane { finished: Some(finished(ends)), ..pane.clone() });
        assert_eq!(summary(panes.iter(), [].iter(), clock).unwrap(), "Since 00:00 · 3 turns");
        assert_eq!(summary([pane].iter(), [].iter(), clock), None);
    }
}

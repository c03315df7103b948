//! The open decisions through races, lost replies and cards that come and go.

use overpane_shared::decision::Card;

use super::*;
use crate::model::desk::tests::pane;

/// One pane with these decisions. An id is also its time.
fn asking(ids: &[&str]) -> [Pane; 1] {
    let card = Card { choices: vec![Choice::Allow, Choice::Deny], takes_message: true, ..Card::default() };
    let decision = |id: &&str| Decision {
        id: id.to_string(),
        pane: PaneId(1),
        since: id.to_string(),
        card: card.clone(),
    };
    [Pane { decisions: ids.iter().map(decision).collect(), ..pane(1, "a") }]
}

fn decisions(ids: &[&str]) -> OpenDecisions {
    let mut decisions = OpenDecisions::default();
    decisions.follow(&asking(ids));
    decisions
}

fn ids(decisions: &OpenDecisions) -> Vec<&str> {
    decisions.list().map(|(_, slot)| slot.decision.id.as_str()).collect()
}

fn top(decisions: &OpenDecisions) -> &Slot {
    decisions.top(PaneId(1)).unwrap().0
}

fn linger(decisions: &mut OpenDecisions, in_list: bool) {
    decisions.ripen(in_list);
    decisions.sweep(in_list);
}

fn denied_by(by: &str, id: &str) -> Happening {
    let (id, by, summary) = (id.to_owned(), by.to_owned(), String::new());
    Happening::Answered { id, summary, by, choice: Choice::Deny, message: None }
}

#[test]
fn a_new_card_waits_until_the_answered_one_has_lingered() {
    let mut decisions = decisions(&["b"]);
    decisions.answer("b", Choice::Allow, "r".into()).unwrap();
    decisions.follow(&asking(&["a"]));
    linger(&mut decisions, false);
    assert_eq!((ids(&decisions), top(&decisions).outcome()), (vec!["b", "a"], None));
    decisions.settle("b", Ok(Answered { id: "b".into(), choice: Choice::Allow, by: "owner".into() }));
    decisions.hear(&denied_by("owner", "b"));
    decisions.sweep(false);
    assert_eq!(top(&decisions).outcome(), Some("You allowed it."));
    linger(&mut decisions, false);
    assert_eq!(ids(&decisions), ["a"]);
}

#[test]
fn in_a_list_a_closed_card_holds_its_place_while_an_open_one_is_below() {
    let mut decisions = decisions(&["a", "b", "c"]);
    let position =
        |decisions: &OpenDecisions| decisions.list().find(|(_, slot)| slot.decision.id == "b").unwrap().0;
    let before = position(&decisions);
    decisions.follow(&asking(&["b"]));
    linger(&mut decisions, true);
    assert_eq!((ids(&decisions), position(&decisions)), (vec!["a", "b"], before));
    decisions.dismiss(None);
    assert_eq!(ids(&decisions), ["b"]);
    assert_ne!(position(&decisions), before);
}

#[test]
fn a_card_that_changes_counts_as_moving_those_below_it() {
    let (mut decisions, mut panes) = (decisions(&["a", "b", "c"]), asking(&["a", "b", "c"]));
    panes[0].decisions[1].card.summary = "more exact".into();
    decisions.follow(&panes);
    assert_eq!(decisions.list().map(|(position, _)| position).collect::<Vec<_>>(), [(0, 0), (1, 1), (2, 1)]);
}

#[test]
fn the_loser_of_a_race_is_told_who_won_until_they_dismiss_it() {
    let mut clicked = decisions(&["a"]);
    clicked.answer("a", Choice::Allow, "r".into()).unwrap();
    let mut typing = decisions(&["a"]);
    typing.edit("a", Edit::Message("not th".into()));
    for decisions in [&mut clicked, &mut typing] {
        decisions.follow(&asking(&[]));
        decisions.hear(&denied_by("reviewer", "a"));
    }
    clicked.settle("a", Err(RequestFailure::Refused("reviewer came first".into())));
    for decisions in [&mut clicked, &mut typing] {
        linger(decisions, false);
        assert_eq!(top(decisions).outcome(), Some("reviewer denied it."));
        assert_eq!(decisions.answer("a", Choice::Allow, "late".into()), None);
        decisions.dismiss(Some("a"));
        assert_eq!(ids(decisions), [""; 0]);
    }
}

#[test]
fn only_the_same_answer_after_a_lost_reply_keeps_its_id() {
    let mut decisions = decisions(&["a"]);
    let mut attempt = |choice, fresh: &str, miss| {
        let id = decisions.answer("a", choice, fresh.into()).unwrap().request_id.unwrap();
        assert_eq!(decisions.answer("a", choice, "a double click".into()), None);
        decisions.settle("a", Err(miss));
        id
    };
    assert_eq!(attempt(Choice::Allow, "1", RequestFailure::Lost), "1");
    assert_eq!(attempt(Choice::Allow, "2", RequestFailure::Lost), "1");
    assert_eq!(attempt(Choice::Deny, "3", RequestFailure::Refused(String::new())), "3");
    assert_eq!(attempt(Choice::Deny, "4", RequestFailure::Lost), "4");
}

#[test]
fn a_decision_that_is_listed_again_can_be_answered_again() {
    let mut decisions = decisions(&["a"]);
    decisions.follow(&asking(&[]));
    decisions.ripen(false);
    decisions.follow(&asking(&["a"]));
    decisions.sweep(false);
    assert!(decisions.answer("a", Choice::Allow, "r".into()).is_some());
    assert_eq!(decisions.open().count(), 1);
}

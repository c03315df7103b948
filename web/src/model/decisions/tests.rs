//! A deck through races, lost replies and cards that come and go.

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

fn deck(ids: &[&str]) -> Deck {
    let mut deck = Deck::default();
    deck.follow(&asking(ids));
    deck
}

fn ids(deck: &Deck) -> Vec<&str> {
    deck.list().map(|(_, slot)| slot.decision.id.as_str()).collect()
}

fn top(deck: &Deck) -> &Slot {
    deck.top(PaneId(1)).unwrap().0
}

fn linger(deck: &mut Deck, in_list: bool) {
    deck.ripen(in_list);
    deck.sweep(in_list);
}

fn denied_by(by: &str, id: &str) -> Happening {
    let (id, by, summary) = (id.to_owned(), by.to_owned(), String::new());
    Happening::Answered { id, summary, by, choice: Choice::Deny, message: None }
}

#[test]
fn a_new_card_waits_until_the_answered_one_has_lingered() {
    let mut deck = deck(&["b"]);
    deck.answer("b", Choice::Allow, "r".into()).unwrap();
    deck.follow(&asking(&["a"]));
    linger(&mut deck, false);
    assert_eq!((ids(&deck), top(&deck).outcome()), (vec!["b", "a"], None));
    deck.settle("b", Ok(Answered { id: "b".into(), choice: Choice::Allow, by: "owner".into() }));
    deck.hear(&denied_by("owner", "b"));
    deck.sweep(false);
    assert_eq!(top(&deck).outcome(), Some("You allowed it."));
    linger(&mut deck, false);
    assert_eq!(ids(&deck), ["a"]);
}

#[test]
fn in_a_list_a_closed_card_holds_its_place_while_an_open_one_is_below() {
    let mut deck = deck(&["a", "b", "c"]);
    let position = |deck: &Deck| deck.list().find(|(_, slot)| slot.decision.id == "b").unwrap().0;
    let before = position(&deck);
    deck.follow(&asking(&["b"]));
    linger(&mut deck, true);
    assert_eq!((ids(&deck), position(&deck)), (vec!["a", "b"], before));
    deck.dismiss(None);
    assert_eq!(ids(&deck), ["b"]);
    assert_ne!(position(&deck), before);
}

#[test]
fn a_card_that_changes_counts_as_moving_those_below_it() {
    let (mut deck, mut panes) = (deck(&["a", "b", "c"]), asking(&["a", "b", "c"]));
    panes[0].decisions[1].card.summary = "more exact".into();
    deck.follow(&panes);
    assert_eq!(deck.list().map(|(position, _)| position).collect::<Vec<_>>(), [(0, 0), (1, 1), (2, 1)]);
}

#[test]
fn the_loser_of_a_race_is_told_who_won_until_they_dismiss_it() {
    let mut clicked = deck(&["a"]);
    clicked.answer("a", Choice::Allow, "r".into()).unwrap();
    let mut typing = deck(&["a"]);
    typing.edit("a", Edit::Message("not th".into()));
    for deck in [&mut clicked, &mut typing] {
        deck.follow(&asking(&[]));
        deck.hear(&denied_by("reviewer", "a"));
    }
    clicked.settle("a", Err(Miss::Refused("reviewer came first".into())));
    for deck in [&mut clicked, &mut typing] {
        linger(deck, false);
        assert_eq!(top(deck).outcome(), Some("reviewer denied it."));
        assert_eq!(deck.answer("a", Choice::Allow, "late".into()), None);
        deck.dismiss(Some("a"));
        assert_eq!(ids(deck), [""; 0]);
    }
}

#[test]
fn only_the_same_answer_after_a_lost_reply_keeps_its_id() {
    let mut deck = deck(&["a"]);
    let mut attempt = |choice, fresh: &str, miss| {
        let id = deck.answer("a", choice, fresh.into()).unwrap().request_id.unwrap();
        assert_eq!(deck.answer("a", choice, "a double click".into()), None);
        deck.settle("a", Err(miss));
        id
    };
    assert_eq!(attempt(Choice::Allow, "1", Miss::Lost), "1");
    assert_eq!(attempt(Choice::Allow, "2", Miss::Lost), "1");
    assert_eq!(attempt(Choice::Deny, "3", Miss::Refused(String::new())), "3");
    assert_eq!(attempt(Choice::Deny, "4", Miss::Lost), "4");
}

#[test]
fn a_decision_that_is_listed_again_can_be_answered_again() {
    let mut deck = deck(&["a"]);
    deck.follow(&asking(&[]));
    deck.ripen(false);
    deck.follow(&asking(&["a"]));
    deck.sweep(false);
    assert!(deck.answer("a", Choice::Allow, "r".into()).is_some());
    assert_eq!(deck.open().count(), 1);
}

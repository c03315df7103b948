//! A draft through refusals, lost replies and reloads.

use overpane_shared::prompt::Readiness;

use super::*;
use crate::model::desk::tests::pane;

const OWN: PaneId = PaneId(1);

/// p1 takes a prompt now, p2 later and p3 not at all.
fn panes() -> [Pane; 3] {
    [(1, Takes::Now), (2, Takes::Later), (3, Takes::Nothing)].map(|(id, takes)| Pane {
        readiness: Readiness { takes, reason: Some("it asks for a login".into()), steers: false },
        ..pane(id, "a")
    })
}

fn draft(text: &str) -> Draft {
    Draft { text: text.into(), ..Draft::new(OWN, None) }
}

fn send(draft: &mut Draft, id: &str) -> Vec<(String, bool)> {
    let requests = draft.send(&draft.text.clone(), &panes(), id);
    requests.into_iter().map(|(_, prompt)| (prompt.request_id.unwrap(), prompt.queue)).collect()
}

fn receipt(outcome: Delivery) -> Result<Receipt, RequestFailure> {
    Ok(Receipt { id: String::new(), pane: OWN, outcome, reason: None, answer: None, timed_out: false })
}

fn reloaded(draft: &Draft) -> Draft {
    let shelf = serde_json::to_string(&draft.keep()).unwrap();
    Draft::new(OWN, serde_json::from_str(&shelf).unwrap())
}

#[test]
fn a_refused_prompt_comes_back_before_what_was_typed_meanwhile() {
    let mut draft = draft("first, sec");
    assert_eq!(draft.send("first, ", &panes(), "a")[0].1.text, "first,");
    draft.text += "ond";
    assert_eq!(send(&mut draft, "too soon"), []);
    draft.settle(OWN, Err(RequestFailure::Refused("busy".into())));
    assert_eq!(draft.text, "first, \nsecond");
    assert_eq!(send(&mut draft, "b"), [("b-p1".into(), false)]);
    draft.settle(OWN, receipt(Delivery::Submitted));
    assert_eq!((draft.keep(), &draft.outcomes[0].1), (None, &Outcome::Sent));
}

#[test]
fn a_prompt_with_no_reply_keeps_its_id_across_a_reload_until_it_is_changed() {
    let mut draft = draft("go");
    send(&mut draft, "a");
    let mut draft = reloaded(&draft);
    assert_eq!((draft.text.as_str(), &draft.outcomes[0].1), ("go", &Outcome::Lost));
    assert_eq!(send(&mut draft, "b")[0].0, "a-p1");
    draft.settle(OWN, Err(RequestFailure::Lost));
    draft.text += " on";
    assert_eq!(send(&mut draft, "c")[0].0, "c-p1");
}

#[test]
fn a_prompt_for_several_is_offered_again_only_to_those_who_lack_it() {
    let mut draft = draft("go");
    [2, 3, 9].into_iter().for_each(|id| draft.target(PaneId(id), true));
    assert_eq!(
        send(&mut draft, "a"),
        [("a-p1".into(), false), ("a-p2".into(), true), ("a-p3".into(), false)]
    );
    draft.settle(PaneId(3), Err(RequestFailure::Refused("no".into())));
    draft.settle(PaneId(2), Err(RequestFailure::Lost));
    assert_eq!(draft.text, "");
    draft.settle(OWN, receipt(Delivery::Submitted));
    assert_eq!(send(&mut draft, "b"), [("a-p2".into(), true), ("b-p3".into(), false)]);
    [2, 3].into_iter().for_each(|id| draft.settle(PaneId(id), receipt(Delivery::Queued)));
    assert_eq!((draft.text.as_str(), draft.targets), ("", vec![OWN]));
}

#[test]
fn nothing_is_sent_empty_too_long_before_its_files_or_to_an_agent_that_takes_nothing() {
    let blocked = Draft { targets: vec![PaneId(3)], ..draft("go") };
    assert!(blocked.obstacle(&panes()).unwrap().contains("it asks for a login"));
    let mut waiting = Draft { uploads: vec!["a b.png".into()], ..draft("see") };
    for mut draft in [draft(" \n"), draft(&"x".repeat(MAX_PROMPT + 1)), blocked, waiting.clone()] {
        let before = draft.clone();
        assert_eq!((send(&mut draft, "a"), draft), (vec![], before));
    }
    waiting.attach("a b.png", Some("/up/a b.png"));
    assert_eq!((waiting.text.as_str(), waiting.obstacle(&panes())), ("see '/up/a b.png' ", None));
}

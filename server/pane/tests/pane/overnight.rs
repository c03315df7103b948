//! Work goes on, or says why it has stopped.

use overpane_base::clock;
use overpane_keeper::protocol::Signal;
use overpane_pane::{FailedCheck, Request};
use overpane_shared::agent::Seen;
use overpane_shared::inbox::Cause;
use overpane_shared::pane::Happening;
use overpane_shared::prompt::Prompt;

use crate::crashes::with_every_crash;
use crate::world::{Conditions, World, prompt};

const LIMIT: &str = "API Error: Request rejected (429)";
const CONTINUE: &str = "Continue where you stopped.";
const MINUTE: u64 = 60_000;

fn cause(world: &World) -> Option<Cause> {
    world.shown.stop.as_ref().map(|stop| stop.cause)
}

fn go_on(world: &mut World) {
    let request =
        |reply| Request::Continue { wish: Default::default(), is_resumed: false, by: "ada".into(), reply };
    world.call(request).unwrap();
}

/// Its first prompt has met a limit, and a second is queued.
fn meet_limit(world: &mut World, keeps_going: bool) {
    world.call(|reply| Request::KeepGoing(keeps_going, reply)).unwrap();
    world.agent.failure = Some(LIMIT);
    for text in ["one", "two"] {
        world.call(prompt(text, true)).unwrap();
    }
    world.until("the limit", |world| cause(world) == Some(Cause::RateLimit));
}

#[test]
fn a_limit_stops_the_queue_until_a_person_retries() {
    let mut world = World::new(Conditions::default());
    meet_limit(&mut world, false);
    world.pass(10_000);
    let effects = world.effects;
    world.pass(10 * MINUTE);
    assert_eq!(world.effects, effects, "it has not been idle");
    assert_eq!((cause(&world), world.agent.prompts.len()), (Some(Cause::RateLimit), 1));
    world.agent.failure = None;
    go_on(&mut world);
    world.until("the queue", |world| world.agent.prompts == ["one", CONTINUE, "two"]);
    assert_eq!(cause(&world), None);
}

#[test]
fn going_on_by_itself_is_spaced_out_and_bounded_and_then_says_so() {
    let mut world = World::new(Conditions::default());
    meet_limit(&mut world, true);
    for (minutes, tries) in [(1, 1), (1, 2), (5, 3), (15, 4), (30, 5), (60, 6), (120, 6)] {
        world.pass(minutes * MINUTE);
        assert_eq!(world.agent.prompts[1..], vec![CONTINUE; tries]);
    }
    let stop = world.shown.stop.clone().unwrap();
    assert!(stop.continues_at.is_none() && stop.message.unwrap().contains("not tried again"));
    assert_eq!(world.shown.queue.prompts.len(), 1);
}

#[test]
fn after_any_crash_a_limit_is_continued_once_or_the_inbox_says_why_not() {
    with_every_crash(|world| {
        world.call(|reply| Request::KeepGoing(true, reply)).unwrap();
        world.agent.failure = Some(LIMIT);
        for text in ["one", "two"] {
            world.call(prompt(text, true)).unwrap();
        }
        world.pass(2000);
        world.agent.failure = None;
        world.pass(20_000);
        let (taken, all) = (&world.agent.prompts, ["one", CONTINUE, "two"]);
        assert!(all.iter().all(|text| taken.iter().filter(|it| it == text).count() <= 1), "{taken:?}");
        assert!(world.shown.queue.prompts.is_empty() || cause(world).is_some(), "{:#?}", world.shown);
        assert!(*taken == all || world.has_crashed, "{taken:?}");
    });
}

#[test]
fn a_persons_draft_stalls_the_queue_with_one_alert_and_is_cleared_only_when_asked() {
    let mut world = World::new(Conditions::default());
    world.agent.receive("my own words".into(), world.now);
    world.pass(500);
    world.call(prompt("one", true)).unwrap();
    world.pass(10 * MINUTE);
    assert_eq!(cause(&world), Some(Cause::Draft));
    assert!(world.agent.text().contains("my own words") && world.agent.prompts.is_empty());
    assert_eq!(world.database.count(|event| matches!(event, Happening::Stopped { .. })), 1);

    go_on(&mut world);
    world.until("the prompt", |world| world.agent.prompts == ["one"]);
    let is_kept = |event: &Happening| matches!(event, Happening::DraftCleared { text, .. } if text.contains("my own words"));
    assert_eq!((world.database.count(is_kept), cause(&world)), (1, None));
}

#[test]
fn a_failed_check_alerts_once_and_comes_back_after_a_turn_as_it_was_left() {
    let mut world = World::new(Conditions::default());
    let set = |world: &mut World, causes: &[Cause]| {
        let check = |&cause| FailedCheck { cause, since: "1".into(), message: "No".into(), alerts: true };
        world.call(|reply| Request::FailedChecks(causes.iter().map(check).collect(), reply)).unwrap();
    };
    set(&mut world, &[Cause::CheckFailed]);
    let revision = world.shown.stop.as_ref().unwrap().revision;
    world.call(|reply| Request::Seen("ada".into(), Seen { revision, dismiss: true }, reply)).unwrap();
    let dismissed = world.shown.stop.clone();
    set(&mut world, &[Cause::CheckFailed, Cause::PullChecksFailed]);
    assert_eq!(cause(&world), Some(Cause::PullChecksFailed));
    world.call(prompt("one", true)).unwrap();
    assert_eq!(cause(&world), None);
    set(&mut world, &[Cause::CheckFailed]);
    world.pass(MINUTE);
    assert_eq!(world.shown.stop, dismissed);
    assert_eq!(world.database.count(|event| matches!(event, Happening::Stopped { .. })), 2);
    set(&mut world, &[]);
    assert_eq!(cause(&world), None);

    world.agent.failure = Some("Broken");
    world.call(prompt("two", true)).unwrap();
    world.until("the failure", |world| cause(world) == Some(Cause::Failed));
    let revision = world.shown.stop.as_ref().unwrap().revision;
    world.call(|reply| Request::Seen("ada".into(), Seen { revision, dismiss: true }, reply)).unwrap();
    set(&mut world, &[Cause::PullChecksFailed]);
    let stop = world.shown.stop.clone().unwrap();
    assert!(stop.dismissed_by.is_empty() && stop.is_lasting && stop.message.unwrap().ends_with(". No"));
    assert_eq!(world.database.count(|event| matches!(event, Happening::Stopped { .. })), 3);
}

#[test]
fn a_prompt_for_a_time_lets_others_pass_and_goes_then() {
    let mut world = World::new(Conditions::default());
    queue_for(&mut world, "late", 30 * MINUTE);
    world.call(prompt("early", true)).unwrap();
    world.pass(29 * MINUTE);
    assert_eq!((cause(&world), &world.agent.prompts[..]), (None, &["early".to_owned()][..]));
    world.pass(MINUTE + 2000);
    assert_eq!(world.agent.prompts, ["early", "late"]);
}

fn queue_for(world: &mut World, text: &str, wait: u64) {
    let at = Some(clock::text(world.now + wait));
    let timed = Prompt { request_id: Some(text.into()), text: text.into(), at, ..Prompt::default() };
    world
        .call(|reply| Request::Prompt { prompt: timed.clone(), by: "ada".into(), timeout: None, reply })
        .unwrap();
}

#[test]
fn a_prompt_for_a_time_passes_a_limit_with_no_alert_and_alerts_if_a_failure_holds_it() {
    for (failure, stops, taken) in [(LIMIT, 0, 3), ("Broken", 1, 1)] {
        let mut world = World::new(Conditions::default());
        world.agent.failure = Some(failure);
        queue_for(&mut world, "late", MINUTE);
        let _sent = ["one", "two"].map(|text| world.send(prompt(text, true)));
        world.until("the stop", |world| cause(world).is_some());
        let seen = Seen { revision: u64::MAX, dismiss: true };
        world.call(|reply| Request::Seen("ada".into(), seen.clone(), reply)).unwrap();
        world.agent.failure = None;
        world.pass(10 * MINUTE);
        assert_eq!(world.database.count(|event| matches!(event, Happening::Stopped { .. })), stops);
        assert_eq!(world.agent.prompts.len(), taken);
        assert!(world.shown.stop.iter().all(|stop| stop.dismissed_by.is_empty()));
    }
}

#[test]
fn a_limit_outlasts_the_terminals_late_word_of_the_same_turn() {
    let mut world = World::new(Conditions::default());
    meet_limit(&mut world, true);
    for state in ["working", "error"] {
        world.agent.signal(Signal::Status(format!("state={state}")));
        world.pass(30);
    }
    world.pass(5000);
    assert_eq!((cause(&world), world.agent.prompts.len()), (Some(Cause::RateLimit), 1));
}

#[test]
fn a_queue_goes_on_whenever_the_clock_is_set_back() {
    for moment in (0..2500).step_by(50) {
        let mut world = World::new(Conditions::default());
        let _sent = ["one", "two", "three"].map(|text| world.send(prompt(text, true)));
        world.pass(moment);
        world.agent.set_back = 60 * MINUTE;
        world.pass(10_000);
        assert_eq!(world.agent.prompts, ["one", "two", "three"], "set back after {moment} ms");
        assert_eq!((world.shown.state(), cause(&world)), ("done", None), "set back after {moment} ms");
    }
}

#[test]
fn a_pause_before_going_on_ends_though_the_clock_is_set_back() {
    let mut world = World::new(Conditions::default());
    meet_limit(&mut world, true);
    (world.agent.failure, world.agent.set_back) = (None, 60 * MINUTE);
    world.until("the queue", |world| world.agent.prompts == ["one", CONTINUE, "two"]);
}

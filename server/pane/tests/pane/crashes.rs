//! Each story is run once for every effect that it has, with a crash right after that effect.

use overpane_keeper::protocol::Signal;
use overpane_pane::{Input, Request};
use overpane_shared::agent::{AgentState, TurnStep};
use overpane_shared::decision::{Answer, Choice};
use overpane_shared::pane::Happening;
use overpane_shared::prompt::Delivery;

use crate::world::{Conditions, World, prompt};

/// With a disk that is quicker than the agent and one that is slower, and with the last write kept and lost.
pub fn with_every_crash(story: impl Fn(&mut World)) {
    for (agent_lag, write_time) in [(10, 120), (300, 10)] {
        let calm = Conditions { agent_lag, write_time, ..Conditions::default() };
        let mut world = World::new(calm);
        story(&mut world);
        assert!(world.effects > 40, "{}", world.effects);
        for count in 1..=world.effects {
            for keeps_last_write in [false, true] {
                let conditions = Conditions { crash_after: Some(count), keeps_last_write, ..calm };
                println!("{conditions:?}");
                let mut world = World::new(conditions);
                story(&mut world);
                assert!(world.has_crashed);
                if !world.has_lost_a_write {
                    break;
                }
            }
        }
    }
}

/// Every hook and signal has had its effect once, and has been let go.
fn assert_nothing_is_left(world: &mut World) {
    world.pass(2500);
    let (database, agent) = (&world.database, &world.agent);
    assert!(agent.spool.is_empty() && agent.signals.is_empty(), "{:?} {:?}", agent.spool, agent.signals);
    assert_eq!(database.count(|event| matches!(event, Happening::Launched { .. })), 1);
    let prompts = database.turns.iter().filter_map(|turn| match &turn.step {
        TurnStep::Began(Some(prompt)) | TurnStep::Prompt(prompt) => Some(prompt.clone()),
        _ => None,
    });
    assert_eq!(prompts.collect::<Vec<_>>(), agent.prompts);
}

#[test]
fn no_prompt_is_lost_or_doubled() {
    with_every_crash(|world| {
        let sent = [("one", false), ("two", true), ("three", true)];
        let receipts = sent.map(|(text, queue)| (text, world.call(prompt(text, queue)).unwrap().outcome));
        world.pass(6000);
        let queue = &world.shown.queue;
        for (text, outcome) in receipts {
            let arrived = world.agent.prompts.iter().filter(|prompt| prompt.contains(text)).count();
            // A prompt that may be half typed is left to a person, who is told so.
            let is_waiting = queue.prompts.iter().any(|queued| queued.text == text)
                && (queue.paused.is_some() || world.shown.readiness.reason.is_some());
            let is_reported = outcome == Delivery::Unconfirmed || is_waiting;
            assert!(
                arrived == 1 || arrived == 0 && is_reported && world.has_crashed,
                "{text} came {arrived} times: {outcome:?}"
            );
        }
        assert!(
            world.agent.prompts.iter().all(|prompt| sent.iter().any(|(text, _)| text == prompt)),
            "{:?}",
            world.agent.prompts
        );
        assert_nothing_is_left(world);
    });
}

fn answer_once(world: &mut World, story: &str) {
    for keys in [story, "\r"] {
        world.agent.receive(keys.into(), world.now);
        world.feed(Input::Typed { bytes: keys.into(), by: None });
    }
    world.until("a card", |world| world.shown.decisions.iter().any(|card| !card.card.choices.is_empty()));
    let id = world.shown.decisions[0].id.clone();
    let mut answer = |request: &str| {
        let answer = Answer { request_id: Some(request.into()), choice: Choice::Allow, ..Answer::default() };
        world.call(|reply| Request::Answer {
            id: id.clone(),
            answer: answer.clone(),
            by: "ada".into(),
            reply,
        })
    };
    // One that the crash has kept from the agent is refused, and can be given again.
    assert_eq!(answer("first").or_else(|_| answer("second")).unwrap().by, "ada");
    world.until("the turn's end", |world| world.shown.agent.as_ref().unwrap().state == AgentState::Done);
    assert_nothing_is_left(world);
    assert_eq!((world.agent.answers.len(), world.agent.is_asking()), (1, false), "{:?}", world.agent.answers);
    let answers =
        world.database.count(|event| matches!(event, Happening::Answered { by, .. } if by == "ada"));
    assert_eq!(answers, 1, "{:#?}", world.database.events);
}

#[test]
fn no_answer_through_a_hook_is_lost_or_doubled() {
    with_every_crash(|world| answer_once(world, "ask"));
}

#[test]
fn no_answer_by_a_key_is_lost_or_doubled() {
    with_every_crash(|world| answer_once(world, "show"));
}

#[test]
fn every_notification_is_logged_once_and_in_order() {
    with_every_crash(|world| {
        let bodies: Vec<String> = (0..12).map(|number| number.to_string()).collect();
        for body in &bodies {
            world.agent.signal(Signal::Notification { title: String::new(), body: body.clone() });
            world.pass(70);
        }
        assert_nothing_is_left(world);
        let logged = world.database.events.iter().filter_map(|event| match event {
            Happening::Notification { body, .. } => Some(body.clone()),
            _ => None,
        });
        assert_eq!(logged.collect::<Vec<_>>(), bodies);
    });
}

#[test]
fn a_title_that_changes_no_state_yet_is_not_lost() {
    with_every_crash(|world| {
        world.agent.signal(Signal::Status("state=clear".into()));
        for (title, wait) in [("◐ Sorting", 1000), ("✳ Sorted", 5000)].repeat(3) {
            world.agent.signal(Signal::Title(title.into()));
            world.pass(wait);
            assert_eq!(world.shown.agent.as_ref().unwrap().is_in_turn(), title == "◐ Sorting");
        }
    });
}

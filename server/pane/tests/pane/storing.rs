//! What waits for the database, and what does not.

use std::time::Duration;

use overpane_keeper::protocol::Signal;
use overpane_pane::{Input, Request};
use overpane_shared::agent::AgentState;
use overpane_shared::pane::Happening;
use overpane_shared::prompt::{Delivery, Prompt};

use crate::world::{Conditions, World, prompt};

fn state(world: &World) -> AgentState {
    world.shown.agent.as_ref().unwrap().state
}

fn type_in(world: &mut World, keys: &str) {
    world.agent.receive(keys.into(), world.now);
    world.feed(Input::Typed { bytes: keys.into(), by: Some("ada".into()) });
}

#[test]
fn while_a_write_hangs_nothing_is_shown_or_forgotten_and_all_that_comes_shares_the_next() {
    let mut world = World::new(Conditions::default());
    let writes = world.database.writes;
    world.database.is_stalled = true;
    ["one", "\r"].iter().for_each(|keys| type_in(&mut world, keys));
    let settled = world.send(Request::Settle);
    world.pass(3000);
    assert_eq!(
        (state(&world), world.agent.spool.len(), world.agent.signals.len()),
        (AgentState::Ready, 2, 2)
    );
    assert!(settled.take().is_none());

    world.database.is_stalled = false;
    world.pass(100);
    assert_eq!((state(&world), world.agent.spool.len(), world.agent.signals.len()), (AgentState::Done, 0, 0));
    assert_eq!((settled.take().is_some(), world.database.writes - writes), (true, 2));
}

#[test]
fn on_a_full_disk_an_agent_is_still_prompted_and_shown_and_its_events_are_logged_later() {
    let mut world = World::new(Conditions::default());
    world.database.is_full = true;
    assert_eq!(world.call(prompt("one", false)).unwrap().outcome, Delivery::Submitted);
    world.pass(3000);
    assert_eq!((state(&world), world.agent.spool.len()), (AgentState::Done, 2));
    assert!(world.call(|reply| Request::Rename("other".into(), reply)).is_err());
    assert_eq!(world.shown.name, "agent");

    world.database.is_full = false;
    world.pass(1100);
    let database = &world.database;
    assert_eq!(database.count(|event| matches!(event, Happening::Prompt { .. })), 1);
    assert_eq!(database.count(|event| matches!(event, Happening::Renamed { .. })), 0);
    assert!(world.agent.spool.is_empty() && world.agent.signals.is_empty());
}

#[test]
fn a_key_during_a_prompts_write_keeps_the_prompt_from_being_typed_over_it() {
    let mut world = World::new(Conditions { write_time: 200, agent_lag: 300, ..Conditions::default() });
    let receipt = world.send(prompt("one", false));
    world.pass(150);
    type_in(&mut world, "mine");
    world.pass(5000);
    assert_eq!(receipt.take().unwrap().unwrap().outcome, Delivery::Refused);
    assert!(world.agent.prompts.is_empty() && world.agent.text().contains("❯ mine\r"));
}

#[test]
fn a_prompt_whose_sender_has_gone_or_run_out_of_time_is_never_typed() {
    let mut world = World::new(Conditions::default());
    drop(world.send(prompt("gone", false)));
    world.pass(1000);
    ["ask", "\r"].iter().for_each(|keys| type_in(&mut world, keys));
    world.pass(1000);
    let late = Prompt {
        request_id: Some("late".into()),
        text: "late".into(),
        queue: true,
        wait: true,
        ..Prompt::default()
    };
    let timeout = Some(Duration::from_secs(2));
    let receipt = world
        .call(|reply| Request::Prompt { prompt: late.clone(), by: "ada".into(), timeout, reply })
        .unwrap();
    assert_eq!((receipt.outcome, world.shown.queue.prompts.len()), (Delivery::Refused, 0));
    assert_eq!(world.agent.prompts, ["ask"]);
}

#[test]
fn an_idle_pane_has_no_effects_and_a_busy_screen_is_surveyed_once_a_second() {
    let mut world = World::new(Conditions::default());
    world.pass(5000);
    let (effects, surveys) = (world.effects, world.surveys);
    world.pass(60_000);
    assert_eq!(world.effects, effects);
    for _ in 0..100 {
        world.feed(Input::Screen(world.agent.screen()));
        world.pass(100);
    }
    assert_eq!(world.surveys - surveys, 10);
}

#[test]
fn a_flood_of_titles_is_shown_at_a_steady_pace_and_ends_on_the_last() {
    let mut world = World::new(Conditions::default());
    let surveys = world.surveys;
    for number in 0..3000 {
        world.agent.signal(Signal::Title(number.to_string()));
        world.pass(10);
    }
    world.pass(100);
    assert_eq!(world.shown.title, "2999");
    assert!(world.surveys - surveys < 1600, "{}", world.surveys - surveys);
}

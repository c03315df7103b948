//! An agent in a shell, whose processes are looked at just as it comes or goes.

use overpane_pane::Input;
use overpane_shared::prompt::{Delivery, Takes};

use crate::world::{Shell, World, prompt};

fn enter(world: &mut World, then: Shell) {
    world.shell = Some(then);
    world.feed(Input::Typed { bytes: b"\r".to_vec(), by: None });
    world.until("its processes", |world| world.shown.agent.is_some() == (then != Shell::Idle));
}

fn take_the_terminal(world: &mut World) {
    world.shell = Some(Shell::AgentInFront);
    world.agent.status("idle");
}

#[test]
fn a_prompt_waits_for_an_agent_that_is_seen_before_it_has_the_terminal() {
    let mut world = World::with_shell();
    enter(&mut world, Shell::AgentBehind);
    let sent = world.send(prompt("one", false));
    world.pass(200);
    assert_eq!(world.shown.readiness.takes, Takes::Later);
    take_the_terminal(&mut world);
    world.until("the prompt", |world| world.agent.prompts == ["one"]);
    world.pass(200);
    assert_eq!(sent.take().unwrap().unwrap().outcome, Delivery::Submitted);
}

#[test]
fn a_prompt_is_refused_if_the_agent_stays_in_the_background() {
    let mut world = World::with_shell();
    enter(&mut world, Shell::AgentBehind);
    let receipt = world.call(prompt("one", false)).unwrap();
    assert_eq!(receipt.outcome, Delivery::Refused);
    assert_eq!(receipt.reason.unwrap(), "no agent holds the pane's terminal");
}

#[test]
fn an_agents_status_that_is_heard_after_its_end_is_not_the_shells() {
    let mut world = World::with_shell();
    enter(&mut world, Shell::AgentBehind);
    take_the_terminal(&mut world);
    world.until("its input box", |world| world.shown.readiness.takes == Takes::Now);
    enter(&mut world, Shell::Idle);
    world.agent.status("idle");
    world.pass(500);
    assert_eq!(world.shown.agent, None);

    enter(&mut world, Shell::Idle);
    world.agent.status("working");
    world.until("the shell's own word", |world| world.shown.agent.is_some());
}

//! Programs with no manifest that a person has marked as agents.

use overpane_e2e::server::Server;
use overpane_shared::decision::{Decision, Detail};
use overpane_shared::pane::{Happening, Pane};

use super::{assert_has, program};

const HELPER: &str = r#"#!/bin/bash
while read -rp 'helper> ' line; do
    case $line in
        choose) echo 'Which fruit?'; select fruit in figs plums; do echo "took $fruit"; break; done ;;
        confirm) read -rp 'Pay for it? [y/N] ' answer; echo "heard $answer" ;;
        *) for step in 1 2 3; do echo "$line $step"; sleep 0.3; done ;;
    esac
done
"#;

fn is_quiet(pane: &Pane) -> bool {
    pane.agent.as_ref().is_some_and(|agent| agent.has_reason("quiet"))
}

fn menu(server: &Server, pane: &str, option: &str) -> Decision {
    let offers = |asked: &Decision| matches!(&asked.card.detail, Detail::Menu { options, .. } if options.iter().any(|it| it == option));
    server.wait_until(pane, |pane| pane.decisions.iter().any(offers)).decisions.remove(0)
}

#[test]
fn it_is_prompted_alerts_as_a_guess_and_has_its_menus_answered_also_after_a_crash() {
    let mut server = Server::start();
    let helper = program(&server, "helper", HELPER);
    let pane = server.run(&["--agent", "program", helper.to_str().unwrap()]);
    server.ok(&["prompt", &pane, "sweep"]);
    server.wait_for(&pane, "sweep 3");
    let agent = server.wait_until(&pane, is_quiet).agent.unwrap();
    assert_has(agent.activity.message.as_deref().unwrap(), &["only a guess"]);
    assert_eq!((agent.is_marked, &*agent.label, server.show(&pane).decisions), (true, "helper", vec![]));
    assert_has(&server.ok(&["inbox"]), &["only a guess"]);

    server.ok(&["prompt", &pane, "choose"]);
    let asked = menu(&server, &pane, "2) plums");
    assert_eq!(asked.card.summary, "Which fruit?");
    assert_has(&server.fails(5, &["prompt", &pane, "sweep"]), &["needs a person"]);
    assert_has(&server.fails(1, &["answer", &asked.id, "allow"]), &["it is a menu"]);
    assert_has(&server.fails(1, &["answer", &asked.id, "3"]), &["2 options"]);
    server.crash();
    server.serve();
    server.ok(&["answer", &menu(&server, &pane, "2) plums").id, "2"]);
    server.wait_for(&pane, "took plums");

    server.ok(&["prompt", &pane, "confirm", "--queue"]);
    server.ok(&["answer", &menu(&server, &pane, "No").id, "2"]);
    server.wait_for(&pane, "heard n");
    let is_done =
        |what: &Happening| matches!(what, Happening::State { state, .. } if state.as_str() == "done");
    assert!(!server.events(None).iter().any(|event| is_done(&event.what)));

    server.ok(&["restart", &pane]);
    server.wait_until(&pane, |pane| pane.agent.as_ref().is_some_and(|agent| agent.is_marked));
    server.ok(&["mark", &pane, "--off"]);
    server.wait_until(&pane, |pane| pane.agent.is_none());
}

#[test]
fn one_that_was_typed_into_a_shell_is_marked_until_it_ends_and_no_prompt_reaches_that_shell() {
    let server = Server::start();
    program(&server, "helper", HELPER);
    let pane = server.shell();
    server.enter(&pane, "./helper");
    server.wait_for(&pane, "helper>");
    server.ok(&["mark", &pane]);
    server.ok(&["prompt", &pane, "sweep"]);
    server.wait_for(&pane, "sweep 3");
    server.ok(&["keys", &pane, "ctrl+c"]);
    server.wait_until(&pane, |pane| pane.agent.is_none());
    assert!(!server.cli(&["prompt", &pane, "touch stray"]).status.success());
    assert!(!server.read(&pane).contains("stray"));
}

#[test]
fn what_a_silent_program_does_not_read_is_taken_back_and_it_can_be_interrupted() {
    let server = Server::start();
    let pane = server.shell();
    server.enter(&pane, "bash -c 'echo step-$((1+1)); sleep 600; true'");
    server.wait_for(&pane, "step-2");
    server.ok(&["mark", &pane]);
    server.wait_until(&pane, is_quiet);
    assert_has(&server.fails(5, &["prompt", &pane, "touch stray"]), &["taken back"]);
    server.wait_until(&pane, is_quiet);
    server.ok(&["interrupt", &pane]);
    server.wait_until(&pane, |pane| pane.agent.is_none());
    server.enter(&pane, "echo after-$((1+1))");
    server.wait_for(&pane, "after-2");
    assert!(!server.home().join("stray").exists());
}

#[test]
fn unseen_text_is_erased_and_a_menu_that_comes_again_is_a_new_card() {
    let server = Server::start();
    let script = r#"read -sp 'Password: ' word; echo $word >word
        while clear; echo 'Go on?'; read -p 'Again? [y/N] ' answer; do echo $answer >>answers; done"#;
    let pane = server.run(&["--agent", "program", "bash", "-c", script]);
    server.wait_until(&pane, is_quiet);
    assert_has(&server.fails(5, &["prompt", &pane, "secret", "--timeout", "1"]), &["erased"]);
    server.ok(&["keys", &pane, "enter"]);
    let first = menu(&server, &pane, "Yes");
    assert_eq!(std::fs::read_to_string(server.home().join("word")).unwrap(), "\n");
    server.ok(&["answer", &first.id, "1"]);
    server.wait_until(&pane, |pane| pane.decisions.iter().any(|asked| asked.id != first.id));
    assert_eq!(std::fs::read_to_string(server.home().join("answers")).unwrap(), "y\n");
}

//! Agents that are typed into a shell.

use std::fs;

use overpane_e2e::server::Server;
use overpane_e2e::stand_in::with_boxed_agent;
use overpane_shared::inbox::Cause;
use overpane_shared::prompt::Takes;

use super::{CONTINUE, inbox, queue, until_finished, until_stopped, until_taken};
use crate::{assert_has, program};

/// The user's start-up file puts this ahead of the agent itself.
const WRAPPER: &str = "#!/bin/sh\nWRAPPED=yes exec ~/bin/claude \"$@\"\n";

/// Each start writes down what the wrapper has set, its folder, and its arguments but for the hooks' flags.
const TELL: &str = r#"START=printf '%s|' "$WRAPPED" "${PWD##*/}" "$@" | sed -E 's,--(plugin-dir|settings)=[^|]*\|,,g' >~/started"#;

fn started(server: &Server, pane: &str) -> String {
    server.wait_until(pane, |pane| pane.readiness.takes == Takes::Now);
    fs::read_to_string(server.home().join("started")).unwrap()
}

fn is_a_full_agent(shell: &[&str], file: &str, start_up: &str) {
    let mut server = with_boxed_agent();
    program(&server, "wrappers/claude", WRAPPER);
    server.write("work/file", "");
    let file = server.write(file, start_up);
    let pane = server.run(&[&["--env", TELL, "--env", "SESSION=one", "--"], shell].concat());
    server.wait_for(&pane, "mine>");
    server.enter(&pane, "cd work; claude --name 'a $b' -w once");
    assert_eq!(started(&server, &pane), "yes|work|--model|small|--name|a $b|-w|once|");
    assert_eq!(server.ok(&["prompt", &pane, "say hello", "--wait"]), "hello\n");
    assert_has(&server.ok(&["turns", &pane]), &["say hello"]);
    server.fails(3, &["prompt", &pane, "ask 'make all'", "--wait"]);
    server.wait_until(&pane, |pane| pane.decisions.iter().any(|asked| asked.card.takes_message));
    queue(&server, &pane, &["say after"]);

    for _ in 0..2 {
        server.reboot();
        until_stopped(&server, &pane, Cause::Dormant);
        server.ok(&["continue", "--all"]);
        until_taken(&server, &["say hello", "ask 'make all'", CONTINUE, "say after"]);
        until_finished(&server, &pane, "after");
        assert_eq!(started(&server, &pane), "yes|work|--model|small|--name|a $b|--resume|one|");
    }
    assert_eq!(fs::read_to_string(file).unwrap(), start_up);
}

const BOURNE: &str = "PATH=~/wrappers:$PATH\nalias claude='claude --model small'\nPS1='mine> '\n";

#[test]
fn in_bash() {
    is_a_full_agent(&["bash"], ".bashrc", BOURNE);
}

#[test]
fn in_a_login_bash() {
    is_a_full_agent(&["bash", "-l"], ".bash_profile", BOURNE);
}

#[test]
fn in_zsh() {
    is_a_full_agent(&["zsh"], ".zshrc", BOURNE);
}

#[test]
fn in_fish() {
    let start_up = "fish_add_path -g ~/wrappers\nalias claude='claude --model small'\n\
                    function fish_prompt; echo 'mine> '; end\n";
    is_a_full_agent(&["fish"], ".config/fish/config.fish", start_up);
}

#[test]
fn one_that_dies_is_an_item_and_one_that_the_person_has_left_does_not_come_back() {
    let mut server = with_boxed_agent();
    let pane = server.shell();
    server.enter(&pane, "claude");
    server.wait_until(&pane, |pane| pane.readiness.takes == Takes::Now);
    server.fails(4, &["prompt", &pane, "exit 1", "--wait"]);
    until_stopped(&server, &pane, Cause::Ended);
    server.ok(&["continue", &pane]);
    until_finished(&server, &pane, "done");
    server.ok(&["dismiss", &pane]);

    server.ok(&["prompt", &pane, "hold; exit"]);
    server.ok(&["keys", &pane, "esc"]);
    server.wait_until(&pane, |pane| pane.agent.is_none());
    server.reboot();
    assert_eq!(inbox(&server), []);
    server.ok(&["resume", &pane]);
    server.enter(&pane, "echo plain $((6 * 7))");
    server.wait_for(&pane, "plain 42");
    assert!(server.show(&pane).agent.is_none());
}

#[test]
fn one_that_is_suspended_with_work_left_is_an_item_and_is_not_replaced() {
    let server = with_boxed_agent();
    let pane = server.shell();
    server.enter(&pane, "claude");
    server.wait_until(&pane, |pane| pane.readiness.takes == Takes::Now);
    queue(&server, &pane, &["hold; stty sane; kill -STOP $$; stty raw -echo; box", "say after"]);
    server.write("go", "");
    assert_has(&until_stopped(&server, &pane, Cause::Stalled).message.unwrap(), &["suspended", "`fg`"]);
    assert_has(&server.fails(1, &["continue", &pane]), &["its terminal"]);
    server.enter(&pane, "fg");
    until_finished(&server, &pane, "after");
}
